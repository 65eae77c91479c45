"""The flat predictor: finds each row's leaf in each tree, and adds up the leaves' values."""

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, Strided, strided
from prudent.core.intrinsics import float_from
from prudent.core.kernels import inline, kernel, signed, subroutine, unsigned
from prudent.core.lanes import where
from prudent.core.threads import map_in_threads, spans
from prudent.learners.trees.nodes import (
    BLANKS_HIGH,
    BLANKS_LOW,
    KIND,
    KIND_BITS,
    LEAF,
    LISTS,
    MASK,
    NODE,
    NODES,
    VALUES,
    Trees,
    branch_of,
    listed_branch,
    mask_branch,
    threshold_branch,
)

_FEW_ROWS = 8
_SWEEP_UP_TO_NODES = 128
_ROWS_PER_SWEEP = 256
_ROWS_PER_WALK = 2048
_WORK_PER_THREAD = 4_000  # In rows times trees: less is not worth waking a thread for.
_WORK_PER_CALL = 2_000_000


def sum_of_leaves(trees: Trees, values: Floats, n_outputs: int, n_threads: int) -> Floats:
    """For each row, the sum of its leaves' values. Trees narrower than `n_outputs` take turns at them."""
    sums = np.zeros((len(values), n_outputs))
    add_leaves(trees, values, sums, n_threads)
    return sums


def add_leaves(trees: Trees, values: Floats, sums: Floats, n_threads: int) -> None:
    n_rows, n_features = values.shape
    cells = strided(values)
    if n_rows < _FEW_ROWS or n_features == 0:
        _add_row_by_row(*trees.frozen, *cells, sums, np.empty((2, len(trees.starts)), np.uint64))
        return
    # Copying rows into columns pays only if many small trees then sweep them.
    n_trees, n_nodes = len(trees), len(trees.words) // 2
    sweeps = n_features <= n_nodes <= _SWEEP_UP_TO_NODES * n_trees
    block = min(n_rows, _ROWS_PER_SWEEP if sweeps else _ROWS_PER_WALK)

    def add_span(span: tuple[int, int]) -> None:
        columns, scratch = np.empty((n_features if sweeps else 0, block)), np.empty((3, block), np.uint64)
        _add_by_block(*trees.frozen, trees.has_masks, cells, *span, sums, columns, scratch)

    n_threads = min(n_threads, 1 + n_rows * n_trees // _WORK_PER_THREAD)
    size = min(-(-n_rows // n_threads), max(block, _WORK_PER_CALL // n_trees))
    map_in_threads(add_span, spans(n_rows, size), n_threads)


@kernel
def _add_row_by_row(
    words: Ints,
    lists: Array,
    values: Floats,
    starts: Ints,
    cells: Floats,
    row_step: int,
    column_step: int,
    sums: Floats,
    scratch: Array,
) -> None:
    """Move one row down all the trees, a level at a time. The arguments are flat: tuples are slow to pass."""
    nodes, n_trees, width, moving, places = (
        words.view(NODE),
        len(starts) - 1,
        values.shape[1],
        scratch[0],
        scratch[1],
    )
    for row in range(len(sums)):
        n_moving = 0
        for tree in range(n_trees):
            moving[unsigned(n_moving)], places[tree] = tree, starts[tree, NODES]
            n_moving += nodes[places[tree]]["test"] != LEAF
        while n_moving:
            n_kept = 0
            for tree in moving[:n_moving]:
                node = nodes[places[tree]]
                value = cells[unsigned(row * row_step + signed(node["test"] >> KIND_BITS) * column_step)]
                branch = branch_of(node, value, lists, starts[tree, LISTS])
                moving[unsigned(n_kept)], places[tree] = tree, starts[tree, NODES] + node["child"] + branch
                n_kept += nodes[places[tree]]["test"] != LEAF
            n_moving = n_kept
        output = 0
        for tree in range(n_trees):
            leaf = unsigned(starts[tree, VALUES] + nodes[places[tree]]["child"])
            for column in range(width):
                sums[row, unsigned(output + column)] += values[leaf, column]
            output = _next_output(output, width, sums)


@kernel
def _add_by_block(
    words: Ints,
    all_lists: Array,
    all_values: Floats,
    starts: Ints,
    has_masks: bool,
    table: Strided,
    start: int,
    stop: int,
    sums: Floats,
    columns: Floats,
    scratch: Array,
) -> None:
    """Move a block of rows down one tree after another, so that the tree stays in cache."""
    all_nodes, block = words.view(NODE), scratch.shape[1]
    for first in range(start, stop, block):
        n_rows = min(block, stop - first)
        rows = Strided(table.cells[first * table.row_step :], table.row_step, table.column_step)
        for feature in range(len(columns)):
            for row in range(n_rows):
                columns[feature, row] = rows.cells[unsigned(row * rows.row_step + feature * rows.column_step)]
        reached, output = scratch[0, :n_rows], 0
        for tree in range(len(starts) - 1):
            nodes = all_nodes[starts[tree, NODES] : starts[tree + 1, NODES]]
            lists, values = all_lists[starts[tree, LISTS] :], all_values[starts[tree, VALUES] :]
            if len(columns):
                _sweep(nodes, lists, columns, reached)
            else:
                _walk(nodes, lists, has_masks, rows, reached, scratch[1], scratch[2])
            _add_values(nodes, values, reached, sums[first:], output)
            output = _next_output(output, values.shape[1], sums)


@inline
def _next_output(output: int, width: int, sums: Floats) -> int:
    return 0 if output + width >= sums.shape[1] else output + width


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
    nodes: Array, lists: Array, has_masks: bool, table: Strided, reached: Array, rows: Array, places: Array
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
            value = table.cells[
                unsigned(signed(row) * table.row_step + (test >> KIND_BITS) * table.column_step)
            ]
            if test & KIND > MASK or np.isnan(value):
                branch = branch_of(node, value, lists, 0)
            elif has_masks:
                branch = where(test & KIND == MASK, mask_branch(detail, value), value > float_from(detail))
            else:
                branch = int(value > float_from(detail))
            reached[row] = place
            rows[unsigned(n_kept)], places[unsigned(n_kept)] = row, node["child"] + branch
            n_kept += test != LEAF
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
            _sweep_threshold(kind, detail, child, place, column, reached)


@inline
def _sweep_threshold(kind: int, detail: int, child: int, place: int, column: Floats, reached: Array) -> None:
    """With the kind a constant, the test is a single comparison."""
    if kind == BLANKS_LOW:
        for row in range(len(reached)):
            moved = where(threshold_branch(BLANKS_LOW, detail, column[row]) != 0, child + 1, child)
            reached[row] = where(reached[row] == place, moved, reached[row])
    else:
        for row in range(len(reached)):
            moved = where(threshold_branch(BLANKS_HIGH, detail, column[row]) != 0, child + 1, child)
            reached[row] = where(reached[row] == place, moved, reached[row])
