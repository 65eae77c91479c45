"""Searches that measure the distance to every row."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.kernels import kernel, summing, unsigned
from prudent.learners.neighbors.heap import offer

_ROWS_PER_BLOCK = 256  # Every query meets a block while that is in the cache.


class ManhattanScan(NamedTuple):
    points: Floats
    factors: Floats

    def search(self, queries: Floats, distances: Floats, places: Ints) -> None:
        _scan_manhattan(self.points, self.factors, queries, distances, places)


class GowerScan(NamedTuple):
    """The weighted mean, over the features that both rows have, of a mismatch or a share of the range.

    Two rows with no feature in common are at distance 1.
    """

    columns: Floats
    is_category: Array
    per_range: Floats
    weights: Floats

    @classmethod
    def build(cls, values: Floats, n_levels: Ints, weights: Floats) -> "GowerScan":
        ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
        per_range = np.divide(1, ranges, out=np.zeros(len(ranges)), where=ranges > 1e-300)
        return cls(np.ascontiguousarray(values.T), n_levels > 0, per_range, weights)

    def search(self, queries: Floats, distances: Floats, places: Ints) -> None:
        sums, shared = np.empty((2, _ROWS_PER_BLOCK))
        _scan_gower(*self, queries, sums, shared, distances, places)


class FunctionScan(NamedTuple):
    """The user's own distance, on rows that are centred and scaled."""

    function: Callable[[Floats, Floats], Any]
    points: Floats
    centres: Floats
    factors: Floats

    def search(self, queries: Floats, distances: Floats, places: Ints) -> None:
        rows = (self.points - self.centres) * self.factors
        for index, query in enumerate((queries - self.centres) * self.factors):
            found = np.fromiter((self.function(query, row) for row in rows), np.float64, len(rows))
            if (is_wrong := ~(np.isfinite(found) & (found >= 0))).any():
                raise InputError(f"metric must give a finite distance, 0 or more, not {found[is_wrong][0]}.")
            farthest_first = found.argsort(kind="stable")[distances.shape[1] - 1 :: -1]  # That is a heap.
            distances[index], places[index] = found[farthest_first], farthest_first


@summing
def _manhattan(point: Floats, query: Floats, factors: Floats) -> float:
    total = 0.0
    for column in range(len(factors)):
        total += abs(point[column] - query[column]) * factors[column]
    return total


@kernel
def _scan_manhattan(
    points: Floats, factors: Floats, queries: Floats, distances: Floats, places: Ints
) -> None:
    for start in range(0, len(points), _ROWS_PER_BLOCK):
        for query in range(len(queries)):
            for place in range(start, min(start + _ROWS_PER_BLOCK, len(points))):
                distance = _manhattan(points[unsigned(place)], queries[query], factors)
                offer(distances, places, query, distance, place)


@kernel
def _scan_gower(
    columns: Floats,
    is_category: Array,
    per_range: Floats,
    weights: Floats,
    queries: Floats,
    sums: Floats,
    shared: Floats,
    distances: Floats,
    places: Ints,
) -> None:
    for start in range(0, columns.shape[1], _ROWS_PER_BLOCK):
        size = min(_ROWS_PER_BLOCK, columns.shape[1] - start)
        for query in range(len(queries)):
            sums[:], shared[:] = 0, 0
            for feature in range(len(columns)):
                cells, own = columns[feature, start:], queries[query, feature]
                factor, most = (1.0, 1.0) if is_category[feature] else (per_range[feature], np.inf)
                for row in range(size):
                    gap = abs(cells[row] - own)
                    sums[row] += 0.0 if np.isnan(gap) else weights[feature] * min(gap * factor, most)
                    shared[row] += 0.0 if np.isnan(gap) else weights[feature]
            for row in range(size):
                offer(distances, places, query, sums[row] / shared[row] if shared[row] else 1.0, start + row)
