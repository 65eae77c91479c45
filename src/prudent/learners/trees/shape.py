"""Reading and changing the shape of one tree."""

from dataclasses import replace

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.learners.trees.nodes import LEAF, LISTS, NODES, SET, VALUES, Trees
from prudent.learners.trees.predict import sum_of_leaves


def parents_of(tree: Trees) -> Ints:
    """Each node's parent; the root's is itself."""
    splits = np.flatnonzero(tree.kinds != LEAF)
    parents = np.zeros(len(tree.nodes), np.int64)
    first_children = tree.nodes["child"][splits]
    parents[first_children] = splits
    # Siblings are neighbours, so each has the parent of the nearest first child at or before it.
    eldest = np.zeros(len(parents), np.int64)
    eldest[first_children] = first_children
    return parents[np.maximum.accumulate(eldest)]


def sums_from_root(parents: Ints, amounts: Array) -> Ints:
    """For each node, the sum of `amounts` over its proper ancestors, by jumps that double in length."""
    sums, above = amounts[parents].astype(np.int64), parents
    sums[0] = 0
    while above.any():
        sums, above = sums + sums[above], above[above]
    return sums


def depths_of(tree: Trees) -> Ints:
    return sums_from_root(parents_of(tree), np.ones(len(tree.nodes)))


def leaves_reached(tree: Trees, values: Floats, n_threads: int) -> Ints:
    """For each row, the index of its leaf among the nodes."""
    indices = np.arange(len(tree.nodes))
    numbered = with_leaves(tree, tree.kinds == LEAF, indices, indices[:, None].astype(np.float64))
    return sum_of_leaves(numbered, values, 1, n_threads)[:, 0].astype(np.int64)


def with_leaves(tree: Trees, is_leaf: Array, rows_of_values: Ints, values: Floats) -> Trees:
    """The same nodes, where each that `is_leaf` is a leaf with the given row of `values`."""
    changed = replace(tree, words=tree.words.copy(), values=values, starts=tree.starts.copy())
    changed.starts[-1, VALUES] = len(values)
    changed.nodes["test"][is_leaf] = LEAF
    changed.nodes["child"][is_leaf] = rows_of_values[is_leaf]
    return changed


def cut_back(tree: Trees, ends_here: Array, values: Floats, n_rows: Ints) -> Trees:
    """The tree with a leaf at each node that `ends_here`, given every node's values and count of rows."""
    is_kept = sums_from_root(parents_of(tree), ends_here) == 0
    is_leaf = ends_here & is_kept
    tree = with_leaves(tree, is_leaf, is_leaf.cumsum() - 1, values[is_leaf])
    tree.nodes["detail"][is_leaf] = n_rows[is_leaf]
    return _keeping(tree, is_kept)


def grafted(top: Trees, leaves: Ints, subtrees: Trees) -> Trees:
    """The tree `top`, with each of these `leaves` replaced by a subtree."""
    whole = Trees.joined([top, subtrees])
    nodes, kinds, starts = whole.nodes, whole.kinds, whole.starts[whole.tree_of_nodes()]
    nodes["child"] += np.where(kinds == LEAF, starts[:, VALUES], starts[:, NODES]).astype(np.uint32)
    nodes["detail"] += np.where(kinds >= SET, starts[:, LISTS], 0)
    roots = whole.starts[1:-1, NODES]
    nodes[leaves] = nodes[roots]
    is_kept = np.ones(len(nodes), bool)
    is_kept[roots] = False
    return _keeping(whole, is_kept)


def _keeping(tree: Trees, is_kept: Array) -> Trees:
    """One tree of the kept nodes, renumbered."""
    kept = tree.words.reshape(-1, 2).compress(is_kept, axis=0).ravel()
    starts = np.array([(0, 0, 0), (len(kept) // 2, len(tree.lists), len(tree.values))], np.int64)
    result = Trees(kept, tree.lists, tree.values, starts)
    is_split, children = result.kinds != LEAF, result.nodes["child"]
    children[is_split] = is_kept.cumsum()[children[is_split]] - 1
    return result
