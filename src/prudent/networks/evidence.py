"""What is known about a case: observed states, and likelihoods."""

import math
import re
from collections.abc import Mapping, Set
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.networks.checks import Variables, shaped, spelled, unknown_state, unknown_variable
from prudent.networks.intervals import cuts_named, range_of
from prudent.networks.numbered import Numbered, logs_of
from prudent.networks.passes import SOFT, UNOBSERVED
from prudent.tables.levels import LevelFinder

Given: TypeAlias = Mapping[str, Any] | None

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Evidence(NamedTuple):
    """For each variable its state, UNOBSERVED or SOFT (as int32); and the likelihoods of the soft ones."""

    states: Array
    soft: dict[int, Floats]

    def variables(self) -> list[int]:
        return np.flatnonzero(self.states != UNOBSERVED).tolist()

    def hard(self) -> dict[int, int]:
        return {variable: state for variable, state in enumerate(self.states.tolist()) if state >= 0}

    def likelihoods(self, variable: int, n_states: int) -> Floats:
        state = self.states[variable]
        if state == SOFT:
            return self.soft[variable]
        return np.ones(n_states) if state == UNOBSERVED else (np.arange(n_states) == state) * 1.0

    def log_likelihoods(self, net: Numbered) -> Floats:
        """A vector over all states of all variables."""
        logs = np.zeros(net.offsets[-1])
        for variable in self.variables():
            own = logs[net.states_of(variable)]
            own[:] = logs_of(self.likelihoods(variable, len(own)))
        return logs


class Impossible(Exception):
    """The evidence has probability 0. Whoever knows its names turns this into an InputError."""


class Names:
    """Turns the names of variables and states into numbers."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.numbers = dict(zip(variables, range(len(variables)), strict=True))
        self._nothing = np.array([UNOBSERVED] * len(variables), np.int32)

    def variable(self, name: object) -> int:
        try:
            return self.numbers[str(name)]
        except KeyError:
            raise unknown_variable(name, self.variables) from None

    def state(self, name: str, value: object) -> int:
        """As it is spelt; else the one state that fits it in another case, by value, or as a range."""
        states = self.variables[name]
        if (text := str(value)) in states:
            return states.index(text)
        if _NUMBER.fullmatch(text) and (cuts := cuts_named(states)) is not None:
            return int(range_of(np.array([float(text)]), cuts)[0])
        if (state := LevelFinder(states)(text)) < 0:
            raise unknown_state(name, value, states)
        return state

    def evidence(self, given: Given) -> Evidence:
        states, soft = self._nothing.copy(), {}
        if not (type(given) is dict or given is None or hasattr(given, "items")):
            raise InputError(f"Give a dictionary from variables to states, not a {type(given).__name__}.")
        for name, value in () if given is None else given.items():
            variable = self.variable(name)
            if type(value) is not str and isinstance(value, Mapping | Set | list | tuple | np.ndarray):
                states[variable], soft[variable] = SOFT, self._likelihoods(str(name), value)
            elif not self.is_blank(str(name), value):
                states[variable] = self.state(str(name), value)
        return Evidence(states, soft)

    def is_blank(self, name: str, value: object) -> bool:
        """As a row of a frame or of a file has it."""
        if type(value) is str:
            return not value and value not in self.variables[name]
        is_nan = isinstance(value, float | np.floating) and math.isnan(value)
        return is_nan or value is None or type(value).__name__ == "NAType"

    def both(self, first: Evidence, second: Evidence) -> Evidence | None:
        """All that two pieces of evidence say, or None if their states conflict."""
        states = np.where(first.states == UNOBSERVED, second.states, first.states)
        soft, all_states = first.soft | second.soft, list(self.variables.values())
        for variable in set(first.variables()).intersection(second.variables()):
            if min(first.states[variable], second.states[variable]) == SOFT:
                one, other = (
                    each.likelihoods(variable, len(all_states[variable])) for each in (first, second)
                )
                states[variable], soft[variable] = SOFT, one * other
            elif first.states[variable] != second.states[variable]:
                return None
        return Evidence(states, soft)

    def _likelihoods(self, name: str, value: Any) -> Floats:
        likelihoods = self._by_state(name, value)
        if not (likelihoods.min() >= 0 and 0 < likelihoods.max() < math.inf):
            raise InputError(f"The likelihoods of {name!r} must be finite and at least 0, and not all 0.")
        return likelihoods

    def _by_state(self, name: str, value: Any) -> Floats:
        states = self.variables[name]
        if not isinstance(value, Mapping):
            if not (
                isinstance(value, Set)
                or all(isinstance(state, str) for state in np.ravel(np.array(value, object)))
            ):
                raise InputError(
                    f"The evidence on {name!r} is unclear. Give a state, a set of states, or a dictionary "
                    "from states to likelihoods."
                )
            return np.isin(range(len(states)), [self.state(name, state) for state in value]).astype(float)
        by_state = {self.state(name, state): likelihood for state, likelihood in value.items()}
        if not len(by_state) == len(value) == len(states):
            raise InputError(
                f"The evidence on {name!r} must give one likelihood for each of its {len(states)} states."
            )
        return shaped(
            f"evidence on {name!r}", [by_state[state] for state in sorted(by_state)], (len(states),)
        )


def impossible(given: Given, where: str = "") -> InputError:
    if given is None or not len(given):
        return InputError("The tables give every combination of states a weight of 0. Check their zeros.")
    return InputError(f"The evidence{where} has probability 0 in this net: {spelled(given)}. Check it.")
