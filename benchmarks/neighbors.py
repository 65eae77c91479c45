"""Neighbour search, k nearest neighbours from start to end, and local regression.

Search is timed alone, and together with building the index, on standardised columns. Each peer is timed
by each of its exact methods that suits the width, and its best counts. Tree indexes are not tried above
16 columns, where they take minutes. There are a third as many queries as rows, and at most 10,000;
fewer on the widest tables. LOWESS is evaluated at 2,000 points at most.
"""

import importlib
import importlib.util
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import prudent
from benchmarks import tables
from benchmarks.comparison import Section, compared
from benchmarks.measure import Predict

K = 5
_SHAPES = {f"{n} x {width}": (n, width) for n in (1_000, 10_000, 100_000) for width in (3, 8, 32, 300)}
_REAL = ["concrete", "ames", "spambase", "magic", "letter", "california_housing", "adult", "diamonds"]
_END_TO_END = ["concrete", "spambase", "telco_churn", "california_housing"]
_CURVES = {"concrete": 0, "california_housing": 7, "diamonds": 0}  # The column that the curve follows.
_WIDEST_FOR_TREES = 16
_MOST_QUERIES, _MOST_PRODUCTS = 10_000, 10**11
_SETTLING_SECONDS = 0.12  # OpenMP's and OpenBLAS's threads spin for a while after their work.

