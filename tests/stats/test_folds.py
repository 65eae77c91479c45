import numpy as np

from prudent.stats.folds import deal_folds, forward_folds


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


def test_forward_folds_score_only_later_rows_and_never_part_a_time():
    times = np.random.default_rng(0).integers(40, size=400)
    folds = forward_folds(times, 4)
    assert len(folds) == 4
    assert all(times[learned].max() < times[scored].min() for learned, scored in folds)
    scored = np.concatenate([scored for _, scored in folds])
    assert sorted(scored) == np.flatnonzero(times >= times[scored].min()).tolist()
    assert 170 < len(scored) < 230


def test_few_distinct_times_give_fewer_forward_folds():
    [(learned, scored)] = forward_folds(np.array([5, 5, 5, 7]), 4)
    assert (learned.tolist(), scored.tolist()) == ([0, 1, 2], [3])
    assert forward_folds(np.zeros(9), 4) == []
