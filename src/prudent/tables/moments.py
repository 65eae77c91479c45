"""The weighted mean and standard deviation of each column, skipping blanks, in any units."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats, Ints, aligned, read_only, strided
from prudent.core.kernels import kernel
from prudent.core.lanes import N_LANES, gather, load, store, where

_LOW, _HIGH, _BLANKS, _WEIGHT, _SUM, _SQUARES = range(0, 6 * N_LANES, N_LANES)
_STEP = 6 * N_LANES
_NO_ROWS = np.repeat([np.inf, -np.inf, 0, 0, 0, 0], N_LANES)
_ONE_GROUP = np.zeros(0, np.int64)


class Moments(NamedTuple):
    """For each column, or groups by columns. Where all cells are blank, the share, mean and deviation are 0.

    Attributes:
        shares: The part of all rows' weight that is in the group, and not blank.
        deviations: Exactly 0 where the cells are all alike.
    """

    means: Floats
    deviations: Floats
    lows: Floats
    highs: Floats
    n_blanks: Floats
    shares: Floats


def moments_of(values: Floats, weights: Floats | None = None) -> Moments:
    return Moments(*(each[0] for each in moments_by_group(values, weights, _ONE_GROUP, 1)))


def moments_by_group(values: Floats, weights: Floats | None, groups: Ints, n_groups: int) -> Moments:
    """Sums are taken about the first row. If they cancel or overflow, then again about the means."""
    shares = np.array([1 / len(values)]) if weights is None else weights / weights.sum()
    origins, units = np.where(np.isnan(values[0]), 0, values[0]), np.ones(1)
    for _ in range(2):
        lows, highs, n_blanks, known, sums, squares = _sums(values, shares, groups, n_groups, origins, units)
        with np.errstate(all="ignore"):
            shifts, squares, varies = sums / known, squares / known, lows < highs
            variances = squares - shifts * shifts
            means = np.where(varies, origins + shifts * units, np.where(lows == highs, lows, 0))
            deviations = np.sqrt(np.where(varies & (variances > 0), variances, 0)) * units
            if not (varies & ~(variances > 1e-4 * squares + 1e-200)).any():
                break
            origins, units = means, np.where(varies, np.maximum(highs - lows, 1e-300), 1)
    return Moments(means, deviations, lows, highs, n_blanks, known)


def padded(length: int) -> int:
    """The least multiple of N_LANES that holds `length`."""
    return -(-length // N_LANES) * N_LANES


def _sums(
    values: Floats, shares: Floats, groups: Ints, n_groups: int, origins: Floats, units: Floats
) -> Floats:
    n_columns, width = values.shape[1], padded(values.shape[1])
    cells, row_step, column_step = strided(values)
    places = np.minimum(np.arange(width), n_columns - 1) * column_step
    frame = np.zeros((2, n_groups, width))
    frame[0, :, :n_columns], frame[1, :, :n_columns] = origins, 1 / units
    sums = aligned((n_groups, width // N_LANES, _STEP), np.float64)
    sums[:] = _NO_ROWS
    _add_rows(
        cells, len(values), row_step, places, shares, read_only(np.ascontiguousarray(groups)), frame, sums
    )
    by_kind = sums.reshape(n_groups, -1, 6, N_LANES).transpose(2, 0, 1, 3)
    return by_kind.reshape(6, n_groups, width)[..., :n_columns]


@kernel
def _add_rows(
    cells: Floats,
    n_rows: int,
    row_step: int,
    places: Ints,
    shares: Floats,
    groups: Ints,
    frame: Floats,
    sums: Floats,
) -> None:
    """Eight columns at a time, and rows in order, so that either layout gives the same last bit."""
    for row in range(n_rows):
        given = cells[row * row_step :]
        share, group = shares[row if len(shares) > 1 else 0], groups[row] if len(groups) else 0
        origins, factors, totals = frame[0, group], frame[1, group], sums[group]
        for column in range(0, len(places), N_LANES):
            found, at = gather(given, places, column), column * (_STEP // N_LANES)
            is_known = found == found
            gaps = where(is_known, (found - load(origins, column)) * load(factors, column), 0.0)
            store(totals, at + _LOW, min(found, load(totals, at + _LOW)))
            store(totals, at + _HIGH, max(found, load(totals, at + _HIGH)))
            store(totals, at + _BLANKS, load(totals, at + _BLANKS) + where(is_known, 0.0, 1.0))
            store(totals, at + _WEIGHT, load(totals, at + _WEIGHT) + where(is_known, share, 0.0))
            store(totals, at + _SUM, load(totals, at + _SUM) + share * gaps)
            store(totals, at + _SQUARES, load(totals, at + _SQUARES) + share * gaps * gaps)
