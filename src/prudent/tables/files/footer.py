"""Totals and notes below a table.

A row is left out only on evidence, since a company may be called Total.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeAlias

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

TAIL_ROWS = 100  # Enough for any footer, and for the rows that it is compared with.

# Goes through some rows, a frame at a time.
Body: TypeAlias = Callable[[], Iterator[pl.DataFrame]]


@dataclass
class _Claim:
    """A number in a possible totals row, and what is known of the numbers above it."""

    text: str
    value: float = 0.0
    total: float = 0.0
    n_terms: int = 0
    n_nonzero: int = 0
    some_terms: set[float] = field(default_factory=set)

    def add(self, cells: pl.Series) -> None:
        # Columns have no formats yet. Whichever mark is assumed, the total is read as its terms are.
        values = NumberFormat(".").parse(pl.concat([cells, pl.Series([self.text])])).cast(pl.Float64)
        self.value, terms = values[-1], values[:-1].drop_nulls()
        self.total += float(terms.sum())
        self.n_terms += len(terms)
        self.n_nonzero += int((terms != 0).sum())
        if len(self.some_terms) < _FEWEST_UNLABELLED_TERMS:
            self.some_terms.update(terms.unique().head(_FEWEST_UNLABELLED_TERMS))


def trim_footer(tail: pl.DataFrame, positions: list[int], above: Body) -> tuple[int, list[Finding]]:
    """How many of a table's last rows come before its totals and notes; and a finding for each of those."""
    rows = tail.rows()
    notes = len(rows)
    while notes > 1 and len(rows) - notes < _MOST_FOOTER_ROWS and _is_note(rows[:notes], positions[:notes]):
        notes -= 1
    totals = _start_of_totals(rows[:notes], lambda stop: lambda: chain(above(), [tail.head(stop)]))
    findings = [left_out("totals", "totals", positions[at], rows[at]) for at in range(totals, notes)]
    findings += [left_out("footnote", "a note", positions[at], rows[at]) for at in range(notes, len(rows))]
    return totals, findings


def is_footer_label(text: str) -> bool:
    """Whether text starts as a row of totals or a note does."""
    return bool(re.match(_TOTAL, text) or _NOTE.match(text))


def _is_note(rows: Sequence[Row], positions: list[int]) -> bool:
    """Whether the last of `rows` is a lone piece of text that does not belong to its column."""
    last = rows[-1]
    cells = filled_cells(last)
    if len(cells) != 1 or kind_of(cells[0]) != "word":
        return False
    above = rows[-51:-1]
    full = [row for row in above if len(filled_cells(row)) > 1]
    position = last.index(cells[0])
    if not full or any(cell is not None for row in full for cell in row[:position]):
        return False
    column = filled_cells([row[position] for row in full])
    among_values = " " in cells[0] and all(kind_of(cell) != "word" for cell in column)
    # Notes may run over several rows, below one gap.
    n_lone = next(count for count, row in enumerate(reversed(above)) if len(filled_cells(row)) > 1)
    set_apart = positions[-1] - positions[-2 - n_lone] > 1 + n_lone and " " in cells[0]
    return among_values or set_apart or bool(_NOTE.match(cells[0]))


def _start_of_totals(rows: Sequence[Row], before: Callable[[int], Body]) -> int:
    """How many of `rows` come before those that sum them up."""
    end = len(rows)
    labelled = end
    while labelled > 2 and end - labelled < _MOST_FOOTER_ROWS and _label(rows[labelled - 1]):
        labelled -= 1
    # The first labelled rows may be real, and only the later ones totals.
    for start in range(labelled, end):
        if all(_sums_up(row, before(start)) for row in rows[start:]):
            return start
    return end - 1 if _sums_up_unlabelled(rows[-1], before(end - 1)) else end


def _label(row: Row) -> str | None:
    """The row's first word, if it announces totals or means."""
    word = next((cell for cell in filled_cells(row) if kind_of(cell) == "word"), "")
    return word if re.match(_TOTAL, word) or _MEAN.match(word) else None


def _sums_up(row: Row, body: Body) -> bool:
    """Whether a labelled row's numbers follow from the columns above it, beyond coincidence."""
    claims = _claims(row, body)
    if _MEAN.match(_label(row) or ""):
        return any(len(claim.some_terms) > 1 for claim in claims) and all(map(_is_mean, claims))
    sums = [claim for claim in claims if _is_sum(claim)]
    # One sum of several terms is enough: beside it may stand a rate, or an average.
    return any(claim.n_nonzero > 2 for claim in sums) or 0 < len(sums) == len(claims)


def _sums_up_unlabelled(row: Row, body: Body) -> bool:
    """Without a label, the row must be blank where no other is, and hold nothing but sums."""
    if any(kind_of(cell) != "number" for cell in filled_cells(row)):
        return False
    only_here = [position for position, cell in enumerate(row) if cell is None]
    for frame in body() if only_here else ():
        if not (only_here := [at for at in only_here if not frame.to_series(at).has_nulls()]):
            break
    if not only_here:
        return False
    claims = _claims(row, body)
    convincing = [_is_sum(claim) and len(claim.some_terms) >= _FEWEST_UNLABELLED_TERMS for claim in claims]
    return len(claims) == len(filled_cells(row)) and all(convincing)


def _claims(row: Row, body: Body) -> list[_Claim]:
    claims = {at: _Claim(cell) for at, cell in enumerate(row) if cell and kind_of(cell) == "number"}
    for frame in body():
        for position, claim in list(claims.items()) if frame.height else ():
            try:
                claim.add(frame.to_series(position))
            except InputError:
                del claims[position]
    return list(claims.values())


def _is_sum(claim: _Claim) -> bool:
    return claim.value != 0 and _rounds_to(claim.total, claim)


def _is_mean(claim: _Claim) -> bool:
    return claim.n_terms > 0 and _rounds_to(claim.total / claim.n_terms, claim)


def _rounds_to(exact: float, claim: _Claim) -> bool:
    decimals = re.search(r"[.,](\d+)$", claim.text)
    half_unit = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
    # The terms may have been rounded after they were added.
    return abs(exact - claim.value) <= max(half_unit, 1e-3 * abs(exact))


def looks_like_totals(labels: pl.Series) -> pl.Series:
    return labels.str.contains(_TOTAL)


def note_possible_totals(first: tuple[int, Row] | None, n_suspects: int, n_rows: int) -> list[Finding]:
    """Report a few rows labelled as totals that were kept. Many such rows are a category."""
    if first is None or n_suspects > max(1, n_rows // 3):
        return []
    message = (
        f"Kept row {first[0] + 1} of the file as data: {excerpt(first[1])}. "
        "If it holds totals, delete it and any like it."
    )
    return [Finding("possible_totals", None, message)]
