"""Forward sampling: each variable is drawn after its parents, for many rows at once."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.kernels import kernel, unsigned
from prudent.core.lanes import where
from prudent.core.numerics import scramble
from prudent.core.threads import map_in_threads, spans
from prudent.networks import graphs
from prudent.networks.factors import quotient
from prudent.networks.numbered import Numbered

_CELLS_PER_BLOCK = 2**21
_LEAST_ROWS = 2**12


class Forward:
    """Draws from a Bayes net. A row's states depend only on the seed and the row's number."""

    def __init__(self, net: Numbered) -> None:
        self.net = net
        self.order = graphs.topological_order(net.parents)
        self.block = max(_LEAST_ROWS, _CELLS_PER_BLOCK // max(len(self.order), 64))

    def samples(self, n_rows: int, seed: int, n_threads: int) -> list[Array]:
        """For each variable, its state in each row."""
        states = np.empty((len(self.order), n_rows), np.int32)

        def fill(span: tuple[int, int]) -> None:
            for variable, drawn in self.weighted(self.order, {}, *span, seed)[0].items():
                states[variable, slice(*span)] = drawn

        map_in_threads(fill, spans(n_rows, self.block), n_threads)
        return list(states)

    def weighted(
        self, order: Iterable[int], fixed: Mapping[int, int], start: int, stop: int, seed: int
    ) -> tuple[dict[int, Array], Floats]:
        """Rows in which the `fixed` variables are set and not drawn; and the log of the chance of that."""
        net, log_weights = self.net, np.zeros(stop - start)
        states: dict[int, Array] = {}
        for variable in order:
            rows = np.zeros(stop - start, np.int32)
            for parent in net.parents[variable]:
                rows *= net.n_states[parent]
                rows += states[parent]
            if variable in fixed:
                states[variable] = np.full(stop - start, fixed[variable], np.int32)
                logs = net.log_cells[net.starts[variable] + fixed[variable] :: net.n_states[variable]]
                log_weights += logs[rows]
            else:
                states[variable] = draw(self._cumulative[variable], rows, seed + variable, start)
        return states, log_weights

    @cached_property
    def _cumulative(self) -> list[Floats]:
        tables = zip(self.net.split(self.net.cells), self.net.n_states, strict=True)
        return [cumulative(table.reshape(-1, width)) for table, width in tables]


def cumulative(weights: Floats) -> Floats:
    """Each row's running share of its sum. It reaches exactly 1, so no state of weight 0 is ever drawn."""
    sums = weights.cumsum(axis=1)
    return quotient(sums, sums[:, -1:])


def draw(shares: Floats, rows: Array, seed: int, first: int = 0) -> Array:
    """A random column for each of `rows` (int32) of cumulative `shares`, by the draws from `first` on."""
    columns = np.empty(len(rows), np.int32)
    _draw(shares.ravel(), shares.shape[1], rows, seed, first, columns)
    return columns


@kernel
def _draw(shares: Floats, width: int, rows: Array, seed: int, first: int, columns: Array) -> None:
    """A binary search with no branch for the processor to guess."""
    stream = scramble(seed, 0)
    for row in range(len(rows)):
        uniform = (scramble(stream, first + row) >> 10) * 2.0**-53
        start, column, remaining = rows[row] * width - 1, 0, width
        while remaining > 1:
            half = remaining >> 1
            column += where(shares[unsigned(start + column + half)] <= uniform, half, 0)
            remaining -= half
        columns[row] = column


def seed_of(random_state: Any) -> int:
    """A seed, with room to count on from it."""
    try:
        return int(np.random.default_rng(random_state).integers(2**62))
    except (TypeError, ValueError):
        raise InputError(
            f"random_state must be None, a whole number (at least 0) or a Generator, not {random_state!r}."
        ) from None
