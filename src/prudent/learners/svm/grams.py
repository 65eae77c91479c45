"""The Gram matrix of the training rows, from which solvers ask for the parts that they need."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.threads import map_in_threads, spans
from prudent.learners.svm import gaussian
from prudent.learners.svm.blocks import Block

BLOCK_CELLS = 1 << 18  # Kernel values in one array, where NumPy computes them.
_FEWEST_DEAR_COLUMNS = 128
_WORK_PER_THREAD = 1.5e7  # Multiplications that repay waking a thread.
_WORK_PER_TASK = 1e9


@dataclass(frozen=True, eq=False)
class Gram(ABC):
    """The kernel between every two of the `points`."""

    points: Array

    @abstractmethod
    def take(self, rows: Ints) -> "Gram":
        """K[rows][:, rows], still to be computed."""

    @abstractmethod
    def rows(self, rows: Ints) -> Array:
        """K[rows], in C order, perhaps with spare columns at the end."""

    def square(self, rows: Ints) -> Array:
        """K[rows][:, rows], in the same form."""
        return self.take(rows).rows(np.arange(len(rows)))

    def block(self, rows: Ints) -> Block:
        """The same square, for SMO."""
        return Block.filled(self.square(rows))

    @abstractmethod
    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        """K[:, rows] @ weights."""

    def type_to_keep(self) -> type | None:
        """The type of the values, if they are worth keeping."""
        return None


@dataclass(frozen=True, eq=False)
class GaussianGram(Gram):
    """Of the RBF kernel in float32."""

    metric: gaussian.Metric

    @cached_property
    def _panels(self) -> Array:
        return gaussian.as_panels(self.points)

    def take(self, rows: Ints) -> Gram:
        return GaussianGram(self.points.take(rows, axis=0), self.metric)

    def rows(self, rows: Ints) -> Array:
        return gaussian.values(self.points.take(rows, axis=0), self._panels, self.metric)

    def block(self, rows: Ints) -> Block:
        """With many columns, rows computed one by one would each have to fetch all the panels."""
        if self.type_to_keep():
            return super().block(rows)
        return Block.of_gaussian(self.points.take(rows, axis=0), self.metric)

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        points, panels = self.points.take(rows, axis=0), self._panels
        terms = gaussian.Terms(np.array([0, len(rows)]), np.arange(len(rows)), weights)

        def part(span: tuple[int, int]) -> Floats:
            deadline.check()
            return gaussian.sums(points, terms, panels[slice(*span)], self.metric)

        size = task_size(len(panels), gaussian.PANEL * gaussian.work_of(points), n_threads)
        parts = map_in_threads(part, spans(len(panels), size), n_threads)
        return np.concatenate(parts)[: len(self.points), 0]

    def type_to_keep(self) -> type | None:
        return np.float32 if self.points.shape[1] >= _FEWEST_DEAR_COLUMNS else None


@dataclass(frozen=True, eq=False)
class PlainGram(Gram):
    """Of any function from two arrays of points to their kernel matrix."""

    function: Callable[[Floats, Floats], Floats]

    def take(self, rows: Ints) -> Gram:
        return type(self)(self.points[rows], self.function)

    def rows(self, rows: Ints) -> Array:
        return self.function(self.points[rows], self.points)

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        chosen, parts = self.points[rows], []
        for start, stop in spans(len(self.points), max(1, BLOCK_CELLS // len(rows))):
            deadline.check()
            parts.append(self.function(self.points[start:stop], chosen) @ weights)
        return np.concatenate(parts)

    def type_to_keep(self) -> type | None:
        return np.float64


class LinearGram(PlainGram):
    """Of the dot product, where one weighted sum of the rows stands for them all."""

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        return np.asarray(self.points @ (weights @ self.points[rows]))

    def type_to_keep(self) -> None:
        return None


def task_size(n_items: int, work_per_item: float, n_threads: int) -> int:
    """How many items to give each task, so that threads have enough to do and Ctrl-C is soon heard."""
    work = n_items * work_per_item
    n_busy = int(min(n_threads, max(1, work / _WORK_PER_THREAD)))
    n_tasks = n_busy * (1 + int(work / (n_busy * _WORK_PER_TASK)))
    return max(1, -(-n_items // n_tasks))
