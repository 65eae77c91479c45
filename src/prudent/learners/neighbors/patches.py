"""One query's neighbours laid out for a local fit: a row of the patch for each column of the table."""

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.kernels import subroutine, unsigned
from prudent.core.lanes import N_LANES, load, multiply_add, spread, store, total_of
from prudent.core.numerics import dot

# Neighbours are worked on this many at a time, in four sums that needn't wait for one another.
_RUN = 4 * N_LANES


def padded(places: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Neighbourhoods filled up to a whole number of runs, with the nearest row again at no weight."""
    n_queries, k = places.shape
    n_more = -k % _RUN
    more_places, more_weights = places[:, :1].repeat(n_more, axis=1), np.zeros((n_queries, n_more))
    return np.hstack([places, more_places]), np.hstack([weights, more_weights])


@subroutine
def add_multiple(total: Floats, factor: float, cells: Floats) -> None:
    for index in range(len(total)):
        total[index] += factor * cells[index]


@subroutine
def combine(patch: Floats, coefficients: Floats, scores: Floats) -> None:
    """scores = coefficients @ patch."""
    for start in range(0, len(scores), _RUN):
        a = b = c = d = spread(0.0)
        for column in range(len(patch)):
            cell, factor = column * len(scores) + start, coefficients[column]
            a = multiply_add(factor, load(patch, cell), a)
            b = multiply_add(factor, load(patch, cell + N_LANES), b)
            c = multiply_add(factor, load(patch, cell + 2 * N_LANES), c)
            d = multiply_add(factor, load(patch, cell + 3 * N_LANES), d)
        for index, sums in enumerate((a, b, c, d)):
            store(scores, start + index * N_LANES, sums)


@subroutine
def project(patch: Floats, scores: Floats, products: Floats) -> None:
    """products = patch @ scores."""
    for column in range(len(patch)):
        cells = patch[column]
        a = b = c = d = spread(0.0)
        for start in range(0, len(scores), _RUN):
            a = multiply_add(load(cells, start), load(scores, start), a)
            b = multiply_add(load(cells, start + N_LANES), load(scores, start + N_LANES), b)
            c = multiply_add(load(cells, start + 2 * N_LANES), load(scores, start + 2 * N_LANES), c)
            d = multiply_add(load(cells, start + 3 * N_LANES), load(scores, start + 3 * N_LANES), d)
        products[column] = total_of(a + b + (c + d))


@subroutine
def shares_of(weights: Floats, shares: Floats) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for index in range(len(weights)):
        shares[index] = weights[index] / total


@subroutine
def cut_patch(
    points: Floats,
    standardisers: Floats,
    query: Floats,
    places: Ints,
    shares: Floats,
    patch: Floats,
    offsets: Floats,
) -> int:
    """Centre the neighbours, and the query as `offsets`, on the neighbours' weighted mean.

    Columns in which all the neighbours agree are left out. Returns how many are kept.
    """
    nearest, width = points[places[0]], 0
    for column in range(len(standardisers)):
        cells, varies = patch[width], False
        for rank in range(len(places)):
            # Measuring from a neighbour first loses no digits to a distant origin.
            cells[rank] = (points[unsigned(places[rank]), column] - nearest[column]) * standardisers[column]
            varies |= (cells[rank] != 0) & (shares[rank] != 0)
        if varies:
            mean = dot(shares, cells)
            for rank in range(len(cells)):
                cells[rank] -= mean
            offsets[width] = (query[column] - nearest[column]) * standardisers[column] - mean
            width += 1
    return width
