"""The range of each feature, found in one pass over the cells."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, strided
from prudent.core.kernels import kernel

MARGIN = 0.1  # Of the range. New rows often step just outside it.
_WIDEST_MARGIN = 2.0
_ORDINARY_OUTSIDE = 0.004  # The share of ordinary rows that may be beyond the margin.


class Ranges(NamedTuple):
    """Per feature. One that is all blank has `low` at infinity and `high` at minus infinity."""

    low: Floats
    high: Floats
    has_blanks: Array


def ranges_of(values: Floats) -> Ranges:
    n_rows, n_features = values.shape
    ranges = Ranges(np.empty(n_features), np.empty(n_features), np.empty(n_features, dtype=np.bool_))
    cells, row_step, _ = strided(values)
    _scan(cells, n_rows, row_step == 1, *ranges)
    return ranges


@kernel
def _scan(cells: Floats, n_rows: int, by_column: bool, low: Floats, high: Floats, has_blanks: Array) -> None:
    """Every comparison with NaN is false, so blanks leave the ranges alone."""
    n_features = len(low)
    for feature in range(n_features):
        least, most, blank = np.inf, -np.inf, False
        if by_column:
            for cell in cells[feature * n_rows : (feature + 1) * n_rows]:
                least = cell if cell < least else least
                most = cell if cell > most else most
                blank |= cell != cell
        low[feature], high[feature], has_blanks[feature] = least, most, blank
    for row in range(0 if by_column else n_rows):
        cells_of_row = cells[row * n_features :]
        for feature in range(n_features):
            cell = cells_of_row[feature]
            low[feature] = cell if cell < low[feature] else low[feature]
            high[feature] = cell if cell > high[feature] else high[feature]
            has_blanks[feature] |= cell != cell


def far_outside(values: Floats, low: float, high: float, margin: float = MARGIN) -> Array:
    """Which values are well beyond a range, or, as after a change of units, far nearer to zero."""
    reach, shrunk = margin * (high - low), max(1, 100 * margin)
    least = max(low - reach, low / shrunk) if low > 0 else low - reach
    most = min(high + reach, high / shrunk) if high < 0 else high + reach
    return (values < least) | (values > most)


def margin_for(columns: Iterable[Floats], n_rows: int) -> float:
    """The margin that nearly every training row would have been within, had it been left out.

    Few rows, many columns and long tails all make new records common, and so widen it.
    """
    reaches = np.zeros(n_rows)
    for cells in columns:
        rows = np.flatnonzero(~np.isnan(cells))
        for signed in (cells[rows], -cells[rows]) if len(rows) > 2 else ():
            top = signed.argmax()
            record, signed[top] = signed[top], signed.min()
            if (rest := np.ptp(signed)) > 0:
                reaches[rows[top]] = max(reaches[rows[top]], (record - signed.max()) / rest)
    reach = np.quantile(reaches, 1 - _ORDINARY_OUTSIDE, method="higher")
    return float(np.clip(reach, MARGIN, _WIDEST_MARGIN))
