"""The nearest rows found so far for one query, in a heap with the farthest on top.

Of two rows at the same distance, the one with the lower place is the nearer. So every way of
searching finds the same rows, in whatever order it meets them.
"""

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.kernels import inline, kernel, subroutine, unsigned


def empty_heaps(n_queries: int, k: int) -> tuple[Floats, Ints]:
    """Distances and places, with a row for each query."""
    return np.full((n_queries, k), np.inf), np.zeros((n_queries, k), np.int64)


@inline
def _is_nearer(distance: float, place: int, other_distance: float, other_place: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (place < other_place))


@inline
def offer(distances: Floats, places: Ints, query: int, distance: float, place: int) -> None:
    """Keep a row if it is nearer than the farthest that is kept."""
    if _is_nearer(distance, place, distances[query, 0], places[query, 0]):
        _replace_top(distances[query], places[query], distances.shape[1], distance, place)


@subroutine
def _replace_top(distances: Floats, places: Ints, size: int, distance: float, place: int) -> None:
    hole = 0
    while 2 * hole + 1 < size:
        left, right = unsigned(2 * hole + 1), unsigned(min(2 * hole + 2, size - 1))
        child = 2 * hole + 1 + _is_nearer(distances[left], places[left], distances[right], places[right])
        child_distance, child_place = distances[unsigned(child)], places[unsigned(child)]
        if not _is_nearer(distance, place, child_distance, child_place):
            break
        distances[unsigned(hole)], places[unsigned(hole)] = child_distance, child_place
        hole = child
    distances[unsigned(hole)], places[unsigned(hole)] = distance, place


@kernel
def sort_heaps(distances: Floats, places: Ints) -> None:
    """Put each query's nearest row first."""
    for query in range(len(distances)):
        far, where = distances[query], places[query]
        for last in range(len(far) - 1, 0, -1):
            distance, place = far[last], where[last]
            far[last], where[last] = far[0], where[0]
            _replace_top(far, where, last, distance, place)
