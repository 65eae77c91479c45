"""A glance at a small node: the merit of a feature's best split, without finding the split itself.

Most of a deep tree's nodes have a handful of rows, and tallying and sorting those is mostly waiting.
It is quicker to try each row as the threshold and compare it with every other, eight rows at once.
Only the feature that wins is then searched.
"""

import math

from prudent.core.arrays import Array, Floats
from prudent.core.kernels import inline
from prudent.core.lanes import N_LANES, any_of, gather, greatest, load, spread, store, where
from prudent.learners.trees.criteria import AMOUNT, MASS, split_score, weight_in
from prudent.learners.trees.search import NO_SPLIT, SMALL_NODE, Node, Tally
from prudent.tables.bins import BLANK


@inline
def start_glancing(tally: Tally, node: Node) -> bool:
    """Whether the node is one to glance at. If so, its last row is repeated to fill the lanes."""
    n_rows = len(node.rows)
    if node.width != 2 or not 2 < n_rows <= SMALL_NODE:
        return False
    for i in range((n_rows + N_LANES - 1) // N_LANES * N_LANES):
        tally.lane_rows[i] = node.rows[min(i, n_rows - 1)]
    return True


@inline
def glance(tally: Tally, node: Node, codes: Array, is_category: bool) -> tuple[float, bool]:
    """The gain of the feature's best split, and whether the feature varies in the node."""
    keys, first = tally.lane_keys[0], codes[node.rows[0]]
    varies, has_blanks = spread(False), spread(False)
    for start in range(0, len(node.rows), N_LANES):
        found = gather(codes, tally.lane_rows, start)
        varies |= found != first
        has_blanks |= found == BLANK
        store(keys, start, found)
    if not any_of(varies):
        return NO_SPLIT, False
    if is_category:
        _means_of_levels(tally, len(node.rows), keys, tally.lane_keys[1])
        # Levels with equal means can't be told apart here, but can still be split.
        return max(_best_score(tally, node, tally.lane_keys[1]) - node.score, 0.0), True
    score = _best_score(tally, node, keys)
    if any_of(has_blanks):
        for start in range(0, len(node.rows), N_LANES):
            store(keys, start, where(load(keys, start) == BLANK, math.inf, load(keys, start)))
        score = max(score, _best_score(tally, node, keys))
    return NO_SPLIT if score < 0 else score - node.score, True


@inline
def _means_of_levels(tally: Tally, n_rows: int, codes: Floats, means: Floats) -> None:
    for start in range(0, n_rows, N_LANES):
        own, mass, amount = load(codes, start), spread(0), spread(0)
        for i in range(n_rows):
            is_same = own == codes[i]
            mass = where(is_same, mass + tally.entries[i, MASS], mass)
            amount = where(is_same, amount + tally.entries[i, AMOUNT], amount)
        store(means, start, amount / weight_in(mass))


@inline
def _best_score(tally: Tally, node: Node, keys: Floats) -> float:
    best = spread(-1.0)
    for start in range(0, len(node.rows), N_LANES):
        thresholds, mass, amount = load(keys, start), spread(0), spread(0)
        for i in range(len(node.rows)):
            goes_left = thresholds >= keys[i]
            mass = where(goes_left, mass + tally.entries[i, MASS], mass)
            amount = where(goes_left, amount + tally.entries[i, AMOUNT], amount)
        best = max(best, split_score(mass, amount, tally.totals[MASS], tally.totals[AMOUNT], node.limits))
    return float(greatest(best))
