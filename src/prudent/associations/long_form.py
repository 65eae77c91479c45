"""Tables in which one column names the basket and another the item, as a till writes them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prudent.associations.baskets import LEFT_OUT, Baskets, from_pairs, named
from prudent.associations.columns import Column, names_in, with_role
from prudent.associations.lists import as_items
from prudent.associations.shape import layout_option, unclear
from prudent.core.arrays import Array
from prudent.core.findings import Finding
from prudent.tables.distinct import number_keys
from prudent.tables.files.cells import counted
from prudent.tables.raw import code_objects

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
    items = [item] if item else with_role(others, "item") or with_role(others, "item code")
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
        doubt = f"rows that share {keys[0].name!r} may be a basket, of one of {named(names_in(items))}"
        raise unclear(doubt, f"{_ITEM} and {_BASKET}", layout_option("categories"))
    return Roles(basket or _completed(keys[0], columns), items[0])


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


def _completed(key: Column, columns: Sequence[Column]) -> list[Column]:
    """Receipts may be numbered afresh each day, or in each shop. The number alone would join strangers."""
    owners, n_baskets = _number_baskets([key])
    if _count_runs(owners) == n_baskets:
        return [key]
    scopes = [
        column for column in columns if column is not key and (column.role == "shop" or column.kind == "date")
    ]
    splitting = [
        column for column in scopes if _number_baskets([key, column], by_day=True)[1] > 1.05 * n_baskets
    ]
    if not splitting:
        return [key]
    doubt = f"the same {key.name!r} comes with different {named(names_in(splitting))}"
    both = [*names_in(splitting), key.name]
    flags = " ".join(f"--basket {name!r}" for name in both)
    raise unclear(doubt, f"basket={both} ({flags}) if its numbers start again", f"basket={key.name!r} if not")


def _count_runs(owners: Array) -> int:
    return int(np.count_nonzero(np.diff(owners[owners >= 0], prepend=-1)))


def _number_baskets(keys: Sequence[Column], by_day: bool = False) -> tuple[Array, int]:
    """Each row's basket, or -1 if a key is blank, and how many baskets there are."""
    owners, n_baskets = keys[0].coded.codes, keys[0].n_distinct
    for key in keys[1:]:
        codes = key.coded.codes
        if by_day and key.kind == "date":
            codes = key.coded.spread(
                code_objects([_TIME_OF_DAY.sub("", text) for text in key.coded.texts()]).codes, -1
            )
        known = (owners >= 0) & (codes >= 0)
        numbers, first_rows = number_keys(owners[known].astype(np.int64) << 32 | codes[known])
        owners, n_baskets = np.full(len(known), -1, np.int32), len(first_rows)
        owners[known] = numbers
    return owners, n_baskets


def from_long(columns: Sequence[Column], roles: Roles) -> Baskets:
    owners, n_baskets = _number_baskets(roles.basket)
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
    for column in with_role(columns, "quantity")[:1]:
        if n_unsold := _drop_unsold(owners, codes, column.numbers(), kept):
            message = f"Left out {counted(n_unsold, 'row')} where the quantity comes to 0 or less."
            findings.append(Finding("returns", column.name, message))
    owners = owners[kept]
    is_used = np.bincount(owners, minlength=n_baskets) > 0
    purchases = (is_used.cumsum(dtype=np.int32) - 1)[owners], codes[kept]
    keys = " and ".join(map(repr, names_in(roles.basket)))
    how = f"rows that share {keys} are a basket, of {roles.item.name!r}"
    return from_pairs([purchases], int(is_used.sum()), items).noting(findings).read_as("long", how)


def _drop_unsold(owners: Array, codes: Array, quantities: Array | None, kept: Array) -> int:
    """Unmark each item that its basket holds none of, once voids and returns are taken off. Says how many."""
    if quantities is None:
        return 0
    rows = np.flatnonzero(kept & np.isin(owners, owners[quantities <= 0]))
    pairs, _ = number_keys(owners[rows].astype(np.int64) << 32 | codes[rows])
    unsold = rows[np.bincount(pairs, np.nan_to_num(quantities[rows], nan=1.0))[pairs] < 1e-9]
    kept[unsold] = False
    return len(unsold)
