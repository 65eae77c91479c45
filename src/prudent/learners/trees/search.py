"""The exact search for a node's best split on one feature, for the depth-first grower.

It adds up the node's rows by code, lists the codes that occur, and tries each cut of that list.
The cost follows the node's rows and not the feature's codes, since most nodes are tiny.
"""

import math
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.intrinsics import COMPARED_AT_ONCE, add_pair, lowest_set_bit
from prudent.core.kernels import inline, unsigned
from prudent.core.lanes import where
from prudent.core.sorting import PADDING, sort_distinct
from prudent.learners.trees.criteria import (
    AMOUNT,
    GAIN_RATIO,
    MASS,
    Limits,
    class_score,
    count_in,
    entropy_term,
    luck_of_levels,
    side_score,
    weight_in,
)
from prudent.learners.trees.splits import best_cut_of_classes, best_cut_of_pairs, order_levels
from prudent.tables.bins import BLANK

NO_SPLIT = -math.inf
SMALL_NODE = 32
_CLASSES_TO_ORDER_BY = 4
_WORDS_SCANNED_PER_CODE = 16
_MANY_ROWS = 12
_SPARE_CODES = 4


class Node(NamedTuple):
    """The node being split.

    Attributes:
        rows: Its training rows. `Tally.entries` and `Tally.columns` run parallel to them.
        width: The columns of its sums: 2 for (mass, amount) pairs, else the mass and each class present.
        score: Its score unsplit.
        impurity: The gain of a perfect split.
    """

    rows: Array
    width: int
    score: float
    impurity: float
    criterion: int
    limits: Limits


class Tally(NamedTuple):
    """Working memory for the search. `sums` and `marks` are all zero between features."""

    entries: Ints  # Each row's mass and amount,
    columns: Array  # and the column of the sums that the amount goes to.
    totals: Ints
    sums: Ints
    marks: Ints
    sides: Ints
    keys: Ints
    order: Ints
    lane_rows: Ints  # For a small node: its rows, padded to whole lanes,
    lane_keys: Floats  # and their codes and their levels' means.


