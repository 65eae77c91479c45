"""Markov nets: distributions that are proportional to a product of tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from prudent.core.arrays import read_only
from prudent.core.errors import InputError
from prudent.networks.checks import (
    Variables,
    check_dictionaries,
    check_weights,
    checked_states,
    counted,
    in_order,
    some_of,
)
from prudent.networks.factors import Factor
from prudent.networks.network import Network
from prudent.networks.written import as_array, states_named


class MarkovNet(Network):
    """A distribution in proportion to the product of tables of weights. It answers as a `BayesNet` does.

    >>> agree = {("on", "on"): 3, ("on", "off"): 1, ("off", "on"): 1, ("off", "off"): 3}
    >>> net = MarkovNet().add(["A", "B"], agree).add(["B", "C"], agree)
    >>> net
    MarkovNet(3 variables, 2 tables)
    """

    def add(self, variables: str | Sequence[str], table: Any) -> Self:
        """A net with one more table. Its keys name the states of the variables that are new.

        >>> MarkovNet().add(["A", "B"], {"on": {"on": 3, "off": 1}, "off": {"on": 1, "off": 3}}).variables
        {'A': ('on', 'off'), 'B': ('on', 'off')}
        """
        scope, known = _in_order(variables), self.variables
        for position, name in enumerate(scope):
            if name not in known:
                if not (states := states_named(table, position)):
                    raise InputError(f"Variable {name!r} is new, so name its states in the table's keys.")
                known[name] = states
        return self._of(known, (*self.factors, _factor(scope, table, known)))

    @classmethod
    def from_arrays(
        cls, variables: Mapping[str, Sequence[str]], tables: Iterable[tuple[Sequence[str], Any]]
    ) -> Self:
        """A net from each variable's states, and pairs of variables and an array with an axis for each.

        >>> MarkovNet.from_arrays({"A": ["0", "1"], "B": ["0", "1"]}, [(["A", "B"], [[3, 1], [1, 3]])])
        MarkovNet(2 variables, 1 table)
        """
        check_dictionaries(variables=variables)
        known = {str(name): checked_states(name, states) for name, states in variables.items()}
        return cls._of(known, tuple(_factor(scope, table, known) for scope, table in tables))

    @classmethod
    def _of(cls, variables: Variables, factors: tuple[Factor, ...]) -> Self:
        net = cls()
        net._variables, net.factors = variables, factors
        return net

    def __repr__(self) -> str:
        return (
            f"MarkovNet({counted(len(self._variables), 'variable')}, {counted(len(self.factors), 'table')})"
        )


def _factor(scope: Any, table: Any, variables: Variables) -> Factor:
    names = _in_order(scope)
    owner = some_of(names) or "no variables"
    weights = as_array(owner, table, names, variables)
    check_weights(owner, weights)
    return Factor(names, read_only(weights.copy()))


def _in_order(scope: Any) -> tuple[str, ...]:
    return in_order(scope, "a table's variables")
