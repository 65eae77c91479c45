"""The range of each feature, found in one pass over the cells."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, strided
from prudent.core.kernels import kernel

_MARGIN = 0.1  # Of the range. New rows often step just outside it.
_SHRUNK = 10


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


def far_outside(values: Floats, low: float, high: float) -> Array:
    """Which values are well beyond a range, or, as after a change of units, far nearer to zero."""
    margin = _MARGIN * (high - low)
    least = max(low - margin, low / _SHRUNK) if low > 0 else low - margin
    most = min(high + margin, high / _SHRUNK) if high < 0 else high + margin
    return (values < least) | (values > most)
