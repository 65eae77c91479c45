"""Columns as small whole numbers that keep their order: what trees are grown on."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel, subroutine, unsigned
from prudent.core.lanes import where
from prudent.core.threads import map_in_threads, spans

BLANK = 0
_CELLS_PER_TASK = 1 << 16
_ROWS_PER_SEARCH = 512


class Bins(NamedTuple):
    """Each cell's code: BLANK, or from 1 up, its category's level or its number's bin.

    Attributes:
        codes: Features by rows. uint16, unless a feature may need more codes than that.
        starts: Where each feature's codes begin in a list of all codes; the last is the list's length.
        lows, highs: In that list, the least and greatest training value of each bin.
        is_category: For each feature.
    """

    codes: Array
    starts: Ints
    lows: Floats
    highs: Floats
    is_category: Array


def make_bins(values: Floats, n_levels: Ints, max_bins: int | None, n_threads: int) -> Bins:
    """Bins of about equal counts. With no `max_bins`, or few enough values, each value has its own."""
    n_rows, n_features = values.shape
    max_bins = min(max_bins or n_rows, n_rows)
    fits_two_bytes = n_levels.max(initial=max_bins) < 1 << 16
    codes = np.empty((n_features, n_rows), np.uint16 if fits_two_bytes else np.uint32)
    is_category = n_levels > 0
    starts = np.zeros(n_features + 1, np.int64)

    def bin_columns(span: tuple[int, int]) -> Floats:
        part = slice(*span)
        columns = values.T[part].copy()
        ascending = columns[~is_category[part]]
        ascending.sort()
        ends = np.zeros((2, n_levels[part].sum() + len(columns) + len(ascending) * max_bins))
        scratch = np.empty(n_rows + 1, np.int64)
        levels = n_levels[part].copy()
        n_codes = _bin(columns, ascending, levels, max_bins, codes[part], starts[1:][part], ends, scratch)
        return ends[:, :n_codes]

    tasks = spans(n_features, max(1, _CELLS_PER_TASK // n_rows))
    lows, highs = np.concatenate([np.empty((2, 0)), *map_in_threads(bin_columns, tasks, n_threads)], axis=1)
    return Bins(codes, starts.cumsum(), lows, highs, is_category)


@kernel
def _bin(
    columns: Floats,
    ascending: Floats,
    n_levels: Ints,
    max_bins: int,
    codes: Array,
    n_codes: Ints,
    ends: Floats,
    scratch: Ints,
) -> int:
    start = numeric = 0
    for feature in range(len(columns)):
        column, coded = columns[feature], codes[feature]
        if n_levels[feature]:
            for row in range(len(column)):
                coded[row] = np.int32(column[row] + 1 if column[row] >= 0 else BLANK)
            n_codes[feature] = n_levels[feature] + 1
        else:
            lows, highs = ends[0, start:], ends[1, start:]
            n_codes[feature] = _choose_bins(ascending[numeric], max_bins, lows, highs, scratch) + 1
            _look_up(column, lows[: n_codes[feature]], coded)
            numeric += 1
        start += n_codes[feature]
    return start


@subroutine
def _choose_bins(ascending: Floats, max_bins: int, lows: Floats, highs: Floats, firsts: Ints) -> int:
    n_known = len(ascending)
    while n_known and np.isnan(ascending[n_known - 1]):
        n_known -= 1
    firsts[0], n_distinct = 0, min(1, n_known)
    for i in range(1, n_known):
        firsts[unsigned(n_distinct)] = i
        n_distinct += ascending[i] != ascending[i - 1]
    firsts[n_distinct] = n_known

    # A value that fills a bin alone counts as one bin, however many rows it has.
    size = n_known / max_bins if n_distinct > max_bins else 1.0
    total = 0.0
    for refinement in range(4):
        size = size if refinement == 0 else max(1.0, total / max_bins)
        total = 0.0
        for value in range(n_distinct):
            total += min(size, firsts[value + 1] - firsts[value])
    share = max(1.0, total / max_bins)

    n_bins, filled = 0, 0.0
    for value in range(n_distinct):
        count = min(size, firsts[value + 1] - firsts[value])
        if filled + count / 2 >= n_bins * share and n_bins < max_bins:
            n_bins += 1
            lows[n_bins] = ascending[firsts[value]]
        highs[n_bins] = ascending[firsts[value]]
        filled += count
    return n_bins


@subroutine
def _look_up(column: Floats, lows: Floats, codes: Array) -> None:
    """Binary search, one halving for many rows at a time so that their loads overlap. NaN stays BLANK."""
    for start in range(0, len(column), _ROWS_PER_SEARCH):
        cells, found = column[start : start + _ROWS_PER_SEARCH], codes[start : start + _ROWS_PER_SEARCH]
        found[:] = BLANK
        width = len(lows)
        while width > 1:
            half = width // 2
            upper = lows[half:]
            for row in range(len(cells)):
                found[row] += where(upper[found[row]] <= cells[row], half, 0)
            width -= half
