"""Reading a table a batch at a time, with the same result as reading it whole."""

import dataclasses
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from prudent.core.errors import InputError
from prudent.tables.files.cells import Batches
from prudent.tables.files.contents import decode_blocks, opened, start_of
from prudent.tables.files.decimal_mark import decimal_mark_of
from prudent.tables.files.delimited import delimited_batches
from prudent.tables.files.pieces import Spool
from prudent.tables.files.reading import (
    blaming,
    cells_in,
    is_delimited,
    is_parquet,
    is_workbook,
    reading_parquet,
)

BATCH_CELLS = 2**19


@contextmanager
def read_batches(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> Iterator[Batches]:
    """`read_cells` in batches. Delimited text and Parquet are never in memory all at once."""
    with ExitStack() as stack:
        with blaming(path):
            try:
                file = stack.enter_context(opened(Path(path).expanduser(), tempfile.TemporaryFile))
                batches = _batches_in(file, sheet, encoding, stack)
            except OSError as error:
                raise InputError(
                    f"{error.strerror or error}. It needs room in the temporary folder, TMPDIR."
                ) from error
        yield batches


def _batches_in(file: IO[bytes], sheet: str | int | None, encoding: str | None, stack: ExitStack) -> Batches:
    start = start_of(file)
    if is_parquet(start):
        return _parquet_batches(file)
    if start and not is_workbook(start):
        blocks, about_encoding = decode_blocks(file, encoding)
        if is_delimited(first := next(blocks, "")):
            spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            batches = delimited_batches(chain([first], blocks), partial(Spool, spool))
            return dataclasses.replace(batches, findings=about_encoding + batches.findings)
    file.seek(0)
    cells = cells_in(file.read(), sheet, encoding)
    frames = partial(cells.frame.iter_slices, _batch_rows(cells.frame.width))
    return Batches(frames, cells.frame.height, cells.findings, cells.decimal)


def _parquet_batches(file: IO[bytes]) -> Batches:
    with reading_parquet():
        scan = pl.scan_parquet(file)
        n_rows, dtypes = scan.select(pl.len()).collect().item(), scan.collect_schema().dtypes()
    if not n_rows:
        raise InputError("It has no rows.")
    size = _batch_rows(len(dtypes))

    def frames() -> Iterator[pl.DataFrame]:
        for start in range(0, n_rows, size):
            with reading_parquet():
                frame = scan.slice(start, size).collect()
            yield frame

    return Batches(frames, n_rows, (), decimal_mark_of(frames(), n_rows, dtypes.count(pl.String()), True))


def _batch_rows(n_columns: int) -> int:
    return max(1, BATCH_CELLS // max(1, n_columns))
