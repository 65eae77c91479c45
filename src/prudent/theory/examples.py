"""Labelled points, read as a class of hypotheses reads them."""

from dataclasses import dataclass
from typing import Any

from prudent.theory.classes.base import HypothesisClass
from prudent.theory.classes.finite import FiniteClass
from prudent.theory.reading import Point, columns_of, read_labels, read_points


@dataclass(frozen=True)
class Examples:
    """Points and their labels. If the points were a frame, later frames are matched to its `columns`."""

    points: list[Point]
    labels: list[Any]
    columns: tuple[str, ...] | None = None

    @staticmethod
    def read(hypotheses: HypothesisClass, points: Any, labels: Any, *, exact: bool = True) -> "Examples":
        """Unless `exact`, noise may have made labels that no hypothesis gives."""
        columns = hypotheses.columns or columns_of(points)
        points = read_points(points, columns)
        labels = hypotheses.read_labels(read_labels(labels, len(points)))
        if exact and isinstance(hypotheses, FiniteClass):
            hypotheses.check_spelling(points, labels)
        return Examples(points, labels, columns)

    def like(self, points: Any) -> list[Point]:
        """Other points, read as these were."""
        return read_points(points, self.columns)

    def first(self, count: int) -> "Examples":
        return Examples(self.points[:count], self.labels[:count], self.columns)

    def __add__(self, more: "Examples") -> "Examples":
        return Examples(self.points + more.points, self.labels + more.labels, self.columns)

    def __len__(self) -> int:
        return len(self.points)
