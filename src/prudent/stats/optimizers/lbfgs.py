"""L-BFGS: Newton's method, with the curvature estimated from the last few changes of the gradient."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats
from prudent.stats.optimizers.steps import Step, ValueAndGradient

_MEMORY = 10
_ENOUGH_DECREASE, _ENOUGH_FLATTENING = 1e-4, 0.9  # Wolfe's two conditions.
_MOST_TRIALS = 60


class _Place(NamedTuple):
    point: Floats
    value: float
    gradient: Floats


class _Change(NamedTuple):
    of_point: Floats
    of_gradient: Floats
    curvature: float


def lbfgs(objective: ValueAndGradient, start: Floats, tol: float) -> Iterator[Step]:
    """Converged when no part of the gradient exceeds `tol`, or not even steepest descent lowers the value."""
    here = _Place(start, *objective(start))
    changes: deque[_Change] = deque(maxlen=_MEMORY)
    if _is_flat(here, tol):
        yield Step(start, here.value, True)
        return
    while True:
        there, is_endless = _line_search(objective, here, _direction(here.gradient, changes))
        if is_endless:
            yield Step(there.point, there.value, False)
            return
        if there is here and changes:
            changes.clear()  # The estimate may be what misled us.
            continue
        moved, bent = there.point - here.point, there.gradient - here.gradient
        if (curvature := float(moved @ bent)) > 0 and bent @ bent > 0:
            changes.append(_Change(moved, bent, curvature))
        is_last = there is here or _is_flat(there, tol)
        here = there
        yield Step(here.point, here.value, is_last and _is_finite(here))
        if is_last:
            return


def _is_flat(place: _Place, tol: float) -> bool:
    return _is_finite(place) and bool(np.abs(place.gradient).max(initial=0) <= tol)


def _is_finite(place: _Place) -> bool:
    return math.isfinite(place.value) and bool(np.isfinite(place.gradient).all())


def _direction(gradient: Floats, changes: deque[_Change]) -> Floats:
    """Minus the estimated inverse Hessian times the gradient, by the two-loop recursion."""
    if not changes:
        return -gradient / np.linalg.norm(gradient)
    direction, shares = -gradient, []
    for moved, bent, curvature in reversed(changes):
        shares.append(moved @ direction / curvature)
        direction -= shares[-1] * bent
    direction *= changes[-1].curvature / (changes[-1].of_gradient @ changes[-1].of_gradient)
    for (moved, bent, curvature), share in zip(changes, reversed(shares), strict=True):
        direction += (share - bent @ direction / curvature) * moved
    return direction


def _line_search(objective: ValueAndGradient, here: _Place, direction: Floats) -> tuple[_Place, bool]:
    """A place along the direction that is lower and less steep; failing that, lower; or else `here`.

    And whether the value kept falling, as steeply as ever, however long the step.
    """
    slope = float(here.gradient @ direction)
    found, too_short, too_long, length = here, 0.0, math.inf, 1.0
    for _ in range(_MOST_TRIALS):
        if not here.value + length * slope < here.value and too_long < math.inf:
            break  # Any gain would be lost in rounding.
        point = here.point + length * direction
        there = _Place(point, *objective(point))
        if not (there.value < here.value + _ENOUGH_DECREASE * length * slope and _is_finite(there)):
            too_long = length
        elif there.gradient @ direction < _ENOUGH_FLATTENING * slope:
            found, too_short = there, length
        else:
            return there, False
        length = 4 * length if too_long == math.inf else too_short + (too_long - too_short) / 3
    return found, too_long == math.inf
