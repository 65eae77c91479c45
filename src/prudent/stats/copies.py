"""Telling copied rows from rows that repeat by nature.

A model that is tested on a copy of a row it learned from looks better than it is, so copies must
share a fold. But in a table of two yes/no columns every row has hundreds of twins, and so will
every future row. Keeping those together would test the model only on what it never saw.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from prudent.core.arrays import Array, Floats, Ints
from prudent.tables.distinct import number_keys

_SAMPLE_ROWS = 5_000
_MORE_THAN_CHANCE = 1.5
_FINE_TARGET = 50  # With this many different targets, separate cases seldom have the same one.


def group_copies(values: Floats, target: Array) -> Ints:
    """A group for each row, numbered from 0 without gaps. Only copies share one."""
    n_rows = len(values)
    patterns = _patterns(values)
    sizes = np.bincount(patterns)[patterns]
    # A pattern that fills much of the table is a common kind of case, not a slip.
    suspect = (sizes > 1) & (sizes**2 <= n_rows)
    if not suspect.any():
        return np.arange(n_rows)
    if _targets_mostly_differ(patterns[suspect], target[suspect]):
        # Most twins are separate cases. But those that match in a fine target too are copies.
        if len(np.unique(target[suspect])) < _FINE_TARGET:
            return np.arange(n_rows)
        patterns = _patterns(np.column_stack([patterns, target]))
    if _chance_explains_twins(values, sizes):
        return np.arange(n_rows)
    return number_keys(np.where(suspect, patterns, n_rows + np.arange(n_rows)))[0]


def joined_groups(given: Ints, copies: Ints) -> Ints:
    """Groups that keep both the `given` groups and the copies together.

    Rows that happen to be alike can chain most groups into one. That would leave no folds, so then
    the given groups stay as they are.
    """
    n_given = int(given.max()) + 1
    size = n_given + int(copies.max()) + 1
    links = sparse.coo_array((np.ones(len(given), bool), (given, n_given + copies)), (size, size))
    joined = np.asarray(connected_components(links, directed=False)[1][given], np.int64)
    is_chained = np.bincount(joined).max() > max(2 * np.bincount(given).max(), len(given) / 5)
    return given if is_chained or not joined.any() else joined


def _patterns(values: Floats) -> Ints:
    """A number for each row, the same for equal rows. A row is read only until it differs from all others."""
    n_rows, n_columns = values.shape
    patterns, rows, prints = np.arange(n_rows), np.arange(n_rows), np.zeros(n_rows, np.uint64)
    start = 0
    while start < n_columns and len(rows):
        stop = min(n_columns, 2 * start + 2)
        for column in values.T[start:stop]:
            mix_into(prints, column if len(rows) == n_rows else column[rows])
        codes, firsts = number_keys(prints)
        patterns[rows] = rows[firsts][codes]
        has_twin = np.bincount(codes)[codes] > 1
        rows, prints, start = rows[has_twin], prints[has_twin], stop
    return patterns


def mix_into(prints: Array, column: Floats) -> None:
    """Each row's 64-bit fingerprint takes in one more cell. Model files hold some, so it must not change."""
    prints ^= np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)  # + 0.0 turns -0 into 0.
    prints ^= prints >> np.uint64(32)
    prints *= np.uint64(0x9E3779B97F4A7C15)
    prints ^= prints >> np.uint64(29)


def _targets_mostly_differ(patterns: Ints, target: Array) -> bool:
    """Copies have the same target; separate cases that look alike often don't."""
    pattern_of_row, first_rows = number_keys(patterns)
    dissenters = np.bincount(pattern_of_row, target != target[first_rows][pattern_of_row])
    return bool(np.mean(dissenters > 0) > 0.5)


def _chance_explains_twins(values: Floats, sizes: Ints) -> bool:
    """Whether rows would have about this many twins if each column were drawn on its own."""
    n_rows = len(values)
    sample = np.flatnonzero(sizes**2 <= n_rows)
    sample = sample[:: 1 + len(sample) // _SAMPLE_ROWS]
    own = sizes[sample]  # A row's twins are no evidence that its cells are common.
    expected = (n_rows - own).astype(np.float64)
    for column in values.T:
        ordered, cells = np.sort(column), column[sample]
        alike = np.searchsorted(ordered, cells, "right") - np.searchsorted(ordered, cells, "left")
        expected *= (alike - own) / (n_rows - own)
        if np.sum(own - 1) >= _MORE_THAN_CHANCE * expected.sum():
            return False  # Further columns can only make twins rarer.
    return True
