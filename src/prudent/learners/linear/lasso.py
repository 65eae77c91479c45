"""The lasso, by coordinate descent on the Gram matrix of the columns that are in play."""

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.core.kernels import kernel, subroutine
from prudent.learners.linear.least_squares import LeastSquares

MOST_IN_PLAY = 8192
_FIRST_IN_PLAY = 256
_TOLERANCE = 1e-9  # Of the target's length.
_MOST_REPEATS = 1e5  # More would magnify rounding errors.
_PRODUCTS_PER_CALL = 1 << 27


def lasso(problem: LeastSquares, max_iter: int) -> tuple[Floats, bool]:
    """Minimise the mean squared error / 2 + alpha * sum(abs(units * b)); and say whether that converged.

    A column comes into play when the slope of the error along it is steeper than its penalty.
    """
    matrix, target, weights = problem.rows_of(slice(None))
    penalties = problem.alpha * weights.sum() * problem.units
    tolerance = _TOLERANCE * float(weights @ target**2) ** 0.5
    coefficients, in_play = np.zeros(matrix.width), np.zeros(0, np.int64)
    while True:
        descent = matrix.descent(target, weights, coefficients)
        excess = np.abs(descent) - penalties
        excess[in_play] = 0
        joining = np.argsort(-excess)[: min(np.count_nonzero(excess > 0), max(_FIRST_IN_PLAY, len(in_play)))]
        if not len(joining):
            return coefficients, True
        in_play = _within_cap(np.union1d(in_play, joining))
        gram, moved = matrix.columns(in_play).gram(weights, problem.deadline), coefficients[in_play]
        converged = _descend(problem, gram, descent[in_play], penalties[in_play], moved, tolerance, max_iter)
        coefficients[in_play] = moved
        if not converged:
            return coefficients, False


def _within_cap(in_play: Ints) -> Ints:
    if len(in_play) > MOST_IN_PLAY:
        raise InputError(f"The lasso would need more than {MOST_IN_PLAY:,} coefficients. Raise alpha.")
    return in_play


def _descend(
    problem: LeastSquares,
    gram: Floats,
    descent: Floats,
    penalties: Floats,
    coefficients: Floats,
    tolerance: float,
    max_iter: int,
) -> bool:
    gram, per_call = np.ascontiguousarray(gram), 1 + _PRODUCTS_PER_CALL // gram.size
    moves, falls = np.empty((2, len(gram)))
    for done in range(0, max_iter, per_call):
        problem.deadline.check()
        n_sweeps = min(per_call, max_iter - done)
        if _sweep(gram, descent, penalties, coefficients, moves, falls, tolerance, n_sweeps):
            return True
    return False


@kernel
def _sweep(
    gram: Floats,
    descent: Floats,
    penalties: Floats,
    coefficients: Floats,
    moves: Floats,
    falls: Floats,
    tolerance: float,
    n_sweeps: int,
) -> bool:
    """Give each coefficient in turn its best value, until none moves the fit by more than `tolerance`."""
    for _ in range(n_sweeps):
        largest, falls[:] = 0.0, 0.0
        for column in range(len(gram)):
            square = gram[column, column]
            pull = descent[column] - falls[column] + square * coefficients[column]
            best = (pull - max(-penalties[column], min(pull, penalties[column]))) / square
            move = best - coefficients[column]
            coefficients[column], moves[column] = best, move
            largest = max(largest, move * move * square)
            for other in range(len(gram) if move != 0 else 0):
                falls[other] += move * gram[column, other]
        repeats = _useful_repeats(descent, penalties, coefficients, moves, falls)
        for column in range(len(gram)):
            coefficients[column] += repeats * moves[column]
            descent[column] -= (1 + repeats) * falls[column]
        if largest <= tolerance**2:
            return True
    return False


@subroutine
def _useful_repeats(
    descent: Floats, penalties: Floats, coefficients: Floats, moves: Floats, falls: Floats
) -> float:
    """Along collinear columns, sweep after sweep makes the same small moves. This is how many more times
    making them would lower the loss, short of a coefficient changing sign; or 0 if that is not worth it."""
    slope, curvature, most = 0.0, 0.0, _MOST_REPEATS
    for column in range(len(moves)):
        move, coefficient = moves[column], coefficients[column]
        slope += move * (descent[column] - falls[column] - penalties[column] * np.sign(coefficient))
        curvature += move * falls[column]
        if move != 0 and penalties[column] > 0 and move * coefficient <= 0:
            most = min(most, -coefficient / move)
    repeats = min(most, slope / max(curvature, 1e-300))
    return repeats if repeats > 2 else 0.0
