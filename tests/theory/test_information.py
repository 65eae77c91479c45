import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

import prudent
from prudent import theory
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


@pytest.mark.parametrize("seed", range(5))
def test_the_measures_agree_with_peers_and_the_chain_rule(seed):
    a, b, c = np.random.default_rng(seed).integers(3, size=(3, 60)).cumsum(axis=0)
    assert theory.mutual_information(a, b) == pytest.approx(mutual_info_score(a, b) / math.log(2))
    assert theory.mutual_information(a, b) == pytest.approx(theory.mutual_information(b, a))
    assert theory.joint_entropy(a, b) == pytest.approx(entropy(a) + theory.conditional_entropy(b, given=a))
    counts = np.unique([a, b, c], axis=1, return_counts=True)[1]
    assert theory.joint_entropy(a, b, c) == pytest.approx(stats.entropy(counts, base=2))


def test_divergence():
    p, q = [0.2, 0.8, 0.0], [0.5, 0.25, 0.25]
    expected = pytest.approx(stats.entropy(p, q, base=2))
    assert theory.kl_divergence(p, q) == expected
    assert theory.kl_divergence(pd.Series(p), pd.Series(q)[::-1]) == expected
    assert (theory.kl_divergence(p, p), theory.kl_divergence(q, p)) == (0, math.inf)
    assert entropy(dict(enumerate(q))) == 1.5
    for wrong in ([0.5, 0.6, 0], [1.5, -0.5, 0], [1.0], {"a": 1}, "p"):
        with pytest.raises(prudent.InputError):
            theory.kl_divergence(p, wrong)
