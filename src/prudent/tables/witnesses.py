"""Making each batch of a file read as it would in the whole.

One cell can settle how all of its column is written: 13/01/2024 has the day first, 1,5 a decimal comma,
and $5 is in dollars. So the rows that hold such cells are found first, and are read along with every batch.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import polars as pl

from prudent.core.errors import InputError
from prudent.tables.columns import NumberColumn
from prudent.tables.files import Cells
from prudent.tables.files.cells import Batches, detached
from prudent.tables.names import find_columns
from prudent.tables.schema import Schema
from prudent.tables.sources import Table, as_table
from prudent.tables.text import DateFormat, NumberFormat
from prudent.tables.times import TimeColumn

_ROW_OR_QUOTED = re.compile(r"""(?<=\brow )(\d+)|(?<!\w)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")


class Witnesses:
    """For the columns that a schema reads, and for one more of `amounts`."""

    def __init__(
        self,
        batches: Batches,
        schema: Schema,
        amounts: str | None,
        day_first: bool | None,
        decimal: str | None,
    ) -> None:
        self._day_first, self._decimal = day_first, decimal or batches.decimal
        self._rows: dict[int, pl.DataFrame] = {}
        start, waiting = 0, None
        for frame in batches.frames():
            waiting = list(_searches(_formats(frame, schema, amounts))) if waiting is None else waiting
            if not waiting or frame.height == batches.n_rows:
                break
            for position, find in list(waiting):
                cells = frame.to_series(position).alias("")
                if (witness := find(cells)) is not None:
                    row = (cells == witness).arg_true()[0]
                    self._rows[start + row] = detached(frame.slice(row, 1))
                    waiting.remove((position, find))
            start += frame.height

    @contextmanager
    def beside(self, frame: pl.DataFrame, rows: Sequence[int]) -> Iterator[Table]:
        """The frame of these `rows` of the file, then the witnesses. Errors get the file's rows."""
        table = as_table(Cells(pl.concat([frame, *self._rows.values()], rechunk=True), decimal=self._decimal))
        table.day_first = self._day_first
        try:
            yield table
        except InputError as error:
            in_file = [*rows, *self._rows]
            message = _ROW_OR_QUOTED.sub(
                lambda m: str(in_file[int(m[1]) - 1] + 1) if m[1] else m[0], str(error)
            )
            raise InputError(message) from None


def _searches(
    formats: dict[int, NumberFormat | DateFormat],
) -> Iterator[tuple[int, Callable[[pl.Series], str | None]]]:
    for position, format_ in formats.items():
        yield position, format_.witness
        if isinstance(format_, NumberFormat) and format_.currency is None:
            yield position, format_.currency_witness


def _formats(
    frame: pl.DataFrame, schema: Schema, amounts: str | None
) -> dict[int, NumberFormat | DateFormat]:
    """By position in the frame. A column that is missing is complained of when it is read."""
    wanted: dict[str, NumberFormat | DateFormat] = {} if amounts is None else {amounts: NumberFormat()}
    for name, kind in zip(schema.columns, schema.kinds, strict=True):
        if isinstance(kind, NumberColumn | TimeColumn):
            wanted[name] = kind.format
    names, formats = frame.columns if schema.names else schema.columns[: frame.width], {}
    for name, format_ in wanted.items():
        with suppress(InputError):
            [position] = find_columns([name], names, known=schema.columns)
            if frame.to_series(position).dtype == pl.String:
                formats[position] = format_
    return formats
