import pandas as pd
import pytest

from prudent import InputError, ThresholdNetwork

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND, OR, XOR = [0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 1, 0]


@pytest.fixture
def net():
    return ThresholdNetwork(["x1", "x2"])


@pytest.mark.parametrize(
    ("weights", "threshold", "expected"),
    [
        ({"x1": 1, "x2": 1}, 2, AND),
        ({"x1": 1, "x2": 1}, 1, OR),
        ({"x1": -1}, 0, [1, 1, 0, 0]),
        ({"x1": 0.1, "x2": 0.7}, 0.8, AND),
    ],
    ids=["and", "or", "not", "tenths"],
)
def test_one_unit_fires_when_the_sum_reaches_the_threshold(net, weights, threshold, expected):
    assert net.add("unit", weights, threshold).predict(CORNERS).tolist() == expected


def test_xor_takes_two_units(net):
    net.add("and", {"x1": 1, "x2": 1}, 2).add("xor", {"x1": 1, "x2": 1, "and": -2}, 0.5)
    assert net.outputs(CORNERS).to_dict(as_series=False) == {"and": AND, "xor": XOR}


def test_xor_is_learned_once_there_is_a_unit_to_read(net):
    with pytest.raises(InputError, match="did not converge for unit 'xor'"):
        net.learn("xor", CORNERS, XOR)
    net.learn("never", CORNERS, [0] * 4).learn("and", CORNERS, AND, reads=["x1", "x2"]).learn(
        "xor", CORNERS, XOR
    )
    assert net.outputs(CORNERS).to_dict(as_series=False) == {"never": [0] * 4, "and": AND, "xor": XOR}
    assert list(net.units["and"].weights) == ["x1", "x2"]
    assert eval(repr(net)).units == net.units


def test_a_frame_s_inputs_are_found_by_name(net):
    frame = pd.DataFrame({"note": ["a", "b"], "x2": [True, False], "x1": [False, True]})
    assert net.add("only x1", {"x1": 1, "x2": -1}, 1).predict(frame).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda net: net.add("unit", {"x11": 1}, 1), "Did you mean 'x1'"),
        (lambda net: net.add("x1", {}, 1), "name of its own"),
        (lambda net: net.add("unit", [1, 1], 1), "dict from names"),
        (lambda net: net.add("unit", {"x1": float("nan")}, 1), "finite"),
        (lambda net: net.predict(CORNERS), "no units"),
        (lambda net: net.add("unit", {}, 0).predict([[1, None]]), "'x2', row 1"),
        (lambda net: net.add("unit", {}, 0).predict([[1]]), "2 inputs"),
        (lambda net: net.add("unit", {}, 0).predict({"x1": [1]}), "'x2'"),
        (lambda net: net.learn("unit", CORNERS, [0, 1, 2, 1]), "0 or 1"),
        (lambda net: net.learn("unit", CORNERS, AND, reads=[]), "something to read"),
        (lambda net: ThresholdNetwork(["x", "x"]), "different names"),
    ],
)
def test_misuse_is_named(net, misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(net)
