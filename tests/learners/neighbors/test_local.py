import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import prudent
from prudent import InputError, LocalClassifier, LocalRegressor, NeighborsRegressor
from prudent.learners.neighbors import logits
from tests.learners.common.roster import loans, numbers, target_for


def neighborhoods(X, queries, k):
    """For each query: its neighbours' rows, and their tricube weights with a mean of 1."""
    for query in queries:
        distances = np.linalg.norm(X - query, axis=1)
        rows = distances.argsort()[:k]
        weights = (1 - (distances[rows] / distances[rows[-1]]) ** 3) ** 3
        yield query[None], rows, weights / weights.mean()


@pytest.mark.parametrize(("width", "k"), [(1, 2), (1, 5), (1, None), (3, 6), (3, 0.5), (20, 40)])
def test_local_lines_reproduce_a_line(width, k):
    X, new, slopes = (
        numbers(200, 20)[0][:, :width],
        3 * numbers(50, 20, 1)[0][:, :width],
        np.arange(width) + 2,
    )
    assert_allclose(
        LocalRegressor(n_neighbors=k).fit(X, X @ slopes + 1).predict(new), new @ slopes + 1, atol=1e-7
    )


def test_a_line_with_categories_and_collinear_columns_is_reproduced():
    frame = loans()[0].select("income", "town", twice=2 * pl.col("income"), constant=7)
    y = 3 * frame["income"].to_numpy() + (frame["town"] == "town 2").to_numpy()
    assert_allclose(LocalRegressor().fit(frame[:250], y[:250]).predict(frame[250:]), y[250:], atol=1e-9)


@pytest.mark.parametrize("width", [1, 2, 6])
def test_the_plane_is_weighted_least_squares(width):
    X, signal = numbers(340, 6)
    X, new, y = X[:300, :width], X[300:, :width], np.sin(signal[:300])
    expected = [
        LinearRegression().fit(X[rows], y[rows], weights).predict(query)[0]
        for query, rows, weights in neighborhoods(X, new, 90)
    ]
    for estimator in (None, LinearRegression()):
        assert_allclose(
            LocalRegressor(estimator, 0.3, scale=False).fit(X, y).predict(new), expected, atol=1e-6
        )


def test_agreement_with_statsmodels():
    lowess = pytest.importorskip("statsmodels.nonparametric.smoothers_lowess").lowess
    X, signal = numbers(300)
    expected = lowess(signal, X[:, 0], frac=0.2, it=0, return_sorted=False)
    assert_allclose(
        LocalRegressor(n_neighbors=0.2).fit(X[:, :1], signal).predict(X[:, :1]), expected, atol=1e-6
    )


@pytest.mark.parametrize("k", [1, 3, 30])
@pytest.mark.parametrize("shape", [np.round, np.exp, lambda x: x + 1e9, lambda x: np.round(x, 1)])
def test_the_quick_way_for_one_column_agrees_with_the_general_way(shape, k):
    X, y = numbers(300)
    x, new = shape(X[:, :1]), shape(2 * X[:, 1:2])
    expected = LocalRegressor(n_neighbors=k).fit(np.c_[x, 0 * x], y).predict(np.c_[new, 0 * new])
    assert_allclose(LocalRegressor(n_neighbors=k).fit(x, y).predict(new), expected, atol=1e-4)


@pytest.mark.parametrize("unit", [1e-40, 1e40])
@pytest.mark.parametrize("width", [1, 2])
def test_the_target_s_unit_changes_nothing(width, unit):
    X, y = numbers()
    X, new = X[:, :width], 20 * X[:, 2 : 2 + width]
    assert_allclose(
        LocalRegressor().fit(X, y * unit).predict(new) / unit, LocalRegressor().fit(X, y).predict(new)
    )


def test_a_slope_of_noise_is_not_followed_far():
    X, y = numbers(200)
    X[:, 2] = 1e-6 * X[:, 2] + (np.arange(200) == 0)  # It hardly varies, except in one row.
    new = X[1:50] + np.array([0, 0, 0.1, 0])
    errors = LocalRegressor(n_neighbors=40).fit(X, y).predict(new) - y[1:50]
    assert errors.std() < y.std()


