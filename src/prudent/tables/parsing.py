"""Raw columns of text, read as the numbers, dates or Booleans that they spell."""

import math
import re
from collections.abc import Collection
from itertools import filterfalse, takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.tables.objects import from_objects
from prudent.tables.raw import Coded, Numbers, Raw, Strings, Times, text_of
from prudent.tables.series import from_polars
from prudent.tables.text import Format, infer_format, labelled
from prudent.tables.text.spellings import MISSING_MARKERS

_OPENS_A_VALUE = re.compile(
    r"\W*(\d|[A-Z]{1,2}\$|([A-Z]{3}|kr|zł)\W*\d|(?i:true|false)\W*$"
    r"|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun).*\d)"
)
_BAND = re.compile(r".*[<>]|\d{1,3} ?- ?\d{1,3}$|\d+ ?[A-Z]?[a-z]{3,}$")  # <50, 18-24, 36 months.
_FEW_BANDS = 30
_ENOUGH_TEXTS = 64  # More than the missing markers and stray words that a format allows.
_MISSING = re.compile(MISSING_MARKERS)
_CLOCK = re.compile(
    r"(?i)\s*(?:(-?\d+) days?,? \+?)?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])\.?m\.?)?\s*"
)


class Origin(NamedTuple):
    """A column's name, for messages, and what the user or the file says about its conventions."""

    name: str
    day_first: bool | None = None
    decimal: str | None = None

    def error(self, row: int, problem: str) -> InputError:
        """An error about one cell. As in the text formats, messages count rows from 1."""
        return InputError(f"Column {self.name!r}, row {row + 1}: {problem}")


def interpret(raw: Raw, origin: Origin) -> tuple[Raw, Format | None]:
    """What a column holds, and the format that read it, if it was text. What is left of text is `Coded`."""
    if isinstance(raw, Strings) and not _may_be_values(set(raw.cells.head(_ENOUGH_TEXTS).to_list())):
        raw = raw.coded()
    if isinstance(raw, Numbers | Times):
        return raw, None
    if isinstance(raw, Coded) and (raw.declared or not _may_be_values(raw.distinct[:_ENOUGH_TEXTS])):
        return raw, None
    text = Strings(_cells(raw, origin))
    if format_ := infer_format(text.cells, day_first=origin.day_first, decimal=origin.decimal):
        return parse(raw if _is_mixed(raw) else text, format_, origin), format_
    coded = raw.coded()
    return read_clock(coded) or coded, None


def _may_be_values(distinct: Collection[object]) -> bool:
    """A cheap test that numbers, dates and Booleans pass.

    Text that fails it is settled without polars, which costs more and whose threads don't survive a fork.
    """
    texts = [text_of(cell) for cell in distinct if not isinstance(cell, bool | None)]
    values = [*filter(_OPENS_A_VALUE.match, texts)]
    if len(texts) <= _FEW_BANDS:
        values = [*filterfalse(_BAND.match, values)]
    # A long column's few stray words may all be among its first texts.
    share = 0.5 if len(distinct) >= _ENOUGH_TEXTS else 0.85
    return len(values) > 0 and len(values) >= share * sum(not _MISSING.match(text) for text in texts)


def read_clock(text: Coded) -> Times | None:
    """Cells like 14:30 or 2:30 pm as times of day, or durations if any is longer. None for other text."""
    seconds = list(takewhile(lambda value: value is not None, map(clock_seconds, text.texts())))
    if len(seconds) < len(text.distinct):
        return None
    values = text.spread(seconds, math.nan)
    return Times("duration" if ((values < 0) | (values >= 24 * 3600)).any() else "time of day", values)


def clock_seconds(cell: str) -> float | None:
    """The seconds that a cell spells; NaN if it is a mark for missing; otherwise None."""
    if not (found := _CLOCK.fullmatch(cell)):
        return math.nan if _MISSING.match(cell) else None
    days, hours, minutes, seconds = (float(field or 0) for field in found.groups()[:4])
    if half := found[5]:
        hours = hours % 12 + 12 * (half in "pP")
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def parse(raw: Coded | Strings, format_: Format, origin: Origin) -> Raw:
    """The values that the cells spell. An unreadable cell is an InputError."""
    if not isinstance(raw, Coded) or not _is_mixed(raw):
        cells = _cells(raw, origin)
        return from_polars(format_.parse(cells, day_first=origin.day_first, decimal=origin.decimal))
    # A number among the text is a value already: written out, 1.234 could be misread as 1,234.
    text = raw.keeping([not isinstance(value, float) for value in raw.distinct])
    parsed = format_.parse(_cells(text, origin), day_first=origin.day_first, decimal=origin.decimal)
    values = np.array(parsed.to_list(), dtype=object)
    floats = np.flatnonzero((text.codes < 0) & (raw.codes >= 0))
    values[floats] = [raw.distinct[code] for code in raw.codes[floats]]
    return from_objects(values.tolist())


def require_blank(raw: Raw, origin: Origin, expected: str) -> Floats:
    """NaNs, for a column of the wrong type that is all blank, and so had no reason to have the right one."""
    coded = raw.coded()
    texts = coded.texts()
    filled = np.flatnonzero(coded.spread([not _MISSING.match(text) for text in texts], False))
    if len(filled):
        raise origin.error(filled[0], f"training had {expected} here, not {texts[coded.codes[filled[0]]]!r}.")
    return np.full(len(coded.codes), np.nan)


def _is_mixed(raw: Coded | Strings) -> bool:
    return isinstance(raw, Coded) and any(isinstance(value, float) for value in raw.distinct)


def _cells(raw: Coded | Strings, origin: Origin) -> pl.Series:
    if isinstance(raw, Strings):
        return labelled(raw.cells, origin.name)
    texts = pl.Series([*raw.texts(), None], dtype=pl.String)
    return labelled(texts.gather(raw.codes.astype(np.int64)), origin.name)
