"""Splitting one table into the target, the weights and the columns to learn from."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from prudent.core.errors import InputError, did_you_mean
from prudent.tables.raw import Raw
from prudent.tables.sources import Table, find_columns

_MOST_NAMES_LISTED = 12


class Selection(Table):
    """Some columns of a table, under their own names. With a `shape`, one of them can be passed as y."""

    names: tuple[str, ...]

    def __init__(self, whole: Table, names: Sequence[str]) -> None:
        self._whole, self._positions = whole, find_columns(names, whole.names or ())
        self.names, self.decimal, self.findings = tuple(names), whole.decimal, whole.findings
        self.shape = self.n_rows, self.n_columns = whole.n_rows, len(names)

    def column(self, position: int) -> Raw:
        return self._whole.column(self._positions[position])


class Roles(NamedTuple):
    """The first three are whatever `fit` was given, or else selections."""

    features: Any
    target: Any
    weights: Any = None
    group: Selection | None = None
    time: Selection | None = None
    whole: Table | None = None
    ignored: Selection | None = None


def assign_roles(
    table: Table,
    target: str,
    weight: str | None,
    ignore: str | Iterable[str],
    group: str | None = None,
    time: str | None = None,
) -> Roles:
    """A group's name says nothing about new groups, so it is no feature. The time is one."""
    if table.names is None:
        raise InputError("learn needs named columns. For arrays, use AutoClassifier or AutoRegressor.")
    if table.n_rows == 0:
        raise InputError("The table has no rows to learn from.")
    targets = column_names([target], table.names, "the target")
    weights, groups, times = (
        _role(name, role, table.names, targets)
        for name, role in ((weight, "the weights"), (group, "the group"), (time, "the time"))
    )
    ignored = list(dict.fromkeys(column_names(ignore, table.names, "ignore")))
    taken = {*targets, *weights, *groups, *ignored}
    features = [name for name in table.names if name not in taken]
    if not features:
        raise InputError(f"There is no column to learn from, apart from the target {target!r}.")
    by_weight, by_group, by_time, unused = (
        Selection(table, one) if one else None for one in (weights, groups, times, ignored)
    )
    return Roles(
        Selection(table, features), Selection(table, targets), by_weight, by_group, by_time, table, unused
    )


def _role(name: str | None, role: str, present: Sequence[str], targets: list[str]) -> list[str]:
    names = column_names([] if name is None else [name], present, role)
    if names == targets:
        raise InputError(f"Column {name!r} can't be both the target and {role}.")
    return names


def column_names(asked: str | Iterable[object], present: Sequence[str], role: str) -> list[str]:
    """The names as the table spells them: case and padding may differ. One name needs no list."""
    return [_spelling(str(name), present, role) for name in ([asked] if isinstance(asked, str) else asked)]


def _spelling(name: str, present: Sequence[str], role: str) -> str:
    try:
        return present[find_columns([name], present)[0]]
    except InputError:
        listed = ", ".join(map(repr, present[:_MOST_NAMES_LISTED]))
        more = "..." if len(present) > _MOST_NAMES_LISTED else "."
        hint = did_you_mean(name, present) or f" The columns are {listed}{more}"
        raise InputError(f"There is no column {name!r} for {role}.{hint}") from None
