import numpy as np
import pytest
from numpy.testing import assert_allclose

from prudent.tables.moments import moments_by_group


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("first_row", [0.0, np.nan, 1e9])
def test_each_group_s_moments_are_numpy_s(order, first_row):
    rng = np.random.default_rng(0)
    values, weights, groups = rng.normal(size=(500, 11)), rng.random(500), np.arange(500) % 3
    values[rng.random(values.shape) < 0.1], values[0] = np.nan, first_row
    moments = moments_by_group(np.asarray(values, order=order), weights, groups, 4)
    for group in range(3):
        cells, own = np.ma.masked_invalid(values[groups == group]), weights[groups == group]
        means = np.ma.average(cells, 0, own)
        deviations = np.sqrt(np.ma.average((cells - means) ** 2, 0, own))
        shares = own @ ~cells.mask / weights.sum()
        expected = means, deviations, cells.min(0), cells.max(0), cells.mask.sum(0), shares
        assert_allclose([each[group] for each in moments], expected, atol=1e-12)
    assert not np.any([moments.shares[3], moments.means[3], moments.deviations[3]])
