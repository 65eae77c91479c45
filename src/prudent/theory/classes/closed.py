"""Classes that have one tightest hypothesis around any points, as rectangles and conjunctions do.

Their version space is all that lies between two boundaries: S, which is that tightest hypothesis, and G.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

from prudent.theory.checks import refuse_above
from prudent.theory.classes.base import Concept, Hypothesis, HypothesisClass, Labels
from prudent.theory.reading import Point, Points

_MOST_GENERAL = 2_000


class Region(Concept):
    """A concept that can be compared with others of its kind."""

    @abstractmethod
    def covers(self, other: Self) -> bool:
        """Whether it is at least as general."""


R = TypeVar("R", bound=Region)


class ClosedClass(HypothesisClass, Generic[R]):
    """A class that is closed under intersection."""

    @abstractmethod
    def tightest(self, positives: Points) -> R:
        """The least hypothesis that contains the points."""

    @abstractmethod
    def widest(self) -> R:
        """The hypothesis that contains everything."""

    @abstractmethod
    def narrowed(self, hypothesis: R, negative: Point) -> Iterator[R]:
        """The greatest hypotheses within this one that leave the point out."""

    def find_s(self, points: Points, labels: Labels) -> R:
        return self.tightest(_labelled(True, points, labels))

    def consistent(self, points: Points, labels: Labels) -> R | None:
        specific = self.find_s(points, labels)
        return None if specific.contains(_labelled(False, points, labels)).any() else specific

    def most_specific(self, points: Points, labels: Labels) -> list[Hypothesis]:
        specific = self.consistent(points, labels)
        return [] if specific is None else [specific]

    def most_general(self, points: Points, labels: Labels) -> list[Hypothesis]:
        """Candidate elimination. The positives go first, since knowing S keeps G small."""
        if (specific := self.consistent(points, labels)) is None:
            return []
        general, negatives = [self.widest()], _labelled(False, points, labels)
        for negative in self.nearest_first(negatives, specific):
            wrong = [hypothesis for hypothesis in general if hypothesis(negative)]
            general = [hypothesis for hypothesis in general if hypothesis not in wrong]
            narrower = {
                new: None for old in wrong for new in self.narrowed(old, negative) if new.covers(specific)
            }
            candidates = [*general, *narrower]
            refuse_above(
                _MOST_GENERAL, len(candidates), "members of G or more", "Give more positive examples."
            )
            general += [
                new for new in narrower if not any(h is not new and h.covers(new) for h in candidates)
            ]
        return [*general]

    def nearest_first(self, negatives: Points, specific: R) -> Points:
        """Any order gives the same G, but negatives near S make most of the others needless."""
        return negatives


def _labelled(wanted: bool, points: Points, labels: Labels) -> list[Point]:
    return [point for point, label in zip(points, labels, strict=True) if bool(label) == wanted]
