"""From out-of-fold predictions to honest estimates, beside the scores of guessing."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.stats import losses
from prudent.stats.bootstrap import Replays, effective_count
from prudent.stats.intervals import Estimate, margin, positive_interval, share_interval


@dataclass(frozen=True)
class Assessment:
    """How well the chosen model should do on new rows. Metrics are keyed by name, and recalls by class."""

    estimates: dict[str, Estimate]
    guessing: dict[str, float]
    beats_guessing: bool
    recalls: dict[int, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Truth:
    """What predictions are scored against. Rows of one group are not independent."""

    target: Array
    n_classes: int  # 0 for regression.
    weights: Floats
    groups: Ints
    likeness: float = 1.0  # The correlation of two losses in one group: 1 for copies, near 0 for time blocks.
    periods: Ints | None = None  # With forward folds, the one that scored each row.

    def mean(self, row_losses: Floats) -> float:
        return float(np.average(row_losses, weights=self.weights))

    def count(self, rows: Array | None = None) -> float:
        """How many groups of equal weight these rows, or all, are worth."""
        return self._count_of_all if rows is None else effective_count(self.groups[rows], self.weights[rows])

    @cached_property
    def _count_of_all(self) -> float:
        return effective_count(self.groups, self.weights)

    def cases(self, rows: Array | None = None) -> float:
        """How many independent rows these are worth: from one for each group, to one for each row."""
        weights = self.weights if rows is None else self.weights[rows]
        as_rows = effective_count(np.arange(len(weights)), weights)
        return 1 / (self.likeness / self.count(rows) + (1 - self.likeness) / as_rows)

    @cached_property
    def class_cases(self) -> dict[int, float]:
        """`cases` for each class that occurs."""
        present = np.flatnonzero(np.bincount(self.target)).tolist()
        return {label: self.cases(np.flatnonzero(self.target == label)) for label in present}

    def standard_error(self, row_losses: Floats) -> float:
        """That of the mean loss, with each group as one draw."""
        totals = np.bincount(self.groups, self.weights * (row_losses - self.mean(row_losses)))
        return _length(totals) / float(self.weights.sum()) / math.sqrt(1 - 1 / max(self.count(), 2))

    def with_likeness_of(self, row_losses: Floats) -> "Truth":
        """The same rows, with the likeness within groups that these losses show."""
        by_row = self.weights * (row_losses - self.mean(row_losses))
        if self.groups.max() + 1 == len(by_row) or not by_row.any():
            return self
        excess = (_length(np.bincount(self.groups, by_row)) / _length(by_row)) ** 2 - 1
        if_copies = (_length(np.bincount(self.groups, self.weights)) / _length(self.weights)) ** 2 - 1
        return dataclasses.replace(self, likeness=max(excess, 0) / if_copies if excess < if_copies else 1.0)

    def take(self, rows: Ints) -> "Truth":
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        periods = None if self.periods is None else self.periods[rows]
        return Truth(self.target[rows], self.n_classes, self.weights[rows], groups, self.likeness, periods)

    def thinned(self, n_rows: float, rng: np.random.Generator) -> tuple[Ints, "Truth"]:
        """About `n_rows` rows. Rare classes stay whole, and rows of the others weigh for those dropped."""
        if len(self.target) <= n_rows:
            return np.arange(len(self.target)), self
        strata = self.target if self.n_classes else np.zeros(len(self.target), np.int64)
        sizes = np.bincount(strata)
        chances = (np.maximum(n_rows / np.count_nonzero(sizes), 20) / sizes.clip(1)).clip(max=1)[strata]
        rows = np.flatnonzero(rng.random(len(strata)) < chances)
        return rows, dataclasses.replace(self.take(rows), weights=self.weights[rows] / chances[rows])


def _length(vector: Array) -> float:
    return math.sqrt(np.square(vector).sum())


@dataclass(frozen=True)
class Metric:
    """A score that is made from the mean of a loss for each row."""

    name: str
    row_losses: Callable[[Floats, Truth], Floats]
    guess: Callable[[Truth], Floats]  # The best prediction that ignores the columns.
    interval: Callable[[float, float, Truth], Estimate]  # From the mean loss and its standard error.
    from_mean: Callable[[float], float] = float

    def score(self, predicted: Floats, truth: Truth) -> float:
        return self.from_mean(truth.mean(self.row_losses(predicted, truth)))

    def estimate(self, predicted: Floats, truth: Truth) -> Estimate:
        """For a model that was chosen without these rows."""
        row_losses = self.row_losses(predicted, truth)
        return self.interval(truth.mean(row_losses), truth.standard_error(row_losses), truth)

    def guesses(self, truth: Truth) -> Floats:
        guess = self.guess(truth)
        return np.broadcast_to(guess, (len(truth.target), len(guess)))

    def losses_of_guessing(self, truth: Truth) -> Floats:
        return self.row_losses(self.guesses(truth), truth)


def metrics_for(n_classes: int) -> tuple[Metric, ...]:
    """The metrics by which candidates are compared. They are ranked by the first."""
    if n_classes == 0:
        return (RMSE, MAE)
    return (LOG_LOSS, ERROR, AUC) if n_classes == 2 else (LOG_LOSS, ERROR)


def rankings_by_guessing(truth: Truth) -> dict[Metric, float]:
    """The metrics of ranking that these rows allow, each with the score of ranking all rows alike."""
    if not truth.n_classes or len(truth.class_cases) < 2:
        return {}
    prevalence = float(_class_shares(truth)[1]) if truth.n_classes == 2 else 1 / len(truth.class_cases)
    return {AUC: 0.5, AVERAGE_PRECISION: prevalence}


class Contest:
    """The choice among candidates, replayed. Only the chosen one and those that ever win are kept."""

    def __init__(
        self, predictions: Sequence[Floats], chosen: int, truth: Truth, rng: np.random.Generator
    ) -> None:
        deciding = [metrics_for(truth.n_classes)[0].row_losses(each, truth) for each in predictions]
        self.truth = truth.with_likeness_of(deciding[chosen])
        self._replays = Replays(truth.groups, truth.weights, rng)
        kept, places = np.unique([chosen, *self._replays.winners(deciding)], return_inverse=True)
        self._predictions = [predictions[candidate] for candidate in kept]
        self._chosen, self._winners = places[0], places[1:]

    def losses(self, metric: Metric) -> list[Floats]:
        return [metric.row_losses(predicted, self.truth) for predicted in self._predictions]

    def corrected(self, row_losses: Sequence[Floats]) -> tuple[float, float]:
        """The mean loss to expect from the winner, and its standard error."""
        return self._replays.corrected_mean(row_losses, self._chosen, self._winners)

    def recalls(self) -> dict[int, Estimate]:
        truth, mistakes, recalls = self.truth, self.losses(ERROR), {}
        for label, n_cases in truth.class_cases.items():
            members = np.flatnonzero(truth.target == label)
            missed = self._replays.corrected_mean(
                [each[members] for each in mistakes], self._chosen, self._winners, members
            )
            recalls[label] = _at_most_as_sure_as(n_cases, *missed, truth.count(members)).complement()
        return recalls


def assess(
    predictions: Sequence[Floats],
    chosen: int,
    truth: Truth,
    rng: np.random.Generator,
    most_ranked: float = math.inf,
) -> Assessment:
    """Estimates for the `chosen` candidate, given the out-of-fold predictions of all that competed.

    Scores that take a sort for each class are from a sample of about `most_ranked` rows.
    """
    contest = Contest(predictions, chosen, truth, rng)
    estimates, guessing, beats_guessing = {}, {}, False
    for metric in metrics_for(truth.n_classes)[:2]:
        row_losses, guess_losses = contest.losses(metric), metric.losses_of_guessing(truth)
        estimates[metric.name] = metric.interval(*contest.corrected(row_losses), contest.truth)
        guessing[metric.name] = metric.from_mean(truth.mean(guess_losses))
        excess, standard_error = contest.corrected([each - guess_losses for each in row_losses])
        beats_guessing |= excess + margin(standard_error, truth.count(), tail=0.05) < 0
    if not truth.n_classes:
        return Assessment(estimates, guessing, beats_guessing)
    recalls, (rows, sample) = contest.recalls(), truth.thinned(most_ranked, rng)
    if sample is not truth and sample.groups.any():
        contest = Contest([predicted[rows] for predicted in predictions], chosen, sample, rng)
    for metric, by_guessing in rankings_by_guessing(contest.truth).items():
        estimates[metric.name] = metric.interval(*contest.corrected(contest.losses(metric)), contest.truth)
        guessing[metric.name] = by_guessing
    return Assessment(estimates, guessing, beats_guessing, recalls)


def difference(
    metric: Metric, row_losses: Floats, reference: Floats, truth: Truth, tail: float = 0.025
) -> Estimate:
    """How much worse one model scores than another, from the losses of both on the same rows."""
    gaps, base = row_losses - reference, truth.mean(reference)
    gap, reach = truth.mean(gaps), margin(truth.standard_error(gaps), truth.count(), tail)
    scores = (metric.from_mean(max(base + more, 0)) for more in (gap, gap - reach, gap + reach))
    return Estimate(*(score - metric.from_mean(base) for score in scores))


def _class_shares(truth: Truth) -> Floats:
    return np.asarray(np.bincount(truth.target, truth.weights, truth.n_classes) / truth.weights.sum())


def _median(truth: Truth) -> Floats:
    return np.quantile(truth.target, [0.5], weights=truth.weights, method="inverted_cdf")


def _widened(standard_error: float, n_groups: float) -> float:
    """A standard error from few groups is itself unsure: Student's margin, as a normal one."""
    return margin(standard_error, n_groups) / margin(1.0, math.inf)


