import re

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from prudent import InputError, LinearRegressor
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training
from tests.learners.common.roster import numbers


def table(n_rows=120, n_columns=6, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1)) + 1) * rng.uniform(
        0.5, 9, n_columns
    )
    return X, X[:, 0] - 2 * X[:, 1] + 5 + rng.normal(size=n_rows), rng.uniform(0.2, 3, n_rows)


def assert_same_fit(ours, theirs, atol=1e-8):
    assert_allclose([*ours.coef_, ours.intercept_], [*theirs.coef_, theirs.intercept_], atol=atol)


def test_degree_zero_is_the_mean():
    X, y, weights = table()
    model = LinearRegressor(degree=0).fit(X, y, weights)
    assert_allclose([*model.predict(X[:3] * 7), model.intercept_], np.average(y, weights=weights))


@pytest.mark.parametrize("n_points", [2, 5, 10, 15, 20, 25])
def test_degree_n_minus_one_passes_through_n_points(n_points):
    x, y = np.arange(n_points)[:, None] + 2000.0, np.random.default_rng(0).normal(size=n_points)
    assert_allclose(LinearRegressor(degree=n_points - 1).fit(x, y).predict(x), y, atol=1e-4)


def test_degree_nine_far_from_zero():
    x = np.linspace(170, 520, 200)[:, None]
    assert LinearRegressor(degree=9).fit(x, np.sin(x[:, 0] / 40)).score(x, np.sin(x[:, 0] / 40)) > 0.999999


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(
    "name", ["Norris", "NoInt1", "NoInt2", "Longley", "Filip", "Wampler1", "Wampler2", "Wampler3", "Wampler5"]
)
def test_certified_coefficients(reference_data, name, scale):
    text = (reference_data / "strd" / f"{name}.dat").read_text()
    certified = dict(re.findall(r"^\s+B(\d+)\s+(\S+)\s+\S+\s*$", text, re.MULTILINE))
    rows = np.loadtxt(text.splitlines()[60:])
    degree = max(map(int, certified)) if rows.shape[1] == 2 else 1
    model = LinearRegressor(degree=degree, fit_intercept="0" in certified, scale=scale)
    model.fit(rows[:, 1:], rows[:, 0])
    found = [model.intercept_, *model.coef_][-len(certified) :]
    assert_allclose(found, [*map(float, certified.values())], rtol=1e-5 if name == "Wampler5" else 1e-6)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("alpha", [0, 1e-3, 30])
@pytest.mark.parametrize("shape", ["plain", "collinear", "constant", "wide"])
def test_agrees_with_scikit_learn(shape, alpha, fit_intercept):
    X, y, weights = table(20, 50) if shape == "wide" else table()
    X = {"collinear": np.c_[X, X[:, 0] - 3 * X[:, 1]], "constant": np.c_[X, np.full(len(X), 3)]}.get(shape, X)
    peer = (Ridge(alpha, solver="svd") if alpha else LinearRegression()).set_params(
        fit_intercept=fit_intercept
    )
    ours = LinearRegressor(alpha, fit_intercept=fit_intercept, scale=False)
    assert_same_fit(ours.fit(X, y, weights), peer.fit(X, y, weights), atol=1e-7)


def test_the_penalty_falls_on_standardised_columns():
    X, y, _ = table()
    scaled = StandardScaler().fit_transform(X)
    assert_allclose(LinearRegressor(20).fit(X, y).predict(X), Ridge(20).fit(scaled, y).predict(scaled))


@pytest.mark.parametrize("alpha", [0, 5])
def test_a_polynomial_in_several_columns(alpha):
    X, y, _ = table(n_columns=3)
    powers = PolynomialFeatures(3, include_bias=False).fit(X)
    model = LinearRegressor(alpha, degree=3, scale=False).fit(X, y)
    assert_same_fit(model, Ridge(alpha, solver="svd").fit(powers.transform(X), y))
    assert model.terms_ == [name.replace(" ", " * ") for name in powers.get_feature_names_out()]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("n_columns", "alpha"), [(6, 0.01), (6, 2), (6, 1e5), (700, 0.5)])
