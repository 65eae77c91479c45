"""The depth-first grower, for single trees and forests: split a node, then each of its children."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.deadline import Deadline
from prudent.core.kernels import inline, kernel, signed, unsigned
from prudent.core.numerics import scramble
from prudent.core.sorting import PADDING, sort_distinct
from prudent.learners.trees.choice import (
    UNSPLIT,
    Chooser,
    best_split,
    new_chooser,
    reset_chooser,
    set_split,
)
from prudent.learners.trees.criteria import (
    WEIGHT_BITS,
    Limits,
    weight_in,
)
from prudent.learners.trees.nodes import (
    LEAF,
    LIST_HEADER,
    LISTS,
    MASK_CODES,
    MULTIWAY,
    NODES,
    VALUES,
    Store,
    Trees,
    new_store,
    set_node,
)
from prudent.learners.trees.sample import (
    Sample,
    bootstrap,
    enter_rows,
    weigh_rows,
    write_mean,
)
from prudent.learners.trees.search import (
    Node,
    Tally,
    new_tally,
    score_of,
)
from prudent.learners.trees.splits import partition
from prudent.tables.bins import Bins

_ROW_BITS = 32
_CELLS_PER_CALL = 20_000_000  # Then Python gets a turn, for Ctrl-C and deadlines.


class Rules(NamedTuple):
    """How to grow. `n_draws` is the size of each tree's bootstrap sample, or 0 for all rows, once."""

    criterion: int
    multiway: bool
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    max_features: int
    shuffle_features: bool
    n_draws: int


class _Work(NamedTuple):
    chooser: Chooser
    times_drawn: Array
    masses: Ints
    rows: Array  # Each node owns a span of these.
    spare_rows: Array
    pending: Array  # A stack of (node, start, stop, depth).
    by_class: Ints
    pure_value: Ints  # The row of values that a class's pure leaves share, or -1.
    branches: Array
    keys: Ints


class _Progress(NamedTuple):
    """The tree in hand, and how much of its stack and of each array in the store is in use."""

    tree: int
    n_pending: int
    n_nodes: int
    n_listed: int
    n_values: int


def seedlings(seeds: Ints, start: Ints | int, stop: Ints | int, depth: Ints | int = 0) -> Ints:
    """Trees to grow: each one's seed, its span of the sample's rows, and the depth of its root."""
    table = np.empty((len(seeds), 4), np.int64)
    table[:, 0], table[:, 1], table[:, 2], table[:, 3] = seeds, start, stop, depth
    return table


def grow(
    bins: Bins, sample: Sample, rules: Rules, seedlings: Ints, deadline: Deadline | None = None
) -> Trees:
    """One tree for each of the `seedlings`."""
    sizes = seedlings[:, 2] - seedlings[:, 1]
    n_rows, n_features, n_classes = int(sizes.max()), len(bins.codes), sample.n_classes
    n_codes = int((bins.starts[1:] - bins.starts[:-1]).max(initial=1))
    n_leaves = len(seedlings) + int(sizes.sum()) // rules.min_samples_leaf
    # A set lists the levels on the lighter side, where a row can be only so many times.
    n_listed = 6 * n_leaves + (int(sizes.sum()) * (WEIGHT_BITS + 2) if n_codes > MASK_CODES else 0)
    store = new_store(len(seedlings), 2 * n_leaves, n_listed, n_leaves, max(1, n_classes))
    work = _Work(
        chooser=new_chooser(n_features, n_codes, rules.max_features, rules.shuffle_features, rules.multiway),
        times_drawn=np.empty(n_rows, np.uint32),
        masses=np.empty(len(sample.target), np.int64),
        rows=np.empty(n_rows, np.uint32),
        spare_rows=np.empty(n_rows, np.uint32),
        pending=np.empty((n_rows, 4), np.uint32),
        by_class=np.zeros((3, n_classes + 1), np.int64),
        pure_value=np.empty(n_classes, np.int64),
        branches=np.empty(n_codes, np.uint8),
        keys=np.empty((2, n_rows + PADDING if rules.multiway else 0), np.int64),
    )
    tally, progress = new_tally(n_rows, n_codes, n_classes), _Progress(0, 0, 0, 0, 0)
    deadline = deadline or Deadline()
    with deadline.expiring_on_error():
        while progress.tree < len(seedlings):
            deadline.check()
            progress = _grow_for_a_while(bins, sample, rules, seedlings, tally, work, store, progress)
    return Trees.copied_from(store, len(seedlings))


