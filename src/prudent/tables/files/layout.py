"""Where the table is in a grid of text, among titles, gaps, totals and notes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import counted
from prudent.tables.files.footer import TAIL_ROWS, looks_like_totals, note_possible_totals, trim_footer
from prudent.tables.files.header import find_header, is_units_row, may_be_data
from prudent.tables.files.pieces import Piece, Pieces
from prudent.tables.files.rows import Row, excerpt, filled_cells, kind_of, left_out

_TOP_ROWS = 100
_NO_END = 2**62


@dataclass(frozen=True)
class Layout:
    """The grid's row that holds the header, and its `heading`; the span of its data; its columns' names."""

    header: int | None
    heading: Row | None
    first: int
    stop: int = _NO_END
    names: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    def filled_rows(self, piece: Piece) -> pl.Series:
        """The piece's rows that hold data."""
        rows = piece.filled.filter(
            piece.filled.is_between(self.first - piece.start, self.stop - 1 - piece.start)
        )
        repeats = self.repeated_headers(piece.grid, rows)
        return rows.filter(~rows.is_in(repeats.implode())) if len(repeats) else rows

    def rows(self, piece: Piece) -> pl.Series:
        """The piece's rows of the table. In a table of one column, an empty row is a blank cell."""
        rows = self.filled_rows(piece)
        if len(self.names) > 1:
            return rows
        first = self.first if self.header is None else self.header + 1
        ends = max(0, first - piece.start), min(piece.grid.height, self.stop - piece.start)
        span = pl.int_range(ends[0], max(ends), eager=True)
        return span.filter(span.is_in(rows.implode()) | ~span.is_in(piece.filled.implode()))

    def cut(self, piece: Piece) -> pl.DataFrame:
        rows = self.rows(piece)
        return pl.DataFrame({name: _take(piece.grid[column], rows) for column, name in self.names.items()})

    def repeated_headers(self, grid: pl.DataFrame, rows: pl.Series) -> pl.Series:
        """Files that were joined, or printed in pages, repeat their header."""
        if self.heading is None or grid.width == 1:
            return rows.clear()
        for column, name in zip(grid.iter_columns(), self.heading, strict=True):
            if (rows := rows.filter(_take(column, rows).eq_missing(name))).is_empty():
                break
        return rows


def find_layout(pieces: Pieces) -> Layout:
    """Lay out a grid of trimmed Strings. Whatever is left out gets a finding."""
    findings: list[Finding] = []
    top, positions = _gather((piece, piece.filled.head(_TOP_ROWS)) for piece in pieces)
    if not positions:
        raise InputError("It is empty.")
    open_ended = _split_at_header(top.rows()[:_TOP_ROWS], positions[:_TOP_ROWS], findings)
    tail, positions = _gather(
        (piece, open_ended.filled_rows(piece).tail(TAIL_ROWS)) for piece in reversed(pieces)
    )
    if not positions:
        raise InputError("It has a header, but no rows.")

    def above_tail() -> Iterator[pl.DataFrame]:
        return (piece.grid[replace(open_ended, stop=positions[0]).filled_rows(piece)] for piece in pieces)

    n_kept, about_footer = trim_footer(tail, positions, above_tail)
    layout = replace(open_ended, stop=positions[n_kept - 1] + 1)
    census = _Census(layout, tail.columns)
    for piece in pieces:
        census.add(piece)
    if census.n_repeats:
        findings.append(
            Finding("repeated_header", None, f"Left out {counted(census.n_repeats, 'repeated header')}.")
        )
    findings += about_footer + note_possible_totals(census.first_suspect, census.n_suspects, census.n_rows)
    names = _name_columns(tail.columns, layout.heading, census.empty_columns, findings)
    if len(names) > 1 and (n_empty := layout.stop - census.first_row - census.n_filled):
        findings.append(Finding("empty_rows", None, f"Left out {counted(n_empty, 'empty row')}."))
    return replace(layout, names=names, findings=tuple(findings))


