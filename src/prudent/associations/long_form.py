"""Tables in which one column names the basket and another the item, as a till writes them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prudent.associations.baskets import LEFT_OUT, Baskets, from_pairs, named
from prudent.associations.columns import Column, names_in, with_role
from prudent.associations.lists import as_items
from prudent.associations.returns import column_of_returns, drop_unsold
from prudent.associations.shape import layout_option, unclear
from prudent.core.arrays import Array
from prudent.core.findings import Finding
from prudent.tables.distinct import number_keys
from prudent.tables.files.cells import counted
from prudent.tables.raw import Coded, code_objects

_MANY = 10
_MOST_USUAL_SIZE = 100
_BASKET, _ITEM = "basket (--basket)", "item (--item)"
_TIME_OF_DAY = re.compile(r"[ T]*\d\d?:\d\d.*")


class Roles(NamedTuple):
    basket: list[Column]
    item: Column


def find_roles(
    columns: Sequence[Column], basket: list[Column], item: Column | None, is_sure: bool
) -> Roles | None:
    """The columns that the user left open. None if the table does not look long, unless that `is_sure`."""
    others = [column for column in columns if column not in basket and column is not item]
    items = [item] if item else named_as_items(others)
    others = [column for column in others if column not in items]
    keys = basket or _possible_keys(others, is_sure, has_item=bool(items))
    if is_sure and not keys and len(columns) == 2:
        keys = others[:1]
    is_from_till = items and any(column.role == "quantity" or column.kind == "date" for column in others)
    if not (keys or is_sure or is_from_till):
        return None
    if not basket and len(keys) != 1:
        doubt = f"any of {named(names_in(keys or others))} may say which basket a row is in"
        raise unclear(doubt, f"{_BASKET}, with one column or several", layout_option("categories"))
    if not items:
        others = [column for column in others if column not in keys]
        items = [column for column in others if column.kind == "word"] or others
    is_hinted = is_sure or len(columns) == 2 or keys[0].role == "basket" or (items and items[0].role)
    if len(items) != 1 or not is_hinted:
        which = f"{'one of ' * (len(items) > 1)}{named(names_in(items)) or 'no other column'}"
        doubt = f"rows that share {keys[0].name!r} may be a basket, of {which}"
        raise unclear(doubt, f"{_ITEM} and {_BASKET}", layout_option("categories"))
    if not basket:
        _check_numbered_once(keys[0], [column for column in columns if column not in (*keys, *items)])
    return Roles(basket or keys, items[0])


def named_as_items(columns: Sequence[Column]) -> list[Column]:
    """By their names. Beside a column of words, `Item` may only number the lines of an order."""
    has_words = any(column.kind == "word" and column.role != "basket" for column in columns)
    by_role = with_role(columns, "item"), with_role(columns, "item code")
    names, codes = ([one for one in found if not (has_words and one.counts_lines)] for found in by_role)
    return names or codes


def _possible_keys(columns: Sequence[Column], is_sure: bool, has_item: bool) -> list[Column]:
    """The columns that could number the baskets, going by names first."""

    def is_key(column: Column) -> bool:
        is_varied = column.n_distinct >= _MANY or column.is_grouped or has_item
        return is_sure or (column.repeats and is_varied)

    if by_name := list(filter(is_key, with_role(columns, "basket"))):
        return by_name
    dates = [column for column in columns if column.kind == "date"]
    if customers := list(filter(is_key, with_role(columns, "customer"))):
        return customers + dates  # All that they ever bought, or what they bought on one day?
    if len(columns) + has_item == 2:
        return _keys_of_pair(columns, is_sure or has_item)[:1]
    grouped = [column for column in columns if column.is_grouped and column.n_distinct >= _MANY]
    return grouped if has_item or is_sure else [column for column in grouped if column.kind != "date"]


def _keys_of_pair(columns: Sequence[Column], is_likely: bool) -> list[Column]:
    """In a table of two columns, the one that comes in runs, or else the one with many repeated numbers."""
    if not is_likely:
        columns = [one for one in columns if one.n_distinct > max(2, one.table.n_rows / _MOST_USUAL_SIZE)]
    grouped = [column for column in columns if column.is_grouped]
    numbered = (one for one in columns if all(text[-1:].isdigit() for text in one.start.texts()))
    return grouped or [
        column for column in numbered if _MANY < column.n_distinct < 0.75 * column.table.n_rows
    ]


def _check_numbered_once(key: Column, others: Sequence[Column]) -> None:
    """Receipts may be numbered afresh each day, or in each shop. The number alone would join strangers."""
    scopes = [column for column in others if column.role == "shop" or column.kind == "date"]
    n_runs, n_rows = _count_runs(key.coded.codes), np.count_nonzero(key.coded.codes >= 0)
    if n_runs == key.n_distinct:  # They may have been sorted by number, which the first rows would show.
        splitting = [one for one in scopes if _n_parts(key.start, _by_day(one, one.start)) > 1.5]
    else:
        splitting = [one for one in scopes if _n_parts(key.coded, _by_day(one, one.coded)) > 1.05]
    if_not = f"basket={key.name!r} if not"
    if splitting:
        doubt = f"the same {key.name!r} comes with different {named(names_in(splitting))}"
        both = [*names_in(splitting), key.name]
        flags = " ".join(f"--basket {name!r}" for name in both)
        raise unclear(doubt, f"basket={both} ({flags}) if its numbers start again", if_not)
    if 1.5 * key.n_distinct < n_runs < 0.85 * n_rows and not any(one.kind == "date" for one in scopes):
        doubt = f"the same {key.name!r} comes back in separate runs of rows"
        raise unclear(
            doubt, f"{_BASKET} with a day's or till's column too if its numbers start again", if_not
        )


def _by_day(column: Column, cells: Coded) -> Coded:
    if column.kind != "date":
        return cells
    days = code_objects([_TIME_OF_DAY.sub("", text) for text in cells.texts()])
    return Coded(cells.spread(days.codes, -1), days.distinct)


def _n_parts(key: Coded, scope: Coded) -> float:
    """How many baskets one number stands for, on average, if the scope tells them apart."""
    return _number_baskets([key, scope])[1] / max(1, len(key.distinct))


def _count_runs(owners: Array) -> int:
    return int(np.count_nonzero(np.diff(owners[owners >= 0], prepend=-1)))


def _number_baskets(keys: Sequence[Coded]) -> tuple[Array, int]:
    """Each row's basket, or -1 if a key is blank, and how many baskets there are."""
    owners, n_baskets = keys[0].codes, len(keys[0].distinct)
    for codes in (key.codes for key in keys[1:]):
        known = (owners >= 0) & (codes >= 0)
        numbers, first_rows = number_keys(owners[known].astype(np.int64) << 32 | codes[known])
        owners, n_baskets = np.full(len(known), -1, np.int32), len(first_rows)
        owners[known] = numbers
    return owners, n_baskets


