"""A column of any frame library, as a raw column."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from prudent.core.arrays import Ints
from prudent.tables.distinct import number_keys, shares_objects, text_keys
from prudent.tables.objects import from_numpy, from_objects, narrow, zone_name
from prudent.tables.raw import SHORT, Coded, Numbers, Raw, Strings, Times, without_blanks


def library_of(data: object) -> str:
    """The package that `data`'s type comes from. Asking this way imports nothing."""
    for kind in type(data).__mro__:
        if (package := kind.__module__.partition(".")[0]) in ("pandas", "polars", "pyarrow"):
            return package
    return "numpy"


def from_any(cells: Any) -> Raw:
    if isinstance(cells, list | tuple):
        return from_objects(list(cells))
    match library_of(cells):
        case "polars":
            return from_polars(cells)
        case "pandas":
            return from_pandas(cells)
        case "pyarrow":
            return from_arrow(cells)
    return from_numpy(np.asanyarray(cells))


def from_polars(cells: pl.Series) -> Raw:
    dtype = cells.dtype
    if dtype.is_float():
        return Numbers(cells.to_numpy())
    cells = cells.alias("")  # Polars would take a name such as ^a$ for a pattern.
    if dtype.is_integer() and not str(dtype).endswith("128"):
        if cells.has_nulls():
            return Numbers(cells.fill_null(0).to_numpy(), cells.is_null().to_numpy())
        return Numbers(cells.to_numpy())
    match dtype:
        case pl.String():
            return Strings(cells)
        case pl.Boolean():
            return Coded(_codes_of(cells), [False, True])
        case pl.Enum():
            return Coded(_codes_of(cells), dtype.categories.to_list(), declared=True)
        case pl.Categorical():
            return replace(Strings(cells.cast(pl.String)).coded(), declared=True)
        case pl.Date() | pl.Datetime() | pl.Duration():
            return _in_zone(from_numpy(cells.to_numpy()), getattr(dtype, "time_zone", None))
        case pl.Time():
            return Times("time of day", cells.to_physical().to_numpy() // 1000 / 1e6)
    return from_objects(cells.to_list())


def from_pandas(cells: Any) -> Raw:
    """A pandas Series, Index or array. Nothing here needs polars' threads, or pyarrow."""
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_numpy(cells.to_numpy())
    array = getattr(cells, "array", cells)
    holds_objects = isinstance(dtype, np.dtype) or getattr(dtype, "storage", None) == "python"
    if holds_objects and shares_objects(objects := np.asarray(array)):
        return from_numpy(objects)
    if dtype.name == "category":
        return Coded(array.codes, dtype.categories.tolist(), declared=True)
    if dtype.kind in "fiu":
        return Numbers(array.to_numpy(f"{dtype.kind}8", na_value=0), np.asarray(array.isna()))
    if getattr(dtype, "tz", None) is not None:
        return _in_zone(from_numpy(array.tz_convert(None).to_numpy()), zone_name(dtype.tz))
    if dtype.name.startswith("period"):
        return from_numpy(array.to_timestamp().to_numpy())
    if dtype.name.startswith("dictionary"):
        return from_arrow(array.__arrow_array__())
    if (
        getattr(dtype, "storage", None) == "pyarrow"
        and dtype.name in ("str", "string")
        and len(array) > SHORT
    ):
        return _from_arrow_text(array.__arrow_array__())
    try:
        codes, distinct = array.factorize()
    except (TypeError, NotImplementedError):  # Cells that can't be hashed, such as lists.
        return from_objects(array.tolist())
    return narrow(Coded(codes, np.asarray(distinct, dtype=object).tolist()))


def from_arrow(cells: Any) -> Raw:
    if not hasattr(cells.type, "index_type"):
        return from_polars(pl.Series(cells))
    return replace(from_polars(pl.Series(cells.cast(cells.type.value_type))).coded(), declared=True)


def _from_arrow_text(chunks: Any) -> Coded:
    """Hashing the bytes where they lie takes half the time of Arrow's own dictionary encoding."""
    texts = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    texts = texts if str(texts.type) == "large_string" else texts.cast("large_string")
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    keys = text_keys(offsets, np.frombuffer(data, np.uint8))
    if texts.null_count:
        keys[np.asarray(texts.is_null())] = 0
    codes, first_rows = number_keys(keys)
    return without_blanks(codes, texts.take(first_rows).to_pylist())


def _codes_of(cells: pl.Series) -> Ints:
    """The integers behind an Enum or Boolean column, with -1 for a blank."""
    codes = cells.to_physical()
    return (codes.cast(pl.Int64).fill_null(-1) if codes.has_nulls() else codes).to_numpy().astype(np.int64)


def _in_zone(times: Raw, zone: str | None) -> Times:
    assert isinstance(times, Times)
    return Times(times.meaning, times.seconds, zone)
