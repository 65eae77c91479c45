"""One column as the user gave it, in one of four forms that belong to no frame library.

Text is held as its distinct values and a code per row, so that work in Python is done once per
distinct value and not once per cell.
"""

import datetime as dt
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError

EXACT_INTEGERS = 2**53  # Beyond this, float64 skips integers.
_SHORT = 256  # Up to this many cells, a Python dictionary beats a call into a frame library.
_EPOCH = dt.datetime(1970, 1, 1)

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
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.distinct) + 1)[1:]

    def spread(self, per_distinct: Sequence[Any] | Array, blank: Any) -> Array:
        """For each row, the entry of its distinct value."""
        return np.append(per_distinct, blank).take(self.codes)

    def compact(self) -> "Coded":
        """Without the values that no row has."""
        return self.keeping(self.counts() > 0)

    def keeping(self, kept: Sequence[bool] | Array) -> "Coded":
        """With only the distinct values marked in `kept`. The rest become blank."""
        if all(kept):
            return self
        codes = self.spread(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return replace(self, codes=codes, distinct=[self.distinct[i] for i in np.flatnonzero(kept)])

    def texts(self) -> list[str]:
        return [value if type(value) is str else text_of(value) for value in self.distinct]


@dataclass(slots=True)
class Strings:
    """Text in polars, left uncoded because a file's numbers and dates are quicker to parse as they are."""

    cells: pl.Series

    def take(self, rows: Array) -> "Strings":
        return Strings(self.cells.gather(rows))

    def coded(self) -> Coded:
        if len(self.cells) <= _SHORT:
            return code_objects(self.cells.to_list())
        distinct = self.cells.unique().drop_nulls()
        return Coded(codes_of(self.cells.cast(pl.Enum(distinct))), distinct.to_list())


Raw: TypeAlias = Numbers | Times | Coded | Strings


def codes_of(cells: pl.Series) -> Array:
    """The integers behind a polars Enum or Boolean column, with -1 for a blank."""
    codes = cells.to_physical()
    return (codes.cast(pl.Int64).fill_null(-1) if codes.has_nulls() else codes).to_numpy().astype(np.intp)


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
    return _EPOCH + elapsed if meaning == "date" else (_EPOCH + elapsed).time()


def zone_name(zone: dt.tzinfo | None) -> str | None:
    """The IANA name of a zoneinfo or pytz zone. A fixed offset has none, and is read in UTC."""
    return None if zone is None else getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"


def from_numpy(cells: Array) -> Raw:
    if isinstance(cells, np.ma.MaskedArray):
        return _blanked(from_numpy(cells.data), np.ma.getmaskarray(cells))
    match cells.dtype.kind:
        case "f" | "i" | "u":
            return Numbers(cells)
        case "b":
            return Coded(cells.astype(np.intp), [False, True])
        case "M":
            return Times("date", _seconds(cells.astype("datetime64[us]")))
        case "m":
            return Times("duration", _seconds(cells.astype("timedelta64[us]")))
        case "c":
            raise InputError("Complex data not supported: give the real and imaginary parts as columns.")
    return from_objects(cells.tolist())


def _seconds(microseconds: Array) -> Floats:
    return np.where(np.isnat(microseconds), np.nan, microseconds.view(np.int64) / 1e6)


def _blanked(raw: Raw, blank: Array) -> Raw:
    if isinstance(raw, Numbers):
        return Numbers(raw.values, blank if raw.blank is None else blank | raw.blank)
    if isinstance(raw, Times):
        return replace(raw, seconds=np.where(blank, np.nan, raw.seconds))
    coded = raw.coded()
    return narrow(Coded(np.where(blank, -1, coded.codes), coded.distinct).compact())


def from_objects(cells: list[Any]) -> Raw:
    if set(map(type, cells)) <= {float, type(None)}:
        return Numbers(np.array(cells, dtype=np.float64))
    return narrow(code_objects(cells))


def code_objects(cells: list[Any]) -> Coded:
    try:
        distinct = list(dict.fromkeys(cells))
    except TypeError:  # Lists and dictionaries can't be hashed, but their text can.
        return code_objects([cell if cell.__hash__ else str(cell) for cell in cells])
    distinct = [value for value in distinct if type(value) is str or not _is_blank(value)]
    positions = {value: position for position, value in enumerate(distinct)}
    codes = np.fromiter(map(positions.get, cells, [-1] * len(cells)), np.intp, len(cells))
    return Coded(codes, distinct)


def _is_blank(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA, which is not even unequal to itself."""
    return (
        value is None or (same := value == value) is False or same is np.False_ or same is value is not True
    )


def narrow(coded: Coded) -> Raw:
    """Objects as numbers or times, if that is what they all are."""
    types = set(map(type, coded.distinct))
    if types & {str, bool}:
        return coded
    if np.timedelta64 not in types and all(issubclass(kind, numbers.Real | Decimal) for kind in types):
        return _numbers_from(coded)
    if types <= {np.datetime64} or types <= {np.timedelta64}:
        return from_numpy(coded.spread(coded.distinct, types.pop()("NaT")))
    for kind, meaning in _TIME_TYPES.items():
        if all(issubclass(found, kind) for found in types):
            seconds = coded.spread([_seconds_of(value) for value in coded.distinct], np.nan)
            return Times(meaning, seconds, _shared_zone(coded.distinct) if meaning == "date" else None)
    return coded


_TIME_TYPES: dict[type, Meaning] = {dt.date: "date", dt.time: "time of day", dt.timedelta: "duration"}


def _numbers_from(coded: Coded) -> Numbers:
    floats = np.array(coded.distinct, dtype=np.float64)
    if (np.abs(floats) >= EXACT_INTEGERS).any() and all(map(float.is_integer, floats)):
        integers = np.array([int(value) for value in coded.distinct], dtype=object)
        return Numbers(coded.spread(integers, 0), coded.codes < 0)
    return Numbers(coded.spread(floats, np.nan))


def _seconds_of(value: dt.date | dt.time | dt.timedelta) -> float:
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, tzinfo=None)
    elif not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    return value.replace(tzinfo=value.tzinfo or dt.UTC).timestamp()


def _shared_zone(dates: list[dt.date]) -> str | None:
    zones = {zone_name(getattr(date, "tzinfo", None)) for date in dates}
    return zones.pop() if len(zones) == 1 else "UTC"
