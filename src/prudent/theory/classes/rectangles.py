"""Axis-aligned rectangles, and their kin on a line: intervals and thresholds."""

import copy
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import ge, le
from typing import Self

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.learners.rectangles.runs import best_run
from prudent.theory.checks import as_count
from prudent.theory.classes.base import Hypothesis, Labels
from prudent.theory.classes.closed import ClosedClass, Region
from prudent.theory.reading import Point, Points, coordinates
from prudent.theory.words import counted, shown

_MOST_SLABS = 500_000


@dataclass(frozen=True, repr=False)
class Rectangle(Region):
    """The points from `low` to `high` on each axis. The sides count unless it `is_open`, as in G."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    is_open: bool = False
    columns: tuple[str, ...] | None = field(default=None, compare=False)

    @property
    def is_empty(self) -> bool:
        return not all(map(le, self.low, self.high))

    def contains(self, points: Points | Array) -> Array:
        values, before = coordinates(points, len(self.low)), np.less if self.is_open else np.less_equal
        inside = np.ones(len(values), bool)
        for low, cells, high in zip(self.low, values.T, self.high, strict=True):
            inside &= before(low, cells) & before(cells, high)
        return inside

    def covers(self, other: "Rectangle") -> bool:
        if other.is_empty or other.is_open or not self.is_open:
            return other.is_empty or (
                all(map(le, self.low, other.low)) and all(map(ge, self.high, other.high))
            )
        sides = zip(self.low, other.low, other.high, self.high, strict=True)
        return all(low < first and (last < high or high == math.inf) for low, first, last, high in sides)

    def __repr__(self) -> str:
        if self.is_empty:
            return "nothing"
        names = ["x"] if len(self.low) == 1 else [f"x{axis}" for axis in range(len(self.low))]
        conditions = map(self._condition, self.columns or names, self.low, self.high)
        return " and ".join(filter(None, conditions)) or "everything"

    def _condition(self, name: str, low: float, high: float) -> str:
        below, above = ("<", ">") if self.is_open else ("<=", ">=")
        if low == high:
            return f"{name} = {shown(low)}"
        if high == math.inf:
            return "" if low == -math.inf else f"{name} {above} {shown(low)}"
        return f"{f'{shown(low)} {below} ' * (low > -math.inf)}{name} {below} {shown(high)}"


class Rectangles(ClosedClass[Rectangle]):
    """Axis-aligned rectangles, positive inside. A side may be open or closed, or at infinity.

    >>> Rectangles(2).consistent([(1, 1), (3, 2), (5, 5)], [True, True, False])
    1 <= x0 <= 3 and 1 <= x1 <= 2
    """

    def __init__(self, dimensions: int = 2) -> None:
        self.dimensions = as_count("dimensions", dimensions)
        # Of any 2d + 1 points, one is not needed for the tightest rectangle, and can't be left out alone.
        self.known_vc_dimension = 2 * self.dimensions

    @property
    def name(self) -> str:
        return f"rectangles in {counted(self.dimensions, 'dimension')}"

    def for_columns(self, columns: tuple[str, ...] | None) -> Self:
        if columns is None or any(map(str.isdigit, columns)):  # A number as a name would read as a side.
            return self
        named = copy.copy(self)
        named.columns = columns
        return named

    def tightest(self, positives: Points | Array) -> Rectangle:
        values = coordinates(positives, self.dimensions)
        return self._rectangle(values.min(axis=0, initial=np.inf), values.max(axis=0, initial=-np.inf))

    def widest(self) -> Rectangle:
        far = np.full(self.dimensions, np.inf)
        return self._rectangle(-far, far, is_open=True)

    def narrowed(self, hypothesis: Rectangle, negative: Point) -> Iterator[Rectangle]:
        low, high = hypothesis.low, hypothesis.high
        for axis, cut in enumerate(coordinates([negative], self.dimensions)[0].tolist()):
            yield replace(hypothesis, low=(*low[:axis], cut, *low[axis + 1 :]))
            yield replace(hypothesis, high=(*high[:axis], cut, *high[axis + 1 :]))

    def nearest_first(self, negatives: Points, specific: Rectangle) -> Points:
        values = coordinates(negatives, self.dimensions)
        gaps = np.maximum(specific.low - values, values - specific.high).clip(min=0).sum(axis=1)
        return [negatives[place] for place in gaps.argsort(kind="stable")]

    def labellings(self, points: Points) -> Iterator[Hypothesis]:
        """Narrow each set of points to each slab of the next axis, and keep the sets that differ."""
        values = coordinates(points, self.dimensions)

        def subsets(inside: Array, axis: int) -> Iterator[Array]:
            if axis == self.dimensions:
                yield inside
                return
            cells = values[:, axis]
            for low, high in itertools.combinations_with_replacement(np.unique(cells[inside]), 2):
                narrower = inside & (low <= cells) & (cells <= high)
                if (key := (axis, np.packbits(narrower).tobytes())) not in seen:
                    seen.add(key)
                    yield from subsets(narrower, axis + 1)

        seen: set[tuple[int, bytes]] = set()
        yield self.tightest([])
        yield from (self.tightest(values[inside]) for inside in subsets(np.ones(len(values), bool), 0))

    def least_wrong(self, points: Points, labels: Labels) -> Hypothesis:
        """Try every slab between positives on all axes but the last, and take the best run along that."""
        values, gains = coordinates(points, self.dimensions), np.where(labels, 1.0, -1.0)
        sides = [np.unique(column[gains > 0]) for column in values.T[:-1]]
        n_slabs = math.prod(math.comb(len(side) + 1, 2) for side in sides)
        if n_slabs > _MOST_SLABS or self.consistent(points, labels) is not None:
            return super().least_wrong(points, labels)
        order = values[:, -1].argsort()
        values, gains = values[order], gains[order]
        places = np.unique(values[:, -1], return_inverse=True)[1]
        most, best = 0.0, np.zeros(len(values), bool)
        for slab in itertools.product(*(itertools.combinations_with_replacement(side, 2) for side in sides)):
            inside = np.ones(len(values), bool)
            for column, (low, high) in zip(values.T, slab, strict=False):
                inside &= (low <= column) & (column <= high)
            gain, first, last = best_run(np.bincount(places, gains * inside))
            if gain > most:
                most, best = gain, inside & (first <= places) & (places <= last)
        return self.tightest(values[best & (gains > 0)])

    def draw(self, points: Points, labels: Labels, random: np.random.Generator) -> Rectangle | None:
        """Start from S, and move each side in turn a random part of the way to the first negative."""
        if (drawn := self.consistent(points, labels)) is None:
            return None
        values = coordinates(points, self.dimensions)
        negatives, reach = values[~np.array(labels, bool)], np.ptp(values, axis=0) if points else 0
        if drawn.is_empty:
            drawn = self.tightest(self._near(points, random)[:1])
        # Lows are negated, so that every side moves up.
        sides, beyond = np.r_[np.negative(drawn.low), drawn.high], np.c_[-negatives, negatives]
        reach = np.resize(np.where(reach, reach, 1), len(sides))
        for side in random.permutation(len(sides)):
            in_the_way = np.delete(beyond <= sides, side, axis=1).all(axis=1)
            room = (beyond[in_the_way, side] - sides[side]).min(initial=reach[side])
            sides[side] += room * random.random()
        moved = self._rectangle(-sides[: self.dimensions], sides[self.dimensions :])
        return self.consistent(points, labels) if moved.contains(negatives).any() else moved

    def trial_points(self, n_points: int, random: np.random.Generator) -> list[Point]:
        """A point on each side of each axis, while there are any left."""
        tips = np.kron(np.eye(self.dimensions), [[1], [-1]]) + 0.0
        return (self._as_points(tips) + super().trial_points(n_points, random))[:n_points]

    def _rectangle(self, low: Floats, high: Floats, is_open: bool = False) -> Rectangle:
        return Rectangle(tuple(low.tolist()), tuple(high.tolist()), is_open, self.columns)


class Intervals(Rectangles):
    """Intervals of a line, positive inside.

    >>> Intervals().consistent([1, 4, 6, 9], [False, True, True, False])
    4 <= x <= 6
    """

    def __init__(self) -> None:
        super().__init__(dimensions=1)

    @property
    def name(self) -> str:
        return "intervals"


class Thresholds(Rectangles):
    """Points of a line from some threshold up.

    >>> Thresholds().consistent([1, 4, 6], [False, True, True])
    x >= 4
    """

    def __init__(self) -> None:
        super().__init__(dimensions=1)
        self.known_vc_dimension = 1  # Of two points, the lower can't be positive alone.

    @property
    def name(self) -> str:
        return "thresholds"

    def tightest(self, positives: Points | Array) -> Rectangle:
        interval = super().tightest(positives)
        return interval if interval.is_empty else replace(interval, high=(math.inf,))

    def narrowed(self, hypothesis: Rectangle, negative: Point) -> Iterator[Rectangle]:
        return itertools.islice(super().narrowed(hypothesis, negative), 1)

    def labellings(self, points: Points) -> Iterator[Hypothesis]:
        cuts = np.unique(coordinates(points, 1))
        return (self.tightest(cuts[place : place + 1]) for place in range(len(cuts) + 1))

    def least_wrong(self, points: Points, labels: Labels) -> Rectangle:
        cuts, places = np.unique(coordinates(points, 1)[:, 0], return_inverse=True)
        gains = np.bincount(places, np.where(labels, 1.0, -1.0), len(cuts) + 1)
        return self.tightest(cuts[gains[::-1].cumsum()[::-1].argmax() :])

    def draw(self, points: Points, labels: Labels, random: np.random.Generator) -> Rectangle | None:
        if (specific := self.consistent(points, labels)) is None:
            return None
        values = coordinates(points, 1)[:, 0]
        low, high = values[~np.array(labels, bool)].max(initial=-np.inf), specific.low[0]
        reach = (np.ptp(values) if points else 0) or 1
        low = low if low > -np.inf else min(high, values.max(initial=0)) - reach
        threshold = random.uniform(low, min(high, low + reach))
        return self.tightest([threshold]) if threshold > low else specific
