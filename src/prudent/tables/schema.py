"""The one schema: how a table becomes the matrix that learners see, in training and ever after."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import repeat
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.columns import (
    PLAIN_NUMBERS,
    CategoryColumn,
    Column,
    EmptyColumn,
    NumberColumn,
    WordsColumn,
    cell_reader,
)
from prudent.tables.features import Feature
from prudent.tables.names import find_columns
from prudent.tables.notes import Notes, as_list, join_notes
from prudent.tables.parsing import Origin
from prudent.tables.ranges import MARGIN, far_outside, ranges_of
from prudent.tables.raw import EXACT_INTEGERS
from prudent.tables.recognition import learn_column, ration_words
from prudent.tables.sources import Table, as_new_rows, as_table

_FEW_ROWS = 16  # Up to here, reading cell by cell beats the fixed cost of reading column by column.


@dataclass(frozen=True, eq=False)
class Schema:
    """What each column holds, learned from training rows.

    In the matrix, a blank is NaN and a category is the index of its level.

    Attributes:
        names: The columns' names, or None if the table had none.
        kinds: For each column, how it is read.
        low, high, has_blanks: For each feature, what training showed.
        findings: What was decided about the columns.
    """

    names: tuple[str, ...] | None
    kinds: tuple[Column, ...]
    low: Floats
    high: Floats
    has_blanks: Array
    findings: tuple[Finding, ...] = ()

    @classmethod
    def learn(
        cls, X: Any, day_first: bool | None = None, decimal: str | None = None, keep: Collection[str] = ()
    ) -> tuple["Schema", Floats]:
        """The schema of `X`, and `X` encoded by it. A contiguous float64 array is not copied.

        Columns to `keep` are used even if they are text that looks like an ID.
        """
        table = as_table(X)
        _require_cells(table)
        values = table.matrix()
        if values is not None:
            ranges = ranges_of(values)
            # Beyond these limits lie infinities, empty columns and integers that were just rounded.
            if np.abs(ranges[:2]).max() < EXACT_INTEGERS:
                return cls(table.names, (PLAIN_NUMBERS,) * table.n_columns, *ranges, table.findings), values

        names = table.names or _default_names(table.n_columns)
        kept = set(map(_loosely, keep))
        learned = [
            learn_column(
                table.column(position),
                Origin(name, day_first, decimal or table.decimal),
                _loosely(name) in kept,
            )
            for position, name in enumerate(names)
        ]
        learned = ration_words(learned, table.n_rows)
        kinds = tuple(column.kind for column in learned)
        if values is None or not all(map(_is_read_as_it_is, kinds)):
            values = _stack([feature for column in learned for feature in column.values], table.n_rows)
        findings = (*table.findings, *(finding for column in learned for finding in column.findings))
        schema = cls(table.names, kinds, *ranges_of(values), findings)
        if (schema.low == -np.inf).any() or (schema.high == np.inf).any():
            schema._refuse_infinity(values)
        return schema, values

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns' names. Those of an array are x0, x1..."""
        return self.names or _default_names(len(self.kinds))

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        pairs = zip(self.columns, self.kinds, strict=True)
        return tuple(feature for name, kind in pairs for feature in kind.features(name))

    @cached_property
    def n_levels(self) -> Ints:
        """For each feature, its number of levels, or 0 if it is a number."""
        if self._all_numbers:
            return np.zeros(len(self.kinds), dtype=np.int64)
        return np.array([len(feature.levels or ()) for feature in self.features], dtype=np.int64)

    @cached_property
    def whole_features(self) -> Ints:
        """Those that had a value in training and stand for a whole column, unlike a date's weekday."""
        is_whole = np.array([feature.name == feature.column for feature in self.features], dtype=bool)
        return np.flatnonzero(is_whole & (self.low <= self.high))

    def encode(self, X: Any) -> Floats:
        """`X` as a contiguous matrix, read as the training rows were."""
        return self.encode_noting_blanks(X)[0]

    def encode_noting_blanks(self, X: Any) -> tuple[Floats, bool]:
        """`encode(X)`, and whether any cell is blank, which the search for infinity shows for free."""
        values = self._encode(self._needed_columns(as_new_rows(X, self.names is not None)))
        has_blanks = np.count_nonzero(np.isfinite(values)) < values.size
        if has_blanks:
            self._refuse_infinity(values)
        return values, bool(has_blanks)

    def warnings(self, X: Any) -> list[str | None]:
        """For each row, why its prediction deserves less trust, or None."""
        table = as_table(X)
        values = self.encode(table)
        far = (self.far_outside(values, feature) for feature in self.whole_features.tolist())
        return as_list(join_notes([*self.unseen(table, values).values(), *far], table.n_rows))

    def unseen(self, table: Table, values: Floats) -> dict[str, Notes]:
        """By column, a note for each row whose text training never had. `values` is the table encoded."""
        needed, notes, first_feature = self._needed_columns(table), {}, 0
        for index, position in enumerate(() if self._all_numbers else self._needed):
            kind, origin = self.kinds[position], Origin(name := self.columns[position])
            if isinstance(kind, WordsColumn):
                found = kind.notes(needed.column(index), origin)
                notes[name] = {row: f"{name}: {note}" for row, note in found.items()}
            elif isinstance(kind, CategoryColumn):
                rows = np.flatnonzero(np.isnan(values[:, first_feature]))  # An unseen category is a blank.
                found = kind.unseen(needed.column(index).take(rows), origin) if len(rows) else {}
                notes[name] = {
                    int(rows[at]): f"{name}: {text!r} was not seen in training, and is taken as blank"
                    for at, text in found.items()
                }
            first_feature += len(kind.features(name))
        return notes

    def far_outside(self, values: Floats, index: int, margin: float = MARGIN) -> Notes:
        """A note for each row in which this feature is well beyond its training range."""
        feature, low, high, cells = self.features[index], self.low[index], self.high[index], values[:, index]
        rows = np.flatnonzero(far_outside(cells, low, high, margin))
        if feature.levels is not None or not len(rows):
            return {}
        ends = f"{feature.show(low)} to {feature.show(high)}"
        trained = f"{'far ' if margin else ''}outside the training range, {ends}"
        note = cache(lambda cell: f"{feature.name}: {feature.show(cell)} is {trained}")
        return dict(zip(rows.tolist(), map(note, cells[rows].tolist()), strict=True))

    def validate(self) -> None:
        """Raise InputError unless the parts fit together, as those from a damaged file may not."""
        names = self.columns
        if not (
            all(isinstance(kind, Column) and kind.is_valid() for kind in self.kinds)
            and set(map(type, names)) == {str}
            and len(set(names)) == len(names) == len(self.kinds)
            and all(
                isinstance(array, np.ndarray)
                and array.shape == (len(self.features),)
                and array.dtype == dtype
                for array, dtype in ((self.low, float), (self.high, float), (self.has_blanks, bool))
            )
        ):
            raise InputError("The schema's columns, features and ranges do not fit together.")

    def __reduce__(self) -> tuple[type["Schema"], tuple[Any, ...]]:
        """Pickle the fields, and not what is cached."""
        return Schema, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _all_numbers(self) -> bool:
        kinds = self.kinds
        plain = kinds[0] is PLAIN_NUMBERS and kinds.count(PLAIN_NUMBERS) == len(kinds)
        return plain or all(map(_is_read_as_it_is, kinds))

    @cached_property
    def _needed(self) -> list[int]:
        """The positions of the columns that give features. The others may be absent when predicting."""
        return [
            position for position, kind in enumerate(self.kinds) if self._all_numbers or kind.features("")
        ]

    def _needed_columns(self, table: Table) -> Table:
        if table.names is None or self.names is None or table.names == self.names:
            if table.n_columns != len(self.kinds):
                raise InputError(
                    f"X has {table.n_columns} features, but prudent is expecting {len(self.kinds)} features "
                    "as input. Without names on both sides, columns are matched by position."
                )
            return table if len(self._needed) == table.n_columns else table.select(self._needed)
        wanted = [self.names[position] for position in self._needed]
        return table.select(find_columns(wanted, table.names, known=self.names))

    @cached_property
    def _cell_readers(self) -> list[Callable[[Any], float] | None]:
        return [cell_reader(self.kinds[position]) for position in self._needed]

    def _encode(self, table: Table) -> Floats:
        """Encode the needed columns by the quickest way that applies: at once, cell by cell, or by column."""
        if self._all_numbers and (matrix := table.expected_numbers()) is not None:
            return matrix
        rows = table.rows() if table.n_rows <= _FEW_ROWS else None
        cells = zip(*rows, strict=True) if rows else repeat(None)
        features: list[Any] = []
        for index, (read, column) in enumerate(zip(self._cell_readers, cells, strict=False)):
            try:
                if read and column:
                    features.append([*map(read, column)])
                    continue
            except (KeyError, TypeError):
                pass  # Some cell is not ordinary.
            position = self._needed[index]
            origin = Origin(self.columns[position], table.day_first, table.decimal)
            features += self.kinds[position].encode(table.column(index), origin)
        return _stack(features, table.n_rows)

    def _refuse_infinity(self, values: Floats) -> None:
        if (infinite := np.isinf(values)).any():
            row, feature = np.argwhere(infinite)[0]
            problem = "infinity can't be used. Give a finite number, or leave the cell blank."
            raise Origin(self.features[feature].column).error(row, problem)


def _require_cells(table: Table) -> None:
    if table.n_rows == 0:
        raise InputError("The table has no rows to learn from.")
    if table.n_columns == 0:
        raise InputError(
            "The table has no columns to learn from: "
            f"0 feature(s) (shape=({table.n_rows}, 0)) while a minimum of 1 is required."
        )


def _default_names(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(n_columns))


def _loosely(name: str) -> str:
    return str(name).strip().casefold()


def _is_read_as_it_is(kind: Column) -> bool:
    return isinstance(kind, EmptyColumn) or (isinstance(kind, NumberColumn) and not kind.offset)


def _stack(features: list[Floats], n_rows: int) -> Floats:
    """The features side by side, in Fortran order so that each is copied in one run."""
    return np.array(features, dtype=np.float64).reshape(len(features), n_rows).T
