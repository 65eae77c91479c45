"""Taking voids and returns off a till's baskets."""

import re
from collections.abc import Sequence

import numpy as np

from prudent.associations.columns import Column, with_role
from prudent.associations.headings import is_price
from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.distinct import number_keys
from prudent.tables.files.cells import counted

_NUMBER = re.compile(r"\(\d[\d.,]*\)|[-\u2212]?[.,]?\d[\d.,]*(-$)?")


def column_of_returns(columns: Sequence[Column]) -> Column | None:
    """The column in which a return is negative: the quantity, or else the price."""
    prices = [column for column in columns if is_price(column.name) and column.kind == "number"]
    return next(iter(with_role(columns, "quantity") or prices), None)


def drop_unsold(owners: Array, codes: Array, column: Column, kept: Array) -> list[Finding]:
    """Unmark in `kept` each item that its basket holds none of, once voids and returns are taken off."""
    quantities = _quantities(column)
    rows = np.flatnonzero(kept & np.isin(owners, owners[quantities <= 0]))
    pairs, _ = number_keys(owners[rows].astype(np.int64) << 32 | codes[rows])
    unsold = rows[np.bincount(pairs, np.nan_to_num(quantities[rows], nan=1.0))[pairs] < 1e-9]
    kept[unsold] = False
    why = "where the quantity comes to 0 or less" if column.role == "quantity" else "of refunded items"
    message = f"Left out {counted(len(unsold), 'row')} {why}."
    return [Finding("returns", column.name, message)] if len(unsold) else []


def _quantities(column: Column) -> Floats:
    """NaN where a cell has no number. A unit, as in `-1 pcs`, must not hide a return."""
    numbers = column.numbers()
    if numbers is None:
        spellings = [found[0] if (found := _NUMBER.search(text)) else None for text in column.coded.texts()]
        numbers = column.parsed(spellings) if any(spellings) else np.full(column.table.n_rows, np.nan)
    if numbers is None:
        raise InputError(
            f"Can't read the numbers in {column.name!r}, which would show returns. "
            "Correct them, or leave the column out with ignore (--ignore)."
        )
    if column.role == "quantity":
        return numbers
    # A free item is still bought, and a ledger may write its sales as negative.
    is_refund = numbers > 0 if (numbers < 0).mean() > 0.5 else numbers < 0
    return np.where(is_refund, -1.0, 1.0)
