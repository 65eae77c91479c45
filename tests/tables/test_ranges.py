import numpy as np
import pytest
from numpy.testing import assert_array_equal

from prudent.tables import ranges


def twin(values):
    low = np.fmin.reduce(values, axis=0, initial=np.inf)
    return low, np.fmax.reduce(values, axis=0, initial=-np.inf), np.isnan(values).any(axis=0)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (3, 40), (100, 7), (5, 0)])
def test_ranges_match_numpy(shape, order):
    rng = np.random.default_rng(0)
    values = np.where(
        rng.random(shape) < 0.2, rng.choice([np.nan, np.nan, np.inf], shape), rng.normal(size=shape)
    )
    assert_array_equal(ranges.ranges_of(np.array(values, order=order)), twin(values))
    assert len(ranges._scan.signatures) == 1
