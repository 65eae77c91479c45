"""Reading a large text file a piece at a time, so that its text is never all in memory."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, AnyStr

import numpy as np
import polars as pl

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.contents import read_bytes
from prudent.tables.files.delimited import read_delimited
from prudent.tables.raw import Coded, Strings
from prudent.tables.sources import Table, as_table

PIECE_BYTES = 2**23
_TOP_CHARACTERS = 2**17
_MOST_LINES_IN_QUOTES = 1000
_POSITION = re.compile(r"\b((?:[Rr]ow|[Ll]ine) )(\d+)")


def pieces_of(path: Path) -> Iterator[bytes]:
    """The file's bytes, unpacked: whole lines at a time if it is large, plain text, and otherwise all."""
    with _opened(path) as stream:
        if not _can_be_cut(stream):
            yield stream.read()
        while piece := _whole_lines(stream, PIECE_BYTES, b'"'):
            yield piece


def _opened(path: Path) -> IO[bytes]:
    with suppress(OSError):  # read_bytes says what is wrong.
        if path.is_file():
            with path.open("rb") as file:
                if _can_be_cut(file):
                    return path.open("rb")
    return io.BytesIO(read_bytes(path))


def _can_be_cut(stream: IO[bytes]) -> bool:
    """Packed and binary files have zero bytes, and so has text in which a line break is not one byte."""
    start = stream.read(PIECE_BYTES + 1)
    stream.seek(0)
    return len(start) > PIECE_BYTES and b"\0" not in start


def _whole_lines(stream: IO[AnyStr], size: int, quote: AnyStr) -> AnyStr:
    piece = stream.read(size) + stream.readline()
    n_quotes, more = piece.count(quote), list[AnyStr]()
    while n_quotes % 2 and len(more) < _MOST_LINES_IN_QUOTES:
        more.append(stream.readline())
        n_quotes += more[-1].count(quote)
    return piece + piece[:0].join(more)


def shifted(message: str, n_lines: int) -> str:
    """A message about a piece, with rows counted from the start of the file."""
    return _POSITION.sub(lambda found: f"{found[1]}{int(found[2]) + n_lines}", message, count=1)


def table_from(texts: Iterable[str], needed: Callable[[Table], list[str]]) -> Table:
    """The table in some pieces of text. If there are several, only the columns `needed` in the first."""
    texts = iter(texts)
    first = next(texts)
    cells = read_delimited(first)
    if not (later := list(islice(texts, 1))):
        return as_table(cells)
    whole = _CodedTable(needed(as_table(cells)), cells.decimal, cells.findings)
    whole.add(cells.frame)
    # Each piece is read below the file's top, so that it gets the same separator, header and columns.
    top = _whole_lines(io.StringIO(first), _TOP_CHARACTERS, '"')
    n_top, n_lines = read_delimited(top).frame.height, first.count("\n") - top.count("\n")
    for text in (text for source in (later, texts) for text in source):
        try:
            cells = read_delimited(top + text)
        except InputError as error:
            raise InputError(shifted(str(error), n_lines)) from error
        whole.add(cells.frame.slice(n_top))
        whole.note(replace(one, message=shifted(one.message, n_lines)) for one in cells.findings)
        n_lines += text.count("\n")
    return whole


class _CodedTable(Table):
    """Text held as a small number for each cell."""

    def __init__(self, names: list[str], decimal: str | None, findings: tuple[Finding, ...]) -> None:
        self.names, self.n_rows, self.n_columns = tuple(names), 0, len(names)
        self.decimal, self.findings = decimal, findings
        self.code_of: dict[str, dict[str, int]] = {name: {} for name in names}
        self.parts: list[list[Array]] = [[] for _ in names]

    def add(self, frame: pl.DataFrame) -> None:
        for (name, code_of), parts in zip(self.code_of.items(), self.parts, strict=True):
            blanks = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
            coded = Strings(frame.get_column(name, default=blanks)).coded()
            codes = np.array([code_of.setdefault(text, len(code_of)) for text in coded.distinct], np.int64)
            parts.append(coded.spread(codes, -1).astype(np.min_scalar_type(-1 - len(code_of))))
        self.n_rows += frame.height

    def note(self, findings: Iterable[Finding]) -> None:
        said = {finding.kind for finding in self.findings}
        self.findings += tuple(finding for finding in findings if finding.kind not in said)

    def column(self, position: int) -> Coded:
        return Coded(
            np.concatenate(self.parts[position], dtype=np.int32), list([*self.code_of.values()][position])
        )
