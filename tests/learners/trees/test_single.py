from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import prudent
from prudent import TreeClassifier, TreeRegressor
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from prudent.learners.trees.nodes import LEAF
from tests.learners.trees import twins


@pytest.fixture
def weather(reference_data):
    table = prudent.read_table(reference_data / "arff" / "weather.nominal.arff")
    return table.drop("play"), table["play"]


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
def test_id3_on_the_weather_table(weather, criterion):
    tree = TreeClassifier(criterion=criterion, multiway=True).fit(*weather)
    assert (tree.get_n_leaves(), tree.get_depth()) == (5, 2)
    assert set(tree.rules()) == {
        "if outlook = overcast then yes (4 rows)",
        "if outlook = sunny and humidity = high then no (3 rows)",
        "if outlook = sunny and humidity = normal then yes (2 rows)",
        "if outlook = rainy and windy = TRUE then no (2 rows)",
        "if outlook = rainy and windy = FALSE then yes (3 rows)",
    }


def test_gain_ratio_is_not_drawn_to_many_levels():
    rows = pl.DataFrame({"day": list("aabbccddeeff"), "sky": list("ssssssrrrrrs")})
    play = [1] * 6 + [0] * 6
    for criterion, root in [("entropy", "day"), ("gain_ratio", "sky")]:
        assert (
            TreeClassifier(criterion=criterion, multiway=True)
            .fit(rows, play)
            .rules()[0]
            .startswith(f"if {root}")
        )


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
@pytest.mark.parametrize("spelling", [(0, 1), ("off", "on")])
def test_parity_is_fitted_though_no_first_split_gains(criterion, spelling):
    rows = [list(bits) for bits in product(spelling, repeat=4)]
    parity = [row.count(spelling[1]) % 2 for row in rows]
    tree = TreeClassifier(criterion=criterion, multiway=True).fit(rows, parity)
    assert tree.predict(rows).tolist() == parity


@pytest.mark.parametrize(
    "pair", [(0, 1e-7), (1_700_000_000, 1_700_000_001), (1.0, np.nextafter(1, 2)), (-1e308, 1e308)]
)
def test_any_two_numbers_are_told_apart(pair):
    rows = [[value] for value in pair * 3]
    assert TreeClassifier().fit(rows, list("ababab")).predict(rows).tolist() == list("ababab")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4)],
)
def test_every_node_has_the_best_split_and_every_leaf_its_mean(criterion, n_classes, seed):
    rng = np.random.default_rng(seed)
    # With more than two classes, the search for a set of more than three levels is not exhaustive.
    n_levels = np.array([0, 0, 2, 6 if n_classes <= 2 else 0])
    values, signal = twins.random_rows(rng, 90, n_levels, blank_share=0.15 * (seed % 2))
    target = signal.argsort().argsort() * n_classes // 90 if n_classes else signal
    weights = rng.uniform(0.1, 3, 90) if seed % 3 else np.ones(90)
    learner = (TreeClassifier if n_classes else TreeRegressor)(criterion=criterion, max_depth=5)
    tree = learner.fit_rows(Training(values, n_levels, target, n_classes, weights), Deadline()).trees_

    def impurity(rows):
        return twins.impurity(target[rows], weights[rows], criterion)

    members = twins.rows_by_node(tree, values)
    for node, rows in zip(tree.nodes, members, strict=True):
        if node["test"] == LEAF:
            outcomes = np.eye(n_classes)[target[rows]] if n_classes else target[rows]
            mean = np.average(outcomes, axis=0, weights=weights[rows])
            np.testing.assert_allclose(tree.values[node["child"]], mean, atol=1e-7)
            assert node["detail"] == len(rows)
            continue
        splits = [s for at, k in enumerate(n_levels) for s in twins.binary_splits(values[rows, at], k)]
        best = min(impurity(rows[side]) + impurity(rows[~side]) for side in splits)
        assert impurity(members[node["child"]]) + impurity(members[node["child"] + 1]) == pytest.approx(best)


@pytest.mark.parametrize("n_rows", [500, 70_000])
@pytest.mark.parametrize(
    "settings",
    [{"max_depth": 4}, {"min_samples_leaf": 40}, {"min_samples_split": 0.1, "min_samples_leaf": 0.03}],
)
def test_regression_trees_match_scikit_learn(n_rows, settings):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 2**20, (n_rows, 3)).astype(float)
    target = np.sin(values[:, 0] / 1e5) * values[:, 1] / 1e6 + rng.normal(size=n_rows)
    ours, theirs = TreeRegressor(**settings), DecisionTreeRegressor(**settings)
    np.testing.assert_allclose(
        ours.fit(values, target).predict(values), theirs.fit(values, target).predict(values), atol=1e-9
    )
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


