"""A NumPy array or a list of Python objects, as a raw column."""

import datetime as dt
import numbers
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.tables.distinct import hashes, identities, number_keys, shares_objects
from prudent.tables.raw import EPOCH, EXACT_INTEGERS, SHORT, Coded, Meaning, Numbers, Raw, Times, code_objects

_TIME_TYPES: dict[type, Meaning] = {dt.date: "date", dt.time: "time of day", dt.timedelta: "duration"}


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
        case "U" if len(cells) > SHORT:
            return _from_keys(cells, hashes(cells))
        case "O" if len(cells) > SHORT and shares_objects(cells):
            return _from_keys(cells, identities(cells))
    return from_objects(cells.tolist())


def _from_keys(cells: Array, keys: Array) -> Raw:
    """Only the first cell with each key is looked at. Cells with different keys may yet be equal."""
    codes, first_rows = number_keys(keys)
    coded = code_objects(cells[first_rows].tolist())
    return narrow(Coded(coded.codes.take(codes), coded.distinct))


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


def _numbers_from(coded: Coded) -> Numbers:
    floats = np.array(coded.distinct, dtype=np.float64)
    if (np.abs(floats) >= EXACT_INTEGERS).any() and all(map(float.is_integer, floats)):
        integers = np.array([int(value) for value in coded.distinct], dtype=object)
        return Numbers(coded.spread(integers, 0), coded.codes < 0)
    if all(isinstance(value, numbers.Integral) for value in coded.distinct):
        return Numbers(coded.spread(floats.astype(np.int64), 0), coded.codes < 0)
    return Numbers(coded.spread(floats, np.nan))


def _seconds_of(value: dt.date | dt.time | dt.timedelta) -> float:
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    if isinstance(value, dt.time):
        value = dt.datetime.combine(EPOCH, value, tzinfo=None)
    elif not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    return value.replace(tzinfo=value.tzinfo or dt.UTC).timestamp()


def _shared_zone(dates: list[dt.date]) -> str | None:
    zones = {zone_name(getattr(date, "tzinfo", None)) for date in dates}
    return zones.pop() if len(zones) == 1 else "UTC"
