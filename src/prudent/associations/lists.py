"""Baskets from Python's lists, and from matrices."""

import functools
import operator
import struct
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from prudent.associations.baskets import Baskets, Item, collect, starts_of
from prudent.associations.tokens import split_text
from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.tables.distinct import number_keys
from prudent.tables.raw import Coded, code_objects

_BETWEEN_ITEMS, _BETWEEN_BASKETS = "\x1f", "\x1e"


def from_lists(baskets: Iterable[Any]) -> Baskets:
    """Names are taken as they are. None, NaN and empty text are not items."""
    lists = baskets if isinstance(baskets, list) else list(baskets)
    if not set(map(type, lists)) <= {list, tuple, set, frozenset}:
        lists = [_as_list(basket, position) for position, basket in enumerate(lists)]
    if not lists:
        raise InputError("There are no baskets.")
    with suppress(TypeError):  # Joining text is several times quicker than looking each item up.
        text = _BETWEEN_BASKETS.join(map(_BETWEEN_ITEMS.join, lists))
        joined, n_written = split_text(text, _BETWEEN_ITEMS, _BETWEEN_BASKETS)
        if (len(joined), n_written) == (len(lists), sum(map(len, lists))):  # No name held a separator.
            return joined
    starts = starts_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    flat: list[Any] = functools.reduce(operator.iadd, lists, [])
    with suppress(struct.error):
        return _from_integers(starts, np.frombuffer(struct.Struct(f"{len(flat)}q").pack(*flat), np.int64))
    return collect(starts, *as_items(code_objects(flat)))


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


def _from_integers(starts: Array, items: Array) -> Baskets:
    if (largest := int(items.view(np.uint64).max(initial=0))) <= len(items):  # They can be their own codes.
        return collect(starts, items.astype(np.int32), range(largest + 1))
    codes, first_places = number_keys(items.view(np.uint64))
    return collect(starts, codes, items[first_places].tolist())


def _as_list(basket: Any, position: int) -> Any:
    if basket is None:
        return []
    if isinstance(basket, Mapping):  # From item to quantity.
        return [item for item, quantity in basket.items() if quantity]
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        raise InputError(
            f"Basket {position} is {repr(basket)[:40]}, not a list of items. "
            "Give a list of lists, such as [['tea', 'milk'], ['bread']]."
        )
    if isinstance(basket, np.ndarray):
        return basket.ravel().tolist()
    return list(basket)


def _is_whole(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return float(value).is_integer() and abs(float(value)) < 2**53
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and abs(int(value)) < 2**63
