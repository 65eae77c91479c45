"""One call for every optimiser."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Array, Floats
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.stats.optimizers.descent import adam, momentum
from prudent.stats.optimizers.lbfgs import lbfgs
from prudent.stats.optimizers.randomized import SEARCHES, Space, search
from prudent.stats.optimizers.steps import Minimum, Objective, Step, ValueAndGradient, follow

_DESCENTS = {"sgd": momentum, "adam": adam}
METHODS = ("lbfgs", *_DESCENTS, *SEARCHES)
_NUDGE = 6e-6  # The cube root of float64's precision, at which a central difference errs least.


def minimize(
    objective: Objective,
    start: Any,
    method: str = "lbfgs",
    *,
    gradient: Callable[[Floats], Any] | None = None,
    neighbor: Callable[[Any, np.random.Generator], Any] | None = None,
    crossover: Callable[[Any, Any, np.random.Generator], Any] | None = None,
    max_iter: int = 1000,
    tol: float = 1e-6,
    learning_rate: float = 0.01,
    random_state: Any = None,
) -> Minimum:
    """The point at which `objective(point)` is least, as `.point`, `.value`, `.values` and `.converged`.

    The methods are "lbfgs", "sgd" (with momentum) and "adam", which follow the gradient, and
    "hill_climbing", "annealing" and "genetic", which need none. See docs/optimizers.md.

    >>> minimize(lambda p: (p[0] - 3) ** 2 + (p[1] + 1) ** 2, [0, 0]).point.round(3).tolist()
    [3.0, -1.0]
    >>> minimize(lambda bits: -bits.sum(), [False] * 20, "genetic", max_iter=50, random_state=0).value
    -20.0
    """
    _check(method, max_iter, tol, learning_rate)
    if neighbor is None:
        start = _as_vector(start)
    if method not in SEARCHES and (neighbor or crossover or start.dtype == bool):
        raise InputError(f"{method!r} moves numbers only. For other points, use {' or '.join(SEARCHES)}.")
    objective = _as_number(objective)
    if not math.isfinite(value := objective(start)):
        raise InputError(f"The objective is {value} at the start. Start where it is finite.")
    space = Space(objective, np.random.default_rng(random_state), neighbor, crossover)
    steps = steps_of(method, space, start, gradient, max_iter, tol, learning_rate)
    minimum = follow(steps, max_iter, Deadline())
    if gradient and method == "lbfgs" and minimum.converged:
        _check_gradient(objective, gradient, minimum, tol)
    if not minimum.converged:
        warnings.warn(unconverged(method, minimum.n_iter, max_iter), ConvergenceWarning, stacklevel=2)
    return minimum


def steps_of(
    method: str,
    space: Space,
    start: Any,
    gradient: Callable[[Floats], Any] | None,
    max_iter: int,
    tol: float,
    rate: float,
) -> Iterator[Step]:
    if method in SEARCHES:
        return search(method, space, start, max_iter)
    both = _with_gradient(space.objective, gradient)
    return lbfgs(both, start, tol) if method == "lbfgs" else _DESCENTS[method](both, start, tol, rate)


def unconverged(method: str, n_iter: int, max_iter: int) -> str:
    cause = "It met a value or a gradient that is not finite, or the value falls without end."
    cause = "Raise max_iter." if n_iter == max_iter else cause
    return f"The method {method!r} had not converged after {n_iter:,} iterations. {cause}"


def central_differences(function: Callable[[Floats], Any], point: Floats) -> Floats:
    """The derivative of a number, or of an array, by each part of the point."""
    derivatives = []
    for index, size in enumerate(_NUDGE * np.maximum(np.abs(point), 1)):
        above, below = point.copy(), point.copy()
        above[index] += size
        below[index] -= size
        derivatives.append((function(above) - function(below)) / (above[index] - below[index]))
    return np.array(derivatives, dtype=np.float64)


def _with_gradient(objective: Objective, gradient: Callable[[Floats], Any] | None) -> ValueAndGradient:
    def both(point: Floats) -> tuple[float, Floats]:
        slopes = np.array(gradient(point), float) if gradient else central_differences(objective, point)
        if slopes.shape != point.shape:
            raise InputError(f"The gradient has shape {slopes.shape}, but the point has {point.shape}.")
        return float(objective(point)), slopes

    return both


def _check_gradient(
    objective: Objective, gradient: Callable[[Floats], Any], minimum: Minimum, tol: float
) -> None:
    """L-BFGS also ends where no step down the gradient helps. With a wrong one, that is no minimum."""
    slopes = np.array(gradient(minimum.point), float)
    if (steepest := np.abs(slopes).max()) <= tol:
        return
    move = _NUDGE * np.maximum(np.abs(minimum.point), 1) * slopes / steepest
    fall = minimum.value - objective(minimum.point + move)
    if fall > max(1e-9 * abs(minimum.value), 0.1 * move @ slopes):
        raise InputError(
            f"The gradient is wrong at {minimum.point}: the objective falls where it says that it rises. "
            "Check its signs, or leave it out."
        )


def _as_number(objective: Objective) -> Objective:
    """An array of one number will do, as arithmetic on a point of one part gives."""

    def number(point: Any) -> float:
        value = objective(point)
        try:
            return float(value.item() if isinstance(value, np.ndarray) else value)
        except (TypeError, ValueError):
            raise InputError(f"The objective must return one number, not {value!r}.") from None

    return number


def _as_vector(start: Any) -> Array:
    vector = np.array(start)
    if vector.ndim != 1 or not len(vector) or vector.dtype.kind not in "biuf":
        raise InputError("start must be a list of numbers or of Booleans. For other points, give neighbor.")
    return vector if vector.dtype == bool else vector.astype(np.float64)


def _check(method: str, max_iter: int, tol: float, learning_rate: float) -> None:
    if method not in METHODS:
        raise InputError(f"method must be {' or '.join(map(repr, METHODS))}, not {method!r}.")
    if not (isinstance(max_iter, int | np.integer) and max_iter >= 1):
        raise InputError(f"max_iter must be a whole number (at least 1), not {max_iter!r}.")
    if not (tol >= 0 and learning_rate > 0):
        raise InputError("tol can't be negative, and learning_rate must be above 0.")
