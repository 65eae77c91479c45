"""How good a split is, from sums over the rows on each side.

The sums are whole numbers, so they are exact, and the same in whatever order rows are added. A
row's *mass* is its weight and a count of 1, packed into one int64. Its *amount* is its weighted
target (or, in boosting, its gradient, and the weight is its Hessian).

Every criterion is a score of each side; a split's gain is its sides' scores less its parent's.

    squared error   amount² / weight
    Gini            Σ (weight of a class)² / weight
    entropy         Σ (weight of a class) · log(weight of a class / weight)

Gini on two classes is squared error on targets of ±1, so both run on (mass, amount) pairs.
"""

import math
from typing import NamedTuple

from prudent.core.arrays import Ints
from prudent.core.kernels import inline
from prudent.core.lanes import where

SQUARES, ENTROPY, GAIN_RATIO = range(3)

# The columns of a table of sums. With classes, each has a column, from AMOUNT on.
MASS, AMOUNT = range(2)

COUNT_BITS = 27
MAX_ROWS = (1 << COUNT_BITS) - 1
WEIGHT_BITS = 62 - COUNT_BITS
AMOUNT_BITS = 61

# The best of the thresholds on a column of noise gains about as much as the best set of this many levels.
LEVELS_LIKE_A_NUMBER = 8


class Limits(NamedTuple):
    """What each side of a split must have, and the penalties on its value, in the units of the sums."""

    min_count: int
    min_weight: int
    l1: float
    l2: float


@inline
def mass_of(scaled_weight: float) -> int:
    return max(1, int(scaled_weight + 0.5)) << COUNT_BITS | 1


@inline
def weight_in(mass: int) -> int:
    return mass >> COUNT_BITS


@inline
def count_in(mass: int) -> int:
    return mass & MAX_ROWS


@inline
def is_allowed(left_mass: int, right_mass: int, limits: Limits) -> bool:
    has_rows = min(count_in(left_mass), count_in(right_mass)) >= limits.min_count
    if not limits.min_weight:
        return has_rows
    return has_rows & (weight_in(min(left_mass, right_mass)) >= limits.min_weight)


@inline
def shrunk(amount: int, limits: Limits) -> float:
    """The amount, moved towards zero by the L1 penalty."""
    return amount - min(max(amount * 1.0, -limits.l1), limits.l1) if limits.l1 else amount * 1.0


@inline
def side_score(mass: int, amount: int, limits: Limits) -> float:
    return shrunk(amount, limits) ** 2 / (weight_in(mass) + limits.l2)


@inline
def split_score(left_mass: int, left_amount: int, mass: int, amount: int, limits: Limits) -> float:
    """The sum of both sides' scores with a single division, or -1 if the split is not allowed.

    Given lanes of left sums, it scores a split in each lane.
    """
    left, right = shrunk(left_amount, limits), shrunk(amount - left_amount, limits)
    left_weight, right_weight = weight_in(left_mass) + limits.l2, weight_in(mass - left_mass) + limits.l2
    score = (left * left * right_weight + right * right * left_weight) / (left_weight * right_weight)
    return where(is_allowed(left_mass, mass - left_mass, limits), score, -1.0)  # type: ignore[no-any-return]


@inline
def class_score(sums: Ints, width: int, criterion: int) -> float:
    """Gini or entropy score of one side, from its mass and the weight of each class."""
    weight, score = float(weight_in(sums[MASS])), 0.0
    if criterion == SQUARES:
        for column in range(AMOUNT, width):
            score += float(sums[column]) * float(sums[column])
        return score / weight
    for column in range(AMOUNT, width):
        score += entropy_term(sums[column], weight)
    return score


@inline
def entropy_term(part: float, whole: float) -> float:
    return part * math.log(part / whole) if 0 < part < whole else 0.0


@inline
def luck_of_levels(n_levels: int, noise: float) -> float:
    """The gain that a set of levels owes to chance, beyond what a threshold would.

    Sorting levels by their own targets fits about one row's worth of noise per level. Left in, that
    would let a column of names or codes beat every column that means something.
    """
    return max(0, n_levels - LEVELS_LIKE_A_NUMBER) * noise
