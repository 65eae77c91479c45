"""Each compiled part agrees with its twin, and the solver meets the conditions of optimality."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from prudent.core.deadline import Deadline
from prudent.learners.svm import gaussian
from prudent.learners.svm.blocks import Block
from prudent.learners.svm.cache import StoredGram, cached
from prudent.learners.svm.dual import Dual, smo
from prudent.learners.svm.fitting import Fitter
from prudent.learners.svm.grams import GaussianGram
from prudent.learners.svm.probabilities import verdicts, winning_probabilities
from prudent.learners.svm.sigmoids import fit_sigmoid, newton_step
from tests.learners.svm import twins


def gaussian_gram(X, gamma):
    origin = np.zeros(X.shape[1])
    return GaussianGram(gaussian.as_points(X, origin, gamma), gaussian.metric_of(gamma, len(origin)))


@pytest.mark.parametrize(("n_left", "n_right", "width"), [(1, 1, 1), (7, 33, 3), (301, 70, 20), (5, 5, 0)])
@pytest.mark.parametrize("n_indicators", [0, 1, 70])
def test_gaussian_values_and_sums(n_left, n_right, width, n_indicators):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(n_left, width)), rng.normal(size=(n_right, width))
    right[-1] *= 1e200
    left, right = (np.c_[side, rng.random((len(side), n_indicators)) < 0.95] for side in (left, right))
    with np.errstate(over="ignore"):
        expected = twins.rbf(left, right, 0.2)
    points, others = (gaussian.as_points(side, np.ones(width), 0.2) for side in (left, right))
    panels, metric = gaussian.as_panels(others), gaussian.metric_of(0.2, width)
    assert_allclose(gaussian.values(points, panels, metric)[:, :n_right], expected, atol=2e-7)
    weights = csr_array(rng.normal(size=(4, n_left)) * (rng.random((4, n_left)) < [[0], [0.02], [0.5], [1]]))
    terms = gaussian.Terms(weights.indptr.astype(int), weights.indices.astype(int), weights.data)
    assert_allclose(gaussian.sums(points, terms, panels, metric)[:n_right], (weights @ expected).T, atol=2e-6)


def test_a_cached_gram_matrix_is_the_same_and_obeys_its_cap():
    rng = np.random.default_rng(0)
    X, rows, weights = rng.normal(size=(200, 130)), rng.permutation(100)[:50], rng.normal(size=50)
    gram = gaussian_gram(X, 0.005)
    assert cached(gram, 4 * 200**2 - 1, 2, Deadline()) is gram
    stored = cached(gram, 4 * 200**2, 2, Deadline())
    assert isinstance(stored, StoredGram)
    expected = twins.rbf(X[::2][rows], X[::2], 0.005)
    for part in (one.take(np.arange(0, 200, 2)) for one in (gram, stored)):
        assert_allclose(part.rows(rows[:9])[:, :100], expected[:9], atol=3e-7)
        assert_allclose(part.square(rows)[:, :50], expected[:, rows], atol=3e-7)
        assert_allclose(part.times(rows, weights, 2, Deadline()), weights @ expected, atol=3e-6)


@pytest.mark.parametrize("seed", range(5))
def test_smo_takes_the_steps_of_its_twin(seed):
    rng = np.random.default_rng(seed)
    X, target, limits = rng.normal(size=(70, 3)), rng.normal(size=70), rng.uniform(0.1, 1, 70)
    gram, dual = twins.rbf(X, X, 0.5), Dual.of_quantities(target, limits, 0.1)
    block = gaussian_gram(X, 0.5).block(np.arange(70)) if seed % 2 else Block.filled(gram)
    assert smo(dual, block, 1e-9, 12) == 12
    assert_allclose(dual.residuals, target - gram @ dual.coefficients, atol=1e-6)
    assert_allclose(dual.coefficients, twins.smo(gram, target, -limits, limits, 0.1, 12), atol=1e-5)
    assert_array_equal(dual.slopes(), twins.slopes(*dual))


@pytest.fixture(scope="module")
def problem():
    """Large enough to be solved in blocks, with rows set aside."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3_000, 2))
    signs = np.sign(X[:, 0] * X[:, 1] + rng.normal(size=len(X)) / 3)
    return gaussian_gram(X, 1), twins.rbf(X, X, 1), signs


def test_the_solution_is_feasible_and_optimal(problem):
    gram, matrix, signs = problem
    dual = Dual.of_classes(signs, np.full(len(signs), 10.0))
    assert Fitter(1e-3, np.inf, 0, 2, Deadline()).fit(dual, gram, np.arange(len(signs))).has_converged
    assert dual.coefficients.sum() == pytest.approx(0, abs=1e-9)
    assert_array_equal(dual.coefficients, dual.coefficients.clip(dual.lower, dual.upper))
    gains, losses = twins.slopes(*dual._replace(residuals=signs - matrix @ dual.coefficients))
    assert gains.max() - losses.min() < 1.1e-3


def test_held_out_values_are_those_of_a_fit_without_the_rows(problem):
    gram, matrix, signs = problem
    fitter, rows = Fitter(1e-3, np.inf, 0, 1, Deadline()), np.arange(len(signs))
    held, rest = rows[rows % 5 == 0], rows[rows % 5 > 0]
    fitter.fit(solved := Dual.of_classes(signs, np.ones(len(signs))), gram, rows)
    afresh = fitter.fit(Dual.of_classes(signs[rest], np.ones(len(rest))), gram.take(rest), rest)
    expected = matrix[held][:, afresh.rows] @ afresh.coefficients + afresh.intercept
    error = np.abs(fitter.held_out_values(solved, gram, signs, held)[0] - expected).mean()
    assert error < 0.02 < np.abs(solved.decision_values(signs)[held] - expected).mean()


def test_scores_and_probabilities():
    rng = np.random.default_rng(0)
    decisions, sigmoids = rng.normal(size=(200, 10)), rng.uniform(0.1, 2, size=(2, 10))
    found = verdicts(decisions.copy(), np.arange(5), 5, sigmoids)
    expected = [twins.verdicts(row, 5, sigmoids) for row in decisions]
    assert_allclose(found, np.reshape(expected, found.shape), atol=1e-10)
    assert_allclose(winning_probabilities(found), [twins.keep_winner(*row) for row in expected])
    assert (found[:, :5].argmax(axis=1) != found[:, 5:].argmax(axis=1)).any()


def test_the_sigmoid_is_recovered_and_never_slopes_down():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=20_000), np.ones(20_000)
    is_first = 2 * values - 1 + rng.logistic(size=len(values)) > 0
    assert fit_sigmoid(values, is_first, weights) == pytest.approx((2, -1), abs=0.1)
    assert fit_sigmoid(-values, is_first, weights)[0] > 0


def test_a_step_of_newton_s_method():
    values, target, shares = np.random.default_rng(0).random((3, 50))
    expected = twins.newton_step(values, target, shares, 2.0, -1.0)
    assert_allclose(newton_step(values, target, shares, 2.0, -1.0), expected, rtol=1e-6)
