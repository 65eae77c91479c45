import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import special, stats
from sklearn import metrics

import prudent
from prudent.cli import main
from prudent.stats.estimates import Truth
from prudent.stats.exact import exact_share
from prudent.stats.overlap import Sketch, _marks
from tests.auto.quick import learn_quickly

GOLDEN = Path(__file__).parents[1] / "store" / "golden"


def sales(n_rows, seed, slope=3.0):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n_rows)
    sold = np.where(rng.random(n_rows) < special.expit(slope * size + 1), "yes", "no")
    return pl.DataFrame({"size": size, "shop": rng.choice(["a", "b"], n_rows), "sold": sold})


def kinds(result):
    return {finding.kind for finding in result.findings}


@pytest.fixture(scope="module")
def model():
    return learn_quickly(sales(600, 0), "sold")


def test_scores_match_scikit_learn_and_bounds_are_clopper_and_pearsons(model):
    new = sales(400, 1)
    result, labels, named = model.evaluate(new), new["sold"].to_numpy(), model.predict(new)
    chances = model.predict_proba(new)
    for name, hits in ("error", named != labels), ("recall_no", named[labels == "no"] == "no"):
        found, exact = result.estimates[name], stats.binomtest(hits.sum(), len(hits)).proportion_ci()
        assert (found.value, found.low, found.high) == pytest.approx((hits.mean(), *exact))
    assert [
        result.estimates[name].value for name in ("log_loss", "auc", "average_precision")
    ] == pytest.approx(
        [
            metrics.log_loss(labels, chances),
            metrics.roc_auc_score(labels, chances[:, 1]),
            metrics.average_precision_score(labels == "no", chances[:, 0]),
        ]
    )
    assert np.array_equal(result.diagnostics.confusion, metrics.confusion_matrix(labels, named))
    assert set(result.exact) == {"error", "recall_no", "recall_yes"}
    assert "drawn independently" in result.verdict
    assert "guaranteed" in repr(result)
    assert "guaranteed" not in model.verdict_
    assert not result.findings


def test_thresholds_give_the_mistakes_of_any_cut(model):
    new = sales(400, 1)
    tables, chances, is_no = (
        model.evaluate(new).diagnostics,
        model.predict_proba(new)[:, 0],
        new["sold"] == "no",
    )
    assert model.classes_[tables.sought] == "no"
    flagged = chances >= np.array(tables.thresholds.probabilities)[:, None]
    assert np.array_equal(tables.thresholds.sought, (flagged & is_no.to_numpy()).sum(axis=1))
    assert np.array_equal(tables.thresholds.others, (flagged & ~is_no.to_numpy()).sum(axis=1))


def test_a_changed_world_is_noticed(model):
    result = model.evaluate(sales(1_000, 1, slope=0.5))
    assert {"worse_than_expected", "miscalibrated"} <= kinds(result)
    assert result.calibration_error > 0.1


def test_a_column_in_other_units_is_named(model):
    assert not model.evaluate(sales(300, 1)).drift
    assert [
        one.column for one in model.evaluate(sales(300, 1).with_columns(pl.col("size") * 1_000)).drift
    ] == ["size"]


def test_cost_is_that_of_the_decisions_and_is_exact_only_within_limits(model):
    table = {"stock": {"yes": -2, "no": 5}, "skip": {"yes": 1, "no": 0}}
    new = sales(400, 1).with_columns(amount=pl.col("size").exp())
    actions = model.decide(new, costs=table, reject_cost=0.2)["action"]
    paid = [table[a][y] if a in table else 0.2 for a, y in zip(actions, new["sold"], strict=True)]
    result = model.evaluate(new, costs=table, reject_cost=0.2)
    cost = result.estimates["cost"]
    assert cost.value == pytest.approx(np.mean(paid))
    assert cost.low < cost.value < cost.high <= cost.value + 7 * np.sqrt(np.log(40) / 800)
    assert "cost" in result.exact
    assert "cost" not in model.evaluate(new, costs=prudent.Costs(table, per="amount")).exact


@pytest.mark.parametrize("n_seen", [600, 100])
def test_training_rows_get_no_guarantee(model, n_seen):
    result = model.evaluate(pl.concat([sales(600, 0).head(n_seen), sales(300, 1)]))
    assert "seen_rows" in kinds(result)
    assert result.exact == ()
    assert "guaranteed" not in repr(result)


@pytest.mark.parametrize("n_levels", [2, 6, 12, 40])
def test_rows_that_repeat_by_nature_are_not_taken_for_training_rows(n_levels):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        values, target = np.floor(rng.random((2, 500, 3)) ** 2 * n_levels), rng.integers(2, size=(2, 500))
        assert not Sketch.learn(values[0], target[0]).overlaps(values[1], target[1])