class _Census:
    """What only the whole of the table can show."""

    def __init__(self, layout: Layout, columns: list[str]) -> None:
        self._layout, self._labels = layout, ""
        headings = zip(columns, layout.heading or [None] * len(columns), strict=True)
        self.empty_columns = {column for column, name in headings if name is None}
        self.n_rows = self.n_filled = self.n_repeats = self.n_suspects = 0
        self.first_row = _NO_END
        self.first_suspect: tuple[int, Row] | None = None

    def add(self, piece: Piece) -> None:
        layout, grid, filled, rows = self._layout, piece.grid, piece.filled, self._layout.filled_rows(piece)
        self.n_repeats += len(
            layout.repeated_headers(grid, filled.filter(filled >= layout.first - piece.start))
        )
        if len(rows):
            self.first_row = min(self.first_row, piece.start + rows[0])
        self.n_filled += int((filled + piece.start).is_between(self.first_row, layout.stop - 1).sum())
        self.n_rows += len(rows)
        self.empty_columns = {name for name in self.empty_columns if not _take(grid[name], rows).count()}
        self._labels = self._labels or next((column.name for column in grid if column.count()), "")
        if len(rows) and len(suspects := rows.filter(looks_like_totals(_take(grid[self._labels], rows)))):
            self.first_suspect = self.first_suspect or (piece.start + suspects[0], grid.row(suspects[0]))
            self.n_suspects += len(suspects)


def _take(column: pl.Series, rows: pl.Series) -> pl.Series:
    unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return column.slice(rows[0], len(rows)) if unbroken else column.gather(rows)


def _gather(wanted: Iterable[tuple[Piece, pl.Series]]) -> tuple[pl.DataFrame, list[int]]:
    """Rows from one piece after another until there are enough, in the grid's order; and their positions."""
    found: dict[int, tuple[pl.DataFrame, list[int]]] = {}
    for piece, rows in wanted:
        found[piece.start] = piece.grid[rows], (rows + piece.start).to_list()
        if sum(len(positions) for _, positions in found.values()) >= max(_TOP_ROWS, TAIL_ROWS):
            break
    frames, positions = zip(*(found[start] for start in sorted(found)), strict=True)
    return pl.concat(frames), [position for some in positions for position in some]


def _split_at_header(top: Sequence[Row], positions: list[int], findings: list[Finding]) -> Layout:
    """The header, if there is one, and where the data start."""
    start, has_header = find_header(top, positions)
    if start:
        message = f"Left out {counted(start, 'row')} above the table, starting with {excerpt(top[0])}."
        findings.append(Finding("title", None, message))
    if not has_header:
        message = "The first row looks like data, not a header, so columns are named column_1, column_2..."
        findings.append(Finding("no_header", None, message))
        return Layout(None, None, positions[start])
    last = start
    has_no_words = all(kind_of(name) != "word" for name in filled_cells(top[start]))
    if has_no_words or may_be_data(top[start], [row for row in top[start + 1 :] if row != top[start]]):
        message = f"Took {excerpt(top[start])} for column names. If it is data, add a header above it."
        findings.append(Finding("doubtful_header", None, message))
    if start + 1 < len(top) and is_units_row(top[start + 1], top[start + 2 :]):
        last += 1
        findings.append(left_out("units", "units", positions[last], top[last]))
    return Layout(positions[start], top[start], positions[last] + 1)


def _name_columns(
    columns: list[str], heading: Row | None, empty: set[str], findings: list[Finding]
) -> dict[str, str]:
    """The table's name for each column of the grid that has a header or a value."""
    written = zip(columns, heading or [None] * len(columns), strict=True)
    kept = {column: name for column, name in written if column not in empty}
    names, renamings = unique_names(list(kept.values()))
    if heading is not None:
        findings.extend(renamings)
    return dict(zip(kept, names, strict=True))


def unique_names(written: Sequence[str | None]) -> tuple[list[str], list[Finding]]:
    """A name of its own for each column, and a finding for each that had none."""
    wanted = [" ".join(name.splitlines()) if name else None for name in written]
    reserved, names, findings = set(wanted), dict[str, None](), []
    for position, name in enumerate(wanted, start=1):
        unique = base = name or f"column_{position}"
        copy = 1
        while unique in names or (unique != name and unique in reserved):
            copy += 1
            unique = f"{base}_{copy}"
        names[unique] = None
        if unique != name:
            reason = f"repeats the name {name!r}" if name else "has no name"
            findings.append(Finding("renamed", unique, f"Column {position} {reason}: it is now {unique!r}."))
    return list(names), findings
