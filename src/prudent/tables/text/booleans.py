"""True and false from text."""

from dataclasses import dataclass

import polars as pl

from prudent.tables.text.spellings import require_readable, spellings_of, spread

_TRUE = ("true", "t", "yes", "y", "1", "1.0")
_FALSE = ("false", "f", "no", "n", "0", "0.0")
_MEANINGS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)


@dataclass(frozen=True)
class BooleanFormat:
    """A column of true and false. Once it is known to be one, yes/no and 1/0 are clear too."""

    def parse(
        self, cells: pl.Series, *, day_first: bool | None = None, decimal: str | None = None
    ) -> pl.Series:
        """The cells as Booleans. The options are there so that all formats are called alike."""
        spellings = spellings_of(cells)
        values = pl.Series([_MEANINGS.get(text.strip().lower()) for text in spellings], dtype=pl.Boolean)
        require_readable(values, spellings, cells, "true or false")
        return spread(values, spellings, cells)

    def describe(self) -> str:
        return "true or false"


def infer_booleans(spellings: pl.Series) -> BooleanFormat | None:
    return BooleanFormat() if spellings.str.contains(r"(?i)^\s*(true|false)\s*$").all() else None
