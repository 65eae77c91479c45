"""Euclidean neighbours in many dimensions, by a blocked matrix product that is never stored.

Since |q - p|²/2 = |q|²/2 - (q·p - |p|²/2), the nearest points are those that score highest on q·p - |p|²/2.
In float32 that is quick, but it cancels badly. So it only screens: scores are raised by as much as
rounding could have taken off, and each point that may be among the nearest is measured exactly.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned
from prudent.core.intrinsics import lowest_set_bit
from prudent.core.kernels import inline, kernel, subroutine, summing, unsigned
from prudent.core.lanes import N_SINGLES, Lanes, load, multiply_add, reaching, store
from prudent.learners.neighbors.heap import offer

# The scores of a tile of queries against a panel of points stay in twelve vector registers.
TILE = 6
_PANEL = 2 * N_SINGLES

_ROUNDING = 2.0**-24
_UNDERFLOW, _OVERFLOW = 1e-30, 1e30
_ROWS_FOR_CENTRE = 31


class Screen(NamedTuple):
    """It finds squared distances.

    Attributes:
        panels: The points, centred, scaled and rounded: panel by column by point.
    """

    points: Floats
    factors: Floats
    centre: Floats
    panels: Array

    @classmethod
    def build(cls, points: Floats, factors: Floats) -> "Screen":
        sample = np.sort(points[:_ROWS_FOR_CENTRE], axis=0)
        centre = sample[len(sample) // 2]  # Unlike the mean, it stays among the points when one is wild.
        return cls(points, factors, centre, _packed(points, factors, centre, _PANEL)[0])

    def search(self, queries: Floats, distances: Floats, places: Ints) -> None:
        tiles, halves = _packed(queries, self.factors, self.centre, TILE)
        bars = np.full(len(halves), np.nan, np.float32)  # Nothing passes for a slot without a query.
        bars[: len(queries)] = -np.inf
        rough = self.panels, tiles, halves, bars, np.empty(TILE * _PANEL, np.float32)
        _search(*rough, self.points, self.factors, queries, distances, places)


def _packed(rows: Floats, factors: Floats, centre: Floats, group: int) -> tuple[Array, Floats]:
    """Groups of rows, column by column, and a little under half of each row's squared length.

    A last column holds minus that half, from which the scores start.
    """
    packed = aligned((-(-len(rows) // group), len(factors) + 1, group), np.float32)
    halves = np.empty(len(packed) * group)
    packed[-1:] = 0
    _pack(rows, factors, centre, packed, halves)
    return packed, halves


@summing
def _squared_distance(point: Floats, query: Floats, factors: Floats) -> float:
    total = 0.0
    for column in range(len(factors)):
        gap = (point[column] - query[column]) * factors[column]
        total += gap * gap
    return total


@kernel
def _pack(rows: Floats, factors: Floats, centre: Floats, packed: Array, halves: Floats) -> None:
    width, group = len(factors), packed.shape[2]
    # A score is off by at most this share of |q|² + |p|², whatever the order of its additions.
    error = 2 * (width + 8) * _ROUNDING
    for index in range(len(packed)):
        cells, own = packed[index], rows[index * group : (index + 1) * group]
        for column in range(width):
            origin, factor = centre[column], factors[column]
            for slot in range(len(own)):
                cells[column, slot] = (own[slot, column] - origin) * factor
        for slot in range(len(own)):
            squared_length = _squared_distance(own[slot], centre, factors)
            half = squared_length * (0.5 - error) - _UNDERFLOW
            if not squared_length < _OVERFLOW:  # A row too large for float32 passes every screen.
                half, cells[:, slot] = -np.inf, 0
            halves[index * group + slot], cells[width, slot] = half, -half


@inline
def _added(scores: Lanes, cell: float, first: Lanes, second: Lanes) -> Lanes:
    return multiply_add(cell, first, scores[0]), multiply_add(cell, second, scores[1])


@inline
def _score(panel: Array, tile: Array) -> Lanes:
    """For each of the tile's queries, its scores on the two halves of the panel."""
    width = len(panel) - 1
    a = b = c = d = e = f = load(panel, width * _PANEL), load(panel, width * _PANEL + N_SINGLES)
    for column in range(width):
        first, second = load(panel, column * _PANEL), load(panel, column * _PANEL + N_SINGLES)
        cells = tile[column]
        a, b = _added(a, cells[0], first, second), _added(b, cells[1], first, second)
        c, d = _added(c, cells[2], first, second), _added(d, cells[3], first, second)
        e, f = _added(e, cells[4], first, second), _added(f, cells[5], first, second)
    return a, b, c, d, e, f


@kernel
def _search(
    panels: Array,
    tiles: Array,
    halves: Floats,
    bars: Array,
    scores: Array,
    points: Floats,
    factors: Floats,
    queries: Floats,
    distances: Floats,
    places: Ints,
) -> None:
    """A query's bar is the least score with which a point could still be among its nearest."""
    for panel in range(len(panels)):
        for tile in range(len(tiles)):
            found, hopeful = _score(panels[panel], tiles[tile]), 0
            for slot in range(TILE):
                best = max(found[slot][0], found[slot][1])
                hopeful |= (reaching(best, bars[tile * TILE + slot]) != 0) << slot
            if not hopeful:
                continue
            for slot in range(TILE):
                store(scores, slot * _PANEL, found[slot][0])
                store(scores, slot * _PANEL + N_SINGLES, found[slot][1])
            while hopeful:
                slot = lowest_set_bit(hopeful)
                query, own = tile * TILE + slot, scores[slot * _PANEL :]
                passed = reaching(load(own, 0), bars[query])
                passed |= reaching(load(own, N_SINGLES), bars[query]) << N_SINGLES
                _measure(passed, panel * _PANEL, points, factors, queries, query, distances, places)
                bars[query] = halves[query] - distances[query, 0] / 2
                hopeful &= hopeful - 1


@subroutine
def _measure(
    passed: int,
    first_place: int,
    points: Floats,
    factors: Floats,
    queries: Floats,
    query: int,
    distances: Floats,
    places: Ints,
) -> None:
    while passed:
        place = first_place + lowest_set_bit(passed)
        if place < len(points):
            distance = _squared_distance(points[unsigned(place)], queries[unsigned(query)], factors)
            offer(distances, places, query, distance, place)
        passed &= passed - 1
