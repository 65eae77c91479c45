"""AdaBoost, bagging and the perceptron.

scikit-learn gets the same quick conversions as in the benchmarks of trees and of linear models. Its AdaBoost
has no calibrated probabilities and its perceptron has none at all, so there both sides name a class, and
the loss is in proportion to the error. Its bagging is slow, so that job's tables have at most 21,000 rows.
"""

import importlib
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np

from benchmarks import linear, trees
from benchmarks.comparison import compared_on_suited
from benchmarks.measure import Predict


class Model(NamedTuple):
    name: str
    module: str
    kind: str
    settings: dict[str, Any]

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        kind = self.kind.format("Classifier" if has_classes else "Regressor")
        model = getattr(importlib.import_module(self.module), kind)(random_state=0, **self.settings)
        if hasattr(model, "n_jobs"):
            model.n_jobs = n_threads
        if kind == "Perceptron":
            convert = linear.Model(*self, standardise=True)._converter(X)
        else:
            convert = trees.Trees(*self)._converter(X)
        with joblib.parallel_config("threading"):  # Its trees release the GIL, so processes only add cost.
            model.fit(convert(X), y)
        if not kind.startswith("Bagging"):
            certain = np.eye(len(model.classes_))
            return lambda rows: certain[model.predict(convert(rows))]
        if self.module != "prudent":
            model.n_jobs = 1  # Its pool costs more than it saves on predictions.
        predict = model.predict_proba if has_classes else model.predict
        return lambda rows: predict(convert(rows))


def _ensembles(kind: str) -> list[Model]:
    return [Model("prudent", "prudent", kind, {}), Model("scikit-learn", "sklearn.ensemble", kind, {})]


_CLASSES = ["german_credit", "segment", "kr_vs_kp", "spambase", "telco_churn", "magic", "letter", "adult"]

# The title, the contenders with ours first, and the tables.
_JOBS = {
    "adaboost": (
        "AdaBoost, 50 stumps",
        _ensembles("AdaBoost{}"),
        [*_CLASSES, "many_classes", "long"],
    ),
    "bagging": (
        "Bagging, 10 trees",
        _ensembles("Bagging{}"),
        ["german_credit", "concrete", "spambase", "letter", "california_housing", "many_classes"],
    ),
    "perceptron": (
        "Perceptron, 20 passes, last weights",
        [
            Model("prudent", "prudent", "Perceptron", {"max_iter": 20, "average": False}),
            Model("scikit-learn", "sklearn.linear_model", "Perceptron", {"max_iter": 20, "tol": None}),
        ],
        ["german_credit", "spambase", "letter", "adult", "long"],
    ),
}


JOBS = {name: partial(compared_on_suited, *job) for name, job in _JOBS.items()}
