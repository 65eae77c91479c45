import datetime as dt

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.auto.evidence.held_out import FoldView, HeldOut
from prudent.auto.explanation.importance import importances
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training
from prudent.stats.estimates import Truth
from prudent.tables.features import Feature
from tests.auto.quick import learn_quickly


def prices(n_rows, seed):
    rng = np.random.default_rng(seed)
    size, noise, idle = rng.normal(size=(3, n_rows))
    colour, days = rng.choice(["red", "blue"], n_rows), rng.integers(900, size=n_rows)
    opened = [dt.date(2020, 1, 1) + dt.timedelta(days=int(day)) for day in days]
    price = 3 * size + 2 * (colour == "red") + noise
    return pl.DataFrame({"idle": idle, "colour": colour, "opened": opened, "size": size, "price": price})


@pytest.fixture(scope="module")
def model():
    return learn_quickly(prices(1_000, 0), "price")


def test_importance_is_the_rise_in_rmse_by_the_users_columns(model):
    found = dict(model.importance_.select("column", "importance").iter_rows())
    assert list(found)[:2] == ["size", "colour"]
    # Shuffling a term of variance v adds 2v to a squared error of 1.
    assert found == pytest.approx(
        {"size": 19**0.5 - 1, "colour": 3**0.5 - 1, "opened": 0, "idle": 0}, abs=0.25
    )


def test_kept_curves_follow_the_truth(model):
    size, colour = model.partial_dependence("size"), model.partial_dependence("colour")
    assert np.polyfit(size["value"], size["prediction"], 1)[0] == pytest.approx(3, abs=0.2)
    by_colour = dict(colour.iter_rows())
    assert by_colour["red"] - by_colour["blue"] == pytest.approx(2, abs=0.25)


def test_a_curve_on_request_is_the_mean_prediction_with_the_column_set(model):
    rows = prices(40, 1)
    for value, mean in model.partial_dependence("idle", rows).iter_rows():
        assert mean == pytest.approx(model.predict(rows.with_columns(idle=value)).mean())
    assert model.partial_dependence("opened", rows)["value"][0].startswith("2020-")
    with pytest.raises(prudent.InputError, match="Did you mean 'size'"):
        model.partial_dependence("sise")


def test_the_small_trees_cost_is_what_such_a_tree_loses_on_new_rows(model):
    tree, old, new = model.explanation_.tree, prices(1_000, 0), prices(5_000, 1)
    twin = prudent.TreeRegressor(max_depth=3).fit(old.drop("price"), old["price"])
    own, models = (np.std(one.predict(new) - new["price"].to_numpy()) for one in (twin, model))
    assert tree.cost.low - 0.05 < own - models < tree.cost.high + 0.05
    assert len(tree.rules) == 8
    assert "more than the model" in str(model.explanation_)


def test_a_well_fitted_model_needs_no_more_rows(model):
    diagnosis = model.explanation_.diagnosis
    assert (diagnosis.verdict, diagnosis.more_rows_help, model.explanation_.skipped) == (
        "balanced",
        False,
        (),
    )


def test_a_hard_problem_with_few_rows_needs_more():
    values = np.random.default_rng(0).normal(size=(150, 80))
    diagnosis = learn_quickly(
        pl.DataFrame(values).with_columns(y=values.sum(axis=1) + values[:, 0] ** 2), "y"
    )
    assert diagnosis.explanation_.diagnosis.more_rows_help


def test_classes_keep_their_names_when_the_commonest_sorts_last(tmp_path):
    table = prices(600, 0).with_columns(
        price=pl.when(pl.col("price") > 4).then(pl.lit("dear")).otherwise(pl.lit("low"))
    )
    prudent.save(learn_quickly(table, "price"), tmp_path / "model")
    model = prudent.load(tmp_path / "model")
    curve, confusion = model.partial_dependence("size"), np.array(model.diagnostics_.confusion)
    assert curve["p_dear"][0] < 0.1 < 0.7 < curve["p_dear"][-1]
    assert "then low" in model.explanation_.tree.rules[0]
    assert confusion.sum(axis=1).tolist() == [(table["price"] == name).sum() for name in ("dear", "low")]
    assert model.estimates_["recall_dear"].value == pytest.approx(
        confusion[0, 0] / confusion[0].sum(), abs=0.03
    )


class SlowModel:
    """Knows that the target is x7 * x150 + x190. It has the clock, and predicts 20,000 rows a second."""

    now = 0.0

    def predict(self, values):
        self.now += 0.001 + len(values) / 20_000
        return (values[:, 7] * values[:, 150] + values[:, 190])[:, None]

    def importances(self, seconds):
        rng, rows = np.random.default_rng(0), np.arange(1_000)
        values = rng.normal(size=(1_000, 200))
        target = self.predict(values)[:, 0]
        training, truth = (
            Training(values, np.zeros(200, int), target, 0),
            Truth(target, 0, np.ones(1_000), rows),
        )
        held = HeldOut(training, rows, truth, target[:, None], [FoldView(rows, rows, self.predict)])
        self.now, features = 0.0, [Feature(f"x{n}", f"x{n}") for n in range(200)]
        return importances(held, features, Deadline(seconds, lambda: self.now), rng)


@pytest.mark.parametrize("seconds", [0.06, 0.3, 2.0])
def test_a_wide_table_is_screened_in_the_time_given(seconds):
    model = SlowModel()
    found = model.importances(seconds)
    assert model.now <= 1.05 * seconds
    assert found[-1].column is None
    assert "x190" in {one.column for one in found[:3]}
    if seconds > 1:
        assert {one.column for one in found[:3]} == {"x7", "x150", "x190"}


def test_without_time_nothing_is_made_up():
    with pytest.raises(OutOfTime):
        SlowModel().importances(0.005)


def test_what_did_not_fit_is_named_and_intervals_remain():
    now = [0.0]

    def run_out(step):
        now[0] += 3_600 * (step.stage == "estimating")

    model = prudent.learn(prices(100, 0), "price", n_jobs=1, clock=lambda: now[0], progress=run_out)
    assert len(model.explanation_.skipped) == 4
    assert any("column importance" in finding.message for finding in model.findings_)
    assert np.isfinite(model.predict_interval(prices(3, 1))).all()
    with pytest.raises(prudent.InputError, match="lack of time"):
        model.importance_  # noqa: B018
    with pytest.raises(prudent.InputError, match="pass some rows"):
        model.partial_dependence("size")


@pytest.mark.parametrize("structure", [{"time": "opened"}, {"group": "batch"}])
def test_grouped_and_forward_folds_are_explained_and_covered(structure):
    def table(seed):
        return prices(1_000, seed).with_columns(batch=pl.int_range(1_000) // 20)

    model = learn_quickly(table(0), "price", **structure)
    assert (model.importance_["column"][0], model.explanation_.skipped) == ("size", ())
    assert model.evaluate(table(1)).estimates["coverage"].value == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("target", [[1.5, 2.5], ["a", "b"], ["a", "a", "b", "b", "c"], [0.5] * 99 + [7.5]])
def test_tiny_and_flat_tables_are_explained(target, tmp_path):
    table = pl.DataFrame({"x": np.cos(np.arange(len(target))), "same": 1.0, "empty": None, "y": target})
    prudent.save(learn_quickly(table, "y"), tmp_path / "model")
    assert np.isfinite(prudent.load(tmp_path / "model").importance_["importance"].to_numpy()).all()
