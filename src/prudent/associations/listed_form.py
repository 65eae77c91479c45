"""Tables whose rows list their items: all in one cell, or one in each cell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from prudent.associations.baskets import Baskets
from prudent.associations.columns import Column, names_in, rows_of, with_role
from prudent.associations.headings import are_numbered
from prudent.associations.lines import find_separator, items_in, separated_by
from prudent.associations.lists import from_lists
from prudent.associations.shape import is_table, layout_option, unclear
from prudent.core.findings import Finding


def find_lists(columns: Sequence[Column], item: Column | None, separator: str | None) -> Baskets | None:
    """The baskets of a table that has a whole one in a cell of each row: `tea, milk` or `['tea', 'milk']`."""
    keys = with_role(columns, "basket")
    holders = [item] if item else with_role(columns, "item") or (columns[1:] if len(columns) == 2 else [])
    if len(holders) != 1 or any(key.repeats for key in keys if key is not holders[0]):
        return None
    column = holders[0]
    first = column.start.texts()
    mark = separator or find_separator("\n".join(first).replace('"', ""))
    parts = Counter(part for text in first for part in set(items_in(text, mark)))
    is_keyed = bool(keys) or not columns[0].repeats
    may_be_names = mark == " " and not (len(columns) == 2 and keys)  # Such as "whole milk" and "oat milk".
    are_lists = is_keyed and column.kind != "date" and not may_be_names and max(parts.values(), default=0) > 1
    if not (separator or are_lists):
        return None
    lists = [items_in(text, mark) for text in column.coded.texts()] + [[]]
    how = f"a basket in each cell of {column.name!r}, {separated_by(mark)}"
    return from_lists([lists[code] for code in column.coded.codes.tolist()]).read_as("lines", how)


def with_cells_split(baskets: Baskets, mark: str) -> Baskets:
    """For a long table in which a basket has several rows, and a row several items."""
    parts = {cell: items_in(str(cell), mark) for cell in baskets.items}
    split = from_lists([[part for cell in basket for part in parts[cell]] for basket in baskets])
    note = Finding("split_cells", None, f"Took each cell for a list, {separated_by(mark)}.")
    return replace(split, layout=baskets.layout, findings=(*baskets.findings, note))


def check_cells_are_items(column: Column) -> None:
    """Names may hold commas. But lists of every length, made of a few names, are probably not names."""
    cells = column.start.texts()
    mark = find_separator("\n".join(cells).replace('"', ""))
    lists = [items_in(cell, mark) for cell in cells]
    if mark != " " and len(set(map(len, lists))) > 2 and len(set(chain.from_iterable(lists))) < len(cells):
        doubt = f"a cell of {column.name!r} may be one item or a list"
        as_lists = f"item={column.name!r} and separator={mark!r} (--item, --separator)"
        raise unclear(doubt, as_lists, layout_option("long"))


def are_places(columns: Sequence[Column]) -> bool:
    """Whether columns are only the places in a line, as when pandas has read a file of baskets."""
    names = names_in(columns)
    return (
        len(names) > 2
        and are_numbered(names)
        and not is_table([names, *rows_of(one.start for one in columns)])
    )


def from_places(columns: Sequence[Column]) -> Baskets:
    baskets = from_lists(rows_of(column.coded for column in columns))
    return baskets.read_as("lines", "a basket in each row, an item in each cell")
