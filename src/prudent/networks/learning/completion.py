"""Structure from rows with blanks, by stochastic EM: fill in the blanks from the net, search, and repeat."""

from collections.abc import Iterable

import numpy as np

from prudent.core.arrays import Array
from prudent.networks.cases import Cases
from prudent.networks.junction import Scope
from prudent.networks.learning.parameters import Estimator, cell_of, uniform_net
from prudent.networks.learning.scores import Group, Scores
from prudent.networks.learning.structure import Limits, Search
from prudent.networks.numbered import Numbered
from prudent.networks.sampling import cumulative, draw

_ROUNDS = 8
_SWEEPS = 4


def learn_structure(
    cases: Cases, n_states: list[int], limits: Limits, seed: int, n_threads: int = 1
) -> list[Scope]:
    """Each variable's parents, and then itself."""
    rng, columns = np.random.default_rng(seed), np.array(list(cases.columns.values()))
    blanks = {v: np.flatnonzero(cases.columns[v] < 0) for v in cases.columns.keys() - cases.always_observed()}
    for variable, rows in blanks.items():
        counts = np.bincount(columns[variable] + 1, minlength=n_states[variable] + 1)[1:] + 1e-3
        columns[variable, rows] = rng.choice(len(counts), len(rows), p=counts / counts.sum())
    parents = Search(Scores(columns, n_states, n_threads), limits, limits.required).grow(rng)
    for _ in range(_ROUNDS if blanks else 0):
        filled, estimator = (
            Cases(dict(enumerate(columns)), cases.n_rows),
            Estimator(uniform_net(n_states, families(parents)), 1),
        )
        for _ in range(_SWEEPS):
            net = estimator.net.with_cells(estimator.normalized(estimator.counts(filled) + estimator.prior))
            for variable, rows in blanks.items():
                columns[variable, rows] = _redrawn(net, columns, variable, rows, int(rng.integers(2**62)))
        parents = Search(Scores(columns, n_states, n_threads), limits, parents).improve(rng)
    return families(parents)


def families(parents: Iterable[Group]) -> list[Scope]:
    return [(*sorted(own), child) for child, own in enumerate(parents)]


def _redrawn(net: Numbered, columns: Array, variable: int, rows: Array, seed: int) -> Array:
    """One step of Gibbs sampling, in many rows at once."""
    logs = np.zeros((net.n_states[variable], len(rows)))
    for table, scope in enumerate(net.scopes):
        if variable in scope:
            states = {other: columns[other, rows] for other in scope}
            for state in range(len(logs)):
                states[variable] = np.full(len(rows), state)
                logs[state] += net.log_cells[net.starts[table] + cell_of(scope, net.n_states, states)]
    weights = np.exp(logs - logs.max(axis=0)).T
    return draw(cumulative(weights), np.arange(len(rows), dtype=np.int32), seed)
