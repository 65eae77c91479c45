"""The audit's trials: possible leaks, groups and time."""

import itertools
import re

import numpy as np
import pytest

import prudent
from prudent.auto.audit.checks import run_checks
from prudent.auto.audit.quick import Bench
from prudent.core.deadline import Deadline
from prudent.stats.copies import group_copies

N_ROWS = 600
RNG = np.random.default_rng(0)
A, B, C, NOISE = RNG.lognormal(3, 0.5, (4, N_ROWS))
DAYS = np.datetime64("2021-01-01") + np.sort(RNG.integers(700, size=N_ROWS))


def checked(columns, target, seed=0, deadline=None):
    learner = prudent.TreeRegressor() if target.dtype.kind == "f" else prudent.TreeClassifier()
    training = learner._prepare(columns, target)
    groups = group_copies(training.values, training.target)
    bench = Bench(
        training, learner.schema_.features, groups, 2, np.random.default_rng(seed), deadline or Deadline()
    )
    return run_checks(bench, folds_are_random=True).findings


def named(findings):
    return [(finding.kind, finding.column) for finding in findings]


def learn(table, target="y", **options):
    """On a clock that only moves when it is read, so that a busy machine skips no check."""
    ticks = itertools.count(step=0.0004)
    return prudent.learn(table, target, budget=1, clock=ticks.__next__, n_jobs=1, **options)


def visits(seed, effect, n_rows=N_ROWS):
    """Eight rows for each customer, whose own level of the target has the size `effect`."""
    rng = np.random.default_rng(seed)
    customer, (level, income) = rng.integers(n_rows // 8, size=n_rows), rng.normal(size=(2, n_rows // 8))
    x, noise = rng.normal(size=(2, n_rows))
    columns = {"customer": [f"C{code}" for code in customer], "income": income[customer], "x": x}
    return columns, effect * level[customer] + x + noise / 2


def seasons(seed, drift):
    """The effect of x turns round as time passes, if there is `drift`."""
    x, noise = np.random.default_rng(seed).normal(size=(2, N_ROWS))
    return {"day": DAYS, "x": x}, 2 * x * np.cos(drift * np.linspace(0, 7, N_ROWS)) + noise / 3


@pytest.mark.parametrize(
    ("target", "formula"),
    [
        (A + B, "a + b"),
        (np.round(A - B + C, 2), "a + c - b"),
        (1.2 * A + B + 5, "1.2 * a + b + a constant"),
        (np.where(np.arange(N_ROWS) % 30, A + B, 0), "a + b"),
        (A * B, "a * b"),
        (A / C**2, "a / c^2"),
    ],
)
def test_a_formula_for_the_target_is_spelt_out(target, formula):
    findings = checked({"a": A, "b": B, "c": C, "noise": NOISE, "zero": 0 * A}, target)
    assert findings[0].message.startswith(f"The target equals {formula}. Without them, a quick model")
    assert {finding.column for finding in findings} == set(re.findall(r"\b[abc]\b", formula))


def test_formulas_with_blanks_and_dates():
    fee = np.where(B > 20, B, np.nan)
    assert "a + fee" in checked({"a": A, "fee": fee, "c": C}, A + np.nan_to_num(fee))[0].message
    assert "a + b" in checked({"a": A, "b": np.where(C > 14, B, np.nan), "c": C}, A + B)[0].message
    stay = np.round(A)
    findings = checked({"in": DAYS, "out": DAYS + stay.astype(int), "c": C}, stay)
    assert named(findings)[:2] == [("possible_leak", "in"), ("possible_leak", "out")]


def test_a_sum_is_found_among_more_columns_than_rows():
    values = np.random.default_rng(0).normal(size=(80, 1000))
    assert "equals x7 + x99 - x500." in checked(values, values[:, [7, 99, 500]] @ [1, 1, -1])[0].message


def test_a_noisy_sum_is_no_formula():
    assert checked({"a": A, "b": B, "c": C}, A + B + NOISE / 10) == []


@pytest.mark.parametrize(
    ("cells", "target"),
    [
        (np.where(np.arange(N_ROWS) % 100, A > 20, A <= 20), A > 20),
        (np.where(A > 45, B, np.nan), A > 45),
        (A * RNG.normal(1, 0.02, N_ROWS), A),
    ],
    ids=["with slips", "blank unless it happened", "a quote"],
)
def test_a_column_that_alone_predicts_almost_perfectly_is_named(cells, target):
    [finding] = checked({"after": cells, "c": C, "noise": NOISE}, target)
    assert (finding.kind, finding.column) == ("possible_leak", "after")
    assert "Without it, a quick model of the other columns reaches" in finding.message


def test_a_leak_of_a_rare_class_is_found_in_a_sample():
    score, noise = np.random.default_rng(0).random((2, 200_000))
    assert named(checked({"score": score, "noise": noise}, score > 0.9995)) == [("possible_leak", "score")]


def test_the_parts_of_a_count_are_named_and_kept(reference_data):
    model = learn(prudent.read_table(reference_data / "tables/bike_sharing.csv.gz")[::20], "cnt")
    leaks = [finding for finding in model.findings_ if finding.kind == "possible_leak"]
    assert [finding.column for finding in leaks] == ["casual", "registered"]
    assert "equals casual + registered. Without them" in leaks[0].message
    assert {"casual", "registered"} < {feature.name for feature in model.schema_.features}


@pytest.mark.parametrize("as_target", [lambda y: y, lambda y: y > 0], ids=["number", "class"])
@pytest.mark.parametrize(("make", "kind"), [(visits, "shared_groups"), (seasons, "time_order")])
def test_dependence_is_found_where_it_matters_and_seldom_elsewhere(make, kind, as_target):
    def alarms(strength):
        tables = [make(seed, strength) for seed in range(20)]
        found = [checked(columns, as_target(y), seed) for seed, (columns, y) in enumerate(tables)]
        return sum(finding.kind == kind for findings in found for finding in findings)

    assert alarms(2 if make is visits else 1) >= 16
    assert alarms(0) <= 1


def test_a_measurement_is_no_group_and_a_birth_date_no_clock():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, N_ROWS)
    born = np.datetime64("2020-01-01") - 365 * age
    assert checked({"customer_age": age, "birthDate": born, "a": A}, age + 10 * rng.normal(size=N_ROWS)) == []


