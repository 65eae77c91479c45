"""A net as numbers: what kernels take, with no names in it."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from prudent.core.arrays import Floats
from prudent.networks.junction import Scope
from prudent.networks.passes import measure_spreads


class Numbered:
    """Tables over numbered variables. If `is_directed`, table i is variable i's, given those before it.

    Attributes:
        cells: All tables end to end; table i begins at `starts[i]`.
        offsets: Where each variable begins, in a vector that has all the states of all variables.
    """

    def __init__(
        self, n_states: list[int], scopes: list[Scope], tables: Sequence[Floats], is_directed: bool
    ) -> None:
        self.n_states, self.scopes, self.is_directed = n_states, scopes, is_directed
        self.cells = np.concatenate(tables, axis=None) if len(tables) else np.empty(0)
        self.starts = [0, *itertools.accumulate([table.size for table in tables])]
        self.offsets = [0, *itertools.accumulate(n_states)]
        self.spreads = np.empty(len(scopes))
        measure_spreads(self.cells, np.array(self.starts), self.spreads)

    def with_cells(self, cells: Floats) -> "Numbered":
        """The same shapes with other numbers, on which the same plans run."""
        return Numbered(self.n_states, self.scopes, self.split(cells), self.is_directed)

    def states_of(self, variable: int) -> slice:
        return slice(self.offsets[variable], self.offsets[variable + 1])

    def split(self, cells: Floats) -> list[Floats]:
        """Flat tables, from an array that is laid out as `cells` is."""
        return [cells[start:end] for start, end in itertools.pairwise(self.starts)]

    @cached_property
    def log_cells(self) -> Floats:
        return logs_of(self.cells)

    @cached_property
    def has_zeros(self) -> list[bool]:
        return [not table.all() for table in self.split(self.cells)]

    @cached_property
    def parents(self) -> dict[int, Scope]:
        return {scope[-1]: scope[:-1] for scope in self.scopes}


def logs_of(numbers: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(numbers)
