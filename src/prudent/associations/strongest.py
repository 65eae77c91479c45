"""The most significant rules, with no threshold given.

The search starts with common itemsets and lowers its floor, round by round. The fewer baskets bear a rule
out, the less significant it can be. So it stops once nothing under the floor could enter the list.
"""

import math
from bisect import bisect_left

import numpy as np
import polars as pl

from prudent.associations.baskets import Baskets
from prudent.associations.candidates import Candidates, Request, mine_for
from prudent.associations.mining import MOST_ROWS, Itemsets, TooMany
from prudent.associations.records import Level
from prudent.associations.significance import LEAST_COUNT, Tests
from prudent.associations.splits import ANY_ITEM, Rules, joined
from prudent.core.arrays import Array
from prudent.core.findings import Finding
from prudent.core.threads import map_in_threads

MOST_UNASKED = 1_000_000  # Itemsets in a round, unless the user names a floor.
_ITEMSETS_PER_BATCH = 128
_LONG_STEP = 16


class Strongest:
    """After `run`, `findings` says what was too rare to search."""

    def __init__(self, baskets: Baskets, request: Request) -> None:
        self.baskets, self.request, self.tests = baskets, request, Tests(baskets, request.then is not None)
        self.found = Candidates(baskets, request, Itemsets(np.arange(0), []), ANY_ITEM).no_rules()
        self.found = self.found.with_columns(leads=True).clear()
        self.to_beat = math.log(request.alpha)
        self.findings: list[Finding] = []

    def run(self) -> pl.DataFrame:
        """Each itemset's most confident rule comes before any that turns the same items round."""
        baskets, request = self.baskets, self.request
        usable = baskets.counts < len(baskets)  # What is in every basket neither tells nor needs telling.
        most = MOST_UNASKED if request.min_count is None else MOST_ROWS
        longest = min(request.max_length, int(np.diff(baskets.starts).max()))
        searched, step, n_itemsets = len(baskets) + 1, _LONG_STEP, 0  # Counts from `searched` up are done.
        while longest >= 2:
            if self._lowest_useful(longest) >= searched:
                longest -= 1
                continue
            floor = max(min(map(self._lowest_useful, range(2, longest + 1))), searched // step)
            try:
                itemsets = mine_for(baskets, request, floor, longest, usable, most)
            except TooMany:
                if request.min_count is not None:
                    raise
                if floor >= searched // 2:
                    self._give_up(longest, searched)
                    longest -= 1
                step = 2
                continue
            self._search(Candidates(baskets, request, itemsets, ANY_ITEM), searched)
            # Steps are long while they bring few new itemsets, and short near the limit.
            growth = (itemsets.total + 1) / (n_itemsets + 1)
            step = _LONG_STEP if growth < 1.1 else 4 if 50 * itemsets.total < most else 2
            searched, n_itemsets = floor, itemsets.total
        order = ~pl.col("leads"), "log_p", -pl.col("count"), "antecedent", "consequent"
        return self.found.sort(order).head(request.top).drop("leads")

    def _lowest_useful(self, length: int) -> int:
        """The fewest baskets that a rule of this length needs to enter the list."""
        counts, least = range(len(self.baskets) + 1), max(self.request.min_count or 0, LEAST_COUNT)
        return bisect_left(
            counts, True, least, key=lambda n: self.tests.least_log_p(length, n) <= self.to_beat
        )

    def _search(self, candidates: Candidates, below: int) -> None:
        """Test against size, which costs most, only the itemsets that can still enter, best first."""

        def promising(piece: Level) -> Rules:
            rules = self.tests.against_simpler(
                candidates.split(piece), candidates.table, math.log(self.request.alpha)
            )
            rules = rules.take(rules.log_p < 0)
            return rules.take(_best_of_itemset(rules) <= self.to_beat)

        for level in candidates.levels:
            if not (pieces := candidates.pieces(level.take(level.counts < below))):
                continue
            rules = joined(map_in_threads(promising, pieces, self.request.n_threads))
            bounds, itemset = _best_of_itemset(rules), _itemset_numbers(rules)
            order = bounds.argsort(stable=True)
            firsts = np.flatnonzero(np.diff(itemset[order], prepend=-1))
            for batch in np.split(order, firsts[_ITEMSETS_PER_BATCH::_ITEMSETS_PER_BATCH]):
                if not len(batch) or bounds[batch[0]] > self.to_beat:
                    break
                self._enter(candidates, self.tests.against_size(rules.take(batch), candidates.codes))

    def _enter(self, candidates: Candidates, rules: Rules) -> None:
        rules = rules.take((rules.log_p <= math.log(self.request.alpha)) & (rules.log_p < 0))
        frame = candidates.as_frame(rules).with_columns(itemset=_itemset_numbers(rules))
        frame = frame.sort("antecedent_count", "log_p", "antecedent")
        self.found = pl.concat(
            [self.found, frame.with_columns(leads=pl.col("itemset").is_first_distinct()).drop("itemset")]
        )
        leading = self.found["log_p"].filter(self.found["leads"])
        if len(leading) >= self.request.top:
            self.to_beat = leading.sort()[self.request.top - 1]
            self.found = self.found.filter(pl.col("leads") & (pl.col("log_p") <= self.to_beat))

    def _give_up(self, length: int, searched: int) -> None:
        which = f" that hold in fewer than {searched:,} baskets" if searched <= len(self.baskets) else ""
        message = (
            f"Rules of {length} items{which} were too many to search. "
            "To reach them, fix the consequent with then (--then)."
        )
        self.findings.append(Finding("not_searched", None, message))


def _itemset_numbers(rules: Rules) -> Array:
    """Number the itemsets, given that the rules of each are together."""
    return np.diff(rules.members, axis=0, prepend=-1).any(axis=1).cumsum() - 1  # type: ignore[no-any-return]


def _best_of_itemset(rules: Rules) -> Array:
    itemset, best = _itemset_numbers(rules), np.zeros(len(rules.log_p))
    np.minimum.at(best, itemset, rules.log_p)
    return best.take(itemset)
