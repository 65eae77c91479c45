"""Features made from other features, for what a learner would be slow to find alone."""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.threads import spans
from prudent.learners.training import Training
from prudent.stats.folds import deal_folds

MANY_LEVELS = 12
_INNER_FOLDS = 8
_MOST_CLASSES = 6  # Classes are numbered by weight, so these are the commonest.
_PRIOR_ROWS = 10.0
_SAMPLE_ROWS = 4_000
_ROWS_AT_ONCE = 10_000
_FEW_VALUES = 8
MOST_PAIRS = 24
_MOST_PAIRED_FEATURES = 300


@dataclass(frozen=True, eq=False)
class LevelStatistics:
    """Puts each level's mean target in the place of a category.

    Attributes:
        table: A line for each level of each of `features`, after one for its blanks, which is at `starts`.
    """

    features: Ints
    starts: Ints
    table: Floats

    @classmethod
    def learn(
        cls, training: Training, groups: Ints, rng: np.random.Generator
    ) -> tuple["LevelStatistics", Training]:
        """A training row's means leave out its own part of the rows, or they would tell its target."""
        features = np.flatnonzero(training.n_levels >= MANY_LEVELS)
        starts = np.append(0, np.cumsum(training.n_levels[features] + 1))
        lines = _lines(training.values, features, starts)
        weights, outcomes = training.row_weights(), _outcomes(training)
        deviations = outcomes - np.average(outcomes, axis=0, weights=weights)
        parts = deal_folds(
            np.unique(groups, return_inverse=True)[1], np.zeros(len(groups)), _INNER_FOLDS, rng
        )
        places = (lines * _INNER_FOLDS + parts[:, None]).ravel()

        def totals(by_row: Floats) -> Floats:
            by_cell = by_row.repeat(len(features))
            flat = np.bincount(places, by_cell, starts[-1] * _INNER_FOLDS)
            return np.asarray(flat, np.float64).reshape(-1, _INNER_FOLDS)

        sums = np.stack([totals(weights), *(totals(weights * column) for column in deviations.T)], axis=2)
        whole = sums.sum(axis=1)
        table = _shrunk_means(whole)
        elsewhere = _shrunk_means(whole[:, None] - sums)
        statistics = cls(features, starts[:-1], table)
        values = statistics._in_place_of_levels(training.values, elsewhere[lines, parts[:, None]])
        return statistics, _with_values(training, values, statistics.n_levels(training.n_levels))

    def apply(self, values: Floats) -> Floats:
        return self._in_place_of_levels(values, self.table[_lines(values, self.features, self.starts)])

    def n_levels(self, n_levels: Ints) -> Ints:
        numbers = np.zeros(len(self.features) * self.table.shape[1], np.int64)
        return np.append(np.delete(n_levels, self.features), numbers)

    def fits(self, n_levels: Ints) -> bool:
        if not (self.table.ndim == 2 and _are_places(self.features, n_levels)):
            return False
        ends = np.append(0, np.cumsum(n_levels[self.features] + 1))
        is_sound = np.array_equal(self.starts, ends[:-1]) and len(self.table) == ends[-1]
        return bool(is_sound and n_levels[self.features].all() and np.isfinite(self.table).all())

    def _in_place_of_levels(self, values: Floats, statistics: Floats) -> Floats:
        n_kept, n_added = values.shape[1] - len(self.features), len(self.features) * self.table.shape[1]
        recoded = np.empty((len(values), n_kept + n_added))
        for start, stop in spans(len(values), _ROWS_AT_ONCE):  # So that a large table is not held thrice.
            recoded[start:stop, :n_kept] = np.delete(values[start:stop], self.features, axis=1)
        recoded[:, n_kept:] = statistics.reshape(len(values), n_added)
        return recoded


def _lines(values: Floats, features: Ints, starts: Ints) -> Ints:
    return np.asarray(np.fmax(values[:, features] + 1, 0).astype(np.int64) + starts[: len(features)])


def _outcomes(training: Training) -> Floats:
    if not training.n_classes:
        return training.target[:, None]
    n_shown = 1 if training.n_classes == 2 else min(training.n_classes, _MOST_CLASSES)
    return np.asarray(training.target[:, None] == np.arange(n_shown), np.float64)


def _shrunk_means(sums: Floats) -> Floats:
    """From a weight and weighted deviations, along the last axis. A rare level stays near the average."""
    return sums[..., 1:] / (sums[..., :1] + _PRIOR_ROWS)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Adds the ratios or differences of numbers that move together.

    A tree splits on one feature at a time, so it needs many splits to see that rooms are few for the
    households. Each contrast is `first / second` if its slope is NaN, and else `first - slope * second`.
    """

    firsts: Ints
    seconds: Ints
    slopes: Floats

    @classmethod
    def learn(cls, training: Training, rng: np.random.Generator) -> tuple["Contrasts", Training]:
        features = measurements(training)[:_MOST_PAIRED_FEATURES]
        sample = training.values[rng.permutation(len(training.target))[:_SAMPLE_ROWS]][:, features]
        is_amount = np.fmin.reduce(sample) > 0
        deviations = np.nan_to_num(sample - np.nanmean(sample, axis=0))
        spreads = np.sqrt(np.square(deviations).sum(axis=0)) + 1e-300
        correlations = (deviations / spreads).T @ (deviations / spreads)
        firsts, seconds = np.triu_indices(len(features), 1)
        closest = np.argsort(-np.abs(correlations[firsts, seconds]).round(9), kind="stable")[:MOST_PAIRS]
        firsts, seconds = firsts[closest], seconds[closest]
        slopes = np.copysign(spreads[firsts] / spreads[seconds], correlations[firsts, seconds])
        slopes[is_amount[firsts] & is_amount[seconds]] = np.nan
        contrasts = cls(features[firsts], features[seconds], slopes)
        values = contrasts.apply(training.values)
        return contrasts, _with_values(training, values, contrasts.n_levels(training.n_levels))

    def apply(self, values: Floats) -> Floats:
        first, second = values[:, self.firsts], values[:, self.seconds]
        with np.errstate(all="ignore"):
            contrasts = np.where(np.isnan(self.slopes), first / second, first - self.slopes * second)
        contrasts[np.isinf(contrasts)] = np.nan
        return np.hstack([values, contrasts])

    def n_levels(self, n_levels: Ints) -> Ints:
        return np.append(n_levels, np.zeros(len(self.slopes), np.int64))

    def fits(self, n_levels: Ints) -> bool:
        is_paired = self.firsts.shape == self.seconds.shape == self.slopes.shape
        return is_paired and _are_places(self.firsts, n_levels) and _are_places(self.seconds, n_levels)


def measurements(training: Training) -> Ints:
    """The numeric features that take many values."""
    numbers = np.flatnonzero(training.n_levels == 0)
    sample = np.sort(training.values[:: 1 + len(training.target) // 500, numbers], axis=0)
    return np.asarray(numbers[(np.diff(sample, axis=0) > 0).sum(axis=0) >= _FEW_VALUES])


def _are_places(features: Array, n_levels: Ints) -> bool:
    return features.ndim == 1 and bool(((features >= 0) & (features < len(n_levels))).all())


def _with_values(training: Training, values: Floats, n_levels: Ints) -> Training:
    return Training(values, n_levels, training.target, training.n_classes, training.weights)
