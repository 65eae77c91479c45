"""Baskets from Python's lists, and from matrices."""

from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from prudent.associations.baskets import Baskets, Item, collect, starts_of
from prudent.associations.objects import from_plain_lists
from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.tables.raw import Coded, code_objects


def from_lists(baskets: Iterable[Any]) -> Baskets:
    """Names are taken as they are. None, NaN and empty text are not items."""
    lists = baskets if type(baskets) is list else list(baskets)
    if not lists:
        raise InputError("There are no baskets.")
    plain = from_plain_lists(lists)
    if plain is None:
        # Copies, which no other thread can change between being measured and being read.
        lists = [_as_list(basket, position) for position, basket in enumerate(lists)]
        plain = from_plain_lists(lists)
    if plain is None:
        starts = starts_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        return collect(starts, *as_items(code_objects(_all_items(lists))))
    return plain.without(np.array([item == "" for item in plain.items])) if "" in plain.items else plain


def as_lists(source: Any) -> list[Any]:
    """The baskets of any collection, or the cells of any library's column."""
    if isinstance(source, Mapping):  # From each basket's name to its items.
        return list(source.values())
    return list(getattr(source, "to_pylist", getattr(source, "to_list", lambda: source))())


def as_items(coded: Coded) -> tuple[Array, list[Item]]:
    """Codes and names: whole numbers if all are, and otherwise text, in which 1 and "1" are one item."""
    if all(_is_whole(value) for value in coded.distinct):
        return coded.codes, [int(value) for value in coded.distinct]
    texts = code_objects([text or None for text in coded.texts()])
    return coded.spread(texts.codes, -1), texts.distinct


def from_matrix(matrix: Any) -> Baskets:
    """A SciPy sparse matrix with a row for each basket. Items are the numbers of the columns."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.shape[0]:
        raise InputError("A sparse matrix needs a row of real numbers for each basket.")
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    if (rows.data < 0).any():
        raise InputError(
            "The matrix has negative cells. Give 1, or a quantity, where a basket holds an item."
        )
    baskets = collect(rows.indptr, np.where(rows.data > 0, rows.indices, -1), range(matrix.shape[1]))
    return baskets.read_as("one-hot", "a row is a basket, and items are the numbers of the columns")


def _as_list(basket: Any, position: int) -> list[Any]:
    if type(basket) is list:
        return basket.copy()
    if basket is None:
        return []
    if isinstance(basket, Mapping):  # From item to quantity.
        return [item for item, quantity in basket.items() if _is_some(quantity)]
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        raise InputError(
            f"Basket {position} is {repr(basket)[:40]}, not a list of items. "
            "Give a list of lists, such as [['tea', 'milk'], ['bread']]."
        )
    if isinstance(basket, np.ndarray):
        return list(basket.ravel().tolist())
    return list(basket)


def _all_items(lists: list[list[Any]]) -> list[Any]:
    items = list(chain.from_iterable(lists))
    for kind in set(map(type, items)):
        if issubclass(kind, list | set | Mapping | np.ndarray):
            raise InputError(
                f"A basket holds a {kind.__name__}, not an item. "
                "Give a list of lists, such as [['tea', 'milk'], ['bread']]."
            )
    return items


def _is_some(quantity: Any) -> bool:
    return float(quantity) > 0 if isinstance(quantity, Real) else bool(quantity)


def _is_whole(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return float(value).is_integer() and abs(float(value)) < 2**53
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and abs(int(value)) < 2**63
