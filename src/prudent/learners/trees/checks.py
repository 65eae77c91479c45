"""Checks on trees read from a file. The predictor checks no bounds, so every index is checked here."""

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError
from prudent.learners.trees.nodes import (
    KIND_BITS,
    LEAF,
    LIST_HEADER,
    LISTS,
    MASK,
    MASK_CODES,
    MULTIWAY,
    NODES,
    SET,
    VALUES,
    Trees,
)


def check_trees(trees: Trees, n_levels: Ints, width: int) -> None:
    """Raise unless every row of such features is sure to reach a leaf of `width` finite values."""
    _check_arrays(trees, width)
    nodes, kinds, tree = trees.nodes, trees.kinds, trees.tree_of_nodes()
    starts, sizes = trees.starts[tree], np.diff(trees.starts, axis=0)[tree]
    child, is_leaf = nodes["child"].astype(np.int64), kinds == LEAF
    _require(kinds <= MULTIWAY, "a node of unknown kind")
    features = nodes["test"] >> KIND_BITS
    _require(features < np.where(is_leaf, 1, len(n_levels)), "a feature that the model lacks")
    n_codes = np.append(n_levels, 0)[features] + 1
    _require(is_leaf | ((kinds >= MASK) == (n_codes > 1)), "a test of the wrong kind for its feature")
    masking = (kinds == MASK) & (n_codes < MASK_CODES)
    _require(nodes["detail"][masking] >> n_codes[masking] == 0, "a level that the model lacks")
    _require(child[is_leaf] < sizes[is_leaf, VALUES], "a leaf without values")

    listing = kinds >= SET
    first, room = nodes["detail"][listing], sizes[listing, LISTS]
    _require((first >= 0) & (first < room - LIST_HEADER), "a list out of range")
    header = starts[listing, LISTS] + first
    length, fallback = trees.lists[header].astype(np.int64), trees.lists[header + 1]
    _require((length > 0) & (first + LIST_HEADER + length <= room), "a list out of range")
    _require(length.sum() <= len(trees.lists), "lists that overlap")
    owner = np.repeat(np.arange(len(length)), length)
    place = np.arange(len(owner)) - (length.cumsum() - length)[owner]
    codes = trees.lists[header[owner] + LIST_HEADER + place]
    _require(codes < n_codes[listing][owner], "a level that the model lacks")
    n_branches = np.full(len(nodes), 2)
    n_branches[listing] = np.where(kinds[listing] == MULTIWAY, length, 2)
    _require(fallback < n_branches[listing], "a branch out of range")
    leads_onward = (child > np.arange(len(nodes)) - starts[:, NODES]) & (
        child + n_branches <= sizes[:, NODES]
    )
    _require(is_leaf | leads_onward, "a branch out of range")


def _check_arrays(trees: Trees, width: int) -> None:
    _require(isinstance(trees, Trees), "the wrong type")
    forms = [
        (trees.words, np.int64, ()),
        (trees.lists, np.uint32, ()),
        (trees.values, np.float64, (width,)),
        (trees.starts, np.int64, (3,)),
    ]
    for array, dtype, row_shape in forms:
        is_array = isinstance(array, np.ndarray) and array.ndim > 0 and array.flags.c_contiguous
        _require(
            is_array and array.dtype == dtype and array.shape[1:] == row_shape, "an array of the wrong form"
        )
    starts, ends = trees.starts, (len(trees.words) / 2, len(trees.lists), len(trees.values))
    _require(len(starts) > 1 and not starts[0].any() and tuple(starts[-1]) == ends, "sizes that don't add up")
    _require(starts[:-1] <= starts[1:], "sizes that don't add up")
    _require(starts[:-1, NODES] < starts[1:, NODES], "no root")
    _require(np.isfinite(trees.values), "a value that is not finite")


def _require(condition: Array | bool, problem: str) -> None:
    if not np.all(condition):
        raise InputError(f"The model's trees are damaged: they have {problem}.")
