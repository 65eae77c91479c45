"""Reading a table from a file of any supported format."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from prudent.core.errors import InputError
from prudent.tables.files.arff import is_arff, read_arff
from prudent.tables.files.cells import Cells, one_line
from prudent.tables.files.contents import ZIP_START, decode, read_bytes
from prudent.tables.files.decimal_mark import find_decimal_mark
from prudent.tables.files.delimited import read_delimited
from prudent.tables.files.workbook import read_workbook
from prudent.tables.text import BooleanFormat, infer_format, labelled

_WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(r'\s*(<(\?xml|!doctype|html|table)|%PDF|\[\s*\{|\{\s*")', re.IGNORECASE)

# read_table returns only a frame, so it warns of all findings but these, which leave no doubt.
_NOT_WARNED = {"separator", "title", "empty_rows", "repeated_header", "renamed"}


def read_table(
    path: str | os.PathLike[str],
    sheet: str | int | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    r"""Read a CSV, TSV, Parquet, Excel or ARFF file, compressed or not, with its numbers and dates typed.

    `sheet` is a name, or a number from 1. `day_first` and `decimal` ("." or ",") settle what the
    file leaves open; without them, such a file raises an InputError.

    >>> import pathlib, prudent
    >>> _ = pathlib.Path("sales.csv").write_text("shop;takings\nOslo;1.200,50\nRome;950,00\n")
    >>> prudent.read_table("sales.csv").rows()
    [('Oslo', 1200.5), ('Rome', 950.0)]
    """
    cells = read_cells(path, sheet=sheet, encoding=encoding)
    doubts = [finding.message for finding in cells.findings if finding.kind not in _NOT_WARNED]
    decimal = decimal or cells.decimal
    columns = []
    for column in cells.frame:
        text, is_text = labelled(column, column.name), column.dtype == pl.String
        format_ = infer_format(text, day_first=day_first, decimal=decimal) if is_text else None
        columns.append(format_.parse(text).alias(column.name) if format_ else column)
        if format_ and not isinstance(format_, BooleanFormat) and format_.strays:
            doubts.append(f"Column {column.name!r} holds {format_.describe()}.")
    for doubt in doubts:
        warnings.warn(f"{path}: {doubt}", stacklevel=2)
    return pl.DataFrame(columns)


def read_cells(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> Cells:
    """Find the table in a file, and leave its text as text. The contents decide the format, not the name."""
    with blaming(path):
        return cells_in(read_bytes(Path(path).expanduser()), sheet, encoding)


@contextmanager
def blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before any complaint about its contents."""
    try:
        yield
    except InputError as error:
        reason = str(error)
        raise InputError(f"Can't read {path}: {reason[0].lower()}{reason[1:]}") from error.__cause__


def is_workbook(data: bytes) -> bool:
    return data.startswith(_WORKBOOK_STARTS)


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and b"\0" in data


def is_delimited(text: str) -> bool:
    return bool(text) and not _MARKUP.match(text) and not is_arff(text)


def cells_in(data: bytes, sheet: str | int | None, encoding: str | None) -> Cells:
    if not data:
        raise InputError("It is empty.")
    if is_workbook(data):
        return read_workbook(data, sheet)
    if is_parquet(data):
        return _read_parquet(data)
    text, about_encoding = decode(data, encoding)
    if _MARKUP.match(text):
        raise InputError("It holds JSON, HTML, XML or PDF. Save the table as CSV, Parquet or Excel.")
    cells = read_arff(text) if is_arff(text) else read_delimited(text)
    return Cells(cells.frame, about_encoding + cells.findings, cells.decimal)


@contextmanager
def reading_parquet() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"It is not a readable Parquet file ({one_line(error)}).") from error


def _read_parquet(data: bytes) -> Cells:
    with reading_parquet():
        frame = pl.read_parquet(data)
    if frame.is_empty():
        raise InputError("It has no rows.")
    return Cells(frame, decimal=find_decimal_mark(frame, point_is_usual=True))
