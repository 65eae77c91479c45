"""In sparse data, the search under an item looks only at the baskets that hold it."""

from prudent.associations.bitsets import BITS_PER_STEP, add_member, fill
from prudent.associations.database import Database
from prudent.core.arrays import Ints
from prudent.core.intrinsics import lowest_set_bit, prefetch
from prudent.core.kernels import inline, signed, subroutine, unsigned
from prudent.core.lanes import N_LANES

_ITEM = 2**32 - 1
_AHEAD = 6


@subroutine
def project(
    data: Database,
    root: int,
    min_count: int,
    tallies: Ints,
    touched: Ints,
    pairs: Ints,
    items: Ints,
    columns: Ints,
) -> tuple[int, int]:
    """Make bit sets over the root's baskets: its own, then one for each commoner item often among them.

    Returns how many there are, and their width. `items` gets their ranks. `tallies` is left all zero.
    """
    n_holders, n_pairs, n_touched = data.counts[root], _list_commoner(data, root, pairs), 0
    for pair in range(n_pairs):
        n_touched = _tally(pairs[unsigned(pair)] & _ITEM, tallies, touched, n_touched)

    width = (n_holders + BITS_PER_STEP - 1) // BITS_PER_STEP * N_LANES
    items[0], n_columns, n_kept = root, 1, 0
    offsets = tallies  # From here on: where an item's column starts, or 0 if it is too rare.
    for position in range(n_touched):
        commoner = touched[unsigned(position)]
        is_frequent = signed(tallies[unsigned(commoner)] >= min_count)
        items[unsigned(n_columns)], offsets[unsigned(commoner)] = commoner, is_frequent * n_columns * width
        n_columns += is_frequent
    fill(columns, 0, n_columns * width, 0)
    for pair in range(n_pairs):
        offset = offsets[unsigned(pairs[unsigned(pair)] & _ITEM)]
        pairs[unsigned(n_kept)] = pairs[unsigned(pair)]
        n_kept += signed(offset != 0)
    for pair in range(n_kept):
        add_member(columns, offsets[unsigned(pairs[unsigned(pair)] & _ITEM)], pairs[unsigned(pair)] >> 32)
    for column in range(1, n_columns):
        tallies[items[column]] = 0
    for word in range(n_holders >> 6):
        columns[word] = -1
    if n_holders & 63:
        columns[n_holders >> 6] = (1 << (n_holders & 63)) - 1
    return n_columns, width


@inline
def _list_commoner(data: Database, root: int, pairs: Ints) -> int:
    """For the root's nth basket, list n << 32 | item for each commoner item. Returns how many there are."""
    (starts, ranks), baskets = data.contents, data.holders.members
    first, last, n_pairs = data.holders.starts[root], len(baskets) - 1, 0
    for holder in range(data.counts[root]):
        prefetch(starts, baskets[unsigned(min(first + holder + 2 * _AHEAD, last))])
        prefetch(ranks, starts[unsigned(baskets[unsigned(min(first + holder + _AHEAD, last))])])
        position = starts[unsigned(baskets[unsigned(first + holder)])]
        while ranks[unsigned(position)] < root:
            pairs[unsigned(n_pairs)] = holder << 32 | ranks[unsigned(position)]
            n_pairs += 1
            position += 1
    return n_pairs


@subroutine
def rarer_item_reaches(
    data: Database, root: int, covers: Ints, at: int, count: int, needed: int, tallies: Ints, touched: Ints
) -> bool:
    """Whether an item rarer than the root, which has no column, is in `needed` of a cover's baskets."""
    holders, (starts, ranks) = data.holders, data.contents
    n_touched = best = bits = 0
    word = -1
    while best < needed <= best + count:
        while not bits:
            word += 1
            bits = covers[unsigned(at + word)]
        basket = holders.members[unsigned(holders.starts[root] + 64 * word + lowest_set_bit(bits))]
        bits &= bits - 1
        count -= 1
        position = starts[unsigned(basket + 1)] - 1
        while ranks[unsigned(position)] > root:
            n_touched = _tally(ranks[unsigned(position)], tallies, touched, n_touched)
            best = max(best, tallies[unsigned(ranks[unsigned(position)])])
            position -= 1
    for position in range(n_touched):
        tallies[unsigned(touched[unsigned(position)])] = 0
    return best >= needed


@inline
def _tally(item: int, tallies: Ints, touched: Ints, n_touched: int) -> int:
    """Count an item, and list it if it is new, so that nobody has to look through all the tallies."""
    before = tallies[unsigned(item)]
    tallies[unsigned(item)], touched[unsigned(n_touched)] = before + 1, item
    return n_touched + signed(before == 0)
