"""The candidates that `learn` tries: varied settings that are seldom bad, in rounds of rising cost."""

import dataclasses
import math
from typing import Any

import numpy as np

from prudent.auto.adapted import MANY_LEVELS, Form
from prudent.auto.candidates import FAMILIES, Candidate
from prudent.auto.derived import measurements
from prudent.learners.training import Training
from prudent.tables.design import MAX_LEVELS

_QUICK_CELLS = 500_000  # The first candidate ignores the clock, so on a big table it sees this many cells.
_FOREST_LEAVES = 5_000  # About the most in one tree, which bounds the size of the model.
_BOOSTED_LEAVES = 200_000  # The most in one fold's model, over all classes.
_DENSE_CELLS = 10_000_000  # Each fold keeps its scaled, one-hot matrix.
_DERIVED_CELLS = 30_000_000
_SMALL_TABLE = 5_000  # Above this, the simplest learners hardly ever help.
_ROWS_TO_COMPARE = 25_000  # Some learners compare each row with every other.
_LONG_TAIL = 0.7  # Of skewness.


def portfolio(training: Training, store_rows: bool = True) -> list[list[Candidate]]:
    """The candidates for a table of this shape. Each is listed with whether it suits the table."""
    table = _Table(training)
    n_rows, n_classes, width = table.n_rows, table.n_classes, table.width
    make, boosted, net = table.candidate, table.boosted, table.net
    quick_rows = max(1_000, _QUICK_CELLS // table.n_features)
    is_dense = n_rows * width <= _DENSE_CELLS and width <= 2_000
    is_small = is_dense and n_rows <= _SMALL_TABLE
    compares_rows = is_dense and store_rows and n_rows <= _ROWS_TO_COMPARE
    few_classes = 0 < n_classes <= 30
    can_derive = training.values.size <= _DERIVED_CELLS
    has_pairs = can_derive and len(measurements(training)) > 1
    has_tail = not n_classes and _has_long_tail(training.target)
    eased: tuple[Form, ...] = ("root",) if has_tail else ()
    pass_ = 3e-9 * n_rows * width * max(1, n_classes // 2)  # The nominal cost of one pass over the table.
    pairwise = n_rows**2 * (1e-9 + 2e-11 * width)
    neighbours: dict[str, Any] = {
        "n_neighbors": min(10, max(1, math.isqrt(n_rows) // 2)),
        "weights": "distance",
    }

    first_look = [
        (n_rows > 2 * quick_rows, table.tree(f"Tree on {quick_rows:,} rows", quick_rows)),
        (n_rows <= 20 * quick_rows, table.tree("Tree")),
        (True, boosted("Quick boosted trees", rate=0.25, leaves=16, columns=1.0, rounds=150, rows=1.0)),
        (is_dense and few_classes, make("Logistic regression", "Logistic", 10 * pass_)),
        (is_dense and not n_classes, make("Ridge regression", "Linear", 3 * pass_, alpha=3.0)),
    ]
    families = [
        (n_rows >= 50, net("Neural network", (128, 128, 128), effort=0.5, forms=eased)),
        (True, boosted("Boosted trees", rate=0.1, leaves=31, columns=0.4, forms=eased)),
        (compares_rows and n_classes <= 30, make("SVM", "SVM", 2 * pairwise, C=10.0)),
        (is_dense and not n_classes, boosted("Boosted trees on a trend", 0.1, 31, 0.4, forms=("trend",))),
        (has_pairs, boosted("Boosted trees on contrasts", 0.1, 31, 0.25, forms=(*eased, "contrasts"))),
        (has_tail, boosted("Boosted trees on the logarithm", 0.08, 31, 0.4, forms=("log",))),
        (True, table.forest()),
        (True, boosted("Shallow boosted trees", rate=0.1, leaves=5, columns=0.4, min_leaf=5)),
        (compares_rows, make("Nearest neighbours", "Neighbors", pairwise / 2, **neighbours)),
        (is_small and compares_rows and n_classes <= 30, make("Smooth SVM", "SVM", pairwise, C=1.0)),
        (is_small and few_classes, make("Penalised logistic regression", "Logistic", 10 * pass_, C=0.05)),
        (is_small and n_classes > 0, make("Naive Bayes", "NaiveBayes", pass_, forms=None)),
        (is_small and n_classes > 0, make("Linear discriminant", "Gaussian", pass_, covariance="shared")),
        (is_small and few_classes, make("Perceptron", "Perceptron", 10 * pass_, max_iter=20)),
        (is_small and n_classes > 0, make("AdaBoost", "AdaBoost", 50 * pass_, n_estimators=100)),
        (is_small, make("Bagged trees", "Bagging", 200 * pass_, n_estimators=25)),
        (
            is_small and compares_rows and width * max(1, n_classes) <= 30,
            make("Local linear", "Local", 1_000 * pass_),
        ),
    ]
    variations = [
        (n_rows >= 50, net("Plain neural network", (128, 128), 0.5, embeddings=False, dropout=0.1)),
        (n_rows > _SMALL_TABLE, boosted("Deep boosted trees", 0.08, 127, 0.4, forms=eased)),
        (n_rows <= _SMALL_TABLE, boosted("Slow boosted trees", 0.04, 12, 0.15, rows=0.6, min_leaf=3)),
    ]
    rounds = (first_look, families, variations)
    return [[candidate for suits, candidate in entries if suits] for entries in rounds]


class _Table:
    """Makes candidates whose settings, and nominal costs, suit the table's shape."""

    def __init__(self, training: Training) -> None:
        (self.n_rows, self.n_features), self.n_classes = training.values.shape, training.n_classes
        self.width = int(np.clip(training.n_levels, 1, MAX_LEVELS + 1).sum())
        self._levels: tuple[Form, ...] = ("many_levels",) if training.n_levels.max() >= MANY_LEVELS else ()

    def candidate(
        self, name: str, family: str, seconds: float, forms: tuple[Form, ...] | None = (), **settings: Any
    ) -> Candidate:
        """Categories of many levels are replaced by their statistics, unless `forms` is None."""
        learner = FAMILIES[family][0 if self.n_classes else -1]
        return Candidate(
            name, learner, settings, () if forms is None else (*forms, *self._levels), None, seconds
        )

    def tree(self, name: str, max_rows: int | None = None) -> Candidate:
        n_rows = max_rows or self.n_rows
        seconds, leaf = 3e-8 * n_rows * self.n_features, math.isqrt(n_rows) // 3 + 1
        tree = self.candidate(name, "Tree", seconds, None, min_samples_leaf=leaf, max_bins=255)
        return dataclasses.replace(tree, max_rows=max_rows)

    def forest(self) -> Candidate:
        rows_per_tree, n_trees = min(self.n_rows, 100_000), 60 if self.n_rows <= 5_000 else 30
        return self.candidate(
            "Forest",
            "Forest",
            n_trees * rows_per_tree * self.n_features * 8e-9,
            n_estimators=n_trees,  # The folds' forests end up as one.
            max_features="sqrt" if self.n_classes else 0.35,
            min_samples_leaf=1 + rows_per_tree // (2 * _FOREST_LEAVES),
            max_samples=None if rows_per_tree == self.n_rows else rows_per_tree / self.n_rows,
        )

    def boosted(
        self,
        name: str,
        rate: float,
        leaves: int,
        columns: float,
        rounds: int = 3_000,
        rows: float = 0.8,
        min_leaf: int = 10,
        forms: tuple[Form, ...] | None = (),
    ) -> Candidate:
        """It stops when the folds say so, and at the latest after `rounds`."""
        per_round = self.n_classes if self.n_classes > 2 else 1
        n_features = self.n_features + 24 * ("contrasts" in (forms or ()))
        rounds = max(10, min(rounds, _BOOSTED_LEAVES // (per_round * max(leaves, 31))))
        likely_rounds = min(rounds, 25 / rate * (self.n_rows / 5_000) ** 0.25)
        per_tree = self.n_rows * (8e-9 + 2e-10 * n_features * math.log2(leaves)) + 3e-7 * leaves * n_features
        return self.candidate(
            name,
            "BoostedTrees",
            likely_rounds * per_round * per_tree,
            forms,
            n_estimators=rounds,
            learning_rate=rate,
            max_leaf_nodes=leaves,
            min_samples_leaf=min(min_leaf, 1 + self.n_rows // 50),
            l2_regularization=1.0,
            max_features=min(1.0, max(columns, 2.01 / n_features)),
            subsample=rows,
        )

    def net(
        self, name: str, layers: tuple[int, ...], effort: float, forms: tuple[Form, ...] = (), **settings: Any
    ) -> Candidate:
        epochs = max(3, round(effort * min(100 * (10_000 / self.n_rows) ** 0.4, 300)))
        n_weights = np.dot((4 * self.n_features, *layers), (*layers, max(1, self.n_classes)))
        seconds = float(epochs * (self.n_rows + 500) * n_weights * 4e-11)
        settings |= {"hidden_layer_sizes": list(layers), "max_iter": epochs, "early_stopping": False}
        net = self.candidate(name, "Neural", seconds, forms, **settings)
        return dataclasses.replace(net, forms=forms) if settings.get("embeddings", True) else net


def _has_long_tail(target: np.ndarray[Any, Any]) -> bool:
    spread = target.std()
    return bool(
        target.min() >= 0 and spread > 0 and np.mean(((target - target.mean()) / spread) ** 3) > _LONG_TAIL
    )
