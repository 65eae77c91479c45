"""Scoring a model on labelled rows that took no part in learning it."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.auto.evidence.classes import class_indices, class_names, class_places
from prudent.auto.evidence.labelled import Labelled, read_labelled
from prudent.auto.evidence.record import Evidence
from prudent.auto.evidence.verdict import RECALL, label_of, show_estimate, show_score
from prudent.core.arrays import Floats
from prudent.core.display import Displayed
from prudent.core.findings import Finding
from prudent.decisions.answers import in_public_order
from prudent.decisions.appraisal import Policy, appraise
from prudent.decisions.classes import ClassPolicy
from prudent.decisions.grounds import amounts_in, grounds_of
from prudent.learners.base import Learner
from prudent.stats.diagnostics import Diagnostics, tabulate
from prudent.stats.estimates import ERROR, LOG_LOSS, MAE, RMSE, Truth, rankings_by_guessing
from prudent.stats.exact import exact_mean, exact_share
from prudent.stats.intervals import Estimate
from prudent.tables.sources import Table
from prudent.tables.watch import Watch

_COVERAGE = 0.9
_CLEAR_MISCALIBRATION = 0.02
_BINS_OFF = 3  # Of ten. Chance puts so many outside their intervals about once in a hundred times.
_CLAIMS = {
    "error": "the error rate",
    "cost": "the cost per case",
    "coverage": f"the share of targets inside the {_COVERAGE:.0%} prediction intervals",
}


@dataclass(frozen=True, repr=False)
class Evaluation(Displayed):
    """How a model did on labelled rows. It holds none of them.

    Attributes:
        estimates: By metric, each with a 95% interval.
        exact: The metrics whose intervals hold at any number of rows. The others' are approximate.
        expected: What the model itself estimated when it was learned.
        calibration_error: The mean gap between a probability and how often it came true; None for regression.
        diagnostics: Confusion, calibration and residuals, with classes in the order of `classes`.
        drift: A finding for each column that is no longer distributed as in training.
    """

    n_rows: int
    classes: tuple[str, ...]
    verdict: str
    estimates: dict[str, Estimate]
    exact: tuple[str, ...]
    expected: dict[str, Estimate]
    calibration_error: float | None
    diagnostics: Diagnostics
    drift: tuple[Finding, ...]
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        scores = (
            f"{label_of(name)}: {show_estimate(name, estimate)}{', exact' * (name in self.exact)}"
            for name, estimate in self.estimates.items()
        )
        notes = (": ".join(filter(None, (one.column, one.message))) for one in (*self.findings, *self.drift))
        return "\n".join((f"Evaluated on {self.n_rows:,} rows", *scores, *notes, self.verdict))


def evaluate(
    model: Learner, table: Table, y: Any, sample_weight: Any, costs: Any, reject_cost: float | None
) -> Evaluation:
    """Any learner can be evaluated. One made by `learn` is also compared with its own estimates."""
    grounds, evidence = grounds_of(model), getattr(model, "evidence_", None)
    policy = grounds.policy(model, costs, reject_cost)
    rows = read_labelled(model, table, y, sample_weight)
    known = rows.of_known_classes()
    exact = _of_classes(model, rows) if rows.truth.n_classes else _coverage(model, rows, evidence)
    approximate = _unbounded(known.predicted, known.truth)
    if policy.costs.given():
        by_policy, exact_cost = _costs(model, policy, table, known)
        exact, approximate = exact | exact_cost, by_policy | approximate
    estimates = exact | approximate | exact
    expected = {
        name: estimate
        for name, estimate in getattr(model, "estimates_", {}).items()
        if not name.startswith("cost") or costs is reject_cost is None
    }
    diagnostics = tabulate(known.predicted, known.truth, np.random.default_rng(0))
    seen = [*_overlap(rows, evidence)]
    watch = Watch(model.schema_, grounds.profile)
    watch.count(rows.values)
    return Evaluation(
        n_rows=len(rows.positions),
        classes=tuple(class_names(model)),
        verdict=_UNFAIR if seen else _verdict(estimates, exact),
        estimates=estimates,
        exact=() if seen else tuple(exact),
        expected=expected,
        calibration_error=diagnostics.calibration_error(),
        diagnostics=diagnostics.renumbered(class_places(model)),
        drift=tuple(watch.drift.findings()),
        findings=(*seen, *rows.findings, *_worse_than(expected, estimates), *_miscalibration(diagnostics)),
    )


def _of_classes(model: Learner, rows: Labelled) -> dict[str, Estimate]:
    truth = rows.truth
    mistakes = ERROR.row_losses(rows.predicted, truth)
    found = {"error": exact_share(mistakes, truth)}
    for name, index in class_indices(model).items():
        if len(members := np.flatnonzero(truth.target == index)):
            found[RECALL + name] = exact_share(mistakes[members], truth.take(members)).complement()
    return found


def _coverage(model: Learner, rows: Labelled, evidence: Evidence | None) -> dict[str, Estimate]:
    if evidence is None or evidence.bands is None:
        return {}
    low, high = evidence.bands.around(model, rows.values, _COVERAGE).T
    is_inside = (low <= rows.truth.target) & (rows.truth.target <= high)
    return {"coverage": exact_share(is_inside * 1.0, rows.truth)}


def _unbounded(predicted: Floats, truth: Truth) -> dict[str, Estimate]:
    """Scores whose loss has no limit, or that are not means over rows. One case leaves them wide open."""
    rankings = rankings_by_guessing(truth)
    metrics = (LOG_LOSS, *rankings) if truth.n_classes else (RMSE, MAE)
    if not truth.groups.any():
        return {
            m.name: Estimate(m.score(predicted, truth), 0.0, 1.0 if m in rankings else math.inf)
            for m in metrics
        }
    truth = truth.with_likeness_of(metrics[0].row_losses(predicted, truth))
    return {metric.name: metric.estimate(predicted, truth) for metric in metrics}


def _costs(
    model: Learner, policy: Policy, table: Table, rows: Labelled
) -> tuple[dict[str, Estimate], dict[str, Estimate]]:
    """The approximate estimates; and an exact one, if a table sets limits to what a case can cost."""
    wanted = np.bincount(rows.positions, minlength=table.n_rows) > 0
    amounts = amounts_in(table, policy.costs, model.schema_, wanted)[rows.positions]
    outputs, truth = in_public_order(model, rows.predicted.copy()), rows.truth
    if truth.n_classes:
        truth = dataclasses.replace(truth, target=class_places(model)[truth.target])
    incurred = policy.incurred(outputs, truth.target, amounts)
    approximate = {"cost": Estimate(truth.mean(incurred), -math.inf, math.inf)}
    if truth.groups.any():
        approximate = appraise(policy, outputs, truth, amounts, np.random.default_rng(0)).estimates()
    if not isinstance(policy, ClassPolicy) or policy.costs.per is not None or policy.costs.base_rates:
        return approximate, {}
    referral = policy.costs.reject_cost
    possible = [*policy.losses.ravel().tolist(), *([referral] if referral not in (None, math.inf) else [])]
    return approximate, {"cost": exact_mean(incurred, truth, min(possible), max(possible))}


def _overlap(rows: Labelled, evidence: Evidence | None) -> Iterator[Finding]:
    if evidence and evidence.sketch and evidence.sketch.overlaps(rows.values, rows.truth.target):
        yield Finding("seen_rows", None, "Some of these rows are among those that the model learned from.")


def _miscalibration(diagnostics: Diagnostics) -> Iterator[Finding]:
    bins, error = diagnostics.calibration, diagnostics.calibration_error() or 0.0
    n_off = sum(not one.observed.low <= one.predicted <= one.observed.high for one in bins)
    if n_off >= min(_BINS_OFF, len(bins)) and error > _CLEAR_MISCALIBRATION:
        message = (
            f"The probabilities are off by {100 * error:.1f} points, which is more than chance explains."
        )
        yield Finding("miscalibrated", None, message)


def _worse_than(expected: dict[str, Estimate], found: dict[str, Estimate]) -> Iterator[Finding]:
    for name in ("error", "rmse", "cost"):
        if name in expected and name in found and found[name].low > expected[name].high:
            now, then = (show_score(name, scores[name].value) for scores in (found, expected))
            message = f"{label_of(name)} is {now} on these rows, clearly worse than the {then} expected."
            yield Finding("worse_than_expected", None, message)


_UNFAIR = "The model learned from some of these rows, so the scores flatter it. Evaluate it on other rows."


def _verdict(estimates: dict[str, Estimate], exact: dict[str, Estimate]) -> str:
    sentences = [
        f"{subject} is {show_estimate(name, estimates[name])}; that interval is approximate."
        for name, subject in (("rmse", "The RMSE"), ("cost", "The cost per case"))
        if name in estimates and name not in exact
    ]
    claims = [
        f"{subject} is guaranteed to lie from {show_score(name, exact[name].low)} "
        f"to {show_score(name, exact[name].high)}"
        for name, subject in _CLAIMS.items()
        if name in exact
    ]
    if claims:
        sentences.append(
            "If these rows took no part in learning, and they and future rows are drawn independently from "
            f"one source, then {', and '.join(claims)}, {'each ' * (len(claims) > 1)}with 95% confidence."
        )
    return " ".join(sentences)
