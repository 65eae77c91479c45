"""Every way of searching, against measuring all the distances in NumPy."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from prudent import InputError, NeighborsRegressor
from prudent.core.deadline import Deadline
from prudent.learners.neighbors.heap import empty_heaps, sort_heaps
from prudent.learners.neighbors.kd_tree import KDTree
from prudent.learners.neighbors.scans import GowerScan, ManhattanScan
from prudent.learners.neighbors.screen import Screen

INDEXES = {
    "screen": (2, Screen.build),
    "scan": (1, ManhattanScan),
    "Euclidean tree": (2, lambda points, factors: KDTree.build(points, factors, True, Deadline())),
    "Manhattan tree": (1, lambda points, factors: KDTree.build(points, factors, False, Deadline())),
}

# Each makes awkward rows out of normal noise.
TABLES = {
    "plain": lambda X: X,
    "shifted": lambda X: X + 1e9,
    "nearly equal": lambda X: 1 + 1e-13 * X,
    "tight clusters far apart": lambda X: 1e6 * np.sign(X[:, :1]) + 1e-3 * X,
    "clusters at the edge of float32": lambda X: np.sign(X[:, :1]) + 1e-3 * X,
    "heavy tails": lambda X: np.sinh(30 * X),
    "tiny": lambda X: 1e-22 * X,
    "huge": lambda X: 1e100 * X,
    "sorted": lambda X: np.sort(X, axis=0),
    "full of ties": np.round,
    "all equal": np.ones_like,
}


def searched(index, queries, k):
    distances, places = empty_heaps(len(queries), k)
    index.search(queries, distances, places)
    sort_heaps(distances, places)
    return distances, places


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("index", INDEXES)
def test_the_search_is_exact(index, table):
    (power, build), rng = INDEXES[index], np.random.default_rng(0)
    for n_rows, width, k in [(1, 1, 1), (33, 2, 33), (65, 1, 3), (700, 3, 5), (1100, 7, 40), (300, 70, 2)]:
        rows = TABLES[table](rng.normal(size=(n_rows + 25, width)))
        points, queries, factors = rows[:n_rows], rows[-31:], rng.choice([0, 0.5, 1, 1, 4], width)
        every = (np.abs((queries[:, None] - points) * factors) ** power).sum(axis=2)
        distances, places = searched(build(points, factors), queries, k)
        assert_allclose(distances, np.sort(every, axis=1)[:, :k], rtol=1e-13)
        assert_allclose(distances, np.take_along_axis(every, places, axis=1), rtol=1e-13)
        if table in ("plain", "full of ties", "all equal"):  # In the others, rounding can make a tie.
            assert_array_equal(places, every.argsort(axis=1, kind="stable")[:, :k])


def test_gower_agrees_with_its_formula():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=640), 100 * rng.random(640), rng.integers(5, size=640)])
    rows[rng.random(rows.shape) < 0.3] = np.nan
    points, queries, weights = rows[:600], rows[600:], np.array([1.0, 2.0, 0.5])
    gaps = np.abs(queries[:, None] - points)
    terms = gaps / (np.nanmax(points, axis=0) - np.nanmin(points, axis=0))
    terms[..., 2] = np.sign(gaps[..., 2])
    shared = ~np.isnan(terms) @ weights
    every = np.divide(np.nan_to_num(terms) @ weights, shared, out=np.ones_like(shared), where=shared > 0)
    distances, places = searched(GowerScan.build(points, np.array([0, 0, 5]), weights), queries, 400)
    assert_allclose(distances, np.sort(every, axis=1)[:, :400])
    assert_allclose(distances, np.take_along_axis(every, places, axis=1))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("width", [2, 40])
def test_the_same_neighbours_as_scikit_learn(metric, width):
    X, queries = np.split(np.random.default_rng(0).normal(size=(3_100, width)), [2_000])
    ours = NeighborsRegressor(7, metric=metric, scale=False).fit(X, X[:, 0])
    theirs = NearestNeighbors(n_neighbors=7, metric=metric).fit(X)
    assert isinstance(ours.memory_.index, KDTree) == (width == 2)
    for arguments in [(queries,), (queries[:9], 30), ()]:
        found, expected = ours.kneighbors(*arguments), theirs.kneighbors(*arguments)
        assert_allclose(found[0], expected[0])
        assert_array_equal(found[1], expected[1])


def test_a_row_is_not_its_own_neighbour_even_among_copies():
    rows = NeighborsRegressor(2).fit(np.zeros((9, 1)), np.arange(9)).kneighbors(return_distance=False)
    assert rows.shape == (9, 2)
    assert (rows != np.arange(9)[:, None]).all()


@pytest.mark.parametrize("n_neighbors", [0, 4, 1.5])
def test_kneighbors_refuses_a_number_that_it_cannot_give(n_neighbors):
    with pytest.raises(InputError, match="at most 3"):
        NeighborsRegressor().fit([[1], [2], [3]], [1, 2, 3]).kneighbors([[1]], n_neighbors)


@pytest.mark.parametrize("width", [1, 20])
def test_a_distance_that_overflows_is_refused(width):
    X = np.random.default_rng(0).normal(size=(2_000, width))
    with pytest.raises(InputError, match="overflows"):
        NeighborsRegressor().fit(X, X[:, 0]).predict(np.full((1, width), 1e200))


def test_memory_does_not_grow_with_rows_squared():
    X = np.random.default_rng(0).normal(size=(10_000, 10))
    model = NeighborsRegressor().fit(X, X[:, 0])
    model.predict(X[:1])
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X.nbytes
