"""Rows of the Gram matrix, kept from their first use, for kernels that are dearer to compute than to read."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned
from prudent.core.deadline import Deadline
from prudent.core.kernels import kernel, subroutine, unsigned
from prudent.core.threads import map_in_threads, spans
from prudent.learners.svm.blocks import Block
from prudent.learners.svm.gaussian import work_of
from prudent.learners.svm.grams import GaussianGram, Gram

_ROWS_PER_TASK = 32
_WORK_OF_READING = 30  # One stored value, in the multiplications of computing one.


class Shelf:
    """Room for a whole Gram matrix. Rows are put next to each other, so unused room takes no memory.

    Only one thread may use it at a time.
    """

    def __init__(self, gram: Gram, n_threads: int, deadline: Deadline) -> None:
        self._gram, self._n_threads, self._deadline = gram, n_threads, deadline
        self._slots, self._n_kept = np.full(len(gram.points), -1), 0
        self.matrix: Array = np.empty((len(gram.points),) * 2, gram.type_to_keep() or gram.points.dtype)

    def slots_of(self, rows: Ints) -> Ints:
        """Where these rows are in `matrix`, once those that were missing have been computed."""
        missing = rows[self._slots[rows] < 0]
        room = self.matrix[self._n_kept : self._n_kept + len(missing)]

        def fill(span: tuple[int, int]) -> None:
            self._deadline.check()
            room[slice(*span)] = self._gram.rows(missing[slice(*span)])[:, : len(self.matrix)]

        map_in_threads(fill, spans(len(missing), _ROWS_PER_TASK), self._n_threads)
        self._slots[missing] = self._n_kept + np.arange(len(missing))
        self._n_kept += len(missing)
        return np.asarray(self._slots[rows])


@dataclass(frozen=True, eq=False)
class StoredGram(Gram):
    """Part of a matrix that is given whole, or fills a shelf. Its points are row numbers."""

    matrix: Array
    shelf: Shelf | None = None

    def take(self, rows: Ints) -> Gram:
        return StoredGram(self.points[rows], self.matrix, self.shelf)

    def rows(self, rows: Ints) -> Array:
        return self._gathered(rows, self.points)

    def square(self, rows: Ints) -> Array:
        return self._gathered(rows, self.points[rows])

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        total = np.zeros(len(self.matrix))
        _add_rows(self.matrix, self._slots_of(rows), weights, total)
        return np.asarray(total[self.points])

    def _slots_of(self, rows: Ints) -> Ints:
        return self.shelf.slots_of(self.points[rows]) if self.shelf else self.points[rows]

    def _gathered(self, rows: Ints, columns: Ints) -> Array:
        found = aligned((len(rows), -(-len(columns) // 16) * 16), self.matrix.dtype)
        _gather(self.matrix, self._slots_of(rows), columns, found)
        return found


@dataclass(frozen=True, eq=False)
class ReusedGram(Gram):
    """An RBF matrix on which several duals are solved. One fit could not repay keeping its values.

    Whichever is quicker is used, `computed` or `stored`: they agree to the last bit.
    """

    computed: Gram
    stored: Gram

    def take(self, rows: Ints) -> Gram:
        computed = self.computed.take(rows)
        if not (isinstance(self.stored, StoredGram) and _repays_reading(computed, len(self.stored.matrix))):
            return computed
        return ReusedGram(computed.points, computed, self.stored.take(rows))

    def rows(self, rows: Ints) -> Array:
        return self.computed.rows(rows)

    def block(self, rows: Ints) -> Block:
        return self._whole_block if len(rows) == len(self.points) else self.computed.block(rows)

    def times(self, rows: Ints, weights: Floats, n_threads: int, deadline: Deadline) -> Floats:
        return self.stored.times(rows, weights, n_threads, deadline)

    @cached_property
    def _whole_block(self) -> Block:
        return self.computed.block(np.arange(len(self.points)))


def reused(gram: Gram, most_bytes: float, n_threads: int, deadline: Deadline) -> Gram:
    """As `cached`, for several fits."""
    n_rows = len(gram.points)
    if not isinstance(gram, GaussianGram) or gram.type_to_keep():
        return cached(gram, most_bytes, n_threads, deadline)
    if n_rows**2 * gram.points.itemsize > most_bytes or not _repays_reading(gram, n_rows):
        return ReusedGram(gram.points, gram, gram)
    shelf = Shelf(gram, n_threads, deadline)
    return ReusedGram(gram.points, gram, StoredGram(np.arange(n_rows), shelf.matrix, shelf))


def _repays_reading(gram: Gram, n_stored: int) -> bool:
    """A stored row is read whole, however few of its values are wanted."""
    return work_of(gram.points) > _WORK_OF_READING * n_stored


def cached(gram: Gram, most_bytes: float, n_threads: int, deadline: Deadline) -> Gram:
    """The same matrix, kept on a shelf if that is quicker and it fits."""
    n_rows, dtype = len(gram.points), gram.type_to_keep()
    if dtype is None or n_rows**2 * np.dtype(dtype).itemsize > most_bytes:
        return gram
    shelf = Shelf(gram, n_threads, deadline)
    return StoredGram(np.arange(n_rows), shelf.matrix, shelf)


@kernel
def _gather(matrix: Array, rows: Ints, columns: Ints, block: Array) -> None:
    for index in range(len(rows)):
        given, made = matrix[rows[index]], block[index]
        for place in range(len(columns)):
            made[unsigned(place)] = given[unsigned(columns[unsigned(place)])]


@kernel
def _add_rows(matrix: Array, rows: Ints, weights: Floats, total: Floats) -> None:
    for index in range(len(rows)):
        _add_row(matrix[rows[index]], weights[index], total)


@partial(subroutine, fastmath={"contract"})
def _add_row(row: Array, weight: float, total: Floats) -> None:
    """Multiplying and adding at once, it rounds as the RBF kernel's own sums do."""
    for place in range(len(total)):
        total[unsigned(place)] += weight * row[unsigned(place)]
