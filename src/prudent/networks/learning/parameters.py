"""A net's numbers from data: by counting, or by expectation maximisation (EM) where cells are blank."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.networks.batches import run_cases
from prudent.networks.cases import Cases
from prudent.networks.factors import quotient
from prudent.networks.junction import Scope
from prudent.networks.numbered import Numbered
from prudent.networks.ordering import check_price
from prudent.networks.plans import Plan

MOST_ROUNDS = 300
_SETTLED = 1e-6  # The gain in log-likelihood, for each row, at which EM stops.
_STARTS = 4  # With a hidden variable, EM has many local maxima.
_TINY = 1e-100


class Fit(NamedTuple):
    net: Numbered
    log_posterior: float
    converged: bool


def cell_of(scope: Scope, n_states: Sequence[int], columns: dict[int, Array]) -> Array:
    """For each row, its cell in a table over `scope`. It is meaningless where a variable is blank."""
    cells = columns[scope[0]].astype(np.int64)
    for variable in scope[1:]:
        cells *= n_states[variable]
        cells += columns[variable]
    return cells


def uniform_net(n_states: list[int], scopes: list[Scope]) -> Numbered:
    sizes = [math.prod(n_states[variable] for variable in scope) for scope in scopes]
    check_price(10 * float(min(sum(sizes), 10**300)), "Give each variable fewer parents.")  # EM keeps copies.
    tables = [np.full(size, 1 / width) for size, width in zip(sizes, n_states, strict=True)]
    return Numbered(n_states, scopes, tables, is_directed=True)


class Estimator:
    """Tables from counts. Each table has `prior_rows` imagined rows, spread evenly over its cells."""

    def __init__(self, net: Numbered, prior_rows: float) -> None:
        self.net, sizes = net, np.diff(net.starts)
        self.prior = (prior_rows / sizes).repeat(sizes)
        self._widths: Ints = np.repeat(net.n_states, sizes // net.n_states)
        self._firsts = self._widths.cumsum() - self._widths

    def counts(self, cases: Cases) -> Floats:
        """Each table counts the rows in which its own variables are all observed."""
        net, whole, tables = self.net, set(cases.always_observed()), []
        for scope, size in zip(net.scopes, np.diff(net.starts), strict=True):
            cells = cell_of(scope, net.n_states, cases.columns)
            if not whole.issuperset(scope):
                cells = cells[_are_observed(cases, scope)]
            tables.append(np.bincount(cells, minlength=size))
        return np.concatenate(tables).astype(np.float64)

    def normalized(self, weights: Floats) -> Floats:
        """A row with no weight is uniform."""
        sums = np.add.reduceat(weights, self._firsts).repeat(self._widths)
        return np.where(sums > 0, quotient(weights, sums), 1 / self._widths.repeat(self._widths))


def fit_parameters(net: Numbered, cases: Cases, prior_rows: float, seed: int | None, n_threads: int) -> Fit:
    """New numbers for `net`, from a column for each variable. With no seed, EM starts at its own."""
    estimator = Estimator(net, prior_rows)
    is_complete = _are_observed(cases, cases.columns)
    if is_complete.all():
        return Fit(net.with_cells(estimator.normalized(estimator.counts(cases) + estimator.prior)), 0, True)
    em = _EM(estimator, cases, is_complete, n_threads)
    if seed is None:  # EM could never leave a zero.
        return em.climb(estimator.normalized(net.cells + 1e-3))
    counts, rng = estimator.counts(cases), np.random.default_rng(seed)
    n_starts = 1 if len(cases.observed()) == len(net.n_states) else _STARTS
    starts = (estimator.normalized(counts + 0.1 + rng.exponential(size=len(counts))) for _ in range(n_starts))
    return max(map(em.climb, starts), key=lambda fit: fit.log_posterior)


def _are_observed(cases: Cases, variables: Iterable[int]) -> Array:
    are_observed = np.ones(cases.n_rows, bool)
    for variable in variables:
        are_observed &= cases.columns[variable] >= 0
    return are_observed


class _EM:
    """Complete rows are counted once. At every step, each other row is shared among its completions."""

    def __init__(self, estimator: Estimator, cases: Cases, is_complete: Array, n_threads: int) -> None:
        self.estimator, self.n_rows, self.n_threads = estimator, cases.n_rows, n_threads
        self.known = estimator.counts(cases.take(np.flatnonzero(is_complete))) + estimator.prior
        self.rest, _, self.masses = cases.take(np.flatnonzero(~is_complete)).distinct()
        self.plan = Plan(estimator.net, range(len(cases.columns)), self.rest.always_observed(), counting=True)
        check_price(self.plan.n_cells, "EM needs one for each row with a blank, so use fewer arcs.")

    def step(self, cells: Floats) -> tuple[Floats, float]:
        """Better cells, and the log posterior of the given ones."""
        plan = self.plan.on(self.estimator.net.with_cells(cells))
        batch = run_cases(plan, self.rest, self.n_threads, masses=self.masses)
        log_posterior = (batch.log_weights * self.masses).sum() + (self.known * _logs(cells)).sum()
        return self.estimator.normalized(self.known + batch.counts), float(log_posterior)

    def climb(self, cells: Floats) -> Fit:
        """Take two steps, then leap along their curve, unless that turns out worse (SQUAREM)."""
        reach, before = 2.0, -math.inf
        for _ in range(MOST_ROUNDS):
            first, height = self.step(cells)
            if converged := height - before < _SETTLED * self.n_rows:
                break
            second, to_beat = self.step(first)
            leapt, leapt_height = self.step(self._leap(cells, first, second, reach))
            cells, reach = (leapt, 2 * reach) if leapt_height >= to_beat else (second, max(2, reach / 4))
            before = height
        return Fit(self.estimator.net.with_cells(first), height, converged)

    def _leap(self, cells: Floats, first: Floats, second: Floats, reach: float) -> Floats:
        """In square roots, no leap can make a probability negative."""
        start, middle, end = np.sqrt([cells, first, second])
        velocity, bend = middle - start, end - 2 * middle + start
        length = np.clip(math.sqrt((velocity**2).sum() / ((bend**2).sum() + _TINY)), 1, reach)
        return self.estimator.normalized((start + 2 * length * velocity + length**2 * bend) ** 2)


def _logs(cells: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(cells, _TINY)))
