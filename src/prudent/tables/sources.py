"""Every kind of table that users hand in, behind one small interface."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files import Cells, read_cells
from prudent.tables.names import distinct_names, find_columns
from prudent.tables.objects import from_numpy
from prudent.tables.raw import EXACT_INTEGERS, SHORT, Raw
from prudent.tables.series import from_any, from_pandas, from_polars, library_of

__all__ = ["Table", "as_new_rows", "as_table", "file_remarks", "find_columns"]

MOST_SPARSE_CELLS = 250_000_000  # 2 GB once dense.


class Table(ABC):
    """Columns of one length. `names` is None for an array. The conventions and findings are a file's."""

    n_rows: int
    n_columns: int
    names: tuple[str, ...] | None = None
    day_first: bool | None = None
    decimal: str | None = None
    findings: tuple[Finding, ...] = ()

    @abstractmethod
    def column(self, position: int) -> Raw: ...

    def matrix(self) -> Floats | None:
        """All cells at once, contiguous, if the columns are plain numbers."""
        return None

    def expected_numbers(self) -> Floats | None:
        """Like `matrix`, for a reader who takes them as numbers even if they were declared categories."""
        return self.matrix()

    def rows(self) -> Sequence[Sequence[Any]] | None:
        """The cells as Python objects, if the library hands them over quickly."""
        return None

    def select(self, positions: list[int]) -> "Table":
        return _Selection(self, positions)

    def take(self, rows: Array) -> "Table":
        return _Subset(self, rows)


class _Array(Table):
    def __init__(self, cells: Array) -> None:
        if cells.ndim != 2:
            raise InputError(
                f"X must have rows and columns, but its shape is {cells.shape}. Reshape your data: "
                "X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one row."
            )
        self.cells = cells
        self.n_rows, self.n_columns = cells.shape

    def column(self, position: int) -> Raw:
        return from_numpy(self.cells[:, position])

    def matrix(self) -> Floats | None:
        cells = self.cells
        if cells.dtype.kind not in "fiu":
            return None
        if type(cells) is np.ma.MaskedArray:
            cells = np.ma.filled(cells.astype(np.float64), np.nan)
        return _contiguous(cells)

    def rows(self) -> Sequence[Sequence[Any]] | None:
        return self.cells.tolist() if self.cells.dtype.kind in "OU" else None


class _Pandas(Table):
    def __init__(self, frame: Any) -> None:
        self.frame, self.labels = frame, frame.columns.tolist()
        self.names = distinct_names(self.labels)
        self.n_rows, self.n_columns = len(frame), len(self.names)

    def column(self, position: int) -> Raw:
        if self.frame.columns.is_unique:  # By label takes half the time.
            return from_pandas(self.frame[self.labels[position]])
        return from_pandas(self.frame.iloc[:, position])

    def expected_numbers(self) -> Floats | None:
        if self.n_rows <= SHORT and (cells := self.frame.to_numpy()).dtype.kind in "fiu":
            return _contiguous(cells)  # With few rows, converting is quicker than asking for the types.
        return self.matrix()

    def matrix(self) -> Floats | None:
        dtypes = set(self.frame.dtypes.to_numpy())
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
            return _contiguous(self.frame.to_numpy(np.float64))
        return None

    def rows(self) -> Sequence[Sequence[Any]]:
        return list(self.frame.to_numpy(object).tolist())


class _Polars(Table):
    def __init__(self, frame: pl.DataFrame, decimal: str | None = None, findings: Iterable[Finding] = ()):
        self.frame, self.decimal, self.findings = frame, decimal, tuple(findings)
        self.names = tuple(frame.columns)
        self.n_rows, self.n_columns = frame.shape

    def column(self, position: int) -> Raw:
        return from_polars(self.frame.to_series(position))

    def matrix(self) -> Floats | None:
        if set(map(type, self.frame.dtypes)) == {pl.Float64}:
            return _contiguous(self.frame.to_numpy())
        return None

    def rows(self) -> Sequence[Sequence[Any]]:
        return self.frame.rows()


class _Columns(Table):
    def __init__(self, names: Iterable[object], columns: Iterable[Any]) -> None:
        self.names, self.columns = distinct_names(names), list(columns)
        lengths = {len(cells) if _is_sequence(cells) else -1 for cells in self.columns}
        if len(lengths) > 1 or -1 in lengths:
            raise InputError("The columns of X must be sequences of one length. Give one row as [row].")
        self.n_rows, self.n_columns = max(lengths, default=0), len(self.columns)

    def column(self, position: int) -> Raw:
        return from_any(self.columns[position])


class _Arrow(_Columns):
    def rows(self) -> Sequence[Sequence[Any]] | None:
        if any(str(cells.type).startswith(("time", "duration")) for cells in self.columns):
            return None  # Python's types can't hold nanoseconds.
        return list(zip(*(cells.to_pylist() for cells in self.columns), strict=True))


