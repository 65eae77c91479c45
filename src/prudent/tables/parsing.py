"""Raw columns of text, read as the numbers, dates or Booleans that they spell."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from prudent.core.errors import InputError
from prudent.tables.raw import Coded, Raw, Strings, from_objects
from prudent.tables.series import from_polars
from prudent.tables.text import Format, infer_format

# How numbers, dates and Booleans can begin. Words that begin otherwise are categories, and are
# settled without polars, which costs more than this test and whose threads don't survive a fork.
_OPENING = re.compile(
    r"\W*(\d|[A-Z]{1,2}\$|[A-Z]{3}\W*\d|(kr|zł)\W*\d|(?i:true|false)\W*$"
    r"|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun).*\d)"
)
_ENOUGH_TEXTS = 64  # More than the missing markers and stray words that a format allows.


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
    if isinstance(raw, Strings) and not _may_have_format(raw.cells.head(_ENOUGH_TEXTS).to_list()):
        raw = raw.coded()
    if isinstance(raw, Coded):
        if raw.declared or not _may_have_format(raw.distinct[:_ENOUGH_TEXTS], or_other_types=True):
            return raw, None
    elif not isinstance(raw, Strings):
        return raw, None
    text = Strings(_cells(raw, origin))
    format_ = infer_format(text.cells, day_first=origin.day_first, decimal=origin.decimal)
    if format_ is None:
        return raw.coded(), None
    return parse(raw if _is_mixed(raw) else text, format_, origin), format_


def _may_have_format(values: Iterable[object], or_other_types: bool = False) -> bool:
    return any(
        _OPENING.match(value) if isinstance(value, str) else or_other_types and not isinstance(value, bool)
        for value in values
    )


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


def _is_mixed(raw: Coded | Strings) -> bool:
    return isinstance(raw, Coded) and any(isinstance(value, float) for value in raw.distinct)


def _cells(raw: Coded | Strings, origin: Origin) -> pl.Series:
    if isinstance(raw, Strings):
        return raw.cells.alias(origin.name)
    return pl.Series(origin.name, [*raw.texts(), None], dtype=pl.String).gather(raw.codes.astype(np.int64))