@pytest.mark.parametrize("k", [40, 80, 160])
def test_many_columns_and_few_neighbours_do_better_than_the_mean(k):
    X, y = numbers(400, 80)
    y += 2 * np.random.default_rng(0).normal(size=400)
    assert LocalRegressor(n_neighbors=k).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0


@pytest.mark.parametrize("edges", [[0], [-1, 0, 1]])
def test_the_default_classifier_is_logistic_regression(edges):
    X, signal = numbers(230)
    X, new, y = scale(X[:200]), X[200:], np.digitize(signal[:200], edges)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    expected = np.zeros((30, len(edges) + 1))
    for answer, (query, rows, weights) in zip(expected, neighborhoods(X, new, 70), strict=True):
        answer[np.unique(y[rows[:-1]])] = peer.fit(X[rows[:-1]], y[rows[:-1]], weights[:-1]).predict_proba(
            query
        )[0]
    for estimator in (None, peer):
        assert_allclose(LocalClassifier(estimator, 70).fit(X, y).predict_proba(new), expected, atol=1e-5)


def test_local_lines_follow_a_curved_boundary():
    X = numbers(1_500, 2)[0]
    inside = np.hypot(*X.T) < 1.2
    assert LocalClassifier().fit(X[:1_000], inside[:1_000]).score(X[1_000:], inside[1_000:]) > 0.95


@pytest.mark.filterwarnings("error")
def test_it_converges_on_heavy_tails_and_uneven_weights():
    for seed in range(18):
        rng = np.random.default_rng(seed)
        X = np.sinh(rng.normal(size=(300, 5)) * rng.choice([1, 3, 8]))
        y = np.digitize(X[:, 0] + rng.normal(size=300) * rng.integers(2), [-1, 0, 1])
        model = LocalClassifier(n_neighbors=rng.choice([3, 20, 300])).fit(X, y, 10 ** rng.uniform(-6, 6, 300))
        assert_allclose(model.predict_proba(3 * X[:50]).sum(axis=1), 1)


def test_failing_to_converge_is_reported(monkeypatch):
    X, signal = numbers()
    monkeypatch.setattr(logits, "MOST_STEPS", 1)
    with pytest.warns(ConvergenceWarning):
        LocalClassifier().fit(X, signal > 0).predict(X)


def test_a_local_mean_is_k_nearest_neighbours():
    (frame, y), new = loans(), loans(20, seed=1)[0]
    model = LocalRegressor(DummyRegressor(), 7, weights="uniform", metric="gower").fit(frame, y)
    assert_allclose(model.predict(new), NeighborsRegressor(7, metric="gower").fit(frame, y).predict(new))


# Another library's estimator gets the columns in their own units, so its distances need scaling.
@pytest.mark.parametrize(
    "estimator",
    [make_pipeline(StandardScaler(), KNeighborsClassifier(3)), prudent.ForestClassifier(5)],
    ids=type,
)
def test_any_classifier_can_be_the_local_model(estimator, tmp_path):
    frame, signal = loans(500)
    y = target_for(estimator, signal)
    model = LocalClassifier(estimator, 100).fit(frame[:300], y[:300])
    assert model.score(frame[300:], y[300:]) > 0.45
    if isinstance(estimator, Pipeline):
        with pytest.raises(InputError, match=r"model\.estimator"):
            prudent.save(model, tmp_path / "model")
        twin = pickle.loads(pickle.dumps(model))
    else:
        prudent.save(model, tmp_path / "model")
        twin = prudent.load(tmp_path / "model")
    assert_array_equal(twin.predict_proba(frame[-5:]), model.predict_proba(frame[-5:]))


def test_an_estimator_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match="a regressor"):
        LocalRegressor(LogisticRegression()).fit(*numbers())


def test_the_neighbours_are_shown_with_their_weights():
    model = LocalRegressor(n_neighbors=3, scale=False).fit([[0], [1], [2], [9]], [5, 6, 7, 8])
    closeness = np.array([1, (1 - 0.5**3) ** 3, 0])
    assert_allclose(model.neighbors([[0]])["share"], closeness / closeness.sum(), atol=1e-7)
