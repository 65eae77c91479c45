import numpy as np
import pytest

from prudent.stats.copies import group_copies


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("n_columns", [1, 5])
def test_copies_share_a_group_even_with_blanks(rng, n_columns):
    values = rng.normal(size=(100, n_columns))
    values[0, 0] = np.nan
    groups = group_copies(np.tile(values, (3, 1)), np.tile(rng.integers(2, size=100), 3)).reshape(3, 100)
    assert (groups == groups[0]).all()
    assert sorted(groups[0]) == list(range(100))


def test_copies_are_found_among_yes_no_columns(rng):
    values = np.tile(rng.integers(2, size=(300, 10)).astype(float), (3, 1))
    groups = group_copies(values, np.tile(rng.integers(2, size=300), 3))
    assert groups.max() + 1 == len(np.unique(values, axis=0))


@pytest.mark.parametrize(("n_columns", "n_levels"), [(2, 2), (6, 2), (10, 2), (3, 5), (2, 30)])
def test_rows_that_repeat_by_nature_stay_apart(rng, n_columns, n_levels):
    values = rng.integers(n_levels, size=(1000, n_columns))
    assert group_copies(values.astype(float), values.sum(axis=1) % 2).max() == 999


def test_equal_rows_with_different_targets_are_not_copies(rng):
    values = rng.integers(50, size=(1000, 1)).astype(float)
    assert group_copies(values, rng.normal(size=1000)).max() == 999


def test_among_look_alikes_those_with_the_same_fine_target_are_copies(rng):
    stones, prices = rng.normal(size=(1000, 4)), rng.integers(10_000, size=1000).astype(float)
    values = np.vstack([stones, stones[:100]])
    groups = group_copies(values, np.r_[prices, prices[:30], prices[30:100] + 1])
    assert (groups[1000:] == groups[:100]).tolist() == [True] * 30 + [False] * 70
    assert groups.max() + 1 == 1070


def test_rows_that_differ_only_in_a_late_column_are_not_copies(rng):
    values = np.tile(rng.normal(size=(100, 40)), (3, 1))
    values[200:, -1] += 1
    groups = group_copies(values, np.zeros(300))
    assert groups.tolist() == [*range(100), *range(200)]
