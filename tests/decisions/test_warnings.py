import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer

import prudent
from prudent.tables.histograms import BLANK_BIN
from prudent.tables.outliers import _distances_without_blanks
from tests.decisions.test_drift import people


def fit(X):
    return prudent.MinRiskClassifier(prudent.NaiveBayesClassifier(), calibrate=False).fit(
        X, np.arange(len(X)) % 2
    )


def with_roles(table):
    return table.with_columns(team=pl.col("town") + " United")


@pytest.fixture(scope="module")
def model():
    return fit(with_roles(people(2000, 0)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"town": "Bath"}, "town: 'Bath' was not seen"),
        ({"height": 1850.0}, "height: 1850 is far outside"),
        ({"height": 0.185}, "height: 0.185 is far outside"),
        ({"weight": 55.0}, "outlier as a whole, above all for its height and weight"),
        ({"team": "York United"}, "outlier as a whole"),
        ({"weight": None}, None),
        ({}, None),
    ],
)
def test_each_kind_of_warning(model, change, words):
    rows = [{"height": 185.0, "weight": 85.0, "gain": 0, "town": "Leeds", "team": "Leeds United"} | change]
    [warning] = model.decide(rows)["warnings"]
    assert [warning] == model.warnings(rows)
    assert warning is None if words is None else words in warning


def test_a_column_in_other_units_is_called_out_once_and_in_each_row(model):
    new = with_roles(people(500, 1)).with_columns(pl.col("gain") * 1000)
    with pytest.warns(UserWarning, match="gain: Drifted") as caught:
        decided = model.decide(new)
    assert len(caught) == 1
    assert (
        decided["warnings"]
        .filter(new["gain"] > model.schema_.high[2])
        .str.contains("gain")
        .fill_null(False)
        .all()
    )


def test_few_ordinary_rows_of_a_small_table_with_long_tails_are_warned_of():
    X, rng = load_breast_cancer().data, np.random.default_rng(0)
    splits = (np.split(X[rng.permutation(len(X))], [426]) for _ in range(8))
    assert np.mean([note is not None for past, new in splits for note in fit(past).warnings(new)]) < 0.02


@pytest.mark.parametrize("name", ["spambase.csv.gz", "titanic.csv", "hypothyroid.csv"])
def test_real_tables(reference_data, name):
    table = prudent.read_table(reference_data / "tables" / name).sample(fraction=1, shuffle=True, seed=0)
    past, new = table[: 3 * len(table) // 4], table[3 * len(table) // 4 :]
    model = fit(past)
    notes = pl.Series(model.warnings(new), dtype=pl.String).fill_null("")
    assert notes.str.contains("outlier|training range").mean() <= 0.02
    assert prudent.drift(model, new) == []
    column = {"spambase.csv.gz": table.columns[-7], "titanic.csv": "Fare", "hypothyroid.csv": "TSH"}[name]
    moved = new.with_columns(new[column] * 1000)
    is_warned = pl.Series(model.warnings(moved), dtype=pl.String).is_not_null()
    assert is_warned.filter(moved[column] > past[column].max()).mean() >= 0.95


def test_distances_and_pairs_match_numpy(model):
    profile, rng = model.grounds_.profile, np.random.default_rng(0)
    outliers, bins = profile.outliers, rng.integers(BLANK_BIN + 1, size=(5, 600), dtype=np.uint8)
    bins[3:] %= 3
    distances, odd_pairs = outliers._judge(bins)
    cloud = np.take_along_axis(outliers.scores, bins[outliers.numbers], axis=1)
    assert_allclose(distances, np.square(outliers.whitening @ cloud).sum(axis=0), rtol=1e-4, atol=1e-5)
    is_odd = [table[bins[a], bins[b]] for (a, b), table in zip(outliers.pairs, outliers.strange, strict=True)]
    assert (odd_pairs >= 0).tolist() == np.any(is_odd, axis=0).tolist()
    is_blank = np.array([[False], [True], [False]]).repeat(600, axis=1)
    covariance = np.linalg.inv(outliers.whitening.T @ outliers.whitening)[::2, ::2]
    marginal = (cloud[::2] * np.linalg.solve(covariance, cloud[::2])).sum(axis=0)
    assert_allclose(_distances_without_blanks(cloud, is_blank, outliers.whitening), marginal, atol=1e-9)
