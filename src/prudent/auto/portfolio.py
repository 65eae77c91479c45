"""The candidates that `learn` tries: a few varied settings that are seldom bad, cheapest first."""

import math
from dataclasses import dataclass
from typing import Any

from prudent.learners.base import Learner
from prudent.learners.training import Training
from prudent.learners.trees.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from prudent.learners.trees.forest import ForestClassifier, ForestRegressor
from prudent.learners.trees.single import TreeClassifier, TreeRegressor

_QUICK_CELLS = 500_000  # The first candidate ignores the clock, so on a big table it sees this many cells.
_FOREST_LEAVES = 5_000  # About the most in one tree, which bounds the size of the model.
_BOOSTED_TREES = 2_000  # The most in one fold's model, over all classes.


@dataclass(frozen=True)
class Candidate:
    """A learner with its settings. With `max_rows`, it learns from a sample of each fold."""

    name: str
    learner: type[Learner]
    settings: dict[str, Any]
    max_rows: int | None = None


def portfolio(training: Training) -> list[Candidate]:
    """The candidates for a table of this shape."""
    n_rows, n_features = training.values.shape
    quick_rows = max(1_000, _QUICK_CELLS // n_features)
    candidates = [
        _tree(training, "Tree"),
        _boosted(training, "Quick boosted trees", rounds=100, rate=0.2, leaves=16, columns=1.0),
        _boosted(training, "Boosted trees", rounds=1_000, rate=0.06, leaves=31, columns=0.6),
        _forest(training, "Forest"),
        _boosted(training, "Shallow boosted trees", rounds=1_000, rate=0.1, leaves=5, columns=0.5),
    ]
    if n_rows > 2 * quick_rows:
        candidates.insert(0, _tree(training, f"Tree on {quick_rows:,} rows", quick_rows))
    if n_rows >= 5_000:
        candidates.append(_boosted(training, "Deep boosted trees", 500, rate=0.06, leaves=127, columns=0.6))
    return candidates


def _tree(training: Training, name: str, max_rows: int | None = None) -> Candidate:
    n_rows = max_rows or len(training.target)
    settings = {"min_samples_leaf": math.isqrt(n_rows) // 3 + 1, "max_bins": 255}
    return Candidate(name, TreeClassifier if training.n_classes else TreeRegressor, settings, max_rows)


def _forest(training: Training, name: str) -> Candidate:
    n_rows = len(training.target)
    rows_per_tree = min(n_rows, 100_000)
    settings = {
        "n_estimators": 100 if n_rows <= 2_000 else 40,  # The folds' forests end up as one.
        "max_features": "sqrt" if training.n_classes else 0.5,
        "min_samples_leaf": 1 + rows_per_tree // (2 * _FOREST_LEAVES),
        "max_samples": None if rows_per_tree == n_rows else rows_per_tree / n_rows,
    }
    return Candidate(name, ForestClassifier if training.n_classes else ForestRegressor, settings)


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
