"""Each row's loss. Every score is the mean of one of these, so one bootstrap serves them all.

`predicted` has a row for each case: its class probabilities, or its one predicted number.
"""

from collections.abc import Callable

import numpy as np

from prudent.core.arrays import Array, Floats, Ints

SMALLEST_PROBABILITY = 1e-15
_FEWEST_TO_RANK = 10
_Parts = Callable[[Array, Array, Floats], Floats]  # From ranks, whether each row is sought, and weights.


def mistakes(predicted: Floats, target: Array) -> Floats:
    """1 where the most probable class is wrong."""
    return np.asarray(predicted.argmax(axis=1) != target, np.float64)


def surprise(predicted: Floats, target: Array) -> Floats:
    """Minus the log of the probability given to the true class. The mean is the log loss."""
    return -np.log(np.maximum(predicted[np.arange(len(target)), target], SMALLEST_PROBABILITY))


def squared_error(predicted: Floats, target: Array) -> Floats:
    return np.square(absolute_error(predicted, target))


def absolute_error(predicted: Floats, target: Array) -> Floats:
    return np.asarray(np.abs(predicted[:, 0] - target))


def misranking(predicted: Floats, target: Array, weights: Floats, periods: Ints | None = None) -> Floats:
    """Each row's part in 1 - AUC.

    AUC is a mean over pairs, not rows. These are its jackknife pseudo-values, as in DeLong's
    test: their mean is 1 - AUC, and their spread gives its standard error.
    """
    return _within_periods(_wrong_pairs, predicted, target, weights, periods)


def imprecision(predicted: Floats, target: Array, weights: Floats, periods: Ints | None = None) -> Floats:
    """Each row's part in 1 - average precision: pseudo-values, like those of `misranking`."""
    return _within_periods(_false_alarms, predicted, target, weights, periods)


def _within_periods(
    parts: _Parts, predicted: Floats, target: Array, weights: Floats, periods: Ints | None
) -> Floats:
    """Across periods, a model that only follows the base rate would seem to tell rows apart."""
    if periods is None:
        return _each_class_against_the_rest(parts, predicted, target, weights)
    found = np.empty(len(target))
    for rows in _rankable_spans(target, periods):
        found[rows] = _each_class_against_the_rest(parts, predicted[rows], target[rows], weights[rows])
    return found


def _rankable_spans(target: Array, periods: Ints) -> list[Array]:
    """Masks of successive periods, joined until each span has enough rows outside its commonest class."""
    starts = [0]
    for stop in range(1, int(periods.max()) + 1):
        sides = target[(starts[-1] <= periods) & (periods < stop)], target[periods >= stop]
        if all(len(side) - np.bincount(side).max(initial=0) >= _FEWEST_TO_RANK for side in sides):
            starts.append(stop)
    spans = np.searchsorted(starts, periods, "right")
    return [spans == span for span in range(1, len(starts) + 1)]


def _each_class_against_the_rest(parts: _Parts, predicted: Floats, target: Array, weights: Floats) -> Floats:
    """The mean over the classes that occur. Of two classes, only the second is the one sought."""
    sought = [1] if predicted.shape[1] == 2 else np.flatnonzero(np.bincount(target)).tolist()
    total = np.zeros(len(target))
    for label in sought:
        _, ranks = np.unique(predicted[:, label], return_inverse=True)
        total += parts(ranks, target == label, weights)
    return total / len(sought)


def _wrong_pairs(ranks: Array, positive: Array, weights: Floats) -> Floats:
    negatives_below = _share_below(ranks, weights * ~positive)
    positives_below = _share_below(ranks, weights * positive)
    wrong_pairs = np.where(positive, 1 - negatives_below, positives_below)
    overall = np.average(wrong_pairs, weights=weights)
    prevalence = np.average(positive, weights=weights)
    return np.asarray(overall + (wrong_pairs - overall) / np.where(positive, prevalence, 1 - prevalence))


def _share_below(ranks: Array, weights: Floats) -> Floats:
    """For each row, the share of the weight that ranks below it. Ties count half."""
    at_rank = np.bincount(ranks, weights)
    return np.asarray((np.cumsum(at_rank) - at_rank / 2)[ranks] / at_rank.sum())


def _false_alarms(ranks: Array, positive: Array, weights: Floats) -> Floats:
    """A row counts as a threshold if it is positive, and as an alarm at each threshold that it reaches."""
    found = np.bincount(ranks, weights * positive)
    alarms = np.cumsum(np.bincount(ranks, weights)[::-1])[::-1]
    precision = np.cumsum(found[::-1])[::-1] / alarms
    average = np.average(precision, weights=found)
    as_threshold = positive * (precision[ranks] - average)
    as_alarm = positive * np.cumsum(found / alarms)[ranks] - np.cumsum(found * precision / alarms)[ranks]
    return np.asarray(1 - average - (as_threshold + as_alarm) * (weights.sum() / found.sum()))
