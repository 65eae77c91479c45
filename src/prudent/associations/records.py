"""From the search's records to itemsets. One record may stand for 2**60, so they are counted first."""

from typing import NamedTuple

import numpy as np

from prudent.associations.baskets import starts_of
from prudent.associations.search import COUNT, HEADER, N_OPTIONAL, N_REQUIRED
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel, unsigned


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


def expand(pieces: list[Array], by_length: Ints, item_of_rank: Array) -> list[Level]:
    """The itemsets of each length that has any, in the order of their records."""
    lengths = np.arange(len(by_length))
    rows, cells = starts_of(by_length), starts_of(by_length * lengths)
    counts, members = np.empty(rows[-1], np.int32), np.empty(cells[-1], np.int32)
    next_row, next_cell, (itemset, chosen) = (
        rows[:-1].copy(),
        cells[:-1].copy(),
        np.empty((2, len(lengths)), np.int64),
    )
    for records in pieces:
        _expand(records, item_of_rank, next_row, next_cell, counts, members, itemset, chosen)
    return [
        Level(
            members[cells[length] : cells[length + 1]].reshape(-1, length),
            counts[rows[length] : rows[length + 1]],
        )
        for length in np.flatnonzero(by_length)
    ]


@kernel
def _expand(
    records: Array,
    item_of_rank: Array,
    next_row: Ints,
    next_cell: Ints,
    counts: Array,
    members: Array,
    itemset: Ints,
    chosen: Ints,
) -> None:
    start = 0
    while start < len(records):
        count, n_required = records[start + COUNT], records[start + N_REQUIRED]
        optional = start + HEADER + n_required
        stop = optional + records[start + N_OPTIONAL]
        for position in range(n_required):
            itemset[unsigned(position)] = item_of_rank[unsigned(records[unsigned(start + HEADER + position)])]
        length = n_required
        while True:
            counts[next_row[length]], cell = count, next_cell[length]
            for position in range(length):
                members[unsigned(cell + position)] = itemset[unsigned(position)]
            next_row[length] += 1
            next_cell[length] += length
            # The next choice adds the next optional item, after giving up the last ones where that can't be.
            while length > n_required and (optional == stop or length == len(next_row) - 1):
                length -= 1
                optional = chosen[length] + 1
            if optional == stop or length == len(next_row) - 1:
                break
            itemset[length], chosen[length] = item_of_rank[records[optional]], optional
            length += 1
            optional += 1
        start = stop
