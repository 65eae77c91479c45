"""Every kind of table that users hand in, behind one small interface."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.tables.files import Cells, read_cells
from prudent.tables.raw import EXACT_INTEGERS, Raw, from_numpy
from prudent.tables.series import from_any, from_pandas, from_polars, library_of

MOST_SPARSE_CELLS = 250_000_000  # 2 GB once dense.


class Table(ABC):
    """Columns of one length. `names` is None for an array; `decimal` and `findings` come from a file."""

    n_rows: int
    n_columns: int
    names: tuple[str, ...] | None = None
    decimal: str | None = None
    findings: tuple[Finding, ...] = ()

    @abstractmethod
    def column(self, position: int) -> Raw: ...

    def matrix(self) -> Floats | None:
        """All cells at once, contiguous, if the columns are plain numbers."""
        return None

    def rows(self) -> Sequence[Sequence[Any]] | None:
        """The cells as Python objects, if the library hands them over quickly."""
        return None

    def select(self, positions: list[int]) -> "Table":
        return _Columns(None, [self.column(position) for position in positions], self.n_rows)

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

    def select(self, positions: list[int]) -> Table:
        return _Array(self.cells[:, positions])


class _Pandas(Table):
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.names = _distinct_names(frame.columns.tolist())
        self.n_rows, self.n_columns = len(frame), len(self.names)

    @cached_property
    def _series(self) -> list[Any]:
        return [series for _, series in self.frame.items()]

    def column(self, position: int) -> Raw:
        return from_pandas(self._series[position])

    def matrix(self) -> Floats | None:
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(self.frame.dtypes.array)):
            return _contiguous(self.frame.to_numpy(np.float64))
        return None

    def rows(self) -> Sequence[Sequence[Any]]:
        return list(self.frame.to_numpy(object).tolist())

    def select(self, positions: list[int]) -> Table:
        return _Pandas(self.frame.take(positions, axis=1))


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

    def select(self, positions: list[int]) -> Table:
        return _Polars(pl.DataFrame([self.frame.to_series(position) for position in positions]))


class _Columns(Table):
    def __init__(self, names: Iterable[object] | None, columns: list[Raw], n_rows: int) -> None:
        self.names = None if names is None else _distinct_names(names)
        self.columns, self.n_rows, self.n_columns = columns, n_rows, len(columns)

    def column(self, position: int) -> Raw:
        return self.columns[position]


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
        return _from_columns(data.column_names, data.columns)
    if sparse.issparse(data):
        return _from_sparse(data)
    if isinstance(data, Mapping):
        return _from_columns(data.keys(), data.values())
    if isinstance(data, list | tuple):
        return _from_rows(data)
    cells = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if names := cells.dtype.names:
        return _from_columns(names, [cells[name] for name in names])
    return _Array(cells)


def _from_columns(names: Iterable[object], columns: Iterable[Any]) -> Table:
    columns = list(columns)
    lengths = {
        len(column) if hasattr(column, "__len__") and not isinstance(column, str) else -1
        for column in columns
    }
    if len(lengths) > 1 or -1 in lengths:
        raise InputError("The columns of X must be sequences of one length. Give one row as [row].")
    return _Columns(names, [from_any(column) for column in columns], max(lengths, default=0))


def _from_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _from_columns(names, [[row.get(name) for row in rows] for name in names])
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


def _distinct_names(labels: Iterable[object]) -> tuple[str, ...]:
    """Labels as text. A name that comes again is numbered: price, price_2, price_3."""
    names = list(map(str, labels))
    taken = set(names)
    if len(taken) < len(names):
        seen: Counter[str] = Counter()
        for position, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                while (numbered := f"{name}_{seen[name]}") in taken:
                    seen[name] += 1
                names[position] = numbered
                taken.add(numbered)
    return tuple(names)


def find_columns(wanted: Iterable[str], present: Sequence[str], known: Iterable[str] = ()) -> list[int]:
    """Where each wanted name is. Case and padding may differ, unless that makes another `known` name."""
    positions = {name: position for position, name in enumerate(present)}
    wanted = list(wanted)
    if missing := [name for name in wanted if name not in positions]:
        spare = sorted(set(present).difference(wanted, known))
        for name in missing:
            matches = [other for other in spare if other.strip().casefold() == name.strip().casefold()]
            if len(matches) != 1:
                hint = did_you_mean(name, spare)
                raise InputError(f"Column {name!r} is missing, and the model needs it.{hint}")
            positions[name] = positions[matches[0]]
            spare.remove(matches[0])
    return [positions[name] for name in wanted]
