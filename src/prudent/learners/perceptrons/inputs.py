"""Tables for units that have no training rows to learn a schema from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.tables.columns import PLAIN_NUMBERS
from prudent.tables.parsing import Origin
from prudent.tables.sources import as_table, find_columns


def read_numbers(X: Any, names: Sequence[str] | None = None) -> Floats:
    """The named columns, or all, which must hold finite numbers or Booleans. An array's go by position."""
    table = as_table(X)
    if names is not None and table.names is not None:
        table = table.select(find_columns(names, table.names, known=names))
    names = names or table.names or [f"x{position}" for position in range(table.n_columns)]
    if table.n_columns != len(names):
        raise InputError(f"X has {table.n_columns} columns, but there are {len(names)} inputs.")
    values = np.empty((table.n_rows, len(names)), order="F")
    for position, name in enumerate(names):
        origin = Origin(name, None, table.decimal)
        [values[:, position]] = PLAIN_NUMBERS.encode(table.column(position), origin)
        if not (is_finite := np.isfinite(values[:, position])).all():
            raise origin.error(int(is_finite.argmin()), "a threshold unit needs a finite number here.")
    return values
