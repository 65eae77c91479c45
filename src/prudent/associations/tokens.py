"""From text with separators to baskets, without a Python object for each item bought."""

import numpy as np

from prudent.associations.baskets import Baskets, collect
from prudent.associations.numbering import FULL, code_for, growing_tables
from prudent.core.arrays import Array, Ints
from prudent.core.intrinsics import lowest_set_bit, word_at
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.numerics import scramble

_EACH_BYTE = 0x0101010101010101
_TOP_BITS = -0x7F7F7F7F7F7F7F80  # 0x8080...80


def split_text(text: str, between_items: str, between_baskets: str) -> Baskets:
    """The baskets in `text`. Each separator is one ASCII character."""
    data = np.frombuffer(text.encode(errors="replace") + between_baskets.encode() * 8, np.uint8)
    starts = np.zeros(text.count(between_baskets) + 2, np.int64)
    codes, spelling = np.empty(len(data) // 2, np.int32), np.empty(len(data), np.uint8)
    for slots in growing_tables():
        length = _split(data, ord(between_items), ord(between_baskets), slots, starts, codes, spelling)
        if length != FULL:
            break
    return collect(starts, codes, spelling[:length].tobytes().decode().split(between_items)[:-1])


@kernel
def _split(
    data: Array, comma: int, newline: int, slots: Ints, starts: Ints, codes: Array, spelling: Array
) -> int:
    """Number the items, and copy each new one to `spelling`. Returns the length used there, or FULL."""
    start = basket = n_written = n_items = length = 0
    while basket < len(starts) - 1:
        key, stop = _read_item(data, start, comma, newline)
        if stop > start:
            code = code_for(slots, key, n_items)
            if code == n_items:
                n_items += 1
                for position in range(start, stop + 1):
                    spelling[length] = data[position] if position < stop else comma
                    length += 1
            elif code == FULL:
                return FULL
            codes[unsigned(n_written)] = code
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
