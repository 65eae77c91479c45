"""Factors: tables with an axis for each of some variables, and the algebra on them.

This is the algebra in plain NumPy. `passes` runs the same products and sums compiled, by a plan.
"""

import functools
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Floats


@dataclass(frozen=True, eq=False, slots=True)
class Factor:
    """A number for each combination of the states of `variables`. Operations return a new factor.

    >>> rain = Factor(("Rain",), np.array([0.4, 0.6]))
    >>> wet = Factor(("Rain", "Wet"), np.array([[0.9, 0.1], [0.2, 0.8]]))
    >>> (rain * wet).given({"Wet": 0}).normalized().values.round(2)
    array([0.75, 0.25])
    """

    variables: tuple[str, ...]
    values: Floats

    @classmethod
    def constant(cls, value: float) -> "Factor":
        return cls((), np.array(float(value)))

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.variables, self.values.shape, strict=True))

    def along(self, variables: Sequence[str]) -> Floats:
        """The values with one axis for each of `variables`, which include ours. The others have length 1."""
        sizes = self.sizes
        axes = [self.variables.index(name) for name in variables if name in sizes]
        return self.values.transpose(axes).reshape([sizes.get(name, 1) for name in variables])

    def __mul__(self, other: "Factor") -> "Factor":
        return self._combined(other, np.multiply)

    def __add__(self, other: "Factor") -> "Factor":
        return self._combined(other, np.add)

    def __truediv__(self, other: "Factor") -> "Factor":
        """Dividing by 0 gives 0: what can't occur counts for nothing."""
        return self._combined(other, quotient)

    def sum_out(self, *names: str) -> "Factor":
        return self._reduced(names, np.sum)

    def max_out(self, *names: str) -> "Factor":
        return self._reduced(names, np.max)

    def marginal(self, names: Sequence[str]) -> "Factor":
        """The sum over all other variables, with axes in the order of `names`."""
        return Factor(tuple(names), self.sum_out(*set(self.variables).difference(names)).along(names))

    def given(self, states: Mapping[str, int]) -> "Factor":
        """The slice in which some variables have the states at these positions. Others' names are ignored."""
        index = tuple(states.get(name, slice(None)) for name in self.variables)
        return Factor(self._without(states), np.asarray(self.values[index]))

    def normalized(self) -> "Factor":
        return self / self.marginal(())

    def _without(self, names: Collection[str]) -> tuple[str, ...]:
        return tuple(name for name in self.variables if name not in names)

    def _combined(self, other: "Factor", operation: Callable[[Floats, Floats], Floats]) -> "Factor":
        variables = self.variables + other._without(self.variables)
        return Factor(variables, np.asarray(operation(self.along(variables), other.along(variables))))

    def _reduced(self, names: Collection[str], reduce: Callable[..., Floats]) -> "Factor":
        axes = tuple(map(self.variables.index, names))
        return Factor(self._without(names), np.asarray(reduce(self.values, axis=axes)))


def product(factors: Iterable[Factor]) -> Factor:
    return functools.reduce(operator.mul, factors, Factor.constant(1))


def quotient(above: Floats, below: Floats) -> Floats:
    """above / below, and 0 where `below` is 0."""
    result = np.zeros(np.broadcast_shapes(above.shape, below.shape))
    return np.divide(above, below, out=result, where=below != 0)
