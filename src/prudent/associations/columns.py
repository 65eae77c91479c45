"""The columns of a table, as basket readers look at them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from prudent.associations.headings import role_of
from prudent.associations.shape import SAMPLE_ROWS, is_grouped
from prudent.core.arrays import Floats
from prudent.core.errors import InputError, did_you_mean
from prudent.tables.files.rows import Row, usual_kind
from prudent.tables.raw import Coded, Numbers, Raw, Times
from prudent.tables.sources import Table
from prudent.tables.text import NumberFormat, infer_format, labelled


class Column:
    """Nothing is read until it is asked for, as most columns of a till's export never are."""

    def __init__(self, table: Table, position: int, decimal: str | None) -> None:
        self.table, self.position, self.decimal = table, position, decimal or table.decimal
        self.name = table.names[position] if table.names else str(position)
        self.role = role_of(self.name)

    @cached_property
    def raw(self) -> Raw:
        return self.table.column(self.position)

    @cached_property
    def coded(self) -> Coded:
        coded = self.raw.coded()
        return Coded(coded.codes.astype(np.int32, copy=False), coded.distinct, coded.declared)

    @cached_property
    def start(self) -> Coded:
        """The first rows, from which to guess."""
        return self._first_rows.coded()

    @cached_property
    def _first_rows(self) -> Raw:
        return self.table.column(self.position).take(np.arange(min(self.table.n_rows, SAMPLE_ROWS)))

    @cached_property
    def kind(self) -> str:
        """Roughly: "number", "date" or "word". A time of day counts as a date."""
        if isinstance(self._first_rows, Numbers | Times):
            return "number" if isinstance(self._first_rows, Numbers) else "date"
        texts = [text.strip() for text in self.start.texts()]
        is_time = (
            bool(texts)
            and pl.Series(texts)
            .str.contains(r"^\d\d?:\d\d|^\d\d?\w* \w{3,9},? \d{4}|^\w{3,9} \d\d?\w*, \d{4}")
            .all()
        )
        return "date" if is_time else usual_kind(texts)

    @property
    def is_grouped(self) -> bool:
        return is_grouped(self.start.codes.tolist())

    @property
    def counts_lines(self) -> bool:
        """Whether it goes 1, 2, 3, 1, 2 or 10, 20, 10, as the places on receipts do."""
        texts = self.start.texts()
        if len(texts) < 2 or not all(text.isdecimal() and len(text) < 10 for text in texts):
            return False
        places = self.start.spread([int(text) for text in texts], 0)
        step = min(map(int, texts))
        starts_again, goes_on = places[1:] == step, np.diff(places) == (step or 1)
        return bool(starts_again.any() and (starts_again | goes_on).mean() > 0.95)

    @property
    def n_distinct(self) -> int:
        return len(self.coded.distinct)

    @property
    def repeats(self) -> bool:
        """Whether a value comes again, or many rows leave it to be understood."""
        return self.n_distinct < max(int(np.count_nonzero(self.coded.codes >= 0)), 0.75 * self.table.n_rows)

    def forget(self) -> None:
        """Free the cells, so that a wide table is not held twice."""
        for name in ("raw", "coded"):
            vars(self).pop(name, None)

    def numbers(self) -> Floats | None:
        """The cells as numbers, however they are written, or None if they are not."""
        if isinstance(self.raw, Numbers):
            return self.raw.floats()
        return self.parsed(self.coded.texts()) if self.kind == "number" else None

    def parsed(self, spellings: Sequence[str | None]) -> Floats | None:
        """The cells as numbers, given how each distinct one is to be spelled."""
        texts = labelled(pl.Series(spellings, dtype=pl.String), self.name)
        format_ = infer_format(texts, decimal=self.decimal)
        if not isinstance(format_, NumberFormat):
            return None
        return self.coded.spread(format_.parse(texts).cast(pl.Float64).to_numpy(), np.nan)


def rows_of(columns: Iterable[Coded]) -> Iterator[Row]:
    return zip(*(coded.spread(np.array(coded.texts(), object), None) for coded in columns), strict=True)


def find_column(columns: Sequence[Column], name: object) -> Column | None:
    """By its name as it is, or else in any case."""
    exact = (column for column in columns if column.name == str(name))
    loose = (column for column in columns if column.name.strip().casefold() == str(name).strip().casefold())
    return next(exact, None) or next(loose, None)


def require_column(columns: Sequence[Column], name: object) -> Column:
    if (column := find_column(columns, name)) is None:
        raise InputError(f"There is no column {name!r}.{did_you_mean(str(name), names_in(columns))}")
    return column


def names_in(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


def with_role(columns: Sequence[Column], role: str) -> list[Column]:
    return [column for column in columns if column.role == role]
