"""Finding the target among the columns, under other names or units."""

from collections.abc import Iterator, Sequence

import numpy as np

from prudent.auto.audit.naming import names_someone
from prudent.core.arrays import Array, Floats, Ints
from prudent.learners.training import Training
from prudent.tables.features import Feature

_ENOUGH_ROWS = 10  # With fewer, these patterns arise by chance.
_SCREENING_ROWS = (100, 500, 2_000)
_FINE_SCALE = 50  # This many distinct values make a measurement, even a rounded one.


def find_disguises(features: Sequence[Feature], training: Training) -> list[str]:
    """The columns that are the target. A telling word in a text is not that."""
    return [
        features[feature].column
        for feature in _screen(training)
        if features[feature].levels is None or features[feature].name == features[feature].column
        if _is_the_target(training.values[:, feature], features[feature], training)
    ]


def _screen(training: Training) -> Iterator[int]:
    """The features that samples of the rows, in the order of their targets, can't clear."""
    left = np.arange(training.values.shape[1])
    for size in _SCREENING_ROWS:
        rows = np.arange(0, len(training.target), 1 + len(training.target) // size)
        rows = rows[training.target[rows].argsort()]
        cells, starts = (
            training.values[np.ix_(rows, left)],
            np.unique(training.target[rows], return_index=True)[1],
        )
        lows, highs = np.fmin.reduceat(cells, starts), np.fmax.reduceat(cells, starts)  # For each target.
        may_rename = ~(lows < highs).any(axis=0)
        may_rescale = ~((highs[:-1] > lows[1:]).any(axis=0) & (lows[:-1] < highs[1:]).any(axis=0))
        is_label = (training.n_levels[left] > 0) | (training.n_classes > 0)
        left = left[np.where(is_label, may_rename, may_rescale)]
    yield from left.tolist()


def _is_the_target(cells: Floats, feature: Feature, training: Training) -> bool:
    filled = np.flatnonzero(~np.isnan(cells))
    if len(filled) < max(_ENOUGH_ROWS, len(cells) // 2):
        return False
    if feature.levels is not None and 2 * len(feature.levels) > len(filled):
        return False  # Labels that seldom repeat can be paired with anything.
    if feature.levels is not None and not training.n_classes and names_someone(feature.name):
        return False  # Each customer has a target of their own. That calls for grouped folds.
    if feature.unit == "date" and not training.n_classes:
        return False  # A running total rises with the date. That calls for forward folds.
    is_label = training.n_classes > 0 or feature.levels is not None
    follows = _is_renaming if is_label else _is_rescaling
    sample = filled[:: 1 + len(filled) // _SCREENING_ROWS[-1]]  # It often saves a full sort.
    if not follows(cells[sample], training.target[sample]):
        return False
    cells, target = cells[filled], training.target[filled]
    return follows(cells, target) and _is_no_coincidence(cells, target)


def _is_renaming(cells: Floats, target: Array) -> bool:
    """Whether each value goes with one target value, and the reverse."""
    (values, value_of_row), (labels, label_of_row) = _distinct(cells), _distinct(target)
    return values == labels == len(np.unique(value_of_row * labels + label_of_row))


def _is_rescaling(cells: Floats, target: Array) -> bool:
    """Whether the column only rises, or only falls, as the target rises."""
    return any((np.diff(signed[np.lexsort((signed, target))]) >= 0).all() for signed in (cells, -cells))


def _is_no_coincidence(cells: Floats, target: Array) -> bool:
    """Whether the two are about as fine as each other, and vary in enough rows to mean something."""
    counts = [np.unique(column, return_counts=True)[1] for column in (cells, target)]
    coarser, finer = sorted(map(len, counts))
    unusual_rows = min(len(cells) - count.max() for count in counts)
    return bool(unusual_rows >= _ENOUGH_ROWS // 2 and (coarser >= _FINE_SCALE or 3 * coarser > 2 * finer))


def _distinct(cells: Array) -> tuple[int, Ints]:
    """The number of distinct values, and the index of each cell's."""
    values, indices = np.unique(cells, return_inverse=True)
    return len(values), indices
