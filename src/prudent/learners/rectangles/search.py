"""The rows of a class that its rectangle should enclose.

With no noise that is all of them. Otherwise, finding the least wrong rectangle is NP-hard, so this search
redraws one column's sides at a time, as well as can be done with the others fixed, until none improves.
It starts once from all the rows, and once from the middle of the class.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.learners.rectangles.runs import best_run

_MOST_SWEEPS = 20


class Axis(NamedTuple):
    """A column as each row's place among its distinct values. A blank has the last place."""

    places: Ints
    n_places: int
    is_ordered: bool

    @staticmethod
    def of(cells: Floats, n_levels: int) -> "Axis":
        distinct, places = np.unique(cells, return_inverse=True)
        return Axis(places, len(distinct) + (not np.isnan(distinct[-1])), not n_levels)

    def best_places(self, gains: Floats) -> tuple[float, Array]:
        """The most to be gained, and the places to let in: a run of numbers, or any levels or blanks."""
        by_place = np.bincount(self.places, gains, self.n_places)
        allowed: Array = by_place >= 0
        if not self.is_ordered or self.n_places == 1:
            return float(by_place[allowed].sum()), allowed
        gain, first, last = best_run(by_place[:-1])
        allowed[:-1] = False
        allowed[first : last + 1] = True
        return gain + max(0.0, by_place[-1]), allowed

    def middle_places(self, weights: Floats, trimmed: float) -> Array:
        """All but the numbers in each tail that holds this share of the weight."""
        allowed = np.ones(self.n_places, bool)
        if self.is_ordered and self.n_places > 1:
            by_place = np.bincount(self.places, weights, self.n_places)[:-1]
            tail = trimmed * by_place.sum()
            allowed[:-1] = (by_place.cumsum() > tail) & (by_place[::-1].cumsum()[::-1] > tail)
        return allowed


def least_wrong_rows(axes: list[Axis], gains: Floats, deadline: Deadline) -> Array:
    """Which rows to enclose. Each gains its weight if it is of the class, and loses it if not."""
    weights, trimmed = gains.clip(min=0), 1 / (2 + len(axes))
    everything = np.zeros((len(axes), len(gains)), bool)
    middle = np.array([~axis.middle_places(weights, trimmed)[axis.places] for axis in axes])
    ends = (_climb(axes, gains, start.reshape(everything.shape), deadline) for start in (everything, middle))
    return np.asarray(max(ends, key=lambda inside: gains[inside].sum()) & (gains > 0))


def _climb(axes: list[Axis], gains: Floats, shut_out: Array, deadline: Deadline) -> Array:
    """The rows inside, once no column can do better. `shut_out` starts with the rows that each keeps out."""
    rounding, n_against = 1e-12 * np.abs(gains).sum(), shut_out.sum(axis=0, dtype=np.int32)
    reached = gains[n_against == 0].sum()

    def redrawn(column: int) -> tuple[float, Array]:
        deadline.check()
        return axes[column].best_places(gains * (n_against == shut_out[column]))

    for _ in range(_MOST_SWEEPS):
        promises = np.array([redrawn(column)[0] for column in range(len(axes))])
        if not (n_promising := np.count_nonzero(promises > reached + rounding)):
            break
        # The most telling columns go first, so that the others don't cut by chance.
        for column in np.argsort(-promises, kind="stable")[:n_promising]:
            gain, allowed = redrawn(column)
            if gain > reached + rounding:
                n_against -= shut_out[column]
                shut_out[column], reached = ~allowed[axes[column].places], gain
                n_against += shut_out[column]
    return np.asarray(n_against == 0)
