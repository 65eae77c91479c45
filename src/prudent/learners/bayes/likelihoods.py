"""What naive Bayes knows of each column, class by class."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, xlogy

from prudent.core.arrays import Array, Floats, Ints, strided
from prudent.core.errors import InputError
from prudent.core.kernels import inline, kernel, signed, summing, unsigned
from prudent.learners.linear.model import held, is_moderate
from prudent.learners.training import Training
from prudent.tables.moments import Moments, moments_by_group

_LEAST_CHANCE = 1e-300  # Stands for 0, so that a row which no class allows still has a posterior.
_TELLING = 1e-4  # How seldom chance alone would share out a column's blanks so unevenly among the classes.
_FIRST_ROWS = 32


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """A number has a Gaussian in each class. A category, or a number with two values, has a table.

    Attributes:
        numbers: The features that have Gaussians.
        means, deviations: Classes by `numbers`.
        n_codes: For each feature, its lines in `log_chances`: one for a blank, and then one for each level
            or each of its two values, or else one for all known values. 0 if it has no table.
        pairs: For each feature with two values, those. Otherwise zeros.
        log_chances: Codes by classes. A blank's are 0, unless being blank says something of the class.
    """

    numbers: Ints
    means: Floats
    deviations: Floats
    n_codes: Ints
    pairs: Floats
    log_chances: Floats

    @classmethod
    def learn(cls, training: Training, totals: Floats, alpha: float) -> "Likelihoods":
        values, n_levels = training.values, training.n_levels
        moments = moments_by_group(values, training.weights, training.target, training.n_classes)
        lows, highs = moments.lows.min(axis=0), moments.highs.max(axis=0)
        varies = (n_levels == 0) & (lows < highs)
        is_pair = _has_two_values(values, varies, lows, highs)
        n_codes = _count_codes(n_levels + 2 * is_pair, moments.n_blanks.sum(axis=0) > 0)
        pairs = np.where(is_pair[:, None], np.column_stack([lows, highs]), 0)
        numbers = np.flatnonzero(varies & ~is_pair)
        gaussians = _gaussians(Moments(*(each.take(numbers, axis=1) for each in moments)), totals.sum())
        return cls(numbers, *gaussians, n_codes, pairs, _log_chances(training, n_codes, pairs, totals, alpha))

    @classmethod
    def of_categories(cls, training: Training, totals: Floats, has_blanks: Array) -> "Likelihoods":
        """The same, but the values of numbers are left to another model."""
        n_codes = _count_codes(training.n_levels, has_blanks)
        pairs, none = np.zeros((len(n_codes), 2)), np.zeros((len(totals), 0))
        log_chances = _log_chances(training, n_codes, pairs, totals, alpha=1.0)
        return cls(np.zeros(0, np.int64), none, none, n_codes, pairs, log_chances)

    def log_likelihoods(self, values: Floats) -> Floats:
        """Rows by classes. A blank cell is skipped."""
        logs = np.empty((len(values), len(self.means)))
        given = (*strided(values), *self._arrays)
        _log_likelihoods(*given, np.empty(len(self.numbers)), logs)
        return logs

    def chances(self, feature: int) -> Floats:
        """Classes by the feature's levels, or two values, given that the cell is not blank."""
        start = self.n_codes[:feature].sum()
        chances = np.exp(self.log_chances[start + 1 : start + self.n_codes[feature]].T)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        n_codes, is_number = self.n_codes, n_levels == 0
        if not (
            n_codes.shape == n_levels.shape
            and np.where(is_number, np.isin(n_codes, (0, 2, 3)), n_codes == n_levels + 1).all()
            and np.array_equal(self.numbers, np.intersect1d(self.numbers, np.flatnonzero(is_number)))
            and self.means.shape == self.deviations.shape == (n_classes, self.numbers.size)
            and self.pairs.shape == (len(n_levels), 2)
            and self.log_chances.shape == (n_codes.sum(), n_classes)
            and is_moderate(self.log_chances)
            and all(np.isfinite(each).all() for each in (self.means, self.deviations, self.pairs))
            and (self.deviations >= _LEAST_CHANCE).all()
        ):
            raise InputError("The model's likelihoods do not fit its features and classes.")

    @cached_property
    def _arrays(self) -> tuple[Ints, Floats, Ints, Floats, Floats]:
        log_peaks = -np.log(self.deviations) - math.log(2 * math.pi) / 2
        gaussians = np.ascontiguousarray(np.stack([self.means, 1 / self.deviations, log_peaks], axis=1))
        return self.numbers, gaussians, *_tables(self.n_codes, self.pairs), self.log_chances


def _count_codes(n_values: Ints, has_blanks: Array) -> Ints:
    return np.where((n_values > 0) | has_blanks, np.maximum(n_values, 1) + 1, 0)


def _has_two_values(values: Floats, candidates: Array, lows: Floats, highs: Floats) -> Array:
    """The first few rows rule out most columns."""
    found = candidates.copy()
    for rows in (values[:_FIRST_ROWS], values):
        cells = rows[:, found]
        found[found] = ~((cells > lows[found]) & (cells < highs[found])).any(axis=0)
    return found


