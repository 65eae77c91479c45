import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prudent import ForestRegressor, InputError, TreeClassifier
from prudent.core.deadline import Deadline
from prudent.learners.members import fit_member
from prudent.learners.training import Training
from tests.learners.common.roster import numbers

CLASSIFIERS = [TreeClassifier(), LogisticRegression(), RidgeClassifier(), KNeighborsClassifier()]


def member_of(estimator, X, y, n_classes=0, weights=None, seed=0, n_levels=None):
    n_levels = np.array(n_levels or [0] * X.shape[1])
    return fit_member(estimator, Training(X, n_levels, y, n_classes, weights), seed, Deadline())


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=str)
@pytest.mark.parametrize("present", [(0, 2), (1, 1)])
def test_every_class_has_a_column(estimator, present):
    X, signal = numbers()
    y = np.where(signal > 0, *present)
    probabilities = member_of(estimator, X, y, 3, weights=1.0 + np.arange(200) % 2).predict_rows(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert set(np.flatnonzero(probabilities.any(axis=0))) == set(present)
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.9
    assert not [name for name in vars(estimator) if name.endswith("_")]


def test_a_foreign_member_gets_numbers_and_weights_as_they_are():
    (X, y), weights = numbers(), np.linspace(1, 9, 200)
    expected = LogisticRegression(C=0.01).fit(X, y > 0, weights).predict_proba(X)
    assert_allclose(
        member_of(LogisticRegression(C=0.01), X, (y > 0) * 1, 2, weights).predict_rows(X), expected
    )


def test_a_foreign_member_takes_categories_and_blanks():
    X = np.tile([[0.0, 1], [1, 2], [2, 1], [np.nan, 2], [0, np.nan]], (10, 1))
    y = np.tile([5.0, -3, 8, 1, 2], 10)
    assert_allclose(member_of(LinearRegression(), X, y, n_levels=[3, 0]).predict_rows(X)[:, 0], y)


def test_without_sample_weight_rows_are_drawn_by_weight():
    X, y = np.zeros((4, 1)) + np.arange(4)[:, None], np.array([0.0, 10, 100, 1000])
    member = member_of(KNeighborsRegressor(7), X, y, weights=np.array([1.0, 3, 2, 1]))
    assert_allclose(member.predict_rows(X), 1230 / 7)


@pytest.mark.parametrize(
    "estimator",
    [ForestRegressor(3), make_pipeline(StandardScaler(), ExtraTreesRegressor(3))],
    ids=["ours", "nested"],
)
def test_the_seed_decides_the_member(estimator):
    X, y = numbers()
    first, again, other = (
        member_of(estimator, X, y, seed=seed).predict_rows(X + 1) for seed in (2**62, 2**62, 1)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(TreeClassifier(max_depth=0), "max_depth"), (LogisticRegression(class_weight={0: 9}), "class_weight")],
)
def test_parameters_that_would_mislead_are_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        member_of(estimator, numbers()[0], np.arange(200) % 2, 2)
