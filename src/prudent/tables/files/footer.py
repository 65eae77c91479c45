"""Totals and notes below a table.

A row is left out only on evidence, since a company may be called Total.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.rows import Row, excerpt, filled_cells, kind_of, left_out
from prudent.tables.text import NumberFormat

_TOTAL = r"(?i)^((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|gesamt)\b"
_MEAN = re.compile(r"(?i)(average|mean)\b")
_NOTE = re.compile(r"(?i)(sources?|notes?)\s*:|(generated|exported|printed) |[*#©] |\(\d+ rows?|[-=`]{3,}$")
_MOST_FOOTER_ROWS = 10
_FEWEST_UNLABELLED_TERMS = 5


class _Claim(NamedTuple):
    """A number in a possible totals row, and the numbers above it."""

    text: str
    value: float
    terms: pl.Series


def trim_footer(grid: pl.DataFrame, rows: pl.Series, findings: list[Finding]) -> pl.Series:
    """`rows` without the totals and notes at their end, each of which gets a finding."""
    notes = len(rows)
    while notes > 1 and len(rows) - notes < _MOST_FOOTER_ROWS and _is_note(grid, rows.head(notes)):
        notes -= 1
    totals = _start_of_totals(grid, rows.head(notes))
    findings += [left_out("totals", "totals", row, grid.row(row)) for row in rows[totals:notes]]
    findings += [left_out("footnote", "a note", row, grid.row(row)) for row in rows[notes:]]
    findings += _note_possible_totals(grid, rows.head(totals))
    return rows.head(totals)


def is_footer_label(text: str) -> bool:
    """Whether text starts as a row of totals or a note does."""
    return bool(re.match(_TOTAL, text) or _NOTE.match(text))


def _is_note(grid: pl.DataFrame, rows: pl.Series) -> bool:
    """Whether the last of `rows` is a lone piece of text that does not belong to its column."""
    last = grid.row(rows[-1])
    cells = filled_cells(last)
    if len(cells) != 1 or kind_of(cells[0]) != "word":
        return False
    above = grid[rows[:-1].tail(50)].rows()
    full = [row for row in above if len(filled_cells(row)) > 1]
    position = last.index(cells[0])
    if not full or any(cell is not None for row in full for cell in row[:position]):
        return False
    column = filled_cells([row[position] for row in full])
    among_values = " " in cells[0] and all(kind_of(cell) != "word" for cell in column)
    # Notes may run over several rows, below one gap.
    n_lone = next(count for count, row in enumerate(reversed(above)) if len(filled_cells(row)) > 1)
    set_apart = rows[-1] - rows[-2 - n_lone] > 1 + n_lone and " " in cells[0]
    return among_values or set_apart or bool(_NOTE.match(cells[0]))


def _start_of_totals(grid: pl.DataFrame, rows: pl.Series) -> int:
    """How many of `rows` come before those that sum them up."""
    end = len(rows)
    labelled = end
    while labelled > 2 and end - labelled < _MOST_FOOTER_ROWS and _label(grid.row(rows[labelled - 1])):
        labelled -= 1
    # The first labelled rows may be real, and only the later ones totals.
    for start in range(labelled, end):
        if all(_sums_up(grid.row(row), grid, rows.head(start)) for row in rows[start:]):
            return start
    return end - 1 if _sums_up_unlabelled(grid.row(rows[-1]), grid, rows[:-1]) else end


def _label(row: Row) -> str | None:
    """The row's first word, if it announces totals or means."""
    word = next((cell for cell in filled_cells(row) if kind_of(cell) == "word"), "")
    return word if re.match(_TOTAL, word) or _MEAN.match(word) else None


def _sums_up(row: Row, grid: pl.DataFrame, body: pl.Series) -> bool:
    """Whether a labelled row's numbers follow from the columns above it, beyond coincidence."""
    claims = _claims(row, grid, body)
    if _MEAN.match(_label(row) or ""):
        return any(claim.terms.n_unique() > 1 for claim in claims) and all(map(_is_mean, claims))
    sums = [claim for claim in claims if _is_sum(claim)]
    # One sum of several terms is enough: beside it may stand a rate, or an average.
    return any((claim.terms != 0).sum() > 2 for claim in sums) or 0 < len(sums) == len(claims)


def _sums_up_unlabelled(row: Row, grid: pl.DataFrame, body: pl.Series) -> bool:
    """Without a label, the row must be blank where no other is, and hold nothing but sums."""
    if any(kind_of(cell) != "number" for cell in filled_cells(row)):
        return False
    blank_columns = (column for cell, column in zip(row, grid, strict=True) if cell is None)
    if all(column.gather(body).has_nulls() for column in blank_columns):
        return False
    claims = _claims(row, grid, body)
    convincing = [_is_sum(claim) and claim.terms.n_unique() >= _FEWEST_UNLABELLED_TERMS for claim in claims]
    return len(claims) == len(filled_cells(row)) and all(convincing)


def _claims(row: Row, grid: pl.DataFrame, body: pl.Series) -> list[_Claim]:
    claims = []
    for cell, column in zip(row, grid, strict=True):
        if cell is not None and kind_of(cell) == "number":
            # Columns have no formats yet. Whichever mark is assumed, the total is read as its terms are.
            with suppress(InputError):
                texts = column.gather(body).append(pl.Series([cell]))
                values = NumberFormat(".").parse(texts).cast(pl.Float64)
                claims.append(_Claim(cell, values[-1], values[:-1].drop_nulls()))
    return claims


def _is_sum(claim: _Claim) -> bool:
    return claim.value != 0 and _rounds_to(float(claim.terms.sum()), claim)


def _is_mean(claim: _Claim) -> bool:
    return len(claim.terms) > 0 and _rounds_to(float(claim.terms.sum()) / len(claim.terms), claim)


def _rounds_to(exact: float, claim: _Claim) -> bool:
    decimals = re.search(r"[.,](\d+)$", claim.text)
    half_unit = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
    # The terms may have been rounded after they were added.
    return abs(exact - claim.value) <= max(half_unit, 1e-3 * abs(exact))


def _note_possible_totals(grid: pl.DataFrame, rows: pl.Series) -> list[Finding]:
    """Report a few rows labelled as totals that were kept. Many such rows are a category."""
    labels = next(column for column in grid.iter_columns() if column.count()).gather(rows)
    suspects = rows.filter(labels.str.contains(_TOTAL))
    if suspects.is_empty() or len(suspects) > max(1, len(rows) // 3):
        return []
    message = (
        f"Kept row {suspects[0] + 1} of the file as data: {excerpt(grid.row(suspects[0]))}. "
        "If it holds totals, delete it and any like it."
    )
    return [Finding("possible_totals", None, message)]
