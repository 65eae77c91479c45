"""Baskets from a file of any format."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from prudent.associations import lines
from prudent.associations.baskets import Baskets
from prudent.associations.frames import from_list_column, from_table, needed_columns
from prudent.associations.hints import Hints
from prudent.associations.pieces import pieces_of, table_from
from prudent.associations.shape import SAMPLE_ROWS, is_table
from prudent.core.findings import Finding
from prudent.tables.files.contents import decode
from prudent.tables.files.reading import cells_in, is_delimited, is_parquet, is_workbook
from prudent.tables.files.rows import Row
from prudent.tables.files.workbook import read_grid
from prudent.tables.sources import as_table


def from_file(path: Path, hints: Hints, sheet: str | int | None, encoding: str | None) -> Baskets:
    pieces = pieces_of(path)
    first = next(pieces)
    if is_workbook(first):
        grid = read_grid(first, sheet)
        if not _is_table(grid.head(SAMPLE_ROWS).rows(), hints):
            return lines.from_rows(grid.fill_null("").iter_rows())
    elif not is_parquet(first):
        findings: set[Finding] = set()
        texts = _decoded(chain([first], pieces), encoding, findings)
        if is_delimited(start := next(texts)):
            return _from_text(start, texts, hints).noting(findings)
    cells = cells_in(b"".join([first, *pieces]), sheet, encoding)
    return from_list_column(cells.frame, hints) or from_table(as_table(cells), hints, is_file=True)


def _decoded(pieces: Iterator[bytes], encoding: str | None, findings: set[Finding]) -> Iterator[str]:
    for piece in pieces:
        text, about_encoding = decode(piece, encoding)
        findings.update(about_encoding)
        yield text


def _from_text(start: str, later: Iterator[str], hints: Hints) -> Baskets:
    declared = re.match(r'"?sep=([\t;|,])"?\n', start)  # Excel's own hint.
    body = start[declared.end() :] if declared else start
    if hints.separator is None and not hints.mean_table and lines.is_wrapped(body):
        start = body = lines.unwrapped(body)
        later = map(lines.unwrapped, later)
    found = declared[1] if declared else lines.find_separator(body)
    separator = hints.separator or found
    if not _is_table(lines.first_rows(body, separator), hints):
        return lines.from_texts(chain([body], later), separator)
    texts: Iterator[str] = chain([start], later)
    if separator == found == " ":
        texts = map(lines.with_tabs, texts)
    return from_table(table_from(texts, lambda table: needed_columns(table, hints)), hints, is_file=True)


def _is_table(sample: Sequence[Row], hints: Hints) -> bool:
    return hints.mean_table or (hints.layout is None and is_table(sample))
