"""Gibbs sampling: redraw each variable in turn, given all the others.

Independent chains run from scattered starts. How much they differ gives the standard errors, and tells
whether they have mixed.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.kernels import inline, kernel
from prudent.core.numerics import scramble
from prudent.core.threads import map_in_threads, spans
from prudent.networks.estimates import Estimate
from prudent.networks.evidence import Evidence
from prudent.networks.importance import no_sample_fits, weighted_rows
from prudent.networks.numbered import Numbered
from prudent.networks.ordering import end_to_end
from prudent.networks.sampling import Forward, cumulative, draw

N_CHAINS = 32
_N_SCOUTS = 8  # They start anywhere, to find regions that the others never reach. They only judge the others.
_LEAST_BURN_IN = 100
_MOST_R_HAT = 1.05
_UPDATES_PER_CALL = 2**20
_PENALTY = -1e7  # In place of log 0, so that a chain that starts in an impossible state can climb out.


class _Blankets(NamedTuple):
    """From bounds[v] to bounds[v + 1] are the tables that hold variable v, and its strides in them."""

    bounds: Ints
    tables: Ints
    strides: Ints


def estimate_by_gibbs(
    net: Numbered, tables: Sequence[int], evidence: Evidence, n_samples: int, seed: int, n_threads: int
) -> Estimate:
    """Sample the variables of `tables`. Each sweep counts as a sample, and a fifth as many are run first."""
    variables = {variable for table in tables for variable in net.scopes[table]}
    free = np.array(sorted(variables.difference(evidence.hard())), np.int64)
    blankets, offsets = _blankets(net, tables), np.array(net.offsets)
    logs, priors = np.maximum(net.log_cells, _PENALTY), np.maximum(evidence.log_likelihoods(net), _PENALTY)
    n_sweeps, deadline = -(-n_samples // N_CHAINS), Deadline()
    burn_in, starts = max(_LEAST_BURN_IN, n_sweeps // 5), _starts(net, evidence, variables, seed)

    def chain(index: int) -> Floats | None:
        """The chain's marginals, or None if it has found no possible state."""
        states, scratch = starts[index], np.empty(max(net.n_states))
        places = np.array(net.starts[:-1], np.int64)  # The cell of each table that the states pick.
        np.add.at(places, blankets.tables, blankets.strides * states.repeat(np.diff(blankets.bounds)))
        for first, count in (0, burn_in), (burn_in, n_sweeps):
            sums = np.zeros(offsets[-1])
            for start, stop in spans(count, 1 + _UPDATES_PER_CALL // (len(blankets.tables) + 1)):
                with deadline.expiring_on_error():
                    deadline.check()
                    sweeps = seed - 1 - index, first + start, first + stop
                    _sweep(blankets, logs, priors, offsets, free, *sweeps, states, places, scratch, sums)
            if _PENALTY in logs[places[tables]] or _PENALTY in priors[offsets[free] + states[free]]:
                return None
        return sums / n_sweeps

    found = map_in_threads(chain, range(len(starts)), n_threads)
    if any(each is None for each in found[:N_CHAINS]):
        raise no_sample_fits(n_samples)
    means, scouts = np.array(found[:N_CHAINS]), [each for each in found[N_CHAINS:] if each is not None]
    return _compared(means, scouts, n_sweeps, _may_be_trapped(net, tables, free.tolist(), means))


def _blankets(net: Numbered, tables: Sequence[int]) -> _Blankets:
    holders: list[list[int]] = [[] for _ in net.n_states]
    strides: list[list[int]] = [[] for _ in net.n_states]
    for table in tables:
        stride = 1
        for variable in reversed(net.scopes[table]):
            holders[variable].append(table)
            strides[variable].append(stride)
            stride *= net.n_states[variable]
    members, bounds = end_to_end(holders)
    return _Blankets(bounds, members, end_to_end(strides)[0])


def _starts(net: Numbered, evidence: Evidence, variables: Collection[int], seed: int) -> Array:
    """Random states. In a Bayes net, all but the scouts pick theirs by weight from forward samples."""
    states = np.random.default_rng(seed).integers(
        net.n_states, size=(N_CHAINS + _N_SCOUTS, len(net.n_states))
    )
    if net.is_directed:
        drawn, log_weights = weighted_rows(Forward(net), evidence, variables, (0, 128 * N_CHAINS), seed)
        log_weights = np.maximum(log_weights, -1e300).reshape(N_CHAINS, -1)
        tops = log_weights.max(axis=1, keepdims=True)
        lots = np.resize(np.flatnonzero(tops > -1e300), N_CHAINS).astype(
            np.int32
        )  # Those with one that fits.
        picks = draw(cumulative(np.exp(log_weights - tops)), lots, seed + len(net.n_states))
        for variable, row in drawn.items():
            states[:N_CHAINS, variable] = row.reshape(N_CHAINS, -1)[lots, picks]
    return np.where(evidence.states >= 0, evidence.states, states)


def _may_be_trapped(net: Numbered, tables: Sequence[int], free: list[int], means: Floats) -> bool:
    """Zeros can wall a chain in. The sign is a variable that never once had a choice."""
    risky = {variable for table in tables if net.has_zeros[table] for variable in net.scopes[table]}
    return any(means[:, net.states_of(v)].max() == 1 for v in risky.intersection(free))


def _compared(means: Floats, scouts: list[Floats], n_sweeps: int, may_be_trapped: bool) -> Estimate:
    both = np.array([*means, *scouts])
    between, within = both.var(axis=0, ddof=1), (both * (1 - both)).mean(axis=0) + 1 / n_sweeps
    r_hat = math.sqrt(1 + (between / within).max())  # Gelman and Rubin's.
    # For the slowest state, a chain is worth 1 / `slowness` samples. A region rarer than that may be missed.
    slowness = 1 if may_be_trapped else max(1 - r_hat**-2, 1 / n_sweeps)
    errors, trouble = np.maximum(means.std(axis=0, ddof=1) / N_CHAINS**0.5, slowness / N_CHAINS), None
    if may_be_trapped:
        trouble = "zeros in the tables hold a variable at one state. Try 'likelihood_weighting'."
    elif r_hat > _MOST_R_HAT:
        trouble = f"the chains disagree (R-hat is {r_hat:.3g}). Raise n_samples."
    return Estimate(means.mean(axis=0), errors, N_CHAINS * n_sweeps, trouble)


@kernel
def _sweep(
    blankets: _Blankets,
    logs: Floats,
    priors: Floats,
    offsets: Ints,
    free: Ints,
    seed: int,
    start: int,
    stop: int,
    states: Ints,
    places: Ints,
    scratch: Floats,
    sums: Floats,
) -> None:
    """Add to `sums` the distribution that each draw is made from, which varies less than the draw does."""
    stream = scramble(seed, 0)
    for sweep in range(start, stop):
        for variable in free:
            first, old = offsets[variable], states[variable]
            chances = scratch[: offsets[variable + 1] - first]
            entries = range(blankets.bounds[variable], blankets.bounds[variable + 1])
            for state in range(len(chances)):
                chances[state] = priors[first + state]
                for entry in entries:
                    chances[state] += logs[
                        places[blankets.tables[entry]] + (state - old) * blankets.strides[entry]
                    ]
            _to_chances(chances)
            uniform, new = (scramble(stream, sweep * len(states) + variable) >> 10) * 2.0**-53, old
            for state in range(len(chances)):
                sums[first + state] += chances[state]
                new = state if 0 <= uniform < chances[state] else new
                uniform -= chances[state]
            for entry in entries:
                places[blankets.tables[entry]] += (new - old) * blankets.strides[entry]
            states[variable] = new


@inline
def _to_chances(logs: Floats) -> None:
    top, total = -math.inf, 0.0
    for value in logs:
        top = max(top, value)
    for state in range(len(logs)):
        logs[state] = math.exp(logs[state] - top)
        total += logs[state]
    for state in range(len(logs)):
        logs[state] /= total
