"""The RBF kernel in float32, computed in registers and summed at once, so that it is rarely stored.

Points are scaled so that the kernel is 2 ** -(squared distance). Distances come from differences, which
cost little more than dot products and can't cancel. Indicators are packed 32 to a cell, and compared by
counting bits. One side of each kernel matrix is laid out in panels: PANEL points side by side, one cell
after another.
"""

import math
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned, read_only
from prudent.core.kernels import inline, kernel, subroutine, unsigned
from prudent.core.lanes import (
    N_LANES,
    N_SINGLES,
    Lanes,
    differing_bits,
    doubled,
    load,
    load_wide,
    multiply_add,
    spread,
    store,
)

PANEL = 2 * N_SINGLES
TILE = 4  # Points that meet a panel at once.
_CHUNK = 128  # Points whose kernel values against a panel stay in the first-level cache.
_FARTHEST = 100.0
_ROUNDER = 1.5 * 2.0**23  # Adding it rounds a float32 to a whole number.
_SERIES = tuple(  # The polynomial nearest to 2 ** -x within ±0.5, from its highest power down.
    np.polynomial.Chebyshev.interpolate(lambda x: 2**-x, 6, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
    .tolist()
)


class Terms(NamedTuple):
    """Weighted sums of kernel values. Sum s has the terms from `starts[s]` to `starts[s + 1]`, in order."""

    starts: Ints
    members: Ints
    weights: Floats


class Metric(NamedTuple):
    """A point's first `n_numbers` cells are coordinates. Each bit of the rest that differs adds `unit`."""

    n_numbers: int
    unit: float


def metric_of(gamma: float, n_numbers: int) -> Metric:
    return Metric(int(n_numbers), min(gamma / math.log(2), _FARTHEST))


def as_points(matrix: Floats, origin: Floats, gamma: float) -> Array:
    """Rows of a design matrix, whose numbers are as many as the origin's."""
    n_numbers, n_words = len(origin), -(-(matrix.shape[1] - len(origin)) // 32)
    points = np.zeros((len(matrix), n_numbers + n_words), np.float32)
    with np.errstate(over="ignore"):  # A point at infinity is far from everything, as it should be.
        points[:, :n_numbers] = (matrix[:, :n_numbers] - origin) * math.sqrt(gamma / math.log(2))
    if n_words:
        packed = np.packbits(matrix[:, n_numbers:] > 0, axis=1)
        points.view(np.uint8)[:, 4 * n_numbers : 4 * n_numbers + packed.shape[1]] = packed
    return points


def as_panels(points: Array) -> Array:
    panels = aligned((-(-len(points) // PANEL), points.shape[1], PANEL), np.float32)
    _transpose(points, panels)
    return panels


def work_of(points: Array) -> int:
    """The cost of the kernel between these points and one other, in multiplications."""
    return points.size + 16 * len(points)


def values(points: Array, panels: Array, metric: Metric) -> Array:
    """The kernel between each point and each place in the panels, their padding included."""
    found = aligned((len(points), len(panels) * PANEL), np.float32)
    _fill(points, panels, metric, found)
    return found


def sums(points: Array, terms: Terms, panels: Array, metric: Metric) -> Floats:
    """For each sum over the points, its value at each place in the panels."""
    n_sums = len(terms.starts) - 1
    found = np.zeros((len(panels), n_sums, PANEL))
    spare = aligned((_CHUNK, PANEL), np.float32), np.empty(n_sums, np.int64)
    starts, members, weights = map(read_only, terms)
    _sum_up(points, starts, members, weights, panels, metric, *spare, found)
    return found.transpose(0, 2, 1).reshape(-1, n_sums)


@kernel
def _transpose(points: Array, panels: Array) -> None:
    for place in range(len(panels) * PANEL):
        point, panel = points[min(place, len(points) - 1)], panels[place // PANEL]
        for axis in range(len(point)):
            panel[axis, unsigned(place % PANEL)] = point[axis]


@kernel
def _fill(points: Array, panels: Array, metric: Metric, found: Array) -> None:
    for index in range(len(panels)):
        _fill_panel(points, panels[index], metric, found, index * PANEL)


@kernel
def _sum_up(
    points: Array,
    starts: Ints,
    members: Ints,
    weights: Floats,
    panels: Array,
    metric: Metric,
    chunk: Array,
    next_terms: Ints,
    found: Floats,
) -> None:
    for index in range(len(panels)):
        for output in range(len(next_terms)):
            next_terms[output] = starts[output]
        for first in range(0, len(points), _CHUNK):
            _fill_panel(points[first : first + _CHUNK], panels[index], metric, chunk, 0)
            for output in range(len(next_terms)):
                term, stop, total = next_terms[output], starts[output + 1], found[index, output]
                if term < stop and members[term] < first + _CHUNK:
                    next_terms[output] = _add_terms(chunk, first, members, weights, term, stop, total)


@inline
def _add_terms(
    chunk: Array, first: int, members: Ints, weights: Floats, term: int, stop: int, total: Floats
) -> int:
    """Add, in float64, the terms whose points are in this chunk. Returns the next term."""
    a, b, c, d = load(total, 0), load(total, N_LANES), load(total, 2 * N_LANES), load(total, 3 * N_LANES)
    while term < stop and members[unsigned(term)] < first + len(chunk):
        start, weight = (members[unsigned(term)] - first) * PANEL, weights[unsigned(term)]
        a = multiply_add(load_wide(chunk, start), weight, a)
        b = multiply_add(load_wide(chunk, start + N_LANES), weight, b)
        c = multiply_add(load_wide(chunk, start + 2 * N_LANES), weight, c)
        d = multiply_add(load_wide(chunk, start + 3 * N_LANES), weight, d)
        term += 1
    store(total, 0, a)
    store(total, N_LANES, b)
    store(total, 2 * N_LANES, c)
    store(total, 3 * N_LANES, d)
    return term


@subroutine
def _fill_panel(points: Array, panel: Array, metric: Metric, found: Array, column: int) -> None:
    """Write the kernel between the points and a panel, from this column on."""
    n_tiled, zero = len(points) - len(points) % TILE, spread(np.float32(0))
    for row in range(0, n_tiled, TILE):
        p, q, r, s = points[row], points[row + 1], points[row + 2], points[row + 3]
        to_p = to_q = to_r = to_s = (zero, zero)
        for axis in range(metric.n_numbers):
            others = _across(panel, axis)
            to_p = _add_squares(to_p, others, p[unsigned(axis)])
            to_q = _add_squares(to_q, others, q[unsigned(axis)])
            to_r = _add_squares(to_r, others, r[unsigned(axis)])
            to_s = _add_squares(to_s, others, s[unsigned(axis)])
        for axis in range(metric.n_numbers, len(panel)):
            others = _across(panel, axis)
            to_p = _add_bits(to_p, others, p[unsigned(axis)], metric.unit)
            to_q = _add_bits(to_q, others, q[unsigned(axis)], metric.unit)
            to_r = _add_bits(to_r, others, r[unsigned(axis)], metric.unit)
            to_s = _add_bits(to_s, others, s[unsigned(axis)], metric.unit)
        _store_kernel(found[row], column, to_p)
        _store_kernel(found[row + 1], column, to_q)
        _store_kernel(found[row + 2], column, to_r)
        _store_kernel(found[row + 3], column, to_s)
    for row in range(n_tiled, len(points)):
        fill_one(points[row], panel, metric, found[row], column)


@inline
def fill_one(point: Array, panel: Array, metric: Metric, row: Array, column: int) -> None:
    """The same values to the last bit, for one point."""
    zero = spread(np.float32(0))
    distances = zero, zero
    for axis in range(metric.n_numbers):
        distances = _add_squares(distances, _across(panel, axis), point[unsigned(axis)])
    for axis in range(metric.n_numbers, len(panel)):
        distances = _add_bits(distances, _across(panel, axis), point[unsigned(axis)], metric.unit)
    _store_kernel(row, column, distances)


@inline
def _across(panel: Array, axis: int) -> Lanes:
    return load(panel, axis * PANEL), load(panel, axis * PANEL + N_SINGLES)


@inline
def _add_squares(totals: Lanes, others: Lanes, coordinate: float) -> Lanes:
    left, right = others[0] - coordinate, others[1] - coordinate
    return multiply_add(left, left, totals[0]), multiply_add(right, right, totals[1])


@inline
def _add_bits(totals: Lanes, others: Lanes, word: float, unit: float) -> Lanes:
    left, right = differing_bits(others[0], word), differing_bits(others[1], word)
    return multiply_add(left, unit, totals[0]), multiply_add(right, unit, totals[1])


@inline
def _store_kernel(row: Array, column: int, distances: Lanes) -> None:
    store(row, column, _halved(distances[0]))
    store(row, column + N_SINGLES, _halved(distances[1]))


@inline
def _halved(times: Lanes) -> Lanes:
    """2 ** -times, stopping short of the tiny numbers on which processors are slow."""
    times = min(times, _FARTHEST)
    minus_whole = _ROUNDER - times - _ROUNDER
    rest, series = times + minus_whole, spread(np.float32(_SERIES[0]))
    for power in range(1, len(_SERIES)):
        series = multiply_add(series, rest, _SERIES[power])
    return doubled(series, minus_whole)