def _gaussians(moments: Moments, total: float) -> tuple[Floats, Floats]:
    """A class whose cells are all alike gets the variance that one more row would give it, were that
    row a standard deviation of the whole column away. One with no cells gets the whole column's Gaussian."""
    means, deviations, lows, highs, _, shares = moments
    parts, origin = shares / shares.sum(axis=0), lows.min(axis=0)
    unit = highs.max(axis=0) - origin
    places = np.where(shares > 0, means - origin, 0) / unit
    centre = (parts * places).sum(axis=0)
    spread = unit * np.sqrt((parts * ((deviations / unit) ** 2 + (places - centre) ** 2)).sum(axis=0))
    deviations = np.where(deviations > 1e-9 * spread, deviations, spread / np.sqrt(shares * total + 1))
    return np.where(shares > 0, means, origin + centre * unit), np.maximum(deviations, _LEAST_CHANCE)


def _log_chances(training: Training, n_codes: Ints, pairs: Floats, totals: Floats, alpha: float) -> Floats:
    """From each code's weight in each class. A level that no row has counts as blank."""
    counts, sizes = np.zeros((n_codes.sum(), len(totals))), n_codes[n_codes > 0]
    if not len(sizes):
        return counts
    given = (*strided(training.values), *_tables(n_codes, pairs))
    _count(*given, np.array(training.target), training.row_weights(), counts)
    starts, table = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    blanks, is_seen = counts[starts], counts.sum(axis=1, keepdims=True) > 0
    is_seen[starts] = False
    n_seen, known = np.add.reduceat(is_seen, starts), np.add.reduceat(counts * is_seen, starts)
    chances = _smoothed(counts, known[table], n_seen[table], alpha)
    is_telling = _depends_on_class(np.array([blanks, known]))[:, None]
    if_blank, if_known = (
        np.where(is_telling, _smoothed(each, totals, 2, alpha), 1) for each in (blanks, known)
    )
    return np.log(np.maximum(np.where(is_seen, chances * if_known[table], if_blank[table]), _LEAST_CHANCE))


def _smoothed(counts: Floats, totals: Floats, n_values: Ints | int, alpha: float) -> Floats:
    """With nothing to go on, every value is as likely as any other."""
    added = np.where(totals > 0, alpha, 1)
    return np.asarray((counts + added) / (totals + added * np.maximum(n_values, 1)))


def _depends_on_class(counts: Floats) -> Array:
    """The G-test of independence, for each feature. `counts` is (blank, known) by features by classes."""
    by_class = counts.sum(axis=0)
    expected = counts.sum(axis=2, keepdims=True) * by_class / by_class.sum(axis=1, keepdims=True)
    statistics = 2 * xlogy(counts, counts / np.maximum(expected, _LEAST_CHANCE)).sum(axis=(0, 2))
    return np.asarray(statistics > chdtri(max(1, np.count_nonzero(by_class[0]) - 1), _TELLING))


def _tables(n_codes: Ints, pairs: Floats) -> tuple[Ints, Floats]:
    """For each feature with a table: itself, its first code and its number of values; and, if it has a
    pair of values, the point halfway between them, or else NaN."""
    features = np.flatnonzero(n_codes)
    lows, highs = pairs[features].T
    tables = np.column_stack([features, (n_codes.cumsum() - n_codes)[features], n_codes[features] - 1])
    return tables, np.where(lows < highs, np.minimum(lows / 2 + highs / 2, np.nextafter(highs, lows)), np.nan)


@inline
def _code(cell: float, start: int, n_values: int, halfway: float) -> int:
    level = signed(cell) if np.isnan(halfway) else signed(cell > halfway)
    return start if np.isnan(cell) else start + 1 + max(0, min(level, n_values - 1))


@kernel
def _count(
    cells: Floats,
    row_step: int,
    column_step: int,
    tables: Ints,
    halfways: Floats,
    target: Ints,
    weights: Floats,
    counts: Floats,
) -> None:
    for row in range(len(target)):
        for table in range(len(tables)):
            cell = cells[unsigned(row * row_step + tables[table, 0] * column_step)]
            code = _code(cell, tables[table, 1], tables[table, 2], halfways[table])
            counts[unsigned(code), unsigned(target[row])] += weights[row]


@kernel
def _log_likelihoods(
    cells: Floats,
    row_step: int,
    column_step: int,
    numbers: Ints,
    gaussians: Floats,
    tables: Ints,
    halfways: Floats,
    log_chances: Floats,
    known: Floats,
    logs: Floats,
) -> None:
    for row in range(len(logs)):
        given, found = cells[row * row_step :], logs[row]
        for number in range(len(numbers)):
            known[number] = given[unsigned(numbers[number] * column_step)]
        for index in range(len(found)):
            found[index] = _log_density(known, gaussians[index])
        for table in range(len(tables)):
            cell = given[unsigned(tables[table, 0] * column_step)]
            code = _code(cell, tables[table, 1], tables[table, 2], halfways[table])
            for index in range(len(found)):
                found[index] += log_chances[unsigned(code), index]


@summing
def _log_density(cells: Floats, gaussians: Floats) -> float:
    total = 0.0
    for number in range(len(cells)):
        gap = held((cells[number] - gaussians[0, number]) * gaussians[1, number])
        density = gaussians[2, number] - gap * gap / 2
        total += 0.0 if np.isnan(cells[number]) else density
    return total
