"""One column as the user gave it, in one of four forms that belong to no frame library.

Text is held as its distinct values and a code per row, so that work in Python is done once per
distinct value and not once per cell.
"""

import datetime as dt
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from prudent.core.arrays import Array, Floats, Ints
from prudent.tables.distinct import number_keys

EXACT_INTEGERS = 2**53  # Beyond this, float64 skips integers.
SHORT = 256  # Up to this many cells, a Python dictionary beats a call into a frame library.
EPOCH = dt.datetime(1970, 1, 1)

Meaning: TypeAlias = Literal["date", "time of day", "duration"]


@dataclass(slots=True)
class Numbers:
    """Floats, with NaN for a blank; or integers of any size, with a mask of the `blank` rows."""

    values: Array
    blank: Array | None = None

    def take(self, rows: Array) -> "Numbers":
        return Numbers(self.values[rows], None if self.blank is None else self.blank[rows])

    def floats(self) -> Floats:
        values = np.asarray(self.values, dtype=np.float64)
        return values if self.blank is None else np.where(self.blank, np.nan, values)

    def coded(self) -> "Coded":
        distinct, codes = np.unique(self.values, return_inverse=True)
        codes[np.isnan(self.floats())] = -1
        return Coded(codes, distinct.tolist()).compact()


@dataclass(slots=True)
class Times:
    """Seconds, with NaN for a blank. Dates count from 1970: in UTC if they have a `zone`."""

    meaning: Meaning
    seconds: Floats
    zone: str | None = None

    def take(self, rows: Array) -> "Times":
        return replace(self, seconds=self.seconds[rows])

    def coded(self) -> "Coded":
        coded = Numbers(self.seconds).coded()
        return Coded(coded.codes, [time_from_seconds(self.meaning, value) for value in coded.distinct])


@dataclass(slots=True)
class Coded:
    """Each row's position in `distinct`, or -1 for a blank. `declared` by the user to be categories."""

    codes: Array
    distinct: list[Any]
    declared: bool = False

    def take(self, rows: Array) -> "Coded":
        return replace(self, codes=self.codes[rows]).compact()

    def coded(self) -> "Coded":
        return self

    def counts(self) -> Ints:
        if self.codes.min(initial=0) == 0:
            return np.bincount(self.codes, minlength=len(self.distinct))
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.distinct) + 1)[1:]

    def spread(self, per_distinct: Sequence[Any] | Array, blank: Any) -> Array:
        """For each row, the entry of its distinct value."""
        return np.concatenate([per_distinct, [blank]]).take(self.codes)

    def compact(self) -> "Coded":
        """Without the values that no row has."""
        return self.keeping(self.counts() > 0)

    def keeping(self, kept: Sequence[bool] | Array) -> "Coded":
        """With only the distinct values marked in `kept`. The rest become blank."""
        if all(kept):
            return self
        codes = self.spread(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return Coded(codes, list(compress(self.distinct, kept)), self.declared)

    def texts(self) -> list[str]:
        return [value if type(value) is str else text_of(value) for value in self.distinct]


@dataclass(slots=True)
class Strings:
    """Text in polars, left uncoded because a file's numbers and dates are quicker to parse as they are."""

    cells: pl.Series

    def take(self, rows: Array) -> "Strings":
        return Strings(self.cells.gather(rows))

    def coded(self) -> Coded:
        if len(self.cells) <= SHORT:
            return code_objects(self.cells.to_list())
        # Two of even a million texts share a 64-bit hash in only one table in 30 million.
        codes, first_rows = number_keys(self.cells.hash().to_numpy())
        return without_blanks(codes, self.cells[first_rows].to_list())


Raw: TypeAlias = Numbers | Times | Coded | Strings


def text_of(value: object) -> str:
    """How a value is written as a category, the same whichever type it arrived in."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, dt.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def time_from_seconds(meaning: Meaning, seconds: float) -> dt.datetime | dt.time | dt.timedelta:
    elapsed = dt.timedelta(seconds=seconds)
    if meaning == "duration":
        return elapsed
    return EPOCH + elapsed if meaning == "date" else (EPOCH + elapsed).time()


def code_objects(cells: list[Any]) -> Coded:
    positions: dict[Any, int] = {}
    try:
        codes = [positions.setdefault(cell, len(positions)) for cell in cells]
    except TypeError:  # Lists and dictionaries can't be hashed, but their text can.
        return code_objects([cell if _is_scalar(cell) else str(cell) for cell in cells])
    return without_blanks(np.array(codes, dtype=np.int64), list(positions))


def _is_scalar(value: object) -> bool:
    return isinstance(value, Hashable) and not isinstance(value, tuple)


def without_blanks(codes: Ints, distinct: list[Any]) -> Coded:
    return Coded(codes, distinct).keeping([type(value) is str or not _is_blank(value) for value in distinct])


def _is_blank(value: Any) -> bool:
    """None, pandas' NA, and what is unequal to itself: NaN and NaT."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)