def test_trying_every_plausible_row_does_not_single_out_the_training_rows():
    ages, postcodes, answers = np.mgrid[:80, :1_000, :2].reshape(3, -1)
    everyone = np.column_stack([ages, postcodes]).astype(float)
    rows = np.random.default_rng(0).choice(len(answers), 200, replace=False)
    sketch = Sketch.learn(everyone[rows], answers[rows])
    matches = np.isin(_marks(everyone, sketch.features, answers, sketch.n_bits), sketch.marks)
    assert matches[rows].sum() < 0.1 * matches.sum()
    assert sketch.overlaps(everyone[rows], answers[rows])


def test_copies_do_not_tighten_the_bound(model):
    once, thrice = (model.evaluate(pl.concat([sales(100, 1)] * n)).estimates["error"] for n in (1, 3))
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_weighted_bounds_hold_when_the_heavy_rows_are_the_hard_ones():
    rng = np.random.default_rng(0)
    weights = rng.pareto(1.5, 60) + 0.1
    chances, truth = np.where(weights > 2, 0.5, 0.02), Truth(np.zeros(60), 0, weights, np.arange(60))
    bounds = [exact_share((rng.random(60) < chances) * 1.0, truth) for _ in range(200)]
    assert np.mean([one.low <= truth.mean(chances) <= one.high for one in bounds]) >= 0.95


def test_a_file_as_people_save_it_gives_the_same_result(model, tmp_path):
    new = sales(50, 1)
    untidy = new.select(pl.col("sold").str.to_uppercase().alias("Sold "), "shop", "size", extra=1)
    unanswered = untidy.head(2).with_columns(pl.Series("Sold ", [None, "?"]))
    pl.concat([untidy, unanswered]).write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True)
    result = model.evaluate(tmp_path / "new.csv")
    assert result.estimates == model.evaluate(new.drop("sold").to_pandas(), new["sold"].to_list()).estimates
    assert "missing_target" in kinds(result)


def test_an_unseen_class_is_a_mistake_and_one_class_is_enough(model):
    result = model.evaluate({"size": [3.0, 2.9, 2.8], "shop": ["a"] * 3, "sold": ["yes", "yes", "returned"]})
    assert result.estimates["error"].value == pytest.approx(1 / 3)
    assert "auc" not in result.estimates
    assert "unseen_class" in kinds(result)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda new: new.drop("sold"), "no column 'sold'"),
        (lambda new: new.drop("size"), "'size' is missing"),
        (lambda new: new.with_columns(sold=None), "nothing to evaluate"),
        (lambda new: new.head(0), "nothing to evaluate"),
        (lambda new: new.with_columns(sold=pl.lit("maybe")), "No row has one of the model's classes"),
    ],
)
def test_bad_input_is_named(model, change, message):
    with pytest.raises(prudent.InputError, match=message):
        model.evaluate(change(sales(20, 1)))


def test_the_command(model, tmp_path, capsys):
    def run(*options):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", str(tmp_path / "model"), str(tmp_path / "new.csv"), *options])
        return stop.value.code, capsys.readouterr().out

    prudent.save(model, tmp_path / "model")
    for n_rows in (1, 200):
        sales(n_rows, 1).write_csv(tmp_path / "new.csv")
        result = model.evaluate(sales(n_rows, 1))
        printed = json.loads(run("--json")[1], parse_constant=pytest.fail)
        assert printed["estimates"]["error"] == vars(result.estimates["error"])
        assert result.verdict in run()[1]
    assert run("--target", "price") == (2, "")


@pytest.mark.parametrize("name", ["AutoClassifier", "AutoRegressor"])
def test_a_model_of_an_earlier_release_is_evaluated_and_names_what_it_lacks(name, tmp_path):
    model, cases = prudent.load(GOLDEN / f"{name}.prudent"), GOLDEN / "cases.csv"
    [first, *_] = model.evaluate(cases, model.predict(cases)).estimates.values()
    assert first.value == 0
    assert model.partial_dependence("income", cases).height > 1
    assert model.leaderboard_["is_worse"].is_null().all()
    prudent.report(model, tmp_path / "report.html")
    asks = [lambda: model.importance_, lambda: model.explanation_, lambda: model.diagnostics_]
    for ask in asks + [lambda: model.predict_interval(cases)] * (name == "AutoRegressor"):
        with pytest.raises(prudent.InputError, match="earlier release"):
            ask()