def from_long(columns: Sequence[Column], roles: Roles) -> Baskets:
    owners, n_baskets = _number_baskets([key.coded for key in roles.basket])
    codes, items = as_items(roles.item.coded)
    codes, findings = codes.astype(np.int32, copy=False), []
    if (owners < 0).mean() > 0.25 and _count_runs(owners) == np.count_nonzero(owners >= 0):
        # As in a printed report, only the first row of each basket has its number.
        owners = owners[np.maximum.accumulate(np.where(owners >= 0, np.arange(len(owners)), 0))]
        findings.append(Finding("continued", None, "A row with no basket continues the one above."))
    kept = (owners >= 0) & (codes != LEFT_OUT)
    if n_blank := int(np.count_nonzero(~kept)):
        message = f"Left out {counted(n_blank, 'row')} with no basket or no item."
        findings.append(Finding("blank_rows", None, message))
    if column := column_of_returns([one for one in columns if one not in (*roles.basket, roles.item)]):
        findings += drop_unsold(owners, codes, column, kept)
    owners = owners[kept]
    is_used = np.bincount(owners, minlength=n_baskets) > 0
    purchases = (is_used.cumsum(dtype=np.int32) - 1)[owners], codes[kept]
    keys = " and ".join(map(repr, names_in(roles.basket)))
    how = f"rows that share {keys} are a basket, of {roles.item.name!r}"
    return from_pairs([purchases], int(is_used.sum()), items).noting(findings).read_as("long", how)
