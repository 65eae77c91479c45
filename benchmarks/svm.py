"""Support vector machines with the RBF kernel, with probabilities and without.

Every side solves the same problem. Peers get standardised numbers, one-hot categories, a standardised
target and our gamma, by plain NumPy, and a cache of 1 GB. Without probabilities, the loss is the error rate
times 14, plus 0.01. To keep the run short, scikit-learn meets only the smaller tables.
"""

import importlib
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.comparison import Section, compared
from benchmarks.measure import Predict


class SVM(NamedTuple):
    name: str
    module: str
    C: float
    probability: bool

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        module, is_ours = importlib.import_module(self.module), self.module == "prudent"
        settings = {"C": self.C} | (
            {"probability": self.probability, "random_state": 0} if has_classes else {}
        )
        if is_ours:
            kind = module.SVMClassifier if has_classes else module.SVMRegressor
            model, convert = kind(**settings, n_jobs=n_threads).fit(X, y), lambda rows: rows
            if not has_classes:
                return model.predict
        else:
            matrix = (convert := _converter(X))(X)
            settings |= {"gamma": 1 / matrix.var(axis=0).sum(), "cache_size": 1024}
            settings |= {"n_jobs": n_threads} if self.module == "sklearnex.svm" else {}
            if not has_classes:
                mean, deviation = y.mean(), y.std()
                model = module.SVR(**settings).fit(matrix, (y - mean) / deviation)
                return lambda rows: model.predict(convert(rows)) * deviation + mean
            model = module.SVC(**settings).fit(matrix, y)
        if self.probability:
            return lambda rows: model.predict_proba(convert(rows))
        certainties = np.eye(y.max() + 1)
        return lambda rows: certainties[model.predict(convert(rows))]


def _converter(X: Any) -> Callable[[Any], np.ndarray]:
    if isinstance(X, np.ndarray):
        means, deviations = X.mean(axis=0), X.std(axis=0) + 1e-300
        return lambda rows: (rows - means) / deviations
    numeric = X.select_dtypes("number").columns
    numbers = X[numeric].to_numpy(float)
    means, deviations = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0) + 1e-300
    has_blanks = np.isnan(numbers).any(axis=0)
    levels = {name: pd.Index(X[name].unique()) for name in X.columns.difference(numeric)}

    def convert(rows: pd.DataFrame) -> np.ndarray:
        scaled = ((rows[numeric] if levels else rows).to_numpy(float) - means) / deviations
        indicators = [
            known.get_indexer(rows[name])[:, None] == np.arange(len(known)) for name, known in levels.items()
        ]
        return np.hstack([np.nan_to_num(scaled), np.isnan(scaled[:, has_blanks]), *indicators])

    return convert


_PEERS = {"sklearnex": "sklearnex.svm", "scikit-learn": "sklearn.svm"}

# C, whether there are probabilities, the peers, the form of the input, and the tables.
_RUNS = [
    (1, False, 2, "arrays", ["concrete", "segment", "spambase", "magic", "letter", "wide"]),
    (1, False, 2, "frames", ["german_credit", "ames", "kr_vs_kp", "telco_churn"]),
    (1, False, 1, "frames", ["california_housing", "adult"]),
    (100, False, 2, "arrays", ["concrete", "segment", "spambase", "magic"]),
    (100, False, 2, "frames", ["german_credit", "telco_churn"]),
    (100, False, 1, "frames", ["adult"]),
    (1, True, 2, "arrays", ["segment", "spambase"]),
    (1, True, 2, "frames", ["german_credit", "telco_churn"]),
    (100, True, 2, "arrays", ["segment", "spambase"]),
]


def _sections(options: Namespace) -> Iterator[Section]:
    known = [*tables.real_names(), *tables.GENERATED]
    for C, probability, n_peers, form, names in _RUNS:
        sides = [("prudent", "prudent"), *_PEERS.items()][: 1 + n_peers]
        names = [name for name in names if name in (options.tables or known)]
        if names and form in options.inputs:
            title = f"SVM, C = {C}, {'with' if probability else 'without'} probabilities"
            yield compared(
                title, [SVM(*side, C, probability) for side in sides], names, form, options.threads
            )


JOBS = {"svm": _sections}
