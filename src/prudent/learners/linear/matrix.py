"""A design matrix that stores, in place of its indicators, which of them each row sets.

So a category costs one integer a row, however many levels it has.
"""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned, strided
from prudent.core.deadline import Deadline
from prudent.core.kernels import kernel, unsigned
from prudent.core.lanes import N_LANES, gather, load, spread, store, where
from prudent.core.threads import spans
from prudent.learners.linear.gram import ROWS_PER_TILE, add_dense_gram, add_hot_gram
from prudent.learners.linear.terms import count_terms, products_of
from prudent.tables.design import NO_COLUMN, Design, indicator_of
from prudent.tables.moments import padded

FARTHEST = 1e75  # In standard deviations. A cell beyond it is held here, so that no product overflows.
_ALL = slice(None)
_WIDEST_FOR_TILES = 160  # Beyond this, BLAS is quicker than our kernel.
_PRODUCTS_PER_STEP = 1 << 31


@dataclass(frozen=True, eq=False)
class Matrix:
    """The columns are the polynomial's terms, of which the last is 1, and then the indicators.

    Attributes:
        dense: Rows by terms, and then unused columns up to a multiple of N_LANES.
        hot: For each row, and each feature that has indicators, the column that is 1; or `width` if none.
    """

    dense: Floats
    hot: Array
    n_terms: int
    width: int

    @classmethod
    def of(
        cls, design: Design, values: Floats, degree: int = 1, intercept: bool = True, part: slice = _ALL
    ) -> "Matrix":
        """The matrix of some encoded rows, for a degree of at least 1. With no `intercept`, the 1 is 0."""
        n_numbers, n_terms = design.n_numbers, count_terms(design.n_numbers, degree)
        (cells, row_step, column_step), rows = strided(values), range(len(values))[part]
        cells, width = cells[rows.start * row_step :], design.width - n_numbers + n_terms
        places, numbers = np.zeros(padded(n_numbers), np.int64), np.zeros((3, padded(n_numbers)))
        places[:n_numbers], numbers[:, :n_numbers] = design.sources[:n_numbers] * column_step, design.numbers
        dense = aligned((len(rows), padded(n_terms)), np.float64)
        products = products_of(n_numbers, degree)
        _fill_dense(cells, row_step, places, numbers, n_numbers, products, float(intercept), dense)
        hot = np.empty((len(rows), len(design.indicated)), np.uint32)
        if hot.size:
            columns = np.where(design.indicators == NO_COLUMN, width, design.indicators + n_terms - n_numbers)
            _fill_hot(cells, row_step, column_step, design.indicated, columns, width, hot)
        return cls(dense, hot, n_terms, width)

    def __len__(self) -> int:
        return len(self.dense)

    def times(self, vectors: Floats) -> Floats:
        """The matrix times each row of `vectors`: their number by its rows."""
        products = vectors[:, : self.n_terms] @ self.dense[:, : self.n_terms].T
        if self.hot.size:
            extended = np.zeros((len(vectors), self.width + 1))
            extended[:, :-1] = vectors
            _add_looked_up(self.hot, extended, products)
        return products

    def sums(self, weights: Floats) -> Floats:
        """For each row of `weights`, the weighted sum of the matrix's rows."""
        sums = np.zeros((len(weights), self.width + 1))
        sums[:, : self.n_terms] = weights @ self.dense[:, : self.n_terms]
        if self.hot.size:
            _add_by_level(self.hot, np.ascontiguousarray(weights), sums)
        return sums[:, :-1]

    def descent(self, target: Floats, weights: Floats, coefficients: Floats) -> Floats:
        """Minus half the gradient of the weighted sum of squared errors."""
        errors = target - self.times(coefficients[None]) if coefficients.any() else target[None]
        return np.asarray(self.sums(weights * errors)[0])

    def squares(self, weights: Floats) -> Floats:
        """As `sums`, with every cell squared: the diagonal of `gram`."""
        return Matrix(self.dense**2, self.hot, self.n_terms, self.width).sums(weights)

    def gram(self, weights: Floats, deadline: Deadline, rows: Ints | None = None) -> Floats:
        """The weighted sum of these rows' outer products with themselves."""
        rows = np.arange(len(self)) if rows is None else rows
        n_terms, n_dense = self.n_terms, self.dense.shape[1]
        size = max(n_dense, self.width + 1) if self.hot.size else n_dense
        lower = np.zeros((size, size))
        by_level = np.zeros((self.width + 1 if self.hot.size else 0, n_dense))
        for start, stop in spans(len(rows), 1 + _PRODUCTS_PER_STEP // (n_dense + 4 * self.hot.shape[1]) ** 2):
            deadline.check()
            self._add_gram(weights, rows[start:stop], lower, by_level)
        if self.hot.size:
            lower[n_terms : self.width, :n_terms] = by_level[n_terms:-1, :n_terms]
        return _mirrored(lower[: self.width, : self.width])

    def _add_gram(self, weights: Floats, rows: Ints, lower: Floats, by_level: Floats) -> None:
        n_terms, n_dense = self.n_terms, self.dense.shape[1]
        if n_dense <= _WIDEST_FOR_TILES:
            add_dense_gram(self.dense, weights, rows, aligned((2, ROWS_PER_TILE, n_dense), np.float64), lower)
        else:
            scaled = self.dense[rows, :n_terms]
            scaled *= np.sqrt(weights[rows, None])
            lower[:n_terms, :n_terms] += scaled.T @ scaled
        if self.hot.size:
            add_hot_gram(self.dense, self.hot, weights, rows, lower, by_level)

    def columns(self, chosen: Ints) -> "Matrix":
        """These columns alone, which are in ascending order."""
        terms = chosen[chosen < self.n_terms]
        dense = np.zeros((len(self), padded(len(terms))))
        dense[:, : len(terms)] = self.dense[:, terms]
        places = np.full(self.width + 1, len(chosen), np.uint32)
        places[chosen] = np.arange(len(chosen))
        return Matrix(dense, places[self.hot], len(terms), len(chosen))

    def written_out(self) -> Floats:
        """The rows, with every indicator."""
        rows = np.zeros((len(self), self.width + 1))
        rows[:, : self.n_terms] = self.dense[:, : self.n_terms]
        np.put_along_axis(rows, self.hot, 1, axis=1)
        return rows[:, :-1]


def _mirrored(lower: Floats) -> Floats:
    return np.where(np.tri(len(lower), dtype=bool), lower, lower.T)


@kernel
def _fill_dense(
    cells: Floats,
    row_step: int,
    places: Ints,
    numbers: Floats,
    n_numbers: int,
    products: Ints,
    constant: float,
    dense: Floats,
) -> None:
    fills, centres, factors = numbers[0], numbers[1], numbers[2]
    for row in range(len(dense)):
        given, made = cells[row * row_step :], dense[row]
        store(made, len(made) - N_LANES, spread(0.0))
        for column in range(0, len(places), N_LANES):
            found = gather(given, places, column)
            found = where(found == found, found, load(fills, column))
            found = (found - load(centres, column)) * load(factors, column)
            store(made, column, max(min(found, FARTHEST), -FARTHEST))
        for index in range(len(products)):
            product = made[unsigned(products[index, 0])] * made[unsigned(products[index, 1])]
            made[n_numbers + index] = max(min(product, FARTHEST), -FARTHEST)
        made[n_numbers + len(products)] = constant


@kernel
def _fill_hot(
    cells: Floats, row_step: int, column_step: int, indicated: Ints, columns: Ints, none: int, hot: Array
) -> None:
    for row in range(len(hot)):
        for slot in range(len(indicated)):
            cell = cells[unsigned(row * row_step + indicated[slot, 0] * column_step)]
            column = indicator_of(cell, indicated[slot, 1], indicated[slot, 2], columns)
            hot[row, slot] = none if column == NO_COLUMN else column


@kernel
def _add_looked_up(hot: Array, vectors: Floats, products: Floats) -> None:
    for index in range(len(vectors)):
        for row in range(len(hot)):
            total = 0.0
            for slot in range(hot.shape[1]):
                total += vectors[index, hot[row, slot]]
            products[index, row] += total


@kernel
def _add_by_level(hot: Array, weights: Floats, sums: Floats) -> None:
    for index in range(len(weights)):
        for row in range(len(hot)):
            weight = weights[index, row]
            for slot in range(hot.shape[1]):
                sums[index, hot[row, slot]] += weight
