import numpy as np
import polars as pl
import pytest

import prudent
from prudent.cli import main
from tests.auto.quick import learn_quickly


def flats(n_rows, seed):
    """The noise grows with `age`, which says nothing about the mean."""
    rng = np.random.default_rng(seed)
    area, age = rng.uniform(0, 10, (2, n_rows))
    return pl.DataFrame({"area": area, "age": age, "rent": rng.normal(3 * area, 0.3 + age / 3)})


def inside(model, table, coverage=0.9):
    low, high = model.predict_interval(table, coverage).T
    return (low <= table["rent"].to_numpy()) & (table["rent"].to_numpy() <= high)


@pytest.fixture(scope="module")
def model():
    return learn_quickly(flats(2_000, 0), "rent")


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_any_coverage_is_met(model, coverage):
    reach = 4 * np.sqrt(coverage * (1 - coverage) / 2_000)
    assert inside(model, flats(10_000, 1), coverage).mean() == pytest.approx(coverage, abs=reach)


def test_the_width_follows_the_noise(model):
    new = flats(10_000, 1).sort("age")
    widths = np.ptp(model.predict_interval(new), axis=1).reshape(5, -1).mean(axis=1)
    assert inside(model, new).reshape(5, -1).mean(axis=1).min() > 0.8
    assert widths[-1] > 2.5 * widths[0]


def test_a_blank_that_training_never_had_widens_the_interval(model):
    assert inside(model, flats(1_000, 1).with_columns(area=None)).mean() > 0.85


def test_a_saved_model_gives_the_same_intervals_and_holds_no_rows(model, tmp_path):
    prudent.save(model, tmp_path / "model")
    loaded, new = prudent.load(tmp_path / "model"), flats(50, 1)
    assert np.array_equal(loaded.predict_interval(new), model.predict_interval(new))
    assert not loaded.holds_rows


def test_the_command_adds_the_interval(model, tmp_path):
    saved, rows, out = (str(tmp_path / name) for name in ("model", "new.csv", "out.csv"))
    prudent.save(model, saved)
    flats(50, 1).write_csv(rows)
    with pytest.raises(SystemExit, match="0"):
        main(["predict", saved, rows, "--coverage", "0.8", "--out", out])
    assert pl.read_csv(out).select("low", "high").to_numpy() == pytest.approx(
        model.predict_interval(rows, 0.8)
    )


def test_evaluation_calls_no_unbounded_loss_exact(model):
    new = flats(500, 1)
    result = model.evaluate(new)
    assert result.exact == ("coverage",)
    assert result.estimates["coverage"].value == pytest.approx(inside(model, new).mean())
    assert result.estimates["mae"].value == pytest.approx(
        np.abs(model.predict(new) - new["rent"].to_numpy()).mean()
    )
    assert "approximate" in result.verdict
    assert model.evaluate(new.head(1)).estimates["rmse"].high == np.inf


def test_residuals_are_summarised_by_predicted_value(model):
    bins = model.diagnostics_.residuals
    assert sum(one.weight for one in bins) == pytest.approx(2_000)
    assert [one.predicted for one in bins] == pytest.approx(np.arange(1.5, 30, 3), abs=1)
    assert all(one.low < -2 < one.mean < 2 < one.high for one in bins)


@pytest.mark.parametrize(("n_rows", "most"), [(8, 0.88), (9, 0.9), (50, 0.98)])
def test_too_few_rows_for_the_coverage_give_an_unbounded_interval(n_rows, most):
    model, new = learn_quickly(flats(n_rows, 0), "rent", keep=["area", "age"]), flats(3, 1)
    assert np.isfinite(model.predict_interval(new, most)).all()
    assert (
        model.predict_interval(new, most + 0.002 + 0.01 * (n_rows == 8)).tolist() == [[-np.inf, np.inf]] * 3
    )


def test_coverage_is_a_share_of_weight():
    def table(n_rows, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, n_rows))
        is_heavy = np.arange(n_rows) % 4 == 0
        return pl.DataFrame({"x": x, "rent": x + noise * np.where(is_heavy, 5, 1), "w": 1 + 19 * is_heavy})

    model, new = learn_quickly(table(1_200, 0), "rent", weight="w"), table(8_000, 1)
    covered = np.average(inside(model, new), weights=new["w"])
    assert covered == pytest.approx(0.9, abs=0.05)
    assert model.evaluate(new).estimates["coverage"].value == pytest.approx(covered)


@pytest.mark.parametrize("coverage", [0, 1, 90, float("nan"), "0.9", None])
def test_a_coverage_that_is_no_share_is_refused(model, coverage):
    with pytest.raises(prudent.InputError, match="coverage must be"):
        model.predict_interval(flats(3, 1), coverage)
