"""Grid search over one parameter, beside GridSearchCV over scikit-learn's learner.

Both sides use the same five folds, score by error or squared error, and fit the winner to all rows. The peer
gets columns that were standardised beforehand, and the quicker of one process and a warm pool of them. The
last column is the greatest relative gap between a score from our search and that from a fit of its own.
Neither SVM gives probabilities.
"""

import math
import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold

import prudent
from benchmarks import tables
from benchmarks.comparison import Section

_MOST_TURNS, _ENOUGH_SECONDS = 5, 1.5


class Grid(NamedTuple):
    ours: Any
    peer: Any
    parameter: str
    values: list[Any]
    tables: list[str]
    peer_parameter: str | None = None


_SIZES = list(range(10, 101, 10))
GRIDS = {
    "k": Grid(
        prudent.NeighborsClassifier(),
        neighbors.KNeighborsClassifier(),
        "n_neighbors",
        list(range(1, 31, 2)),
        ["german_credit", "segment", "spambase", "magic"],
    ),
    "C of an SVM": Grid(
        prudent.SVMClassifier(probability=False),
        svm.SVC(cache_size=1024),
        "C",
        np.logspace(-2, 2, 9).tolist(),
        ["german_credit", "segment", "kr_vs_kp", "spambase"],
    ),
    "C of logistic regression": Grid(
        prudent.LogisticClassifier(),
        linear_model.LogisticRegression(max_iter=1000),
        "C",
        np.logspace(-3, 3, 13).tolist(),
        ["german_credit", "segment", "spambase", "magic"],
    ),
    "Ridge penalty": Grid(
        prudent.LinearRegressor(),
        linear_model.Ridge(),
        "alpha",
        np.logspace(-3, 3, 20).tolist(),
        ["concrete", "california_housing"],
    ),
    "Forest size": Grid(
        prudent.ForestClassifier(random_state=0),
        ensemble.RandomForestClassifier(random_state=0),
        "n_estimators",
        _SIZES,
        ["german_credit", "segment"],
    ),
    "Boosting rounds": Grid(
        prudent.BoostedTreesRegressor(random_state=0),
        ensemble.HistGradientBoostingRegressor(early_stopping=False),
        "n_estimators",
        _SIZES,
        ["concrete", "california_housing"],
        "max_iter",
    ),
    "AdaBoost rounds": Grid(
        prudent.AdaBoostClassifier(random_state=0),
        ensemble.AdaBoostClassifier(random_state=0),
        "n_estimators",
        _SIZES,
        ["german_credit"],
    ),
}


def search(options: Namespace) -> Iterator[Section]:
    header = ["Grid", "Table", "Candidates", "Ours, ms", "vs GridSearchCV", "Gap to separate fits"]
    at_hand = options.tables or tables.real_names()
    lines = (
        [title, name, *line(grid, tables.load(name).as_arrays(), options.threads)]
        for title, grid in GRIDS.items()
        for name in grid.tables
        if name in at_hand
    )
    yield Section("Grid search, five folds, from arrays", header, lines)


def line(grid: Grid, table: tables.Table, n_threads: int) -> list[str]:
    X, y, folds = table.X, table.y, list(KFold(5, shuffle=True, random_state=0).split(table.X))
    scaled = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    scoring = "accuracy" if table.has_classes else "neg_mean_squared_error"
    settings = {grid.parameter: grid.values}
    tune = partial(prudent.tune, grid.ours, X, y, settings, folds=folds, test=None, n_jobs=n_threads)
    peer = partial(GridSearchCV, grid.peer, scoring=scoring, cv=folds)
    name = grid.peer_parameter or grid.parameter
    with warnings.catch_warnings(action="ignore"):
        found, ours = tune(), _best_time(tune)
        peer({name: grid.values[:1]}, n_jobs=n_threads).fit(scaled, y)  # Starts the pool.
        theirs = _best_time(lambda: peer({name: grid.values}, n_jobs=n_threads).fit(scaled, y))
        if theirs < _ENOUGH_SECONDS:  # A pool can only lose on small jobs.
            theirs = min(theirs, _best_time(lambda: peer({name: grid.values}).fit(scaled, y)))
        separate = np.array([_separate_scores(grid, value, table, folds) for value in grid.values])
    gaps = np.abs(np.array(found.scores["by_fold"].to_list()) - separate) / separate.clip(1e-300)
    return [str(len(grid.values)), f"{1000 * ours:,.0f}", f"{theirs / ours:.1f}x", f"{gaps.max():.0e}"]


def _separate_scores(grid: Grid, value: Any, table: tables.Table, folds: list[Any]) -> list[float]:
    scores = []
    for training, held_out in folds:
        model = (
            clone(grid.ours).set_params(**{grid.parameter: value}).fit(table.X[training], table.y[training])
        )
        misses = model.predict(table.X[held_out]) - table.y[held_out]
        scores.append(np.mean(misses != 0) if table.has_classes else math.sqrt(np.mean(misses**2)))
    return scores


def _best_time(work: Callable[[], Any]) -> float:
    turns: list[float] = []
    while len(turns) < _MOST_TURNS and sum(turns) < _ENOUGH_SECONDS:
        started = time.perf_counter()
        work()
        turns.append(time.perf_counter() - started)
    return min(turns)


JOBS = {"grids": search}
