"""Columns of dates, times of day and durations, and the features made from them."""

import datetime as dt
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.tables.features import Feature
from prudent.tables.objects import narrow
from prudent.tables.parsing import Origin, clock_seconds, parse, read_clock, require_blank
from prudent.tables.raw import Coded, Meaning, Raw, Strings, Times
from prudent.tables.text import DateFormat

_DAY = 86_400


def _per_day(of_days: Callable[[Array], Array]) -> Callable[[Floats], Floats]:
    """Apply calendar arithmetic, which is slow, once to each day between the first and the last."""

    def part(seconds: Floats) -> Floats:
        blank = np.isnan(seconds)
        if blank.all():
            return seconds
        days = np.floor(np.where(blank, seconds[blank.argmin()], seconds) / _DAY).astype(np.int64)
        first, last = days.min(), days.max()
        many_rows = last - first < len(days)
        values = of_days(np.arange(first, last + 1))[days - first] if many_rows else of_days(days)
        return np.where(blank, np.nan, values)

    return part


def _months(days: Ints) -> Array:
    return days.astype("datetime64[D]").astype("datetime64[M]")


_CALENDAR: dict[str, Callable[[Floats], Floats]] = {
    "month": _per_day(lambda days: _months(days).view(np.int64) % 12 + 1),
    "weekday": _per_day(lambda days: (days + 3) % 7 + 1),  # Monday is 1, and 1970 began on a Thursday.
    "day": _per_day(lambda days: days - _months(days).astype("datetime64[D]").view(np.int64) + 1),
    "time of day": lambda seconds: np.round(seconds - _DAY * np.floor(seconds / _DAY), 6),
}
_PARTS = {"value": lambda seconds: seconds} | _CALENDAR


@dataclass(frozen=True)
class TimeColumn:
    """Gives one feature for each of `parts`. Dates are read on the clock of `zone`, if they have one."""

    meaning: Meaning
    parts: tuple[str, ...]
    zone: str | None
    format: DateFormat

    @classmethod
    def learn(
        cls, times: Times, format_: DateFormat | None, origin: Origin
    ) -> tuple["TimeColumn", list[Floats]]:
        zone = times.zone and (times.zone if _is_zone(times.zone) else "UTC")
        seconds = _on_clock(times, zone)
        parts = {"value": seconds} if (seconds != seconds[0]).any() else {}  # A blank differs from all.
        if times.meaning == "date":
            cycling = {
                name: part(seconds) for name, part in _CALENDAR.items() if _starts_again(name, seconds)
            }
            parts |= {name: values for name, values in cycling.items() if _varies(values)}
        format_ = format_ or DateFormat(
            origin.day_first, zoned=zone is not None, offsets=zone not in (None, "UTC")
        )
        return cls(times.meaning, tuple(parts), zone, format_), list(parts.values())

    def features(self, name: str) -> list[Feature]:
        return [
            Feature(name, name, unit=self.meaning)
            if part == "value"
            else Feature(f"{name} ({part})", name, unit="time of day" if part == "time of day" else "number")
            for part in self.parts
        ]

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        if isinstance(raw, Coded):
            raw = narrow(raw)
        if isinstance(raw, Coded | Strings):
            raw = self._parse(raw, origin)
        if not isinstance(raw, Times) or raw.meaning != self.meaning:
            return [require_blank(raw, origin, f"a {self.meaning}")] * len(self.parts)
        seconds = _on_clock(raw, self.zone)
        return [_PARTS[part](seconds) for part in self.parts]

    def _parse(self, text: Coded | Strings, origin: Origin) -> Raw:
        if self.meaning == "date":
            return parse(text, self.format, origin)
        coded = text.coded()
        if times := read_clock(coded):
            return Times(self.meaning, times.seconds)
        return coded.keeping([clock_seconds(cell) is None for cell in coded.texts()])  # What to complain of.

    def is_valid(self) -> bool:
        known = self.meaning in ("date", "time of day", "duration") and set(self.parts) <= set(_PARTS)
        return known and isinstance(self.format, DateFormat) and (self.zone is None or _is_zone(self.zone))


def _starts_again(part: str, seconds: Floats) -> bool:
    """Whether the part's cycle ends between the first date and the last.

    If not, it only restates the date. A model would take the two as one, and fail when they part.
    """
    days = np.floor(np.array([np.fmin.reduce(seconds), np.fmax.reduce(seconds)]) / _DAY).astype(np.int64)
    months = _months(days).view(np.int64)
    first, last = {"month": months // 12, "weekday": (days + 3) // 7, "day": months, "time of day": days}[
        part
    ]
    return bool(first != last)


def _varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _is_zone(name: str) -> bool:
    try:
        return name == "UTC" or bool(zoneinfo.ZoneInfo(name))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        return False


def _on_clock(times: Times, zone: str | None) -> Floats:
    """What a clock in `zone` showed at these times; without one, a clock in their own zone."""
    zone = zone or times.zone
    if times.zone is None or zone is None or zone == "UTC" or not _is_zone(zone):
        return times.seconds
    place = zoneinfo.ZoneInfo(zone)

    def offsets(moments: Floats) -> Floats:
        local = (dt.datetime.fromtimestamp(moment, place) for moment in moments.tolist())
        return np.array([(moment.utcoffset() or dt.timedelta()).total_seconds() for moment in local])

    moments = np.nan_to_num(times.seconds)
    days, day_of_row = np.unique(np.floor(moments / _DAY) * _DAY, return_inverse=True)
    shift, at_midnight = offsets(days)[day_of_row], offsets(days + _DAY)[day_of_row]
    clocks_change = shift != at_midnight
    shift[clocks_change] = offsets(moments[clocks_change])
    return np.add(times.seconds, shift)
