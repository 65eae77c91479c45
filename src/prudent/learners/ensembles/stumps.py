"""Trees of one split, learned again and again for less than a pass over the table each.

A stump depends only on the weight of each class in each bin. From one round to the next, all the rows
that were right shrink by one factor. So the histogram is scaled by that factor, and only the rows that
were wrong are added to it afresh. The search for a split, and its node, are the tree engine's.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.kernels import inline, kernel, signed, subroutine, unsigned
from prudent.core.lanes import where
from prudent.core.sorting import PADDING
from prudent.learners.ensembles import rounds
from prudent.learners.ensembles.weak import WeakTrees
from prudent.learners.training import Training
from prudent.learners.trees.choice import UNSPLIT, Split, set_split
from prudent.learners.trees.criteria import AMOUNT, COUNT_BITS, MASS, SQUARES, WEIGHT_BITS, Limits, weight_in
from prudent.learners.trees.depth_first import Rules
from prudent.learners.trees.nodes import LEAF, LIST_HEADER, NODE, Trees, set_node
from prudent.learners.trees.search import Node, Tally, best_binary_split, new_tally, score_of
from prudent.tables.bins import Bins

_MOST_HISTOGRAM_CELLS = 1 << 22
_WHOLE = 2.0 ** (WEIGHT_BITS - 1)  # What all the rows weigh.
_ROUNDING = 1e-8 * _WHOLE  # A later feature must win by more than this.


class _Work(NamedTuple):
    histogram: Floats  # Classes by codes.
    units: Floats  # For each class, what turns its weights into the engine's whole numbers.
    is_met: Array  # For each code, whether any row has it.
    best_order: Ints
    branches: Array
    lists: Array


def suits_stumps(bins: Bins, rules: Rules, n_classes: int) -> bool:
    """Whether such trees are plain Gini stumps, and their histogram is small."""
    return (
        (rules.max_depth, rules.criterion, rules.min_samples_split) == (1, SQUARES, 2)
        and not (rules.multiway or rules.shuffle_features)
        and 0 < n_classes * len(bins.lows) <= _MOST_HISTOGRAM_CELLS
    )


class WeakStumps(WeakTrees):
    def __init__(self, bins: Bins, rules: Rules, training: Training) -> None:
        super().__init__(bins, rules, training)
        n_rows, n_codes = len(training.target), int(np.diff(bins.starts).max())
        self._by_row, self._labels = bins.codes.T.copy(), training.target.astype(np.uint32)
        self._spare_rows = np.empty(n_rows, np.uint32)
        self._histogram = np.zeros((training.n_classes, len(bins.lows)))
        self._recount(np.ones(n_rows), 0.0)
        self._tally = new_tally(0, n_codes, training.n_classes)
        self._work = _Work(
            histogram=self._histogram,
            units=np.empty(training.n_classes),
            is_met=self._histogram.sum(axis=0) > 0,
            best_order=np.empty(n_codes + PADDING, np.int64),
            branches=np.zeros(n_codes, np.uint8),
            lists=np.empty(LIST_HEADER + n_codes, np.uint32),
        )

    def learn(self, seed: int, deadline: Deadline) -> tuple[Trees, Floats]:
        deadline.check()
        bins, work, nodes = self._bins, self._work, np.empty(3, NODE)
        work.units[:] = _WHOLE * self._tie_breakers()
        by_weight = (-work.units * work.histogram[:, : bins.starts[1]].sum(axis=1)).argsort()
        leaves, is_wrong = np.zeros((2, len(by_weight))), np.empty(len(self._labels))
        feature, n_listed = _split_root(bins, self._sample.rows, by_weight, self._tally, work, nodes, leaves)
        if feature < 0:
            return super().learn(seed, deadline)
        classes = (leaves * work.units).argmax(axis=1)
        _reach_leaves(bins.codes[feature], work.branches, classes, self._labels, nodes, is_wrong)
        values, starts = classes[:, None].astype(np.float64), np.array([(0, 0, 0), (3, n_listed, 2)])
        return Trees(nodes.view(np.int64), work.lists[:n_listed].copy(), values, starts), is_wrong

    def reweigh(self, is_wrong: Floats, error: float, alpha: float) -> None:
        if_right, if_wrong = rounds.reweigh(self.distribution, is_wrong, error, alpha)
        self._histogram *= if_right
        self._recount(is_wrong, if_right / if_wrong)

    def _recount(self, is_wrong: Floats, share_counted: float) -> None:
        _add_rows(
            self._histogram,
            self._bins.starts,
            self._by_row,
            self._labels,
            self.distribution,
            is_wrong,
            1 - share_counted,
            self._spare_rows,
        )


@kernel
def _add_rows(
    histogram: Floats,
    starts: Ints,
    by_row: Array,
    labels: Array,
    weights: Floats,
    is_wanted: Floats,
    share: float,
    rows: Array,
) -> None:
    """Add this share of each wanted row's weight. Listed first, they leave no branch to guess."""
    n_wanted = 0
    for row in range(len(rows)):
        rows[unsigned(n_wanted)] = row
        n_wanted += is_wanted[row] != 0
    for row in rows[:n_wanted]:
        sums, codes, weight = histogram[labels[row]], by_row[row], share * weights[row]
        for feature in range(len(codes)):
            sums[unsigned(starts[feature] + codes[feature])] += weight


