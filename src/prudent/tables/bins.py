"""Columns as small whole numbers that keep their order: what trees are grown on."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, Strided, strided
from prudent.core.kernels import inline, kernel, subroutine, unsigned
from prudent.core.lanes import where
from prudent.core.threads import map_in_threads, spans

BLANK = 0
_CELLS_PER_TASK = 1 << 15
_CELLS_PER_THREAD = 100_000
_LARGE = 1 << 52
_ROWS_PER_SEARCH = 512


class Bins(NamedTuple):
    """Each cell's code: BLANK, or from 1 up, its category's level or its number's bin.

    Attributes:
        codes: Features by rows. uint16, unless a feature has more codes than that.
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
    starts, cells = np.zeros(n_features + 1, np.int64), strided(values)

    def bin_features(span: tuple[int, int]) -> Floats:
        part, n_part = slice(*span), span[1] - span[0]
        levels, columns, ranges = n_levels[part].copy(), np.empty((n_part, n_rows)), np.empty((n_part, 2))
        _copy_columns(cells, span[0], max_bins, columns, ranges)
        ascending = columns[(levels == 0) & np.isnan(ranges[:, 0])]
        ascending.sort()
        ends = np.zeros((2, levels.sum() + n_part * (max_bins + 1)))
        scratch = np.empty(n_rows + 1, np.int64)
        n_codes = _bin(
            columns, ascending, ranges, levels, max_bins, codes[part], starts[1:][part], ends, scratch
        )
        return ends[:, :n_codes]

    n_threads = min(n_threads, 1 + values.size // _CELLS_PER_THREAD)
    tasks = spans(n_features, max(1, _CELLS_PER_TASK // n_rows))
    lows, highs = np.concatenate([np.empty((2, 0)), *map_in_threads(bin_features, tasks, n_threads)], axis=1)
    if not fits_two_bytes and starts.max() <= 1 << 16:
        codes = codes.astype(np.uint16)  # It was only a bound; most columns have far fewer values than rows.
    return Bins(codes, starts.cumsum(), lows, highs, n_levels > 0)


@kernel
def _copy_columns(table: Strided, first: int, max_bins: int, columns: Floats, ranges: Floats) -> None:
    """Also finds the range of each column of a few whole numbers, which needs no sorting. Others get NaN."""
    for feature in range(len(columns)):
        column, cells = columns[feature], table.cells[(first + feature) * table.column_step :]
        for row in range(len(column)):
            column[row] = cells[unsigned(row * table.row_step)]
        lowest, highest, is_whole = _LARGE, -_LARGE, True
        for row in range(len(column)):
            is_blank = np.isnan(column[row])
            whole = int(min(max(0.0 if is_blank else column[row], -_LARGE), _LARGE))
            is_whole &= is_blank | (whole == column[row])
            lowest, highest = (
                min(lowest, _LARGE if is_blank else whole),
                max(highest, -_LARGE if is_blank else whole),
            )
        is_few = is_whole and 0 <= highest - lowest < max_bins
        ranges[feature, 0], ranges[feature, 1] = lowest if is_few else np.nan, highest


@kernel
def _bin(
    columns: Floats,
    ascending: Floats,
    ranges: Floats,
    n_levels: Ints,
    max_bins: int,
    codes: Array,
    n_codes: Ints,
    ends: Floats,
    scratch: Ints,
) -> int:
    start = n_sorted = 0
    for feature in range(len(columns)):
        column, coded, lows, highs = columns[feature], codes[feature], ends[0, start:], ends[1, start:]
        if n_levels[feature]:
            _count_from(0.0, column, coded)
            n_bins = n_levels[feature]
        elif not np.isnan(ranges[feature, 0]):
            _count_from(ranges[feature, 0], column, coded)
            n_bins = _close_gaps(coded, ranges[feature, 0], ranges[feature, 1], lows, highs, scratch)
        else:
            n_bins = _choose_bins(ascending[n_sorted], max_bins, lows, highs, scratch)
            _look_up(column, lows[: n_bins + 1], coded)
            n_sorted += 1
        n_codes[feature] = n_bins + 1
        start += n_bins + 1
    return start


@inline
def _count_from(lowest: float, column: Floats, codes: Array) -> None:
    for row in range(len(column)):
        codes[row] = np.int32(column[row] - lowest + 1 if column[row] >= lowest else BLANK)


@inline
def _close_gaps(
    codes: Array, lowest: float, highest: float, lows: Floats, highs: Floats, renamed: Ints
) -> int:
    """Renumber the codes of whole numbers so that none is unused, and return how many there are."""
    n_values, n_bins = int(highest - lowest) + 1, 0
    renamed[: n_values + 1] = 0
    for code in codes:
        renamed[code] = 1
    renamed[BLANK] = BLANK
    for code in range(1, n_values + 1):
        if renamed[code]:
            n_bins += 1
            renamed[code], lows[n_bins], highs[n_bins] = n_bins, lowest + (code - 1), lowest + (code - 1)
    if n_bins < n_values:
        for row in range(len(codes)):
            codes[row] = renamed[codes[row]]
    return n_bins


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
