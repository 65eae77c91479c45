"""Totals and notes below a table.

A row is left out only on evidence, since a company may be called Total.
"""

import re

import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.rows import Row, excerpt, filled_cells, kind_of
from prudent.tables.text import NumberFormat

_TOTAL = r"(?i)^((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|gesamt|average|mean)\b"
_NOTE = re.compile(r"(?i)(sources?|notes?)\s*:|(generated|exported|printed) |[*#©] ?[^\d\W]|\(\d+ rows?")
_MOST_FOOTER_ROWS = 10
_FEWEST_ROWS_FOR_UNLABELLED_TOTALS = 5


def trim_footer(grid: pl.DataFrame, rows: pl.Series, findings: list[Finding]) -> pl.Series:
    """`rows` without the totals and notes at their end, each of which gets a finding."""
    end = len(rows)
    while end > 1 and len(rows) - end < _MOST_FOOTER_ROWS and _is_note(grid, rows.head(end)):
        end -= 1
    data_end = end
    while data_end > 1 and _may_be_totals(grid.row(rows[data_end - 1]), end - data_end):
        data_end -= 1
    # The first such rows may be real, and only the later ones totals.
    for first in range(data_end, end):
        if all(_sums_up(grid.row(row), grid[rows.head(first)]) for row in rows[first:end]):
            findings += [_left_out("totals", "totals", grid, row) for row in rows[first:end]]
            break
    else:
        first = end
    findings += [_left_out("footnote", "a note", grid, row) for row in rows[end:]]
    findings += _note_possible_totals(grid, rows.head(first))
    return rows.head(first)


def _left_out(kind: str, what: str, grid: pl.DataFrame, row: int) -> Finding:
    return Finding(kind, None, f"Left out row {row + 1} of the file as {what}: {excerpt(grid.row(row))}.")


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


def _may_be_totals(row: Row, n_below: int) -> bool:
    words = [cell for cell in filled_cells(row) if kind_of(cell) != "number"]
    if words:
        return n_below < _MOST_FOOTER_ROWS and bool(re.match(_TOTAL, words[0]))
    return n_below == 0 and None in row


def _sums_up(row: Row, body: pl.DataFrame) -> bool:
    """Whether a row's numbers are the sums, or the means, of the columns above it."""
    numbers = [(cell, body[:, i]) for i, cell in enumerate(row) if cell and kind_of(cell) == "number"]
    if any(re.match(_TOTAL, cell) for cell in filled_cells(row)):
        matches = [_is_summary(cell, column, means_too=True) for cell, column in numbers]
        return body.height >= 2 and any(matches) and 2 * sum(matches) >= len(matches)
    blank_is_odd = any(cell is None and not body[:, i].has_nulls() for i, cell in enumerate(row))
    enough = all(column.n_unique() >= _FEWEST_ROWS_FOR_UNLABELLED_TOTALS for _, column in numbers)
    return blank_is_odd and enough and all(_is_summary(*pair, means_too=False) for pair in numbers)


def _is_summary(cell: str, column: pl.Series, *, means_too: bool) -> bool:
    for mark in ".,":
        try:
            values = NumberFormat(mark).parse(pl.concat([column, pl.Series([cell])])).cast(pl.Float64)
        except InputError:
            return False
        claimed, terms = values[-1], values[:-1].drop_nulls()
        if terms.is_empty():
            return False
        total = float(terms.sum())
        candidates = (total, total / len(terms)) if means_too else (total,)
        if any(_rounds_to(candidate, claimed, cell) for candidate in candidates):
            return True
    return False


def _rounds_to(exact: float, claimed: float, cell: str) -> bool:
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    half_unit = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
    # The terms may have been rounded after they were added.
    return abs(exact - claimed) <= max(half_unit, 1e-3 * abs(exact))


def _note_possible_totals(grid: pl.DataFrame, rows: pl.Series) -> list[Finding]:
    """Report a few rows labelled as totals that were kept. Many such rows are a category."""
    labels = next(column for column in grid.iter_columns() if column.count()).gather(rows)
    suspects = rows.filter(labels.str.contains(r"(?i)^((grand|sub)[- ]?)?totals?\b"))
    if suspects.is_empty() or len(suspects) > max(1, len(rows) // 3):
        return []
    message = (
        f"Kept row {suspects[0] + 1} of the file as data: {excerpt(grid.row(suspects[0]))}. "
        "If it holds totals, delete it and any like it."
    )
    return [Finding("possible_totals", None, message)]
