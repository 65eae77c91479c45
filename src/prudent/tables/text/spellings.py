"""What all formats share: missing markers, stray words, and errors that point at a cell.

Formats work on a column's *spellings*, its distinct texts, which are often far fewer than its cells.
"""

from collections.abc import Sequence

import polars as pl

from prudent.core.errors import InputError

# These mean "missing" only among numbers, dates or Booleans. Among words, NA may be Namibia.
MISSING_MARKERS = (
    r"(?i)^\s*(|n\.?a\.?|n/a|n\.?d\.?|-?nan|nat|null|\(null\)|nil|none|<na>|\\N|missing|unknown"
    r"|\?+|\.+|[-\u2010-\u2015\u2212]+|#(n/a|div/0!|value!|ref!|num!|null!|name\?))\s*$"
)

MOST_STRAYS = 20
_VALUES_PER_STRAY = 9


def labelled(cells: pl.Series, name: str) -> pl.Series:
    """The cells as formats take them: named as errors quote them, since polars takes ^a$ for a pattern."""
    return cells.alias(repr(name))


def spellings_of(cells: pl.Series, strays: Sequence[str] = ()) -> pl.Series:
    """The distinct cells that hold a value, in order of first appearance."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    missing = distinct.str.contains(MISSING_MARKERS)
    if strays:
        missing |= distinct.str.strip_chars().is_in(list(strays))
    return distinct.filter(~missing)


def spread(values: pl.Series, spellings: pl.Series, cells: pl.Series) -> pl.Series:
    """The value of each cell, given the value of each spelling."""
    if spellings.is_empty():
        return pl.Series(cells.name, dtype=values.dtype).extend_constant(None, len(cells))
    return cells.replace_strict(spellings, values, default=None, return_dtype=values.dtype)


def nearly_all(readable: pl.Series) -> bool:
    """Whether so many spellings can be read that the rest are slips, and not a sign of categories."""
    n_readable = int(readable.sum())
    return n_readable > 0 and n_readable >= _VALUES_PER_STRAY * (len(readable) - n_readable)


def as_strays(spellings: pl.Series) -> tuple[str, ...]:
    return tuple(spellings.str.strip_chars().unique(maintain_order=True))


def describe_strays(strays: Sequence[str]) -> str:
    return f"; {', '.join(map(repr, strays))} taken as missing" if strays else ""


def locate(cells: pl.Series, spelling: str) -> str:
    """Where a spelling first occurs. Rows count from 1, below the header."""
    return f"row {(cells == spelling).arg_true()[0] + 1}: {spelling[:60]!r}"


def cell_error(cells: pl.Series, spelling: str, problem: str) -> InputError:
    return InputError(f"Column {cells.name}, {locate(cells, spelling)} {problem}")


def require_readable(values: pl.Series, spellings: pl.Series, cells: pl.Series, expected: str) -> None:
    """Raise for the first spelling that has no value."""
    if values.has_nulls():
        first = spellings.filter(values.is_null())[0]
        raise cell_error(cells, first, f"is not {expected}. Correct it, or leave the cell blank.")
