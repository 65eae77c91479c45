"""Baskets from whatever people have them in."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import polars as pl
from scipy import sparse

from prudent.associations import lines
from prudent.associations.baskets import Baskets, Item, Layout, named
from prudent.associations.columns import Column, find_column, require_column
from prudent.associations.listed_form import are_places, find_lists, from_places
from prudent.associations.lists import from_lists, from_matrix
from prudent.associations.long_form import find_roles, from_long
from prudent.associations.shape import SAMPLE_ROWS, is_table
from prudent.associations.wide_form import from_wide, is_one_hot
from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.tables.files.contents import decode, read_bytes
from prudent.tables.files.delimited import read_delimited
from prudent.tables.files.reading import blaming, cells_in, is_delimited, is_parquet, is_workbook
from prudent.tables.files.workbook import read_grid
from prudent.tables.levels import LevelFinder
from prudent.tables.series import library_of
from prudent.tables.sources import Table, as_table
from prudent.tables.text.numbers import check_decimal

_GRID_ROWS = 30
_PLACEHOLDERS = {"none", "null", "nan", "na", "n/a", "?", "-"}


class _Hints(NamedTuple):
    layout: Layout | None
    basket: list[Any]
    item: str | None
    separator: str | None
    ignore: list[Any]  # A table's reader takes out those that name its columns.
    decimal: str | None

    @property
    def mean_table(self) -> bool:
        return self.layout not in (None, "lines") or bool(self.basket) or self.item is not None


def read_baskets(
    source: Any,
    layout: Layout | None = None,
    *,
    basket: str | Sequence[str] | None = None,
    item: str | None = None,
    separator: str | None = None,
    ignore: Item | Iterable[Item] = (),
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Baskets:
    """Read baskets from a file, a frame, a matrix or a list of lists. The result says how they were read.

    The `layout` is recognised: "lines" has a basket on each line, its items split by `separator`; "long" has
    a row for each `item` of each `basket`, which name columns; "one-hot" has a column for each item; and
    "categories" makes each cell an item, `column=value`. Where that is unclear, an InputError names the
    option that settles it. `ignore` leaves out columns or items.

    >>> import polars, prudent
    >>> sales = polars.DataFrame({"order": [1, 1, 2], "item": ["tea", "milk", "bread"], "price": [3, 1, 2]})
    >>> prudent.read_baskets(sales)
    2 baskets of 3 items
    - Layout 'long': rows that share 'order' are a basket, of 'item'.
    """
    hints = _Hints(layout, _listed(basket), item, separator, _listed(ignore), decimal)
    _check(hints)
    if isinstance(source, str | os.PathLike):
        with blaming(source):
            baskets = _from_file(read_bytes(Path(source).expanduser()), hints, sheet, encoding)
    else:
        baskets = _from_object(source, hints)
    if not len(baskets):
        raise InputError("There are no baskets.")
    baskets = _without(baskets, hints.ignore)
    return baskets.noting(new for new in _oddities(baskets) if new not in baskets.findings)


def as_baskets(source: Any) -> Baskets:
    if isinstance(source, Baskets):
        return source
    return from_lists(source) if _are_lists(source) and not _is_grid(source) else read_baskets(source)


def _listed(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _check(hints: _Hints) -> None:
    check_decimal(hints.decimal)
    if hints.layout not in (None, *get_args(Layout)):
        raise InputError(f"layout (--layout) must be one of {named(get_args(Layout))}, not {hints.layout!r}.")
    mark = hints.separator
    if mark is not None and not (isinstance(mark, str) and re.fullmatch(r"[\t !#-~]", mark)):
        raise InputError(f"separator (--separator) must be one character, such as ',' or ' ', not {mark!r}.")
    if hints.layout in ("one-hot", "categories") and (hints.basket or hints.item is not None):
        raise InputError(
            f"basket and item name the columns of the layout 'long', so can't go with {hints.layout!r}."
        )


def _from_file(data: bytes, hints: _Hints, sheet: str | int | None, encoding: str | None) -> Baskets:
    if is_workbook(data):
        grid = read_grid(data, sheet)
        if not _is_table(grid.head(SAMPLE_ROWS).rows(), hints):
            return lines.from_rows(
                grid.fill_null("").iter_rows(), "a basket in each row, an item in each cell"
            )
    if is_workbook(data) or is_parquet(data):
        return _from_cells(cells_in(data, sheet, encoding), hints)
    text, about_encoding = decode(data, encoding)
    if not is_delimited(text):
        return _from_cells(cells_in(data, sheet, encoding), hints)
    del data
    separator = hints.separator
    if declared := re.match(r'"?sep=([\t;|,])"?\n', text):  # Excel's own hint.
        separator, text = separator or declared[1], text[declared.end() :]
    if separator is None and not hints.mean_table:
        text = lines.unwrapped(text)
    separator = separator or lines.find_separator(text)
    if not _is_table(lines.first_rows(text, separator), hints):
        return lines.from_text(text, separator).noting(about_encoding)
    if lines.find_separator(text) == separator == " ":
        text = lines.with_tabs(text)
    cells = read_delimited(text)
    del text
    return _from_cells(cells, hints).noting(about_encoding)


def _is_table(sample: Sequence[Any], hints: _Hints) -> bool:
    return hints.mean_table or (hints.layout is None and is_table(sample))


def _from_cells(cells: Any, hints: _Hints) -> Baskets:
    baskets = _from_list_column(cells.frame, hints) or _from_table(as_table(cells), hints, is_file=True)
    return baskets.noting(cells.findings)


def _from_object(source: Any, hints: _Hints) -> Baskets:
    if isinstance(source, Baskets):
        return source
    if sparse.issparse(source):
        return from_matrix(source)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if hasattr(source, "columns"):
        return _from_list_column(source, hints) or _from_table(as_table(source), hints)
    if (
        isinstance(source, bytes)
        or not isinstance(source, Iterable)
        or getattr(source, "ndim", 1) not in (1, 2)
    ):
        raise InputError(
            f"Baskets must be a path, a frame, a matrix or a list of lists, not {repr(source)[:40]}."
        )
    if not hints.mean_table:
        source = _as_lists(source) if not isinstance(source, np.ndarray) or source.ndim == 1 else source
    if hints.mean_table or (hints.layout is None and _is_grid(source)):
        return _from_table(as_table(source), hints)
    return from_lists(source).read_as("lines", "each list is a basket")


def _as_lists(source: Any) -> list[Any]:
    if isinstance(source, Mapping):  # From each basket's name to its items.
        return list(source.values())
    return list(
        source.to_pylist()
        if library_of(source) == "pyarrow"
        else source.to_list()
        if hasattr(source, "to_list")
        else source
    )


def _are_lists(source: Any) -> bool:
    return isinstance(source, list | tuple)


def _is_grid(rows: Any) -> bool:
    """Whether rows of one length are flags or quantities. Baskets of numbered items seldom repeat a 0."""
    if isinstance(rows, np.ndarray):
        return rows.dtype.kind == "b" or _is_grid(rows[:_GRID_ROWS].tolist())
    if not rows or not _are_lists(rows[0]) or isinstance(next(iter(rows[0]), ""), str):
        return False
    sample = rows[:_GRID_ROWS]
    if not all(_are_lists(row) and len(row) == len(rows[0]) for row in sample):
        return False
    cells = [cell for row in sample for cell in row]
    if not all(issubclass(kind, int | float | np.number | np.bool_) for kind in set(map(type, cells))):
        return False
    are_flags = set(cells) <= {0, 1} and any(len(set(row)) < len(row) for row in sample)
    return are_flags or cells.count(0) > len(sample)


def _from_list_column(frame: Any, hints: _Hints) -> Baskets | None:
    """The baskets of a frame whose cells in one column are lists."""
    if hints.layout not in (None, "lines") or not len(frame):
        return None
    names = [name for name in getattr(frame, "column_names", frame.columns) if hints.item in (None, name)]
    kinds = list, tuple, set, frozenset, np.ndarray
    holders = [
        name for name in names if library_of(frame) != "pandas" or getattr(frame[name], "dtype", 0) == "O"
    ]
    holders = [
        name for name in holders if any(isinstance(cell, kinds) for cell in _as_lists(frame[name][:5]))
    ]
    if len(holders) > 1:
        raise InputError(
            f"The columns {named(holders)} all hold lists. Name the baskets' with item (--item)."
        )
    if not holders:
        return None
    return from_lists(_as_lists(frame[holders[0]])).read_as(
        "lines", f"each list in {holders[0]!r} is a basket"
    )


def _from_table(table: Table, hints: _Hints, is_file: bool = False) -> Baskets:
    columns = [Column(table, position, hints.decimal) for position in range(table.n_columns)]
    basket = [require_column(columns, name) for name in hints.basket]
    item = None if hints.item is None else require_column(columns, hints.item)
    for name in list(hints.ignore):
        if (ignored := find_column(columns, name)) is not None:
            columns.remove(ignored)
            hints.ignore.remove(name)
    if not table.n_rows or not columns:
        raise InputError("There are no baskets: the table has no rows or no columns.")
    layout = hints.layout
    is_open = layout is None and not hints.mean_table
    if is_open and is_one_hot(columns):
        layout, is_open = "one-hot", False
    baskets = None
    if layout in (None, "lines") and not basket:
        baskets = find_lists(columns, item, hints.separator if item else None)
    if baskets is None and (layout == "lines" or (is_open and not is_file and are_places(columns))):
        baskets = from_places(columns)
    if (
        baskets is None
        and layout in (None, "long")
        and (roles := find_roles(columns, basket, item, hints.mean_table))
    ):
        baskets = from_long(columns, roles)
    if baskets is None:
        return from_wide(columns, as_flags=layout == "one-hot", merges_spellings=is_file)
    has_names = not all(isinstance(name, int) for name in baskets.items[:1])
    return baskets.with_spellings_merged() if is_file and has_names else baskets


def _without(baskets: Baskets, names: list[Any]) -> Baskets:
    if not names:
        return baskets
    known = [str(item) for item in baskets.items]
    find, unwanted = LevelFinder(known), np.zeros(len(known), bool)
    for name in map(str, names):
        if (code := find(name)) < 0:
            raise InputError(f"There is no column or item {name!r} to ignore.{did_you_mean(name, known)}")
        unwanted[code] = True
    return baskets.without(unwanted)


def _oddities(baskets: Baskets) -> Iterable[Finding]:
    if everywhere := [baskets.items[code] for code in np.flatnonzero(baskets.counts == len(baskets))]:
        yield Finding(
            "in_every_basket", None, f"In every basket, so in no significant rule: {named(everywhere)}."
        )
    if blanks := [item for item in baskets.items if str(item).casefold() in _PLACEHOLDERS]:
        message = (
            f"Took {named(blanks)} for an item. If it means nothing, leave it out with ignore (--ignore)."
        )
        yield Finding("placeholder", None, message)
