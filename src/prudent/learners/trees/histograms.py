"""A leaf's histogram, the (mass, amount) of every code of every feature, and the best split in it.

A numeric feature's bins are kept as running totals, so each is the whole left side of one split and
all can be scored at once. Subtraction still works on them: a parent less one child is the other.
"""

from typing import NamedTuple

from prudent.core.arrays import Array, Ints
from prudent.core.intrinsics import add_pair, bits_of, flat, float_from, prefetch
from prudent.core.kernels import inline, signed, subroutine, unsigned
from prudent.learners.trees.criteria import (
    AMOUNT,
    MASS,
    Limits,
    count_in,
    luck_of_levels,
    side_score,
    split_score,
    weight_in,
)
from prudent.learners.trees.splits import best_cut_of_pairs, order_levels
from prudent.tables.bins import BLANK

MAX_BINS = (1 << 16) - 1
_FEATURES_PER_PASS = 96  # Their bins stay in cache while the rows go by.
_PREFETCH_AHEAD = 12
_SMOOTHING_ROWS = 10.0


class Parent(NamedTuple):
    """The leaf being split. `noise` is the gain that one random split can expect."""

    mass: int
    amount: int
    limits: Limits
    noise: float


@subroutine
def accumulate(
    histogram: Ints, starts: Ints, features: range, by_row: Array, pairs: Ints, rows: Array
) -> None:
    """Make the part of the histogram that belongs to these features, from these rows."""
    cells = flat(histogram)[2 * starts[features.start] : 2 * starts[features.stop]]
    for cell in range(len(cells)):
        cells[cell] = 0
    n_features, last = by_row.shape[1], len(rows) - 1
    for first in range(features.start, features.stop, _FEATURES_PER_PASS):
        offsets = starts[first : min(first + _FEATURES_PER_PASS, features.stop)]
        for i in range(0, last, 2):
            for ahead in (i + _PREFETCH_AHEAD, i + _PREFETCH_AHEAD + 1):
                coming = signed(rows[unsigned(min(ahead, last))])
                prefetch(by_row, coming * n_features + first)
                prefetch(pairs, 2 * coming)
            # Two rows at a time halve the loop's own cost.
            one, other = rows[unsigned(i)], rows[unsigned(i + 1)]
            codes, mass, amount = by_row[one, first:], pairs[one, MASS], pairs[one, AMOUNT]
            other_codes, other_mass, other_amount = (
                by_row[other, first:],
                pairs[other, MASS],
                pairs[other, AMOUNT],
            )
            for j in range(len(offsets)):
                offset, code, other_code = offsets[j], codes[j], other_codes[j]
                add_pair(histogram, offset + code, mass, amount)
                add_pair(histogram, offset + other_code, other_mass, other_amount)
        if len(rows) % 2:
            one = rows[last]
            for j in range(len(offsets)):
                add_pair(histogram, offsets[j] + by_row[one, first + j], pairs[one, MASS], pairs[one, AMOUNT])


@inline
def add_histogram(histogram: Ints, other: Ints, sign: int) -> None:
    cells, others = flat(histogram), flat(other)
    for cell in range(len(cells)):
        cells[cell] += sign * others[cell]


@inline
def make_running_totals(bins: Ints) -> None:
    mass = amount = 0
    for code in range(BLANK + 1, len(bins)):
        mass += bins[code, MASS]
        amount += bins[code, AMOUNT]
        bins[code, MASS], bins[code, AMOUNT] = mass, amount


@inline
def best_threshold(bins: Ints, parent: Parent) -> tuple[float, int, bool]:
    """The best gain, the last code on its left, and whether blanks go left."""
    gain, code = _best_of_totals(bins, 0, 0, parent)
    if bins[BLANK, MASS]:
        gain_with_blanks, other_code = _best_of_totals(bins, bins[BLANK, MASS], bins[BLANK, AMOUNT], parent)
        if gain_with_blanks > gain:
            return gain_with_blanks, other_code, True
    return gain, code, False


@inline
def _best_of_totals(bins: Ints, extra_mass: int, extra_amount: int, parent: Parent) -> tuple[float, int]:
    # With the code in the gain's last bits, a plain maximum finds both, and that can be vectorised.
    unsplit, best = side_score(parent.mass, parent.amount, parent.limits), 0
    cells = flat(bins)
    for code in range(BLANK + 1, len(bins)):
        mass, amount = cells[unsigned(2 * code)] + extra_mass, cells[unsigned(2 * code + 1)] + extra_amount
        gain = split_score(mass, amount, parent.mass, parent.amount, parent.limits) - unsplit
        best = max(best, (bits_of(gain) | MAX_BINS) - code)
    return float_from(best & ~MAX_BINS), MAX_BINS - (best & MAX_BINS)


@subroutine
def best_levels(
    bins: Ints, parent: Parent, to_beat: float, order: Ints, keys: Ints
) -> tuple[float, int, int]:
    """The best gain from a set of levels, if it can beat `to_beat`; the set is order[:cut] of `n_met`."""
    n_met, sums = 0, flat(bins)
    for code in range(len(bins)):
        order[unsigned(n_met)] = code
        n_met += bins[code, MASS] != 0
    luck = luck_of_levels(n_met, parent.noise)
    threshold = side_score(parent.mass, parent.amount, parent.limits) + luck
    if luck:
        # No set can beat giving every level its own leaf, and that bound needs no sorting.
        apart = 0.0
        for i in range(n_met):
            code = unsigned(order[i])
            apart += float(bins[code, AMOUNT]) ** 2 / weight_in(bins[code, MASS])
        if apart * (1 + 1e-9) - threshold < to_beat:
            return 0.0, 0, n_met
    weight = weight_in(parent.mass)
    smoothing = _SMOOTHING_ROWS * weight / count_in(parent.mass)
    if n_met > 2:
        order_levels(sums, 2, AMOUNT, parent.amount / weight, smoothing, order, n_met, keys)
    score, cut, _ = best_cut_of_pairs(sums, order, n_met, parent.mass, parent.amount, parent.limits)
    return score - threshold, cut, n_met
