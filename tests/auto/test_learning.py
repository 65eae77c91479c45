import itertools

import numpy as np
import polars as pl
import pytest

import prudent


def noisy_table(n_rows=300, seed=0):
    """The best possible classifier is wrong on 10% of rows."""
    rng = np.random.default_rng(seed)
    size, colour = rng.normal(size=n_rows), rng.choice(["red", "green", "blue"], n_rows)
    sold = ((size > 0) | (colour == "red")) ^ (rng.random(n_rows) < 0.1)
    return pl.DataFrame({"size": size, "colour": colour, "sold": np.where(sold, "yes", "no")})


def kinds(model):
    return {finding.kind: finding for finding in model.findings_}


@pytest.fixture(scope="module")
def model():
    return prudent.learn(noisy_table(), "sold")


def test_the_estimate_holds_on_new_rows(model):
    new = noisy_table(5_000, seed=1)
    error = model.estimates_["error"]
    assert error.low < np.mean(model.predict(new) != new["sold"].to_numpy()) < error.high < 0.25
    assert set(model.estimates_) == {
        "error",
        "log_loss",
        "auc",
        "average_precision",
        "recall_no",
        "recall_yes",
    }
    assert model.verdict_.startswith("The model is better than guessing.")
    assert "classification" in kinds(model)["task"].message


def test_the_leaderboard_ranks_the_candidates_beside_guessing(model):
    board = model.leaderboard_
    assert board["log_loss"].drop_nulls().is_sorted()
    assert board.filter(status="chosen")["model"].to_list() == ["Blend"]
    assert (board.filter(status="blended")["weight"] > 0).all()
    assert board.filter(status="baseline")["model"].to_list() == ["Guessing"]
    assert model.estimates_["log_loss"].value >= board.filter(status="chosen")["log_loss"][0] - 1e-12


def test_the_thread_count_changes_nothing(model):
    table = noisy_table()
    again = prudent.learn(table.to_pandas(), "sold", n_jobs=3)
    assert again.estimates_ == model.estimates_
    assert np.array_equal(again.predict_proba(table), model.predict_proba(table))


def test_the_estimator_learns_the_same_model(model):
    table = noisy_table()
    fitted = prudent.AutoClassifier(n_jobs=1).fit(table.drop("sold"), table["sold"])
    assert np.array_equal(fitted.predict_proba(table), model.predict_proba(table))


def test_regression_from_a_file_with_gaps_in_the_target(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 300)
    price = np.where(np.arange(300) < 7, np.nan, 3 * x + rng.normal(size=300))
    table = pl.DataFrame({"x": x, "note": rng.random(300), "Price": price}).fill_nan(None)
    table.write_csv(tmp_path / "prices.csv", separator=";", decimal_comma=True)
    model = prudent.learn(tmp_path / "prices.csv", "price", ignore="note")
    assert isinstance(model, prudent.AutoRegressor)
    assert model.predict({"x": [5.0]}) == pytest.approx([15], abs=1.5)
    assert 0.9 < model.estimates_["rmse"].value < 1.4
    assert "7 of 300" in kinds(model)["missing_target"].message


def test_the_units_of_the_weights_change_nothing():
    table = noisy_table().with_columns(grams=pl.col("size").abs(), tonnes=pl.col("size").abs() * 2**-20)
    in_grams = prudent.learn(table, "sold", weight="grams", ignore="tonnes")
    assert prudent.learn(table, "sold", weight="tonnes", ignore="grams").estimates_ == in_grams.estimates_


def test_weights_count_in_the_model_and_the_estimate():
    rows = np.arange(200)
    table = {"x": rows % 2, "y": np.where(rows % 8 < 2, "rare", "common"), "w": np.where(rows % 8 < 2, 27, 1)}
    model = prudent.learn(table, "y", weight="w")
    assert model.predict({"x": [0, 1]}).tolist() == ["rare", "rare"]
    assert model.estimates_["error"].value == pytest.approx(0.1, abs=0.01)


def test_copies_with_random_labels_score_as_chance():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(150, 4))).with_columns(y=rng.integers(2, size=150))
    model = prudent.learn(pl.concat([table] * 3).with_row_index("row"), "y")
    assert model.estimates_["error"].low < 0.5 < model.estimates_["error"].high
    assert "300 of 450" in kinds(model)["copied_rows"].message


