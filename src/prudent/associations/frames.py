"""Baskets from a table, in whichever layout it has."""

from typing import Any

import numpy as np

from prudent.associations.baskets import Baskets, named
from prudent.associations.columns import Column, find_column, names_in, require_column
from prudent.associations.hints import Hints
from prudent.associations.listed_form import (
    are_places,
    check_cells_are_items,
    find_lists,
    from_places,
    with_cells_split,
)
from prudent.associations.lists import as_lists, from_lists
from prudent.associations.long_form import find_roles, from_long, named_as_items
from prudent.associations.returns import column_of_returns
from prudent.associations.wide_form import from_wide, is_one_hot
from prudent.core.errors import InputError
from prudent.tables.series import library_of
from prudent.tables.sources import Table


def from_table(table: Table, hints: Hints, is_file: bool = False) -> Baskets:
    columns = _columns_of(table, hints)
    basket = [require_column(columns, name) for name in hints.basket]
    item = None if hints.item is None else require_column(columns, hints.item)
    if item is not None and item in basket:
        raise InputError(f"{item.name!r} can't be both basket (--basket) and item (--item).")
    for name in list(hints.ignore):
        if (ignored := find_column(columns, name)) is not None:
            columns.remove(ignored)
            hints.ignore.remove(name)
    if not table.n_rows or not columns:
        raise InputError("There are no baskets: the table has no rows or no columns.")

    as_flags = hints.layout == "one-hot" or (hints.leave_layout_open and is_one_hot(columns))
    is_wide = as_flags or hints.layout == "categories"
    if is_wide or (baskets := _from_named_items(columns, basket, item, hints, is_file)) is None:
        baskets = from_wide(columns, as_flags, merges_spellings=is_file)
    elif is_file and not any(isinstance(name, int) for name in baskets.items[:1]):
        baskets = baskets.with_spellings_merged()
    return baskets.noting(table.findings)


def _from_named_items(
    columns: list[Column], basket: list[Column], item: Column | None, hints: Hints, is_file: bool
) -> Baskets | None:
    """The layouts in which a cell, and not its column, names an item."""
    may_be_lists = hints.layout != "long" and not basket
    if may_be_lists and (listed := find_lists(columns, item, hints.separator if item else None)):
        return listed
    if hints.layout == "lines" or (hints.leave_layout_open and not is_file and are_places(columns)):
        return from_places(columns)
    roles = find_roles(columns, basket, item, hints.mean_table)
    if roles is None:
        return None
    baskets = from_long(columns, roles)
    if item and hints.separator:
        return with_cells_split(baskets, hints.separator)
    if hints.layout is None:
        check_cells_are_items(roles.item)
    return baskets


def needed_columns(start: Table, hints: Hints) -> list[str]:
    """The columns worth holding, going by a table's start. In long form, most are not."""
    columns = _columns_of(start, hints)
    has_item = hints.item is not None or named_as_items(columns)
    has_key = hints.basket or any(column.role == "basket" and column.repeats for column in columns)
    if not (has_item and has_key and hints.layout in (None, "long")) or is_one_hot(columns):
        return names_in(columns)
    ignored = [find_column(columns, name) for name in hints.ignore]
    asked = [find_column(columns, name) for name in (*hints.basket, hints.item)]
    asked += [*ignored, column_of_returns([column for column in columns if column not in ignored])]
    return names_in(column for column in columns if column.role or column.kind == "date" or column in asked)


def _columns_of(table: Table, hints: Hints) -> list[Column]:
    return [Column(table, position, hints.decimal) for position in range(table.n_columns)]


def from_list_column(frame: Any, hints: Hints) -> Baskets | None:
    """The baskets of a frame whose cells in one column are lists."""
    if hints.layout not in (None, "lines") or not len(frame):
        return None
    names = getattr(frame, "column_names", frame.columns)
    holders = [name for name in names if hints.item in (None, name) and _holds_lists(frame[name])]
    if len(holders) > 1:
        raise InputError(f"The columns {named(holders)} all hold lists. Name one with item (--item).")
    if not holders:
        return None
    return from_lists(as_lists(frame[holders[0]])).read_as(
        "lines", f"each list in {holders[0]!r} is a basket"
    )


def _holds_lists(cells: Any) -> bool:
    if library_of(cells) == "pandas" and (cells.ndim > 1 or cells.dtype.kind != "O"):
        return False
    return any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in as_lists(cells[:20]))
