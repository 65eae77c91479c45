"""Every rule with enough support and confidence."""

import numpy as np
import polars as pl

from prudent.associations.baskets import Baskets
from prudent.associations.candidates import Candidates, Request, mine_for
from prudent.associations.mining import MOST_CELLS, MOST_ROWS, Itemsets, TooMany
from prudent.associations.records import Level
from prudent.associations.settings import NO_LIMIT
from prudent.associations.significance import Tests
from prudent.associations.splits import ANY_SET, Rules, joined
from prudent.core.threads import map_in_threads, spans

_RULES_PER_TURN = 2**16
_LENGTH = pl.col("antecedent").list.len() + pl.col("consequent").list.len()
_CONFIDENCE = pl.col("count") / pl.col("antecedent_count")


def plain_rules(baskets: Baskets, request: Request, min_count: int) -> pl.DataFrame:
    """The most confident first, then the commonest, then the shortest."""
    try:
        itemsets = mine_for(baskets, request, min_count, request.max_length, baskets.counts > 0, MOST_ROWS)
        return _best(_rules_from(itemsets, baskets, request), request.top)
    except TooMany:
        if request.top == NO_LIMIT:
            raise
    return _shortest_first(baskets, request, min_count)


def _shortest_first(baskets: Baskets, request: Request, min_count: int) -> pl.DataFrame:
    """Once the list is full of rules that never fail, a longer one can enter only by being commoner."""
    frames = []
    for length in range(2, request.max_length + 1):
        itemsets = mine_for(baskets, request, min_count, length, baskets.counts > 0, MOST_ROWS)
        frames.append(_rules_from(itemsets, baskets, request).filter(length == _LENGTH))
        frames = [best := _best(pl.concat(frames), request.top)]
        if len(itemsets.levels) < length:
            break
        if len(best) == request.top and best["count"][-1] == best["antecedent_count"][-1]:
            min_count = best["count"][-1] + 1
    return best


def _best(rules: pl.DataFrame, top: int) -> pl.DataFrame:
    return rules.sort(-_CONFIDENCE, -pl.col("count"), _LENGTH, "consequent_count", maintain_order=True).head(
        top
    )


def _rules_from(itemsets: Itemsets, baskets: Baskets, request: Request) -> pl.DataFrame:
    """Raises TooMany before any is tested."""
    candidates, tests = (
        Candidates(baskets, request, itemsets, ANY_SET),
        Tests(baskets, request.then is not None),
    )
    _check_size(candidates)

    def finish(rules: Rules) -> pl.DataFrame:
        return candidates.as_frame(
            tests.against_size(tests.against_simpler(rules, candidates.table), itemsets.codes)
        )

    frames = [candidates.no_rules()]
    for level in candidates.levels:
        if pieces := candidates.pieces(level):
            rules = joined(map_in_threads(candidates.split, pieces, request.n_threads))
            frames += map_in_threads(finish, _alike(rules), request.n_threads)
    return pl.concat(frames)


def _check_size(candidates: Candidates) -> None:
    shapes: list[tuple[int, int]] = []

    def count(piece: Level) -> None:
        shapes.append(candidates.split(piece).members.shape)
        if (
            sum(rows for rows, _ in shapes) > MOST_ROWS
            or sum(rows * length for rows, length in shapes) > MOST_CELLS
        ):
            raise TooMany

    for level in reversed(candidates.levels):
        map_in_threads(count, candidates.pieces(level), candidates.request.n_threads)


def _alike(rules: Rules) -> list[Rules]:
    """The rules in short runs, whose consequents have one length."""
    lengths = np.bitwise_count(rules.masks)
    groups = (np.flatnonzero(lengths == length) for length in np.unique(lengths))
    return [
        rules.take(rows[start:stop]) for rows in groups for start, stop in spans(len(rows), _RULES_PER_TURN)
    ]
