"""The p-value of a rule: the weakest of the tests that it must pass, adjusted for the whole search.

1. It must be more confident than each rule with part of its antecedent, down to none.
2. Large baskets hold more of everything. So each item of the antecedent must raise the consequent's chance
   among baskets of like size that hold the antecedent's other items.

"Like size" has two valid meanings. Equally many *other* items is exact if items are dealt at random, but has
nothing to compare where all baskets have one size, as the rows of a table do. Equal *total* size works there,
but is too strict with small baskets, in which an item takes the place of another. The better of the two
counts, at the price of doubling it.
"""

import functools
import math

import numpy as np

from prudent.associations.baskets import Baskets, starts_of
from prudent.associations.bitsets import BITS_PER_STEP, add_member, count_common, fill, intersect
from prudent.associations.database import Lists, transposed
from prudent.associations.splits import Rules, count_of
from prudent.associations.tails import (
    BOTH,
    LEFT,
    MOST_EXACT_OUTCOMES,
    RIGHT,
    TOTAL,
    log_factorials,
    log_fisher,
    log_stratified,
)
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel, subroutine, unsigned
from prudent.core.lanes import N_LANES
from prudent.core.threads import spans

LEAST_COUNT = 2  # One basket proves nothing, so items that were bought once don't widen the search.

_MOST_WORDS = 2**23  # Of bit sets at a time.
_MOST_RULES_PER_TURN = 1024


