"""The node format that all our trees share.

A node is 16 bytes. Its `test` is a feature's index and a kind, and its `detail` depends on the kind:

    kind                        detail                    a row takes branch
    LEAF                        its training rows' count  none: `child` is its row of values
    BLANKS_LOW, BLANKS_HIGH     a float64 threshold       1 if above it; a blank takes 0, or 1
    MASK                        one bit per code          the bit of its code
    SET                         where a list starts       1 if its code is listed
    MULTIWAY                    where a list starts       the place of its code in the list

Branch b leads to node `child + b`, which always comes later in the tree. A category's code is its
level plus one, and a blank's is 0. A list is its length, the branch for codes that it lacks, then
its codes in ascending order. All positions count from the start of the node's own tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, read_only
from prudent.core.intrinsics import bits_of, float_from
from prudent.core.kernels import inline, signed, unsigned
from prudent.core.lanes import where

NODE = np.dtype([("detail", np.int64), ("child", np.uint32), ("test", np.uint32)])
Record: TypeAlias = Any

LEAF, BLANKS_LOW, BLANKS_HIGH, MASK, SET, MULTIWAY = range(6)
KIND_BITS = 3
KIND = (1 << KIND_BITS) - 1
MASK_CODES = 64
LIST_HEADER = 2

# The columns of `Trees.starts`.
NODES, LISTS, VALUES = range(3)


class Store(NamedTuple):
    """Arrays that a grower writes trees into."""

    nodes: Array
    lists: Array
    values: Floats
    starts: Ints


@dataclass(frozen=True, eq=False)
class Trees:
    """Any number of trees, end to end in flat arrays.

    Attributes:
        words: The nodes, each as two int64, so that a model file holds plain numbers.
        lists: The lists of category codes, uint32.
        values: What leaves predict, one row each. Leaves of one tree may share a row.
        starts: For each tree, and for the end, the position in each of those three arrays.
    """

    words: Ints
    lists: Array
    values: Floats
    starts: Ints

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def nodes(self) -> Array:
        return self.words.view(NODE)

    @property
    def kinds(self) -> Array:
        kinds: Array = self.nodes["test"] & KIND
        return kinds

    @cached_property
    def frozen(self) -> tuple[Ints, Array, Floats, Ints]:
        """The arrays as the predictor takes them."""
        return read_only(self.words), read_only(self.lists), read_only(self.values), read_only(self.starts)

    @cached_property
    def has_masks(self) -> bool:
        return bool((self.kinds == MASK).any())

    def __reduce__(self) -> tuple[type["Trees"], tuple[Array, ...]]:
        return Trees, (self.words, self.lists, self.values, self.starts)

    def tree_of_nodes(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.starts[:, NODES]))

    def part(self, start: int, stop: int) -> "Trees":
        """A view of some consecutive trees."""
        first, last = self.starts[start], self.starts[stop]
        return Trees(
            self.words[2 * first[NODES] : 2 * last[NODES]],
            self.lists[first[LISTS] : last[LISTS]],
            self.values[first[VALUES] : last[VALUES]],
            self.starts[start : stop + 1] - first,
        )

    @classmethod
    def copied_from(cls, store: Store, n_trees: int) -> "Trees":
        """The first trees of a store, without its spare room."""
        n_nodes, n_listed, n_values = store.starts[n_trees]
        return cls(
            store.nodes.view(np.int64)[: 2 * n_nodes].copy(),
            store.lists[:n_listed].copy(),
            store.values[:n_values].copy(),
            store.starts[: n_trees + 1].copy(),
        )

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        if len(parts) == 1:
            return parts[0]
        sizes = [np.zeros((1, 3), np.int64), *(part.starts[1:] - part.starts[:-1] for part in parts)]
        return cls(
            np.concatenate([part.words for part in parts]),
            np.concatenate([part.lists for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate(sizes).cumsum(axis=0),
        )


def new_store(n_trees: int, n_nodes: int, n_listed: int, n_values: int, width: int) -> Store:
    """Room for trees of at most these sizes in all. Pages that stay unwritten take no memory."""
    return Store(
        np.empty(n_nodes, NODE),
        np.empty(n_listed, np.uint32),
        np.empty((n_values, width)),
        np.zeros((n_trees + 1, 3), np.int64),
    )


@inline
def set_node(node: Record, kind: int, feature: int, detail: int, child: int) -> None:
    node["test"], node["detail"], node["child"] = feature << KIND_BITS | kind, detail, child


@inline
def code_of(value: float) -> int:
    """A category's code. Adding 2**52 leaves a whole number in the low bits, and a blank's are zero."""
    return int(bits_of(value + (2.0**52 + 1)) & 0xFFFF_FFFF)


@inline
def branch_of(node: Record, value: float, lists: Array, first_list: int) -> int:
    kind, detail = signed(node["test"] & KIND), node["detail"]
    if kind < MASK:
        return threshold_branch(kind, detail, value)
    return (
        mask_branch(detail, value) if kind == MASK else listed_branch(kind, first_list + detail, value, lists)
    )


@inline
def threshold_branch(kind: int, detail: int, value: float) -> int:
    return int((value > float_from(detail)) | (np.isnan(value) & (kind == BLANKS_HIGH)))


@inline
def mask_branch(detail: int, value: float) -> int:
    return (detail >> (code_of(value) & (MASK_CODES - 1))) & 1


@inline
def listed_branch(kind: int, detail: int, value: float, lists: Array) -> int:
    code, first = code_of(value), detail + LIST_HEADER
    place, width = 0, signed(lists[unsigned(detail)])
    while width > 1:
        half = width >> 1
        place += where(lists[unsigned(first + place + half)] <= code, half, 0)
        width -= half
    if_listed = 1 if kind == SET else place
    return int(where(lists[unsigned(first + place)] == code, if_listed, lists[unsigned(detail + 1)]))