@kernel
def _split_root(
    bins: Bins, rows: Array, by_weight: Ints, tally: Tally, work: _Work, nodes: Array, leaves: Floats
) -> tuple[int, int]:
    """Write the root, and each class's weight on each side. Returns its feature (or -1) and list's size."""
    best, limits = UNSPLIT, Limits(1, 0, 0.0, 0.0)
    width = 2 if len(by_weight) == 2 else len(tally.totals)
    for feature in range(len(bins.codes)):
        n_met = _enter_codes(tally, work, by_weight, width, bins.starts[feature], bins.starts[feature + 1])
        if n_met < 2:
            continue
        weight, score = weight_in(tally.totals[MASS]), score_of(tally.totals, width, SQUARES, limits)
        node = Node(rows, width, score, weight - score, SQUARES, limits)
        merit, cut, left = best_binary_split(
            tally, node, n_met, bins.is_category[feature], best.merit + _ROUNDING, work.best_order
        )
        if cut:
            best = Split(merit, feature, n_met, cut, 2 * weight_in(left) >= weight)
    if best.feature < 0:
        return -1, 0
    n_listed = set_split(nodes[0], bins, best, work.best_order, 1, work.lists, 0, tally, work.branches)
    for code in range(bins.starts[best.feature + 1] - bins.starts[best.feature]):
        for label in range(leaves.shape[1]):
            leaves[work.branches[code], label] += work.histogram[label, bins.starts[best.feature] + code]
    return best.feature, n_listed


@subroutine
def _enter_codes(tally: Tally, work: _Work, by_weight: Ints, width: int, start: int, stop: int) -> int:
    """Put one feature's histogram in the tally, as the engine would have summed it. Counts the codes met."""
    n_met = 0
    for code in range(stop - start):
        tally.order[unsigned(n_met)] = code
        n_met += work.is_met[unsigned(start + code)]
    if width == 2:
        _enter_two_classes(tally, work, start, stop)
    else:
        _enter_classes(tally, work, by_weight, start, n_met)
    return n_met


@inline
def _enter_two_classes(tally: Tally, work: _Work, start: int, stop: int) -> None:
    first, second, is_met = (
        work.histogram[0, start:stop],
        work.histogram[1, start:stop],
        work.is_met[start:stop],
    )
    first_unit, second_unit, mass, amount = work.units[0], work.units[1], 0, 0
    for code in range(len(first)):
        one, other = int(first[code] * first_unit), int(second[code] * second_unit)
        code_mass = where(is_met[code], _mass(one + other), 0)
        tally.sums[unsigned(2 * code + MASS)], tally.sums[unsigned(2 * code + AMOUNT)] = (
            code_mass,
            one - other,
        )
        mass, amount = mass + code_mass, amount + one - other
    tally.totals[MASS], tally.totals[AMOUNT] = mass, amount


@inline
def _enter_classes(tally: Tally, work: _Work, by_weight: Ints, start: int, n_met: int) -> None:
    totals = tally.totals
    totals[:] = 0
    for code in tally.order[:n_met]:
        sums, weight = tally.sums[code * len(totals) :], 0
        for rank in range(len(by_weight)):
            label = unsigned(by_weight[rank])
            part = int(work.histogram[label, unsigned(start + code)] * work.units[label])
            sums[unsigned(AMOUNT + rank)] = part
            totals[unsigned(AMOUNT + rank)] += part
            weight += part
        sums[MASS] = _mass(weight)
        totals[MASS] += _mass(weight)


@inline
def _mass(weight: int) -> int:
    """A code counts as one row, since no leaf needs more."""
    return max(1, weight) << COUNT_BITS | 1


@kernel
def _reach_leaves(
    codes: Array, branches: Array, classes: Ints, labels: Array, nodes: Array, is_wrong: Floats
) -> None:
    """Send each row to its leaf, note whether the leaf's class is wrong for it, and write the leaves."""
    n_second = 0
    for row in range(len(codes)):
        branch = branches[codes[row]]
        is_wrong[row] = classes[branch] != labels[row]
        n_second += signed(branch)
    set_node(nodes[1], LEAF, 0, len(codes) - n_second, 0)
    set_node(nodes[2], LEAF, 0, n_second, 1)
