import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold

import prudent
from prudent import InputError, LinearRegressor, choose_columns, tune
from tests.learners.common.roster import numbers

X, Y = numbers(100)


def test_a_grid_agrees_with_scikit_learn():
    grid = [{"alpha": [30, 0.1, 3], "fit_intercept": [True, False]}, {"positive": [True]}]
    found = tune(Ridge(), X, Y, grid, folds=KFold(4), test=None, metric="mae")
    peer = GridSearchCV(Ridge(), grid, cv=KFold(4), scoring="neg_mean_absolute_error").fit(X, Y)
    np.testing.assert_allclose(found.scores["score"], -peer.cv_results_["mean_test_score"])
    assert found.best == peer.best_params_
    np.testing.assert_allclose(found.model.coef_, peer.best_estimator_.coef_)
    assert "Not tested" in repr(found)


@pytest.mark.parametrize("folds", [5, KFold(3), list(KFold(3).split(X))])
def test_the_test_rows_take_no_part(folds):
    def search(y):
        return tune(LinearRegressor(), X, y, {"alpha": [0.1, 10]}, folds=folds)

    found = search(Y)
    [(_, tested)] = found.test.splits
    spoiled = search(np.where(np.isin(np.arange(100), tested), 99, Y))
    assert len(tested) == 20
    assert spoiled.scores.equals(found.scores)
    assert (spoiled.model.coef_ == found.model.coef_).all()
    assert found.test.estimates["mae"].value == pytest.approx(abs(found.model.predict(X) - Y)[tested].mean())


def test_on_noise_the_winner_is_flattered_and_its_test_is_not():
    chosen, tested = [], []
    for seed in range(40):
        noise, y = numbers(100, seed=seed)[0], np.arange(100) % 2
        found = tune(prudent.NeighborsClassifier(), noise, y, {"n_neighbors": range(1, 30)}, n_jobs=1)
        chosen.append(found.scores["score"].min())
        tested.append(found.test.estimates["error"].value)
    assert np.mean(chosen) < 0.45 < np.mean(tested) < 0.55


def test_random_search_draws_from_lists_and_distributions():
    grid = {"alpha": stats.loguniform(1e-3, 1e3), "degree": [0, 1]}
    first, again, other = (
        tune(LinearRegressor(), X, Y, grid, n_candidates=12, random_state=seed) for seed in (0, 0, 1)
    )
    assert first.scores.equals(again.scores)
    assert len({*first.scores["alpha"], *other.scores["alpha"]}) == 24
    assert first.best["degree"] == 1
    assert len(tune(LinearRegressor(), X, Y, {"degree": [0, 1]}, n_candidates=12).scores) == 2


def test_the_highest_auc_wins_and_mixed_values_are_shown():
    found = tune(prudent.TreeClassifier(), X, Y > 0, {"max_features": [1, "sqrt", None]}, metric="auc")
    assert found.scores["max_features"].to_list() == ["1", "sqrt", None]
    assert found.best["max_features"] == [1, "sqrt", None][found.scores["score"].arg_max()]


@pytest.mark.parametrize(
    ("grid", "keywords", "message"),
    [
        ({"alfa": [1]}, {}, "Did you mean 'alpha'"),
        ({"alpha": 1}, {}, "must be a list"),
        ({"alpha": []}, {}, "at least one"),
        ([1, 2], {}, "must map parameters"),
        ({"alpha": stats.uniform()}, {}, "n_candidates"),
        ({"alpha": range(1000), "degree": range(1000)}, {}, "the limit is 100,000"),
        ({"alpha": [1]}, {"test": 20}, "test must be"),
    ],
)
def test_a_bad_grid_is_refused(grid, keywords, message):
    with pytest.raises(InputError, match=message):
        tune(LinearRegressor(), X, Y, grid, **keywords)


@pytest.mark.parametrize("model", [LinearRegressor(), Ridge()])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_columns_that_matter_are_chosen(model, direction):
    assert choose_columns(model, X, Y, direction=direction, n_columns=2).columns == [0, 1]
    frame = pl.DataFrame(X[:, ::-1], ["d", "c", "b", "a"], orient="row").with_columns(y=Y)
    found = choose_columns(model, frame, "y", direction=direction)
    assert {"a", "b"} <= set(found.columns)
    assert found.steps["score"].is_sorted(descending=True)
    assert found.model.feature_names_in_.tolist() == found.columns
    assert found.test.estimates["rmse"].value < 0.5


def test_going_backward_keeps_columns_that_help_only_together():
    bits = np.random.default_rng(0).integers(2, size=(400, 4))
    found = choose_columns(prudent.TreeClassifier(), bits, bits[:, 1] ^ bits[:, 3], direction="backward")
    assert found.columns == [1, 3]
