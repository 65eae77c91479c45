"""Rules from itemsets: each way to split one into an antecedent and a consequent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prudent.associations.mining import Itemsets
from prudent.associations.records import Level
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.numerics import scramble

# In place of the item that a consequent must be.
ANY_ITEM, ANY_SET = -1, -2

_EMPTY_KEY = 1  # A slot of the table is free while its key is 0.
_SPLITS_PER_TURN = 2**17


class Rules(NamedTuple):
    """Rules from itemsets of one length. Bit i of a mask is set if members[i] is in the consequent."""

    members: Array
    masks: Ints
    counts: Ints
    antecedent_counts: Ints
    consequent_counts: Ints
    log_p: Floats

    def take(self, rows: Array | slice) -> "Rules":
        return Rules._make(column[rows] for column in self)

    def in_consequent(self) -> Array:
        return (self.masks[:, None] >> np.arange(self.members.shape[1]) & 1).astype(bool)


def joined(parts: Sequence[Rules]) -> Rules:
    return Rules(*map(np.concatenate, zip(*parts, strict=True)))


def count_table(itemsets: Itemsets, n_baskets: int) -> Ints:
    """A hash table from itemset to count. A key is the sum of a random 64-bit number for each item."""
    table = np.zeros((2 << (itemsets.total + itemsets.total // 4 + 1).bit_length() - 1, 2), np.int64)
    for level in (Level(np.empty((1, 0), np.int32), np.array([n_baskets], np.int32)), *itemsets.levels):
        _enter(table, level.members, level.counts)
    return table


def pieces_of(level: Level, consequent: int) -> list[Level]:
    """The itemsets that may give rules, a short turn's worth at a time."""
    if consequent >= 0:
        level = level.take((level.members == consequent).any(axis=1))
    size = max(1, _SPLITS_PER_TURN // _most_splits(level, consequent))
    return [level.take(slice(start, start + size)) for start in range(0, len(level.counts), size)]


def split(level: Level, table: Ints, consequent: int, min_confidence: float) -> Rules:
    """The confident rules of these itemsets, those of each together. None is tested yet."""
    found = np.empty((len(level.counts) * _most_splits(level, consequent), 4), np.int64)
    n_rules = _split(table, level.members, level.counts, consequent, min_confidence, found)
    rows, masks, antecedents, consequents = np.array(found[:n_rules].T, order="C")
    counts = level.counts[rows].astype(np.int64)
    return Rules(level.members.take(rows, axis=0), masks, counts, antecedents, consequents, np.zeros(n_rules))


def _most_splits(level: Level, consequent: int) -> int:
    length: int = level.members.shape[1]
    return 1 << length if consequent == ANY_SET else length


@kernel
def _split(
    table: Ints, members: Array, counts: Array, consequent: int, min_confidence: float, found: Ints
) -> int:
    whole, n_rules = (1 << members.shape[1]) - 1, 0
    for row in range(len(members)):
        mask = 1
        while mask < whole:
            n_antecedent = count_of(table, members, row, whole ^ mask)
            is_confident = counts[row] / n_antecedent >= min_confidence
            if is_confident and (
                consequent < 0 or _key(members, row, mask) == _EMPTY_KEY + _item_key(consequent)
            ):
                found[n_rules, 0], found[n_rules, 1], found[n_rules, 2] = row, mask, n_antecedent
                found[n_rules, 3] = count_of(table, members, row, mask)
                n_rules += 1
            # Adding the lowest bit skips masks that only add to this one, and so can't be more confident.
            mask += 1 if is_confident and consequent == ANY_SET else mask & -mask
    return n_rules


@kernel
def _enter(table: Ints, members: Array, counts: Array) -> None:
    for row in range(len(members)):
        key = _key(members, row, -1)
        slot = _slot(table, key)
        table[slot, 0], table[slot, 1] = key, counts[row]


@inline
def count_of(table: Ints, members: Array, row: int, mask: int) -> int:
    """The count of the items in a row that the mask marks."""
    return int(table[_slot(table, _key(members, row, mask)), 1])


@inline
def _slot(table: Ints, key: int) -> int:
    slot = key & (len(table) - 1)
    while table[unsigned(slot), 0] != key and table[unsigned(slot), 0] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def _key(members: Array, row: int, mask: int) -> int:
    key = _EMPTY_KEY
    for position in range(members.shape[1]):
        key += _item_key(members[row, position]) * (mask >> position & 1)
    return key


@inline
def _item_key(item: int) -> int:
    return scramble(0, item)
