import math

import numpy as np
import pytest

from prudent.stats.conformal import Misses


@pytest.mark.parametrize("n_rows", [1, 8, 9, 19, 99, 400])
def test_the_limit_is_the_conformal_rank_or_unbounded(n_rows):
    misses = Misses.learn(np.random.default_rng(0).permutation(n_rows) + 1.0, np.ones(n_rows), n_rows)
    for percent in (1, 50, 80, 90, 95, 99):
        rank = math.ceil(percent * (n_rows + 1) / 100)
        assert misses.limit(percent / 100) == (rank if rank <= n_rows else math.inf)


def test_many_rows_are_kept_as_few_points_that_round_outward():
    misses = Misses.learn(np.arange(1.0, 200_001), np.ones(200_000), 200_000)
    assert len(misses.sizes) <= 801
    for coverage in (0.333, 0.9, 0.9876, 0.9999):
        assert 0 <= misses.limit(coverage) / 200_001 - coverage <= min(0.002, (1 - coverage) / 10)


def test_weights_say_whose_misses_count():
    sizes = np.arange(1.0, 1_001)
    assert Misses.learn(sizes, np.where(sizes <= 500, 9.0, 1.0), 1e9).limit(0.899) == 500