def _at_most_as_sure_as(n_cases: float, share: float, standard_error: float, n_groups: float) -> Estimate:
    """An interval for a share, no narrower than that of `n_cases` coin flips."""
    as_flips = math.sqrt(max(share * (1 - share), 0) / n_cases)
    return share_interval(share, max(_widened(standard_error, n_groups), as_flips), n_cases)


def _log_loss_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    """A model that was never caught out may still be confidently wrong on 3 rows in n: allow for them."""
    seen = positive_interval(mean, standard_error, truth.count())
    cost_of_confident_mistake = -math.log(max(mean, losses.SMALLEST_PROBABILITY))
    return Estimate(mean, seen.low, max(seen.high, mean + 3 / truth.cases() * cost_of_confident_mistake))


def _cases_sought(truth: Truth) -> float:
    """What a score of ranking rests on: the rarer of two classes, or a mean over all in which each counts."""
    cases = truth.class_cases.values()
    return min(cases) if truth.n_classes == 2 else len(cases) ** 2 / sum(1 / each for each in cases)


def _auc_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    """A ranking is known no better than the rare classes allow, however clean it looks."""
    n_cases = _cases_sought(truth)
    measured = share_interval(mean, _widened(standard_error, truth.count()), n_cases)
    without_one_row = max(0.0, measured.value - 1 / n_cases)
    if_flawless = share_interval(0.0, 0.0, n_cases).high
    low, high = min(measured.low, without_one_row), max(measured.high, if_flawless)
    return Estimate(measured.value, low, high).complement()


