from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import prudent
from prudent import Costs, InputError, MinRiskClassifier

LOANS = {"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}}
GOLDEN = Path(__file__).parents[1] / "store" / "golden"
QUICK = 1e-9  # The budget for one small tree.


def loans(n_rows, seed):
    rng = np.random.default_rng(seed)
    debt, noise = rng.normal(size=(2, n_rows))
    job = rng.choice(["clerk", "none"], n_rows, p=[0.8, 0.2])
    X = pl.DataFrame({"debt": debt, "job": job, "noise": noise, "amount": rng.uniform(1, 9, n_rows)})
    chance = expit(2 * debt + 2 * (job == "none") - 2)
    return X, np.where(rng.random(n_rows) < chance, "bad", "good"), chance


@pytest.fixture(scope="module")
def model():
    return MinRiskClassifier(costs=LOANS).fit(*loans(3000, 0)[:2])


def constant(counts, **settings):
    labels = np.repeat(list(counts), list(counts.values()))
    return MinRiskClassifier(prudent.TreeClassifier(), **settings).fit(np.zeros((len(labels), 1)), labels)


def test_the_risks_are_6_and_8_so_it_chooses_0():
    model = constant({0: 4, 1: 6}, costs={0: {0: 0, 1: 10}, 1: {0: 20, 1: 0}})
    assert model.decide([[0]]).row(0) == pytest.approx((0, 6, 6, 8, None, None, None))
    assert model.predict([[0]]) == [1]


def test_it_rejects_exactly_when_the_top_probability_is_below_one_less_the_cost():
    X, y, _ = loans(500, 1)
    model = MinRiskClassifier(reject_cost=0.3).fit(X, y)
    expected = np.where(model.predict_proba(X).max(axis=1) < 0.7, "refer", model.predict(X))
    assert model.decide(X)["action"].to_list() == expected.tolist()
    assert model.decide(X, reject_cost=np.inf)["action"].to_list() == model.predict(X).tolist()
    assert constant({"a": 7, "b": 3}).decide([[0]], reject_cost=0.3)["action"][0] == "a"


def test_risks_are_those_of_the_probabilities_with_or_without_blanks(model):
    X = loans(200, 2)[0].with_columns(debt=pl.when(pl.int_range(pl.len()) % 20 > 0).then("debt"))
    bad, decided = model.predict_proba(X)[:, 0], model.decide(X)
    assert decided.columns[:4] == ["action", "risk", "risk_approve", "risk_decline"]
    assert_allclose(decided[:, 1:4], np.c_[np.minimum(5 * bad, 1 - bad), 5 * bad, 1 - bad])
    assert decided["action"].to_list() == np.where(bad > 1 / 6, "decline", "approve").tolist()


def test_the_frame_is_of_the_kind_given(model):
    X = loans(5, 3)[0]
    decided = model.decide(X.to_pandas().set_axis(list("vwxyz")))
    assert isinstance(decided, pd.DataFrame)
    assert list(decided.index) == list("vwxyz")
    assert decided["action"].tolist() == model.decide(X)["action"].to_list()
    assert decided[["ask_for", "ask_value", "warnings"]].isna().all(axis=None)
    assert isinstance(model.decide(X.to_arrow()), pa.Table)
    assert model.decide(X.clear(), prices={"debt": 0}, reasons=True).is_empty()


def test_costs_per_a_column_leave_the_reject_cost_alone(model):
    X = loans(300, 4)[0]
    decided = model.decide(X, Costs(LOANS, per="Amount"), reject_cost=2)
    assert_allclose(decided["risk_approve"], model.decide(X)["risk_approve"] * X["amount"])
    assert set(decided["risk_refer"]) == {2}
    assert X["amount"].filter(decided["action"] == "refer").min() > 2.4
    with pytest.raises(InputError, match="'amount', row 1: costs are per"):
        model.decide(X.with_columns(amount=None), Costs(LOANS, per="amount"))
    with pytest.raises(InputError, match="'size' is missing, and the costs"):
        model.decide(X, Costs(LOANS, per="size"))


def test_base_rates_undo_oversampling():
    X, y, chance = loans(20_000, 5)
    kept = (y == "bad") | (np.arange(len(y)) % 5 == 0)
    costs = Costs(LOANS, base_rates={"bad": chance.mean()})
    model = MinRiskClassifier(costs=costs, calibrate=False).fit(X.filter(kept), y[kept])
    with pytest.warns(UserWarning, match="Drifted"):
        assert np.abs(model.decide(X)["risk_approve"].to_numpy() / 5 - chance).mean() < 0.015


def test_base_rates_outlast_new_costs():
    model = constant({"good": 5, "bad": 5}, costs=Costs(LOANS, base_rates={"bad": 0.02}))
    dearer = LOANS | {"approve": {"good": 0, "bad": 10}}
    assert model.decide([[0]], dearer).select("action", "risk").row(0) == ("approve", pytest.approx(0.2))
    assert model.decide([[0]], Costs(dearer, base_rates={"bad": 0.5}))["risk_approve"][0] == pytest.approx(5)


def test_a_bare_table_in_place_of_gains_is_called_out():
    model = constant({"good": 5, "bad": 5}, costs=Costs(LOANS, utilities=True, per="x0"))
    with pytest.warns(UserWarning, match=r"^The new table .* gains \(utilities\) and per 'x0'"):
        model.decide([[0]], LOANS)


def test_drift_wants_the_model_first(model):
    with pytest.raises(InputError, match="not a DataFrame"):
        prudent.drift(loans(5, 0)[0], model)


def test_a_new_table_may_price_referring_itself():
    model = constant({"good": 5, "bad": 5}, costs=LOANS, reject_cost=0.1)
    assert model.decide([[0]], LOANS | {"refer": {"good": 0.2, "bad": 0.4}})["risk"][0] == pytest.approx(0.3)


def test_costs_from_a_path_or_a_frame_are_saved_as_they_were_read(tmp_path):
    (path := tmp_path / "costs.csv").write_text("action,good,bad\napprove,0,5\ndecline,1,0\n")
    models = [constant({"good": 9, "bad": 1}, costs=costs) for costs in (path, pl.read_csv(path))]
    path.unlink()
    for model in models:
        prudent.save(model, tmp_path / "model.prudent")
        loaded = prudent.load(tmp_path / "model.prudent")
        assert loaded.costs == Costs(LOANS)
        assert loaded.decide([[0]]).equals(model.decide([[0]]))


def test_reasons_name_the_cells_that_matter(model):
    X = pl.DataFrame({"debt": [2.5, 0.0, -2], "job": ["clerk", "none", "clerk"], "noise": 1.0, "amount": 3})
    reasons = model.decide(X, reasons=True)["reasons"]
    assert [text.split("; ")[0] for text in reasons] == ["debt is 2.5", "job is none", "debt is -2"]
    assert "noise" not in reasons[0]
    assert "debt" not in model.decide(X[1].with_columns(debt=None), reasons=True)["reasons"][0]


def log_loss(model, X, y):
    return -np.log(np.maximum(model.predict_proba(X)[np.arange(len(y)), (y == "good") * 1], 1e-15)).mean()


@pytest.mark.parametrize("estimator", [GaussianNB(), LinearSVC(), prudent.TreeClassifier()], ids=str)
def test_bad_probabilities_are_mended(estimator):
    (X, y, _), (new, outcomes, _) = loans(1500, 6), loans(3000, 7)
    X, new = (table.with_columns(**{f"copy {n}": "debt" for n in range(6)}) for table in (X, new))
    mended, raw = (MinRiskClassifier(estimator, calibrate=flag).fit(X, y) for flag in (True, False))
    assert log_loss(mended, new, outcomes) < min(0.55, 0.95 * log_loss(raw, new, outcomes))
    assert "calibrated" in [finding.kind for finding in mended.findings_]


@pytest.mark.parametrize("as_pandas", [True, False])
def test_a_pipeline_picks_its_columns_by_name(as_pandas):
    X, y, _ = loans(300, 0)
    X = X.to_pandas() if as_pandas else X
    columns = make_column_transformer((OneHotEncoder(), ["job"]), ("passthrough", ["debt"]))
    pipeline = make_pipeline(columns, LogisticRegression(tol=1e-9))
    model = MinRiskClassifier(pipeline, LOANS, calibrate=False).fit(X, y)
    assert_allclose(model.decide(X)["risk_approve"], 5 * pipeline.fit(X, y).predict_proba(X)[:, 0], atol=1e-5)


def test_good_probabilities_are_left_alone():
    fits = [MinRiskClassifier(random_state=seed).fit(*loans(400, seed)[:2]) for seed in range(20)]
    assert sum(model.calibration_ is not None for model in fits) <= 2


@pytest.mark.parametrize("costs", [Costs(LOANS), Costs(LOANS, per="amount", base_rates={"bad": 0.1})])
def test_learn_estimates_the_cost_per_case(costs, tmp_path):
    (X, y, _), (new, outcomes, _) = loans(3000, 8), loans(30_000, 9)
    model = prudent.learn(X.with_columns(y=y), "y", QUICK, costs, 0.6, ignore="amount")
    prudent.save(model, tmp_path / "model.prudent")
    model, is_bad = prudent.load(tmp_path / "model.prudent"), outcomes == "bad"
    action, amount = model.decide(new)["action"].to_numpy(), new["amount"].to_numpy() if costs.per else 1
    paid = np.select([action == "refer", action == "approve"], [0.6, 5 * is_bad * amount], ~is_bad * amount)
    weights = np.where(is_bad, 0.1 / is_bad.mean(), 0.9 / (~is_bad).mean()) if costs.per else None
    cost, single = model.estimates_["cost"], model.estimates_["cost_of_single_action"]
    assert cost.low < np.average(paid, weights=weights) < cost.high < single.value
    assert single.value == pytest.approx(0.6)
    assert cost.high < model.estimates_["cost_ignoring_costs"].value
    assert "best single action, 'refer'" in model.verdict_


def test_costs_that_do_not_suit_the_target_are_refused_before_the_search(monkeypatch):
    monkeypatch.setattr(prudent.AutoClassifier, "_search", None)
    table = pl.DataFrame({"x": [1, 2, 1, 3], "y": ["yes", "no", "no", "yes"]})
    with pytest.raises(InputError, match="'good', 'bad', but the classes are 'no', 'yes'"):
        prudent.learn(table, "y", costs=LOANS)
    with pytest.raises(InputError, match="predicts a quantity"):
        prudent.learn(table, "x", costs=LOANS, task="regression")


def test_a_quantity_is_set_at_the_quantile_that_the_costs_call_for():
    rng = np.random.default_rng(0)
    size = rng.choice([1.0, 2, 5], 9000)
    table = pl.DataFrame({"size": size, "demand": size * rng.normal(10, 1, 9000)})
    model = prudent.learn(table[:6000], "demand", QUICK, Costs(too_high=1, too_low=4), keep="size")
    new = table[6000:]
    decided = model.decide(new)
    excess = (decided["action"] - new["demand"]).to_numpy()
    paid = np.maximum(excess, -4 * excess)
    for rows in (size[6000:] == value for value in (1, 5)):
        assert (excess[rows] > 0).mean() == pytest.approx(0.8, abs=0.05)
        assert decided["risk"].to_numpy()[rows].mean() == pytest.approx(paid[rows].mean(), rel=0.12)
    assert model.estimates_["cost"].low < paid.mean() < model.estimates_["cost_ignoring_costs"].low
    blank = model.decide({"size": [None]}, prices={"size": 1}).row(0, named=True)
    assert blank["action"] > 40
    assert blank["ask_value"] + 1 == pytest.approx(blank["risk"] - paid.mean(), rel=0.05)
    assert_allclose(model.decide(new, Costs())["action"], model.predict(new))


def test_models_that_kept_no_grounds_still_decide():
    cases = prudent.read_table(GOLDEN / "cases.csv")
    classifier, regressor = (
        prudent.load(GOLDEN / f"Auto{name}.prudent") for name in ("Classifier", "Regressor")
    )
    decided = classifier.decide(cases, prices={"income": 0}, reasons=True)
    assert decided["action"].to_list() == classifier.predict(cases).tolist()
    assert set(decided["ask_for"]) == {"income", None}
    assert (regressor.decide(cases, Costs(too_high=1, too_low=9))["action"] > regressor.predict(cases)).all()
    with pytest.warns(UserWarning, match="debt: Drifted"):
        classifier.decide(cases.with_columns(pl.col("debt") * 1000))
