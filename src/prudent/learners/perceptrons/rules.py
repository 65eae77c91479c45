"""Two ways to learn a unit's weights from a matrix whose last column is ones, and targets of ±1.

perceptron rule   for each row in turn, if the unit is wrong:   w <- w + rate · target · x
delta rule        for all rows at once:                         w <- w + rate · mean((target - w·x) · x)
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.kernels import kernel, subroutine
from prudent.core.numerics import dot

_CELLS_PER_CALL = 50_000_000
_ROUNDING = 1e-12


class Learned(NamedTuple):
    """The weights, the loss at each pass, and whether the rule reached its goal."""

    weights: Floats
    losses: Floats
    converged: bool


def perceptron_rule(
    matrix: Floats, targets: Floats, rates: Floats, max_iter: int, average: bool, deadline: Deadline
) -> Learned:
    """Pass over the rows until a pass makes no mistake. The losses are counts of mistakes.

    If none does, the last weights are an accident of the last few rows, and their `average` is far better.
    """
    n_rows, n_columns = matrix.shape
    weights, timed_changes, counts = np.zeros(n_columns), np.zeros(n_columns), []
    reach, steps = np.maximum(matrix.max(axis=0), -matrix.min(axis=0)), targets * rates
    passes_per_call = max(1, _CELLS_PER_CALL // (n_rows * (n_columns + 32)))
    for first in range(0, max_iter, passes_per_call):
        deadline.check()
        mistakes = np.empty(min(passes_per_call, max_iter - first))
        counts.append(mistakes[: _run_passes(matrix, steps, reach, first, weights, timed_changes, mistakes)])
        if counts[-1][-1] == 0:
            return Learned(weights, np.concatenate(counts), True)
    # A change made after t of T steps is part of the weights for only T - t of them.
    mean = weights - timed_changes / (max_iter * n_rows)
    return Learned(mean if average else weights, np.concatenate(counts), False)


@kernel
def _run_passes(
    matrix: Floats,
    steps: Floats,
    reach: Floats,
    n_earlier: int,
    weights: Floats,
    timed_changes: Floats,
    mistakes: Floats,
) -> int:
    """Fill `mistakes` with each pass's count, and return the number of passes run."""
    for index in range(len(mistakes)):
        doubt, mistakes[index] = _doubt(weights, reach), 0
        for row in range(len(matrix)):
            cells, step = matrix[row], steps[row]
            total = dot(weights, cells)
            if (total if step > 0 else -total) <= doubt:
                timed_step = step * ((n_earlier + index) * len(matrix) + row)
                for column in range(len(cells)):
                    weights[column] += step * cells[column]
                    timed_changes[column] += timed_step * cells[column]
                mistakes[index] += 1
        if not mistakes[index]:
            return index + 1
    return len(mistakes)


@subroutine
def _doubt(weights: Floats, reach: Floats) -> float:
    """A sum this near zero owes its sign to rounding. It counts as a mistake, as zero itself does."""
    size = 0.0
    for column in range(len(weights)):
        size += abs(weights[column]) * reach[column]
    return _ROUNDING * size


def delta_rule(
    matrix: Floats,
    targets: Floats,
    shares: Floats,
    rate: float | None,
    max_iter: int,
    tol: float,
    deadline: Deadline,
) -> Learned:
    """Gradient descent on the mean squared error of the unthresholded sums, for a column of targets a unit.

    `shares` weigh the rows, and add up to 1. It stops when no column is correlated with the errors by `tol`.
    """
    means = shares @ matrix
    negligible = (tol * np.sqrt(shares @ (matrix - means) ** 2) + _ROUNDING * np.abs(means))[:, None]
    scaled, wanted = matrix * np.sqrt(shares)[:, None], targets * np.sqrt(shares)[:, None]
    # The steps need only these products of the columns, unless the rows are fewer.
    is_tall = len(matrix) >= matrix.shape[1]
    gram, pull = scaled.T @ scaled if is_tall else scaled @ scaled.T, scaled.T @ wanted
    rate = _stable_rate(rate, gram)
    weights, losses = np.zeros(pull.shape), []
    descent = pull
    for _ in range(max_iter):
        deadline.check()
        weights += rate * descent
        descent = pull - (gram @ weights if is_tall else scaled.T @ (scaled @ weights))
        losses.append(max(0.0, targets.shape[1] - np.vdot(weights, pull + descent)))
        mean_errors = descent[-1]
        covariances = descent - means[:, None] * mean_errors
        if np.abs(mean_errors).max() <= tol and (np.abs(covariances) <= negligible).all():
            return Learned(weights.T, np.array(losses), True)
    return Learned(weights.T, np.array(losses), False)


def _stable_rate(rate: float | None, gram: Floats) -> float:
    """The descent diverges at 2 / curvature, where the curvature is the greatest eigenvalue."""
    curvature = float(eigvalsh(gram, subset_by_index=[len(gram) - 1] * 2)[0])
    if rate is not None and rate >= 2 / curvature:
        raise InputError(
            f"On these rows the delta rule diverges with learning_rate={rate:g}: it must be below "
            f"{2 / curvature:.3g}. Leave it at None to have it chosen."
        )
    return 1 / curvature if rate is None else rate
