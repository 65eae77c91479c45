"""Marginals from weighted forward samples: rejection, and likelihood weighting."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, spans
from prudent.networks import graphs
from prudent.networks.estimates import Estimate
from prudent.networks.evidence import Evidence
from prudent.networks.numbered import logs_of
from prudent.networks.sampling import Forward

_ENOUGH_SAMPLES = 100


class _Tally(NamedTuple):
    """For each state, the sums of its samples' weights and squared weights, in units of exp(`log_unit`)."""

    log_unit: float
    weights: Floats
    squares: Floats


def weighted_rows(
    forward: Forward,
    evidence: Evidence,
    targets: Collection[int],
    span: tuple[int, int],
    seed: int,
    reject: bool = False,
) -> tuple[dict[int, Array], Floats]:
    """Samples of the targets, the evidence and their ancestors, with the logs of their weights.

    To `reject` is to draw observed variables too, and give no weight to rows in which they come out wrong.
    """
    needed = graphs.ancestors(forward.net.parents, [*targets, *evidence.variables()])
    fixed = {} if reject else evidence.hard()
    states, log_weights = forward.weighted([v for v in forward.order if v in needed], fixed, *span, seed)
    for variable in evidence.variables():
        if variable not in fixed:
            log_weights += logs_of(evidence.likelihoods(variable, forward.net.n_states[variable]))[
                states[variable]
            ]
    return states, log_weights


def estimate_by_weights(
    forward: Forward,
    evidence: Evidence,
    targets: Collection[int],
    n_samples: int,
    seed: int,
    n_threads: int,
    reject: bool,
) -> Estimate:
    def tally(span: tuple[int, int]) -> _Tally:
        """The last entry is for all samples."""
        states, log_weights = weighted_rows(forward, evidence, targets, span, seed, reject)
        log_unit = max(log_weights.max(), -1e300)
        weights, sums = np.exp(log_weights - log_unit), np.zeros((2, forward.net.offsets[-1] + 1))
        for totals, terms in zip(sums, (weights, weights**2), strict=True):
            totals[-1] = terms.sum()
            for variable in targets:
                own = totals[forward.net.states_of(variable)]
                own[:] = np.bincount(states[variable], terms, len(own))
        return _Tally(log_unit, *sums)

    tallies = map_in_threads(tally, spans(n_samples, forward.block), n_threads)
    log_unit = max(each.log_unit for each in tallies)
    weights = np.sum([each.weights * math.exp(each.log_unit - log_unit) for each in tallies], axis=0)
    squares = np.sum([each.squares * math.exp(each.log_unit - log_unit) ** 2 for each in tallies], axis=0)
    if not weights[-1]:
        raise no_sample_fits(n_samples)
    return _with_errors(weights[:-1] / weights[-1], squares / weights[-1] ** 2, n_samples)


def _with_errors(beliefs: Floats, squares: Floats, n_samples: int) -> Estimate:
    """The variance of a ratio of sums is about Σ w²(x - p)², for weights that sum to 1."""
    variances = squares[:-1] * (1 - beliefs) ** 2 + (squares[-1] - squares[:-1]) * beliefs**2
    n_effective = 1 / squares[-1]
    # A state that no sample reached is not known to be impossible.
    errors = np.sqrt(np.maximum(variances, 1 / (n_effective + 1) ** 2))
    trouble = (
        f"the samples are worth only {n_effective:.3g} independent ones. Raise n_samples, or try 'gibbs'."
    )
    return Estimate(beliefs, errors, n_samples, trouble if n_effective < _ENOUGH_SAMPLES - 1e-6 else None)


def no_sample_fits(n_samples: int) -> InputError:
    return InputError(
        f"None of {n_samples:,} samples fits the evidence, which is impossible or very unlikely. "
        "Raise n_samples, or use 'belief_propagation' or 'exact'."
    )
