"""Entropy, and how much one column tells about another, in bits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.tables.levels import learn_levels
from prudent.tables.series import from_any
from prudent.theory.reading import as_list, by_index, columns_of, read_chances, refuse_chances


def entropy(labels: Any) -> float:
    """The bits needed, on average, to name a label. A blank counts as one more value.

    A list is taken as labels. To give their probabilities, use a dict.

    >>> entropy(["heads", "tails"]), entropy({"a": 0.5, "b": 0.25, "c": 0.25})
    (1.0, 1.5)
    """
    if isinstance(labels, Mapping):
        return float(special.entr(read_chances(labels, "A dict of labels")).sum() / math.log(2))
    if len(columns := _columns(labels)) == 1:
        refuse_chances(columns[0], "Give them as a dict; or if they are labels, call joint_entropy.")
    return _joint_entropy(columns)


def joint_entropy(column: Any, *others: Any) -> float:
    """The bits needed, on average, to name a row's values in all the columns.

    >>> joint_entropy([0, 0, 1, 1], [0, 1, 0, 1])
    2.0
    """
    return _joint_entropy([cells for each in (column, *others) for cells in _columns(each)])


def _joint_entropy(columns: list[Any]) -> float:
    rows, *more = map(_codes, columns)
    for codes in more:
        if len(codes) != len(rows):
            raise InputError(f"One column has {len(rows):,} rows, but another has {len(codes):,}.")
        rows = np.unique(rows * (codes.max() + 1) + codes, return_inverse=True)[1]
    return _entropy(rows)


def conditional_entropy(labels: Any, given: Any) -> float:
    """The bits still needed to name a label once the `given` column's value is known.

    >>> conditional_entropy(["walk", "walk", "bus", "walk"], given=["sun", "sun", "rain", "rain"])
    0.5
    """
    return max(0.0, joint_entropy(given, labels) - joint_entropy(given))


def mutual_information(first: Any, second: Any) -> float:
    """The bits that either column tells about the other.

    >>> mutual_information([0, 0, 1, 1], [0, 1, 0, 1])
    0.0
    """
    left = conditional_entropy(second, given=first)
    return max(0.0, joint_entropy(second) - left)


def information_gain(column: Any, labels: Any) -> float:
    """The labels' entropy, less what is left of it once the column is known: their mutual information.

    >>> information_gain(["sun", "sun", "rain", "rain"], ["walk", "walk", "bus", "bus"])
    1.0
    """
    return mutual_information(column, labels)


def kl_divergence(p: Any, q: Any) -> float:
    """The bits wasted, on average, by coding outcomes of `p` as if they came from `q`.

    Both are lists of probabilities, or both dicts. It is infinite if `q` rules out what `p` allows.

    >>> kl_divergence({"heads": 1.0}, {"tails": 0.5, "heads": 0.5})
    1.0
    """
    p, q = by_index(p), by_index(q)
    if isinstance(p, Mapping) != isinstance(q, Mapping):
        raise InputError("Give p and q both as dicts, or both as lists.")
    if isinstance(p, Mapping):
        outcomes = [*{**p, **q}]
        p, q = ([each.get(outcome, 0) for outcome in outcomes] for each in (p, q))
    p, q = read_chances(p, "p"), read_chances(q, "q")
    if len(p) != len(q):
        raise InputError(f"p has {len(p):,} outcomes, but q has {len(q):,}.")
    return max(0.0, float(special.rel_entr(p, q).sum() / math.log(2)))


def _columns(cells: Any) -> list[Any]:
    """The columns of a frame or a matrix, or the one that was given."""
    if columns_of(cells):
        return [cells[name] for name in getattr(cells, "column_names", cells.columns)]
    if isinstance(cells, np.ndarray) and cells.ndim == 2 and cells.size:
        return list(cells.T)
    if isinstance(cells, Sequence) and not isinstance(cells, str | bytes):
        is_rows = len(cells) and isinstance(cells[0], tuple | list)
        if is_rows and not all(
            isinstance(row, tuple | list) and len(row) == len(cells[0]) > 0 for row in cells
        ):
            raise InputError("Rows must all have the same number of values.")
        return list(map(list, zip(*cells, strict=True))) if is_rows else [cells]
    is_column = getattr(cells, "ndim", 1) == 1 and hasattr(cells, "__array__")
    return [cells if is_column else as_list(cells, "A column")]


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
