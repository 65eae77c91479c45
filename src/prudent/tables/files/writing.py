"""Writing a table so that a spreadsheet shows its text as text, and runs none of it as a formula."""

import gzip
import io
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, BinaryIO

import polars as pl
import polars.selectors as cs

from prudent.core.errors import InputError
from prudent.core.output import replacing
from prudent.tables.files.cells import one_line

_FORMULA_START = r"^\s*[-=+@]"
_SIGNED_NUMBER = r"^\s*[-+]\p{Sc}?[.,]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+)?[%\p{Sc}]?$"
_TEXT = cs.string() | cs.categorical() | cs.enum()

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_SHEET_DIGITS = 15


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `frame` in the format that the extension names. A failure leaves what was at `path`."""
    write_batches([frame], path)


def write_batches(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """`write_table` for frames with the same columns. Only a workbook needs them all in memory."""
    write = _writer_for(path)
    with replacing(path) as file:
        if Path(path).suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                write(iter(frames), packed)
        else:
            write(iter(frames), file)


def check_writable_format(path: str | os.PathLike[str]) -> None:
    """Raise now what `write_table` would raise about the extension, before the work is done."""
    _writer_for(path)


def write_csv(
    frame: pl.DataFrame, stream: IO[str] | IO[bytes], separator: str = ",", with_header: bool = True
) -> None:
    """Write CSV to an open stream. Text that would start a formula gets an apostrophe before it."""
    header = _guard(pl.lit(pl.Series(frame.columns, dtype=pl.String)))
    names = pl.DataFrame([tuple(pl.select(header).to_series())], orient="row")
    body = _flatten(frame).with_columns(_guard(_TEXT.cast(pl.String)).name.keep())
    target: Any = stream
    for part in (*[names] * with_header, *body.iter_slices(100_000)):
        text = part.write_csv(include_header=False, separator=separator)
        target.write(text.encode() if isinstance(stream, io.BufferedIOBase | io.RawIOBase) else text)


def to_json(frame: pl.DataFrame) -> str:
    """A list of rows. JSON has no bytes, so columns that hold any are written as text."""
    with_bytes = (column for column in frame if "Binary" in str(column.dtype))
    return frame.with_columns(map(_as_text, with_bytes)).write_json()


def _guard(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA_START) & ~text.str.contains(_SIGNED_NUMBER)
    return pl.when(~is_formula).then(text).otherwise("'" + text)


def _flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Columns that only Parquet can hold, as text."""
    return frame.with_columns(map(_as_text, frame.select(cs.nested() | cs.binary() | cs.duration())))


def _as_text(column: pl.Series) -> pl.Series:
    cells = column.to_list()
    return pl.Series(column.name, [None if cell is None else str(cell) for cell in cells], pl.String)


def _in_memory(write: Callable[[pl.DataFrame, BinaryIO], None], frame: pl.DataFrame) -> bytes:
    """So that a full disk is an OSError from our own write, and not each library's error of its own."""
    buffer = io.BytesIO()
    write(frame, buffer)
    return buffer.getvalue()


def _write_delimited(frames: Iterator[pl.DataFrame], file: Any, separator: str = ",") -> None:
    for number, frame in enumerate(frames):
        write_csv(frame, file, separator, with_header=number == 0)


def _write_parquet(frames: Iterator[pl.DataFrame], file: Any) -> None:
    first, second = next(frames), next(frames, None)
    if second is None:
        file.write(_in_memory(pl.DataFrame.write_parquet, first))
        return
    with tempfile.TemporaryDirectory() as folder:
        parts, whole = list[Path](), Path(folder, "whole")
        for frame in chain([first, second], frames):
            parts.append(Path(folder, str(len(parts))))
            parts[-1].write_bytes(_in_memory(pl.DataFrame.write_parquet, frame))
        try:
            pl.scan_parquet(parts, glob=False).sink_parquet(whole, row_group_size=max(first.height, 1024))
        except pl.exceptions.PolarsError as error:
            raise OSError(one_line(error)) from error
        with whole.open("rb") as written:
            shutil.copyfileobj(written, file)


def _write_sheet(frames: Iterator[pl.DataFrame], file: Any) -> None:
    whole = next(frames)
    while whole.height <= _SHEET_ROWS and (frame := next(frames, None)) is not None:
        whole = whole.vstack(frame)
    file.write(_in_memory(_write_workbook, whole))


def _write_workbook(frame: pl.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter  # Slow to import, and seldom needed.

    # Nameless, as polars takes a name such as ^a$ for a pattern.
    columns = [_for_sheet(column.alias("")) for column in _flatten(frame)]
    longest = max((c.str.len_chars().top_k(1).sum() for c in columns if c.dtype == pl.String), default=0)
    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS or longest > _CELL_CHARACTERS:
        raise InputError("The table, or a cell of it, is too big for a workbook. Write CSV or Parquet.")
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for position, (name, column) in enumerate(zip(frame.columns, columns, strict=True)):
            shown_as = _temporal_format(column.dtype)
            style = book.add_format({"num_format": shown_as}) if shown_as else None
            write = sheet.write_string if column.dtype == pl.String else sheet.write
            sheet.set_column(position, position, max(10, len(shown_as), len(name)) + 2)
            sheet.write_string(0, position, name)
            for row, cell in enumerate(column, start=1):
                if cell is not None:
                    write(row, position, cell, style)


def _for_sheet(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_float():
        return column.fill_nan(None)
    if dtype.is_integer() and (column.cast(pl.Float64).abs() >= 10**_SHEET_DIGITS).any():
        return column.cast(pl.String)  # A spreadsheet would zero the last digits.
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.to_string("iso:strict")  # Its dates have no time zones.
    return column.cast(pl.String) if isinstance(dtype, pl.Categorical | pl.Enum) else column


def _temporal_format(dtype: pl.DataType) -> str:
    formats = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
    return next((shown_as for kind, shown_as in formats.items() if dtype == kind), "")


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], Any], None]] = {
    "": _write_delimited,
    ".csv": _write_delimited,
    ".txt": _write_delimited,
    ".tsv": partial(_write_delimited, separator="\t"),
    ".parquet": _write_parquet,
    ".xlsx": _write_sheet,
}


def _writer_for(path: str | os.PathLike[str]) -> Callable[[Iterator[pl.DataFrame], Any], None]:
    extension = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if extension not in _WRITERS:
        raise InputError(f"Can't write {path}: end its name in .csv, .tsv, .parquet, .xlsx or .csv.gz.")
    return _WRITERS[extension]
