"""Deciding what a column of text holds."""

from typing import TypeAlias

import polars as pl

from prudent.tables.text.booleans import BooleanFormat, infer_booleans
from prudent.tables.text.dates import DateFormat, infer_dates, may_be_dates
from prudent.tables.text.numbers import (
    NumberFormat,
    check_decimal,
    infer_measurements,
    infer_numbers,
    infer_plain_numbers,
    may_be_numbers,
    plain_numbers,
)
from prudent.tables.text.spellings import spellings_of

Format: TypeAlias = NumberFormat | DateFormat | BooleanFormat


def infer_format(
    cells: pl.Series, *, day_first: bool | None = None, decimal: str | None = None
) -> Format | None:
    """The format that reads a String column, or None if it holds categories, sentences or nothing.

    `day_first` and `decimal` settle only what the cells leave open; without them that is an
    InputError. A column's distinct values give the same format as all its cells.
    """
    check_decimal(decimal)
    if (numbers := plain_numbers(cells)) is not None:
        return infer_plain_numbers(cells, numbers, decimal)
    spellings = spellings_of(cells)
    if not spellings.str.contains("[0-9]").any():
        return infer_booleans(spellings) if len(spellings) else None
    if may_be_numbers(spellings) and (format_ := infer_numbers(cells, spellings, decimal)):
        return format_
    dates = infer_dates(cells, spellings, day_first) if may_be_dates(spellings) else None
    return dates or infer_measurements(cells, spellings, decimal)
