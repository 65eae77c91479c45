"""Coarse histograms of features: the form in which new rows are compared with those of training."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, strided
from prudent.core.kernels import kernel, unsigned

N_BINS = 32
BLANK_BIN = N_BINS
_BLOCK = 512  # Rows whose cells stay in the cache together.


class Binned(NamedTuple):
    """Features by rows of `bins`; features by bins of `counts`; and how many cells are `outside` a range."""

    bins: Array
    counts: Ints
    outside: Ints


def edges_for(cells: Floats, n_levels: int) -> Floats:
    """The greatest value of each bin but the last. Categories, and a few numbers, get a bin each."""
    if n_levels:
        return np.arange(N_BINS - 1.0)
    ordered = np.sort(cells[~np.isnan(cells)])
    distinct = np.unique(ordered)
    if len(distinct) > N_BINS:
        return np.asarray(ordered[np.arange(1, N_BINS) * len(ordered) // N_BINS - 1])
    return np.concatenate([distinct[:-1], np.full(N_BINS, np.inf)])[: N_BINS - 1]


def bin_cells(values: Floats, features: Ints, edges: Floats, low: Floats, high: Floats) -> Binned:
    """`edges`, `low` and `high` have an entry for each of `features`."""
    bins = np.empty((len(features), len(values)), np.uint8)
    binned = Binned(bins, np.zeros((len(features), N_BINS + 1), np.int64), np.zeros(len(features), np.int64))
    places = np.array(features)
    edges, low, high = (np.array(part, order="C") for part in (edges, low, high))
    _bin(*strided(values), places, edges, low, high, *binned)
    return binned


@kernel
def _bin(
    cells: Floats,
    row_step: int,
    column_step: int,
    features: Ints,
    edges: Floats,
    low: Floats,
    high: Floats,
    bins: Array,
    counts: Ints,
    outside: Ints,
) -> None:
    n_rows = bins.shape[1]
    for start in range(0, n_rows, _BLOCK):
        for position in range(len(features)):
            bounds, found, tally = edges[position], bins[position], counts[position]
            first, least, most, n_outside = features[position] * column_step, low[position], high[position], 0
            for row in range(start, min(start + _BLOCK, n_rows)):
                cell = cells[unsigned(first + row * row_step)]
                place = 0
                for halving in range(1, 6):  # A binary search with no branches.
                    step = N_BINS >> halving
                    place += step * (cell > bounds[unsigned(place + step - 1)])
                place = place if cell == cell else BLANK_BIN
                found[unsigned(row)] = place
                tally[unsigned(place)] += 1
                n_outside += (cell < least) | (cell > most)
            outside[position] += n_outside
