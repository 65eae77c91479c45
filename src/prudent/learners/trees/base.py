"""What the tree learners' estimators share."""

import math
from typing import ClassVar

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.core.threads import thread_count
from prudent.learners.base import Learner
from prudent.learners.parameters import N_JOBS, RANDOM_STATE, Rule, one_of, real, whole
from prudent.learners.training import Training
from prudent.learners.trees.checks import check_trees
from prudent.learners.trees.criteria import ENTROPY, GAIN_RATIO, MAX_ROWS, SQUARES
from prudent.learners.trees.depth_first import Rules
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import sum_of_leaves
from prudent.tables.bins import Bins

UNLIMITED = 1 << 31
CLASS_CRITERIA = {"gini": SQUARES, "entropy": ENTROPY, "log_loss": ENTROPY, "gain_ratio": GAIN_RATIO}
NUMBER_CRITERIA = {"squared_error": SQUARES}
COUNT_OR_SHARE = whole(at_least=1) | real(above=0, at_most=1)


class TreeLearner(Learner):
    """A learner whose model is `trees_`."""

    max_depth: int | None
    min_samples_leaf: float
    max_features: float | str | None
    max_bins: int | None
    n_jobs: int | None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "max_depth": one_of(None) | whole(at_least=1),
        "min_samples_leaf": whole(at_least=1) | real(above=0, below=1),
        "max_features": one_of(None, "sqrt", "log2") | COUNT_OR_SHARE,
        "max_bins": one_of(None) | whole(at_least=2),
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    def _bins(self, training: Training) -> Bins:
        if len(training.target) > MAX_ROWS:
            raise InputError(f"Trees learn from at most {MAX_ROWS:,} rows, not {len(training.target):,}.")
        return training.bins(self.max_bins, thread_count(self.n_jobs))

    def _depth_limit(self) -> int:
        return int(min(self.max_depth or UNLIMITED, UNLIMITED))

    def _features_per_split(self, n_features: int) -> int:
        match self.max_features:
            case None:
                wanted = n_features
            case str(function):
                wanted = int({"sqrt": math.sqrt, "log2": math.log2}[function](max(1, n_features)))
            case number:
                wanted = int(number if is_count(number) else number * n_features)
        return max(1, min(wanted, n_features))


class DepthFirstLearner(TreeLearner):
    """One tree, or the mean of several."""

    criterion: str
    min_samples_split: float
    trees_: Trees

    _parameter_rules: ClassVar[dict[str, Rule]] = TreeLearner._parameter_rules | {
        "min_samples_split": whole(at_least=2) | real(above=0, at_most=1),
    }

    def predict_rows(self, values: Floats) -> Floats:
        trees = self.trees_
        sums = sum_of_leaves(trees, values, trees.values.shape[1], thread_count(self.n_jobs))
        return sums if len(trees) == 1 else np.divide(sums, len(trees), out=sums)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        check_trees(self.trees_, n_levels, max(1, n_classes))

    def _rules(self, training: Training, *, multiway: bool = False, n_draws: int = 0) -> Rules:
        n_rows, n_features = training.values.shape
        min_leaf, per_split = rows_in(self.min_samples_leaf, n_rows), self._features_per_split(n_features)
        return Rules(
            criterion=(CLASS_CRITERIA | NUMBER_CRITERIA)[self.criterion],
            multiway=bool(multiway),
            max_depth=self._depth_limit(),
            min_samples_split=max(rows_in(self.min_samples_split, n_rows), 2 * min_leaf),
            min_samples_leaf=min_leaf,
            max_features=per_split,
            # In a forest, shuffling also spreads ties between features over the trees.
            shuffle_features=per_split < n_features or n_draws > 0,
            n_draws=n_draws,
        )


def is_count(number: float) -> bool:
    """As in scikit-learn, an integer is a count and a float is a share."""
    return isinstance(number, int | np.integer)


def rows_in(count_or_share: float, n_rows: int) -> int:
    return (
        int(min(count_or_share, UNLIMITED))
        if is_count(count_or_share)
        else math.ceil(count_or_share * n_rows)
    )
