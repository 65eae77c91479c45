"""Numbering items as they first appear, through a hash table of their 64-bit keys."""

from collections.abc import Iterator

import numpy as np

from prudent.core.arrays import Ints
from prudent.core.kernels import inline, signed, unsigned

FULL = -2

_CELLS_PER_ITEM = 8
_GOLDEN = -0x61C8864680B583EB  # Multiplying by 2^64 / phi scatters keys over the top bits.


def growing_tables() -> Iterator[Ints]:
    """Empty tables to try in turn. A small one stays in the cache, and shows soon if it is too small."""
    for bits in range(11, 33, 3):
        yield np.zeros(2 << bits, np.int64)


def room_in(slots: Ints) -> int:
    """The most items that `code_for` numbers in this table."""
    return len(slots) // _CELLS_PER_ITEM + 1


@inline
def code_for(slots: Ints, key: int, n_items: int) -> int:
    """The key's code. A new key gets `n_items`, or FULL. A slot holds a key, and its code plus one."""
    slot = signed((unsigned(key * _GOLDEN) >> unsigned(32)) * unsigned(len(slots)) >> unsigned(32)) & -2
    while slots[unsigned(slot + 1)]:
        if slots[unsigned(slot)] == key:
            return int(slots[unsigned(slot + 1)] - 1)
        slot = (slot + 2) & (len(slots) - 1)
    if _CELLS_PER_ITEM * n_items > len(slots):
        return FULL
    slots[slot], slots[slot + 1] = key, n_items + 1
    return n_items
