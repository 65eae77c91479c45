"""Encoded rows as plain numbers, for learners that depend on units.

The design matrix has one column for each number, in the order of the features, and then indicators:
columns of 0 and 1 for the levels of each category, and for the blanks of each feature that had any.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, strided
from prudent.core.errors import InputError
from prudent.core.kernels import inline, kernel, signed, unsigned
from prudent.core.threads import spans
from prudent.tables.features import Feature
from prudent.tables.moments import moments_of

MAX_LEVELS = 64
NO_COLUMN = -1
_CELLS_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Design:
    """Column j of the matrix is `(value - centres[j]) / scales[j]`, or 0 for a number that was constant.

    Attributes:
        n_levels: For each feature, its number of levels, or 0.
        indicators: For each feature's blank and then each of its levels, the column that it sets to 1, or
            NO_COLUMN. Rare levels may share one. A level that no training row had counts as blank.
        numbers: Three rows, with an entry for each number: what a blank is taken for, the centre, and
            the factor that follows centring.
    """

    n_levels: Ints
    indicators: Ints
    numbers: Floats

    @classmethod
    def learn(
        cls,
        values: Floats,
        n_levels: Ints,
        weights: Floats | None = None,
        scale: bool = True,
        max_levels: int | None = MAX_LEVELS,
    ) -> "Design":
        """With `scale`, numbers get weighted mean 0 and deviation 1. Indicators are never scaled.

        A category keeps its `max_levels` commonest levels, and one more column stands for the rest.
        With 0, there are no indicators at all.
        """
        is_number = n_levels == 0
        means, deviations, lows, highs, n_blanks, _ = moments_of(values, weights)
        numbers = np.zeros((3, len(means)))
        numbers[0], numbers[2] = means, not scale
        if scale:
            numbers[1] = means
            np.divide(1, deviations, out=numbers[2], where=deviations > 1e-300)
        starts = _starts(n_levels)
        indicators = np.full(starts[-1], NO_COLUMN)
        width = np.count_nonzero(is_number)
        is_indicated = (lows <= highs) & ((n_blanks > 0) | ~is_number) & (max_levels != 0)
        for feature in np.flatnonzero(is_indicated).tolist():
            own = _own_columns(values[:, feature], n_levels[feature], weights, max_levels)
            indicators[starts[feature] : starts[feature + 1]] = np.where(own < 0, NO_COLUMN, own + width)
            width += own.max() + 1
        return cls(n_levels.copy(), indicators, numbers.compress(is_number, axis=1))

    @cached_property
    def width(self) -> int:
        return max(self.n_numbers, int(self.indicators.max(initial=NO_COLUMN)) + 1)

    @property
    def n_numbers(self) -> int:
        return int(self.numbers.shape[1])

    @cached_property
    def sources(self) -> Ints:
        """For each column, the feature that it comes from."""
        sources = np.zeros(self.width, np.int64)
        sources[: self.n_numbers] = np.flatnonzero(self.n_levels == 0)
        used = self.indicators >= 0
        sources[self.indicators[used]] = np.repeat(np.arange(len(self.n_levels)), self.n_levels + 1)[used]
        return sources

    @property
    def centres(self) -> Floats:
        return np.concatenate([self.numbers[1], np.zeros(self.width - self.n_numbers)])

    @property
    def scales(self) -> Floats:
        factors = self.numbers[2]
        return np.concatenate([1 / np.where(factors, factors, 1), np.ones(self.width - self.n_numbers)])

    @cached_property
    def indicated(self) -> Ints:
        """For each feature that has indicators: the feature, its start in `indicators`, and its levels."""
        if self.width == self.n_numbers:
            return np.zeros((0, 3), np.int64)
        features, starts = np.unique(self.sources[self.n_numbers :]), _starts(self.n_levels)
        return np.column_stack([features, starts[features], self.n_levels[features]])

    def transform(self, values: Floats, dtype: Any = np.float64) -> Array:
        """The design matrix of encoded rows, in C order."""
        matrix = np.empty((len(values), self.width), dtype)
        given = (*strided(values), self.sources, self.numbers, self.indicated, self.indicators)
        if matrix.dtype == np.float64:
            _transform(*given, 0, matrix)
            return matrix
        for start, stop in spans(len(values), max(1, _CELLS_PER_BLOCK // max(1, self.width))):
            block = np.empty((stop - start, self.width))
            _transform(*given, start, block)
            matrix[start:stop] = block
        return matrix

    def names(self, features: Sequence[Feature]) -> list[str]:
        """For each column, a name such as "age", "age is blank", "city = Oslo" or "city is another"."""
        names = [features[source].name for source in self.sources.tolist()]
        for index, start, n_levels in self.indicated.tolist():
            feature, columns = features[index], self.indicators[start : start + n_levels + 1]
            for column, code, count in zip(
                *np.unique(columns, return_index=True, return_counts=True), strict=True
            ):
                if column != NO_COLUMN:
                    level = f" = {feature.show(code - 1)}" if code and count == 1 else " is another"
                    names[column] += level if code else " is blank"
        return names

    def check_fit(self, n_levels: Ints) -> None:
        """Raise InputError unless `transform` is safe on such features."""
        n_numbers = np.count_nonzero(n_levels == 0)
        if not (
            np.array_equal(self.n_levels, n_levels)
            and self.numbers.shape == (3, n_numbers)
            and self.numbers.flags.c_contiguous
            and np.isfinite(self.numbers).all()
            and self.indicators.shape == (len(n_levels) + n_levels.sum(),)
            and np.array_equal(
                used := np.unique(self.indicators[self.indicators != NO_COLUMN]),
                n_numbers + np.arange(len(used)),
            )
        ):
            raise InputError("The model's design matrix does not fit its features.")


def _starts(n_levels: Ints) -> Ints:
    starts = np.zeros(len(n_levels) + 1, np.int64)
    (n_levels + 1).cumsum(out=starts[1:])
    return starts


def _own_columns(cells: Floats, n_levels: int, weights: Floats | None, max_levels: int | None) -> Ints:
    """A feature's part of `indicators`, counting from its own first column."""
    if not n_levels:
        return np.zeros(1, np.int64)
    codes = np.fmax(cells + 1, 0).astype(np.int64)
    totals = np.bincount(codes, weights, n_levels + 1)
    seen = np.flatnonzero(totals[1:]) + 1
    kept = np.sort(seen[np.argsort(-totals[seen], kind="stable")[:max_levels]])
    columns = np.full(n_levels + 1, len(kept) + (len(kept) < len(seen)) if totals[0] else NO_COLUMN)
    columns[seen] = len(kept)
    columns[kept] = np.arange(len(kept))
    return columns


