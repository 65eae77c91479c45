"""The weighted mean and standard deviation of each column, skipping blanks, in any units."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, strided
from prudent.core.kernels import kernel, unsigned

_WEIGHT, _SUM, _SQUARES, _BLANKS, _LARGEST = range(5)


class Moments(NamedTuple):
    """For each column. One that is all blank has mean 0, and a constant one has deviation exactly 0."""

    means: Floats
    deviations: Floats
    has_blanks: Array
    has_values: Array


def moments_of(values: Floats, weights: Floats | None = None) -> Moments:
    """A rough pass finds each column's origin and unit, so that the second can't cancel or overflow."""
    n_rows, n_columns = values.shape
    shares = np.ones(n_rows) if weights is None else weights / weights.max()
    shares /= shares.sum()
    origins, factors = np.zeros(n_columns), np.ones(n_columns)
    for is_rough in (True, False):
        sums = np.zeros((5, n_columns))
        _sum_up(*strided(values), shares, origins, factors, sums)
        known = np.maximum(sums[_WEIGHT], 1e-300)
        shifts = sums[_SUM] / known
        origins = origins + shifts / factors
        if is_rough:
            factors = np.ldexp(1.0, -np.frexp(sums[_LARGEST])[1].clip(-1000, 1000))
    squares = sums[_SQUARES] / known
    variances = squares - shifts**2
    variances[variances <= 1e-9 * squares] = 0  # Every cell is the same rounding error off the rough mean.
    return Moments(origins, np.sqrt(variances) / factors, sums[_BLANKS] > 0, sums[_BLANKS] < n_rows)


@kernel
def _sum_up(
    cells: Floats,
    row_step: int,
    column_step: int,
    shares: Floats,
    origins: Floats,
    factors: Floats,
    sums: Floats,
) -> None:
    """Rows are added in order, so the sums are the same to the last bit in either layout."""
    for row in range(len(shares)):
        given, share = cells[row * row_step :], shares[row]
        for column in range(len(origins)):
            cell = given[unsigned(column * column_step)]
            is_blank = np.isnan(cell)
            gap = 0.0 if is_blank else (cell - origins[column]) * factors[column]
            sums[_WEIGHT, column] += 0.0 if is_blank else share
            sums[_SUM, column] += share * gap
            sums[_SQUARES, column] += share * gap * gap
            sums[_BLANKS, column] += is_blank
            sums[_LARGEST, column] = max(sums[_LARGEST, column], abs(gap))
