"""From the search's records to itemsets. One record may stand for 2**60, so they are counted first."""

from typing import NamedTuple

import numpy as np

from prudent.associations.baskets import starts_of
from prudent.associations.search import COUNT, HEADER, N_OPTIONAL, N_REQUIRED
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.intrinsics import prefetch
from prudent.core.kernels import inline, kernel, signed, unsigned
from prudent.core.sorting import PADDING, sort_distinct

_AHEAD = 8


class Level(NamedTuple):
    """The itemsets of one length: a row of items for each, and the number of baskets that hold it."""

    members: Array
    counts: Array

    def take(self, rows: Array | slice) -> "Level":
        return Level(self.members[rows], self.counts[rows])


@kernel
def tally(records: Array, by_length: Floats) -> None:
    """Add up how many itemsets of each length the records stand for."""
    start = 0
    while start < len(records):
        n_required, n_optional = records[start + N_REQUIRED], records[start + N_OPTIONAL]
        choices = 1.0
        for n_chosen in range(min(n_optional + 1, len(by_length) - n_required)):
            by_length[n_required + n_chosen] += choices
            choices = choices * (n_optional - n_chosen) / (n_chosen + 1)
        start += HEADER + n_required + n_optional


class _Output(NamedTuple):
    """Itemsets of all lengths, and where the next of each length goes."""

    counts: Array
    members: Array
    next_row: Ints
    next_cell: Ints


def expand(records: Array, by_length: Ints, item_of_rank: Ints) -> list[Level]:
    """The itemsets of each length that has any: commonest first, each with its items in order."""
    lengths = np.arange(len(by_length))
    rows, cells = starts_of(by_length), starts_of(by_length * lengths)
    output = _Output(
        np.empty(rows[-1], np.int32), np.empty(cells[-1], np.int32), rows[:-1].copy(), cells[:-1].copy()
    )
    scratch = np.empty((2, len(lengths) + PADDING), np.int64)
    _expand(records, _commonest_first(records), item_of_rank, output, scratch[0], scratch[1])
    return [
        Level(
            output.members[cells[length] : cells[length + 1]].reshape(-1, length),
            output.counts[rows[length] : rows[length + 1]],
        )
        for length in np.flatnonzero(by_length).tolist()
    ]


def _commonest_first(records: Array) -> Ints:
    """Where the records start."""
    keys = np.empty(len(records) // HEADER, np.int64)
    keys = keys[: _list_records(records, keys)]
    keys.sort()
    return keys & 2**32 - 1


@kernel
def _list_records(records: Array, keys: Ints) -> int:
    start = n_records = 0
    while start < len(records):
        keys[n_records] = -records[start + COUNT] << 32 | start
        start += HEADER + records[start + N_REQUIRED] + records[start + N_OPTIONAL]
        n_records += 1
    return n_records


@kernel
def _expand(
    records: Array, starts: Ints, item_of_rank: Ints, output: _Output, scratch: Ints, ordered: Ints
) -> None:
    for record in range(len(starts)):
        prefetch(records, starts[min(record + _AHEAD, len(starts) - 1)])
        start = starts[record]
        count, length = records[start + COUNT], records[start + N_REQUIRED]
        for position in range(length):
            scratch[unsigned(position)] = item_of_rank[unsigned(records[unsigned(start + HEADER + position)])]
        sort_distinct(scratch, length, ordered)
        cell = _add_row(output, length, count)
        for position in range(length):
            output.members[unsigned(cell + position)] = ordered[unsigned(position)]
        _add_choices(records, start, item_of_rank, output, scratch)


@inline
def _add_choices(records: Array, start: int, item_of_rank: Ints, output: _Output, chosen: Ints) -> None:
    """Choose optional items depth first, so that each choice is the last shorter row and one more item."""
    length = n_required = signed(records[start + N_REQUIRED])
    optional = start + HEADER + n_required
    stop, longest = optional + records[start + N_OPTIONAL], len(output.next_row) - 1
    while True:
        if optional < stop and length < longest:
            chosen[length] = optional
            shorter = output.next_cell[length] - length
            length += 1
            cell = _add_row(output, length, records[start + COUNT])
            _insert(output.members, shorter, cell, length, item_of_rank[records[optional]])
            optional += 1
        elif length > n_required:
            length -= 1
            optional = chosen[length] + 1
        else:
            return


@inline
def _add_row(output: _Output, length: int, count: int) -> int:
    cell = output.next_cell[length]
    output.counts[output.next_row[length]] = count
    output.next_row[length] += 1
    output.next_cell[length] += length
    return int(cell)


@inline
def _insert(members: Array, source: int, target: int, length: int, item: int) -> None:
    """Copy a sorted row and add an item, carrying the larger of each pair along."""
    for position in range(length - 1):
        other = members[unsigned(source + position)]
        members[unsigned(target + position)], item = min(item, other), max(item, other)
    members[unsigned(target + length - 1)] = item
