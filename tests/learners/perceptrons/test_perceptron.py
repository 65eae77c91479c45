import itertools

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

from prudent import InputError, Perceptron
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.perceptrons import rules
from prudent.learners.training import Training
from tests.learners.common.roster import numbers

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def weights_of(model):
    return np.c_[model.coef_, model.intercept_]


@may_not_converge
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(("n_inputs", "expected"), [(2, 14), (3, 104)])
def test_the_rule_converges_on_just_the_functions_that_one_unit_represents(n_inputs, expected, scale):
    corners, n_learned = list(itertools.product([0, 1], repeat=n_inputs)), 2  # The constants are one class.
    for y in list(itertools.product([0, 1], repeat=len(corners)))[1:-1]:
        model = Perceptron(scale=scale, random_state=0).fit(corners, y)
        assert not model.converged_ or tuple(model.predict(corners)) == y
        n_learned += model.converged_
    assert n_learned == expected


def test_on_xor_it_reports_that_it_did_not_converge():
    with pytest.warns(ConvergenceWarning, match="perceptron rule did not converge in 1,000 passes"):
        model = Perceptron().fit(CORNERS, [0, 1, 1, 0])
    assert (model.converged_, model.n_iter_) == (False, 1000)
    assert model.loss_curve_.min() > 0


def test_it_stops_at_the_first_clean_pass_within_novikoff_s_bound():
    X = numbers(400)[0]
    X = X[np.abs(X[:, 0]) > 0.2]
    model = Perceptron(scale=False, random_state=0).fit(X, X[:, 0] > 0)
    assert model.converged_
    assert np.flatnonzero(model.loss_curve_ == 0).tolist() == [model.n_iter_ - 1]
    assert model.loss_curve_.sum() <= ((X**2).sum(axis=1).max() + 1) / 0.2**2


@may_not_converge
@pytest.mark.parametrize("cuts", [[0], [-1, 1]], ids=["two classes", "three"])
def test_it_agrees_with_scikit_learn(cuts):
    (X, signal), weights = numbers(), 1.0 + np.arange(200) % 3
    y = np.array(["c", "a", "b"])[np.digitize(signal, cuts)]
    ours = Perceptron(learning_rate=0.5, max_iter=20, shuffle=False, scale=False, average=False)
    theirs = linear_model.Perceptron(eta0=0.5, max_iter=20, shuffle=False, tol=None)
    assert_allclose(
        weights_of(ours.fit(X, y, weights)), weights_of(theirs.fit(X, y, sample_weight=weights)), atol=1e-9
    )
    assert_array_equal(ours.predict(X), theirs.predict(X))


@may_not_converge
def test_without_convergence_the_weights_are_the_mean_over_all_steps(monkeypatch):
    monkeypatch.setattr(rules, "_CELLS_PER_CALL", 20_000)
    X, signal = numbers()
    weights, history, mistakes = np.zeros(5), [], np.zeros(7)
    for index, (cells, sign) in itertools.product(
        range(7), zip(np.c_[X, np.ones(200)], np.sign(signal), strict=True)
    ):
        if sign * weights @ cells <= 0:
            weights, mistakes[index] = weights + sign * cells, mistakes[index] + 1
        history.append(weights)
    model = Perceptron(max_iter=7, shuffle=False, scale=False).fit(X, signal > 0)
    assert_allclose(weights_of(model)[0], np.mean(history, axis=0))
    assert_array_equal(model.loss_curve_, mistakes)


@pytest.mark.parametrize("rule", ["perceptron", "delta"])
def test_the_unit_is_shown_in_the_user_s_units(rule):
    metres, town = np.array([1000, 2000, 8000, 9000, 1000, 2000]), np.array([*"aaaabb"])
    frame, y = pl.DataFrame({"metres": metres, "town": town}), np.array(["walk", "walk", *["bus"] * 4])
    model = Perceptron(rule=rule, random_state=0).fit(frame, y)
    assert model.terms_ == ["metres", "town = a", "town = b"]
    sums = np.c_[metres, town == "a", town == "b"] @ model.coef_[0]
    assert_array_equal(sums >= model.threshold_, y == "walk")
    odds = np.diff(np.log(model.predict_proba(frame)))[:, 0]
    assert_allclose(odds, model.sharpness_ * (sums - model.threshold_))


@may_not_converge
def test_each_step_of_the_delta_rule_descends_on_the_unthresholded_sum():
    X, signal = numbers()
    matrix, targets, weights, losses = np.c_[X, np.ones(200)], np.sign(signal), np.zeros(5), []
    for _ in range(3):
        weights = weights + 0.1 * (targets - matrix @ weights) @ matrix / 200
        losses.append(np.mean((targets - matrix @ weights) ** 2))
    model = Perceptron(rule="delta", learning_rate=0.1, max_iter=3, scale=False).fit(X, signal > 0)
    assert_allclose(weights_of(model)[0], weights)
    assert_allclose(model.loss_curve_, losses)


@pytest.mark.parametrize("shape", [(200, 4), (20, 100)], ids=["tall", "wide"])
def test_the_delta_rule_converges_to_least_squares_even_where_no_plane_separates(shape):
    X, signal = numbers(*shape)
    X, y, weights = 100 * X + 1e4, np.digitize(signal, [-1, 1]), np.linspace(1, 3, len(X))
    model = Perceptron(rule="delta", tol=1e-9).fit(X, y, weights)
    expected = linear_model.LinearRegression().fit(X, 2 * np.eye(3)[y] - 1, weights).predict(X)
    assert model.converged_
    assert_allclose(X @ model.coef_.T + model.intercept_, expected, atol=1e-6)


def test_a_crawl_on_unscaled_columns_is_not_taken_for_convergence():
    X, signal = numbers()
    with pytest.warns(ConvergenceWarning, match="delta rule did not converge"):
        Perceptron(rule="delta", scale=False).fit(X * [1e-6, 1e-6, 1, 1], signal > 0)


def test_a_rate_that_would_diverge_is_refused():
    with pytest.raises(InputError, match="must be below 2"):
        Perceptron(rule="delta", learning_rate=3).fit(CORNERS, [0, 0, 0, 1])


@pytest.mark.parametrize("rule", ["perceptron", "delta"])
def test_a_deadline_stops_the_fit(rule, monkeypatch):
    monkeypatch.setattr(rules, "_CELLS_PER_CALL", 1)
    (X, signal), ticks = numbers(), iter(range(1000))
    training = Training(X, np.zeros(4, int), (signal > 0) * 1, 2)
    with pytest.raises(OutOfTime):
        Perceptron(rule=rule, tol=1e-12).fit_rows(training, Deadline(3, ticks.__next__))
