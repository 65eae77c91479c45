"""The frequent items of some baskets, laid out for the search.

Items are ranked from the commonest. Where they fill much of the table of baskets by items, each gets a
bit set of its baskets. Elsewhere each gets a list, and the search makes short bit sets as it goes.
"""

from typing import NamedTuple

import numpy as np

from prudent.associations.baskets import LEFT_OUT, Baskets, starts_of
from prudent.associations.bitsets import add_member, width_for
from prudent.core.arrays import Array, Ints, aligned
from prudent.core.kernels import kernel, signed, unsigned


class Lists(NamedTuple):
    """List i is members[starts[i] : starts[i + 1]]."""

    starts: Ints
    members: Array


class Database(NamedTuple):
    """Either `columns` is filled, with `width` words for each item, or `holders` and `contents` are."""

    counts: Ints
    is_dense: bool
    width: int
    columns: Ints
    holders: Lists  # The baskets of each item.
    contents: Lists  # The items of each basket, commonest first.


def lay_out(baskets: Baskets, ranked: Ints, min_count: int) -> Database:
    """The database of the items whose codes are `ranked`."""
    counts, n_baskets = baskets.counts[ranked], len(baskets)
    rank_of = np.full(len(baskets.items), LEFT_OUT)
    rank_of[ranked] = np.arange(len(ranked))
    bought = Lists(baskets.starts, baskets.codes)
    if _suits_long_bit_sets(counts, n_baskets, min_count):
        width, unused = width_for(n_baskets), Lists(counts[:0], baskets.codes[:0])
        columns = aligned(((len(ranked) + 1) * width,), np.int64)
        columns.fill(0)
        _mark(bought, rank_of % (len(ranked) + 1) * width, columns)  # Other items share a spare last column.
        return Database(counts, True, width, columns, unused, unused)
    holders = transposed(bought, rank_of, counts)
    sizes = np.bincount(holders.members, minlength=n_baskets)
    contents = transposed(holders, np.arange(n_baskets), sizes)
    return Database(counts, False, width_for(int(counts[0])), counts[:0], holders, contents)


def _suits_long_bit_sets(counts: Ints, n_baskets: int, min_count: int) -> bool:
    """Whether items are dense; or no cover will be nearly empty, and trying all pairs is cheap."""
    mean_size, n_items = int(counts.sum()) / n_baskets, len(counts)
    return 8 * mean_size >= n_items or (256 * min_count >= n_baskets and n_items**2 <= 2**14 * mean_size)


def transposed(lists: Lists, renumbered: Ints, lengths: Ints) -> Lists:
    """For each renumbered member, which lists hold it, in order. `lengths` says how many do."""
    starts = starts_of(lengths)
    result = Lists(starts, np.empty(starts[-1] + 1, np.int32))
    _transpose(lists, renumbered, starts.copy(), result.members)
    return Lists(starts, result.members[:-1])


@kernel
def _transpose(lists: Lists, renumbered: Ints, next_free: Ints, result: Array) -> None:
    for owner in range(len(lists.starts) - 1):
        for position in range(lists.starts[owner], lists.starts[owner + 1]):
            # What is LEFT_OUT goes to one spare cell at the end, which costs less than a branch.
            member = renumbered[unsigned(lists.members[unsigned(position)])]
            result[unsigned(next_free[member])] = owner
            next_free[member] += signed(member != LEFT_OUT)


@kernel
def _mark(bought: Lists, offsets: Ints, columns: Ints) -> None:
    for basket in range(len(bought.starts) - 1):
        for position in range(bought.starts[basket], bought.starts[basket + 1]):
            add_member(columns, offsets[unsigned(bought.members[unsigned(position)])], basket)
