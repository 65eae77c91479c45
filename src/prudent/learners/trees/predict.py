"""The flat predictor: finds each row's leaf in each tree, and adds up the leaves' values."""

import numpy as np

from prudent.core.arrays import Array, Floats, Strided, read_only, strided
from prudent.core.kernels import inline, kernel, signed, subroutine, unsigned
from prudent.core.threads import map_in_threads, spans
from prudent.learners.trees.nodes import (
    KIND,
    KIND_BITS,
    LEAF,
    LISTS,
    MASK,
    NODE,
    NODES,
    VALUES,
    Store,
    Trees,
    listed_branch,
    mask_branch,
    threshold_branch,
)

_SWEEP_UP_TO_NODES = 128
_SWEEP_FROM_ROWS = 16
_ROWS_PER_SWEEP = 256
_ROWS_PER_WALK = 4096
_WORK_PER_THREAD = 4_000  # In rows times trees: less is not worth waking a thread for.
_WORK_PER_CALL = 2_000_000


def sum_of_leaves(trees: Trees, values: Floats, n_outputs: int, n_threads: int) -> Floats:
    """For each row, the sum of its leaves' values. Trees narrower than `n_outputs` take turns at them."""
    sums = np.zeros((len(values), n_outputs))
    add_leaves(trees, values, sums, n_threads)
    return sums


def add_leaves(trees: Trees, values: Floats, sums: Floats, n_threads: int) -> None:
    n_rows, n_features = values.shape
    n_trees = len(trees)
    if n_features == 0:
        values = np.zeros((n_rows, 1))  # The walk reads feature 0 at a leaf.
    store = Store(
        read_only(trees.words.view(NODE)),
        read_only(trees.lists),
        read_only(trees.values),
        read_only(trees.starts),
    )
    cells = strided(values)
    # Copying rows into columns pays only if many small trees then sweep them.
    sweeps = n_rows >= _SWEEP_FROM_ROWS and n_features <= len(store.nodes) <= _SWEEP_UP_TO_NODES * n_trees
    block = min(n_rows, _ROWS_PER_SWEEP if sweeps else _ROWS_PER_WALK)

    def add_span(span: tuple[int, int]) -> None:
        columns = np.empty((n_features if sweeps else 0, block))
        _add_leaves(store, cells, span[0], span[1], sums, columns, np.empty((3, block), np.uint64))

    n_threads = min(n_threads, 1 + n_rows * n_trees // _WORK_PER_THREAD)
    size = min(-(-n_rows // n_threads), max(block, _WORK_PER_CALL // n_trees))
    map_in_threads(add_span, spans(n_rows, max(size, 1)), n_threads)


@kernel
def _add_leaves(
    store: Store, cells: Strided, start: int, stop: int, sums: Floats, columns: Floats, scratch: Array
) -> None:
    block, width = scratch.shape[1], store.values.shape[1]
    for first in range(start, stop, block):
        n_rows = min(block, stop - first)
        reached, outputs = scratch[0, :n_rows], sums[first : first + n_rows]
        rows = cells.cells[first * cells.row_step :]
        for feature in range(len(columns)):
            for row in range(n_rows):
                columns[feature, row] = rows[unsigned(row * cells.row_step + feature * cells.column_step)]
        for tree in range(len(store.starts) - 1):
            nodes = store.nodes[store.starts[tree, NODES] : store.starts[tree + 1, NODES]]
            lists = store.lists[store.starts[tree, LISTS] :]
            if len(columns):
                _sweep(nodes, lists, columns, reached)
            else:
                _walk(nodes, lists, rows, cells.row_step, cells.column_step, reached, scratch[1], scratch[2])
            values = store.values[store.starts[tree, VALUES] :]
            _add_values(nodes, values, reached, outputs, tree * width % sums.shape[1])


@inline
def _add_values(nodes: Array, values: Floats, reached: Array, sums: Floats, output: int) -> None:
    if values.shape[1] == 1:
        for row in range(len(reached)):
            sums[row, unsigned(output)] += values[nodes[reached[row]]["child"], 0]
        return
    for row in range(len(reached)):
        leaf = nodes[reached[row]]["child"]
        for column in range(values.shape[1]):
            sums[row, column] += values[leaf, column]


@subroutine
def _walk(
    nodes: Array,
    lists: Array,
    cells: Floats,
    row_step: int,
    column_step: int,
    reached: Array,
    rows: Array,
    places: Array,
) -> None:
    """Move every row down one level at a time. Rows don't wait on one another, so their loads overlap."""
    n_moving = len(reached)
    for row in range(n_moving):
        rows[row], places[row] = row, 0
    while n_moving:
        n_kept = 0
        for i in range(n_moving):
            row, place = rows[i], places[i]
            node = nodes[place]
            test, detail = signed(node["test"]), node["detail"]
            kind = int(test & KIND)
            value = cells[row * unsigned(row_step) + unsigned((test >> KIND_BITS) * column_step)]
            if kind > MASK:
                branch = listed_branch(kind, detail, value, lists)
            else:
                # Working out both is cheaper than a wrong guess at which is needed.
                by_mask = kind == MASK
                branch = mask_branch(detail, value) & by_mask
                branch |= threshold_branch(kind, detail, value) & (1 - by_mask)
            reached[row] = place
            rows[unsigned(n_kept)], places[unsigned(n_kept)] = row, node["child"] + branch
            n_kept += kind != LEAF
        n_moving = n_kept


@subroutine
def _sweep(nodes: Array, lists: Array, columns: Floats, reached: Array) -> None:
    """Try each test on every row, and move those that stand at it: more work than a walk, but vectorised."""
    reached[:] = 0
    for index in range(len(nodes)):
        node, place = nodes[index], unsigned(index)
        kind, detail, child = node["test"] & KIND, node["detail"], signed(node["child"])
        column = columns[node["test"] >> KIND_BITS]
        if kind > MASK:
            for row in range(len(reached)):
                if reached[row] == place:
                    reached[row] = child + listed_branch(kind, detail, column[row], lists)
        elif kind == MASK:
            for row in range(len(reached)):
                moved = unsigned(child + mask_branch(detail, column[row]))
                reached[row] = moved if reached[row] == place else reached[row]
        elif kind != LEAF:
            for row in range(len(reached)):
                moved = unsigned(child + threshold_branch(kind, detail, column[row]))
                reached[row] = moved if reached[row] == place else reached[row]
