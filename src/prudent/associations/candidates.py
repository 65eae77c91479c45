"""What both searches for rules share: the request, and the itemsets that may answer it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from prudent.associations.baskets import Baskets
from prudent.associations.itemsets import list_column, name_series
from prudent.associations.mining import Itemsets, mine, names_of
from prudent.associations.records import Level
from prudent.associations.search import ALL, Goal
from prudent.associations.splits import Rules, count_table, pieces_of, split
from prudent.core.arrays import Array


class Request(NamedTuple):
    min_count: int | None
    min_confidence: float
    then: int | None  # The code of the consequent.
    max_length: int
    top: int
    alpha: float
    n_threads: int


class Candidates:
    """Frequent itemsets, to be split into rules. The consequent is `otherwise`, unless it is fixed."""

    def __init__(self, baskets: Baskets, request: Request, itemsets: Itemsets, otherwise: int) -> None:
        self.request, self.codes, self.n_itemsets = request, itemsets.codes, itemsets.total
        self.levels = [level for level in itemsets.levels if level.members.shape[1] > 1]
        self.table = count_table(itemsets, len(baskets))
        self.names = name_series(names_of(baskets, itemsets), baskets)
        self.consequent = otherwise
        if request.then is not None and self.levels:
            self.consequent = itemsets.codes.tolist().index(request.then)

    def pieces(self, level: Level) -> list[Level]:
        return pieces_of(level, self.consequent)

    def split(self, piece: Level) -> Rules:
        return split(piece, self.table, self.consequent, self.request.min_confidence)

    def as_frame(self, rules: Rules) -> pl.DataFrame:
        """Rules whose consequents have one length."""
        marked, n_rules = rules.in_consequent(), len(rules.masks)
        sides = (rules.members[side].reshape(n_rules, -1 if n_rules else 0) for side in (~marked, marked))
        names = "antecedent", "consequent", "count", "antecedent_count", "consequent_count", "log_p"
        columns = *(list_column(side, self.names) for side in sides), *rules[2:]
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def no_rules(self) -> pl.DataFrame:
        return self.as_frame(self.split(Level(np.empty((0, 2), np.int32), np.empty(0, np.int32))))


def mine_for(
    baskets: Baskets, request: Request, min_count: int, max_length: int, usable: Array, most: int
) -> Itemsets:
    """With the consequent fixed, only the items often bought with it are searched."""
    if request.then is not None:
        sizes = np.diff(baskets.starts)
        has_it = np.zeros(len(baskets), bool)
        has_it[baskets.starts.searchsorted(np.flatnonzero(baskets.codes == request.then), "right") - 1] = True
        together = np.bincount(baskets.codes[has_it.repeat(sizes)], minlength=len(baskets.items))
        usable = usable & (together >= min_count) & usable[request.then]
    return mine(baskets, Goal(ALL, min_count, max_length), request.n_threads, most, usable)
