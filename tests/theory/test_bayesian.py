"""Posteriors, and description lengths."""

import math

import numpy as np
import pytest

import prudent
from prudent import InputError, theory
from tests.theory.gates import CORNERS, GATES


def test_without_noise_the_version_space_shares_the_posterior():
    belief = theory.posterior(GATES, [(0, 0), (1, 0)], [0, 1])
    assert {name: p for name, p in belief.probabilities.items() if p} == pytest.approx(
        dict.fromkeys(["x1", "OR", "XOR"], 1 / 3)
    )
    assert belief.map == belief.ml == GATES["x1"]
    assert [step["OR"] for step in belief.history] == pytest.approx([1 / 10, 1 / 6, 1 / 3])
    assert belief.after([(1, 1)], [0]).probabilities["XOR"] == 1
    assert {repr(belief.draw(seed)) for seed in range(40)} == {"x1", "OR", "XOR"}


def test_labels_that_are_multiples():
    def multiples(label, said):
        return 2 ** -(label / said) if label % said == 0 else 0

    hypotheses = {"x": lambda x: x, "2x": lambda x: 2 * x}
    belief = theory.posterior(hypotheses, [1, 3, 11, 12, 20], [5, 6, 11, 36, 100], noise=multiples)
    assert belief.likelihoods == {"x": 1 / 65536, "2x": 0}
    assert belief.chances(7, [7, 14, 15]) == {7: 0.5, 14: 0.25, 15: 0}


def test_the_bayes_optimal_label_is_not_the_map_hypothesis_s():
    belief = theory.posterior(theory.FiniteClass.from_table([["+"], ["-"], ["-"]]), prior=[0.4, 0.3, 0.3])
    assert (belief.map(0), belief.predict([0])) == ("+", ["-"])
    assert belief.votes(0) == pytest.approx({"+": 0.4, "-": 0.6})


@pytest.mark.parametrize("seed", range(10))
def test_bayes_rule_by_hand_and_the_shortest_description_is_the_map(seed):
    random = np.random.default_rng(seed)
    prior, labels = random.dirichlet(np.ones(10)), random.integers(2, size=8)
    belief = theory.posterior(GATES, CORNERS * 2, labels, prior=prior, noise=theory.LabelNoise(0.2))
    likelihoods = [
        math.prod(0.8 if h(x) == y else 0.2 for x, y in zip(CORNERS * 2, labels, strict=True)) for h in GATES
    ]
    assert list(belief.probabilities.values()) == pytest.approx(prior * likelihoods / (prior @ likelihoods))
    lengths = belief.description_lengths
    assert min(lengths, key=lambda name: lengths[name].total) == repr(belief.map)
    assert (lengths["x1"].hypothesis, lengths["x1"].data) == pytest.approx(
        -np.log2([prior[0], likelihoods[0]])
    )


@pytest.mark.parametrize("seed", range(5))
def test_under_gaussian_noise_the_likeliest_has_the_least_squared_error(seed):
    random, slopes = np.random.default_rng(seed), np.linspace(0, 2, 21)
    x = random.normal(size=15)
    y = x + random.normal(size=15)
    lines = [lambda x, slope=slope: slope * x for slope in slopes]
    belief = theory.posterior(lines, x, y, noise=theory.GaussianNoise(0.7))
    assert belief.ml(1) == min(slopes, key=lambda slope: np.sum((y - slope * x) ** 2))
    assert belief.predict([2]) == pytest.approx([2 * slopes @ list(belief.probabilities.values())])


def test_thousands_of_examples_do_not_underflow():
    belief = theory.posterior(GATES, CORNERS * 1500, [0, 1, 1, 0] * 1500, noise=theory.LabelNoise(0.4))
    assert belief.probabilities["XOR"] == pytest.approx(1)
    assert "2^-4421.8" in repr(belief)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"points": [(0, 0)] * 2, "labels": [0, 1]}, r"Example 2, \(0, 0\) labelled 1, leaves no"),
        ({"prior": [0.5, 0.5]}, "2 entries"),
        ({"prior": {"XOR": 0.5}}, "sum to 1"),
        ({"prior": {"xor": 1}}, "Did you mean 'XOR'"),
        ({"noise": 0.1}, "LabelNoise"),
        ({"points": [(0, 0)], "labels": [0], "noise": lambda label, said: -1}, "must be a probability"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        theory.posterior(GATES, **given)


def test_a_tree_s_code_by_hand():
    X, y = [[x, x % 2] for x in range(9)], list("aaaabbbba")
    length = theory.description_length(prudent.TreeClassifier(max_depth=1).fit(X, y), X, y)
    assert length.hypothesis == pytest.approx(3 + 2 * 1 + math.log2(2) + math.log2(8))
    assert length.data == pytest.approx(math.log2(10) + math.log2(9))


def test_the_shortest_description_has_the_true_size():
    depths, degrees = [], []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.uniform(-1, 1, (200, 3))
        y = ((X[:, 0] > 0) & (X[:, 1] > -0.3)) != (random.random(200) < 0.08)
        trees = {depth: prudent.TreeClassifier(max_depth=depth).fit(X, y) for depth in (1, 2, 4, None)}
        depths.append(theory.shortest_description(trees, X, y).name)
        X = X[:20, :1]
        y = 1000 * (4 * X[:, 0] ** 3 - X[:, 0] + random.normal(0, 0.1, 20))
        fits = [prudent.LinearRegressor(degree=degree).fit(X, y) for degree in range(20)]
        degrees.append(theory.shortest_description(fits, X, y).name)
    assert depths.count(2) >= 9
    assert degrees.count(3) >= 8


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_net_pays_for_its_weights():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] > X[:, 1]
    nets = {n: prudent.NeuralClassifier((n,), random_state=0, max_iter=50).fit(X, y) for n in (4, 100)}
    choice = theory.shortest_description(nets, X, y)
    assert choice.model is nets[4]
    assert choice.lengths[100].hypothesis > len(nets[100].weights_)
    with pytest.raises(InputError, match="codes for"):
        theory.description_length(prudent.NaiveBayesClassifier().fit(X, y), X, y)
