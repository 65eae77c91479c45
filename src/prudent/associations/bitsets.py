"""Sets of baskets, a bit for each. A set is `width` words from some offset of a flat array."""

from prudent.core.arrays import Ints
from prudent.core.kernels import inline, unsigned
from prudent.core.lanes import N_LANES, bits_set_in, load, spread, store, total_of

BITS_PER_STEP = 64 * N_LANES


@inline
def add_member(sets: Ints, offset: int, member: int) -> None:
    sets[unsigned(offset + (member >> 6))] |= 1 << (member & 63)


@inline
def fill(sets: Ints, offset: int, width: int, word: int) -> None:
    for step in range(width // N_LANES):
        store(sets, offset + step * N_LANES, spread(word))


@inline
def intersect(
    result: Ints, at: int, left: Ints, left_at: int, right: Ints, right_at: int, width: int
) -> None:
    for step in range(width // N_LANES):
        word = step * N_LANES
        store(result, at + word, load(left, left_at + word) & load(right, right_at + word))


@inline
def count_common(left: Ints, left_at: int, right: Ints, right_at: int, width: int) -> int:
    counts = spread(0)
    for step in range(width // N_LANES):
        word = step * N_LANES
        counts += bits_set_in(load(left, left_at + word) & load(right, right_at + word))
    return int(total_of(counts))


def width_for(n_members: int) -> int:
    """The words of a set, in whole vectors."""
    return -(-n_members // BITS_PER_STEP) * N_LANES
