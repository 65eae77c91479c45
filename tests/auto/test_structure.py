import datetime as dt

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.auto.search.folds import Folds
from prudent.learners.training import Training
from tests.auto.quick import learn_quickly


def kinds(model):
    return {finding.kind for finding in model.findings_}


def visits(n_customers=60):
    """Each customer's rows are alike and share a random label, so only a known customer can be predicted."""
    rng = np.random.default_rng(0)
    customer = np.repeat(np.arange(n_customers), 6)
    x = rng.normal(size=(n_customers, 3))[customer] + rng.normal(0, 0.01, (len(customer), 3))
    names = [f"Customer {number}" for number in customer]
    return pl.DataFrame(x).with_columns(who=pl.Series(names), y=rng.integers(2, size=n_customers)[customer])


def test_a_group_is_held_out_whole_however_its_name_is_typed():
    retyped = pl.when(pl.int_range(pl.len()) % 6 == 0).then(pl.col("who").str.to_uppercase() + " ")
    model = prudent.learn(visits().with_columns(who=retyped.otherwise("who")), "y", group="WHO")
    error = model.estimates_["error"]
    assert error.low < 0.5 < error.high
    assert error.high - error.low > 0.2  # As wide as 60 cases make it, not 360.
    assert "60 groups" in next(each.message for each in model.findings_ if each.kind == "grouped")
    assert len(model.predict(visits().drop("who"))) == 360


def drifting(n_rows=400):
    """The level wanders, so neighbouring days predict each other far better than the past does the future."""
    rng = np.random.default_rng(0)
    days = [dt.date(2020, 1, 1) + dt.timedelta(day) for day in range(n_rows)]
    level = np.cumsum(rng.normal(size=n_rows)) + 100 * (np.arange(n_rows) >= n_rows - 12)
    return pl.DataFrame({"day": days, "x": rng.random(n_rows), "y": level})


def test_time_scores_later_rows_and_the_model_learns_through_the_latest():
    table = drifting()
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    recipe = {"seed": 0, "folds": 4, "runs": [{"name": "Tree", "learner": "TreeRegressor"}]}
    recipe["runs"][0] |= {"settings": {}, "forms": [], "max_rows": None, "repeat": 0, "most_stages": None}
    forward = prudent.learn(shuffled, "y", time="day", recipe=recipe)
    dealt = prudent.learn(shuffled, "y", recipe=recipe)
    assert forward.estimates_["rmse"].value > 2 * dealt.estimates_["rmse"].value
    assert "forward_in_time" in kinds(forward)
    assert np.mean(forward.predict(table[-5:]) - forward.predict(table[-30:-25])) > 20


def test_the_whole_search_runs_forward_in_time():
    table = drifting()[:300].with_columns(y=10 * pl.col("x") + 0.01 * pl.col("y"))
    model = prudent.learn(table, "y", time="day")
    assert model.estimates_["rmse"].high < 0.5
    assert model.predict(table[-20:]) == pytest.approx(table["y"][-20:], abs=0.5)


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        (["a"] * 30, {"group": "z"}, "no group is left"),
        (["a", "b"] * 15, {"time": "z"}, "dates or numbers"),
        ([5] * 30, {"time": "z"}, "same time"),
        ([*range(29), None], {"time": "z"}, "time is blank"),
        ([*range(30)], {"group": "y"}, "both the target and the group"),
    ],
)
def test_a_column_that_cannot_group_or_order_is_named(column, options, message):
    with pytest.raises(prudent.InputError, match=message):
        prudent.learn({"x": np.arange(30) % 7, "z": column, "y": np.arange(30) % 2}, "y", **options)


def test_copies_under_different_groups_still_share_a_fold():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(100, 4))).with_columns(y=rng.integers(2, size=100))
    error = learn_quickly(pl.concat([table] * 3).with_row_index("who"), "y", group="who").estimates_["error"]
    assert error.high - error.low > 0.2  # As wide as 100 cases make it, not 300.


