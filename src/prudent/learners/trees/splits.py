"""What both growers do to split a node: order a feature's codes, cut the order, and part the rows."""

import math

from prudent.core.arrays import Array, Ints
from prudent.core.intrinsics import bits_of
from prudent.core.kernels import inline, signed, subroutine, unsigned
from prudent.core.lanes import where
from prudent.core.sorting import sort_distinct
from prudent.learners.trees.criteria import (
    AMOUNT,
    COUNT_BITS,
    MASS,
    MAX_ROWS,
    Limits,
    class_score,
    is_allowed,
    split_score,
    weight_in,
)
from prudent.learners.trees.nodes import (
    BLANKS_HIGH,
    BLANKS_LOW,
    LIST_HEADER,
    MASK,
    MASK_CODES,
    SET,
    Record,
    set_node,
)
from prudent.tables.bins import BLANK, Bins


@inline
def best_cut_of_pairs(
    sums: Ints, order: Ints, length: int, mass: int, amount: int, limits: Limits
) -> tuple[float, int, int]:
    """The best way to send order[:cut] left and the rest right: its score, cut (0 if none) and left mass."""
    best_score, best_cut, best_mass = -0.5, 0, 0
    left_mass = left_amount = 0
    for cut in range(1, length):
        cell = unsigned(2 * order[cut - 1])
        left_mass += sums[cell]
        left_amount += sums[cell + unsigned(AMOUNT)]
        score = split_score(left_mass, left_amount, mass, amount, limits)
        best_cut = where(score > best_score, cut, best_cut)
        best_mass = where(score > best_score, left_mass, best_mass)
        best_score = max(best_score, score)
    return best_score, best_cut, best_mass


@inline
def best_cut_of_classes(
    sums: Ints, order: Ints, length: int, totals: Ints, sides: Ints, criterion: int, limits: Limits
) -> tuple[float, int, int]:
    """Like `best_cut_of_pairs`, for sums that have a column per class."""
    best_score, best_cut, best_mass = -math.inf, 0, 0
    left, right, width = sides[0], sides[1], len(totals)
    for column in range(width):
        left[column] = 0
    for cut in range(1, length):
        cell = order[cut - 1] * width
        for column in range(width):
            left[column] += sums[unsigned(cell + column)]
            right[column] = totals[column] - left[column]
        if is_allowed(left[MASS], right[MASS], limits):
            score = class_score(left, width, criterion) + class_score(right, width, criterion)
            best_cut = where(score > best_score, cut, best_cut)
            best_mass = where(score > best_score, left[MASS], best_mass)
            best_score = max(best_score, score)
    return best_score, best_cut, best_mass


@inline
def order_levels(
    sums: Ints, width: int, column: int, mean: float, smoothing: float, order: Ints, length: int, keys: Ints
) -> None:
    """Sort the codes in `order` by their mean amount, shrunk towards `mean` by `smoothing` weight.

    For one target, the best of all sets of levels is a prefix of this order (Fisher, 1958).
    """
    for i in range(length):
        cell = order[i] * width
        weight = weight_in(sums[unsigned(cell)])
        bits = bits_of((sums[unsigned(cell + column)] - mean * weight) / (weight + smoothing))
        # As integers, negative floats run backwards. The code rides in the low bits and breaks ties.
        keys[i] = (bits ^ ((bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF)) >> COUNT_BITS << COUNT_BITS | order[i]
    sort_distinct(keys, length, order)
    for i in range(length):
        order[i] &= MAX_ROWS


@inline
def set_threshold(
    node: Record, bins: Bins, feature: int, below: int, above: int, blanks_high: bool, child: int
) -> None:
    """Make `node` split halfway between two codes. If `above` is BLANK, it parts blanks from numbers."""
    threshold = math.inf
    if above != BLANK:
        low = bins.highs[unsigned(bins.starts[feature] + below)]
        high = bins.lows[unsigned(bins.starts[feature] + above)]
        threshold = low / 2 + high / 2
        if not low <= threshold < high:  # Neighbouring floats have nothing between them.
            threshold = low
    set_node(node, BLANKS_HIGH if blanks_high else BLANKS_LOW, feature, bits_of(threshold), child)


@subroutine
def set_levels(
    node: Record,
    feature: int,
    n_codes: int,
    codes: Ints,
    child: int,
    lists: Array,
    n_listed: int,
    spare: Ints,
) -> int:
    """Make `node` send `codes` down branch 1, and all others down 0. Returns the new length of `lists`."""
    if n_codes <= MASK_CODES:
        mask = 0
        for code in codes:
            mask |= 1 << code
        set_node(node, MASK, feature, mask, child)
        return n_listed
    set_node(node, SET, feature, n_listed, child)
    lists[n_listed], lists[n_listed + 1] = len(codes), 0
    sort_distinct(codes, len(codes), spare)
    for i in range(len(codes)):
        lists[n_listed + LIST_HEADER + i] = spare[i]
    return n_listed + LIST_HEADER + len(codes)


@inline
def partition(rows: Array, codes: Array, branches: Array, spare: Array) -> int:
    """Put the rows whose code takes branch 0 first, keeping their order, and return how many they are."""
    n_left = n_right = 0
    for i in range(len(rows)):
        row = rows[i]
        branch = signed(branches[codes[row]])
        # Writing to both sides and advancing one leaves the processor nothing to guess.
        rows[unsigned(n_left)] = spare[unsigned(n_right)] = row
        n_left += 1 - branch
        n_right += branch
    for i in range(n_right):
        rows[unsigned(n_left + i)] = spare[i]
    return n_left
