"""Training rows in the form that a net learns from."""

import numpy as np

from prudent.core.arrays import read_only
from prudent.learners.neural.settings import SMALL_TABLE
from prudent.learners.neural.steps import Examples
from prudent.learners.training import Training
from prudent.tables.moments import moments_of


def merged_if_small(training: Training, batch_size: int | str | None) -> Training:
    """A table that is one batch, as its distinct rows in order, each with the weight of all its copies.

    Then not even rounding depends on the order of the rows, and a weight of 2 is exactly a second copy.
    """
    largest = SMALL_TABLE if batch_size in (None, "auto") else min(int(batch_size), SMALL_TABLE)
    if len(training.target) > largest:
        return training
    cells = np.column_stack([training.target, np.nan_to_num(training.values, nan=np.inf)])
    order = np.lexsort(cells.T)
    starts = np.flatnonzero(np.append(True, (cells[order[1:]] != cells[order[:-1]]).any(axis=1)))
    weights = np.ones(len(order)) if training.weights is None else training.weights[order]
    merged = training.take(order[starts])
    return Training(
        merged.values, merged.n_levels, merged.target, merged.n_classes, np.add.reduceat(weights, starts)
    )


def target_scaling(training: Training, scale: bool) -> tuple[float, float]:
    """The centre and the unit in which the net predicts a quantity."""
    if training.n_classes or not scale:
        return 0.0, 1.0
    moments = moments_of(training.target[:, None], training.weights)
    return float(moments.means[0]), float(moments.deviations[0])


def examples_of(training: Training, scaling: tuple[float, float]) -> Examples:
    centre, unit = scaling
    target, weights = (training.target - centre) / (unit or 1), training.relative_weights()
    table = read_only(np.ascontiguousarray(training.values))
    return Examples(table, target.astype(np.float32), (weights / weights.mean()).astype(np.float32))
