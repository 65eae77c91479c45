import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import prudent
from prudent import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    BoostedTreesRegressor,
    ForestRegressor,
    InputError,
    TreeClassifier,
    TreeRegressor,
)
from tests.learners.common.roster import loans, numbers

CLASSIFIERS = [
    TreeClassifier(multiway=True),
    TreeClassifier(ccp_alpha=0.005),
    AdaBoostClassifier(n_estimators=10),
    DecisionTreeClassifier(max_features=3),
    RidgeClassifier(),
    KNeighborsClassifier(),
]


def test_bagged_trees_are_a_forest_that_tries_every_feature():
    frame, y = loans()
    settings = {"n_estimators": 8, "max_samples": 0.7, "oob_score": True, "random_state": 0}
    bag = BaggingRegressor(TreeRegressor(max_depth=4), **settings).fit(frame, y)
    forest = ForestRegressor(max_depth=4, max_bins=None, **settings).fit(frame, y)
    assert_array_equal(bag.predict(frame), forest.predict(frame))
    assert_array_equal(bag.oob_prediction_, forest.oob_prediction_)


def test_trees_and_other_members_learn_from_the_same_samples():
    (X, y), weights = numbers(), np.linspace(1, 3, 200)
    ours, theirs = (
        BaggingRegressor(tree(max_depth=1), oob_score=True, random_state=0).fit(X, y, weights)
        for tree in (TreeRegressor, DecisionTreeRegressor)
    )
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)
    assert ours.oob_error_ == pytest.approx(theirs.oob_error_)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=str)
def test_any_classifier_is_bagged_alike_on_any_threads(estimator):
    frame, signal = loans()
    frame, y = frame.drop("opened"), np.where(signal > 1, "yes", "no").astype(object)
    y[0] = "rare"
    one, two = (
        BaggingClassifier(estimator, oob_score=True, random_state=0, n_jobs=n_jobs).fit(frame, y)
        for n_jobs in (1, 2)
    )
    assert_array_equal(pickle.loads(pickle.dumps(two)).predict_proba(frame), one.predict_proba(frame))
    assert_allclose(one.predict_proba(frame).sum(axis=1), 1)
    assert one.oob_error_ == pytest.approx(1 - one.oob_score_)
    assert one.oob_error_ < 0.3


@pytest.mark.parametrize("name", ["BaggingClassifier", "BaggingRegressor"])
def test_accuracy_and_out_of_bag_score_match_scikit_learn(name):
    X, y = numbers(2_000)
    y = y > 0 if name == "BaggingClassifier" else y
    ours, theirs = (
        getattr(library, name)(n_estimators=40, oob_score=True, random_state=0).fit(X[:1_000], y[:1_000])
        for library in (prudent, ensemble)
    )
    assert ours.score(X[1_000:], y[1_000:]) == pytest.approx(theirs.score(X[1_000:], y[1_000:]), abs=0.015)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.015)


def test_out_of_bag_predictions_have_not_seen_their_rows():
    X, y = numbers(1_000)[0], np.random.default_rng(0).choice(["b", "a"], 1_000)
    bag = BaggingClassifier(KNeighborsClassifier(1), 15, oob_score=True, random_state=0).fit(X, y)
    assert bag.score(X, y) > 0.9
    assert bag.oob_error_ == pytest.approx(0.5, abs=0.05)


def test_a_row_that_no_bootstrap_left_out_is_not_scored():
    X, y = numbers(2_000)
    bag = BaggingRegressor(LinearRegression(), 2, oob_score=True, random_state=0).fit(X, y)
    assert np.isnan(bag.oob_prediction_).mean() == pytest.approx((1 - np.exp(-1)) ** 2, abs=0.04)
    assert bag.oob_error_ == pytest.approx(np.sqrt(np.nanmean((bag.oob_prediction_ - y) ** 2)))


def test_a_large_batch_is_predicted_as_its_parts_are():
    bag, X = BaggingRegressor(LinearRegression()).fit(*numbers()), numbers(20_000)[0]
    assert_allclose(bag.predict(np.asfortranarray(X))[-9:], bag.predict(X[-9:]))


def test_our_members_are_saved(tmp_path):
    X, y = numbers(6)
    for bag in (
        BaggingRegressor(BoostedTreesRegressor(n_estimators=3)).fit(X, y),
        BaggingClassifier(AdaBoostClassifier(), 20, random_state=0).fit(
            X, list("aaaaab")
        ),  # Some samples lack b.
    ):
        prudent.save(bag, tmp_path / "model")
        assert_array_equal(prudent.load(tmp_path / "model").predict(X), bag.predict(X))
        assert not bag.holds_rows


def test_a_foreign_member_is_refused_by_name_when_saving(tmp_path):
    with pytest.raises(InputError, match=r"model\.estimator: it is a sklearn\.dummy\.DummyRegressor"):
        prudent.save(BaggingRegressor(DummyRegressor()).fit(*numbers()), tmp_path / "model")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TreeClassifier(), "a regressor"),
        (TreeRegressor, "a regressor"),
        (TreeRegressor(max_depth=0), "max_depth"),
    ],
)
def test_a_wrong_estimator_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        BaggingRegressor(estimator).fit(*numbers())


def test_out_of_bag_predictions_name_the_parameter_that_they_need():
    with pytest.raises(AttributeError, match="oob_score=True"):
        _ = BaggingRegressor().fit(*numbers()).oob_prediction_
