"""Kernels that add rows' outer products to the lower triangle of a Gram matrix."""

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel, subroutine, unsigned
from prudent.core.lanes import N_LANES, load, multiply_add, spread, store

ROWS_PER_TILE = 64


@kernel
def add_hot_gram(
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
def add_dense_gram(dense: Floats, weights: Floats, rows: Ints, tiles: Floats, lower: Floats) -> None:
    """Rows are copied a tile at a time, as they are and weighted, so that their products read the cache."""
    width = dense.shape[1]
    for start in range(0, len(rows), ROWS_PER_TILE):
        n_rows = min(ROWS_PER_TILE, len(rows) - start)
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