@pytest.mark.parametrize("multiway", [False, True])
def test_a_large_tree_grown_in_parts_fits_every_row(multiway):
    n_levels = np.array([0, 0, 0, 5, 200])
    values, signal = twins.random_rows(np.random.default_rng(0), 20_000, n_levels, 0.01)
    target = (np.digitize(signal, [-0.4, 0.4]) + (values[:, 4] % 2 == 0)) % 3
    tree = TreeClassifier(multiway=multiway).fit_rows(Training(values, n_levels, target, 3), Deadline())
    tree.check_fit(n_levels, 3)
    np.testing.assert_array_equal(tree.predict_rows(values).argmax(axis=1), target)


@pytest.mark.parametrize("alpha", [0.003, 0.01, 0.05])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_pruning_by_a_price_matches_scikit_learn(criterion, alpha):
    rng = np.random.default_rng(1)
    values = rng.integers(0, 2**20, (1500, 1)).astype(float)
    target, weights = np.sin(values[:, 0] / 1e5) + rng.normal(size=1500), rng.uniform(1, 2, 1500)
    classes = TreeRegressor, DecisionTreeRegressor
    if criterion != "squared_error":
        target, classes = np.digitize(target, [-0.5, 0.5]), (TreeClassifier, DecisionTreeClassifier)
    ours, theirs = (
        kind(criterion=criterion, ccp_alpha=alpha).fit(values, target, weights) for kind in classes
    )
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    np.testing.assert_allclose(ours.predict(values), theirs.predict(values), atol=1e-9)


@pytest.mark.parametrize("prune", ["cost_complexity", "reduced_error"])
@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_pruning_removes_noise_and_keeps_the_signal(kind, prune):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6000, 4))
    truth = (values[:, 0] > 0) & (values[:, 1] > -0.5)
    target = (truth ^ (rng.random(6000) < 0.15)).astype(int)
    full, pruned = (
        kind(prune=way, random_state=0).fit(values[:2000], target[:2000]) for way in (None, prune)
    )
    assert 3 <= pruned.get_n_leaves() < full.get_n_leaves() / 4
    assert np.mean((pruned.predict(values[2000:]) > 0.5) == truth[2000:]) > 0.95
    pruned.validate()


@pytest.mark.parametrize("prune", ["cost_complexity", "reduced_error"])
def test_pruning_runs_on_two_rows(prune):
    assert TreeClassifier(prune=prune).fit([[0], [1]], ["a", "b"]).predict_proba(
        [[0]]
    ).sum() == pytest.approx(1)


def test_a_column_of_codes_does_not_beat_one_that_means_something():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"code": [f"c{i}" for i in rng.integers(400, size=1000)], "x": rng.normal(size=1000)})
    target = rows["x"].to_numpy() + rng.normal(size=1000) * 2 > 0
    assert TreeClassifier(max_depth=1).fit(rows, target).rules()[0].startswith("if x <=")


def test_rules_merge_conditions_and_mention_blanks():
    rows = pl.DataFrame({"age": [10, 20, 30, 40, 50, 60, None]})
    assert TreeClassifier().fit(rows, list("aabbccc")).rules() == [
        "if age <= 25 then a (2 rows)",
        "if 25 < age <= 45 then b (2 rows)",
        "if (age > 45 or blank) then c (3 rows)",
    ]
    assert TreeRegressor().fit(rows, [1] * 6 + [7.5]).rules() == [
        "if age is not blank then 1 (6 rows)",
        "if age is blank then 7.5 (1 row)",
    ]
    assert TreeClassifier().fit([[1]] * 4, list("aaab")).rules() == [
        "always a with probability 0.75 (4 rows)"
    ]


def test_rules_name_sets_of_levels():
    rows = pl.DataFrame({"town": list("aabbccddeeff")})
    assert TreeRegressor().fit(rows, [1] * 4 + [0] * 8).rules() == [
        "if town not in {a, b} then 0 (8 rows)",
        "if town in {a, b} then 1 (4 rows)",
    ]
