"""A column of the matrix that learners see, and how to show its values in the user's units."""

import datetime as dt
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from prudent.tables.raw import text_of, time_from_seconds

Unit: TypeAlias = Literal["number", "date", "time of day", "duration"]


@dataclass(frozen=True)
class Feature:
    """One feature, made from `column`. Its value is the index of one of its `levels`, or a number.

    A number is in seconds unless its `unit` is "number". The user's value is `offset` more.
    """

    name: str
    column: str
    levels: tuple[str, ...] | None = None
    unit: Unit = "number"
    offset: int = 0

    def show(self, value: float) -> str:
        """A value or a threshold, as the user would write it."""
        value = float(value)
        if self.levels is not None:
            return self.levels[int(value)]
        if self.unit != "number" and _in_calendar(value):
            return text_of(time_from_seconds(self.unit, value))
        if self.offset:
            return _show_shifted(value, self.offset)
        return repr(value).removesuffix(".0")


def _in_calendar(seconds: float) -> bool:
    first, last = (moment.replace(tzinfo=dt.UTC).timestamp() for moment in (dt.datetime.min, dt.datetime.max))
    return first <= seconds < last


def _show_shifted(value: float, offset: int) -> str:
    return str(offset + int(value)) if value.is_integer() else str(offset + Decimal(repr(value)))
