"""Linear and logistic regression, naive Bayes and the discriminants.

Peers get their quickest fair route. Columns are filled, standardised and one-hot encoded with bare NumPy,
and only as far as each learner needs. scikit-learn-intelex has no Bayes classifiers. The table with
thousands of levels is given to the peers as a sparse matrix.
"""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from benchmarks.comparison import compared_on_suited
from benchmarks.measure import Predict

_WIDEST_DENSE = 2_000


class Columns:
    """Splits a table into filled numbers and the codes of its categories. A blank's code is 0."""

    def __init__(self, X: pd.DataFrame) -> None:
        texts = X.select_dtypes(exclude="number")
        self.levels = {name: pd.Index(texts[name].dropna().unique()) for name in texts}
        self.numeric = [name for name in X if name not in self.levels]
        self.fills = X[self.numeric].mean().to_numpy()
        self.sizes = np.array([len(levels) + 1 for levels in self.levels.values()], int)

    def numbers(self, rows: pd.DataFrame) -> np.ndarray:
        cells = (rows[self.numeric] if self.levels else rows).to_numpy(np.float64)
        return np.where(np.isnan(cells), self.fills, cells)

    def codes(self, rows: pd.DataFrame) -> np.ndarray:
        codes = np.empty((len(rows), len(self.levels)), int)
        for place, (name, levels) in enumerate(self.levels.items()):
            found, distinct = pd.factorize(rows[name], use_na_sentinel=False)
            codes[:, place] = levels.get_indexer(distinct)[found] + 1
        return codes

    def one_hot(self, rows: pd.DataFrame, numbers: np.ndarray) -> Any:
        hot, width = self.codes(rows) + self.sizes.cumsum() - self.sizes, self.sizes.sum()
        if width > _WIDEST_DENSE:
            starts = np.arange(len(rows) + 1) * hot.shape[1]
            indicators = sparse.csr_matrix((np.ones(hot.size), hot.ravel(), starts), (len(rows), width))
            return sparse.hstack([indicators, numbers], "csr")
        matrix = np.zeros((len(rows), width + numbers.shape[1]))
        np.put_along_axis(matrix, hot, 1, axis=1)
        matrix[:, width:] = numbers
        return matrix


class Model(NamedTuple):
    name: str
    module: str
    kind: str
    settings: dict[str, Any]
    standardise: bool = False

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        model = getattr(importlib.import_module(self.module), self.kind)(**self.settings)
        convert = self._converter(X)
        model.fit(convert(X), y)
        predict = model.predict_proba if has_classes else model.predict
        return lambda rows: predict(convert(rows))

    def _converter(self, X: Any) -> Callable[[Any], Any]:
        if self.module == "prudent":
            return lambda rows: rows
        if isinstance(X, np.ndarray):
            return self._scaler(X)
        columns = Columns(X)
        scale = self._scaler(columns.numbers(X))
        if not columns.levels:
            return lambda rows: scale(columns.numbers(rows))
        return lambda rows: columns.one_hot(rows, scale(columns.numbers(rows)))

    def _scaler(self, numbers: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        if not self.standardise:
            return lambda rows: rows
        means, deviations = numbers.mean(axis=0), numbers.std(axis=0)
        factors = 1 / np.where(deviations > 0, deviations, 1)
        return lambda rows: (rows - means) * factors


class MixedNaiveBayes(NamedTuple):
    """GaussianNB for the numbers and CategoricalNB for the rest, multiplied together."""

    name: str = "scikit-learn"
    module: str = "sklearn.naive_bayes"

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        bayes = importlib.import_module(self.module)
        if isinstance(X, np.ndarray):
            return bayes.GaussianNB().fit(X, y).predict_proba
        columns, parts = Columns(X), []
        if columns.numeric:
            parts.append((bayes.GaussianNB().fit(columns.numbers(X), y), columns.numbers))
        if columns.levels:
            model = bayes.CategoricalNB(min_categories=columns.sizes).fit(columns.codes(X), y)
            parts.append((model, columns.codes))
        extra_priors = (len(parts) - 1) * np.log(np.bincount(y) / len(y))
        return lambda rows: softmax(
            sum(model.predict_joint_log_proba(read(rows)) for model, read in parts) - extra_priors, axis=1
        )


def _linear(ours: str, theirs: str, settings: dict[str, Any], standardise: bool) -> list[Model]:
    return [
        Model("prudent", "prudent", ours, {}),
        Model("sklearnex", "sklearnex.linear_model", theirs, settings, standardise),
        Model("scikit-learn", "sklearn.linear_model", theirs, settings, standardise),
    ]


def _discriminant(covariance: str, theirs: str, settings: dict[str, Any]) -> list[Model]:
    """The peer's covariances are shrunk a little, without which it refuses those that are singular."""
    return [
        Model("prudent", "prudent", "GaussianClassifier", {"covariance": covariance}),
        Model("scikit-learn", "sklearn.discriminant_analysis", theirs, settings, standardise=True),
    ]


_QUANTITIES = ["concrete", "ames", "california_housing", "diamonds", "many_levels"]
_CLASSES = ["german_credit", "spambase", "letter", "adult", "many_classes"]
_SHRUNK = {"solver": "eigen", "shrinkage": 1e-4}

# The title, the contenders with ours first, and the tables.
_JOBS = {
    "linear": ("Least squares", _linear("LinearRegressor", "LinearRegression", {}, False), _QUANTITIES),
    "logistic": (
        "Logistic regression",
        _linear("LogisticClassifier", "LogisticRegression", {"max_iter": 1_000}, True),
        [*_CLASSES, "wide", "long"],
    ),
    "naive_bayes": (
        "Naive Bayes",
        [Model("prudent", "prudent", "NaiveBayesClassifier", {}), MixedNaiveBayes()],
        _CLASSES,
    ),
    "linear_discriminant": (
        "Linear discriminant",
        _discriminant("shared", "LinearDiscriminantAnalysis", _SHRUNK | {"solver": "lsqr"}),
        _CLASSES,
    ),
    "quadratic_discriminant": (
        "Quadratic discriminant",
        _discriminant("full", "QuadraticDiscriminantAnalysis", _SHRUNK | {"tol": 0.0}),
        _CLASSES,
    ),
}


JOBS = {name: partial(compared_on_suited, *job) for name, job in _JOBS.items()}
