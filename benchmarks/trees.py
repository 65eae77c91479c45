"""Single trees, forests and boosted trees.

Peers get their quickest fair route: categories become codes in one pandas call per column, and
boosted models predict through their native calls rather than their scikit-learn wrappers.
"""

import importlib
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.comparison import Section, compared
from benchmarks.measure import Predict


class Trees(NamedTuple):
    name: str
    module: str
    stem: str
    settings: dict[str, Any]

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        kind = getattr(
            importlib.import_module(self.module), self.stem + ("Classifier" if has_classes else "Regressor")
        )
        threads = {} if self.stem == "DecisionTree" else {"n_jobs": n_threads}
        model = kind(random_state=0, **threads, **self.settings)
        convert = self._converter(X)
        model.fit(convert(X), y)
        if self.module == "lightgbm":
            return lambda rows: model.booster_.predict(convert(rows), num_threads=n_threads)
        if self.module == "xgboost":
            booster = model.get_booster()
            return lambda rows: booster.inplace_predict(convert(rows))
        predict = model.predict_proba if has_classes else model.predict
        return lambda rows: predict(convert(rows))

    def _converter(self, X: Any) -> Callable[[Any], Any]:
        if self.module == "prudent" or isinstance(X, np.ndarray):
            return lambda rows: rows
        levels = {name: pd.Index(X[name].dropna().unique()) for name in X.select_dtypes(exclude="number")}
        dtypes = {name: pd.CategoricalDtype(np.arange(len(known) + 1)) for name, known in levels.items()}

        def codes(rows: pd.DataFrame, name: str) -> np.ndarray:
            found, distinct = pd.factorize(rows[name], use_na_sentinel=False)
            return levels[name].get_indexer(distinct)[found]

        def with_categories(rows: pd.DataFrame) -> pd.DataFrame:
            coded = {
                name: pd.Categorical.from_codes(codes(rows, name), dtype=dtypes[name]) for name in levels
            }
            return pd.DataFrame({name: coded.get(name, rows[name]) for name in rows}) if coded else rows

        def as_numbers(rows: pd.DataFrame) -> np.ndarray:
            if levels:
                rows = np.array([codes(rows, name) if name in levels else rows[name] for name in rows]).T
            return np.nan_to_num(np.asarray(rows, dtype=np.float32), nan=-1e6)

        return with_categories if self.module in ("lightgbm", "xgboost") else as_numbers


_XGBOOST = {"learning_rate": 0.1, "max_leaves": 31, "max_depth": 0, "grow_policy": "lossguide"}

# Ours comes first. All grow 100 trees, of 31 leaves if boosted, and else in full.
_CONTENDERS = {
    "boosted": [
        Trees("prudent", "prudent", "BoostedTrees", {}),
        Trees("LightGBM", "lightgbm", "LGBM", {"verbose": -1}),
        Trees("XGBoost", "xgboost", "XGB", _XGBOOST | {"enable_categorical": True}),
    ],
    "forest": [
        Trees("prudent", "prudent", "Forest", {}),
        Trees("sklearnex", "sklearnex.ensemble", "RandomForest", {}),
        Trees("scikit-learn", "sklearn.ensemble", "RandomForest", {}),
    ],
    "tree": [
        Trees("prudent", "prudent", "Tree", {}),
        Trees("scikit-learn", "sklearn.tree", "DecisionTree", {}),
    ],
}


def _sections(job: str, options: Namespace) -> Iterator[Section]:
    real = tables.real_names()
    for form in options.inputs:
        names = options.tables or ([*real, *tables.GENERATED] if form == "frames" else real)
        yield compared(job.capitalize(), _CONTENDERS[job], names, form, options.threads)


JOBS = {job: partial(_sections, job) for job in _CONTENDERS}
