import numpy as np
import pytest

from prudent.tables.bins import BLANK, make_bins


def bins_of(column, max_bins, n_levels=0):
    return make_bins(np.array(column, float)[:, None], np.array([n_levels]), max_bins, 1)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("order", "CF")
def test_exact_codes_are_ranks(seed, order):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(1, 3000)
    whole = rng.integers(-5, rng.integers(1, 5000), (n_rows, 3))
    values = np.column_stack(
        [whole, rng.normal(size=n_rows).round(seed % 4), whole[:, 0] + 1e15, whole[:, 1] / 4]
    )
    values[rng.random(values.shape) < rng.choice([0, 0.2, 0.99])] = np.nan
    bins = make_bins(np.asarray(values, order=order), np.zeros(6, np.int64), None, 2)
    for feature, column in enumerate(values.T):
        distinct = np.unique(column[~np.isnan(column)])
        ranks = np.where(np.isnan(column), BLANK, distinct.searchsorted(column) + 1)
        np.testing.assert_array_equal(bins.codes[feature], ranks)
        span = slice(bins.starts[feature] + 1, bins.starts[feature + 1])
        np.testing.assert_array_equal(bins.lows[span], distinct)
        np.testing.assert_array_equal(bins.highs[span], distinct)


@pytest.mark.parametrize("whole", [False, True])
def test_bins_hold_equal_counts_between_their_ends(whole):
    column = (
        np.random.default_rng(0).lognormal(size=10_000).argsort() if whole else np.geomspace(1, 1e9, 10_000)
    )
    bins = bins_of(column, 100)
    codes = bins.codes[0]
    assert set(np.bincount(codes)[1:]) <= {99, 100, 101}
    for code in range(1, 101):
        assert (bins.lows[code], bins.highs[code]) == (
            column[codes == code].min(),
            column[codes == code].max(),
        )


@pytest.mark.parametrize("common", [-9.0, 0.0, 9.0])
def test_a_common_value_does_not_waste_bins(common):
    column = np.concatenate([np.full(9000, common), np.random.default_rng(0).normal(size=1000)])
    assert 97 <= bins_of(column, 100).codes.max() <= 100


def test_a_category_keeps_its_levels_however_many():
    bins = bins_of([0, 69_999, np.nan], 255, n_levels=70_000)
    assert bins.codes[0].tolist() == [1, 70_000, BLANK]
