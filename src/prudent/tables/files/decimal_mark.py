"""What a file as a whole shows about its decimal mark."""

from collections.abc import Iterable

import polars as pl

from prudent.tables.files.cells import rows_at
from prudent.tables.text import decimal_marks_shown

_SAMPLE_CELLS = 20_000


def find_decimal_mark(frame: pl.DataFrame, *, point_is_usual: bool) -> str | None:
    return decimal_mark_of([frame], frame.height, frame.dtypes.count(pl.String()), point_is_usual)


def decimal_mark_of(
    frames: Iterable[pl.DataFrame], n_rows: int, n_texts: int, point_is_usual: bool
) -> str | None:
    """The one mark that the numbers in the text columns show, if there is one.

    Where a point is usual, as between commas, a cell like 1,2 may be a list. It only casts doubt.
    """
    texts = (frame.select(pl.col(pl.String)) for frame in frames)
    sample = rows_at(texts, 1 + n_rows * n_texts // _SAMPLE_CELLS)
    cells = pl.concat([pl.Series(dtype=pl.String), *sample], rechunk=True)
    if point_is_usual and not cells.str.contains("[0-9],[0-9]").any():
        return "."
    shown = decimal_marks_shown(cells.filter(cells.str.contains("[0-9][.,][0-9]")))
    if point_is_usual:
        return None if shown == {","} else "."
    return shown.pop() if len(shown) == 1 else None
