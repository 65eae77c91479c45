"""Where held-out predictions go wrong, as small tables that hold no rows.

Weights are scaled to a mean of 1, so that without weights they count rows.
"""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prudent.core.arrays import Array, Floats, Ints
from prudent.stats.estimates import ERROR, Truth
from prudent.stats.intervals import Estimate

_MOST_BINS = 10
_FEWEST_IN_BIN = 20
_MOST_CONFUSED_CLASSES = 100
_LOG_ODDS_STEP, _N_STEPS = 0.07, 100  # Thresholds for cost ratios from 1:1,000 to 1,000:1.


@dataclass(frozen=True)
class CalibrationBin:
    """Rows of like probability: its mean, and how often it came true."""

    predicted: float
    observed: Estimate
    weight: float


@dataclass(frozen=True)
class ResidualBin:
    """Rows of like prediction. A residual is the target less the prediction; 90% lie from `low` to `high`."""

    predicted: float
    mean: float
    rmse: float
    low: float
    high: float
    weight: float


@dataclass(frozen=True)
class Thresholds:
    """The weight of rows that give the sought class at least each probability: of that class, and not."""

    probabilities: tuple[float, ...]
    sought: tuple[float, ...]
    others: tuple[float, ...]


@dataclass(frozen=True)
class Diagnostics:
    """The tables that suit the task. The others are empty.

    Attributes:
        confusion: Weight by true class, then by predicted class. Empty above 100 classes.
        sought: Of two classes, the one that `calibration` and `thresholds` are about: the rarer in training.
            With more, `calibration` is about each row's most probable class.
    """

    confusion: tuple[tuple[float, ...], ...] = ()
    sought: int | None = None
    calibration: tuple[CalibrationBin, ...] = ()
    thresholds: Thresholds | None = None
    residuals: tuple[ResidualBin, ...] = ()

    def renumbered(self, places: Ints) -> "Diagnostics":
        """The same, with class i called `places[i]`."""
        if not len(places):
            return self
        order = np.argsort(places).tolist() if self.confusion else []
        confusion = tuple(tuple(self.confusion[true][named] for named in order) for true in order)
        sought = None if self.sought is None else int(places[self.sought])
        return dataclasses.replace(self, confusion=confusion, sought=sought)

    def calibration_error(self) -> float | None:
        """The mean gap between a probability and how often it came true."""
        gaps = [abs(one.observed.value - one.predicted) for one in self.calibration]
        return float(np.average(gaps, weights=[one.weight for one in self.calibration])) if gaps else None

    def fits(self, n_classes: int) -> bool:
        is_square = {len(self.confusion), *map(len, self.confusion)} in ({0}, {n_classes})
        return is_square and self.sought == (1 if n_classes == 2 else None)


def tabulate(
    predicted: Floats, truth: Truth, rng: np.random.Generator, most_binned: float = math.inf
) -> Diagnostics:
    """Tables that need a sort are from a sample of about `most_binned` rows."""
    truth = dataclasses.replace(truth, weights=truth.weights / truth.weights.mean())
    rows, sample = truth.thinned(most_binned, rng)
    if not truth.n_classes:
        return Diagnostics(residuals=_residuals(predicted[rows, 0], sample))
    confusion, sampled = _confusion(predicted.argmax(axis=1), truth), predicted[rows]
    if truth.n_classes > 2:
        is_right = sampled.argmax(axis=1) == sample.target
        return Diagnostics(confusion, None, _calibration(sampled.max(axis=1), is_right, sample))
    calibration = _calibration(sampled[:, 1], sample.target == 1, sample)
    return Diagnostics(confusion, 1, calibration, _thresholds(predicted[:, 1], truth))


def _confusion(named: Ints, truth: Truth) -> tuple[tuple[float, ...], ...]:
    size = truth.n_classes
    if size > _MOST_CONFUSED_CLASSES:
        return ()
    cells = np.bincount(truth.target * size + named, truth.weights, size * size)
    return tuple(map(tuple, cells.reshape(size, size).tolist()))


def _calibration(chances: Floats, came_true: Array, truth: Truth) -> tuple[CalibrationBin, ...]:
    truth, bins = truth.with_likeness_of(came_true - chances), []
    for rows in _bins_of(chances):
        part, outcomes = truth.take(rows), came_true[rows].astype(np.float64)
        observed = ERROR.interval(part.mean(outcomes), part.standard_error(outcomes), part)
        bins.append(CalibrationBin(part.mean(chances[rows]), observed, float(part.weights.sum())))
    return tuple(bins)


def _thresholds(chances: Floats, truth: Truth) -> Thresholds:
    edges = np.append(0.0, special.expit(_LOG_ODDS_STEP * np.arange(-_N_STEPS, _N_STEPS + 1)))
    cells = np.bincount(
        2 * edges[1:].searchsorted(chances, "right") + truth.target, truth.weights, 2 * len(edges)
    )
    others, sought = np.cumsum(cells.reshape(-1, 2)[::-1], axis=0)[::-1].T.tolist()
    return Thresholds(tuple(edges.tolist()), tuple(sought), tuple(others))


def _residuals(predicted: Floats, truth: Truth) -> tuple[ResidualBin, ...]:
    bins = []
    for rows in _bins_of(predicted):
        residuals, weights = truth.target[rows] - predicted[rows], truth.weights[rows]
        means = np.average([predicted[rows], residuals, residuals**2], axis=1, weights=weights)
        centre, mean, square = means.tolist()
        low, high = np.quantile(residuals, [0.05, 0.95], weights=weights, method="inverted_cdf").tolist()
        bins.append(ResidualBin(centre, mean, math.sqrt(square), low, high, float(weights.sum())))
    return tuple(bins)


def _bins_of(values: Floats) -> list[Ints]:
    """The rows of each bin, lowest first. Bins are of like size, and never part equal values."""
    order = np.argsort(values)
    ordered, n_bins = values[order], min(_MOST_BINS, max(1, len(values) // _FEWEST_IN_BIN))
    cuts = [0]
    for cut in ordered.searchsorted(ordered[np.arange(1, n_bins) * len(values) // n_bins]).tolist():
        if cut - cuts[-1] >= _FEWEST_IN_BIN:
            cuts.append(cut)
    return np.split(order, cuts[1:])
