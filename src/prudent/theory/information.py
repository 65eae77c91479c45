"""Entropy, and how much one column tells about another, in bits."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.tables.levels import learn_levels
from prudent.tables.series import from_any
from prudent.theory.reading import read_chances


def entropy(labels: Any) -> float:
    """The bits needed, on average, to name a label. A blank counts as one more value.

    A list is always taken as labels. To give their probabilities, use a dict.

    >>> entropy(["heads", "tails"]), entropy({"a": 0.5, "b": 0.25, "c": 0.25})
    (1.0, 1.5)
    """
    if isinstance(labels, Mapping):
        return float(special.entr(read_chances(labels, "A dict of labels")).sum() / math.log(2))
    return joint_entropy(labels)


def joint_entropy(column: Any, *others: Any) -> float:
    """The bits needed, on average, to name a row's values in all the columns.

    >>> joint_entropy([0, 0, 1, 1], [0, 1, 0, 1])
    2.0
    """
    rows = _codes(column)
    for codes in map(_codes, others):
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
    p, q = (
        each.to_dict() if hasattr(each, "index") and hasattr(each, "to_dict") else each for each in (p, q)
    )
    if isinstance(p, Mapping) != isinstance(q, Mapping):
        raise InputError("Give p and q both as dicts, or both as lists.")
    if isinstance(p, Mapping):
        outcomes = [*{**p, **q}]
        p, q = ([each.get(outcome, 0) for outcome in outcomes] for each in (p, q))
    p, q = read_chances(p, "p"), read_chances(q, "q")
    if len(p) != len(q):
        raise InputError(f"p has {len(p):,} outcomes, but q has {len(q):,}.")
    return max(0.0, float(special.rel_entr(p, q).sum() / math.log(2)))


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
