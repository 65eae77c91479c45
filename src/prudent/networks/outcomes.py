"""The outcomes of a joint table, and the events and quantities defined on them. States are any values."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.networks.checks import (
    MOST_AXES,
    TOLERANCE,
    listed,
    some_of,
    unknown_state,
    unknown_variable,
)
from prudent.networks.conditionals import wrong_sum
from prudent.networks.factors import Factor, product

Event: TypeAlias = Mapping[str, Any] | Callable[[dict[str, Any]], Any]
Quantity: TypeAlias = str | Callable[[dict[str, Any]], Any]

MOST_OUTCOMES = 2**24


@dataclass(frozen=True)
class Outcomes:
    """Every combination of the variables' states, with the last changing fastest."""

    states: Mapping[str, tuple[Any, ...]]

    def __post_init__(self) -> None:
        if math.prod(self.shape) > MOST_OUTCOMES or len(self.states) > MOST_AXES:
            raise InputError(
                f"A table of {some_of(self.states)} has {math.prod(self.shape):,} outcomes, and the limit is "
                f"{MOST_OUTCOMES:,}, of {MOST_AXES} variables. Use a BayesNet."
            )

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.states.values()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.states, key, strict=True)) for key in itertools.product(*self.states.values()))

    def labels(self) -> Iterator[Any]:
        """Tuples of states, or plain states if there is one variable."""
        return (key[0] if len(key) == 1 else key for key in itertools.product(*self.states.values()))

    def known(self, variables: str | Iterable[str]) -> tuple[str, ...]:
        names = _distinct(listed(variables))
        for name in names:
            if name not in self.states:
                raise unknown_variable(name, self.states)
        return names

    def of(self, names: Iterable[str]) -> "Outcomes":
        return Outcomes({name: self.states[name] for name in names})

    def joined(self, states: Mapping[str, tuple[Any, ...]]) -> "Outcomes":
        _distinct((*self.states, *states))
        return Outcomes({**self.states, **states})

    def indicator(self, event: Event) -> Factor:
        """1 where the event holds, and 0 elsewhere."""
        if callable(event):
            holds = [bool(event(outcome)) for outcome in self]
            return Factor(tuple(self.states), np.array(holds, float).reshape(self.shape))
        if not isinstance(event, Mapping):
            raise InputError("An event is a dictionary such as {'die': 6}, or a function of the outcome.")
        tests = zip(self.known(event), event.values(), strict=True)
        return product(Factor((name,), np.array(self._passing(name, test), float)) for name, test in tests)

    def _passing(self, name: str, test: Any) -> list[bool]:
        states = self.states[name]
        if callable(test):
            return [bool(test(state)) for state in states]
        wanted = test if isinstance(test, set | frozenset | list | tuple | range) else [test]
        for state in wanted:
            if state not in states:
                raise unknown_state(name, state, states)
        return [state in wanted for state in states]

    def values(self, quantity: Quantity, can_occur: Array) -> Floats:
        """A number for each outcome. A function is asked only about those that can occur."""
        if not callable(quantity):
            (name,) = self.known([quantity])
            numbers = _numbers(self.states[name], f"The states of {name!r}")
            return Factor((name,), numbers).along(list(self.states))
        values = np.zeros(self.shape)
        results = [quantity(outcome) for outcome in itertools.compress(self, can_occur.flat)]
        values[can_occur] = _numbers(results, "The function's results")
        return values

    def with_conditional(self, name: str, table: Any, prior: Factor) -> tuple["Outcomes", Factor]:
        """These outcomes with a new variable, and its table given the variables of `prior`."""
        if not isinstance(table, Mapping):
            raise InputError(f"The table of {name!r} must be a dictionary, keyed by states.")
        family = (*prior.variables, str(name))
        outcomes, values = tabulated(family, table, self.of(prior.variables).states)
        factor = Factor(family, values)
        sums = factor.sum_out(family[-1])
        for row in np.flatnonzero((abs(sums.values - 1) > TOLERANCE) & (prior.values > 0)):
            raise wrong_sum(outcomes.states, family, int(row), sums.values.flat[row])
        return self.joined(outcomes.of(family[-1:]).states), factor / sums


def tabulated(
    names: tuple[str, ...], table: Any, known: Mapping[str, tuple[Any, ...]] | None = None
) -> tuple[Outcomes, Floats]:
    """The outcomes that a table names, and its numbers, with 0 for those left out. A list is counted."""
    cells, known = dict(_cells(_distinct(names), table)), known or {}
    if not cells or not names:
        raise InputError("The table is empty. Give it at least one variable and one outcome.")
    met = {name: tuple(dict.fromkeys(key[axis] for key in cells)) for axis, name in enumerate(names)}
    outcomes = Outcomes({**met, **known})
    index = []
    for axis, (name, states) in enumerate(outcomes.states.items()):
        places = {state: place for place, state in enumerate(states)}
        for state in met[name]:
            if state is None or state != state:
                raise InputError(f"{name!r} has a blank state. Drop those outcomes, or name the state.")
            if state not in places:
                raise unknown_state(name, state, states)
        index.append([places[key[axis]] for key in cells])
    values = np.zeros(outcomes.shape)
    values[tuple(index)] = _numbers(list(cells.values()), f"The entries for {some_of(names)}")
    if values.min() < 0:
        raise InputError(f"The entries for {some_of(names)} must be at least 0, not {values.min()}.")
    return outcomes, values


def _cells(names: tuple[str, ...], table: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    seen = set()
    for key, number in _leaves(table if isinstance(table, Mapping) else _tally(names, table), ()):
        if len(key) != len(names):
            raise InputError(f"The key {key} should have a state for each of {some_of(names)}.")
        if key in seen:
            raise InputError(f"The table gives {key} twice. Give it once.")
        seen.add(key)
        yield key, number


def _leaves(table: Any, key: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if not isinstance(table, Mapping):
        yield key, table
        return
    for states, inner in table.items():
        yield from _leaves(inner, key + (states if isinstance(states, tuple) else (states,)))


def _tally(names: tuple[str, ...], seen: Any) -> Counter[Any]:
    """Counts of a list of outcomes, or of the rows of a frame."""
    if hasattr(seen, "columns"):
        columns = [str(column) for column in getattr(seen, "column_names", seen.columns)]
        for name in names:
            if name not in columns:
                raise unknown_variable(name, columns)
        seen = zip(*(_plain(seen[name]) for name in names), strict=True)
    try:
        return Counter(tuple(outcome) if isinstance(outcome, list) else outcome for outcome in _plain(seen))
    except TypeError:
        raise InputError(
            "Give a dictionary from outcomes to numbers, a list of outcomes or a frame."
        ) from None


def _plain(values: Any) -> Any:
    return np.asarray(values, object).tolist() if hasattr(values, "__array__") else values


def _numbers(values: Sequence[Any], what: str) -> Floats:
    for value in values:
        if not (isinstance(value, Real | np.bool_) and math.isfinite(value)):
            raise InputError(f"{what} must be finite numbers, not {value!r}.")
    return np.array(values, float)


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"The variable {name!r} is named twice. Name each once.")
    return names
