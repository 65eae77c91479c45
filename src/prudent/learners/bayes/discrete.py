"""The fitted parts of a Bayes-net classifier: features as states, and a table for each."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, Strided, strided
from prudent.core.errors import InputError
from prudent.core.kernels import kernel, unsigned
from prudent.core.threads import spans
from prudent.learners.training import Training
from prudent.networks import graphs
from prudent.networks.batches import run_cases
from prudent.networks.cases import Cases
from prudent.networks.checks import MOST_AXES
from prudent.networks.evidence import Evidence
from prudent.networks.exact import Exact
from prudent.networks.factors import quotient
from prudent.networks.intervals import even_cuts
from prudent.networks.junction import Scope
from prudent.networks.learning.parameters import cell_of, uniform_net
from prudent.networks.numbered import Numbered, logs_of
from prudent.networks.ordering import end_to_end
from prudent.networks.passes import UNOBSERVED
from prudent.networks.plans import Plan

_LEAST_CHANCE = 1e-100  # Even with no smoothing, a row that no class has seen gets an answer.
_BACKING = 5  # A row of a table is drawn towards its broader table by this many rows, times alpha.
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Ranges:
    """How features become states. A category keeps its level, and a number falls between two cuts.

    A feature that training had blank has a last state for that. In any other, a blank is UNOBSERVED.
    """

    n_levels: Ints
    cuts: Floats
    bounds: Ints
    has_blanks: Array

    @classmethod
    def learn(cls, training: Training, n_bins: int) -> "Ranges":
        columns = zip(training.values.T, training.n_levels, strict=True)
        cuts = [
            np.empty(0) if n_levels else even_cuts(own, n_bins, training.weights) for own, n_levels in columns
        ]
        bounds, has_blanks = np.cumsum([0, *map(len, cuts)]), np.isnan(training.values).any(axis=0)
        return cls(np.array(training.n_levels), np.concatenate([[], *cuts]), bounds, np.asarray(has_blanks))

    @cached_property
    def n_states(self) -> Ints:
        return np.where(self.n_levels, self.n_levels, np.diff(self.bounds) + 1) + self.has_blanks

    def states(self, values: Floats) -> Array:
        """A row (int32) for each feature, and one of zeros for the class."""
        states = np.zeros((values.shape[1] + 1, len(values)), np.int32)
        _to_states(strided(values), *self._for_kernel, states)
        return states

    @cached_property
    def _for_kernel(self) -> tuple[Ints, Floats, Ints, Ints]:
        blanks = np.where(self.has_blanks, self.n_states - 1, UNOBSERVED)
        return np.array(self.n_levels), np.array(self.cuts), np.array(self.bounds), blanks

    def fits(self, n_levels: Ints) -> bool:
        return bool(
            np.array_equal(self.n_levels, n_levels)
            and (self.has_blanks.shape, self.has_blanks.dtype) == (n_levels.shape, np.dtype(bool))
            and _are_bounds(self.bounds, len(n_levels), self.cuts)
            and np.isfinite(self.cuts).all()
        )


@dataclass(frozen=True, eq=False)
class ClassNet:
    """A net over the features and then the class. Table i is over members[bounds[i] : bounds[i + 1]]."""

    n_states: Ints
    members: Ints
    bounds: Ints
    cells: Floats

    @classmethod
    def learn(
        cls, states: Array, n_states: Ints, scopes: list[Scope], weights: Floats, alpha: float
    ) -> "ClassNet":
        sizes, columns, tables = n_states.tolist(), dict(enumerate(states)), []
        for scope, size in zip(scopes, np.diff(uniform_net(sizes, scopes).starts), strict=True):
            counts = np.bincount(cell_of(scope, sizes, columns), weights, size).reshape(n_states[list(scope)])
            tables.append(_smoothed(counts, scope, len(states) - 1, alpha).clip(_LEAST_CHANCE))
        return cls(n_states, *end_to_end(scopes), np.concatenate(tables, axis=None))

    @cached_property
    def numbered(self) -> Numbered:
        return uniform_net(self.n_states.tolist(), self._scopes).with_cells(self.cells)

    @cached_property
    def log_priors(self) -> Floats:
        label, nothing = (
            len(self.n_states) - 1,
            Evidence(np.full(len(self.n_states), UNOBSERVED, np.int32), {}),
        )
        if len(self._scopes[label]) == 1:
            return self.numbered.log_cells[self.numbered.starts[label] :]
        return logs_of(Exact(self.numbered).joint(nothing, (label,)).clip(_LEAST_CHANCE))

    def log_joints(self, states: Array, n_threads: int) -> Floats:
        """For each row and class, log P(row, class). What is unobserved is summed out."""
        logs = np.zeros((states.shape[1], self.n_states[-1]))
        for span in spans(len(logs), _ROWS_AT_ONCE):
            _add_logs(states, *self._for_kernel, *span, logs)
        if states.min(initial=0) < 0:
            rows = np.flatnonzero(states.min(axis=0) < 0)
            cases, which, _ = Cases(dict(enumerate(states)), len(logs)).take(rows).distinct()
            for index in range(logs.shape[1]):
                cases.columns[len(states) - 1][:] = index
                logs[rows, index] = run_cases(self._plan, cases, n_threads).log_weights[which]
        return logs

    @cached_property
    def _scopes(self) -> list[Scope]:
        return [tuple(self.members[start:end].tolist()) for start, end in itertools.pairwise(self.bounds)]

    @cached_property
    def _plan(self) -> Plan:
        return Plan(self.numbered, range(len(self.n_states)), cut=[len(self.n_states) - 1])

    @cached_property
    def _for_kernel(self) -> tuple[Ints, Ints, Ints, Ints, Floats]:
        net = self.numbered
        return *end_to_end(net.scopes), np.array(net.n_states), np.array(net.starts), net.log_cells

    def fits(self, n_states: Sequence[int]) -> bool:
        if not (
            np.array_equal(self.n_states, n_states) and _are_bounds(self.bounds, len(n_states), self.members)
        ):
            return False
        known = set(range(len(n_states)))
        for child, scope in enumerate(self._scopes):
            if scope[-1:] != (child,) or not len(known.intersection(scope)) == len(scope) <= MOST_AXES:
                return False
        n_cells = sum(math.prod(n_states[variable] for variable in scope) for scope in self._scopes)
        if self.cells.shape != (n_cells,) or not ((self.cells >= _LEAST_CHANCE) & (self.cells <= 1)).all():
            return False
        try:
            return bool(graphs.topological_order(self.numbered.parents))
        except InputError:
            return False


def _are_bounds(bounds: Ints, n_parts: int, whole: Array) -> bool:
    has_ends = bounds.shape == (n_parts + 1,) and bounds[0] == 0 and whole.shape == (bounds[-1],)
    return bool(has_ends and (bounds[1:] >= bounds[:-1]).all())


def _smoothed(counts: Array, scope: Scope, label: int, alpha: float) -> Floats:
    """A variable given the class is smoothed as in naive Bayes. Given more, it leans on that table."""
    others = tuple(axis for axis, parent in enumerate(scope[:-1]) if parent != label)
    broad = counts.sum(axis=others, keepdims=True)
    broad = _shares(broad + alpha * (scope[-1] != label), np.array(1 / counts.shape[-1]))
    return _shares(counts + _BACKING * alpha * broad, broad) if others else broad


def _shares(weights: Floats, if_empty: Floats) -> Floats:
    totals = weights.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, quotient(weights, totals), if_empty)


@kernel
def _to_states(
    values: Strided, n_levels: Ints, cuts: Floats, bounds: Ints, blanks: Ints, states: Array
) -> None:
    for start in range(0, states.shape[1], 256):  # A block of rows stays in the cache for all features.
        for feature in range(len(n_levels)):
            own = cuts[bounds[feature] : bounds[feature + 1]]
            for row in range(start, min(start + 256, states.shape[1])):
                value, state = values.cells[unsigned(row * values.row_step + feature * values.column_step)], 0
                for place in range(len(own)):
                    state += own[place] <= value
                state = int(value) if n_levels[feature] else state
                states[feature, row] = blanks[feature] if math.isnan(value) else state


@kernel
def _add_logs(
    states: Array,
    members: Ints,
    bounds: Ints,
    n_states: Ints,
    starts: Ints,
    log_cells: Floats,
    start: int,
    stop: int,
    logs: Floats,
) -> None:
    """Add each table's cell for each row and class. Rows with an unobserved state get nonsense."""
    label = len(n_states) - 1
    for table in range(len(n_states)):
        scope, class_stride = members[bounds[table] : bounds[table + 1]], 0
        for variable in scope:
            class_stride = class_stride * n_states[variable] + (variable == label)
        for row in range(unsigned(start), unsigned(stop)):
            cell = 0
            for variable in scope:
                cell = cell * n_states[unsigned(variable)] + max(states[unsigned(variable), row], 0)
            for index in range(logs.shape[1]):
                logs[row, index] += log_cells[unsigned(starts[table] + cell + index * class_stride)]
