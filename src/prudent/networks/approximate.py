"""The approximate methods, by name."""

from collections.abc import Collection

from prudent.core.errors import InputError
from prudent.networks.beliefs import estimate_by_messages
from prudent.networks.checks import one_of, whole_number
from prudent.networks.estimates import Estimate
from prudent.networks.evidence import Evidence
from prudent.networks.exact import Exact
from prudent.networks.gibbs import estimate_by_gibbs
from prudent.networks.importance import estimate_by_weights
from prudent.networks.sampling import Forward

METHODS = ("exact", "belief_propagation", "forward", "rejection", "likelihood_weighting", "gibbs")
MOST_SWEEPS = 500


def approximate(
    exact: Exact,
    evidence: Evidence,
    targets: Collection[int],
    method: str,
    n_samples: int,
    seed: int,
    n_threads: int,
) -> Estimate:
    one_of("method", method, METHODS)
    net, n_samples = exact.net, whole_number("n_samples", n_samples, 1, 10**10)
    tables = list(exact.not_barren([*targets, *evidence.variables()]))
    if method == "belief_propagation":
        return estimate_by_messages(net, tables, evidence, MOST_SWEEPS)
    if method == "gibbs":
        estimate = estimate_by_gibbs(net, tables, evidence, n_samples, seed, n_threads)
    elif not net.is_directed:
        raise InputError(
            f"{method!r} needs a Bayes net. For a Markov net, use 'gibbs' or 'belief_propagation'."
        )
    elif method == "forward" and evidence.variables():
        raise InputError("'forward' sampling takes no evidence. Use 'rejection' or 'likelihood_weighting'.")
    else:
        estimate = estimate_by_weights(
            Forward(net), evidence, targets, n_samples, seed, n_threads, method == "rejection"
        )
    assert estimate.errors is not None
    for variable, state in evidence.hard().items():
        own = net.states_of(variable)
        estimate.beliefs[own] = estimate.errors[own] = 0
        estimate.beliefs[own][state] = 1
    return estimate
