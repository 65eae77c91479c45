import numpy as np

from prudent.stats.folds import deal_folds


def test_each_class_is_spread_evenly():
    strata = np.repeat([0, 1, 2], [50, 9, 1])
    folds = deal_folds(np.arange(60), strata, 4, np.random.default_rng(0))
    assert np.bincount(folds).tolist() == [15] * 4
    for label in range(3):
        assert np.ptp(np.bincount(folds[strata == label], minlength=4)) <= 1


def test_a_group_shares_a_fold():
    groups = np.tile(np.arange(20), 3)
    folds = deal_folds(groups, groups % 2, 5, np.random.default_rng(0)).reshape(3, 20)
    assert (folds == folds[0]).all()
    assert set(folds[0]) == set(range(5))