def test_a_time_that_counts_the_rows_is_still_a_feature():
    rng = np.random.default_rng(0)
    table = {"step": np.arange(120), "x": rng.random(120), "y": np.arange(120) / 5 + rng.normal(0, 0.3, 120)}
    model = learn_quickly(table, "y", time="step")
    assert "identifier" not in kinds(model)
    assert model.predict({"step": [121], "x": [0.5]}) == pytest.approx(24.2, abs=1.5)


def test_a_date_is_not_a_running_total_in_disguise():
    model = learn_quickly(drifting().with_columns(y=pl.col("x").cum_sum()), "y")
    assert "leak" not in kinds(model)
    assert model.estimates_["rmse"].high < 5


def test_the_mean_of_the_later_rows_does_not_reach_their_predictions():
    rng = np.random.default_rng(0)
    table = {"day": np.arange(200), "x": rng.random(200), "y": np.arange(200) + rng.normal(size=200)}
    model = learn_quickly(table, "y", time="day", ignore="day")
    assert model.estimates_["rmse"].value > 70  # Row t is about t / 2 above the mean of those before it.


def test_a_groups_own_level_does_not_reach_its_predictions():
    rng = np.random.default_rng(0)
    site = np.arange(300) % 3
    table = {"site": site, "x": rng.random(300), "y": np.array([0, 1, 10])[site] + rng.normal(0, 0.1, 300)}
    by_the_other_sites = np.sqrt(np.mean(np.square([5.5, 4, 9.5])))
    found = learn_quickly(table, "y", group="site").estimates_["rmse"].value
    assert found == pytest.approx(by_the_other_sites, rel=0.02)


def test_following_a_rising_base_rate_is_not_taken_for_ranking():
    rng = np.random.default_rng(0)
    day = np.arange(2_000) // 200
    table = {"day": day, "x": rng.random(2_000), "y": rng.random(2_000) < np.maximum(0.17 * (day - 4), 0.05)}
    auc = learn_quickly(table, "y", time="day").estimates_["auc"]
    assert auc.low < 0.5 < auc.high < 0.65


def test_with_two_dates_no_row_has_a_say_in_its_own_stage():
    training = Training(np.zeros((20, 1)), np.zeros(1, np.int64), np.arange(20.0), 0)
    *scored, _ = Folds(training, np.arange(20), np.arange(20) // 10, n_folds=5, seed=0).of(0)
    assert [fold.learned.tolist() for fold in scored] == [[*range(10)]] * 2
    assert sorted(np.concatenate([fold.held_out for fold in scored])) == [*range(10, 20)]


def test_two_rows_leave_the_error_wide_open():
    rmse = learn_quickly({"x": [0.3, 0.7], "y": [1.5, 2.5]}, "y").estimates_["rmse"]
    assert rmse.high > 10 * rmse.low


def test_evaluate_reads_groups_as_learn_does():
    model, new = learn_quickly(visits(), "y", group="who"), visits(50).with_columns(pl.col("column_0") + 1)
    retyped = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.col("who").str.to_uppercase() + " ")
    found = model.evaluate(new.with_columns(who=retyped.otherwise("who"))).estimates["error"]
    assert vars(found) == pytest.approx(vars(model.evaluate(new).estimates["error"]))


def test_a_few_balanced_rows_of_noise_are_not_scored_as_always_wrong():
    error = learn_quickly({"x": [1.0] * 8, "y": ["u", "v"] * 4}, "y").estimates_["error"]
    assert error.value == 0.5


def test_copies_that_differ_only_in_a_timestamp_share_a_fold():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(100, 4))).with_columns(y=rng.integers(2, size=100))
    exported = [dt.datetime(2020, 1, 1) + dt.timedelta(hours=hours) for hours in rng.uniform(0, 9e3, 300)]
    model = learn_quickly(pl.concat([table] * 3).with_columns(exported=pl.Series(exported)), "y")
    assert "200 of 300" in next(each.message for each in model.findings_ if each.kind == "copied_rows")
