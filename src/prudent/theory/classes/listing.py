"""Finite classes that are made from other classes."""

import itertools
from collections.abc import Callable
from typing import Any

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError
from prudent.theory.checks import refuse_above
from prudent.theory.classes.base import Hypothesis, HypothesisClass, Labels
from prudent.theory.classes.finite import FiniteClass
from prudent.theory.reading import Point, Points
from prudent.theory.words import counted

MOST_LISTED = 2_000_000
_MOST_LABELLINGS = 50_000


class Computed(FiniteClass):
    """The list of a class that numbers its hypotheses, and works out their labels when asked."""

    def __init__(
        self,
        source: HypothesisClass,
        numbered: Callable[[int], Hypothesis],
        labels: Callable[[Ints, Points], Array],
        points: Callable[[], list[Point]],
    ) -> None:
        refuse_above(MOST_LISTED, source.size, "hypotheses", "Call on(points), or take a smaller class.")
        self.size, self.columns = int(source.size), source.columns
        self._source, self._numbered, self._labels, self._points = source, numbered, labels, points()

    def name_of(self, index: int) -> str:
        return repr(self._numbered(index))

    def hypothesis(self, index: int) -> Hypothesis:
        return self._numbered(index)

    def labels(self, members: Ints, points: Points) -> Array:
        return self._labels(members, points)

    def read_labels(self, labels: Labels) -> list[Any]:
        return self._source.read_labels(labels)


class _Restricted(FiniteClass):
    """Some hypotheses of another class, which reads the examples."""

    def __init__(self, source: HypothesisClass, hypotheses: list[Any], points: Points) -> None:
        super().__init__(hypotheses, points)
        self._source, self.columns = source, source.columns

    def read_labels(self, labels: Labels) -> list[Any]:
        return self._source.read_labels(labels)


def restricted(hypotheses: HypothesisClass, points: Points, at_most: int = _MOST_LABELLINGS) -> FiniteClass:
    """One hypothesis for each labelling of the points."""
    points = list(dict.fromkeys(points))
    found = list(itertools.islice(hypotheses.labellings(points), at_most + 1))
    if len(found) > at_most:
        most = counted(min(hypotheses.size, 2 ** len(points)), "labelling")
        raise InputError(
            f"That means going through up to {most}; the limit is {at_most:,}. Give fewer points."
        )
    return _Restricted(hypotheses, found, points)
