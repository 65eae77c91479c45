"""States that are ranges of a number, named as `< 2.5`, `2.5 to 7` and `>= 7`."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.tables.raw import text_of

BLANK_STATE = "blank"


def even_cuts(values: Floats, n_ranges: int, weights: Floats | None = None) -> Floats:
    """Cuts, each midway between two values, that part them into ranges of about equal weight.

    If there are no more values than ranges, each has its own. NaN is left out.
    """
    is_known = ~np.isnan(values)
    if weights is None:
        distinct, totals = np.unique(values[is_known], return_counts=True)
    else:
        distinct, which = np.unique(values[is_known], return_inverse=True)
        totals = np.bincount(which, weights[is_known])
    firsts = np.arange(1, len(distinct))
    if len(distinct) > n_ranges:
        middles = (totals.cumsum() - totals / 2) / totals.sum()
        firsts = firsts[np.diff(np.floor(middles * n_ranges + 1e-9)) > 0]
    below, above = distinct[firsts - 1], distinct[firsts]
    return np.asarray(np.maximum(below / 2 + above / 2, np.nextafter(below, np.inf)))


def range_of(values: Floats, cuts: Floats) -> Array:
    """Each value's range (as int32), or -1 for NaN."""
    return np.where(np.isnan(values), -1, cuts.searchsorted(values, "right")).astype(np.int32)


def shortened(cuts: Floats, values: Floats) -> Floats:
    """The cuts with as few digits as leave every value in its range."""
    ordered = np.sort(values)

    def shortest(cut: float) -> float:
        options = (float(f"{cut:.{digits}g}") for digits in range(1, 18))
        return next(one for one in options if ordered.searchsorted(one) == ordered.searchsorted(cut))

    return np.array([shortest(cut) for cut in cuts])


def range_names(cuts: Floats, show: Callable[[float], str] = text_of) -> tuple[str, ...]:
    ends = [show(cut) for cut in cuts.tolist()]
    return (f"< {ends[0]}", *(f"{low} to {high}" for low, high in itertools.pairwise(ends)), f">= {ends[-1]}")


def cuts_named(states: Sequence[str]) -> Floats | None:
    """The cuts, if `states` are what `range_names` makes of some. A state for blanks may follow."""
    states = states[:-1] if states[-1] == BLANK_STATE else states
    try:
        cuts = np.array([float(state.split()[-1]) for state in states[:-1]])
    except (ValueError, IndexError):
        return None
    return cuts if len(cuts) and range_names(cuts) == tuple(states) and (np.diff(cuts) > 0).all() else None
