"""The user's X: read once as a table for our learners, and kept as it was given for other people's."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.tables.files import read_table
from prudent.tables.names import find_columns
from prudent.tables.raw import Numbers, Raw
from prudent.tables.schema import Schema
from prudent.tables.series import library_of
from prudent.tables.sources import Table, as_table


class Source:
    """All of X. Nothing is converted before it is needed, and nothing twice."""

    def __init__(self, X: Any) -> None:
        self.is_file, self.is_sparse = isinstance(X, str | os.PathLike), sparse.issparse(X)
        self._X: Any = X.tocsr() if self.is_sparse else X.collect() if isinstance(X, pl.LazyFrame) else X
        is_array = isinstance(X, np.ndarray) and X.dtype.names is None
        self.is_native = is_array or self.is_sparse or library_of(self._X) in ("pandas", "polars")
        self.is_texts = _is_texts(self._X)
        self._columns: dict[int, Raw] = {}

    @cached_property
    def table(self) -> Table:
        return as_table({"text": self._X} if self.is_texts else self._X)

    @cached_property
    def matrix(self) -> Floats | None:
        return self.table.matrix()

    def column(self, position: int) -> Raw:
        if position not in self._columns:
            self._columns[position] = self.table.column(position)
        return self._columns[position]

    @cached_property
    def native(self) -> Any:
        """An array or a frame, which scikit-learn takes."""
        if self.is_texts:
            return np.array(self._X, dtype=object)
        if self.is_native:
            return self._X
        if self.is_file:
            return read_table(self._X)
        if self.table.names is not None:
            return pl.DataFrame(self._X, strict=False)
        return np.array(self._X, dtype=object) if self.matrix is None else self.matrix


class Inputs(Table):
    """Some columns of a source: by default, all."""

    def __init__(self, source: Source, positions: Sequence[int] | None = None) -> None:
        self.source = source
        if source.is_sparse:  # It may be far too large to be made a table.
            (self.n_rows, width), names = source.native.shape, None
        else:
            table = source.table
            self.n_rows, width, names = table.n_rows, table.n_columns, table.names
            self.decimal, self.findings = table.decimal, table.findings
        self.positions = list(range(width) if positions is None else positions)
        self.n_columns, self._is_whole = len(self.positions), self.positions == [*range(width)]
        self.names = None if names is None else tuple(names[position] for position in self.positions)

    def column(self, position: int) -> Raw:
        return self.source.column(self.positions[position])

    def matrix(self) -> Floats | None:
        matrix = self.source.matrix
        return matrix if matrix is None or self._is_whole else matrix.take(self.positions, axis=1)

    def only(self, places: Sequence[int]) -> "Inputs":
        return Inputs(self.source, [self.positions[place] for place in places])

    def place_of(self, name: str, role: str) -> int:
        if self.names is None:
            raise InputError(f"{role} is the name {name!r}, but X has no column names. Give its values.")
        try:
            return find_columns([name], self.names)[0]
        except InputError as error:
            hint = str(error).partition(" Did you mean")
            raise InputError(f"There is no column {name!r} for {role}.{hint[1]}{hint[2]}") from None

    def as_given(self, rows: Ints) -> Any:
        """These rows, in X's own type if scikit-learn knows it."""
        native = self.source.native
        is_pandas = library_of(native) == "pandas"
        taken = native.iloc[rows] if is_pandas else native[rows]
        if self._is_whole:
            return taken
        return taken.iloc[:, self.positions] if is_pandas else taken[:, self.positions]

    @cached_property
    def are_numbers(self) -> bool:
        if self.source.is_sparse or self.source.matrix is not None:
            return True
        return all(isinstance(self.column(place), Numbers) for place in range(self.n_columns))

    @cached_property
    def encoded(self) -> Floats:
        """All rows as numbers, in which to look for copies and blanks. No model sees them."""
        if self.source.is_sparse:  # Equal rows have equal projections, and others don't.
            direction = np.random.default_rng(0).random((self.n_columns, 1))
            return np.asarray(self.as_given(np.arange(self.n_rows)) @ direction)
        if self.source.is_texts:
            return self.column(0).coded().codes[:, None].astype(np.float64)
        return Schema.learn(self)[1]


def _is_texts(X: Any) -> bool:
    """Whether X is a list of documents, as scikit-learn's vectorisers take."""
    is_flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_flat and isinstance(next(iter(X), None), str)