@kernel
def _grow_for_a_while(
    bins: Bins,
    sample: Sample,
    rules: Rules,
    seedlings: Ints,
    tally: Tally,
    work: _Work,
    store: Store,
    progress: _Progress,
) -> _Progress:
    tree, n_pending, n_nodes, n_listed, n_values = progress
    n_cells = 0
    while tree < len(seedlings) and n_cells < _CELLS_PER_CALL:
        if not n_pending:
            _start_tree(sample, rules, seedlings[tree], work)
            n_pending, n_nodes, n_listed, n_values = 1, 1, 0, 0
        n_pending -= 1
        index, start, stop, depth = _popped(work.pending, n_pending)
        starts, rows = store.starts[tree], work.rows[start:stop]
        record, lists = store.nodes[starts[NODES] + index], store.lists[starts[LISTS] :]
        n_cells += len(rows) * rules.max_features

        width, perfect = enter_rows(tally, sample, rows, work.masses, rules.criterion, work.by_class)
        split = UNSPLIT
        if width > 1 and depth < rules.max_depth and len(rows) >= rules.min_samples_split:
            limits = Limits(rules.min_samples_leaf, 0, 0.0, 0.0)
            score = score_of(tally.totals, width, rules.criterion, limits)
            node = Node(rows, width, score, perfect - score, rules.criterion, limits)
            seed = scramble(seedlings[tree, 0], -2 - index)
            split = best_split(bins, work.chooser, seed, node, start, tally)

        if split.feature < 0:
            value = _leaf_value(sample, rows, width == 1, work, store.values[starts[VALUES] :], n_values)
            set_node(record, LEAF, 0, len(rows), value)
            n_values += value == n_values
        elif split.cut:
            order = work.chooser.best_order
            n_listed = set_split(record, bins, split, order, n_nodes, lists, n_listed, tally, work.branches)
            middle = start + partition(rows, bins.codes[split.feature], work.branches, work.spare_rows)
            _push(work.pending, n_pending, n_nodes + 1, middle, stop, depth + 1)
            _push(work.pending, n_pending + 1, n_nodes, start, middle, depth + 1)
            n_pending, n_nodes = n_pending + 2, n_nodes + 2
        else:
            set_node(record, MULTIWAY, split.feature, n_listed, n_nodes)
            children = work.pending[n_pending : n_pending + split.n_met]
            _fan_out(rows, bins.codes[split.feature], start, depth, n_nodes, children, lists[n_listed:], work)
            n_pending, n_nodes = n_pending + split.n_met, n_nodes + split.n_met
            n_listed += LIST_HEADER + split.n_met

        if not n_pending:
            tree += 1
            for column, size in enumerate((n_nodes, n_listed, n_values)):
                store.starts[tree, column] = starts[column] + size
    return _Progress(tree, n_pending, n_nodes, n_listed, n_values)


@inline
def _start_tree(sample: Sample, rules: Rules, seedling: Ints, work: _Work) -> None:
    """Draw the tree's rows and stack its root."""
    seed, candidates, depth = int(seedling[0]), sample.rows[seedling[1] : seedling[2]], seedling[3]
    times_drawn = work.times_drawn[: len(candidates)]
    bootstrap(seed, rules.n_draws, times_drawn)
    n_drawn = weigh_rows(candidates, times_drawn, sample.weights, work.rows, work.masses)
    _push(work.pending, 0, 0, 0, n_drawn, depth)
    work.pure_value[:] = -1
    reset_chooser(work.chooser)


@inline
def _push(pending: Array, place: int, index: int, start: int, stop: int, depth: int) -> None:
    entry = pending[unsigned(place)]
    entry[0], entry[1], entry[2], entry[3] = index, start, stop, depth


@inline
def _popped(pending: Array, place: int) -> tuple[int, int, int, int]:
    entry = pending[unsigned(place)]
    return signed(entry[0]), signed(entry[1]), signed(entry[2]), signed(entry[3])


@inline
def _leaf_value(sample: Sample, rows: Array, is_pure: bool, work: _Work, values: Array, n_values: int) -> int:
    """The leaf's row of `values`: the next one, unless it can share an earlier one."""
    if is_pure and sample.n_classes:
        label = np.uint32(sample.target[rows[0]])
        if work.pure_value[label] >= 0:
            return int(work.pure_value[label])
        work.pure_value[label] = n_values
    write_mean(sample, rows, work.masses, values[unsigned(n_values)])
    return n_values


@inline
def _fan_out(
    rows: Array, codes: Array, start: int, depth: int, child: int, children: Array, listed: Array, work: _Work
) -> None:
    """Sort the rows by code, list the codes, and stack a child for each, the first on top."""
    keys, ordered = work.keys[0], work.keys[1]
    for i in range(len(rows)):
        keys[i] = signed(codes[rows[i]]) << _ROW_BITS | signed(rows[i])
    sort_distinct(keys, len(rows), ordered)
    listed[0] = len(children)
    stop = heaviest = 0
    for branch in range(len(children)):
        first, code, weight = stop, ordered[stop] >> _ROW_BITS, 0
        while stop < len(rows) and ordered[stop] >> _ROW_BITS == code:
            rows[stop] = np.uint32(ordered[stop])
            weight += weight_in(work.masses[rows[stop]])
            stop += 1
        listed[LIST_HEADER + branch] = code
        if weight > heaviest:
            heaviest, listed[1] = weight, branch
        _push(children, len(children) - 1 - branch, child + branch, start + first, start + stop, depth + 1)
