"""Frequent, closed and maximal itemsets, as frames."""

from bisect import bisect_left
from typing import Any, Literal

import numpy as np
import polars as pl

from prudent.associations.baskets import Baskets, Item
from prudent.associations.mining import MOST_CELLS, MOST_ROWS, Itemsets, TooMany, mine, names_of
from prudent.associations.reading import as_baskets
from prudent.associations.records import Level
from prudent.associations.search import ALL, CLOSED, MAXIMAL, Goal
from prudent.associations.settings import least_count, limit, option
from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, thread_count

_KINDS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL}
_USUAL_SUPPORT = 0.01
_FEWEST_FOR_THREADS = 20_000


def frequent_itemsets(
    baskets: Any,
    min_support: float | None = None,
    *,
    kind: Literal["all", "closed", "maximal"] = "all",
    max_length: int | None = None,
    top: int | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """The sets of items that at least `min_support` of the baskets hold: `items`, `count` and `support`.

    `baskets` is anything that `read_baskets` takes or returns. `min_support` is 0.01 if not given, unless
    `top` asks for that many of the commonest sets. A closed set has no superset with the same count, and a
    maximal one has no frequent superset. Short sets come first, then common ones; with `top`, the reverse.

    >>> import prudent
    >>> baskets = [["tea", "milk"], ["tea", "milk", "bread"], ["tea"], ["jam"]]
    >>> prudent.frequent_itemsets(baskets, min_support=0.5).rows()
    [(['tea'], 3, 0.75), (['milk'], 2, 0.5), (['milk', 'tea'], 2, 0.5)]
    >>> prudent.frequent_itemsets(baskets, min_support=0.5, kind="maximal").rows()
    [(['milk', 'tea'], 2, 0.5)]
    """
    if kind not in tuple(_KINDS):
        raise InputError(f"kind must be 'all', 'closed' or 'maximal', not {kind!r}.")
    longest, n_wanted, n_threads = limit("max_length", max_length), limit("top", top), thread_count(n_jobs)
    baskets = as_baskets(baskets)
    by_rank = top is not None and kind != "maximal"  # What is maximal depends on the threshold.
    if min_support is None:
        min_support = 1 / len(baskets) if by_rank else _USUAL_SUPPORT
    goal = Goal(_KINDS[kind], least_count(min_support, len(baskets)), longest)
    try:
        found = _commonest(baskets, goal, n_wanted, n_threads) if by_rank else mine(baskets, goal, n_threads)
    except TooMany:
        fewer = {"all": "kind='closed' or 'maximal', ", "closed": "kind='maximal', "}.get(kind, "")
        raise too_many("itemsets", f"{fewer}max_length=3 or top=1000") from None
    frame = _as_frame(baskets, found, n_threads)
    return frame if top is None else frame.sort("count", descending=True, maintain_order=True).head(n_wanted)


def too_many(things: str, instead: str) -> InputError:
    return InputError(
        f"That is too many {things}: the limit is {MOST_ROWS:,}, with {MOST_CELLS:,} items among them. "
        f"Raise {option('min_support')}, or ask for {instead}."
    )


def _commonest(baskets: Baskets, goal: Goal, n_wanted: int, n_threads: int) -> Itemsets:
    """Itemsets that include the `n_wanted` commonest. A search that finds too many stops at once."""

    def finds_too_few(min_count: int) -> bool:
        try:
            mine(baskets, goal._replace(min_count=min_count), n_threads, min(n_wanted - 1, MOST_ROWS))
        except TooMany:
            return False
        return True

    too_high = bisect_left(range(len(baskets) + 1), True, lo=goal.min_count, key=finds_too_few)
    if too_high == goal.min_count:
        return mine(baskets, goal, n_threads)
    goal = goal._replace(min_count=too_high - 1)
    if goal.kind != ALL:
        return mine(baskets, goal, n_threads)
    # There may be no end of sets tied for last place, so those are taken shortest first.
    sure, tied = mine(baskets, goal._replace(min_count=too_high), n_threads), Itemsets(np.arange(0), [])
    length = 0
    while sure.total + tied.total < n_wanted:
        length += 1
        short = mine(baskets, goal._replace(max_length=length), n_threads)
        tied = Itemsets(short.codes, [level.take(level.counts < too_high) for level in short.levels])
    position = np.zeros(len(baskets.items), np.int32)
    position[tied.codes] = np.arange(len(tied.codes))
    renumbered = [Level(position[sure.codes[level.members]], level.counts) for level in sure.levels]
    return Itemsets(tied.codes, renumbered + tied.levels)


def _as_frame(baskets: Baskets, found: Itemsets, n_threads: int) -> pl.DataFrame:
    names = name_series(names_of(baskets, found), baskets)

    levels = found.levels or [Level(np.empty((0, 1), np.int32), np.empty(0, np.int32))]
    n_threads = n_threads if found.total >= _FEWEST_FOR_THREADS else 1
    items, *longer = map_in_threads(lambda level: list_column(level.members, names), levels, n_threads)
    for more in longer:
        items.append(more)
    counts = np.concatenate([level.counts for level in levels], dtype=np.int64)
    return pl.DataFrame({"items": items, "count": counts, "support": counts / len(baskets)})


def name_series(names: list[Item], baskets: Baskets) -> pl.Series:
    are_numbers = bool(baskets.items) and isinstance(baskets.items[0], int)
    try:
        return pl.Series(names, dtype=pl.Int64 if are_numbers else pl.String)
    except UnicodeEncodeError as error:
        raise InputError(f"The item {error.object!r} is not valid text. Decode it properly first.") from None


def list_column(members: Array, names: pl.Series) -> pl.Series:
    """Each row of positions as a list of names."""
    if not len(members):
        return pl.Series(dtype=pl.List(names.dtype))
    positions = pl.Series(members.ravel().view(np.uint32))  # Indexing with these is quicker than `gather`.
    return names[positions].reshape(members.shape).cast(pl.List(names.dtype))
