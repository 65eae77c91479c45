"""Quick looks at single rows of a grid."""

import re
from collections.abc import Sequence
from typing import TypeAlias

Row: TypeAlias = Sequence[str | None]

_NUMBER = re.compile(r"[-+(\u2212$€£ ]*[.,]?\d[\d.,' \u00a0\u202f]*([eE][-+]?\d+)?[%)$€£ ]*")
_DATE = re.compile(r"\d{1,4}[-/.](\d{1,2}|[A-Za-z]{3})[-/.]\d{2,4}([T ].*)?")


def kind_of(cell: str) -> str:
    """Roughly what a cell holds: a "date", a "number" or a "word"."""
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "word"


def filled_cells(row: Row) -> list[str]:
    return [cell for cell in row if cell is not None]


def excerpt(row: Row) -> str:
    """The start of a row, quoted for a message."""
    text = ", ".join(filled_cells(row))
    return repr(text if len(text) <= 60 else text[:57] + "...")
