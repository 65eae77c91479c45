"""A table's columns as variables: what states each has, and which is in each row."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.core.threads import map_in_threads
from prudent.networks.cases import Cases, coded, is_marked_missing, states_in
from prudent.networks.checks import checked_states, some_of, unknown_variable
from prudent.networks.headings import positions_of
from prudent.networks.intervals import even_cuts, range_names, range_of, shortened
from prudent.networks.passes import UNOBSERVED
from prudent.tables.levels import learn_levels
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import Coded, Numbers, Raw, Times
from prudent.tables.sources import as_table
from prudent.tables.text import NumberFormat

MOST_VALUES = 32  # A column with more different numbers than this is cut into ranges.
N_RANGES = 5
_WORTH_THREADS = 20_000  # Rows.
_BLANK_MARKS = ("?", "*")
_DIGIT = re.compile(r"\d")


class Columns:
    """A variable for each column, and for each name in `states`: without a column, it is never observed.

    A column that can't be a variable is left out, with a finding, unless it is `needed`.
    """

    def __init__(
        self, data: Any, states: Mapping[str, Sequence[str]], needed: Collection[str], n_threads: int
    ) -> None:
        table = as_table(data)
        if not (table.n_rows and table.n_columns):
            raise InputError("The table is empty. Give it some rows and columns.")
        self.findings = list(table.findings)
        given = {str(name): checked_states(name, own) for name, own in states.items()}
        names = list(table.names or map(str, range(table.n_columns)))
        for name, position in positions_of([*given, *needed], names).items():
            names[position] = name
        for name in needed:
            if name not in names and name not in given:
                raise InputError(f"{unknown_variable(name, names)} If it is hidden, give its states.")
        self.variables: dict[str, tuple[str, ...]] = {}
        self.cases = Cases({}, table.n_rows)

        def read(position: int) -> tuple[tuple[str, ...], Array] | str:
            origin, raw = Origin(names[position], table.day_first, table.decimal), table.column(position)
            own = given.get(origin.name)
            return (
                (own, states_in(own, raw, origin)) if own else self._learn(raw, origin, origin.name in needed)
            )

        results = map_in_threads(read, range(len(names)), n_threads if table.n_rows >= _WORTH_THREADS else 1)
        self.findings.sort(key=lambda finding: finding.column or "")  # Threads add them in any order.
        for name, found in zip(names, results, strict=True):
            if not isinstance(found, str):
                self._add(name, *found)
            elif name in needed:
                raise InputError(f"Column {name!r} can't be a variable: {found}. Give its states.")
            else:
                self.findings.append(Finding("unused_column", name, f"{name!r} is left out: {found}."))
        for name in given:
            if name not in names:
                self._add_hidden(name, given[name], needed)
        if not self.cases.observed():
            raise InputError("No column can be a variable. Give columns of categories or numbers.")

    def _add(self, name: str, states: tuple[str, ...], column: Array) -> None:
        self.cases.columns[len(self.variables)] = column
        self.variables[name] = states

    def _add_hidden(self, name: str, states: tuple[str, ...], needed: Collection[str]) -> None:
        if name not in needed:
            raise InputError(f"{name!r} has states, but no column and no arc. Check its name.")
        self._add(name, states, np.full(self.cases.n_rows, UNOBSERVED, np.int32))
        self.findings.append(Finding("hidden_variable", name, f"{name!r} has no column, so it is hidden."))

    def _learn(self, raw: Raw, origin: Origin, is_needed: bool) -> tuple[tuple[str, ...], Array] | str:
        """The states, and each row's; or why there are none."""
        if isinstance(raw, Coded) and raw.declared and raw.distinct:
            return checked_states(origin.name, raw.texts()), raw.codes.astype(np.int32)
        column = coded(raw)
        meant = raw if isinstance(raw, Numbers | Times) else self._meaning_of(column, origin)
        if isinstance(meant, Numbers) and not isinstance(raw, Numbers):
            column = coded(meant)
        if isinstance(meant, Numbers) and len(column.distinct) > MOST_VALUES:
            is_index = not is_needed and _numbers_rows(meant.floats())
            return "it only numbers the rows" if is_index else self._ranges(origin.name, meant.floats())
        if isinstance(meant, Times) and len(column.distinct) > MOST_VALUES:
            return "it holds many different times"
        if len(column.distinct) > max(MOST_VALUES, np.count_nonzero(column.codes >= 0) / 2):
            return "its cells are mostly different"
        return self._categories(origin.name, column, isinstance(meant, Numbers))

    def _meaning_of(self, column: Coded, origin: Origin) -> Raw:
        """The numbers or times that the cells spell. Each distinct cell is read once."""
        if not any(map(_DIGIT.search, column.texts())):
            return column
        try:
            meant, format_ = interpret(Coded(np.arange(len(column.distinct)), column.distinct), origin)
        except InputError:  # Such as dates that could be day or month first: as states, either will do.
            return column
        if not isinstance(meant, Numbers):
            return meant
        if isinstance(format_, NumberFormat) and format_.strays:
            message = f"In {origin.name!r}, {some_of(format_.strays)} is no number, and is taken as blank."
            self.findings.append(Finding("blank_marks", origin.name, message))
        is_blank = np.append(np.isnan(meant.floats()), True).take(column.codes)
        values = meant.values.take(column.codes)
        return (
            Numbers(np.where(is_blank, np.nan, values))
            if values.dtype.kind == "f"
            else Numbers(values, is_blank)
        )

    def _ranges(self, name: str, values: Floats) -> tuple[tuple[str, ...], Array]:
        if np.isinf(values).any():
            raise Origin(name).error(int(np.isinf(values).argmax()), "it is infinite. Leave it blank.")
        cuts = even_cuts(values, N_RANGES)
        cuts = shortened(cuts if len(cuts) else even_cuts(np.unique(values), 2), values)
        states = range_names(cuts)
        self.findings.append(Finding("ranges", name, f"{name!r} is cut into ranges: {some_of(states)}."))
        return states, range_of(values, cuts)

    def _categories(self, name: str, column: Coded, is_sorted: bool) -> tuple[tuple[str, ...], Array] | str:
        texts = column.texts()
        if marks := [text for text in texts if text.strip() in _BLANK_MARKS]:
            self.findings.append(Finding("blank_marks", name, f"In {name!r}, {some_of(marks)} is a blank."))
        levels = learn_levels(["" if text in marks else text for text in texts], column.counts(), name)
        self.findings += levels.findings
        if not levels.names:
            return "it is blank"
        if doubtful := list(filter(is_marked_missing, levels.names)):
            message = f"In {name!r}, {some_of(doubtful)} is a state. If it means unknown, leave it blank."
            self.findings.append(Finding("marks_as_states", name, message))
        states = tuple(texts if is_sorted else sorted(levels.names, key=_naturally))
        place = dict(zip(states, range(len(states)), strict=True))
        places = [UNOBSERVED if level < 0 else place[levels.names[level]] for level in levels.of_text]
        return states, np.array([*places, UNOBSERVED], np.int32).take(column.codes)


def _numbers_rows(values: Floats) -> bool:
    """In a sorted table, such a column would seem to explain whatever it was sorted by."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _naturally(text: str) -> list[tuple[int, str]]:
    """A key by which s2 comes before s10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", text)]
