import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from sklearn.model_selection import cross_val_score

import prudent
from prudent import InputError, ParametricModel

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0, 4, (80, 1))
NOISE = RANDOM.normal(size=80)


def line(X, theta):
    return theta[0] + theta[1] * X[:, 0]


def saturation(X, theta):
    return theta[0] * (1 - np.exp(-theta[1] * X[:, 0]))


def chance(X, theta):
    return special.expit(line(X, theta))


@pytest.mark.parametrize("solver", ["lbfgs", "sgd", "adam", "hill_climbing", "annealing", "genetic"])
def test_every_solver_finds_the_least_squares(solver):
    y = saturation(X, [5, 0.8]) + 0.1 * NOISE
    expected, _ = optimize.curve_fit(lambda X, *theta: saturation(X, theta), X, y, [5, 0.8])
    max_iter = 5000 if solver in ("lbfgs", "sgd", "adam") else 100
    model = ParametricModel(saturation, [3, 1], solver=solver, max_iter=max_iter, random_state=0).fit(X, y)
    assert_allclose(model.theta_, expected, rtol=0.01)
    assert model.training_loss_[-1] == pytest.approx(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e6, 1), (1, 1e-9), (1e-6, 1e9)])
def test_units_do_not_matter(x_unit, y_unit):
    y = saturation(X, [5, 0.8]) + 0.1 * NOISE
    expected, units = ParametricModel(saturation, [1, 2]).fit(X, y).theta_, np.array([y_unit, 1 / x_unit])
    model = ParametricModel(saturation, [1, 2] * units).fit(X * x_unit, y * y_unit)
    assert_allclose(model.theta_ / units, expected, rtol=1e-6)


@pytest.mark.parametrize(("shift", "unit"), [(2000, 1), (1e6, 1), (0, 1e9), (0, 1e-9)])
def test_a_line_is_found_from_zero_wherever_its_points_lie(shift, unit):
    y = line(X, [1, 2]) + NOISE
    model = ParametricModel(line, [0, 0]).fit(X * unit + shift, y)
    assert_allclose(
        model.predict(X * unit + shift), np.polyval(np.polyfit(X[:, 0], y, 1), X[:, 0]), atol=1e-4
    )


def test_a_part_with_no_effect_at_the_start_is_fitted_too():
    assert_allclose(ParametricModel(saturation, [0, 1]).fit(X, saturation(X, [5, 0.8])).theta_, [5, 0.8])


def pinball(predicted, y):
    return np.maximum(0.8 * (y - predicted), 0.2 * (predicted - y))


@pytest.mark.parametrize(("loss", "quantile"), [("absolute_error", 0.5), (pinball, 0.8)])
def test_other_losses_give_their_quantiles(loss, quantile):
    y = line(X, [1, 2]) + NOISE**3
    peer = QuantileRegressor(quantile=quantile, alpha=0).fit(X, y)
    assert_allclose(ParametricModel(line, [0, 0], loss=loss).fit(X, y).predict(X), peer.predict(X), atol=0.01)


def test_log_loss_gives_logistic_regression():
    y = np.where(X[:, 0] + NOISE > 1.5, "yes", "no")
    model = ParametricModel(chance, [0, 0], loss="log_loss").fit(X, y)
    peer = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-6)
    assert_array_equal(model.predict(X), peer.predict(X))


def test_a_search_minimises_the_number_of_mistakes():
    model = ParametricModel(lambda X, t: X[:, 0] > t[0], [1], loss="error", solver="annealing", max_iter=30)
    assert model.set_params(random_state=0).fit(X, X[:, 0] > 3).score(X, X[:, 0] > 3) == 1


def test_weights_and_rows_without_a_target():
    y, weights = line(X, [1, 2]) + NOISE, np.arange(80) % 3
    repeated = ParametricModel(line, [0, 0]).fit(X.repeat(weights, axis=0), y.repeat(weights))
    model = ParametricModel(line, [0, 0]).fit(X, np.where(weights, y, np.nan), np.maximum(weights, 1))
    assert_allclose(model.theta_, repeated.theta_, rtol=1e-6)
    assert "Left out 27 of 80 rows" in model.findings_[0].message
    assert model.score(X, np.where(weights, y, np.nan)) == model.score(X[weights > 0], y[weights > 0])


def test_the_function_gets_a_frame_as_it_is():
    frame = pl.DataFrame({"dose": X[:, 0]})
    model = ParametricModel(lambda rows, theta: rows["dose"] * theta[0], [1]).fit(frame, 3 * X[:, 0])
    assert model.theta_ == pytest.approx([3])


def test_it_works_in_scikit_learn_and_pickles_but_is_not_saved(tmp_path):
    model, y = ParametricModel(line, [0, 0]), line(X, [1, 2])
    assert_allclose(cross_val_score(model, X, y), 1)
    assert_array_equal(pickle.loads(pickle.dumps(model.fit(X, y))).predict(X), model.predict(X))
    with pytest.raises(InputError, match="ParametricModel"):
        prudent.save(model, tmp_path / "model")


def test_stopping_short_is_reported():
    with pytest.warns(ConvergenceWarning):
        ParametricModel(saturation, [1, 3], max_iter=1).fit(X, saturation(X, [5, 0.8]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"function": lambda X, theta: theta}, "one number for each of 80 rows"),
        ({"function": lambda X, theta: np.where(np.arange(80) == 6, np.nan, 1)}, "finite number for row 7"),
        ({"loss": "log_loss", "start": [2, 0]}, "probabilities that sum to 1"),
        ({"loss": "error"}, "no gradient"),
        ({"loss": lambda predicted, y: 0}, "one number for each row"),
        ({"start": 3}, "a list of numbers"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        ParametricModel(**{"function": line, "start": [0, 0]} | arguments).fit(X, (X[:, 0] > 2) * 1)


def test_a_dict_of_columns_is_counted_by_its_rows():
    X = {"a": np.arange(6.0), "b": np.ones(6)}
    model = prudent.ParametricModel(lambda X, theta: theta[0] * X["a"], [0.0]).fit(X, 3 * X["a"])
    assert model.predict(X) == pytest.approx(3 * X["a"], abs=1e-3)
