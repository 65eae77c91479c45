"""Gradient descent on a whole objective. Neural nets, which step once a batch, compile the same two rules."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from prudent.core.arrays import Floats
from prudent.stats.optimizers.steps import Step, ValueAndGradient

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8


def momentum(objective: ValueAndGradient, start: Floats, tol: float, rate: float) -> Iterator[Step]:
    """Each move is most of the last one, plus a step down the gradient."""
    velocity = np.zeros_like(start)

    def move(gradient: Floats, _: int) -> Floats:
        velocity[:] = _MOMENTUM * velocity - rate * gradient
        return velocity

    return _descend(objective, start, tol, move)


def adam(objective: ValueAndGradient, start: Floats, tol: float, rate: float) -> Iterator[Step]:
    """Each number moves by its recent mean gradient, over the root of its recent mean square."""
    mean, square = np.zeros((2, len(start)))

    def move(gradient: Floats, count: int) -> Floats:
        mean[:] += (1 - _MOMENTUM) * (gradient - mean)
        square[:] += (1 - _SQUARES_MOMENTUM) * (gradient**2 - square)
        size = np.sqrt(square / (1 - _SQUARES_MOMENTUM**count))
        return np.asarray(-rate * mean / (1 - _MOMENTUM**count) / (size + _EPSILON))

    return _descend(objective, start, tol, move)


def _descend(
    objective: ValueAndGradient, point: Floats, tol: float, move: Callable[[Floats, int], Floats]
) -> Iterator[Step]:
    value, gradient = objective(point)
    best = Step(point, value, False)
    for count in itertools.count(1):
        point = point + move(gradient, count)
        value, gradient = objective(point)
        if value < best.value:
            best = Step(point, value, False)
        # A flat place that is higher than one we have left is no minimum.
        is_lowest = value - best.value <= tol * abs(best.value)
        yield best._replace(converged=bool(is_lowest and np.abs(gradient).max() <= tol))
        if not np.isfinite(value):
            return
