"""Whatever work a search shares, its scores are those of separate fits through `fit` and `predict`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.tree import DecisionTreeClassifier

import prudent
from prudent.learners.neighbors.memory import Memory
from prudent.tables.schema import Schema
from tests.learners.common.roster import LEARNERS, loans, make, numbers, target_for

K, SIZES, C = {"n_neighbors": [7, 1, 2, 500]}, {"n_estimators": [9, 1, 4, 4]}, {"C": [3, 0.1, 100]}
ALPHA = {"alpha": [10, 0, 1e-12, 0.01]}
PATHS = [
    (prudent.NeighborsClassifier(), K | {"weights": ["uniform", "distance"]}),
    (prudent.NeighborsRegressor(metric="gower"), K),
    (prudent.NeighborsRegressor(column_weights={"income": 3}), K),
    (prudent.LinearRegressor(), ALPHA | {"degree": [0, 1, 2], "scale": [True, False]}),
    (prudent.LinearRegressor(fit_intercept=False), ALPHA),
    (prudent.LinearRegressor(penalty="lasso"), {"alpha": [0.1, 1]}),
    (prudent.LogisticClassifier(), C),
    (prudent.SVMClassifier(random_state=0), C | {"kernel": ["rbf", "poly"]}),
    (prudent.SVMRegressor(), {"C": [3, 0.1, 1e6]}),
    (prudent.TreeClassifier(random_state=0, criterion="entropy"), {"ccp_alpha": [0.02, 0, 1e-9, 9]}),
    (prudent.TreeRegressor(random_state=0), {"ccp_alpha": [0.1, 0.01]}),
    (prudent.ForestClassifier(random_state=0), SIZES | {"max_features": [1, 1.0]}),
    (prudent.ForestRegressor(random_state=0), SIZES),
    (prudent.BoostedTreesClassifier(random_state=0, subsample=0.7), SIZES),
    (prudent.BoostedTreesRegressor(random_state=0), SIZES | {"early_stopping": [True, False]}),
    (prudent.AdaBoostClassifier(random_state=0), SIZES),
    (prudent.AdaBoostClassifier(prudent.TreeClassifier(), random_state=0), SIZES),
    (prudent.AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), random_state=0), SIZES),
    (prudent.BaggingClassifier(random_state=0), SIZES),
    (
        prudent.BaggingRegressor(prudent.LinearRegressor(), random_state=0),
        SIZES | {"estimator__alpha": [1, 99]},
    ),
]


def separate_score(model, X, y, weights, training, held_out):
    model = clone(model).fit(X[training], y[training], None if weights is None else weights[training])
    weights = None if weights is None else weights[held_out]
    if not is_classifier(model):
        return np.sqrt(np.average((model.predict(X[held_out]) - y[held_out]) ** 2, weights=weights))
    given = model.predict_proba(X[held_out])[y[held_out, None] == model.classes_]
    return np.average(-np.log(given.clip(1e-15)), weights=weights)


def assert_equal_scores(model, grid, X, y, weights=None):
    folds, metric = list(KFold(2).split(y)), "log_loss" if is_classifier(model) else "rmse"
    found = prudent.tune(model, X, y, grid, folds=folds, test=None, metric=metric, sample_weight=weights)
    separate = [
        [separate_score(clone(model).set_params(**settings), X, y, weights, *fold) for fold in folds]
        for settings in ParameterGrid(grid)
    ]
    np.testing.assert_allclose(found.scores["by_fold"].to_list(), separate, rtol=1e-7)


@pytest.mark.parametrize("case", ["plain", "weighted", "counted", "unseen"])
@pytest.mark.parametrize(("model", "grid"), PATHS, ids=lambda value: type(value).__name__)
def test_a_path_scores_as_separate_fits_do(model, grid, case):
    X, signal = loans(140)
    if case == "unseen":  # A category and a blank that one fold's training rows never show.
        X[0, "town"], X[1, "income"] = "Atlantis", None
    draws = np.random.default_rng(0).integers(1, 4, len(X))
    weights = {"weighted": draws / 7, "counted": draws}.get(case)
    assert_equal_scores(model, grid, X, target_for(model, signal), weights)


@pytest.mark.parametrize("learner", [each for each in LEARNERS if not each.__name__.startswith("Auto")])
def test_every_learner_scores_as_by_itself_and_states_its_biases(learner):
    X, signal = loans(140)
    X[0, "town"] = "Atlantis"
    model = make(learner)
    y = target_for(model, signal)
    y = y == "low" if is_classifier(model) else y
    assert_equal_scores(model, {}, X, y)
    assert learner.restriction_bias.endswith(".")
    assert learner.preference_bias.endswith(".")


def test_the_error_of_an_svm_needs_no_probabilities_and_is_the_same():
    X, signal = numbers(1900)
    model, y, folds = prudent.SVMClassifier(), signal > 0, [(np.arange(1700), np.arange(1700, 1900))]
    for rows in (slice(None), slice(500)):
        training = folds[0][0][rows]
        found = prudent.tune(model, X, y, C, folds=[(training, folds[0][1])], test=None)
        fits = [prudent.SVMClassifier(C=each).fit(X[training], y[training]) for each in C["C"]]
        assert found.scores["score"].to_list() == pytest.approx(
            [1 - fit.score(X[1700:], y[1700:]) for fit in fits]
        )
        assert found.model.predict_proba(X).shape == (1900, 2)


def test_a_fold_is_encoded_and_searched_once_from_its_training_rows(monkeypatch):
    learned, searches = [], []
    learn, nearest = Schema.learn, Memory.nearest
    monkeypatch.setattr(Schema, "learn", lambda X, *rest: learned.append(X.n_rows) or learn(X, *rest))
    monkeypatch.setattr(Memory, "nearest", lambda self, X, k: searches.append(k) or nearest(self, X, k))
    X, y = numbers(100)
    prudent.tune(prudent.NeighborsRegressor(), X, y, {"n_neighbors": range(1, 20)}, folds=KFold(4), test=None)
    assert learned == [75] * 4 + [100]
    assert searches == [19] * 4


def test_frames_files_and_threads_give_the_same_scores(tmp_path):
    X, signal = loans(150)
    table = X.with_columns(y=pl.Series((signal > 1) * 1))
    table.write_csv(tmp_path / "loans.csv")
    forms = [table, table.lazy(), pd.DataFrame(table.to_dict(as_series=False)), tmp_path / "loans.csv"]
    found = [
        prudent.tune(prudent.ForestClassifier(), form, "y", SIZES, metric="log_loss", n_jobs=n_jobs)
        for n_jobs, form in enumerate(forms, 1)
    ]
    assert all(each.scores.equals(found[0].scores) for each in found)
    assert found[-1].model.classes_.tolist() == [0, 1]
    prudent.save(found[-1].model, tmp_path / "model.prudent")
    assert (prudent.load(tmp_path / "model.prudent").predict(forms[-1]) == found[0].model.predict(X)).all()
