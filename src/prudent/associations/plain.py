"""Every rule with enough support and confidence."""

import numpy as np
import polars as pl

from prudent.associations.baskets import Baskets
from prudent.associations.candidates import Candidates, Request, mine_for
from prudent.associations.mining import MOST_CELLS, MOST_ROWS, TooMany
from prudent.associations.records import Level
from prudent.associations.significance import Tests
from prudent.associations.splits import ANY_SET, Rules, joined
from prudent.core.threads import map_in_threads, spans

_RULES_PER_TURN = 2**16


def plain_rules(baskets: Baskets, request: Request, min_count: int) -> pl.DataFrame:
    """Most confident first. Raises TooMany before any is tested."""
    itemsets = mine_for(baskets, request, min_count, request.max_length, baskets.counts > 0, MOST_ROWS)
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
    confidence = pl.col("count") / pl.col("antecedent_count")
    order = -confidence, -pl.col("count"), "consequent_count"
    return pl.concat(frames).sort(order, maintain_order=True).head(request.top)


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
