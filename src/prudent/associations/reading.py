"""Baskets from whatever people have them in."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from prudent.associations.baskets import Baskets, Item, Layout, named
from prudent.associations.files import from_file
from prudent.associations.frames import from_list_column, from_table
from prudent.associations.headings import role_of
from prudent.associations.hints import Hints
from prudent.associations.lists import as_lists, from_lists, from_matrix
from prudent.associations.shape import SAMPLE_ROWS, is_grouped, unclear
from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.tables.files.reading import blaming
from prudent.tables.levels import LevelFinder
from prudent.tables.sources import as_table

_GRID_ROWS = 30
_FEWEST_ORDERS = 10
_PLACEHOLDERS = {"none", "null", "nan", "na", "n/a", "?", "-"}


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
    hints = Hints(layout, _listed(basket), item, separator, _listed(ignore), decimal)
    if isinstance(source, str | os.PathLike):
        with blaming(source):
            baskets = from_file(Path(source).expanduser(), hints, sheet, encoding)
    else:
        baskets = _from_object(source, hints)
    if not len(baskets):
        raise InputError("There are no baskets.")
    baskets = _without(baskets, hints.ignore)
    return baskets.noting(new for new in _oddities(baskets) if new not in baskets.findings)


def as_baskets(source: Any) -> Baskets:
    if isinstance(source, Baskets):
        return source
    is_plain = _are_lists(source) and not _are_table_rows(source)
    return from_lists(source) if is_plain else read_baskets(source)


def _listed(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _from_object(source: Any, hints: Hints) -> Baskets:
    if isinstance(source, Baskets):
        return source
    if sparse.issparse(source):
        return from_matrix(source)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, Mapping) and any(role_of(str(name)) for name in source):  # Columns, by their names.
        return from_table(as_table(source), hints)
    if hasattr(source, "columns"):
        return from_list_column(source, hints) or from_table(as_table(source), hints)
    n_dimensions = getattr(source, "ndim", 1)
    if isinstance(source, bytes) or not isinstance(source, Iterable) or n_dimensions not in (1, 2):
        raise InputError(f"Baskets must be a path, a frame, a matrix or lists, not {repr(source)[:40]}.")
    if n_dimensions == 1 and not hints.mean_table:
        source = as_lists(source)
    if hints.mean_table or (hints.layout is None and _are_table_rows(source)):
        return from_table(as_table(source), hints)
    return from_lists(source).read_as("lines", "each list is a basket")


def _are_lists(source: Any) -> bool:
    return isinstance(source, list | tuple)


def _are_table_rows(rows: Any) -> bool:
    return _is_grid(rows) or _are_records(rows) or _are_purchases(rows)


def _are_purchases(rows: Any) -> bool:
    """Whether rows are (order, item), as a database gives them: of one length, and in runs by a number."""
    sample = rows[:SAMPLE_ROWS]
    if not all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == len(sample[0]) > 1 for row in sample
    ):
        return False
    orders = [str(row[0]) for row in sample]
    if not (is_grouped(orders) and all(order[-1:].isdigit() for order in orders)):
        return False
    if len({str(row[:2]) for row in sample}) < 0.75 * len(sample):  # The same baskets, again and again.
        return False
    if all(isinstance(row[0], int) and isinstance(row[1], str) for row in sample):
        return True
    if len(set(orders)) < _FEWEST_ORDERS:
        return False
    doubt = "each row may be a basket, or a basket's number and one item"
    raise unclear(doubt, "read_baskets(rows, 'lines')", "read_baskets(rows, 'long')")


def _are_records(rows: Any) -> bool:
    """Whether rows are dictionaries from column to cell, and not from item to quantity."""
    is_mapping = len(rows) > 0 and isinstance(rows[0], Mapping)
    return is_mapping and any(isinstance(cell, str | list) for cell in rows[0].values())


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
