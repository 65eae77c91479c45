import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from prudent import Distribution, InputError

WEATHER = Distribution(
    ["storm", "lightning"], {(True, True): 0.25, (True, False): 0.4, (False, True): 0.05, (False, False): 0.3}
)
DIE = Distribution.uniform("a", range(1, 7))
DICE = DIE * Distribution.uniform("b", range(1, 7))
COIN = Distribution("coin", {"fair": 0.5, "bent": 0.5})


def test_two_dice():
    assert DICE.probability(lambda roll: roll["a"] + roll["b"] == 7) == pytest.approx(1 / 6)
    assert DICE.probability({"a": {1, 2}, "b": lambda b: b > 3}) == pytest.approx(1 / 6)
    total = DICE.derive("total", lambda roll: roll["a"] + roll["b"])
    assert total.cumulative("total")[4] == pytest.approx(1 / 6)
    assert total.expectation("total") == pytest.approx(7)
    assert total.variance("total") == pytest.approx(35 / 6)
    assert total.covariance("total", "a") == pytest.approx(35 / 12)
    assert total.independent("a", "b")
    assert not total.independent("a", "b", given="total")


def test_bayes_rule():
    # P(F | not E) follows from P(F) = 0.5.
    joint = Distribution("E", {True: 0.05, False: 0.95}).add(
        "F", {True: {True: 0.8, False: 0.2}, False: {True: 0.46 / 0.95, False: 0.49 / 0.95}}, parents="E"
    )
    assert joint.probability({"F": True}) == pytest.approx(0.5)
    assert joint.probability({"E": True}, given={"F": True}) == pytest.approx(0.08)
    health = Distribution("health", {"ill": 0.008, "well": 0.992})
    assert round(health.update("health", {"ill": 0.98, "well": 1 - 0.97}).table["ill"], 4) == 0.2085


def test_storm_lightning_and_thunder():
    assert WEATHER.probability({"storm": False}) == pytest.approx(0.35)
    assert WEATHER.conditional("lightning", given="storm")[True][True] == pytest.approx(5 / 13)
    thunder = {True: {True: 0.8, False: 0.2}, False: {True: 0.1, False: 0.9}}
    joint = WEATHER.add("thunder", thunder, parents="lightning")
    assert joint.marginal("thunder").table[True] == pytest.approx(0.31)
    assert round(joint.probability({"storm": True}, given={"thunder": True}), 3) == 0.774
    assert joint.independent("thunder", "storm", given="lightning")
    assert not joint.independent("thunder", "storm")


def test_the_chain_rule_gives_the_joint_back():
    weights = np.random.default_rng(0).random((2, 3, 2))
    joint = Distribution.from_counts(["a", "b", "c"], dict(np.ndenumerate(weights)))
    chain = joint.chain(["c", "a", "b"])
    for (a, b, c), chance in joint.table.items():
        assert chain["c"][()][c] * chain["a"][c][a] * chain["b"][c, a][b] == pytest.approx(chance)


def test_dependence_among_rare_events_is_seen():
    rare = Distribution(["a", "b"], {(1, 1): 1e-12, (0, 0): 1 - 1e-12})
    assert not rare.independent("a", "b")


def test_cumulative_tables_order_numbers():
    assert Distribution("n", {3: 0.5, 1: 0.25, 2: 0.25}).cumulative() == {1: 0.25, 2: 0.5, 3: 1}
    assert DICE.cumulative()[2, 3] == pytest.approx(1 / 6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_estimates_from_counts(frame):
    rows = frame({"n": [1, 1, 2], "word": ["x", "x", "y"], "other": [0, 0, 0]})
    expected = {(1, "x"): 3 / 7, (1, "y"): 1 / 7, (2, "x"): 1 / 7, (2, "y"): 2 / 7}
    assert Distribution.from_counts(["n", "word"], rows, pseudocount=1).table == pytest.approx(expected)
    assert Distribution.from_counts("word", rows["word"]).table == pytest.approx({"x": 2 / 3, "y": 1 / 3})


def test_scipy_distributions_are_likelihoods():
    tosses = {"fair": stats.binom(3, 0.5), "bent": stats.binom(3, 1)}
    assert COIN.update("coin", tosses, observed=3).table["bent"] == pytest.approx(8 / 9)
    weights = {"fair": stats.norm(0), "bent": stats.norm(1)}
    assert COIN.update("coin", weights, observed=0).table["fair"] == pytest.approx(1 / (1 + np.exp(-0.5)))
    assert COIN.update("coin", weights, observed=[-40, 41] * 500).table["fair"] == pytest.approx(0.5)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="SciPy is too old")
def test_scipys_newer_classes():
    tosses = {"fair": stats.Binomial(n=3, p=0.5), "bent": stats.Binomial(n=3, p=0.75)}
    assert COIN.update("coin", tosses, observed=3).table["bent"] == pytest.approx(27 / 35)
    weights = {"fair": stats.Normal(mu=0.0, sigma=1.0), "bent": stats.norm(1)}
    assert COIN.update("coin", weights, observed=0.5).table["fair"] == pytest.approx(0.5)


def test_a_function_is_asked_only_about_what_can_occur():
    assert Distribution("n", {0: 0, 2: 1}).expectation(lambda outcome: 1 / outcome["n"]) == 0.5


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Distribution("x", {"a": 0.5, "b": 0.6}), "'x' sum to 1.1"),
        (lambda: Distribution("x", {"a": -1, "b": 2}), "at least 0"),
        (lambda: Distribution("x", {"a": "half"}), "finite numbers"),
        (lambda: Distribution("x", [1.0]), "dictionary"),
        (lambda: Distribution(["x", "y"], {"a": 1}), "a state for each"),
        (lambda: Distribution.from_counts("x", ["a", None]), "blank state"),
        (lambda: Distribution.from_counts("x", {"a": 0}), "Every count is 0"),
        (lambda: DIE.probability({"a": 7}), "'a' has no state 7"),
        (lambda: DIE.probability({"A": 1}), "Did you mean 'a'"),
        (lambda: DIE.given({"a": 1}).given({"a": 2}), "a=2 has probability zero"),
        (lambda: DIE * DIE, "'a' is named twice"),
        (lambda: COIN.expectation("coin"), "finite numbers"),
        (lambda: COIN.add("toss", {"fair": {"heads": 1}}, parents="coin"), "coin='bent' sum to 0"),
        (lambda: COIN.update("coin", {"fair": 1}), "'bent' of 'coin' has no likelihood"),
        (lambda: COIN.update("coin", {"fair": 1, "bent": -1}), "'bent' must be finite"),
        (lambda: COIN.update("coin", {"fair": 0, "bent": 0}), "probability zero"),
        (lambda: COIN.update("coin", {"fair": stats.norm(), "bent": stats.poisson(1)}, 1), "density"),
        (
            lambda: COIN.update("coin", {"fair": stats.norm(), "bent": stats.norm()}),
            "value that was observed",
        ),
        (lambda: Distribution.uniform("x", range(5000)) * Distribution.uniform("y", range(5000)), "BayesNet"),
    ],
)
def test_errors_name_their_cause(ask, message):
    with pytest.raises(InputError, match=message):
        ask()
