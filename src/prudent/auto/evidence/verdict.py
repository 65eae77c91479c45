"""An assessment in plain words."""

import math

from prudent.stats.estimates import Assessment
from prudent.stats.intervals import Estimate

METRIC_LABELS = {
    "error": "Error rate",
    "log_loss": "Log loss",
    "auc": "AUC",
    "average_precision": "Average precision",
    "rmse": "RMSE",
    "mae": "MAE",
    "cost": "Cost",
    "cost_of_single_action": "Cost, one action for all",
    "cost_ignoring_costs": "Cost, ignoring costs",
    "coverage": "Inside 90% intervals",
}
RECALL = "recall_"


def verdict(assessment: Assessment) -> str:
    """Whether the model beats guessing, by how much, and how surely."""
    metric = "error" if "error" in assessment.estimates else "rmse"
    estimate, guessed = assessment.estimates[metric], assessment.guessing[metric]
    value, low, high, baseline = (
        show_score(metric, number) for number in (estimate.value, estimate.low, estimate.high, guessed)
    )
    if metric == "error":
        expected = f"Expect it to be wrong on {value} of new rows (95% interval: {low} to {high})."
        guessing = f"Always naming the commonest class is wrong on {baseline}."
    else:
        expected = f"Expect it to be off by {value} on new rows, as RMSE (95% interval: {low} to {high})."
        guessing = f"Always naming the average is off by {baseline}."
    return f"{_headline(assessment, no_fewer_errors=estimate.value >= guessed)} {expected} {guessing}"


def _headline(assessment: Assessment, no_fewer_errors: bool) -> str:
    if not assessment.beats_guessing:
        return "Nothing was learned that chance can't explain: the model is not clearly better than guessing."
    if not no_fewer_errors:
        return "The model is better than guessing."
    if "error" in assessment.estimates:
        return "The model's probabilities are better than guessing, but it makes no fewer mistakes."
    return "The model is better than guessing on typical rows, but not once its largest errors count."


def label_of(metric: str) -> str:
    return METRIC_LABELS.get(metric) or f"Recall of {metric.removeprefix(RECALL)}"


def show_estimate(metric: str, estimate: Estimate) -> str:
    value, low, high = (
        show_score(metric, number) for number in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} ({low} to {high})"


def show_score(metric: str, score: float) -> str:
    """A share of rows as a percentage, and any other score with about four digits."""
    if metric in ("error", "coverage") or metric.startswith(RECALL):
        return f"{round(100 * score, 6):.2g}%" if score < 0.01 else f"{score:.1%}"
    if metric in ("log_loss", "auc", "average_precision"):
        return f"{score:.4f}"
    if not 1e-4 <= abs(score) < 1e12:
        return f"{score:.4g}"
    return f"{score:,.{max(0, 3 - math.floor(math.log10(abs(score))))}f}"
