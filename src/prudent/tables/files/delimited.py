"""CSV, TSV and their relatives."""

import re
from collections import Counter

import numpy as np
import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import Cells, counted
from prudent.tables.files.decimal_mark import find_decimal_mark
from prudent.tables.files.layout import Layout, find_layout
from prudent.tables.files.quotes import standardise_quotes

# In a tie the earlier wins: cells often hold commas, and seldom tabs.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SAMPLE_CHARACTERS = 2**16
_ONE_CELL = re.compile(r"-?[0-9.]+(,[0-9]+)?|[^,;\t|]*(, [^\d,;\t|]+)?")  # 12,5 or Lee, Ann


def read_delimited(text: str) -> Cells:
    if declared := re.match(r'"?sep=([\t;|,])"?\n', text):  # Excel's own hint.
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text)
    text = standardise_quotes(text if text.endswith("\n") else text + "\n", separator)
    needs_trimming, data = _needs_trimming(text, separator), text.encode()
    widths = _count_cells(data, separator)
    grid = _parse(data, separator, widths)
    if needs_trimming:
        grid = _trim(grid)
    layout = find_layout(grid)
    frame = layout.cut(grid)
    findings = (*_note_separator(separator, frame), *layout.findings, *_check_widths(grid, widths, layout))
    return Cells(frame, findings, find_decimal_mark(frame, point_is_usual=separator == ","))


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
    edge, space = rf"[\n{separator}]", rf"[\s&&[^\n{separator}]]"
    return pl.Series([text]).str.contains(rf"""^{space}|{edge}{space}|{space}{edge}|"|'[-=+@]""").any()


def _trim(grid: pl.DataFrame) -> pl.DataFrame:
    # An apostrophe before = + - or @ is the guard that write_csv, like other tools, puts there.
    trimmed = pl.all().str.strip_chars().str.replace(r"(?s)^'([-=+@](.*[^'])?)$", "$1")
    return grid.select(trimmed.replace("", None))


def _check_widths(grid: pl.DataFrame, widths: pl.Series, layout: Layout) -> list[Finding]:
    """Refuse rows with cells beyond the header, and report those that end early."""
    expected = widths[layout.header] if layout.header is not None else widths[layout.rows].mode().sort()[0]
    beyond = [grid[name][layout.rows].is_not_null() for name in grid.columns[expected:]]
    if beyond and (long := layout.rows.filter(pl.select(pl.any_horizontal(beyond)).to_series())).len():
        raise InputError(
            f"Row {long[0] + 1} of the file has {widths[long[0]]} cells, where {expected} are expected. "
            "Put quotes around cells that hold the separator, or name every column."
        )
    needed = grid.columns.index(list(layout.names)[-1]) + 1
    short = layout.rows.filter(widths[layout.rows] < needed)
    if short.is_empty():
        return []
    message = (
        f"Fewer than {needed} cells in {counted(len(short), 'row')}, first in row {short[0] + 1} "
        "of the file. Their last columns were taken as blank: check that no cell has moved left."
    )
    return [Finding("short_rows", None, message)]


def _note_separator(separator: str, frame: pl.DataFrame) -> list[Finding]:
    if separator == "," or frame.width == 1:
        return []
    return [Finding("separator", None, f"Cells are separated by {_SEPARATORS[separator]}.")]
