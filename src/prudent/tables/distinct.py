"""The distinct values of a column, found by a 64-bit key per cell and not by comparing cells."""

import hashlib

import numpy as np

from prudent.core.arrays import Array, Ints, read_only
from prudent.core.intrinsics import word_at
from prudent.core.kernels import kernel
from prudent.core.numerics import scramble

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by 2^64 / phi scatters keys over the top bits.
_PROBE = 256


def number_keys(keys: Array) -> tuple[Ints, Ints]:
    """A code per cell, counting distinct keys as they first appear, and the first row of each."""
    bits = len(keys).bit_length() + 1  # Pages of the table that no key lands on are never really allocated.
    slots, codes, first_rows = np.zeros(2**bits, np.uint32), *np.empty((2, len(keys)), np.int64)
    keys = read_only(np.ascontiguousarray(keys, dtype=np.uint64))
    n_distinct = _number(keys, np.uint64(64 - bits), slots, codes, first_rows)
    return codes, first_rows[:n_distinct]


@kernel
def _number(keys: Array, shift: np.uint64, slots: Array, codes: Ints, first_rows: Ints) -> int:
    """A hash table with linear probing. A slot holds a code plus one, or 0 while it is free."""
    n_distinct = 0
    for row in range(len(keys)):
        slot = np.int64((keys[row] * _GOLDEN) >> shift)
        while slots[slot] and keys[first_rows[slots[slot] - 1]] != keys[row]:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            first_rows[n_distinct] = row
            n_distinct += 1
            slots[slot] = n_distinct
        codes[row] = slots[slot] - 1
    return n_distinct


def text_keys(offsets: Ints, data: Array) -> Array:
    """A 64-bit hash of each text in Arrow's layout: the UTF-8 bytes between two offsets."""
    padded = np.concatenate([data[: offsets[-1]], np.zeros(8, np.uint8)])
    keys = np.empty(len(offsets) - 1, np.uint64)
    _hash_texts(read_only(offsets), padded, keys)
    return keys


@kernel
def _hash_texts(offsets: Ints, data: Array, keys: Array) -> None:
    for row in range(len(keys)):
        start, stop = offsets[row], offsets[row + 1]
        key = scramble(stop - start, 0)
        while stop - start >= 8:
            key = scramble(key ^ word_at(data, start), 0)
            start += 8
        keys[row] = key ^ (word_at(data, start) & ((1 << 8 * (stop - start)) - 1))


def identities(objects: Array) -> Array:
    """The address of each object. File readers make equal texts one object, so few of these differ."""
    return np.frombuffer(objects.tobytes(), dtype=np.uintp)


def shares_objects(objects: Array) -> bool:
    """Whether the first cells repeat the very same objects, so that `identities` will save work."""
    first = identities(objects[:_PROBE])
    return len(set(first.tolist())) < 0.9 * len(first)


def hashes(texts: Array) -> Array:
    """A hash of each fixed-width NumPy string: a random linear function of its characters."""
    characters = np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1)
    multipliers = hashlib.shake_128().digest(8 * characters.shape[1])
    return np.asarray(characters @ np.frombuffer(multipliers, dtype=np.uint64))
