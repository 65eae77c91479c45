"""From answers to scores, and from the scores of folds to intervals."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.selection.dataset import Dataset
from prudent.selection.fold import Answers
from prudent.selection.splits import Split
from prudent.stats.estimates import AUC, AVERAGE_PRECISION, ERROR, LOG_LOSS, MAE, RMSE, Metric, Truth
from prudent.stats.intervals import Estimate

RANKINGS = (AUC, AVERAGE_PRECISION)
_NEED_PROBABILITIES = (LOG_LOSS, *RANKINGS)
# Each row is scored in one fold and learned from in the others, which can double the variance.
_FOR_SHARED_ROWS = math.sqrt(2)
_FEWEST_FOR_SPREAD = 3


def metrics_of(data: Dataset) -> tuple[Metric, ...]:
    """The first is the default."""
    return (ERROR, *_NEED_PROBABILITIES) if data.n_classes else (RMSE, MAE)


def metric_named(name: Any, data: Dataset) -> Metric:
    known = {metric.name: metric for metric in metrics_of(data)}
    if name is not None and not (isinstance(name, str) and name in known):
        raise InputError(f"metric must be {' or '.join(map(repr, known))}, not {name!r}.")
    return known[name or next(iter(known))]


def needs_probabilities(metric: Metric) -> bool:
    return metric in _NEED_PROBABILITIES


def can_score(metric: Metric, truth: Truth) -> bool:
    return metric not in RANKINGS or bool(truth.target.min() < truth.target.max())


def row_losses(metric: Metric, answers: Answers, truth: Truth) -> Floats:
    """Lower is better, whatever the metric."""
    if not can_score(metric, truth):
        raise InputError(
            f"A fold has one class only, so it has no {metric.name}. Use fewer folds, or log_loss."
        )
    return metric.row_losses(answers.graded if needs_probabilities(metric) else answers.named, truth)


class Scoreboard:
    """The held-out rows of some splits, end to end. A score is from the weighted mean loss of them all."""

    def __init__(self, data: Dataset, splits: Sequence[Split]) -> None:
        self._data, self.rows = data, np.concatenate([split.held_out for split in splits])
        self.truth = data.truth(self.rows)
        self._starts = np.cumsum([0, *(len(split.held_out) for split in splits[:-1])])
        self._fold_weights = np.add.reduceat(self.truth.weights, self._starts)

    def overall(self, by_fold: Any) -> Floats:
        """From mean losses with a row for each fold."""
        return np.asarray(np.average(by_fold, axis=0, weights=self._fold_weights))

    def by_fold(self, losses: Floats) -> Floats:
        return np.asarray(np.add.reduceat(losses * self.truth.weights, self._starts) / self._fold_weights)

    def guessing_loss(self, metric: Metric) -> float:
        return self.truth.mean(metric.losses_of_guessing(self.truth))

    def spread(self, losses: Floats) -> tuple[float, Truth]:
        """The standard error of the mean loss, and the rows with their dependence.

        It comes from the rows, or from the folds if chance in fitting makes those differ more.
        """
        truth = self._data.dependent_truth(self.rows).with_likeness_of(losses)
        if truth.groups.max() + 1 < _FEWEST_FOR_SPREAD:
            return math.inf, truth
        by_rows, n_folds = truth.standard_error(losses), len(self._starts)
        if n_folds == 1:
            return by_rows, truth
        shares = self._fold_weights / self._fold_weights.sum()
        gaps = shares * (self.by_fold(losses) - truth.mean(losses))
        return max(_FOR_SHARED_ROWS * by_rows, math.sqrt(gaps @ gaps * n_folds / (n_folds - 1))), truth

    def estimate(self, metric: Metric, losses: Floats) -> Estimate:
        mean, (standard_error, truth) = self.truth.mean(losses), self.spread(losses)
        if math.isinf(standard_error):
            return Estimate(metric.from_mean(mean), 0.0, 1.0 if metric in (ERROR, *RANKINGS) else math.inf)
        return metric.interval(mean, standard_error, truth)


def scores_of(metric: Metric, mean_losses: Any) -> list[float]:
    return [metric.from_mean(loss) for loss in np.asarray(mean_losses).tolist()]


def show_estimates(estimates: dict[str, Estimate], guessing: dict[str, float]) -> str:
    return "\n".join(
        f"{name}: {found}; guessing gets {guessing[name]:.4g}" for name, found in estimates.items()
    )
