import numpy as np
import polars as pl
import pytest

from prudent import BoostedTreesClassifier, BoostedTreesRegressor, InputError
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training
from prudent.learners.trees.nodes import KIND_BITS, LEAF
from prudent.learners.trees.shape import depths_of
from tests.learners.trees import twins


def ours_and_twin(values, n_levels, target, weights, n_classes, rounds=8, leaves=5, l1=0.0, l2=0.0):
    learner = (BoostedTreesClassifier if n_classes else BoostedTreesRegressor)(
        n_estimators=rounds, max_leaf_nodes=leaves, max_bins=1000, l1_regularization=l1, l2_regularization=l2
    )
    learner.fit_rows(Training(values, np.array(n_levels), target, n_classes, weights), Deadline())
    twin = twins.boost(
        values, n_levels, target, weights, n_classes, rounds=rounds, leaves=leaves, min_rows=20, l1=l1, l2=l2
    )
    return learner.predict_rows(values), twin


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_boosting_matches_its_float_twin(n_classes, seed):
    rng = np.random.default_rng(seed)
    n_levels = [0, 0, 0] if seed % 2 else [0, 0, 2]
    values, signal = twins.random_rows(rng, 300, n_levels, blank_share=0.15 * (seed % 2))
    target = signal.argsort().argsort() * n_classes // 300 if n_classes else signal
    penalties = {"l1": 0.5, "l2": 3.0} if seed >= 2 else {}
    ours, twin = ours_and_twin(values, n_levels, target, rng.uniform(0.5, 2, 300), n_classes, **penalties)
    np.testing.assert_allclose(ours, twin, atol=1e-6)


def test_one_huge_target_does_not_drown_the_rest():
    values, target = twins.random_rows(np.random.default_rng(0), 400, [0, 0])
    target[7] = 1e9
    ours, twin = ours_and_twin(values, [0, 0], target, np.ones(400), 0, rounds=20)
    np.testing.assert_allclose(ours, twin, rtol=1e-6)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_weights_may_span_twelve_powers_of_ten(n_classes):
    rng = np.random.default_rng(0)
    values, signal = twins.random_rows(rng, 400, [0, 0])
    target, weights = (signal > 0).astype(int) if n_classes else signal, 10 ** rng.uniform(-6, 6, 400)
    losses = [
        weights @ (-np.log(p[np.arange(400), target]) if n_classes else (p[:, 0] - target) ** 2)
        for p in ours_and_twin(values, [0, 0], target, weights, n_classes, rounds=20)
    ]
    assert losses[0] == pytest.approx(losses[1], rel=0.01)


def test_the_units_of_weights_do_not_matter():
    values, target = twins.random_rows(np.random.default_rng(0), 400, [0, 0])
    plain, tiny = (BoostedTreesClassifier().fit(values, target > 0, weight) for weight in (None, 2.0**-30))
    np.testing.assert_allclose(tiny.predict_proba(values), plain.predict_proba(values))


def test_one_positive_in_a_hundred_thousand():
    values = np.random.default_rng(0).integers(0, 10, (100_000, 2)).astype(float)
    target = (np.arange(100_000) == 5).astype(int)
    both = ours_and_twin(values, [0, 0], target, np.ones(100_000), 2, rounds=10, leaves=4)
    ours, twin = (-np.log(p[np.arange(100_000), target]).sum() for p in both)
    assert ours == pytest.approx(twin, rel=1e-3)
    assert ours < np.log(100_000)


@pytest.mark.parametrize("n_levels", [6, 100, 3000, 70_000])
def test_levels_are_split_as_sets(n_levels):
    rng = np.random.default_rng(0)
    effects, shops = rng.normal(size=n_levels), rng.integers(n_levels, size=max(5000, 10 * n_levels))
    values = np.column_stack([shops, rng.normal(size=len(shops))])
    training = Training(values, np.array([n_levels, 0]), effects[shops] + rng.normal(size=len(shops)) / 4, 0)
    model = BoostedTreesRegressor(n_estimators=15, learning_rate=0.3, max_leaf_nodes=8).fit_rows(
        training, Deadline()
    )
    assert np.mean((model.predict_rows(values)[:, 0] - effects[shops]) ** 2) < 0.03


def test_a_column_of_codes_does_little_harm():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"code": [f"c{i}" for i in rng.integers(500, size=8000)], "x": rng.normal(size=8000)}
    )
    target = frame["x"].to_numpy() + rng.normal(size=8000)
    with_codes, without = (
        BoostedTreesRegressor().fit(rows[:4000], target[:4000]).score(rows[4000:], target[4000:])
        for rows in (frame, frame.drop("code"))
    )
    assert with_codes > without - 0.03


@pytest.fixture
def rows():
    return twins.random_rows(np.random.default_rng(3), 2000, [0, 0, 0, 0])


@pytest.mark.parametrize("kind", [BoostedTreesClassifier, BoostedTreesRegressor])
def test_early_stopping_keeps_the_best_round(rows, kind):
    target = np.digitize(rows[1], [-0.4, 0.4])
    model = kind(n_estimators=2000, learning_rate=0.3, early_stopping=True, random_state=0).fit(
        rows[0], target
    )
    assert model.n_iter_ == model.validation_loss_.argmin() + 1 == len(model.validation_loss_) - 10
    assert 3 < model.n_iter_ < 200


def test_early_stopping_keeps_a_class_of_one_row():
    model = BoostedTreesClassifier(early_stopping=True, validation_fraction=0.9, random_state=0)
    assert model.fit(np.arange(11)[:, None], list("aaaaabbbbbc")).predict_proba([[0]]).min() > 0.01


def test_limits_on_a_tree_hold(rows):
    trees = BoostedTreesRegressor(max_depth=3, min_samples_leaf=70, max_leaf_nodes=None).fit(*rows).trees_
    assert max(depths_of(trees.part(at, at + 1)).max() for at in range(100)) == 3
    assert trees.nodes["detail"][trees.kinds == LEAF].min() == 70
    assert len(BoostedTreesRegressor(min_split_gain=1e4).fit(*rows).trees_.nodes) == 100


def test_each_tree_sees_its_share_of_rows_and_still_updates_all(rows):
    model = BoostedTreesRegressor(subsample=0.3, random_state=0).fit(*rows)
    assert model.trees_.nodes["detail"][model.trees_.kinds == LEAF].sum() == pytest.approx(
        0.3 * 2000 * 100, rel=0.02
    )
    assert model.score(*rows) > 0.75


def test_each_split_sees_its_share_of_features(rows):
    model = BoostedTreesRegressor(n_estimators=400, max_features=0.25, max_leaf_nodes=2, random_state=0).fit(
        *rows
    )
    features = model.trees_.nodes["test"][model.trees_.kinds != LEAF] >> KIND_BITS
    assert np.bincount(features) == pytest.approx([100] * 4, abs=30)


def test_histograms_past_the_limit_are_refused():
    values = np.random.default_rng(0).normal(size=(60_000, 2))
    with pytest.raises(InputError, match="max_leaf_nodes"):
        BoostedTreesRegressor(max_leaf_nodes=None, min_samples_leaf=1, max_bins=60_000).fit(
            values, values[:, 0]
        )


def test_a_deadline_stops_the_fit(rows):
    ticks, training = iter(range(1000)), Training(rows[0], np.zeros(4, int), rows[1], 0)
    with pytest.raises(OutOfTime):
        BoostedTreesRegressor(n_estimators=10**6).fit_rows(training, Deadline(3, ticks.__next__))
