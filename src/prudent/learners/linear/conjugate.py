"""Preconditioned conjugate gradients, for equations that are too many to write down."""

from collections.abc import Callable

import numpy as np

from prudent.core.arrays import Floats

Operator = Callable[[Floats], Floats]


def conjugate_gradients(
    multiply: Operator, precondition: Operator, wanted: Floats, tolerance: float, max_iter: int
) -> tuple[Floats, bool]:
    """The x for which `multiply(x)` is `wanted`, and whether the residual shrank by `tolerance`."""
    solution, residual, direction = np.zeros_like(wanted), wanted.copy(), precondition(wanted)
    size = np.vdot(residual, direction)
    small_enough = size * tolerance**2
    for _ in range(max_iter):
        if size <= small_enough:
            break
        change = multiply(direction)
        if (curvature := np.vdot(direction, change)) <= 0:
            break
        solution += size / curvature * direction
        residual -= size / curvature * change
        guess, previous = precondition(residual), size
        size = np.vdot(residual, guess)
        direction = guess + size / previous * direction
    return solution, bool(size <= small_enough)
