"""Conjunctions: each attribute must have a certain value, or may have any."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError
from prudent.theory.checks import as_count, refuse_above
from prudent.theory.classes.base import Hypothesis, Labels
from prudent.theory.classes.closed import ClosedClass, Region
from prudent.theory.classes.finite import FiniteClass
from prudent.theory.classes.listing import MOST_LISTED, Computed
from prudent.theory.reading import Point, Points, read_points
from prudent.theory.words import counted, listed, shown

ANY = -1
_MOST_ATTRIBUTES = 100_000
_MOST_POINTS = 100_000


@dataclass(frozen=True, repr=False)
class Conjunction(Region):
    """For each attribute, the place of the value that it must have, or ANY. None contains nothing."""

    wanted: tuple[int, ...] | None
    space: "Conjunctions" = field(compare=False)

    @property
    def columns(self) -> tuple[str, ...] | None:
        return self.space.columns

    @property
    def conditions(self) -> dict[str, Any] | None:
        """The value that each attribute must have. None if no point satisfies it."""
        if self.wanted is None:
            return None
        attributes = zip(self.space.attributes.items(), self.wanted, strict=True)
        return {name: values[place] for (name, values), place in attributes if place != ANY}

    def contains(self, points: Points | Array) -> Array:
        codes = self.space.codes(points)
        if self.wanted is None:
            return np.zeros(len(codes), bool)
        return np.asarray(((codes == self.wanted) | np.equal(self.wanted, ANY)).all(axis=1))

    def covers(self, other: "Conjunction") -> bool:
        if self.wanted is None or other.wanted is None:
            return other.wanted is None
        return all(mine in (ANY, theirs) for mine, theirs in zip(self.wanted, other.wanted, strict=True))

    def __repr__(self) -> str:
        if self.conditions is None:
            return "nothing"
        if self.space.columns is None:
            terms = [name if value else f"not {name}" for name, value in self.conditions.items()]
        else:
            terms = [f"{name} = {shown(value)}" for name, value in self.conditions.items()]
        return " and ".join(terms) or "everything"


class Conjunctions(ClosedClass[Conjunction]):
    """Conjunctions over so many bits, or over attributes given as a dict of their values.

    >>> Conjunctions(3).consistent([(1, 0, 0), (1, 1, 0), (0, 1, 0)], [True, True, False])
    x0 and not x2
    >>> Conjunctions({"sky": ["sun", "cloud", "rain"], "wind": ["weak", "strong"]}).size
    13
    """

    def __init__(self, attributes: int | Mapping[str, Iterable[Any]]) -> None:
        if isinstance(attributes, Mapping):
            self.attributes = {str(name): [*dict.fromkeys(read_points(v))] for name, v in attributes.items()}
            self.columns = tuple(self.attributes)
        else:
            refuse_above(_MOST_ATTRIBUTES, as_count("attributes", attributes), "attributes", "Give fewer.")
            self.attributes = {f"x{place}": [0, 1] for place in range(int(attributes))}
        self._places = [{value: at for at, value in enumerate(values)} for values in self.attributes.values()]
        self._n_values = [len(places) for places in self._places]
        if min(self._n_values, default=0) < 2:
            raise InputError("A conjunction needs attributes, and each needs two values or more.")
        self.dimensions = len(self.attributes)
        self.size = 1 + math.prod(n_values + 1 for n_values in self._n_values)
        # To be left out alone, each of three or more points needs an attribute of its own.
        self.known_vc_dimension = max(self.dimensions, 2)

    @property
    def name(self) -> str:
        return f"conjunctions of {counted(self.dimensions, 'attribute')}"

    def codes(self, points: Points | Array) -> Ints:
        """Points by attributes: the place of each value."""
        is_matrix = isinstance(points, np.ndarray) and points.shape[1:] == (self.dimensions,)
        if is_matrix and self.columns is None and (np.equal(points, 0) | np.equal(points, 1)).all():
            return np.asarray(points, np.int64)  # A bit is its own place.
        rows = [self._code(point) for point in points]
        return np.array(rows, dtype=np.int64).reshape(len(rows), self.dimensions)

    def tightest(self, positives: Points) -> Conjunction:
        """Find-S: start from the first positive, and drop each condition that another breaks."""
        if not len(codes := self.codes(positives)):
            return Conjunction(None, self)
        return self._conjunction(np.where((codes == codes[0]).all(axis=0), codes[0], ANY))

    def widest(self) -> Conjunction:
        return Conjunction((ANY,) * self.dimensions, self)

    def narrowed(self, hypothesis: Conjunction, negative: Point) -> Iterator[Conjunction]:
        wanted = hypothesis.wanted or ()
        for attribute, refused in enumerate(self._code(negative)):
            for value in range(self._n_values[attribute]):
                if wanted[attribute] == ANY and value != refused:
                    yield Conjunction((*wanted[:attribute], value, *wanted[attribute + 1 :]), self)
        yield Conjunction(None, self)

    def count(self, points: Points, labels: Labels) -> float:
        """Count the subsets of S's conditions that leave out every negative, one condition at a time."""
        specific = self.find_s(points, labels)
        codes = self.codes([point for point, label in zip(points, labels, strict=True) if not label])
        if specific.wanted is None:
            choices = [range(n_values) for n_values in self._n_values]
        else:
            choices = [range(max(value, 0), value + 1) for value in specific.wanted]
        ways = Counter({frozenset(range(len(codes))): 1})  # By the negatives that are still inside.
        for column, values in zip(codes.T, choices, strict=True):
            passing = [frozenset(np.flatnonzero(column == value).tolist()) for value in values]
            for (inside, n_ways), passed in itertools.product(list(ways.items()), passing):
                ways[inside & passed] += n_ways
            refuse_above(_MOST_POINTS, len(ways), "sets of negatives or more", "Give more positive examples.")
        return ways[frozenset()] + (specific.wanted is None)

    def least_wrong(self, points: Points, labels: Labels) -> Hypothesis:
        if self.size * len(points) <= 10 * MOST_LISTED and self.size <= MOST_LISTED:
            return self.listed().least_wrong(points, labels)
        return super().least_wrong(points, labels)

    def draw(self, points: Points, labels: Labels, random: np.random.Generator) -> Hypothesis | None:
        """Evenly if the class can be listed. Otherwise, drop conditions of S at random while they may go."""
        if self.size <= MOST_LISTED:
            return self.listed().draw(points, labels, random)
        if (drawn := self.consistent(points, labels)) is None or drawn.wanted is None:
            return drawn
        wanted, codes = np.array(drawn.wanted), self.codes(points)[~np.array(labels, bool)]
        breaks = (codes != wanted) & (wanted != ANY)
        for attribute in random.permutation(self.dimensions):
            if random.integers(2) and (breaks.sum(axis=1) > breaks[:, attribute]).all():
                wanted[attribute], breaks[:, attribute] = ANY, False
        return self._conjunction(wanted)

    def listed(self) -> FiniteClass:
        return Computed(self, self._numbered, self._labels, self._all_points)

    def trial_points(self, n_points: int, random: np.random.Generator) -> list[Point]:
        """Points that differ from a common one in one attribute each, and then any."""
        codes = np.r_[
            np.eye(min(n_points, self.dimensions), self.dimensions, dtype=int), [[0] * self.dimensions]
        ]
        codes = np.r_[codes, random.integers(self._n_values, size=(n_points, self.dimensions))][:n_points]
        return [tuple(map(list.__getitem__, self.attributes.values(), row)) for row in codes.tolist()]

    def _code(self, point: Point) -> list[int]:
        cells = point if isinstance(point, tuple | list | np.ndarray) else (point,)
        if len(cells) != self.dimensions:
            raise InputError(f"Each point needs {counted(self.dimensions, 'value')}, unlike {shown(point)}.")
        for (name, values), places, cell in zip(self.attributes.items(), self._places, cells, strict=True):
            if cell not in places:
                raise InputError(f"{name} can't be {cell!r}. Its values are {listed(values)}.")
        return list(map(dict.__getitem__, self._places, cells))

    def _conjunction(self, wanted: Array) -> Conjunction:
        return Conjunction(tuple(wanted.tolist()), self)

    def _wanted_by(self, members: Ints) -> Ints:
        """Hypotheses are numbered with a digit for each attribute. The last contains nothing."""
        shape = [n_values + 1 for n_values in self._n_values]
        return np.column_stack(np.unravel_index(members % (int(self.size) - 1), shape)) - 1

    def _numbered(self, index: int) -> Conjunction:
        is_last = index == self.size - 1
        return (
            Conjunction(None, self) if is_last else self._conjunction(self._wanted_by(np.array([index]))[0])
        )

    def _labels(self, members: Ints, points: Points) -> Array:
        inside = np.repeat((members < self.size - 1)[:, None], len(points), axis=1)
        for wanted, cells in zip(self._wanted_by(members).T, self.codes(points).T, strict=True):
            inside &= (wanted[:, None] == cells) | (wanted == ANY)[:, None]
        return inside

    def _all_points(self) -> list[Point]:
        return list(itertools.product(*self.attributes.values()))
