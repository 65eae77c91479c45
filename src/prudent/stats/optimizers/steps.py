"""What the optimisers yield, and the loop that follows them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline

Objective: TypeAlias = Callable[[Any], float]
ValueAndGradient: TypeAlias = Callable[[Floats], tuple[float, Floats]]


class Step(NamedTuple):
    """The best point so far, its value, and whether the method's own test of convergence is met."""

    point: Any
    value: float
    converged: bool


@dataclass(frozen=True, eq=False)
class Minimum:
    """The best point found.

    Attributes:
        values: The best value after each iteration.
        converged: False if the method was still making progress, or had not found a flat place.
    """

    point: Any
    value: float
    values: Floats
    converged: bool

    @property
    def n_iter(self) -> int:
        return len(self.values)


def follow(steps: Iterator[Step], max_iter: int, deadline: Deadline) -> Minimum:
    """Take up to `max_iter` steps, and at least one."""
    values = []
    for step in steps:
        values.append(step.value)
        if step.converged or len(values) >= max_iter:
            break
        deadline.check()
    return Minimum(step.point, step.value, np.array(values), step.converged)
