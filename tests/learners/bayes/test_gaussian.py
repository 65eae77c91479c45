import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from prudent import GaussianClassifier, InputError

PEERS = {"full": QuadraticDiscriminantAnalysis, "shared": LinearDiscriminantAnalysis}
both_kinds = pytest.mark.parametrize("covariance", PEERS)


def table(n_rows=600, n_columns=4, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n_rows, p=[0.1, 0.6, 0.3])
    X = rng.normal(size=(n_rows, n_columns)) * (1 + y[:, None] / 2) + rng.normal(size=(3, n_columns))[y]
    return (X + rng.normal(size=(n_rows, 1))) * rng.uniform(0.1, 50, n_columns) + 100, y


@both_kinds
@pytest.mark.parametrize("priors", [None, [0.5, 0.2, 0.3]])
def test_agrees_with_scikit_learn(covariance, priors):
    X, y = table()
    ours, theirs = GaussianClassifier(covariance=covariance, priors=priors), PEERS[covariance](priors=priors)
    assert_allclose(ours.fit(X, y).predict_proba(X), theirs.fit(X, y).predict_proba(X), atol=1e-9)
    assert_allclose(ours.means_, theirs.means_)
    assert_allclose(ours.priors_, theirs.priors_)


@both_kinds
def test_the_workings_are_in_the_user_s_units(covariance):
    X, y = table()
    model = GaussianClassifier(covariance=covariance).fit(X, y)
    own = np.array([np.cov(X[y == label].T, bias=True) for label in range(3)])
    expected = own if covariance == "full" else np.average(own, 0, np.bincount(y))
    assert_allclose(model.covariance_, expected)
    pairs = zip(model.means_, np.broadcast_to(expected, own.shape), strict=True)
    workings = model.workings(X[:9])
    assert_allclose(
        workings["likelihood"], np.ravel([multivariate_normal(*pair).pdf(X[:9]) for pair in pairs], "F")
    )
    assert_allclose(workings["prior"] * workings["likelihood"] / workings["evidence"], workings["posterior"])
    assert_allclose(workings["error"][::3], 1 - model.predict_proba(X[:9]).max(axis=1))


@both_kinds
def test_copies_and_constants_favour_no_class(covariance):
    X, y = table(3000)
    padded = np.c_[X, X, np.full(len(X), 7)]
    model, plain = (GaussianClassifier(covariance=covariance).fit(rows, y) for rows in (padded, X))
    assert_allclose(model.predict_proba(padded), plain.predict_proba(X), atol=0.01)
    assert model.terms_ == [f"x{column}" for column in range(8)]


@both_kinds
def test_a_class_of_one_row_claims_its_neighbourhood(covariance):
    X = np.r_[np.random.default_rng(0).normal(size=(50, 3)), [[9, 9, 9]]]
    model = GaussianClassifier(covariance=covariance).fit(X, ["many"] * 50 + ["one"])
    assert model.predict([[0, 1, 0], [8, 10, 9]]).tolist() == ["many", "one"]


@both_kinds
def test_more_columns_than_rows(covariance):
    X, y = table(560, 150)
    assert GaussianClassifier(covariance=covariance).fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9


def test_a_level_that_a_class_never_had_is_unlikely_and_not_impossible():
    frame = pl.DataFrame(
        {"coat": ["red", "blue"] * 10 + ["red"] * 20, "size": [*range(20), *range(100, 120)]}
    )
    model = GaussianClassifier().fit(frame, ["small"] * 20 + ["large"] * 20)
    assert model.predict(pl.DataFrame({"coat": ["blue"], "size": [110]})).tolist() == ["large"]


@both_kinds
def test_rows_far_away_get_probabilities(covariance):
    X, y = table()
    assert_allclose(
        GaussianClassifier(covariance=covariance).fit(X, y).predict_proba(X[:5] * 1e304).sum(1), 1
    )


def test_covariances_too_large_for_memory_are_refused():
    with pytest.raises(InputError, match="NaiveBayesClassifier"):
        GaussianClassifier().fit(np.random.default_rng(0).normal(size=(4, 9000)), [0, 1, 0, 1])


def test_blanks_are_integrated_out():
    X, y = table(6000)
    holed = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    model = GaussianClassifier().fit(holed, y)
    deviations = np.sqrt(model.covariance_.diagonal(axis1=1, axis2=2))
    assert_allclose(deviations, [np.nanstd(holed[y == label], axis=0) for label in range(3)])
    expected = [
        multivariate_normal(mean[known], covariance[np.ix_(known, known)]).logpdf(row[known])
        for row, known in zip(holed[:40], ~np.isnan(holed[:40]), strict=True)
        for mean, covariance in zip(model.means_, model.covariance_, strict=True)
    ]
    assert_allclose(model.workings(holed[:40])["log_likelihood"], expected)
    assert_allclose(model.predict_proba([[np.nan] * 4])[0], model.priors_)


def test_a_column_that_one_class_never_fills_in():
    X, y = table()
    X[y == 0, 1] = np.nan
    assert np.array_equal(GaussianClassifier().fit(X, y).predict(X) == 0, y == 0)