def test_the_lasso_agrees_with_scikit_learn(n_columns, alpha, fit_intercept):
    X, y, weights = table(n_columns=n_columns)
    peer = Lasso(alpha, fit_intercept=fit_intercept, tol=1e-12, max_iter=100_000).fit(X, y, weights)
    ours = LinearRegressor(alpha, penalty="lasso", fit_intercept=fit_intercept, scale=False).fit(
        X, y, weights
    )
    assert_same_fit(ours, peer, atol=1e-5)
    assert np.array_equal(ours.coef_ == 0, peer.coef_ == 0)


@pytest.mark.parametrize("gap", [1e-3, 1e-5, 1e-8])
def test_columns_that_nearly_agree_are_told_apart(gap):
    first, difference = np.random.default_rng(0).normal(size=(2, 9000))
    model = LinearRegressor().fit(np.c_[first, first + gap * difference, first], difference)
    assert_allclose(model.coef_ * gap, [-0.5, 1, -0.5], rtol=1e-5)


def test_coefficients_are_in_the_user_s_units_and_names():
    frame = pl.DataFrame({"city": ["Oslo", "Rome"] * 4, "area": [10, 20, 30, None, 50, 70, None, 60]})
    price = [30, 160, 90, 1100, 150, 310, 1000, 280]
    model = LinearRegressor().fit(frame, price)
    terms = dict(zip(model.terms_, model.coef_, strict=True))
    assert terms == pytest.approx(
        {"area": 3, "city = Oslo": -50, "city = Rome": 50, "area is blank": 1000 - 3 * 40}
    )
    assert model.intercept_ == pytest.approx(50)


def test_huge_integers_keep_their_intercept():
    model = LinearRegressor().fit(2**60 + np.arange(9)[:, None], 2.0 * np.arange(9))
    assert (model.coef_[0], model.intercept_) == pytest.approx((2, -(2.0**61)))


@pytest.mark.parametrize("settings", [{}, {"alpha": 1e-3}, {"alpha": 2e-5, "penalty": "lasso"}], ids=str)
def test_thousands_of_levels_each_get_a_coefficient(settings):
    rng = np.random.default_rng(0)
    shop, size = np.tile(np.arange(2500), 4), rng.normal(size=10_000)
    frame, y = (
        pl.DataFrame({"shop": [f"shop {n}" for n in shop], "size": size}),
        rng.normal(size=2500)[shop] + size,
    )
    model = LinearRegressor(**settings).fit(frame, y)
    assert len(model.coef_) == 2501
    assert_allclose(model.predict(frame), y, atol=0.1 if "penalty" in settings else 0.002)


@pytest.mark.parametrize(("n_columns", "penalty"), [(6, "lasso"), (2100, "ridge")])
def test_not_converging_is_reported(n_columns, penalty):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        LinearRegressor(0.01, penalty=penalty, max_iter=2).fit(*table(30, n_columns))


def test_too_many_terms_are_refused():
    with pytest.raises(InputError, match="Lower the degree"):
        LinearRegressor(degree=5).fit(*table(n_columns=40))


def test_the_deadline_stops_a_fit():
    X, y, _ = table()
    with pytest.raises(OutOfTime):
        LinearRegressor().fit_rows(Training(X, np.zeros(6, np.int64), y, 0), Deadline(0))


def test_many_more_columns_than_rows_need_no_pivoting_which_ctrl_c_would_wait_for(monkeypatch):
    monkeypatch.delattr("prudent.learners.linear.least_squares.lstsq")
    X, y = numbers(30, 400)
    expected = np.linalg.pinv(X - X.mean(axis=0), 1e-10) @ y
    assert_allclose(LinearRegressor(scale=False).fit(X, y).coef_, expected, atol=1e-9)
