"""The candidates that `learn` tries: settings that are seldom bad, the likeliest to pay first."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.learners.base import Learner
from prudent.learners.bayes.gaussian import GaussianClassifier
from prudent.learners.bayes.naive import NaiveBayesClassifier
from prudent.learners.ensembles.adaboost import AdaBoostClassifier
from prudent.learners.ensembles.bagging import BaggingClassifier, BaggingRegressor
from prudent.learners.linear.logistic import LogisticClassifier
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.neighbors.local import LocalClassifier, LocalRegressor
from prudent.learners.neighbors.nearest import NeighborsClassifier, NeighborsRegressor
from prudent.learners.neural.estimators import NeuralClassifier, NeuralRegressor
from prudent.learners.perceptrons.perceptron import Perceptron
from prudent.learners.svm.classifier import SVMClassifier
from prudent.learners.svm.regressor import SVMRegressor
from prudent.learners.training import Training
from prudent.learners.trees.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from prudent.learners.trees.forest import ForestClassifier, ForestRegressor
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.tables.design import MAX_LEVELS

_QUICK_CELLS = 500_000  # The first candidate ignores the clock, so on a big table it sees this many cells.
_FOREST_LEAVES = 5_000  # About the most in one tree, which bounds the size of the model.
_BOOSTED_TREES = 2_000  # The most in one fold's model, over all classes.
_DENSE_CELLS = 10_000_000  # Each fold keeps its scaled, one-hot matrix.
_SMALL_TABLE = 5_000  # Above this, the simplest learners hardly ever win.
_ROWS_TO_COMPARE = 25_000  # Some learners compare each row with every other.


@dataclass(frozen=True)
class Candidate:
    """A learner with its settings. With `max_rows`, it learns from a sample of each fold."""

    name: str
    learner: type[Learner]
    settings: dict[str, Any]
    max_rows: int | None = None

    def make(self, **if_it_has: Any) -> Learner:
        learner = self.learner(**self.settings)
        learner.set_params(**{name: if_it_has[name] for name in if_it_has.keys() & learner.get_params()})
        return learner


def portfolio(training: Training, store_rows: bool = True) -> list[Candidate]:
    """The candidates for a table of this shape."""
    (n_rows, n_features), n_classes = training.values.shape, training.n_classes
    width = int(np.clip(training.n_levels, 1, MAX_LEVELS + 1).sum())
    quick_rows = max(1_000, _QUICK_CELLS // n_features)
    is_dense = n_rows * width <= _DENSE_CELLS and width <= 2_000
    is_small = is_dense and n_rows <= _SMALL_TABLE
    compares_rows = is_dense and store_rows and n_rows <= _ROWS_TO_COMPARE
    few_classes = 0 < n_classes <= 30

    def either(name: str, classifier: type[Learner], regressor: type[Learner], **settings: Any) -> Candidate:
        return Candidate(name, classifier if n_classes else regressor, settings)

    # Each with whether it suits the table.
    entries = [
        (n_rows > 2 * quick_rows, _tree(training, f"Tree on {quick_rows:,} rows", quick_rows)),
        (True, _tree(training, "Tree")),
        (True, _boosted(training, "Quick boosted trees", rounds=100, rate=0.2, leaves=16, columns=1.0)),
        (is_dense and few_classes, Candidate("Logistic regression", LogisticClassifier, {})),
        (is_dense and not n_classes, Candidate("Ridge regression", LinearRegressor, {"alpha": 1.0})),
        (n_classes > 0, Candidate("Naive Bayes", NaiveBayesClassifier, {})),
        (True, _boosted(training, "Boosted trees", rounds=1_000, rate=0.06, leaves=31, columns=0.6)),
        (True, _forest(training)),
        (True, _boosted(training, "Shallow boosted trees", rounds=1_000, rate=0.1, leaves=5, columns=0.5)),
        (
            is_small and n_classes > 0,
            Candidate("Linear discriminant", GaussianClassifier, {"covariance": "shared"}),
        ),
        (is_small and few_classes, Candidate("Perceptron", Perceptron, {"max_iter": 20})),
        (is_small and n_classes > 0, Candidate("AdaBoost", AdaBoostClassifier, {"n_estimators": 100})),
        (is_small, either("Bagged trees", BaggingClassifier, BaggingRegressor, n_estimators=25)),
        (
            compares_rows,
            either("Nearest neighbours", NeighborsClassifier, NeighborsRegressor, **_nearest(n_rows)),
        ),
        (compares_rows and n_classes <= 30, either("SVM", SVMClassifier, SVMRegressor, C=5.0)),
        (
            n_rows > _SMALL_TABLE,
            _boosted(training, "Deep boosted trees", 500, rate=0.06, leaves=127, columns=0.6),
        ),
        (n_rows >= 50, either("Neural network", NeuralClassifier, NeuralRegressor)),
        (
            is_small and compares_rows and width * max(1, n_classes) <= 30,
            either("Local linear", LocalClassifier, LocalRegressor),
        ),
    ]
    return [candidate for suits, candidate in entries if suits]


def _nearest(n_rows: int) -> dict[str, Any]:
    return {"n_neighbors": min(15, max(1, math.isqrt(n_rows) // 2)), "weights": "distance"}


def _tree(training: Training, name: str, max_rows: int | None = None) -> Candidate:
    n_rows = max_rows or len(training.target)
    settings = {"min_samples_leaf": math.isqrt(n_rows) // 3 + 1, "max_bins": 255}
    return Candidate(name, TreeClassifier if training.n_classes else TreeRegressor, settings, max_rows)


def _forest(training: Training) -> Candidate:
    n_rows = len(training.target)
    rows_per_tree = min(n_rows, 100_000)
    settings = {
        "n_estimators": 100 if n_rows <= 2_000 else 40,  # The folds' forests end up as one.
        "max_features": "sqrt" if training.n_classes else 0.5,
        "min_samples_leaf": 1 + rows_per_tree // (2 * _FOREST_LEAVES),
        "max_samples": None if rows_per_tree == n_rows else rows_per_tree / n_rows,
    }
    return Candidate("Forest", ForestClassifier if training.n_classes else ForestRegressor, settings)


def _boosted(
    training: Training, name: str, rounds: int, rate: float, leaves: int, columns: float
) -> Candidate:
    n_rows, n_features = training.values.shape
    can_spare_rows = n_rows >= 200  # Early stopping needs rows of its own to judge by.
    trees_per_round = training.n_classes if training.n_classes > 2 else 1
    affordable_rounds = min(rounds if can_spare_rows else rounds // 10, _BOOSTED_TREES // trees_per_round)
    settings = {
        "n_estimators": max(affordable_rounds, 10),
        "learning_rate": rate,
        "max_leaf_nodes": leaves,
        "min_samples_leaf": min(20, 1 + n_rows // 50),
        "l2_regularization": 1.0,
        "max_features": columns if n_features >= 8 else 1.0,
        "early_stopping": can_spare_rows,
        "n_iter_no_change": round(2 / rate),
    }
    return Candidate(name, BoostedTreesClassifier if training.n_classes else BoostedTreesRegressor, settings)
