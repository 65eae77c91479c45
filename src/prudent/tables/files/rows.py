"""Quick looks at single rows of a grid."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from prudent.core.findings import Finding
from prudent.tables.text.spellings import MISSING_MARKERS

Row: TypeAlias = Sequence[str | None]

_NUMBER = re.compile(r"[-+(\u2212$€£ ]*[.,]?\d[\d.,' \u00a0\u202f]*([eE][-+]?\d+)?[%)$€£ ]*")
_DATE = re.compile(r"\d{1,4}[-/.](\d{1,2}|[A-Za-z]{3})[-/.]\d{2,4}([T ].*)?")


def kind_of(cell: str) -> str:
    """Roughly what a cell holds: a "date", a "number" or a "word"."""
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "word"


def usual_kind(column: Sequence[str]) -> str:
    kinds: Counter[str] = Counter()
    for cell, count in Counter(column).items():
        if not is_missing(cell):
            kinds[kind_of(cell)] += count
    return max(kinds, key=kinds.__getitem__, default="word")


def is_missing(cell: str) -> bool:
    return re.match(MISSING_MARKERS, cell) is not None


def filled_cells(row: Row) -> list[str]:
    return [cell for cell in row if cell is not None]


def excerpt(row: Row) -> str:
    """The start of a row, quoted for a message."""
    text = ", ".join(filled_cells(row))
    return repr(text if len(text) <= 60 else text[:57] + "...")


def left_out(kind: str, what: str, position: int, row: Row) -> Finding:
    return Finding(kind, None, f"Left out row {position + 1} of the file as {what}: {excerpt(row)}.")
