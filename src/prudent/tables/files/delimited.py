"""CSV, TSV and their relatives."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import Batches, Cells, counted
from prudent.tables.files.decimal_mark import decimal_mark_of
from prudent.tables.files.layout import Layout, find_layout
from prudent.tables.files.pieces import Piece, Pieces
from prudent.tables.files.quotes import in_whole_rows

# In a tie the earlier wins: cells often hold commas, and seldom tabs.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SAMPLE_CHARACTERS = 2**16
_ONE_CELL = re.compile(r"-?[0-9.]+(,[0-9]+)?|[^,;\t|]*(, [^\d,;\t|]+)?")  # 12,5 or Lee, Ann


def read_delimited(text: str) -> Cells:
    batches = delimited_batches(iter([text]), list)
    return Cells(next(batches.frames()), batches.findings, batches.decimal)


def delimited_batches(blocks: Iterator[str], keep: Callable[[Iterator[Piece]], Pieces]) -> Batches:
    """The table in a text that comes in `blocks`. Its pieces are gone through several times, so are kept."""
    text = next(blocks)
    if declared := re.match(r'"?sep=([\t;|,])"?\n', text):  # Excel's own hint.
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text)
    pieces = keep(_pieces(chain([text], blocks), separator))
    layout = find_layout(pieces)
    n_rows, about_widths = _check_widths(pieces, layout)

    def frames() -> Iterator[pl.DataFrame]:
        return (frame for frame in map(layout.cut, pieces) if frame.height)

    findings = (*_note_separator(separator, len(layout.names)), *layout.findings, *about_widths)
    decimal = decimal_mark_of(frames(), n_rows, len(layout.names), point_is_usual=separator == ",")
    return Batches(frames, n_rows, findings, decimal)


def _pieces(blocks: Iterator[str], separator: str) -> Iterator[Piece]:
    start = 0
    for text in in_whole_rows(blocks, separator):
        needs_trimming, data = _needs_trimming(text, separator), text.encode()
        widths = _count_cells(data, separator)
        grid = _parse(data, separator, widths)
        yield Piece(_trim(grid) if needs_trimming else grid, start, widths)
        start += grid.height


def _find_separator(text: str) -> str:
    """The separator that splits the most lines into the same number of cells."""
    sample = text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
    unquoted = re.sub(r'(?<![^\n\t;|, ])"[^"]*(?:""[^"]*)*"', "x", sample)
    lines = [line for line in unquoted.split("\n") if line.strip()]
    agreement = {separator: _lines_that_agree(lines, separator) for separator in _SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    if not lines or best in lines[0]:
        return best
    # A title, or the header of a single column whose cells hold what looks like a separator.
    if 2 * agreement[best] >= len(lines) and not all(map(_ONE_CELL.fullmatch, lines[1:])):
        return best
    return next((unused for unused in ",;\t|" if unused not in unquoted), "\x1f")


def _lines_that_agree(lines: list[str], separator: str) -> int:
    counts = Counter(line.count(separator) for line in lines)
    return max((n_lines for count, n_lines in counts.items() if count), default=0)


def _count_cells(data: bytes, separator: str) -> pl.Series:
    """The number of cells in each row. The parser can't tell a short row from one that ends in blanks."""
    punctuation = f'\n"{separator}'.encode()
    skeleton = data.translate(None, delete=bytes(set(range(256)) - set(punctuation)))
    marks = np.frombuffer(skeleton, np.uint8)
    if b'"' in skeleton:
        is_quote = marks == ord('"')
        marks = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    return pl.Series(np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1))


def _parse(data: bytes, separator: str, widths: pl.Series) -> pl.DataFrame:
    """All rows, the title and header too, as Strings."""
    names = separator.join(f"c{position}" for position in range(widths.top_k(1)[0]))
    return pl.read_csv(f"{names}\n".encode() + data, separator=separator, infer_schema=False)


def _needs_trimming(text: str, separator: str) -> bool:
    """One search of the text spares most files a pass over every cell."""
    if text.isascii() and not any(mark in text for mark in " \t\v\f\r\"'".replace(separator, "")):
        return False  # Ten times quicker to see than where such marks stand.
    edge, space = rf"[\n{separator}]", rf"[\s&&[^\n{separator}]]"
    return pl.Series([text]).str.contains(rf"""^{space}|{edge}{space}|{space}{edge}|"|'[-=+@]""").any()


def _trim(grid: pl.DataFrame) -> pl.DataFrame:
    # An apostrophe before = + - or @ is the guard that write_csv, like other tools, puts there.
    trimmed = pl.all().str.strip_chars().str.replace(r"(?s)^'([-=+@](.*[^'])?)$", "$1")
    return grid.select(trimmed.replace("", None))


def _check_widths(pieces: Pieces, layout: Layout) -> tuple[int, list[Finding]]:
    """Count the rows. Refuse those with cells beyond the header, and report those that end early."""
    expected, n_rows, n_short, first_short = _expected_width(pieces, layout), 0, 0, 0
    for piece in pieces:
        grid, rows, widths = piece.grid, layout.rows(piece), piece.widths
        beyond = [grid[name][rows].is_not_null() for name in grid.columns[expected:]]
        if beyond and (long := rows.filter(pl.select(pl.any_horizontal(beyond)).to_series())).len():
            raise InputError(
                f"Row {piece.start + long[0] + 1} of the file has {widths[long[0]]} cells, "
                f"where {expected} are expected. "
                "Put quotes around cells that hold the separator, or name every column."
            )
        needed = grid.columns.index(list(layout.names)[-1]) + 1
        short = rows.filter(widths[rows] < needed)
        first_short = first_short or (len(short) and piece.start + short[0] + 1)
        n_rows, n_short = n_rows + len(rows), n_short + len(short)
    message = (
        f"Fewer than {needed} cells in {counted(n_short, 'row')}, first in row {first_short} "
        "of the file. Their last columns were taken as blank: check that no cell has moved left."
    )
    return n_rows, [Finding("short_rows", None, message)] if n_short else []


def _expected_width(pieces: Pieces, layout: Layout) -> int:
    """The header's, or else the commonest."""
    counts: Counter[int] = Counter()
    for piece in pieces:
        if layout.header is None:
            counts.update(dict(piece.widths[layout.rows(piece)].value_counts().iter_rows()))
        elif layout.header < piece.start + piece.grid.height:
            return int(piece.widths[layout.header - piece.start])
    return max(sorted(counts), key=counts.__getitem__)


def _note_separator(separator: str, n_columns: int) -> list[Finding]:
    if separator == "," or n_columns == 1:
        return []
    return [Finding("separator", None, f"Cells are separated by {_SEPARATORS[separator]}.")]