def test_the_verdict_gives_both_estimates_and_a_saved_model_keeps_them(tmp_path):
    columns, y = visits(0, effect=3)
    model = learn(columns | {"y": y > 0})
    assert "That estimate is for rows whose 'customer' is among those in the table." in model.verdict_
    assert "On rows with a new 'customer', expect worse" in model.verdict_
    prudent.save(model, tmp_path / "model")
    assert prudent.load(tmp_path / "model").verdict_ == model.verdict_
    assert "expect worse" not in learn(columns | {"y": y > 0}, group="customer").verdict_


def test_an_ignored_customer_or_date_is_checked_all_the_same():
    columns, y = visits(0, effect=3)
    y[::50] = np.nan
    assert "On rows with a new 'customer'" in learn(columns | {"y": y}, ignore="customer").verdict_
    columns, y = seasons(0, drift=1)
    table = columns | {"y": y, "level": np.linspace(0, 1, N_ROWS) + NOISE / 1000}
    assert "On rows with a later 'day'" in learn(table, ignore="day").verdict_


def test_the_same_seed_gives_the_same_findings():
    columns, y = visits(0, effect=2, n_rows=20_000)
    assert checked(columns, y) == checked(columns, y) != []


def test_checks_that_do_not_fit_are_named():
    columns, y = visits(0, effect=2)
    [finding] = checked(columns | {"day": DAYS}, y, deadline=Deadline(0))
    assert finding.kind == "unaudited"
    assert all(what in finding.message for what in ("customer", "almost perfectly", "over time"))


def test_rare_classes_and_constant_columns_are_named():
    labels = ["big"] * 40 + ["small"] * 5 + ["lone"]
    findings = {
        finding.kind: finding
        for finding in learn({"a": A[:46], "site": ["Oslo"] * 46, "y": labels}).findings_
    }
    assert "'lone' (1 row), 'small' (5 rows)." in findings["rare_classes"].message
    assert findings["constant"].column == "site"


@pytest.mark.parametrize("seed", range(40))
def test_odd_tables_break_no_check(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([2, 31, 61, 200])
    pool = {
        "customer": rng.integers(rng.choice([1, 6, 40]), size=n_rows),
        "user_id": np.where(
            rng.random(n_rows) < rng.choice([0.5, 0.97]), np.nan, rng.integers(9, size=n_rows)
        ),
        "date": np.datetime64("2020-01-01") + rng.integers(rng.choice([2, 3, 500]), size=n_rows),
        "year": np.sort(rng.integers(5, size=n_rows)),
        "huge": rng.normal(size=n_rows) * 10.0 ** rng.choice([-300, 300]),
        "empty": np.full(n_rows, np.nan),
        "word": rng.choice(["a", "b"], n_rows),
    }
    columns = {name: pool[name] for name in rng.choice(list(pool), 3, replace=False)}
    steps = np.arange(n_rows)
    for target in (steps % 2, steps == 0, steps % 15, 1.0 * steps, 1.0 * (steps == 0), 1e40 * (steps % 11)):
        assert {finding.kind for finding in checked(columns, target)} <= {
            "possible_leak",
            "shared_groups",
            "time_order",
        }
