"""How much a column tells about the labels, in bits."""

from typing import Any

import numpy as np

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.tables.levels import learn_levels
from prudent.tables.series import from_any


def entropy(labels: Any) -> float:
    """The bits needed, on average, to name a label. A blank counts as one more value.

    >>> entropy(["heads", "tails"])
    1.0
    """
    return _entropy(_codes(labels))


def information_gain(column: Any, labels: Any) -> float:
    """The labels' entropy, less what is left of it once the column's value is known.

    >>> information_gain(["sun", "sun", "rain", "rain"], ["walk", "walk", "bus", "bus"])
    1.0
    """
    known, wanted = _codes(column), _codes(labels)
    if len(known) != len(wanted):
        raise InputError(f"The column has {len(known):,} rows, but there are {len(wanted):,} labels.")
    left = _entropy(known * (wanted.max() + 1) + wanted) - _entropy(known)
    return max(0.0, _entropy(wanted) - left)


def _codes(cells: Any) -> Array:
    """A number for each cell, the same for cells that a learner would take as one category."""
    coded = from_any(cells).coded()
    if not len(coded.codes):
        raise InputError("Entropy needs at least one value.")
    levels = learn_levels(coded.texts(), coded.counts().tolist(), None)
    return coded.spread(np.array(levels.of_text, dtype=np.int64) + 1, 0)


def _entropy(codes: Array) -> float:
    counts = np.unique(codes, return_counts=True)[1]
    return float(counts @ np.log2(len(codes) / counts) / len(codes))