Search = Callable[[np.ndarray], np.ndarray]


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of up to five calls, or of as many as begin within a quarter of a second."""
    time.sleep(_SETTLING_SECONDS)
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.25:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def _ours(X: np.ndarray, n_threads: int) -> Search:
    model = prudent.NeighborsRegressor(K, scale=False, n_jobs=n_threads).fit(X, X[:, 0])
    return lambda queries: model.kneighbors(queries)[1]


def _scikit(module: str, algorithm: str, X: np.ndarray, n_threads: int) -> Search:
    kind = importlib.import_module(f"{module}.neighbors").NearestNeighbors
    # scikit-learn's brute force has threads of its own, and joblib's only slow its small searches.
    n_jobs = None if module == "sklearn" and len(X) < 10_000 else n_threads
    model = kind(n_neighbors=K, algorithm=algorithm, n_jobs=n_jobs).fit(X)
    return lambda queries: model.kneighbors(queries)[1]


def _faiss(X: np.ndarray, n_threads: int) -> Search:
    faiss = importlib.import_module("faiss")
    faiss.omp_set_num_threads(n_threads)
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X.astype(np.float32))
    return lambda queries: index.search(queries.astype(np.float32), K)[1]


def _scipy(X: np.ndarray, n_threads: int) -> Search:
    tree = KDTree(X, balanced_tree=False)
    return lambda queries: tree.query(queries, K, workers=n_threads)[1]


def _methods(width: int) -> dict[str, list[Callable[[np.ndarray, int], Search]]]:
    algorithms = ["brute", "kd_tree"] if width <= _WIDEST_FOR_TREES else ["brute"]
    methods: dict[str, list[Any]] = {
        module: [partial(_scikit, module, algorithm) for algorithm in algorithms]
        for module in ("sklearnex", "sklearn")
    }
    methods |= {"faiss": [_faiss], "scipy": [_scipy] * (width <= _WIDEST_FOR_TREES)}
    return {module: ways for module, ways in methods.items() if importlib.util.find_spec(module)}


def _points(name: str) -> tuple[np.ndarray, np.ndarray]:
    if name in _SHAPES:
        n_rows, width = _SHAPES[name]
        rng = np.random.default_rng(0)
        X, queries = rng.normal(size=(n_rows, width)), rng.normal(size=(n_rows // 3, width))
    else:
        table = tables.load(name).as_arrays()
        scaler = StandardScaler().fit(table.X)
        X, queries = scaler.transform(table.X), scaler.transform(table.X_test)
    return X, queries[: min(_MOST_QUERIES, _MOST_PRODUCTS // X.size)]


def _bare_product(X: np.ndarray, queries: np.ndarray) -> None:
    """All the float32 products, in blocks that stay in the cache, with nothing done about them."""
    for start in range(0, len(queries), 1024):
        block = queries[start : start + 1024]
        products = np.empty((len(block), 1024), np.float32)
        for first in range(0, len(X) - 1023, 1024):
            np.matmul(block, X[first : first + 1024].T, out=products)
        np.matmul(block, X[len(X) - len(X) % 1024 :].T)


class _Timing(NamedTuple):
    search: float
    with_build: float
    reach: np.ndarray


def _timing(build: Callable[[np.ndarray, int], Search], X: Any, queries: Any, n_threads: int) -> _Timing:
    build(X[:2_000], n_threads)(queries[:50])
    building, search = _timed(lambda: build(X, n_threads))
    searching, found = _timed(lambda: search(queries))
    return _Timing(searching, building + searching, ((X[found] - queries[:, None]) ** 2).sum(axis=(1, 2)))


def _search_rows(names: list[str], n_threads: int) -> Iterator[list[str]]:
    all_ratios = []
    for name in names:
        X, queries = _points(name)
        ours = _timing(_ours, X, queries, n_threads)
        with threadpool_limits(n_threads):
            methods = _methods(X.shape[1])
            peers = [(peer, _timing(way, X, queries, n_threads)) for peer in methods for way in methods[peer]]
            product, _ = _timed(partial(_bare_product, X.astype(np.float32), queries.astype(np.float32)))
        fastest, best = min(peers, key=lambda pair: pair[1].search)
        with_build = min(timing.with_build for _, timing in peers)
        ratios = [best.search / ours.search, with_build / ours.with_build, product / ours.search]
        all_ratios.append(ratios)
        as_near = np.all([ours.reach <= timing.reach * (1 + 1e-12) for _, timing in peers], axis=0).mean()
        shape = f"{len(X):,}", str(X.shape[1]), f"{len(queries):,}", f"{ours.search * 1000:,.1f}"
        label = f"*{name}*" if name in _SHAPES else name
        yield [label, *shape, fastest, *(f"{ratio:.1f}x" for ratio in ratios), f"{as_near:.1%}"]
    means = (f"**{geometric_mean(column):.1f}x**" for column in zip(*all_ratios, strict=True))
    yield ["**Geometric mean**", *[""] * 5, *means, ""]


def _search(options: Namespace) -> Iterator[Section]:
    header = ["Table", "Rows", "Columns", "Queries", "Our search, ms", "Fastest peer", "Search vs fastest"]
    header += ["With build vs fastest", "Search vs bare product", "As near as every peer's"]
    names = options.tables or [*(name for name in _REAL if name in tables.real_names()), *_SHAPES]
    yield Section(f"Search for {K} neighbours", header, _search_rows(names, options.threads))


class Neighbors(NamedTuple):
    name: str
    module: str
    stem: str

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        task = "Classifier" if has_classes else "Regressor"
        kind = getattr(importlib.import_module(self.module), self.stem + task)
        if self.module == "prudent":
            model = kind(K, n_jobs=n_threads)
        elif isinstance(X, pd.DataFrame):
            numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
            categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            by_kind = (numbers, list(X.select_dtypes("number")))
            model = make_pipeline(make_column_transformer(by_kind, remainder=categories), kind(K))
        else:  # A pipeline would slow single rows.
            centres, scales = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-300)
            model = kind(K).fit((X - centres) / scales, y)
            predict = model.predict_proba if has_classes else model.predict
            return lambda rows: predict((rows - centres) / scales)
        model.fit(X, y)
        return model.predict_proba if has_classes else model.predict


def _end_to_end(options: Namespace) -> Iterator[Section]:
    sides = [
        Neighbors("prudent", "prudent", "Neighbors"),
        Neighbors("scikit-learn", "sklearn.neighbors", "KNeighbors"),
    ]
    names = options.tables or [name for name in _END_TO_END if name in tables.real_names()]
    for form in options.inputs:
        yield compared("Nearest neighbours", sides, names, form, options.threads)


def _curves(names: list[str] | None) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for name in names or [name for name in _CURVES if name in tables.real_names()]:
        table = tables.load(name).as_arrays()
        yield name, table.X[:, _CURVES.get(name, 0)].copy(), table.y.astype(np.float64)
    rng = np.random.default_rng(0)
    for n_rows in () if names else (1_000, 10_000, 100_000):
        x = rng.uniform(0, 10, n_rows)
        yield "*sine*", x, np.sin(x) + rng.normal(size=n_rows)


def _our_curve(x: np.ndarray, y: np.ndarray, share: float, at: np.ndarray, n_threads: int) -> np.ndarray:
    return prudent.LocalRegressor(n_neighbors=share, n_jobs=n_threads).fit(x[:, None], y).predict(at[:, None])


def _lowess_rows(options: Namespace) -> Iterator[list[str]]:
    lowess = importlib.import_module("statsmodels.nonparametric.smoothers_lowess").lowess
    ratios = []
    for name, x, y in _curves(options.tables):
        at = np.unique(x[:2_000])  # statsmodels fits once for each distinct point.
        for share in (0.1, 2 / 3):
            _our_curve(x, y, share, at, options.threads)  # Loads the compiled code.
            ours, heights = _timed(partial(_our_curve, x, y, share, at, options.threads))
            theirs, expected = _timed(partial(lowess, y, x, share, it=0, delta=0.0, xvals=at))
            ratios.append(theirs / ours)
            gap = np.nanmax(np.abs(heights - expected)) / y.std()
            shape = f"{len(x):,}", f"{len(at):,}", f"{share:.2f}"
            yield [name, *shape, f"{ours * 1000:,.1f}", f"{ratios[-1]:.1f}x", f"{gap:.0e}"]
    yield ["**Geometric mean**", *[""] * 4, f"**{geometric_mean(ratios):.1f}x**", ""]


def _lowess(options: Namespace) -> Iterator[Section]:
    if importlib.util.find_spec("statsmodels"):
        header = ["Table", "Rows", "Points", "Share", "Ours, ms", "vs statsmodels", "Largest gap / sd"]
        yield Section("Local regression: fit and predict", header, _lowess_rows(options))


JOBS = {"search": _search, "neighbors": _end_to_end, "lowess": _lowess}
