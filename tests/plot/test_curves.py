import numpy as np
import pytest

import prudent
from prudent import plot
from tests.plot.looking import assert_legible, legend

X = np.random.default_rng(0).uniform(-2, 2, (120, 1))
Y = X[:, 0] ** 2 + np.random.default_rng(1).normal(0, 0.3, 120)


def test_a_learning_curve_is_its_scores():
    curve = prudent.learning_curve(prudent.LinearRegressor(degree=2), X, Y)
    ax = plot.learning_curve(curve)
    np.testing.assert_allclose(ax.lines[1].get_xydata(), curve.scores["rows", "validation"].to_numpy())
    assert_legible(ax)


@pytest.mark.parametrize(
    ("model", "parameter", "values", "scale"),
    [
        (prudent.LinearRegressor(), "degree", [3, 1, 2], "linear"),
        (prudent.LinearRegressor(degree=2), "alpha", [0.01, 1, 100], "log"),
        (prudent.LinearRegressor(degree=2), "alpha", [0, 0.01, 100], "symlog"),
        (prudent.TreeRegressor(), "max_depth", [1, 4, None], "linear"),
    ],
)
def test_any_values_of_a_parameter_get_a_fitting_axis(model, parameter, values, scale):
    curve = prudent.validation_curve(model, X, Y, parameter, values)
    ax = plot.validation_curve(curve)
    places, scores = ax.lines[1].get_data()
    assert ax.get_xscale() == scale
    assert (np.diff(places) > 0).all()
    assert ax.collections[-1].get_offsets()[0, 1] == scores.min() == curve.scores["validation"].min()
    assert_legible(ax)


def test_bias_and_variance_add_up_to_the_total():
    parts = {
        d: prudent.bias_variance(prudent.LinearRegressor(degree=d), X, Y, noiseless=X[:, 0] ** 2)
        for d in (1, 2)
    }
    total, *others = (line.get_ydata() for line in plot.bias_variance(parts, "degree").lines)
    np.testing.assert_allclose(total, sum(others))


def test_a_loss_curve_marks_the_least_validation_loss():
    model = prudent.BoostedTreesRegressor(early_stopping=True, random_state=0).fit(X, Y)
    assert legend(plot.loss_curve(model)) == ["validation", f"least, at {model.n_iter_}"]
