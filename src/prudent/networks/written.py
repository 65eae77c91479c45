"""Tables as people write them in Python: dictionaries or pandas objects keyed by states, or plain lists."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.networks.checks import Variables, listed, shape_of, shaped, spelled, unknown_state
from prudent.tables.series import library_of


def entries(table: Any, key: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The leaves of nested dictionaries, each with the states that lead to it. A tuple is several states."""
    if _is_keyed(table):
        for states, inner in table.iterrows() if hasattr(table, "iterrows") else table.items():
            yield from entries(inner, key + listed(states if isinstance(states, tuple) else [states]))
    else:
        yield key, table


def _is_keyed(table: Any) -> bool:
    """A pandas object goes by its labels, unless it has none but 0, 1, 2..."""
    if isinstance(table, np.ndarray):
        return False
    if library_of(table) == "pandas":
        return any(type(axis).__name__ != "RangeIndex" for axis in getattr(table, "axes", ()))
    return isinstance(table, Mapping)


def states_named(table: Any, position: int) -> tuple[str, ...]:
    """The states that the keys give for the variable at `position`, in the order met."""
    return tuple(dict.fromkeys(key[position] for key, _ in entries(table) if position < len(key)))


def as_array(owner: str, table: Any, scope: Sequence[str], variables: Variables) -> Floats:
    """`table` with an axis for each of `scope`. Keys may stop early, at a list for the other axes."""
    shape = shape_of(owner, scope, variables)
    if isinstance(table, pl.DataFrame) and scope and set(table.columns) == set(variables[scope[-1]]):
        table = np.column_stack([table[state] for state in variables[scope[-1]]])
    if not _is_keyed(table):
        return shaped(owner, table, shape)
    leaves: dict[tuple[str, ...], Any] = {}
    for key, leaf in entries(table):
        _check_key(owner, key, scope, variables)
        if key in leaves:
            raise InputError(f"The table of {owner} gives {_where(scope, key)} twice. Give it once.")
        leaves[key] = leaf
    depth = max(map(len, leaves), default=len(scope))
    parts = []
    for key in itertools.product(*(variables[name] for name in scope[:depth])):
        if key not in leaves:
            raise InputError(f"The table of {owner} has no entry for {_where(scope, key)}. Add it.")
        parts.append(shaped(f"{owner} at {_where(scope, key)}", leaves[key], shape[depth:]))
    return np.reshape(parts, shape)


def _check_key(owner: str, key: tuple[str, ...], scope: Sequence[str], variables: Variables) -> None:
    if len(key) > len(scope):
        raise InputError(
            f"The table of {owner} has a key of {len(key)} states, {key}, for {len(scope)} variables. "
            "Is a parent left out?"
        )
    for name, state in zip(scope, key, strict=False):
        if state not in variables[name]:
            raise InputError(f"In the table of {owner}: {unknown_state(name, state, variables[name])}")


def _where(scope: Sequence[str], key: tuple[str, ...]) -> str:
    return spelled(dict(zip(scope, key, strict=False)))
