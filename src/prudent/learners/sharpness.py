"""Probabilities for learners that have only a score for each class."""

from collections.abc import Callable

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.learners.training import Training

_CELLS_TO_CALIBRATE_ON = 20_000


def sharpness(sums_of: Callable[[Ints], Floats], n_classes: int, labels: Ints, training: Training) -> float:
    """The factor on the sums whose softmax has the least log loss, by bisection of its logarithm.

    One imagined row, shared among the classes, keeps it finite where the sums separate them.
    `sums_of` gives classes by rows, for a sample of the rows.
    """
    n_wanted = min(len(labels), max(2_000, _CELLS_TO_CALIBRATE_ON // n_classes))
    rows = np.random.default_rng(0).choice(len(labels), n_wanted, replace=False, shuffle=False)
    sums, shares = sums_of(rows), training.relative_weights()[rows]
    size = np.abs(sums).max()
    if size < 1e-50:
        return 1.0
    n_rows = max(2.0, training.row_weights().sum())
    observed = (n_rows * sums[labels[rows], np.arange(len(rows))] + sums.mean(axis=0)) / (n_rows + 1)
    leads = sums.max(axis=0)
    behind, wanted = (sums - leads) / size, shares @ (observed - leads) / size
    low, high = -10.0, 30.0
    for _ in range(12):
        middle = (low + high) / 2
        odds = np.exp(np.maximum(2**middle * behind, -50))
        expected = (odds * behind).sum(axis=0) / odds.sum(axis=0)
        low, high = (middle, high) if wanted > shares @ expected else (low, middle)
    return float(2**high / size)
