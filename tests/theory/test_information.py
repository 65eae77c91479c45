import pytest

import prudent
from prudent.theory import entropy, information_gain


def test_entropy_of_equal_classes():
    assert entropy(["a"] * 5) == 0
    assert entropy([0, 1]) == 1
    assert entropy(["a", "b", "c"]) == pytest.approx(1.585, abs=5e-4)


def test_gains_on_the_weather_table(reference_data):
    weather = prudent.read_table(reference_data / "arff" / "weather.nominal.arff")
    assert entropy(weather["play"]) == pytest.approx(0.9403, abs=5e-5)
    gains = {name: information_gain(weather[name], weather["play"]) for name in weather.columns[:-1]}
    expected = {"outlook": 0.2467, "humidity": 0.1518, "windy": 0.0481, "temperature": 0.0292}
    assert gains == pytest.approx(expected, abs=5e-5)


def test_spellings_are_one_value_and_a_blank_is_another():
    assert entropy(["yes", "yes ", None, None]) == 1


def test_bad_input_is_refused():
    with pytest.raises(prudent.InputError, match="at least one"):
        entropy([])
    with pytest.raises(prudent.InputError, match="2 rows"):
        information_gain([1, 2], [1, 2, 3])