class _Selection(Table):
    def __init__(self, whole: Table, positions: list[int]) -> None:
        self.whole, self.positions = whole, positions
        self.n_rows, self.n_columns = whole.n_rows, len(positions)
        self.day_first, self.decimal = whole.day_first, whole.decimal

    def column(self, position: int) -> Raw:
        return self.whole.column(self.positions[position])

    def matrix(self) -> Floats | None:
        matrix = self.whole.matrix()
        return None if matrix is None else _contiguous(matrix[:, self.positions])

    def rows(self) -> Sequence[Sequence[Any]] | None:
        return [[row[position] for position in self.positions] for row in self.whole.rows() or ()]


class _Subset(Table):
    def __init__(self, whole: Table, rows: Array) -> None:
        self.whole, self.kept = whole, rows
        self.n_rows, self.n_columns = len(rows), whole.n_columns
        self.names, self.decimal, self.findings = whole.names, whole.decimal, whole.findings

    def column(self, position: int) -> Raw:
        return self.whole.column(position).take(self.kept)

    def matrix(self) -> Floats | None:
        matrix = self.whole.matrix()
        return None if matrix is None else _contiguous(matrix[self.kept])


def as_table(data: Any, *, sheet: str | int | None = None, encoding: str | None = None) -> Table:
    """An array, a list of rows, a frame, a dictionary of columns or a file, as a `Table`."""
    if type(data) is np.ndarray and data.dtype.names is None:
        return _Array(data)
    if isinstance(data, Table):
        return data
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return _Polars(data if isinstance(data, pl.DataFrame) else data.collect())
    if isinstance(data, str | os.PathLike):
        data = read_cells(data, sheet=sheet, encoding=encoding)
    if isinstance(data, Cells):
        return _Polars(data.frame, data.decimal, data.findings)
    library = library_of(data)
    if library == "pandas" and data.ndim == 2:
        return _Pandas(data)
    if library == "pyarrow" and hasattr(data, "column_names"):
        return _Arrow(data.column_names, data.columns)
    if sparse.issparse(data):
        return _from_sparse(data)
    if isinstance(data, Mapping):
        return _Columns(data.keys(), data.values())
    if isinstance(data, list | tuple):
        return _from_rows(data)
    cells = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if names := cells.dtype.names:
        return _Columns(names, [cells[name] for name in names])
    return _Array(cells)


def as_new_rows(data: Any, found_by_name: bool = True) -> Table:
    """`as_table`, for rows to predict. A file's doubts and the rows left out of it get Python warnings."""
    table = as_table(data)
    if table.findings and isinstance(data, str | os.PathLike):
        for finding in file_remarks(table.findings, found_by_name):
            if finding.kind not in ("separator", "renamed"):
                warnings.warn(f"{data}: {finding.message}", stacklevel=3)
    return table


def file_remarks(findings: Iterable[Finding], found_by_name: bool) -> list[Finding]:
    """If a model finds its columns by name, the header was one."""
    return [finding for finding in findings if finding.kind != "doubtful_header" or not found_by_name]


def as_table_read_with(
    data: Any, sheet: str | int | None, day_first: bool | None, decimal: str | None, encoding: str | None
) -> Table:
    """`as_table`, for a user who says how dates and numbers are written."""
    table = as_table(data, sheet=sheet, encoding=encoding)
    table.day_first, table.decimal = day_first, decimal or table.decimal
    return table


def _is_sequence(cells: object) -> bool:
    return isinstance(cells, Sized) and not isinstance(cells, str | Mapping)


def _from_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _Columns(names, [[row.get(name) for row in rows] for name in names])
    cells = np.array(rows, dtype=object)  # Left to itself, NumPy would turn mixed rows into text.
    if cells.ndim == 1 and len(cells) and isinstance(cells[0], list | tuple):
        raise InputError("The rows of X differ in length. Write None for a blank cell.")
    if set(map(type, cells.flat)) <= {float, int}:
        floats = cells.astype(np.float64)
        if not (np.abs(floats) >= EXACT_INTEGERS).any():
            return _Array(floats)
    return _Array(cells)


def _from_sparse(matrix: Any) -> Table:
    if (n_cells := np.prod(matrix.shape, dtype=np.int64)) > MOST_SPARSE_CELLS:
        raise InputError(
            f"X is sparse, with {n_cells:,} cells; at most {MOST_SPARSE_CELLS:,} are made dense. "
            "Use fewer columns, or pass X.toarray() if memory allows."
        )
    return _Array(matrix.toarray())


def _contiguous(cells: Array) -> Floats:
    floats = np.asarray(cells, dtype=np.float64)
    return floats if floats.flags.forc else np.ascontiguousarray(floats)
