import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from prudent import ForestClassifier, ForestRegressor, InputError, TreeRegressor
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training
from prudent.learners.trees.sample import bootstrap
from tests.learners.trees import twins


@pytest.fixture
def rows():
    return twins.random_rows(np.random.default_rng(3), 3000, [0, 0, 0, 0])


def test_a_bootstrap_sample_leaves_out_one_row_in_e():
    times_drawn = np.empty(50_000, np.uint32)
    bootstrap(1, 50_000, times_drawn)
    assert times_drawn.sum() == 50_000
    assert np.mean(times_drawn == 0) == pytest.approx(np.exp(-1), abs=0.01)


def test_without_randomness_a_forest_is_its_tree(rows):
    forest = ForestRegressor(3, bootstrap=False, max_bins=None, max_depth=6).fit(*rows)
    np.testing.assert_allclose(
        forest.predict(rows[0]), TreeRegressor(max_depth=6).fit(*rows).predict(rows[0])
    )


@pytest.mark.parametrize(
    "kinds", [(ForestClassifier, RandomForestClassifier), (ForestRegressor, RandomForestRegressor)]
)
def test_accuracy_and_out_of_bag_score_match_scikit_learn(rows, kinds):
    values, target = rows[0], rows[1] > 0 if kinds[0] is ForestClassifier else rows[1]
    ours, theirs = (
        kind(60, oob_score=True, random_state=0).fit(values[:1500], target[:1500]) for kind in kinds
    )
    score = ours.score(values[1500:], target[1500:])
    assert score == pytest.approx(theirs.score(values[1500:], target[1500:]), abs=0.02)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.02)


def test_out_of_bag_predictions_have_not_seen_their_rows(rows):
    labels = np.random.default_rng(0).choice(["b", "a"], 3000)
    forest = ForestClassifier(30, oob_score=True, random_state=0).fit(rows[0], labels)
    assert forest.score(rows[0], labels) > 0.99
    assert forest.oob_score_ == pytest.approx(0.5, abs=0.03)
    predicted = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
    assert np.mean(predicted == labels) == pytest.approx(forest.oob_score_, abs=1e-3)


def test_a_row_that_no_bootstrap_left_out_is_not_scored(rows):
    values, target = rows
    forest = ForestRegressor(2, oob_score=True, random_state=0).fit(values, target)
    scored = ~np.isnan(forest.oob_prediction_)
    assert scored.mean() == pytest.approx(1 - (1 - np.exp(-1)) ** 2, abs=0.03)
    errors = forest.oob_prediction_[scored] - target[scored]
    assert forest.oob_score_ == pytest.approx(1 - np.mean(errors**2) / target[scored].var())


def test_out_of_bag_predictions_line_up_with_the_rows_given():
    target = np.arange(200.0)
    target[[0, 50]] = np.nan
    predicted = (
        ForestRegressor(oob_score=True, random_state=0).fit(np.arange(200)[:, None], target).oob_prediction_
    )
    np.testing.assert_allclose(predicted, target, atol=3)


def test_thousands_of_levels_are_learned():
    rng = np.random.default_rng(0)
    effects, shops = rng.normal(size=3000), rng.integers(3000, size=40_000)
    frame = pl.DataFrame({"shop": [f"s{shop}" for shop in shops], "noise": rng.normal(size=40_000)})
    target = effects[shops] + rng.normal(size=40_000) / 4
    forest = ForestRegressor(10, random_state=0).fit(frame[:30_000], target[:30_000])
    assert forest.score(frame[30_000:], target[30_000:]) > 0.88


def test_options_that_need_a_bootstrap_say_so(rows):
    with pytest.raises(InputError, match="bootstrap=True"):
        ForestRegressor(bootstrap=False, oob_score=True).fit(*rows)


def test_a_deadline_stops_one_large_tree_part_way():
    values = np.random.default_rng(0).random((30_000, 200))
    ticks, training = iter(range(1000)), Training(values, np.zeros(200, int), values[:, 0], 0)
    with pytest.raises(OutOfTime):
        ForestRegressor(1, n_jobs=1).fit_rows(training, Deadline(2, ticks.__next__))


def test_a_deadline_stops_the_fit(rows):
    ticks = iter(range(1000))
    with pytest.raises(OutOfTime):
        ForestRegressor(n_jobs=1).fit_rows(
            Training(rows[0], np.zeros(4, int), rows[1], 0), Deadline(3, ticks.__next__)
        )
