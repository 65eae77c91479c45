"""Columns of results, as a frame of the user's own library."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl

from prudent.core.arrays import Floats
from prudent.tables.raw import SHORT, Coded, text_of
from prudent.tables.series import library_of

Columns: TypeAlias = dict[str, Coded | Floats]


def frame_like(X: Any, columns: Columns) -> Any:
    """A frame of the kind of `X`, with its index. It is polars' for arrays and paths."""
    if library_of(X) == "pandas":
        import pandas

        cells = {name: _for_pandas(pandas, column) for name, column in columns.items()}
        return pandas.DataFrame(cells, index=X.index, copy=False)
    frame = polars_frame(columns)
    if library_of(X) == "pyarrow":
        return frame.to_arrow()
    return frame.lazy() if isinstance(X, pl.LazyFrame) else frame


def polars_frame(columns: Columns) -> pl.DataFrame:
    return pl.DataFrame({name: _for_polars(column) for name, column in columns.items()})


def _for_polars(column: Coded | Floats) -> pl.Series:
    """Looking for blanks and gathering both wait for polars' threads, so they are done only if need be."""
    if not isinstance(column, Coded):
        is_blank = np.isnan(column)
        if is_blank.all():
            return pl.Series([None], dtype=pl.Float64).new_from_index(0, len(column))
        return pl.Series(column, nan_to_null=bool(is_blank.any()))
    labels = pl.Series([*_of_one_type(column.distinct), None], dtype=None if column.distinct else pl.String)
    if not column.distinct:
        return labels.new_from_index(0, len(column.codes))
    if len(column.codes) <= SHORT and len(labels) <= SHORT:
        return pl.Series([*map(labels.to_list().__getitem__, column.codes.tolist())], dtype=labels.dtype)
    return labels[column.codes]


def _for_pandas(pandas: Any, column: Coded | Floats) -> Any:
    if not isinstance(column, Coded):
        return column
    labels = pandas.Series(_of_one_type(column.distinct) or [""])
    return labels.array.take(column.codes, allow_fill=bool((column.codes < 0).any()))


def _of_one_type(labels: list[Any]) -> list[Any]:
    """Labels as they are, unless they are of mixed types, as when "refer" joins 0 and 1."""
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    types = set(map(type, labels))
    is_known = len(types) == 1 and types.pop().__module__ in ("builtins", "datetime", "decimal")
    return labels if is_known else list(map(text_of, labels))