@inline
def standardised(cell: float, numbers: Floats, column: int) -> float:
    return float(((numbers[0, column] if np.isnan(cell) else cell) - numbers[1, column]) * numbers[2, column])


@inline
def indicator_of(cell: float, start: int, n_levels: int, indicators: Ints) -> int:
    """The column that a cell sets to 1, or NO_COLUMN."""
    if n_levels == 0:
        return signed(indicators[start] if np.isnan(cell) else NO_COLUMN)
    return signed(indicators[unsigned(start + (signed(cell) + 1 if 0 <= cell < n_levels else 0))])


@kernel
def _transform(
    cells: Floats,
    row_step: int,
    column_step: int,
    sources: Ints,
    numbers: Floats,
    indicated: Ints,
    indicators: Ints,
    first_row: int,
    matrix: Floats,
) -> None:
    for row in range(len(matrix)):
        given, made = cells[(first_row + row) * row_step :], matrix[row]
        for column in range(numbers.shape[1]):
            made[column] = standardised(given[unsigned(sources[column] * column_step)], numbers, column)
        made[numbers.shape[1] :] = 0
        for index in range(len(indicated)):
            cell = given[unsigned(indicated[index, 0] * column_step)]
            column = indicator_of(cell, indicated[index, 1], indicated[index, 2], indicators)
            if column != NO_COLUMN:
                made[unsigned(column)] = 1
