"""A design matrix that stores, in place of its indicators, which of them each row sets.

So a category costs one integer a row, however many levels it has.
"""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned, strided
from prudent.core.deadline import Deadline
from prudent.core.kernels import kernel, subroutine, unsigned
from prudent.core.lanes import N_LANES, gather, load, multiply_add, spread, store, where
from prudent.core.threads import spans
from prudent.learners.linear.terms import count_terms, products_of
from prudent.tables.design import NO_COLUMN, Design, indicator_of
from prudent.tables.moments import padded

FARTHEST = 1e75  # In standard deviations. A cell beyond it is held here, so that no product overflows.
_ROWS_PER_TILE = 64
_WIDEST_FOR_TILES = 160  # Beyond this, BLAS is quicker than `_add_tile`.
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
    def of(cls, design: Design, values: Floats, degree: int = 1) -> "Matrix":
        """The matrix of encoded rows, for a degree of at least 1."""
        n_numbers, n_terms = design.n_numbers, count_terms(design.n_numbers, degree)
        cells, row_step, column_step = strided(values)
        places, numbers = np.zeros(padded(n_numbers), np.int64), np.zeros((3, padded(n_numbers)))
        places[:n_numbers], numbers[:, :n_numbers] = design.sources[:n_numbers] * column_step, design.numbers
        dense = aligned((len(values), padded(n_terms)), np.float64)
        _fill_dense(cells, row_step, places, numbers, n_numbers, products_of(n_numbers, degree), dense)
        hot, width = (
            np.empty((len(values), len(design.indicated)), np.uint32),
            design.width - n_numbers + n_terms,
        )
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
            _add_dense_gram(
                self.dense, weights, rows, aligned((2, _ROWS_PER_TILE, n_dense), np.float64), lower
            )
        else:
            scaled = self.dense[rows, :n_terms]
            scaled *= np.sqrt(weights[rows, None])
            lower[:n_terms, :n_terms] += scaled.T @ scaled
        if self.hot.size:
            _add_hot_gram(self.dense, self.hot, weights, rows, lower, by_level)

    def columns(self, chosen: Ints) -> "Matrix":
        """These columns alone, which are in ascending order."""
        terms = chosen[chosen < self.n_terms]
        dense = np.zeros((len(self), padded(len(terms))))
        dense[:, : len(terms)] = self.dense[:, terms]
        places = np.full(self.width + 1, len(chosen), np.uint32)
        places[chosen] = np.arange(len(chosen))
        return Matrix(dense, places[self.hot], len(terms), len(chosen))

    def written_out(self, start: int, stop: int) -> Floats:
        """Some rows, with every indicator."""
        hot = self.hot[start:stop]
        rows = np.zeros((len(hot), self.width + 1))
        rows[:, : self.n_terms] = self.dense[start:stop, : self.n_terms]
        np.put_along_axis(rows, hot, 1, axis=1)
        return rows[:, :-1]


def _mirrored(lower: Floats) -> Floats:
    return np.where(np.tri(len(lower), dtype=bool), lower, lower.T)


@kernel
def _fill_dense(
    cells: Floats, row_step: int, places: Ints, numbers: Floats, n_numbers: int, products: Ints, dense: Floats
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
        made[n_numbers + len(products)] = 1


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


@kernel
def _add_hot_gram(
    dense: Floats, hot: Array, weights: Floats, rows: Ints, lower: Floats, by_level: Floats
) -> None:
    """Later features have later columns, so each pair of indicators lands below the diagonal."""
    for row in rows:
        weight, terms, columns = weights[row], dense[row], hot[row]
        for slot in range(len(columns)):
            sums, pairs = by_level[columns[slot]], lower[columns[slot]]
            for term in range(0, len(terms), N_LANES):
                store(sums, term, multiply_add(weight, load(terms, term), load(sums, term)))
            for earlier in range(slot + 1):
                pairs[columns[earlier]] += weight


@kernel
def _add_dense_gram(dense: Floats, weights: Floats, rows: Ints, tiles: Floats, lower: Floats) -> None:
    """Rows are copied a tile at a time, as they are and weighted, so that their products read the cache."""
    width = dense.shape[1]
    for start in range(0, len(rows), _ROWS_PER_TILE):
        n_rows = min(_ROWS_PER_TILE, len(rows) - start)
        for index in range(n_rows):
            row = unsigned(rows[start + index])
            for column in range(0, width, N_LANES):
                cells = load(dense[row], column)
                store(tiles[0, index], column, cells)
                store(tiles[1, index], column, cells * weights[row])
        for top in range(0, width, N_LANES):
            for left in range(0, top + 1, N_LANES):
                _add_tile(tiles, n_rows, top, left, lower)


@subroutine
def _add_tile(tiles: Floats, n_rows: int, top: int, left: int, lower: Floats) -> None:
    """Eight by eight cells of the Gram matrix, summed in registers."""
    a = b = c = d = e = f = g = h = spread(0.0)
    for row in range(n_rows):
        cells, weighted = tiles[0, row, top:], load(tiles[1, row], left)
        a, b = multiply_add(cells[0], weighted, a), multiply_add(cells[1], weighted, b)
        c, d = multiply_add(cells[2], weighted, c), multiply_add(cells[3], weighted, d)
        e, f = multiply_add(cells[4], weighted, e), multiply_add(cells[5], weighted, f)
        g, h = multiply_add(cells[6], weighted, g), multiply_add(cells[7], weighted, h)
    for offset, sums in enumerate((a, b, c, d, e, f, g, h)):
        store(lower[top + offset], left, load(lower[top + offset], left) + sums)
