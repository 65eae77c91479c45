import numpy as np
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

import prudent
from prudent import InputError, LinearRegressor, NeighborsRegressor, bias_variance, learning_curve
from tests.learners.common.roster import numbers


def wave(n_rows, noise=0.3):
    rng = np.random.default_rng(0)
    x = rng.uniform(-np.pi, np.pi, (n_rows, 1))
    return x, np.sin(x[:, 0]) + noise * rng.normal(size=n_rows)


def test_a_validation_curve_agrees_with_scikit_learn():
    (X, y), alphas, folds = numbers(100), [0.1, 10, 1000], model_selection.KFold(4)
    peer = model_selection.validation_curve(
        Ridge(), X, y, param_name="alpha", param_range=alphas, cv=folds, scoring="neg_mean_absolute_error"
    )
    for model in (Ridge(), LinearRegressor(scale=False)):
        found = prudent.validation_curve(model, X, y, "alpha", alphas, folds=folds, metric="mae")
        np.testing.assert_allclose(
            found.scores.select("training", "validation").to_numpy().T, -np.mean(peer, axis=2)
        )
        assert found.best == 0.1


def test_degrees_run_from_underfit_to_overfit():
    found = prudent.validation_curve(LinearRegressor(), *wave(60, 0.2), "degree", [0, 1, 3, 30])
    assert found.scores["verdict"].to_list() == ["underfit", "underfit", "balanced", "overfit"]
    assert found.best == 3


def test_a_learning_curve_says_what_would_help():
    X, y = numbers(400, 8)
    deep = learning_curve(prudent.TreeRegressor(), X, y + X[:, 2:].sum(axis=1))
    assert deep.scores["rows"].to_list() == [20, 40, 80, 160, 320]
    assert deep.scores["training"].max() < 1e-6
    assert (deep.diagnosis.verdict, deep.diagnosis.remedies[0]) == ("overfit", "get more rows")
    flat = learning_curve(LinearRegressor(), X, y**2)
    assert (flat.diagnosis.verdict, flat.diagnosis.remedies[0]) == ("underfit", "add columns")
    right = learning_curve(LinearRegressor(), X, y)
    assert (right.diagnosis.verdict, right.diagnosis.remedies[1:]) == ("balanced", ())
    assert (
        right.scores["validation"][-1]
        == prudent.cross_validate(LinearRegressor(), X, y).estimates["rmse"].value
    )


def test_small_sizes_keep_every_class_of_a_sorted_table():
    y = np.arange(200) // 50
    found = learning_curve(
        prudent.NeighborsClassifier(1), 99.0 * y[:, None] + numbers(200, 2)[0][:, :1], y, sizes=[4]
    )
    assert found.scores["validation"].to_list() == [0]


@pytest.mark.parametrize("sizes", [[], [0], [1000], [1.5], 5])
def test_bad_sizes_are_refused(sizes):
    with pytest.raises(InputError, match="sizes"):
        learning_curve(LinearRegressor(), *wave(40), sizes=sizes)


def test_bias_variance_and_noise_match_theory():
    X, y = wave(2000)
    line, near = (
        bias_variance(model, X, y, noiseless=np.sin(X[:, 0]), n_repeats=3)
        for model in (LinearRegressor(), NeighborsRegressor(3))
    )
    assert line.squared_bias == pytest.approx(1 / 2 - 3 / np.pi**2, rel=0.1)
    assert line.variance < 0.002
    assert (near.variance, near.noise) == pytest.approx((0.09 / 3, 0.09), rel=0.12)
    assert (near.squared_bias < 0.005, near.rows) == (True, 800)
    unaided = bias_variance(LinearRegressor(), X, y, n_repeats=3)
    assert (unaided.squared_bias, unaided.noise) == pytest.approx((line.squared_bias, 0.09), rel=0.15)
    assert "noise at most" in repr(unaided)


def test_the_brier_score_splits_too():
    X, _ = wave(2000)
    y = np.random.default_rng(1).random(2000) < 0.3
    found = bias_variance(prudent.NeighborsClassifier(1), X, y, noiseless=[[0.7, 0.3]] * 2000, n_repeats=2)
    assert (found.squared_bias, found.variance, found.noise) == pytest.approx((0, 0.42, 0.42), abs=0.04)
    with pytest.raises(InputError, match="2 probabilities"):
        bias_variance(prudent.NeighborsClassifier(1), X, y, noiseless=y)


class Ticking(RegressorMixin, BaseEstimator):
    """It takes set times on a clock of its own."""

    now = 0.0

    def __init__(self, per_row=0.0, per_pair=0.0):
        self.per_row, self.per_pair = per_row, per_pair

    def fit(self, X, y):
        Ticking.now += self.per_row * len(X)
        self.kept_ = X if self.per_pair else X[:0]
        return self

    def predict(self, X):
        Ticking.now += len(X) * (1 + self.per_pair * len(self.kept_))
        return np.zeros(len(X))


def test_an_eager_learner_overtakes_a_lazy_one():
    learners = {"eager": Ticking(per_row=50), "lazy": Ticking(per_pair=2)}
    found = prudent.scaling_curve(learners, *numbers(200), sizes=[40, 160], clock=lambda: Ticking.now)
    assert found.costs["fit_seconds"].to_list() == [2000, 0, 8000, 0]
    assert found.costs["query_seconds"].to_list() == [1, 81, 1, 321]
    assert found.costs["bytes"][3] - found.costs["bytes"][1] == pytest.approx(120 * 4 * 8, abs=20)
    assert found.overtaking.rows() == [(40, "eager", "lazy", 25), (160, "eager", "lazy", 25)]
