"""Tables whose rows list their items: all in one cell, or one in each cell."""

from collections import Counter
from collections.abc import Sequence

from prudent.associations.baskets import Baskets
from prudent.associations.columns import Column, names_in, rows_of, with_role
from prudent.associations.headings import are_numbered
from prudent.associations.lines import find_separator, items_in, separated_by
from prudent.associations.lists import from_lists
from prudent.associations.shape import is_table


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
