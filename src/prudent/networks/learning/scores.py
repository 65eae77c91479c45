"""The BIC of a variable given its parents, from complete rows.

For a set of variables, let S be the sum of n log n over the counts n of their combinations. A family's
log-likelihood is S(parents and child) - S(parents), so many families share each count.
"""

import functools
import math
from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.intrinsics import count_bits
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.threads import map_in_threads, spans

Group: TypeAlias = frozenset[int]

_MOST_MASKS = 1600  # Combinations times mean states, up to which sets of bits beat a pass over the rows.
_MOST_WORDS = 2**26  # Of bits.
_MOST_CELLS = 2**24  # In one family's table.
_CACHED = 2**20
_WORDS_IN_CACHE = 2**16
_WORTH_THREADS = 2**22  # Words to go through.


class Scores:
    """`of(child, parents)` is a family's score. `columns` has a row of states (int32) per variable."""

    def __init__(self, columns: Array, n_states: Collection[int], n_threads: int = 1) -> None:
        self._n_threads = n_threads
        self.columns, self.n_states, n_rows = columns, np.array(n_states, np.int64), columns.shape[1]
        self._sizes: list[int] = self.n_states.tolist()
        self._penalty = math.log(max(n_rows, 2)) / 2
        self._n_log_n = np.arange(n_rows + 1) * np.log(np.arange(n_rows + 1).clip(1))
        self._offsets = np.concatenate([[0], self.n_states.cumsum()])
        n_words = -(-n_rows // 64)
        self._most_masks = (
            _MOST_MASKS / self.n_states.mean() if self._offsets[-1] * n_words < _MOST_WORDS else 0
        )
        if self._most_masks:  # A set of rows for each state, and one of all rows.
            self._bits = np.zeros((self._offsets[-1] + 1, n_words), np.int64)
            _set_bits(columns, self._offsets, self._bits)
        self.of = functools.lru_cache(_CACHED)(self._score)
        self._sums: dict[Group, float] = {frozenset(): float(self._n_log_n[-1])}

    def _score(self, child: int, parents: Group) -> float:
        if (n_cells := self._n_cells(parents)) * self._sizes[child] > _MOST_CELLS:
            return -1e300 * len(parents)
        cost = self._penalty * n_cells * (self._sizes[child] - 1)
        return self._sum(parents | {child}) - self._sum(parents) - cost

    def with_each(self, child: int, parents: Group, others: Sequence[int]) -> list[float]:
        """The score with each of `others` as one more parent."""
        n_cells, sizes = self._n_cells(parents), self._sizes
        fitting = [other for other in others if n_cells * sizes[child] * sizes[other] <= _MOST_CELLS]
        cost = self._penalty * n_cells * (sizes[child] - 1)
        sums = zip(
            fitting,
            self._sums_with(parents | {child}, fitting),
            self._sums_with(parents, fitting),
            strict=True,
        )
        scores = {other: family - rest - cost * sizes[other] for other, family, rest in sums}
        return [scores.get(other, -math.inf) for other in others]

    def _n_cells(self, group: Group) -> float:
        return math.prod(map(self._sizes.__getitem__, group), start=1.0)

    def _sum(self, group: Group) -> float:
        if group not in self._sums:
            last = max(group, key=self._sizes.__getitem__)
            return self._sums_with(group - {last}, [last])[0]
        return self._sums[group]

    def _sums_with(self, group: Group, others: Sequence[int]) -> list[float]:
        """S of the group with each of `others` added to it."""
        if len(self._sums) > _CACHED:
            self._sums = {frozenset(): self._sums[frozenset()]}
        larger = [group | {other} for other in others]
        if unknown := {
            key: other for other, key in zip(others, larger, strict=True) if key not in self._sums
        }:
            members, added, n_cells = (
                np.array(sorted(group), np.int64),
                np.array([*unknown.values()]),
                self._n_cells(group),
            )
            count = self._by_bits if n_cells <= self._most_masks else self._by_rows
            self._sums.update(zip(unknown, count(members, added, int(n_cells)).tolist(), strict=True))
        return [self._sums[key] for key in larger]

    def _by_bits(self, group: Ints, others: Ints, n_cells: int) -> Floats:
        """Every combination goes through the others' bits, so take as many at once as stay in the cache."""
        sums, n_words = np.zeros(len(others)), self._bits.size // len(self._sizes)

        def count(span: tuple[int, int]) -> None:
            masks, some = np.empty((len(group) + 1, self._bits.shape[1]), np.int64), slice(*span)
            picks = np.zeros(len(group), np.int64)
            _sum_by_bits(
                self._bits, self._offsets, group, others[some], self._n_log_n, masks, picks, sums[some]
            )

        n_threads = self._n_threads if n_cells * len(others) * n_words > _WORTH_THREADS else 1
        map_in_threads(count, spans(len(others), max(8, _WORDS_IN_CACHE // n_words)), n_threads)
        return sums

    def _by_rows(self, group: Ints, others: Ints, n_cells: int) -> Floats:
        sums, cells = np.zeros(len(others)), np.zeros(self.columns.shape[1], np.int32)
        counts = np.zeros(n_cells * self.n_states[others].max(), np.int32)
        _sum_by_rows(self.columns, self.n_states, group, others, self._n_log_n, cells, counts, sums)
        return sums


@kernel
def _set_bits(columns: Array, offsets: Ints, bits: Ints) -> None:
    n_rows = columns.shape[1]
    for variable in range(len(columns)):
        own = columns[variable]
        for word in range(bits.shape[1]):
            rows = own[64 * word : 64 * word + 64]
            for state in range(offsets[variable + 1] - offsets[variable]):
                found = 0
                for bit in range(len(rows)):
                    found |= (rows[bit] == state) << bit
                bits[offsets[variable] + state, word] = found
    for row in range(n_rows):
        bits[-1, row >> 6] |= 1 << (row & 63)


@kernel
def _sum_by_bits(
    bits: Ints,
    offsets: Ints,
    group: Ints,
    others: Ints,
    n_log_n: Floats,
    masks: Ints,
    picks: Ints,
    sums: Floats,
) -> None:
    """Walk the tree of the group's combinations. masks[depth] has the rows that fit the picks above it."""
    depth, n_rows = 0, _intersect(bits[-1], bits[-1], masks[0])
    while depth >= 0:
        if depth == len(group):
            for place in range(len(sums)):
                rest = n_rows
                for state in range(offsets[others[place]] + 1, offsets[others[place] + 1]):
                    count = _count_shared(masks[depth], bits[state]) if rest else 0
                    sums[place] += n_log_n[count]
                    rest -= count
                sums[place] += n_log_n[rest]
            depth -= 1
        elif offsets[group[depth]] + picks[depth] == offsets[group[depth] + 1]:
            picks[depth] = 0
            depth -= 1
        else:
            n_rows = _intersect(masks[depth], bits[offsets[group[depth]] + picks[depth]], masks[depth + 1])
            picks[depth] += 1
            depth += n_rows > 1  # 1 log 1 is 0.


@inline
def _intersect(left: Ints, right: Ints, both: Ints) -> int:
    count = 0
    for word in range(len(both)):
        both[word] = left[word] & right[word]
        count += count_bits(both[word])
    return count


@inline
def _count_shared(left: Ints, right: Ints) -> int:
    count = 0
    for word in range(len(left)):
        count += count_bits(left[word] & right[word])
    return count


@kernel
def _sum_by_rows(
    columns: Array,
    n_states: Ints,
    group: Ints,
    others: Ints,
    n_log_n: Floats,
    cells: Array,
    counts: Array,
    sums: Floats,
) -> None:
    n_cells = 1
    for variable in group:
        own = columns[variable]
        for row in range(len(cells)):
            cells[row] += own[row] * n_cells
        n_cells *= n_states[variable]
    for place in range(len(sums)):
        own, size = columns[others[place]], n_cells * n_states[others[place]]
        for row in range(len(cells)):
            counts[unsigned(cells[row] + own[row] * n_cells)] += 1
        for step in range(min(size, len(cells))):  # Read and clear by cell or by row, whichever are fewer.
            cell = unsigned(step if size <= len(cells) else cells[step] + own[step] * n_cells)
            sums[place] += n_log_n[unsigned(counts[cell])]
            counts[cell] = 0
