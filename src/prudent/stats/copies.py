"""Telling copied rows from rows that repeat by nature.

A model that is tested on a copy of a row it learned from looks better than it is, so copies must
share a fold. But in a table of two yes/no columns every row has hundreds of twins, and so will
every future row. Keeping those together would test the model only on what it never saw.
"""

import numpy as np

from prudent.core.arrays import Array, Floats, Ints

_SAMPLE_ROWS = 5_000
_MORE_THAN_CHANCE = 1.5


def group_copies(values: Floats, target: Array) -> Ints:
    """A group for each row, numbered from 0 without gaps. Only copies share one."""
    n_rows = len(values)
    _, patterns, counts = np.unique(_fingerprints(values), return_inverse=True, return_counts=True)
    sizes = counts[patterns]
    # A pattern that fills much of the table is a common kind of case, not a slip.
    suspect = (sizes > 1) & (sizes**2 <= n_rows)
    if (
        not suspect.any()
        or _targets_mostly_differ(patterns[suspect], target[suspect])
        or _chance_explains_twins(values, sizes)
    ):
        return np.arange(n_rows)
    return np.unique(np.where(suspect, patterns, n_rows + np.arange(n_rows)), return_inverse=True)[1]


def _fingerprints(values: Floats) -> Array:
    """64 bits for each row, the same for equal rows."""
    prints = np.zeros(len(values), np.uint64)
    for column in values.T:
        prints ^= np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)  # + 0.0 turns -0 into 0.
        prints ^= prints >> np.uint64(32)
        prints *= np.uint64(0x9E3779B97F4A7C15)
        prints ^= prints >> np.uint64(29)
    return prints


def _targets_mostly_differ(patterns: Ints, target: Array) -> bool:
    """Copies have the same target; separate cases that look alike often don't."""
    _, first_rows, pattern_of_row = np.unique(patterns, return_index=True, return_inverse=True)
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
    return bool(np.sum(own - 1) < _MORE_THAN_CHANCE * expected.sum())
