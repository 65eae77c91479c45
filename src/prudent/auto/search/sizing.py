"""Making candidates whose settings suit a table's shape, and whose cost suits the budget.

Costs here are nominal: they come from the shape alone, so the settings never depend on the machine.
"""

import dataclasses
import math
from typing import Any

import numpy as np

from prudent.auto.search.adapted import Form
from prudent.auto.search.candidates import FAMILIES, Candidate
from prudent.auto.search.derived import MANY_LEVELS, MOST_PAIRS
from prudent.learners.training import Training
from prudent.tables.design import MAX_LEVELS

_FOREST_LEAVES = 5_000  # About the most in one tree, which bounds the size of the model.
_BOOSTED_LEAVES = 900_000  # The most in a candidate's models, over all folds and classes.
_NOMINAL_CORES = 2
_FASTEST_RATE = 0.25
_FEWEST_EPOCHS = 4


def fold_count(training: Training, budget: float) -> int:
    """More folds leave each model more rows, and cost more. Even counts suit most processors."""
    n_rows, n_features = training.values.shape
    load = n_rows * (n_features + 20) * max(1, training.n_classes / 4) / budget
    return 10 if load <= 5_000 else 8 if load <= 20_000 else 6 if load <= 50_000 else 4


class Sizer:
    """A `share` is the part of the budget that a candidate is cut down to fit."""

    def __init__(self, training: Training, budget: float) -> None:
        (self.n_rows, self.n_features), self.n_classes = training.values.shape, training.n_classes
        self.width = int(np.clip(training.n_levels, 1, MAX_LEVELS + 1).sum())
        self._levels: tuple[Form, ...] = ("many_levels",) if training.n_levels.max() >= MANY_LEVELS else ()
        self._n_folds = fold_count(training, budget)
        self._seconds = budget * _NOMINAL_CORES / (self._n_folds - 1)

    def candidate(
        self, name: str, family: str, seconds: float, forms: tuple[Form, ...] | None = (), **settings: Any
    ) -> Candidate:
        """Categories of many levels are replaced by their statistics, unless `forms` is None."""
        learner = FAMILIES[family][0 if self.n_classes else -1]
        forms = () if forms is None else (*self._levels, *forms)
        return Candidate(name, learner, settings, forms, None, seconds)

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
        share: float,
        rate: float,
        leaves: int,
        columns: float,
        rows: float = 0.8,
        min_leaf: int = 10,
        penalty: float = 1.0,
        forms: tuple[Form, ...] | None = (),
    ) -> Candidate:
        """It stops when the folds say so. If that would take too long, it takes bigger steps, and fewer."""
        per_round = self.n_classes if self.n_classes > 2 else 1
        n_features = self.n_features + MOST_PAIRS * ("contrasts" in (forms or ()))
        per_tree = self.n_rows * (8e-9 + 2e-10 * n_features * math.log2(leaves)) + 3e-7 * leaves * n_features
        distance = 25 * (self.n_rows / 5_000) ** 0.25  # The rate times the rounds that are usually needed.
        affordable = share * self._seconds / (per_round * per_tree)
        most = min(
            4_000, _BOOSTED_LEAVES / (self._n_folds * per_round * max(leaves, 20)), 10 * distance / rate
        )
        rate = min(max(rate, distance / min(affordable, 2 * most)), max(rate, _FASTEST_RATE))
        rounds = max(10, round(min(most, 1.5 * affordable)))
        return self.candidate(
            name,
            "BoostedTrees",
            min(rounds, distance / rate) * per_round * per_tree,
            forms,
            n_estimators=rounds,
            learning_rate=round(rate, 3),
            max_leaf_nodes=leaves,
            min_samples_leaf=min(min_leaf, 1 + self.n_rows // 50),
            l2_regularization=penalty,
            max_features=min(1.0, max(columns, 2.01 / n_features)),
            subsample=rows,
        )

    def net(
        self,
        name: str,
        share: float,
        layers: tuple[int, ...],
        length: float = 1.0,
        forms: tuple[Form, ...] = (),
        **settings: Any,
    ) -> Candidate:
        """It gets `length` times the usual epochs, and embeds categories itself."""
        n_weights = int(np.dot((6 * self.n_features, *layers), (*layers, max(1, self.n_classes))))
        per_epoch = (self.n_rows + 500) * (n_weights + 1_000 * self.n_features) * 3e-11
        usual = length * min(100 * (10_000 / self.n_rows) ** 0.4, 200)
        epochs = max(_FEWEST_EPOCHS, round(min(usual, share * self._seconds / per_epoch)))
        settings |= {"hidden_layer_sizes": list(layers), "max_iter": epochs, "early_stopping": False}
        return dataclasses.replace(
            self.candidate(name, "Neural", epochs * per_epoch, **settings), forms=forms
        )