class Tests:
    """The tests on one set of baskets, for a search whose consequent is fixed or not."""

    def __init__(self, baskets: Baskets, has_fixed_consequent: bool) -> None:
        self.baskets, self.has_fixed_consequent = baskets, has_fixed_consequent
        self.n_items = max(1, int((baskets.counts >= LEAST_COUNT).sum()))
        self.factorials = log_factorials(len(baskets))

    def log_searched(self, length: int, consequent_length: int = 1) -> float:
        """Bonferroni's factor: all rules of this shape that the items could make, frequent or not, divided by
        the shape's share of the error rate. Shares halve with each item, so they add up to 1."""
        if self.has_fixed_consequent:
            n_rules, n_halvings = math.comb(self.n_items - 1, length - 1), length - 1
        else:
            n_rules, n_halvings = (
                math.comb(self.n_items, length) * math.comb(length, consequent_length),
                length,
            )
        return math.log(max(n_rules, 1) << n_halvings)

    def least_log_p(self, length: int, count: int) -> float:
        """No rule that at most `count` baskets bear out does better than two things that never come apart."""
        n = len(self.baskets)
        count = min(count, n // 2)
        factorials = self.factorials
        return self.log_searched(length) - float(factorials[n] - factorials[count] - factorials[n - count])

    def against_simpler(self, rules: Rules, table: Ints, ceiling: float = 0.0) -> Rules:
        """The rules after the first test. Those that can't get below `ceiling` are given p = 1."""
        searched, log_p = self._log_searched_for(rules), np.empty(len(rules.masks))
        _against_simpler(table, self.factorials, rules, ceiling - searched, log_p)
        return rules._replace(log_p=np.minimum(log_p + searched, 0))

    def against_size(self, rules: Rules, codes: Ints) -> Rules:
        """The rules after the second test too. Their members are positions in `codes`."""
        log_p, hopeful = np.zeros(len(rules.masks)), np.flatnonzero(rules.log_p < 0)
        if len(hopeful):
            batch = _MOST_WORDS // (self._strata.width * rules.members.shape[1])
            for start, stop in spans(len(hopeful), min(max(batch, 1), _MOST_RULES_PER_TURN)):
                rows = hopeful[start:stop]
                log_p[rows] = self._strata.test(
                    codes[rules.members[rows]], rules.masks[rows], self.factorials
                )
        return rules._replace(log_p=np.clip(log_p + self._log_searched_for(rules), rules.log_p, 0))

    def _log_searched_for(self, rules: Rules) -> Floats:
        length = rules.members.shape[1]
        by_consequent = np.array([self.log_searched(length, size) for size in range(length)])
        return by_consequent[np.bitwise_count(rules.masks)]

    @functools.cached_property
    def _strata(self) -> "_Strata":
        return _Strata(self.baskets)


class _Strata:
    """Baskets in order of size, so that those of each size are whole vectors of a bit set."""

    def __init__(self, baskets: Baskets) -> None:
        sizes = np.diff(baskets.starts)
        self.sizes, n_baskets = np.unique(sizes, return_counts=True)
        self.offsets = starts_of(-(-n_baskets // BITS_PER_STEP) * N_LANES)
        self.n_baskets, self.width = n_baskets, int(self.offsets[-1])
        padding = np.repeat(64 * self.offsets[:-1] - starts_of(n_baskets)[:-1], n_baskets)
        self.bit_of = np.empty(len(sizes), np.int64)
        self.bit_of[sizes.argsort(stable=True)] = np.arange(len(sizes)) + padding
        self.holders = transposed(
            Lists(baskets.starts, baskets.codes), np.arange(len(baskets.items)), baskets.counts
        )

    def test(self, codes: Ints, masks: Ints, factorials: Floats) -> Floats:
        used, members = np.unique(codes, return_inverse=True)
        columns = np.zeros(len(used) * self.width, np.int64)
        _mark(self.holders, used, self.bit_of, self.width, columns)
        log_p, covers = np.empty(len(masks)), np.empty(2 * self.width, np.int64)
        tables, shifted = np.empty((2, len(self.sizes), 4), np.int64)
        strata, scratch = (self.sizes, self.offsets, self.n_baskets), np.empty((2, MOST_EXACT_OUTCOMES))
        _against_size(
            columns,
            strata,
            factorials,
            members.reshape(codes.shape),
            masks,
            covers,
            tables,
            shifted,
            scratch,
            log_p,
        )
        return log_p


@kernel
def _against_simpler(table: Ints, factorials: Floats, rules: Rules, ceilings: Floats, log_p: Floats) -> None:
    members = rules.members
    for rule in range(len(log_p)):
        consequent, both, left = rules.masks[rule], rules.counts[rule], rules.antecedent_counts[rule]
        antecedent = part = ((1 << members.shape[1]) - 1) ^ consequent
        worst = -math.inf if both >= LEAST_COUNT else 0.0
        while part and worst < ceilings[rule]:
            part = (part - 1) & antecedent
            right, total = (
                count_of(table, members, rule, part | consequent),
                count_of(table, members, rule, part),
            )
            worst = max(worst, log_fisher(factorials, both, left, right, total, ceilings[rule]))
        log_p[rule] = worst if worst < ceilings[rule] else 0.0


@kernel
def _mark(holders: Lists, codes: Ints, bit_of: Ints, width: int, columns: Ints) -> None:
    for column in range(len(codes)):
        for position in range(holders.starts[codes[column]], holders.starts[codes[column] + 1]):
            add_member(columns, column * width, bit_of[unsigned(holders.members[unsigned(position)])])


@kernel
def _against_size(
    columns: Ints,
    strata: tuple[Ints, Ints, Ints],
    factorials: Floats,
    members: Array,
    masks: Ints,
    covers: Ints,
    tables: Ints,
    shifted: Ints,
    scratch: Floats,
    log_p: Floats,
) -> None:
    for rule in range(len(masks)):
        worst = -math.inf
        for tested in range(members.shape[1]):
            if not masks[rule] >> tested & 1:
                _tabulate(columns, strata, members, rule, masks[rule], tested, covers, tables)
                _match_other_items(strata[0], tables, shifted)
                better = min(
                    log_stratified(factorials, tables, scratch), log_stratified(factorials, shifted, scratch)
                )
                worst = max(worst, better + math.log(2))
        log_p[rule] = worst


@subroutine
def _tabulate(
    columns: Ints,
    strata: tuple[Ints, Ints, Ints],
    members: Array,
    rule: int,
    consequent: int,
    tested: int,
    covers: Ints,
    tables: Ints,
) -> None:
    """For each size, the tested item (LEFT) by the consequent (RIGHT), given the rest of the antecedent."""
    _, offsets, n_baskets = strata
    width = offsets[-1]
    given, with_consequent = 0, width
    fill(covers, given, 2 * width, -1)
    for position in range(members.shape[1]):
        if position != tested:
            column = members[rule, position] * width
            intersect(covers, with_consequent, covers, with_consequent, columns, column, width)
            if not consequent >> position & 1:
                intersect(covers, given, covers, given, columns, column, width)
    item = members[rule, tested] * width
    for size in range(len(tables)):
        at, words = offsets[size], offsets[size + 1] - offsets[size]
        tables[size, BOTH] = count_common(covers, with_consequent + at, columns, item + at, words)
        tables[size, LEFT] = count_common(covers, given + at, columns, item + at, words)
        tables[size, RIGHT] = count_common(covers, with_consequent + at, covers, given + at, words)
        # With nothing given, the bits that pad the stratum are still set.
        tables[size, TOTAL] = min(
            count_common(covers, given + at, covers, given + at, words), n_baskets[size]
        )


@subroutine
def _match_other_items(sizes: Ints, tables: Ints, shifted: Ints) -> None:
    """Set the baskets that have the tested item beside those without it that are smaller by one."""
    for size in range(len(tables)):
        both, left = tables[size, BOTH], tables[size, LEFT]
        right, total = both, left
        if size > 0 and sizes[size - 1] == sizes[size] - 1:
            right += tables[size - 1, RIGHT] - tables[size - 1, BOTH]
            total += tables[size - 1, TOTAL] - tables[size - 1, LEFT]
        shifted[size, BOTH], shifted[size, LEFT], shifted[size, RIGHT], shifted[size, TOTAL] = (
            both,
            left,
            right,
            total,
        )
