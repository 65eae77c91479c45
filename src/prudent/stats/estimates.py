"""From out-of-fold predictions to honest estimates, beside the scores of guessing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.stats import losses
from prudent.stats.bootstrap import Replays, effective_count
from prudent.stats.intervals import Estimate, margin, positive_interval, share_interval


@dataclass(frozen=True)
class Assessment:
    """How well the chosen model should do on new rows. Both dicts are keyed by metric."""

    estimates: dict[str, Estimate]
    guessing: dict[str, float]
    beats_guessing: bool


@dataclass(frozen=True)
class Truth:
    """What predictions are scored against. Rows of one group are not independent."""

    target: Array
    n_classes: int  # 0 for regression.
    weights: Floats
    groups: Ints

    def mean(self, row_losses: Floats) -> float:
        return float(np.average(row_losses, weights=self.weights))

    def count(self, rows: Array | slice = slice(None)) -> float:
        return effective_count(self.groups[rows], self.weights[rows])


@dataclass(frozen=True)
class Metric:
    """A score that is made from the mean of a loss for each row."""

    name: str
    row_losses: Callable[[Floats, Truth], Floats]
    guess: Callable[[Truth], Floats]  # The best prediction that ignores the columns.
    interval: Callable[[float, float, Truth], Estimate]  # From the mean loss and its standard error.
    from_mean: Callable[[float], float] = float
    shows_learning: bool = True

    def score(self, predicted: Floats, truth: Truth) -> float:
        return self.from_mean(truth.mean(self.row_losses(predicted, truth)))

    def losses_of_guessing(self, truth: Truth) -> Floats:
        return self.row_losses(np.tile(self.guess(truth), (len(truth.target), 1)), truth)


def metrics_for(n_classes: int) -> tuple[Metric, ...]:
    """The metrics of a task. Candidates are ranked by the first."""
    if n_classes == 0:
        return (_RMSE, _MAE)
    return (_LOG_LOSS, _ERROR, _AUC) if n_classes == 2 else (_LOG_LOSS, _ERROR)


def assess(predictions: Sequence[Floats], chosen: int, truth: Truth, rng: np.random.Generator) -> Assessment:
    """Estimates for the `chosen` candidate, given the out-of-fold predictions of all that competed."""
    replays = Replays(truth.groups, truth.weights, rng)
    estimates, guessing, beats_guessing, winners = {}, {}, False, None
    for metric in metrics_for(truth.n_classes):
        row_losses = np.stack([metric.row_losses(predicted, truth) for predicted in predictions])
        guess_losses = metric.losses_of_guessing(truth)
        if winners is None:
            winners = replays.winners(row_losses)
        estimates[metric.name] = metric.interval(*replays.corrected_mean(row_losses, chosen, winners), truth)
        guessing[metric.name] = metric.from_mean(truth.mean(guess_losses))
        if metric.shows_learning:
            excess, standard_error = replays.corrected_mean(row_losses - guess_losses, chosen, winners)
            beats_guessing |= excess + margin(standard_error, truth.count(), tail=0.05) < 0
    return Assessment(estimates, guessing, beats_guessing)


def _class_shares(truth: Truth) -> Floats:
    return np.asarray(np.bincount(truth.target, truth.weights, truth.n_classes) / truth.weights.sum())


def _median(truth: Truth) -> Floats:
    return np.quantile(truth.target, [0.5], weights=truth.weights, method="inverted_cdf")


def _log_loss_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    """A model that was never caught out may still be confidently wrong on 3 rows in n: allow for them."""
    seen = positive_interval(mean, standard_error, truth.count())
    cost_of_confident_mistake = -math.log(max(mean, losses.SMALLEST_PROBABILITY))
    return Estimate(mean, seen.low, max(seen.high, mean + 3 / truth.count() * cost_of_confident_mistake))


def _auc_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    """A ranking is known no better than the rarer class allows, however clean it looks."""
    rarer_class = min(truth.count(truth.target == label) for label in (0, 1))
    measured = share_interval(mean, standard_error, rarer_class)
    without_one_row = max(0.0, measured.value - 1 / rarer_class)
    if_flawless = share_interval(0.0, 0.0, rarer_class).high
    low, high = min(measured.low, without_one_row), max(measured.high, if_flawless)
    return Estimate(measured.value, low, high).complement()


_LOG_LOSS = Metric(
    "log_loss",
    row_losses=lambda predicted, truth: losses.surprise(predicted, truth.target),
    guess=_class_shares,
    interval=_log_loss_interval,
)
_ERROR = Metric(
    "error",
    row_losses=lambda predicted, truth: losses.mistakes(predicted, truth.target),
    guess=_class_shares,
    interval=lambda mean, standard_error, truth: share_interval(mean, standard_error, truth.count()),
)
_AUC = Metric(
    "auc",
    row_losses=lambda predicted, truth: losses.misranking(predicted, truth.target, truth.weights),
    guess=_class_shares,
    interval=_auc_interval,
    from_mean=lambda mean: 1 - mean,
    shows_learning=False,  # Its standard error means little when one class has a handful of rows.
)
_RMSE = Metric(
    "rmse",
    row_losses=lambda predicted, truth: losses.squared_error(predicted, truth.target),
    guess=lambda truth: np.array([truth.mean(truth.target)]),
    interval=lambda mean, standard_error, truth: positive_interval(
        mean, standard_error, truth.count()
    ).sqrt(),
    from_mean=math.sqrt,
)
_MAE = Metric(
    "mae",
    row_losses=lambda predicted, truth: losses.absolute_error(predicted, truth.target),
    guess=_median,
    interval=lambda mean, standard_error, truth: positive_interval(mean, standard_error, truth.count()),
)
