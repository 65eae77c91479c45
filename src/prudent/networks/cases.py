"""A table of cases, as numbered states."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.networks.checks import Variables, some_of, unknown_state
from prudent.networks.headings import lookalikes, positions_of
from prudent.networks.intervals import cuts_named, range_of
from prudent.networks.passes import UNOBSERVED
from prudent.tables.distinct import number_keys
from prudent.tables.levels import BLANK, UNSEEN, LevelFinder, tidy
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import Coded, Numbers, Raw
from prudent.tables.series import library_of
from prudent.tables.sources import Table, as_new_rows
from prudent.tables.text import NumberFormat
from prudent.tables.text.spellings import MISSING_MARKERS

_FEW_VALUES = 256


class Cases(NamedTuple):
    """For some variables, the state in each row (as int32), or UNOBSERVED."""

    columns: dict[int, Array]
    n_rows: int

    def observed(self) -> list[int]:
        return [variable for variable, states in self.columns.items() if states.max(initial=-1) >= 0]

    def always_observed(self) -> list[int]:
        return [variable for variable in self.observed() if self.columns[variable].min() >= 0]

    def take(self, rows: Array) -> "Cases":
        return Cases({variable: states[rows] for variable, states in self.columns.items()}, len(rows))

    def distinct(self) -> tuple["Cases", Ints, Floats]:
        """The different rows, which of them each row is, and how often each occurs."""
        # Two of even a million rows almost never share 64 random bits.
        keys = np.zeros(self.n_rows, np.int64)
        rng = np.random.default_rng(0)
        for states in self.columns.values():
            keys ^= rng.integers(-(2**63), 2**63, states.max(initial=0) + 2).take(states)
        which, firsts = number_keys(keys.view(np.uint64))
        return self.take(firsts), which, np.bincount(which).astype(np.float64)

    def matrix(self, start: int, stop: int, n_variables: int) -> Array:
        """Some rows, with a cell for every variable."""
        cells = np.full((stop - start, n_variables), UNOBSERVED, np.int32)
        for variable, states in self.columns.items():
            cells[:, variable] = states[start:stop]
        return cells

    def named(self, row: int, variables: Variables) -> dict[str, str]:
        names = list(variables)
        states = {names[variable]: column[row] for variable, column in self.columns.items()}
        return {name: variables[name][state] for name, state in states.items() if state >= 0}


def read_cases(data: Any, variables: Variables, asked: Collection[str] = ()) -> Cases:
    """Columns are matched to variables by name. Others are ignored, unless they seem meant for one."""
    table = as_new_rows(_with_index(data, variables))
    if table.names is None:
        raise InputError("The cases need column names. Give a frame, a file, or a list of dictionaries.")
    positions = positions_of(variables, table.names)
    _refuse_lookalikes(table, variables, positions, asked)
    if not positions:
        raise InputError(f"No column is named after a variable. The variables are {some_of(variables)}.")
    columns = {
        variable: states_in(variables[name], table.column(positions[name]), Origin(name, None, table.decimal))
        for variable, name in enumerate(variables)
        if name in positions
    }
    return Cases(columns, table.n_rows)


def _with_index(data: Any, variables: Variables) -> Any:
    """A pandas index that is named after a variable is evidence too."""
    if library_of(data) != "pandas" or data.ndim != 2:
        return data
    levels = [name for name in data.index.names if name in variables and name not in data.columns]
    return data.reset_index(levels) if levels else data


def coded(raw: Raw) -> Coded:
    """A column's distinct values. Small whole numbers are their own codes, which saves sorting them."""
    if not (isinstance(raw, Numbers) and raw.values.dtype.kind in "iu"):
        return raw.coded()
    if raw.values.min(initial=0) < 0 or int(raw.values.max(initial=0)) >= _FEW_VALUES:
        return raw.coded()
    codes = raw.values.astype(np.int64)
    codes = codes if raw.blank is None else np.where(raw.blank, -1, codes)
    return Coded(codes, list(range(_FEW_VALUES))).compact()


def is_marked_missing(text: str) -> bool:
    return text.strip() == "*" or re.match(MISSING_MARKERS, text) is not None


def _refuse_lookalikes(
    table: Table, variables: Variables, positions: Mapping[str, int], asked: Collection[str]
) -> None:
    absent, used = [name for name in variables if name not in positions], set(positions.values())
    for position, column in enumerate(table.names or ()):
        if position in used or _is_an_answer(column, variables):
            continue
        for name in lookalikes(column, absent, positions, asked):
            if _could_hold(variables[name], table.column(position), Origin(column, None, table.decimal)):
                raise InputError(f"Column {column!r} is like the variable {name!r}. Rename or remove it.")


def _is_an_answer(column: str, variables: Variables) -> bool:
    name, _, state = column.partition("=")
    return state in variables.get(name, ())


def _could_hold(states: Sequence[str], raw: Raw, origin: Origin) -> bool:
    """Whether half of a column's values are such states. A slip in one cell must not hide the rest."""
    if cuts_named(states) is not None and isinstance(numbers := interpret(raw, origin)[0], Numbers):
        return not np.isnan(numbers.floats()).all()
    levels = [level for level in _levels(states, coded(raw).texts()) if level != BLANK]
    return bool(levels) and 2 * levels.count(UNSEEN) <= len(levels)


def _levels(states: Sequence[str], texts: Sequence[str]) -> list[int]:
    exact = {state: level for level, state in enumerate(states)}
    if all(text in exact for text in texts):
        return [exact[text] for text in texts]
    find = LevelFinder(list(map(tidy, states)))
    levels = [exact[text] if text in exact else find(text) for text in texts]
    return [
        BLANK if level == UNSEEN and is_marked_missing(text) else level
        for level, text in zip(levels, texts, strict=True)
    ]


def states_in(states: Sequence[str], raw: Raw, origin: Origin) -> Array:
    """Each row's state: by its text, or else by the number that it spells."""
    column = coded(raw)
    levels = _levels(states, column.texts())
    found = _by_row(levels, column)
    if UNSEEN in levels:
        rest = column.keeping([level == UNSEEN for level in levels]) if max(levels) >= 0 else raw
        found = np.where(found == UNSEEN, _by_number(states, rest, origin), found)
        if len(rows := np.flatnonzero(found == UNSEEN)):
            text = column.texts()[column.codes[rows[0]]]
            raise InputError(f"In row {rows[0] + 1:,}: {unknown_state(origin.name, text, states)}")
    return found


def _by_number(states: Sequence[str], raw: Raw, origin: Origin) -> Array | int:
    numbers, format_ = interpret(raw, origin)
    if isinstance(format_, NumberFormat) and format_.strays:  # Evidence is never dropped in silence.
        column = coded(raw)
        row = int(column.spread([text.strip() in format_.strays for text in column.texts()], False).argmax())
        raise origin.error(
            row, f"{column.texts()[column.codes[row]]!r} is not a number. Correct it, or leave it blank."
        )
    if not isinstance(numbers, Numbers):
        return UNSEEN
    if (cuts := cuts_named(states)) is not None:
        return range_of(numbers.floats(), cuts)
    column = coded(numbers)
    return _by_row(_levels(states, column.texts()), column)


def _by_row(levels: Sequence[int], column: Coded) -> Array:
    return np.array([*levels, UNOBSERVED], np.int32).take(column.codes)
