"""A k-d tree: in few dimensions, a query needs to look into only a few of its boxes.

The tree is complete, so it needs no pointers: the children of node i are 2i and 2i + 1, and the root is 1.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.intrinsics import bits_of, lowest_set_bit
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.lanes import N_LANES, load, reaching, spread, store
from prudent.learners.neighbors.heap import offer

_LARGEST_LEAF = 4 * N_LANES
_ROWS_SAMPLED = 16
_MOST_DEPTH = 64
_FAR = 1e300
_LOW, _HIGH = 0, 1


class KDTree(NamedTuple):
    """It finds squared Euclidean distances, or else Manhattan ones.

    Attributes:
        leaves: For each leaf, its points column by column. Slots left over hold NaN.
        members: For each slot of each leaf, the point's place.
        boxes: For each node, the low and the high corner of its points.
    """

    leaves: Floats
    members: Ints
    boxes: Floats
    factors: Floats
    is_squared: bool

    @classmethod
    def build(cls, points: Floats, factors: Floats, is_squared: bool, deadline: Deadline) -> "KDTree":
        n_points, width = points.shape
        depth = ((n_points - 1) // _LARGEST_LEAF).bit_length()
        leaf_size = -(-n_points // (N_LANES << depth)) * N_LANES
        # A key is a coordinate with the point's place in its low bits, so NumPy moves both at once.
        keys = np.arange(leaf_size << depth)
        place_bits = (1 << len(keys).bit_length()) - 1
        for level in range(depth):
            deadline.check()
            nodes = keys.reshape(1 << level, -1)
            _key_by_widest_column(points, factors, place_bits, nodes)
            nodes.view(np.float64).partition(nodes.shape[1] // 2, axis=1)
        members = (keys & place_bits).reshape(-1, leaf_size)
        leaves, boxes = np.empty((len(members), width, leaf_size)), np.empty((2 * len(members), 2, width))
        _fill(points, members, leaves, boxes)
        return cls(leaves, members, boxes, factors, is_squared)

    def search(self, queries: Floats, distances: Floats, places: Ints) -> None:
        stack = np.empty(_MOST_DEPTH, np.int64), np.empty(_MOST_DEPTH)
        _search(*self, queries, *stack, np.empty(_LARGEST_LEAF), distances, places)


@kernel
def _key_by_widest_column(points: Floats, factors: Floats, place_bits: int, nodes: Ints) -> None:
    """Rough keys will do: the boxes are measured afterwards, so any split gives exact answers."""
    last = len(points) - 1
    for node in range(len(nodes)):
        keys, widest, widest_range, origin = nodes[node], 0, -1.0, 0.0
        for column in range(len(factors)):
            low, high = np.inf, -np.inf
            for slot in range(0, len(keys), len(keys) // _ROWS_SAMPLED):
                cell = points[unsigned(min(keys[unsigned(slot)] & place_bits, last)), column]
                low, high = min(low, cell), max(high, cell)
            if (high - low) * factors[column] > widest_range:
                widest, widest_range, origin = column, (high - low) * factors[column], low
        for slot in range(len(keys)):
            place = keys[slot] & place_bits
            offset = points[unsigned(place), unsigned(widest)] - origin if place <= last else _FAR
            # A key that is no ordinary number might not survive being moved as a float.
            offset = max(-_FAR, min(offset + 1 / _FAR, _FAR))
            keys[slot] = bits_of(offset) & ~place_bits | place


@kernel
def _fill(points: Floats, members: Ints, leaves: Floats, boxes: Floats) -> None:
    n_leaves, width, leaf_size = leaves.shape
    for leaf in range(n_leaves):
        for column in range(width):
            low, high = np.inf, -np.inf
            for slot in range(leaf_size):
                place, cell = members[leaf, slot], np.nan
                if place < len(points):
                    cell = points[unsigned(place), column]
                    low, high = min(low, cell), max(high, cell)
                leaves[leaf, column, slot] = cell
            boxes[n_leaves + leaf, _LOW, column], boxes[n_leaves + leaf, _HIGH, column] = low, high
    for node in range(n_leaves - 1, 0, -1):
        left, right = boxes[2 * node], boxes[2 * node + 1]
        for column in range(width):
            boxes[node, _LOW, column] = min(left[_LOW, column], right[_LOW, column])
            boxes[node, _HIGH, column] = max(left[_HIGH, column], right[_HIGH, column])


@inline
def _distance_to_box(boxes: Floats, node: int, query: Floats, factors: Floats, is_squared: bool) -> float:
    """It is rounded step by step as a point's distance is, so it is never more than that of one inside."""
    total, box = 0.0, boxes[unsigned(node)]
    for column in range(len(factors)):
        cell = query[column]
        gap = (cell - min(max(cell, box[_LOW, column]), box[_HIGH, column])) * factors[column]
        total += gap * gap if is_squared else abs(gap)
    return total


@inline
def _measure_leaf(
    leaf: Floats, query: Floats, factors: Floats, is_squared: bool, reach: float, measured: Floats
) -> int:
    """Write the distances to `measured`, and return a bit for each that is within reach."""
    within, leaf_size = 0, leaf.shape[1]
    for slot in range(0, leaf_size, N_LANES):
        totals = spread(0.0)
        for column in range(len(factors)):
            gaps = (query[column] - load(leaf, column * leaf_size + slot)) * factors[column]
            totals += gaps * gaps if is_squared else max(gaps, 0.0 - gaps)
        store(measured, slot, totals)
        within |= reaching(0.0 - totals, -reach) << slot
    return within


@kernel
def _search(
    leaves: Floats,
    members: Ints,
    boxes: Floats,
    factors: Floats,
    is_squared: bool,
    queries: Floats,
    waiting: Ints,
    bounds: Floats,
    measured: Floats,
    distances: Floats,
    places: Ints,
) -> None:
    """Go down to the nearer child each time, and come back for the other if it is still within reach."""
    for index in range(len(queries)):
        query = queries[index]
        waiting[0], bounds[0], n_waiting = 1, 0.0, 1
        while n_waiting:
            n_waiting -= 1
            node, bound = waiting[unsigned(n_waiting)], bounds[unsigned(n_waiting)]
            reach = distances[index, 0]
            while bound <= reach and node < len(leaves):
                left = _distance_to_box(boxes, 2 * node, query, factors, is_squared)
                right = _distance_to_box(boxes, 2 * node + 1, query, factors, is_squared)
                node, bound = 2 * node + (right < left), right if right < left else left
                waiting[unsigned(n_waiting)] = node ^ 1
                bounds[unsigned(n_waiting)] = left if right < left else right
                n_waiting += 1
            if bound <= reach:
                leaf = unsigned(node - len(leaves))
                within = _measure_leaf(leaves[leaf], query, factors, is_squared, reach, measured)
                while within:
                    slot = unsigned(lowest_set_bit(within))
                    offer(distances, places, index, measured[slot], members[leaf, slot])
                    within &= within - 1
