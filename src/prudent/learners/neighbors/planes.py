"""Weighted least squares around each query, by partial least squares run to its end.

Each step takes the direction in which the columns say most about what is left of the target, and
removes it from both. The steps are orthogonal, and add up to the least-squares plane of smallest slope,
so collinear columns need no special care. With many columns and few neighbours for each, that plane
would mostly follow noise: then the steps count only for as long as they find more than noise would.
"""

import math

import numpy as np

from prudent.core.arrays import Floats, Ints, aligned
from prudent.core.kernels import inline, kernel, subroutine
from prudent.core.numerics import dot
from prudent.learners.neighbors.patches import add_multiple, combine, cut_patch, project, shares_of

_ROUNDING = 1e-12
_FEW_COLUMNS = 8
_ROWS_PER_COLUMN = 8
_TELLING = 3  # Times the strength that a direction has against pure noise.


def planes_at(
    points: Floats, standardisers: Floats, target: Floats, queries: Floats, places: Ints, weights: Floats
) -> Floats:
    """For each query, the height of its neighbours' plane."""
    heights, k, width = np.empty((len(queries), 1)), places.shape[1], len(standardisers)
    room = aligned((width, k), np.float64), aligned((4, k), np.float64), np.empty((5, width))
    _fit_planes(points, standardisers, target.take(places), queries, places, weights, *room, heights)
    return heights


@inline
def within_reason(leverage: float, total_squares: float, left_squares: float) -> float:
    """Stop following a slope once its noise alone would exceed the spread of the neighbours' targets.

    `leverage` is how many times the noise of one row reaches the prediction. An exact fit has no limit.
    """
    if leverage**2 * left_squares <= total_squares:
        return leverage
    return math.copysign(math.sqrt(total_squares / left_squares), leverage)


@subroutine
def _rise(patch: Floats, n_rows: float, residuals: Floats, scores: Floats, by_column: Floats) -> float:
    """The plane's height above the mean, at the offsets that `by_column` starts with."""
    width = len(patch)
    offsets, direction, loadings = by_column[0, :width], by_column[1, :width], by_column[2, :width]
    leverages, gains = by_column[3], by_column[4]
    total_squares = left_squares = dot(residuals, residuals)
    size = 0.0
    for column in range(width):
        size += dot(patch[column], patch[column])
    rounding, n_steps, n_telling = _ROUNDING**2 * size * total_squares, 0, 0
    while n_steps < min(patch.shape):
        project(patch, residuals, direction)
        strength = dot(direction, direction)
        if not strength > rounding:
            break
        n_telling += n_telling == n_steps and strength > _TELLING * size * left_squares / n_rows
        combine(patch, direction, scores)
        squares, own_score = dot(scores, scores), dot(direction, offsets)
        slope = dot(scores, residuals) / squares
        leverages[n_steps], gains[n_steps] = own_score / math.sqrt(squares), slope * math.sqrt(squares)
        project(patch, scores, loadings)
        for column in range(width):
            add_multiple(patch[column], -loadings[column] / squares, scores)
        add_multiple(offsets, -own_score / squares, loadings)
        add_multiple(residuals, -slope, scores)
        size, left_squares = size - dot(loadings, loadings) / squares, dot(residuals, residuals)
        n_steps += 1
    is_exact = left_squares <= _ROUNDING * total_squares and width < n_rows - 1.5
    if width > _FEW_COLUMNS and width * _ROWS_PER_COLUMN > n_rows and not is_exact:
        left_squares += dot(gains[n_telling:n_steps], gains[n_telling:n_steps])
        n_steps = n_telling
    rise = 0.0
    for step in range(n_steps):
        rise += gains[step] * within_reason(leverages[step], total_squares, left_squares)
    return rise


@kernel
def _fit_planes(
    points: Floats,
    standardisers: Floats,
    outcomes: Floats,
    queries: Floats,
    places: Ints,
    weights: Floats,
    patch: Floats,
    by_row: Floats,
    by_column: Floats,
    heights: Floats,
) -> None:
    shares, roots, residuals, scores = by_row[0], by_row[1], by_row[2], by_row[3]
    for query in range(len(queries)):
        own = outcomes[query]
        for rank in range(len(own)):
            roots[rank], residuals[rank] = math.sqrt(weights[query, rank]), own[rank] - own[0]
        shares_of(weights[query], shares)
        mean = dot(shares, residuals)
        width = cut_patch(points, standardisers, queries[query], places[query], shares, patch, by_column[0])
        for rank in range(len(own)):
            residuals[rank] = (residuals[rank] - mean) * roots[rank]
        for column in range(width):
            for rank in range(len(own)):
                patch[column, rank] *= roots[rank]
        rise = _rise(patch[:width], dot(roots, roots), residuals, scores, by_column)
        heights[query, 0] = own[0] + (mean + rise)