def new_tally(n_rows: int, n_codes: int, n_classes: int) -> Tally:
    width = AMOUNT + max(1, n_classes)
    return Tally(
        entries=np.empty((n_rows, 2), np.int64),
        columns=np.empty(n_rows, np.uint32),
        totals=np.empty(width, np.int64),
        sums=np.zeros((n_codes + _SPARE_CODES) * width, np.int64),
        marks=np.zeros(n_codes // 64 + 1, np.int64),
        sides=np.empty((2, width), np.int64),
        keys=np.empty(n_codes + PADDING, np.int64),
        order=np.empty(n_codes + PADDING, np.int64),
        lane_rows=np.empty(SMALL_NODE, np.int64),
        lane_keys=np.empty((2, SMALL_NODE)),
    )


@inline
def add_up(tally: Tally, node: Node, codes: Array, n_codes: int) -> int:
    """Sum the node's rows by code. Lists the codes met in `tally.order`, ascending, and counts them."""
    if len(node.rows) >= max(n_codes // 2, _MANY_ROWS):
        return _add_up_many(tally, node, codes, n_codes)
    sums, entries, keys, rows, width = tally.sums, tally.entries, tally.keys, node.rows, node.width
    n_met = 0
    if width == 2:
        for i in range(len(rows)):
            code = keys[unsigned(n_met)] = codes[rows[i]]
            n_met += add_pair(sums, code, entries[i, MASS], entries[i, AMOUNT]) == 0
    else:
        for i in range(len(rows)):
            code = keys[unsigned(n_met)] = codes[rows[i]]
            n_met += sums[unsigned(code * width)] == 0
            _add_row(sums, code * width, entries[i], tally.columns[i])
    if n_met > COMPARED_AT_ONCE and n_codes // 64 <= _WORDS_SCANNED_PER_CODE * n_met:
        _sort_by_marking(keys, n_met, tally.marks, tally.order)
    else:
        sort_distinct(keys, n_met, tally.order)
    return n_met


@inline
def _add_up_many(tally: Tally, node: Node, codes: Array, n_codes: int) -> int:
    """Each addition to a cell waits for the last, so the rows of a likely common code take turns at
    spare cells. With so many rows, looking at every code is then the quickest way to list them."""
    sums, entries, rows, width = tally.sums, tally.entries, node.rows, node.width
    first, second, third = codes[rows[0]], codes[rows[len(rows) // 2]], codes[rows[-1]]
    common = where(second == third, second, first)
    if width == 2:
        for i in range(len(rows)):
            code = where(codes[rows[i]] == common, n_codes + i % _SPARE_CODES, codes[rows[i]])
            add_pair(sums, code, entries[i, MASS], entries[i, AMOUNT])
    else:
        for i in range(len(rows)):
            code = where(codes[rows[i]] == common, n_codes + i % _SPARE_CODES, codes[rows[i]])
            _add_row(sums, code * width, entries[i], tally.columns[i])
    for column in range(width):
        total = 0
        for spare in range(_SPARE_CODES):
            cell = unsigned((n_codes + spare) * width + column)
            total, sums[cell] = total + sums[cell], 0
        sums[unsigned(common * width + column)] = total
    n_met = 0
    for code in range(n_codes):
        tally.order[unsigned(n_met)] = code
        n_met += sums[unsigned(code * width)] != 0
    return n_met


@inline
def _add_row(sums: Ints, cell: int, entry: Ints, column: int) -> None:
    sums[unsigned(cell)] += entry[MASS]
    sums[unsigned(cell + column)] += entry[AMOUNT]


@inline
def _sort_by_marking(codes: Ints, length: int, marks: Ints, ordered: Ints) -> None:
    for i in range(length):
        marks[unsigned(codes[i] >> 6)] |= 1 << (codes[i] & 63)
    n_placed = word = 0
    while n_placed < length:
        bits = marks[unsigned(word)]
        marks[unsigned(word)] = 0
        while bits:
            ordered[unsigned(n_placed)] = 64 * word + lowest_set_bit(bits)
            n_placed += 1
            bits &= bits - 1
        word += 1


@inline
def clear(tally: Tally, width: int, n_met: int) -> None:
    if width == 2:
        for i in range(n_met):
            cell = unsigned(2 * tally.order[i])
            tally.sums[cell] = tally.sums[cell + unsigned(AMOUNT)] = 0
        return
    for i in range(n_met):
        for column in range(width):
            tally.sums[unsigned(tally.order[i] * width + column)] = 0


@inline
def best_binary_split(
    tally: Tally, node: Node, n_met: int, is_category: bool, to_beat: float, best_order: Ints
) -> tuple[float, int, int]:
    """A split that beats `to_beat`: its merit, cut (0 if none) and left mass. Its codes go in `best_order`.

    Numbers are tried in order, with blanks at either end. Levels are tried in order of their mean
    target or, with many classes, of their share of each of the heaviest classes.
    """
    order, width, totals = tally.order, node.width, tally.totals
    luck, n_orders = 0.0, 1 + (order[0] == BLANK and n_met > 2)
    if is_category:
        luck = luck_of_levels(n_met, node.impurity / len(node.rows))
        n_orders = 1 if min(n_met, width - 1) <= 2 else min(width - 1, _CLASSES_TO_ORDER_BY)
        if (
            luck
            and node.criterion != GAIN_RATIO
            and _score_apart(tally, node, n_met) - node.score - luck < to_beat
        ):
            return to_beat, 0, 0
    best_cut = best_mass = 0
    for attempt in range(n_orders):
        if is_category and n_met > 2:
            column = AMOUNT + attempt
            mean = totals[column] / weight_in(totals[MASS])
            order_levels(tally.sums, width, column, mean, 0.0, order, n_met, tally.keys)
        elif attempt == 1:
            for i in range(1, n_met):
                order[i - 1] = order[i]
            order[n_met - 1] = BLANK
        if width == 2:
            score, cut, left_mass = best_cut_of_pairs(
                tally.sums, order, n_met, totals[MASS], totals[AMOUNT], node.limits
            )
        else:
            score, cut, left_mass = best_cut_of_classes(
                tally.sums, order, n_met, totals[:width], tally.sides, node.criterion, node.limits
            )
        merit = score - node.score - luck
        if cut and node.criterion == GAIN_RATIO:
            left, weight = weight_in(left_mass), weight_in(totals[MASS])
            merit /= -entropy_term(left, weight) - entropy_term(weight - left, weight)
        if cut and merit > to_beat:
            to_beat, best_cut, best_mass = merit, cut, left_mass
            for i in range(n_met):
                best_order[i] = order[i]
    return to_beat, best_cut, best_mass


@inline
def multiway_merit(tally: Tally, node: Node, n_met: int) -> float:
    """The merit of giving each level its own branch, as ID3 does."""
    split_information = 0.0
    for i in range(n_met):
        mass = tally.sums[unsigned(tally.order[i] * node.width)]
        if count_in(mass) < node.limits.min_count:
            return NO_SPLIT
        split_information -= entropy_term(weight_in(mass), weight_in(tally.totals[MASS]))
    gain = _score_apart(tally, node, n_met) - node.score
    return gain / split_information if node.criterion == GAIN_RATIO else gain


@inline
def _score_apart(tally: Tally, node: Node, n_met: int) -> float:
    """The score with every code apart, which no split on the feature can beat."""
    score = 0.0
    for i in range(n_met):
        score += score_of(tally.sums[tally.order[i] * node.width :], node.width, node.criterion, node.limits)
    return score


@inline
def score_of(sums: Ints, width: int, criterion: int, limits: Limits) -> float:
    return side_score(sums[MASS], sums[AMOUNT], limits) if width == 2 else class_score(sums, width, criterion)
