"""Random small nets, and their answers by brute force."""

import numpy as np

from prudent import BayesNet, MarkovNet


def _variables(rng, n_variables, most_states):
    sizes = rng.integers(2, most_states + 1, n_variables) - (rng.random(n_variables) < 0.1)
    return {f"v{index}": [f"s{state}" for state in range(size)] for index, size in enumerate(sizes)}


def _weights(rng, shape, zeros):
    weights = (rng.random(shape) + 0.01) ** 2 * (rng.random(shape) >= zeros)
    weights[..., 0] += 0.01 + (weights.sum(axis=-1) == 0)
    return weights


def random_bayes_net(rng, n_variables=9, most_parents=3, most_states=4, zeros=0.0):
    variables = _variables(rng, n_variables, most_states)
    order = rng.permutation(list(variables)).tolist()
    parents = {
        name: rng.permutation(order[:place])[: rng.integers(most_parents + 1)].tolist()
        for place, name in enumerate(order)
    }
    shapes = {name: [len(variables[one]) for one in (*parents[name], name)] for name in variables}
    tables = {name: _weights(rng, shape, zeros) for name, shape in shapes.items()}
    return BayesNet.from_arrays(variables, parents, tables, normalize=True)


def random_markov_net(rng, n_variables=9, most_states=4, zeros=0.0):
    variables = _variables(rng, n_variables, most_states)
    scopes = [rng.permutation(list(variables))[: rng.integers(1, 5)].tolist() for _ in range(n_variables)]
    tables = [(scope, 9 * _weights(rng, [len(variables[one]) for one in scope], zeros)) for scope in scopes]
    return MarkovNet.from_arrays(variables, [*tables, ((), 3.0)])


def random_evidence(rng, net, soft=True):
    given = {}
    for name in rng.permutation(list(net.variables))[: rng.integers(5)].tolist():
        states, kind = net.variables[name], rng.integers(4) if soft else 0
        if kind == 3:
            given[name] = dict(zip(states, rng.random(len(states)), strict=True))
        else:
            given[name] = set(states[-2:]) if kind == 2 else states[rng.integers(len(states))]
    return given


def weights_of(net, given=None):
    """The product of all tables and the evidence, with an axis for each variable."""
    axis = {name: place for place, name in enumerate(net.variables)}
    terms = [(factor.values, [axis[name] for name in factor.variables]) for factor in net.factors]
    for name, states in net.variables.items():
        seen = (given or {}).get(name, set(states))
        seen = seen if isinstance(seen, dict) else dict.fromkeys([seen] if isinstance(seen, str) else seen, 1)
        terms.append((np.array([seen.get(state, 0.0) for state in states]), [axis[name]]))
    return np.einsum(*(part for term in terms for part in term), list(axis.values()))


def posterior(net, names, given=None, weights=None):
    weights = weights_of(net, given) if weights is None else weights
    return (
        np.einsum(weights, range(weights.ndim), [list(net.variables).index(name) for name in names])
        / weights.sum()
    )


def marginals(net, given=None):
    weights = weights_of(net, given)
    return np.concatenate([posterior(net, [name], weights=weights) for name in net.variables])


def flat(marginals):
    return np.array([chance for chances in marginals.values() for chance in chances.values()])


def grid(side, coupling=2.0):
    names = {(row, column): f"{row},{column}" for row in range(side) for column in range(side)}
    pairs = [
        (name, names[near])
        for (r, c), name in names.items()
        for near in [(r + 1, c), (r, c + 1)]
        if near in names
    ]
    tables = [(pair, [[coupling, 1], [1, coupling]]) for pair in pairs]
    return MarkovNet.from_arrays(dict.fromkeys(names.values(), ("0", "1")), tables)
