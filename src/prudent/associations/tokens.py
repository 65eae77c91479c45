"""From text with separators to baskets, without a Python object for each item bought."""

import numpy as np

from prudent.associations.baskets import Baskets, collect
from prudent.core.arrays import Array, Ints
from prudent.core.intrinsics import lowest_set_bit, word_at
from prudent.core.kernels import inline, kernel, signed, unsigned
from prudent.core.numerics import scramble

_EACH_BYTE = 0x0101010101010101
_TOP_BITS = -0x7F7F7F7F7F7F7F80  # 0x8080...80
_GOLDEN = -0x61C8864680B583EB  # Multiplying by 2^64 / phi scatters keys over the top bits.
_FEWEST_SLOT_BITS = 11
_FULL = -1


def split_text(text: str, between_items: str, between_baskets: str) -> tuple[Baskets, int]:
    """The baskets in `text`, and the number of items written. Each separator is one ASCII character."""
    data = np.frombuffer(text.encode(errors="surrogatepass") + between_baskets.encode() * 8, np.uint8)
    starts = np.zeros(np.count_nonzero(data[:-7] == ord(between_baskets)) + 1, np.int64)
    codes, spelling = np.empty(len(data) // 2, np.int32), np.empty(len(data), np.uint8)
    slot_bits, length = _FEWEST_SLOT_BITS, _FULL
    while length == _FULL:
        slots = np.zeros(2 << slot_bits, np.int64)
        length = _split(
            data, ord(between_items), ord(between_baskets), slots, slot_bits, starts, codes, spelling
        )
        slot_bits += 3
    items = spelling[:length].tobytes().decode(errors="surrogatepass").split(between_items)[:-1]
    n_written = int(starts[-1])
    return collect(starts, codes, items), n_written


@kernel
def _split(
    data: Array,
    comma: int,
    newline: int,
    slots: Ints,
    slot_bits: int,
    starts: Ints,
    codes: Array,
    spelling: Array,
) -> int:
    """Number the items through a hash table, whose slots hold a key and a code plus one.

    Each new item is copied to `spelling`. Returns the length used there, or _FULL if the table is too small.
    """
    start = basket = n_written = n_items = length = 0
    while basket < len(starts) - 1:
        key, stop = _read_item(data, start, comma, newline)
        if stop > start:
            slot = 2 * signed(unsigned(key * _GOLDEN) >> unsigned(64 - slot_bits))
            while slots[unsigned(slot + 1)] and slots[unsigned(slot)] != key:
                slot = (slot + 2) & (len(slots) - 1)
            if not slots[unsigned(slot + 1)]:
                n_items += 1
                if 6 * n_items > len(slots):
                    return _FULL
                slots[slot], slots[slot + 1] = key, n_items
                for position in range(start, stop + 1):
                    spelling[length] = data[position] if position < stop else comma
                    length += 1
            codes[unsigned(n_written)] = slots[unsigned(slot + 1)] - 1
            n_written += 1
        starts[unsigned(basket + 1)] = n_written
        basket += data[unsigned(stop)] == newline
        start = stop + 1
    return length


@inline
def _read_item(data: Array, position: int, comma: int, newline: int) -> tuple[int, int]:
    """A 64-bit key for the text up to the next separator, read eight bytes at a time, and where it stops."""
    key = 0
    while True:
        word = word_at(data, position)
        separators = _bytes_equal(word, comma) | _bytes_equal(word, newline)
        if separators:
            n_bytes = lowest_set_bit(separators) >> 3
            end_mark = 1 << 8 * n_bytes
            return key ^ (word & (end_mark - 1)) ^ end_mark, position + n_bytes
        key = scramble(key ^ word, 0)
        position += 8


@inline
def _bytes_equal(word: int, byte: int) -> int:
    """A word whose lowest set bit, if any, is in the first byte that equals `byte`."""
    differences = word ^ (byte * _EACH_BYTE)
    return (differences - _EACH_BYTE) & ~differences & _TOP_BITS
