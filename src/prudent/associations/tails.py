"""How seldom chance puts two things together so often, as the logarithm of a p-value.

Of `total` baskets, `left` hold one thing and `right` another. If they are unrelated, the number that hold
both is hypergeometric.
"""

import math

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.kernels import inline, subroutine, unsigned

BOTH, LEFT, RIGHT, TOTAL = range(4)
MOST_EXACT_OUTCOMES = 400
_NEGLIGIBLE = 1e-12
_LEAST_FLOAT = 1e-290


def log_factorials(n: int) -> Floats:
    return np.concatenate([[0.0], np.log(np.arange(1, n + 1)).cumsum()])


@inline
def _log_choose(factorials: Floats, n: int, k: int) -> float:
    return float(factorials[unsigned(n)] - factorials[unsigned(k)] - factorials[unsigned(n - k)])


@subroutine
def _log_chance(factorials: Floats, both: int, left: int, right: int, total: int) -> float:
    ways = _log_choose(factorials, right, both) + _log_choose(factorials, total - right, left - both)
    return ways - _log_choose(factorials, total, left)


@subroutine
def log_fisher(factorials: Floats, both: int, left: int, right: int, total: int, ceiling: float) -> float:
    """Fisher's exact test, one-sided. Gives 0 as soon as the result is known not to be below `ceiling`."""
    first = _log_chance(factorials, both, left, right, total)
    if both * total <= left * right or first >= ceiling:
        return 0.0
    term = terms = 1.0
    while term > _NEGLIGIBLE:
        term *= (left - both) * (right - both) / ((both + 1) * (total - left - right + both + 1))
        terms += term
        both += 1
    return first + math.log(terms)


@subroutine
def log_stratified(factorials: Floats, tables: Ints, scratch: Floats) -> float:
    """The same test for the sum of BOTH over independent tables, one in each row.

    It is exact for one table, or while the sum has few outcomes. Otherwise it is Bennett's upper bound,
    which applies because a hypergeometric count is a sum of independent coin flips. Unlike the normal curve,
    it holds far out in the tail.
    """
    excess = variance = 0.0
    n_outcomes, n_tables, last = 1, 0, 0
    for row in range(len(tables)):
        left, right, total = tables[row, LEFT], tables[row, RIGHT], tables[row, TOTAL]
        if 0 < left < total and 0 < right < total:
            excess += tables[row, BOTH] - left * right / total
            variance += left * right / total * (total - left) / total * (total - right) / (total - 1)
            n_outcomes += min(left, right, total - left, total - right)
            n_tables, last = n_tables + 1, row
    if excess <= 0:
        return 0.0
    if n_tables == 1:
        both, left, right, total = (
            tables[last, BOTH],
            tables[last, LEFT],
            tables[last, RIGHT],
            tables[last, TOTAL],
        )
        return log_fisher(factorials, both, left, right, total, 0.0)
    bennett = excess - (variance + excess) * math.log1p(excess / variance)
    if n_outcomes > MOST_EXACT_OUTCOMES:
        return bennett
    return min(bennett, math.log(max(_exact_tail(factorials, tables, scratch), _LEAST_FLOAT)))


@subroutine
def _exact_tail(factorials: Floats, tables: Ints, scratch: Floats) -> float:
    """Convolve the tables' distributions. Rows 0 and 1 of `scratch` take turns to hold the sum's."""
    n_outcomes, observed, old = 1, 0, 0
    scratch[old, 0] = 1.0
    for row in range(len(tables)):
        left, right, total = tables[row, LEFT], tables[row, RIGHT], tables[row, TOTAL]
        least, most = max(0, left + right - total), min(left, right)
        if least == most:
            continue
        observed += tables[row, BOTH] - least
        new = 1 - old
        for outcome in range(n_outcomes + most - least):
            scratch[new, outcome] = 0.0
        for more in range(most - least + 1):
            chance = math.exp(_log_chance(factorials, least + more, left, right, total))
            for outcome in range(n_outcomes):
                scratch[new, unsigned(outcome + more)] += chance * scratch[old, unsigned(outcome)]
        n_outcomes, old = n_outcomes + most - least, new
    tail = 0.0
    for outcome in range(observed, n_outcomes):
        tail += scratch[old, outcome]
    return tail
