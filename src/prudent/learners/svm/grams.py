"""The Gram matrix of the training rows, from which solvers ask for the parts that they need.

Computing the RBF kernel of a few columns is as quick as reading it from memory. Dearer kernels are
kept, once the rows in play are few enough to fit in the cache.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned
from prudent.core.deadline import Deadline
from prudent.core.kernels import kernel, unsigned
from prudent.core.threads import map_in_threads, spans
from prudent.learners.svm import gaussian

BLOCK_CELLS = 1 << 18  # Kernel values in one array, where NumPy computes them.
_SQUARE = 384
_FEWEST_DEAR_COLUMNS = 48
_WORK_PER_THREAD = 5e6  # Multiplications that repay waking a thread.
_WORK_PER_TASK = 1e9


@dataclass(frozen=True, eq=False)
class Gram(ABC):
    """The kernel between every two of the `points`."""

    points: Array

    @abstractmethod
    def take(self, rows: Ints) -> "Gram":
        """K[rows][:, rows], still to be computed."""

    @abstractmethod
    def block(self, rows: Ints, columns: Ints) -> Array:
        """K[rows][:, columns], in C order, perhaps with spare columns at the end."""

    @abstractmethod
    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        """K[:, rows] @ weights."""

    def type_to_keep(self) -> type | None:
        """The type of the values, if they are worth keeping."""
        return None

    def cached(self, most_bytes: float, n_threads: int, deadline: Deadline) -> "Gram":
        """The same matrix, held in memory if that is quicker and it fits."""
        n_rows, dtype = len(self.points), self.type_to_keep()
        if dtype is None or n_rows**2 * np.dtype(dtype).itemsize > most_bytes:
            return self
        matrix: Array = np.empty((n_rows, n_rows), dtype)

        def fill(square: tuple[tuple[int, int], ...]) -> None:
            deadline.check()
            (top, bottom), (left, right) = square
            block = self.block(np.arange(top, bottom), np.arange(left, right))[:, : right - left]
            matrix[top:bottom, left:right], matrix[left:right, top:bottom] = block, block.T

        map_in_threads(fill, combinations_with_replacement(spans(n_rows, _SQUARE), 2), n_threads)
        return StoredGram(np.arange(n_rows), matrix)


class GaussianGram(Gram):
    """Of the RBF kernel in float32."""

    @cached_property
    def _panels(self) -> Array:
        return gaussian.as_panels(self.points)

    def take(self, rows: Ints) -> Gram:
        return GaussianGram(self.points.take(rows, axis=0))

    def block(self, rows: Ints, columns: Ints) -> Array:
        panels = gaussian.as_panels(self.points.take(columns, axis=0))
        return gaussian.values(self.points.take(rows, axis=0), panels)

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        points, panels = self.points.take(rows, axis=0), self._panels
        terms = gaussian.Terms(np.array([0, len(rows)]), np.arange(len(rows)), weights)

        def part(span: tuple[int, int]) -> Floats:
            deadline.check()
            return gaussian.sums(points, terms, panels[slice(*span)])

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

    def block(self, rows: Ints, columns: Ints) -> Array:
        return self.function(self.points[rows], self.points[columns])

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


@dataclass(frozen=True, eq=False)
class StoredGram(Gram):
    """Part of a matrix in memory. Its points are row numbers."""

    matrix: Array

    def take(self, rows: Ints) -> Gram:
        return StoredGram(self.points[rows], self.matrix)

    def block(self, rows: Ints, columns: Ints) -> Array:
        block = aligned((len(rows), -(-len(columns) // 16) * 16), self.matrix.dtype)
        _gather(self.matrix, self.points[rows], self.points[columns], block)
        return block

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        total = np.zeros(len(self.matrix))
        _add_rows(self.matrix, self.points[rows], weights, total)
        return np.asarray(total[self.points])


def task_size(n_items: int, work_per_item: float, n_threads: int) -> int:
    """How many items to give each task, so that threads have enough to do and Ctrl-C is soon heard."""
    work = n_items * work_per_item
    n_busy = int(min(n_threads, max(1, work / _WORK_PER_THREAD)))
    n_tasks = n_busy * (1 + int(work / (n_busy * _WORK_PER_TASK)))
    return max(1, -(-n_items // n_tasks))


@kernel
def _gather(matrix: Array, rows: Ints, columns: Ints, block: Array) -> None:
    for index in range(len(rows)):
        given, made = matrix[rows[index]], block[index]
        for place in range(len(columns)):
            made[unsigned(place)] = given[unsigned(columns[unsigned(place)])]


@kernel
def _add_rows(matrix: Array, rows: Ints, weights: Floats, total: Floats) -> None:
    for index in range(len(rows)):
        row, weight = matrix[rows[index]], weights[index]
        for place in range(len(total)):
            total[unsigned(place)] += weight * row[unsigned(place)]
