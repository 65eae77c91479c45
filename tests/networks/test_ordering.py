import itertools
import math

import numpy as np
import pytest

from prudent.networks.ordering import cheap_cliques, plan_elimination


def _graph(rng, n_variables):
    scopes = [rng.permutation(n_variables)[: rng.integers(1, 4)].tolist() for _ in range(n_variables)]
    neighbors = {variable: set() for variable in range(n_variables)}
    for scope in scopes:
        for one, other in itertools.permutations(scope, 2):
            neighbors[one].add(other)
    return scopes, rng.integers(2, 5, n_variables).tolist(), neighbors


@pytest.mark.parametrize("seed", range(5))
def test_each_step_takes_the_least_weighted_fill_of_its_stage(seed):
    scopes, sizes, neighbors = _graph(np.random.default_rng(seed), 100)
    stages = [list(range(70, 100)), list(range(5, 70))]

    def fill(variable):
        pairs = itertools.combinations(neighbors[variable], 2)
        return sum(sizes[one] * sizes[other] for one, other in pairs if other not in neighbors[one])

    for variable, *around in cheap_cliques(scopes, sizes, stages, search=False):
        stage = stages[0] or stages[1]
        assert fill(variable) == min(map(fill, stage))
        assert set(around) == neighbors.pop(variable)
        stage.remove(variable)
        for other in around:
            neighbors[other] = neighbors[other].union(around) - {variable, other}
    assert list(neighbors) == list(range(5))


def test_a_dear_plan_is_searched_for_longer():
    scopes, sizes, _ = _graph(np.random.default_rng(0), 400)
    first = cheap_cliques(scopes, sizes, [range(400)], search=False)
    best = plan_elimination(
        [map(str, scope) for scope in scopes], dict(zip(map(str, range(400)), sizes, strict=True))
    )
    assert sum(best.cells) < sum(math.prod(sizes[variable] for variable in clique) for clique in first)
