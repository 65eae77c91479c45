"""Where the table is in a grid of text, among titles, gaps, totals and notes."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import counted
from prudent.tables.files.footer import trim_footer
from prudent.tables.files.header import find_header, is_units_row, may_be_data
from prudent.tables.files.rows import excerpt, filled_cells, kind_of, left_out

_TOP_ROWS = 100


@dataclass(frozen=True)
class Layout:
    """The grid's row that holds the header, its rows that hold data, and the names of its columns."""

    header: int | None
    rows: pl.Series
    names: dict[str, str]
    findings: tuple[Finding, ...]

    def cut(self, grid: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({name: _take(grid[column], self.rows) for column, name in self.names.items()})


def find_layout(grid: pl.DataFrame) -> Layout:
    """Lay out a grid of trimmed Strings. Whatever is left out gets a finding."""
    filled = _filled_rows(grid)
    if filled.is_empty():
        raise InputError("It is empty.")
    findings: list[Finding] = []
    header, rows = _split_at_header(grid, filled, findings)
    rows = _drop_repeated_headers(grid, rows, header, findings)
    if rows.is_empty():
        raise InputError("It has a header, but no rows.")
    rows = trim_footer(grid, rows, findings)
    names = _name_columns(grid, rows, header, findings)
    if len(names) == 1:
        rows = _with_blank_cells(rows, filled, header)
    elif n_empty := rows[-1] - rows[0] + 1 - int(filled.is_between(rows[0], rows[-1]).sum()):
        findings.append(Finding("empty_rows", None, f"Left out {counted(n_empty, 'empty row')}."))
    return Layout(header, rows, names, tuple(findings))


def _take(column: pl.Series, rows: pl.Series) -> pl.Series:
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    return column.slice(rows[0], len(rows)) if unbroken else column.gather(rows)


def _filled_rows(grid: pl.DataFrame) -> pl.Series:
    if grid.is_empty():
        return pl.Series(dtype=pl.UInt32)
    return grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()


def _split_at_header(
    grid: pl.DataFrame, filled: pl.Series, findings: list[Finding]
) -> tuple[int | None, pl.Series]:
    """The header's row, if there is one, and the filled rows from the first that holds data."""
    positions = filled.head(_TOP_ROWS)
    top = grid[positions].rows()
    start, has_header = find_header(top, positions.to_list())
    if start:
        message = f"Left out {counted(start, 'row')} above the table, starting with {excerpt(top[0])}."
        findings.append(Finding("title", None, message))
    if not has_header:
        message = "The first row looks like data, not a header, so columns are named column_1, column_2..."
        findings.append(Finding("no_header", None, message))
        return None, filled[start:]
    below = start + 1
    has_no_words = all(kind_of(name) != "word" for name in filled_cells(top[start]))
    if has_no_words or may_be_data(top[start], [row for row in top[below:] if row != top[start]]):
        message = f"Took {excerpt(top[start])} for column names. If it is data, add a header above it."
        findings.append(Finding("doubtful_header", None, message))
    if below < len(top) and is_units_row(top[below], top[below + 1 :]):
        findings.append(left_out("units", "units", filled[below], top[below]))
        below += 1
    return filled[start], filled[below:]


def _drop_repeated_headers(
    grid: pl.DataFrame, rows: pl.Series, header: int | None, findings: list[Finding]
) -> pl.Series:
    """Files that were joined, or printed in pages, repeat their header."""
    if header is None or grid.width == 1:
        return rows
    repeats = rows
    for column, name in zip(grid.iter_columns(), grid.row(header), strict=True):
        repeats = repeats.filter(column.gather(repeats).eq_missing(name))
        if repeats.is_empty():
            return rows
    findings.append(Finding("repeated_header", None, f"Left out {counted(len(repeats), 'repeated header')}."))
    return rows.filter(~rows.is_in(repeats.implode()))


def _with_blank_cells(rows: pl.Series, filled: pl.Series, header: int | None) -> pl.Series:
    """In a table of one column, an empty row is a blank cell."""
    span = pl.int_range(rows[0] if header is None else header + 1, rows[-1] + 1, dtype=pl.UInt32, eager=True)
    return span.filter(span.is_in(rows.implode()) | ~span.is_in(filled.implode()))


def _name_columns(
    grid: pl.DataFrame, rows: pl.Series, header: int | None, findings: list[Finding]
) -> dict[str, str]:
    """The table's name for each column of the grid that has a header or a value."""
    written = (None,) * grid.width if header is None else grid.row(header)
    kept = {
        column: name
        for column, name in zip(grid.columns, written, strict=True)
        if name is not None or _take(grid[column], rows).count()
    }
    names, renamings = unique_names(list(kept.values()))
    if header is not None:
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
