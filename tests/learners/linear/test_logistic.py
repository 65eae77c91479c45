import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from prudent import LogisticClassifier
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def table(n_classes, n_rows=400, n_columns=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1))
    y = (X[:, :5] @ rng.normal(size=(5, n_classes)) + 2 * rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    return X * rng.uniform(0.1, 9, n_columns) + 2, y, rng.uniform(0.2, 3, n_rows)


def peer(C=1.0, **settings):
    return LogisticRegression(C=C, solver="newton-cg", tol=1e-10, max_iter=1000, **settings)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("C", [0.01, 1, np.inf])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_agrees_with_scikit_learn(n_classes, C, fit_intercept):
    X, y, weights = table(n_classes)
    ours = LogisticClassifier(C, fit_intercept=fit_intercept, scale=False).fit(X, y, weights)
    theirs = peer(C, fit_intercept=fit_intercept).fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=2e-4)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-4)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_columns", [5, 450])
def test_the_penalty_falls_on_standardised_columns(n_classes, n_columns):
    X, y, _ = table(n_classes, n_columns=n_columns)
    scaled = StandardScaler().fit_transform(X)
    expected = peer(0.1).fit(scaled, y).predict_proba(scaled)
    assert_allclose(LogisticClassifier(0.1).fit(X, y).predict_proba(X), expected, atol=1e-3)


@pytest.mark.parametrize("n_levels", [6, 3000])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_level_has_a_coefficient(n_classes, n_levels):
    rng = np.random.default_rng(0)
    codes = np.arange(9000) % n_levels
    y = (codes + (rng.random(9000) < 0.3)) % n_classes
    frame = pl.DataFrame({"shop": [f"shop {code}" for code in codes]})
    model, encoder = LogisticClassifier().fit(frame, y), OneHotEncoder().fit(frame)
    expected = dict(zip(encoder.categories_[0], peer().fit(encoder.transform(frame), y).coef_.T, strict=True))
    assert_allclose(
        model.coef_.T, [expected[term.removeprefix("shop = ")] for term in model.terms_], atol=2e-3
    )


def test_the_loss_falls_at_every_step():
    X, y, _ = table(3)
    model = LogisticClassifier(np.inf).fit(X, y)
    assert (np.diff(model.loss_curve_) <= 0).all()
    assert model.loss_curve_[-1] == pytest.approx(log_loss(y, model.predict_proba(X)))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_collinear_columns_need_no_penalty(n_classes):
    X, y, _ = table(n_classes)
    doubled = np.c_[X, X, np.ones(len(X))]
    expected = LogisticClassifier(np.inf).fit(X, y).predict_proba(X)
    assert_allclose(LogisticClassifier(np.inf).fit(doubled, y).predict_proba(doubled), expected, atol=1e-4)


def test_one_positive_in_a_hundred_thousand():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    y = np.arange(len(X)) == X[:, 0].argmax()
    assert LogisticClassifier().fit(X, y).predict_proba(X)[:, 1].sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_separable_classes_without_a_penalty_are_reported(n_classes):
    X, y = np.arange(30.0)[:, None], np.arange(30) * n_classes // 30
    with pytest.warns(ConvergenceWarning, match="lower C"):
        model = LogisticClassifier(np.inf).fit(X, y)
    assert model.score(X, y) == 1


def test_rows_far_away_get_probabilities():
    X, y, _ = table(3)
    assert_allclose(LogisticClassifier().fit(X, y).predict_proba(X[:5] * 1e306).sum(axis=1), 1)


def test_the_deadline_stops_a_fit():
    X, y, _ = table(2)
    with pytest.raises(OutOfTime):
        LogisticClassifier().fit_rows(Training(X, np.zeros(5, np.int64), y, 2), Deadline(0))
