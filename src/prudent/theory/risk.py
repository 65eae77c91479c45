"""Training error, which can be seen, and true error, which needs the distribution."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.theory.classes.base import Hypothesis, labels_from
from prudent.theory.classes.finite import FiniteClass
from prudent.theory.reading import (
    YES_OR_NO,
    Point,
    Points,
    as_array,
    by_index,
    distinct,
    read_chances,
    read_labels,
    read_points,
    refuse_chances,
    truths_of,
)
from prudent.theory.words import listed


def training_error(hypothesis: Hypothesis, points: Any, labels: Any) -> float:
    """The share of the examples that the hypothesis gets wrong.

    >>> training_error(lambda x: x > 2, [1, 2, 3, 4], [0, 1, 1, 1])
    0.25
    """
    if not (points := read_points(points, getattr(hypothesis, "columns", None))):
        raise InputError("Training error needs at least one example.")
    return float(disagreements(labels_from(hypothesis, points), read_labels(labels, len(points))).mean())


def true_error(hypothesis: Hypothesis, target: Hypothesis, distribution: Any) -> float:
    """The chance that the hypothesis disagrees with the target.

    `distribution` is a dict of each point's probability, or a list of points that are equally likely.

    >>> true_error(lambda x: x > 2, lambda x: x > 1, {1: 0.5, 2: 0.3, 3: 0.2})
    0.3
    """
    points, chances = read_distribution(distribution, getattr(hypothesis, "columns", None))
    return math.fsum(chances[disagreements(labels_from(hypothesis, points), labels_from(target, points))])


def true_errors(
    hypotheses: FiniteClass, members: Ints, target: Hypothesis, points: Points, chances: Floats
) -> Floats:
    truths, blocks = labels_from(target, points), hypotheses.blocks(len(points), members)
    return np.concatenate(
        [disagreements(hypotheses.labels(rows, points), truths) @ chances for rows in blocks]
    )


def disagreements(said: Array, labels: Sequence[Any] | Array) -> Array:
    """Where two sets of labels differ. Beside True and False, "+" and "-" are read as those."""
    truths = labels if isinstance(labels, np.ndarray) else as_array(labels)
    if bool in (said.dtype, truths.dtype):
        return np.asarray(truths_of(said) != truths_of(truths))
    given, wanted = distinct(said), distinct(truths)
    in_other_words = given and {isinstance(y, str) for y in given}.isdisjoint(
        isinstance(y, str) for y in wanted
    )
    if in_other_words or (given != wanted and given in YES_OR_NO and wanted in YES_OR_NO):
        raise InputError(f"The labels {listed([*given])} can't match {listed([*wanted])}. Write them alike.")
    return np.asarray(said != truths)


def read_distribution(distribution: Any, columns: Sequence[str] | None = None) -> tuple[list[Point], Floats]:
    """The points, and the probability of each."""
    if isinstance(distribution, Mapping):
        return read_points(list(distribution)), read_chances(distribution, "distribution")
    if not (points := read_points(distribution, columns)):
        raise InputError("The distribution needs at least one point.")
    if isinstance(by_index(distribution), Mapping):
        refuse_chances(points, "Call the series' to_dict(); or if they are points, its tolist().")
    counts = Counter(points)
    return list(counts), np.fromiter(counts.values(), np.float64) / len(points)