def test_rows_that_repeat_by_nature_are_learned():
    a, b = np.random.default_rng(0).random((2, 1_000)) < 0.5
    model = prudent.learn({"a": a, "b": b, "y": a ^ b}, "y")
    assert model.estimates_["error"].value == 0 < model.estimates_["error"].high
    assert "copied_rows" not in kinds(model)


def test_noise_teaches_nothing():
    rng = np.random.default_rng(0)
    model = prudent.AutoClassifier(budget=2).fit(rng.normal(size=(60, 2_000)), rng.integers(2, size=60))
    assert model.estimates_["error"].low < 0.5 < model.estimates_["error"].high
    assert model.verdict_.startswith("Nothing was learned")


def test_a_class_of_one_row_runs():
    table = {"x": np.linspace(0, 1, 11), "y": ["a"] * 5 + ["b"] * 5 + ["c"]}
    model = prudent.learn(table, "y")
    probabilities = model.predict_proba(table)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert (probabilities > 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


class Clock:
    """Stands still until the given number of fits have begun, and then jumps an hour."""

    def __init__(self, fits_in_time):
        self.now, self.fits_in_time, self.steps = 0.0, fits_in_time, []

    def __call__(self):
        return self.now

    def watch(self, step):
        self.steps.append(step)
        if step.stage == "searching" and step.done == self.fits_in_time:
            self.now += 3_600


@pytest.mark.parametrize(("fits_in_time", "n_scored"), [(0, 1), (11, 1), (20, 2)])
def test_a_budget_that_ends_inside_a_fold_leaves_a_usable_model(fits_in_time, n_scored):
    clock, table = Clock(fits_in_time), noisy_table()
    model = prudent.learn(table, "sold", n_jobs=1, clock=clock, progress=clock.watch)
    skipped = model.leaderboard_.filter(status="skipped")
    assert model.leaderboard_.height - skipped.height == n_scored + 2
    assert skipped["log_loss"].is_null().all()
    assert all(name in kinds(model)["skipped"].message for name in skipped["model"])
    assert max(step.done for step in clock.steps) == max(fits_in_time, model.recipe_["folds"] - 1)
    assert np.mean(model.predict(table) == table["sold"].to_numpy()) > 0.8


def test_reading_is_charged_to_the_budget():
    times = itertools.chain([0.0], itertools.repeat(61.0))
    assert "skipped" in kinds(prudent.learn(noisy_table(), "sold", clock=lambda: next(times)))


def test_compiling_is_not_charged_to_the_budget(monkeypatch):
    clock = Clock(fits_in_time=None)
    monkeypatch.setattr("prudent.auto.occasion.warm_up", lambda: setattr(clock, "now", 3_600.0))
    assert "skipped" not in kinds(prudent.learn(noisy_table(50), "sold", clock=clock))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "sould"}, "Did you mean 'sold'"),
        ({"target": "zzz"}, "The columns are 'size', 'colour', 'sold'"),
        ({"ignore": ["color"]}, "Did you mean 'colour'"),
        ({"ignore": ["size", "colour"]}, "no column to learn from"),
        ({"keep": "sise"}, "Did you mean 'size'"),
        ({"weight": "sold"}, "both the target and the weights"),
        ({"weight": "size"}, "not negative"),
        ({"task": "ranking"}, "task must be"),
        ({"task": "regression"}, "sold"),
        ({"budget": 0}, "budget"),
        ({"data": {"x": range(300), "sold": range(300)}, "task": "classification"}, "300 classes in 300"),
        ({"data": np.zeros((5, 2))}, "named columns"),
        ({"data": {"x": [1.0], "sold": [2.5]}, "task": "regression"}, "One row is too few"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(prudent.InputError, match=message):
        prudent.learn(**{"data": noisy_table(), "target": "sold"} | options)


def test_one_blank_in_training_does_not_teach_what_a_blank_means():
    kind = np.arange(300) % 2
    size = 5.0 * kind + np.random.default_rng(0).normal(size=300)
    size[1] = np.nan
    model = prudent.learn({"size": size, "y": kind}, "y")
    assert model.predict_proba({"size": [None]})[0] == pytest.approx([0.5, 0.5], abs=0.2)
