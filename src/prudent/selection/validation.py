"""Cross-validating one learner, and comparing two on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from prudent.core.arrays import Array, Floats
from prudent.core.display import Displayed
from prudent.core.findings import Finding
from prudent.selection.dataset import Dataset
from prudent.selection.fold import Answers
from prudent.selection.scores import (
    Scoreboard,
    can_score,
    metrics_of,
    needs_probabilities,
    row_losses,
    scores_of,
    show_estimates,
)
from prudent.selection.splits import Split
from prudent.selection.study import Options, Study
from prudent.stats.intervals import Estimate, margin

_ROUNDING = 1e-9  # Of a loss. Two ways to compute one model differ by less, but may do so steadily.


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Displayed):
    """How a learner did on rows that it did not learn from.

    Attributes:
        estimates: By metric, the score of all held-out rows, with a 95% interval.
        guessing: By metric, the score of the best prediction that ignores the columns.
        scores: A line for each fold.
        splits: For each fold, the positions of its `training` and `held_out` rows.
        predictions: For each row of X, its held-out number, or its probability of each of `classes`.
            NaN if it was never held out, and the mean if it was several times.
    """

    estimates: dict[str, Estimate]
    guessing: dict[str, float]
    scores: pl.DataFrame
    splits: list[Split]
    predictions: Floats
    classes: Array | None
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        heading = f"{self.scores['rows'].sum():,} held-out rows, with 95% intervals:"
        notes = (finding.message for finding in self.findings)
        return "\n".join([heading, show_estimates(self.estimates, self.guessing), *notes])


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Two learners' scores on the same rows.

    Attributes:
        difference: The first's score less the second's, with a 95% interval.
        better: "first" or "second"; or None if the interval includes 0.
    """

    metric: str
    first: Estimate
    second: Estimate
    difference: Estimate
    better: str | None

    def __repr__(self) -> str:
        verdict = f"The {self.better} is better." if self.better else "Neither is clearly better."
        return f"{verdict} {self.metric}: {self.first} against {self.second}; difference {self.difference}."


def cross_validate(estimator: Any, X: Any, y: Any, **options: Unpack[Options]) -> Validation:
    """Score any classifier or regressor on held-out rows. The options are described in docs/selection.md.

    >>> from prudent import TreeClassifier
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["low"] * 10 + ["high"] * 10
    >>> cross_validate(TreeClassifier(), X, y).estimates["error"].value
    0.0
    """
    study = Study([estimator], X, y, options)
    splits, made = study.splits(), study.candidate(estimator)
    found = study.run([made], splits, lambda scored: scored.answers, graded=True)
    return validation_of(study.data, splits, [each for [each] in found], hasattr(made, "predict_proba"))


def validation_of(data: Dataset, splits: list[Split], answers: Sequence[Answers], graded: bool) -> Validation:
    """By every metric that the model and the folds allow."""
    board, truths = Scoreboard(data, splits), [data.truth(split.held_out) for split in splits]
    estimates, guessing = {}, {}
    columns: dict[str, Any] = {
        "fold": range(1, len(splits) + 1),
        "rows": [len(each.target) for each in truths],
    }
    for metric in metrics_of(data):
        if (graded or not needs_probabilities(metric)) and all(can_score(metric, truth) for truth in truths):
            losses = np.concatenate([row_losses(metric, *pair) for pair in zip(answers, truths, strict=True)])
            estimates[metric.name] = board.estimate(metric, losses)
            guessing[metric.name] = metric.from_mean(board.guessing_loss(metric))
            columns[metric.name] = scores_of(metric, board.by_fold(losses))
    sums = np.zeros((data.inputs.n_rows, max(1, data.n_classes)))
    np.add.at(sums, board.rows, np.concatenate([each.graded for each in answers]))
    counts = np.bincount(board.rows, minlength=len(sums))
    means = sums / np.where(counts, counts, np.nan)[:, None]
    predictions = means if data.n_classes else means[:, 0]
    return Validation(
        estimates, guessing, pl.DataFrame(columns), splits, predictions, data.classes, data.findings
    )


def compare_learners(first: Any, second: Any, X: Any, y: Any, **options: Unpack[Options]) -> Comparison:
    """Cross-validate two learners on the same folds, and say whether one is better than chance explains.

    Each row's two losses are paired, so a row that is hard for both adds nothing to the interval.

    >>> from prudent import LinearRegressor
    >>> X, y = [[x] for x in range(40)], [x * x for x in range(40)]
    >>> compare_learners(LinearRegressor(), LinearRegressor(degree=2), X, y).better
    'second'
    """
    study = Study([first, second], X, y, options)
    splits, metric = study.splits(), study.metric
    board = Scoreboard(study.data, splits)
    found = study.run([study.candidate(first), study.candidate(second)], splits, study.losses)
    of_first, of_second = (np.concatenate(by_fold) for by_fold in zip(*found, strict=True))
    standard_error, truth = board.spread(of_first - of_second)
    reach, means = margin(standard_error, truth.count()), (truth.mean(of_first), truth.mean(of_second))
    gap = means[0] - means[1]
    # The metric's slope between the two means turns a difference of losses into one of scores.
    low, high = min(means), max(*means, min(means) * (1 + 1e-6) + 1e-9 * min(reach, 1))
    slope = (metric.from_mean(high) - metric.from_mean(low)) / (high - low) if high > low else 1.0
    value = metric.from_mean(means[0]) - metric.from_mean(means[1])
    difference = Estimate(value, value - abs(slope) * reach, value + abs(slope) * reach)
    better = None if abs(gap) <= max(reach, _ROUNDING * abs(means[0])) else "first" if gap < 0 else "second"
    estimates = (board.estimate(metric, losses) for losses in (of_first, of_second))
    return Comparison(metric.name, next(estimates), next(estimates), difference, better)