def _error_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    return _at_most_as_sure_as(truth.cases(), mean, standard_error, truth.count())


def _precision_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    return _at_most_as_sure_as(_cases_sought(truth), mean, standard_error, truth.count()).complement()


def _mean_interval(mean: float, standard_error: float, truth: Truth) -> Estimate:
    """A few losses can be alike by chance, so the mean is known no better than to one row's part in it."""
    return positive_interval(mean, max(standard_error, mean / len(truth.target)), truth.count())


LOG_LOSS = Metric(
    "log_loss",
    row_losses=lambda predicted, truth: losses.surprise(predicted, truth.target),
    guess=_class_shares,
    interval=_log_loss_interval,
)
ERROR = Metric(
    "error",
    row_losses=lambda predicted, truth: losses.mistakes(predicted, truth.target),
    guess=_class_shares,
    interval=_error_interval,
)
AUC = Metric(
    "auc",
    row_losses=lambda predicted, truth: losses.misranking(
        predicted, truth.target, truth.weights, truth.periods
    ),
    guess=_class_shares,
    interval=_auc_interval,
    from_mean=lambda mean: 1 - mean,
)
AVERAGE_PRECISION = Metric(
    "average_precision",
    row_losses=lambda predicted, truth: losses.imprecision(
        predicted, truth.target, truth.weights, truth.periods
    ),
    guess=_class_shares,
    interval=_precision_interval,
    from_mean=lambda mean: 1 - mean,
)
RMSE = Metric(
    "rmse",
    row_losses=lambda predicted, truth: losses.squared_error(predicted, truth.target),
    guess=lambda truth: np.array([truth.mean(truth.target)]),
    interval=lambda mean, standard_error, truth: _mean_interval(mean, standard_error, truth).sqrt(),
    from_mean=math.sqrt,
)
MAE = Metric(
    "mae",
    row_losses=lambda predicted, truth: losses.absolute_error(predicted, truth.target),
    guess=_median,
    interval=_mean_interval,
)
