"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import fastexcel
import polars as pl

from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.tables.files.cells import Cells, one_line
from prudent.tables.files.decimal_mark import find_decimal_mark
from prudent.tables.files.layout import Layout, find_layout
from prudent.tables.files.pieces import Piece

# How the reader spells a number, a date or a Boolean when asked for text.
_NATIVE = r"^(-?[0-9]+(\.[0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}[ T0-9:.]*|true|false)$"


def read_workbook(data: bytes, sheet: str | int | None) -> Cells:
    with _opened(data) as book:
        name, grid = _choose_sheet(book, sheet)
        layout = find_layout([Piece(grid)])
        frame = _with_native_types(book, name, grid, layout)
    findings = layout.findings
    if sheet is None and len(book.sheet_names) > 1:
        message = f"Read sheet {name!r} of {book.sheet_names}. Name another with sheet= (--sheet)."
        findings = (Finding("sheet", None, message), *findings)
    return Cells(frame, findings, find_decimal_mark(frame, point_is_usual=True))


def read_grid(data: bytes, sheet: str | int | None) -> pl.DataFrame:
    """All of a sheet's cells as trimmed text, with no search for a table among them."""
    with _opened(data) as book:
        return _choose_sheet(book, sheet)[1]


@contextmanager
def _opened(data: bytes) -> Iterator[fastexcel.ExcelReader]:
    try:
        yield fastexcel.read_excel(data)
    except fastexcel.FastExcelError as error:
        raise InputError(f"It is not a readable workbook ({one_line(error)}).") from error


def _choose_sheet(book: fastexcel.ExcelReader, sheet: str | int | None) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first visible one that holds a table and not just a cover note."""
    if sheet is not None:
        name = _sheet_named(book.sheet_names, sheet)
        return name, _as_grid(_load_text(book, name))
    first_filled = None
    for name in book.sheet_names:
        loaded = _load_text(book, name)
        if loaded.visible != "visible" or loaded.width == 0:
            continue
        grid = _as_grid(loaded)
        if sum(column.count() > 1 for column in grid.iter_columns()) > 1:
            return name, grid
        first_filled = first_filled or (name, grid)
    if first_filled is None:
        raise InputError("It is empty.")
    return first_filled


def _sheet_named(names: list[str], sheet: str | int) -> str:
    by_key = {str(number): name for number, name in enumerate(names, start=1)}
    by_key |= {name.strip().casefold(): name for name in names}
    if (name := by_key.get(str(sheet).strip().casefold())) is None:
        hint = did_you_mean(str(sheet), names)
        raise InputError(f"It has no sheet {sheet!r}, only {names}, numbered from 1.{hint}")
    return name


def _load_text(book: fastexcel.ExcelReader, name: str) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")


def _as_grid(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    return sheet.to_polars().select(pl.all().str.strip_chars().replace("", None))


def _with_native_types(
    book: fastexcel.ExcelReader, sheet: str, grid: pl.DataFrame, layout: Layout
) -> pl.DataFrame:
    """The table, with its columns of numbers, dates and Booleans read again as such."""
    text = layout.cut(piece := Piece(grid))
    rows = layout.rows(piece)
    text.columns = list(layout.names)  # The grid's own names, as polars takes one like ^a$ for a pattern.
    positions = {name: grid.columns.index(name) for name in text.columns}

    def load(names: list[str], dtype: Literal["float"] | None = None) -> list[pl.Series]:
        if not names:
            return []
        first, last = rows[0], rows[-1]
        wanted = {positions[name] for name in names}
        block = book.load_sheet(
            sheet,
            header_row=None,
            skip_rows=first,
            n_rows=last - first + 1,
            use_columns=lambda column: column.index in wanted,
            schema_sample_rows=None,
            dtypes=dtype,
        ).to_polars()
        return [column.alias(name) for name, column in zip(names, block[rows - first], strict=True)]

    native = {column.name: column.str.contains(_NATIVE) for column in text if column.count()}
    pure = [name for name, matches in native.items() if matches.all() and _is_one_kind(text[name])]
    typed = [_narrowest(column) for column in load(pure) if column.dtype != pl.String]
    mixed = {name for name, matches in native.items() if matches.any()} - {column.name for column in typed}
    exact = load(sorted(mixed, key=positions.__getitem__), dtype="float")
    table = text.with_columns(*typed, *(_unrounded(text[numbers.name], numbers) for numbers in exact))
    return table.rename(layout.names)


def _is_one_kind(cells: pl.Series) -> bool:
    """Among numbers, the reader would turn TRUE into 1."""
    return cells.is_in(["true", "false"]).drop_nulls().n_unique() == 1


def _narrowest(column: pl.Series) -> pl.Series:
    """A workbook has only floats and moments, where its author sees whole numbers and days."""
    if column.dtype == pl.Float64 and ((column == column.floor()) & (column.abs() <= 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime:
        return column.cast(pl.Date if (column == column.dt.truncate("1d")).all() else pl.Datetime("us"))
    return column


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, the reader rounds numbers to nine decimals."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)
