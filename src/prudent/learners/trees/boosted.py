"""Gradient-boosted trees: a sum of small trees, each a Newton step on the loss so far."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import thread_count
from prudent.learners.base import Classifier, Regressor, Stage, seed_from, stage_ends
from prudent.learners.parameters import Rule, one_of, real, whole
from prudent.learners.training import Training
from prudent.learners.trees.base import UNLIMITED, TreeLearner, rows_in
from prudent.learners.trees.best_first import Rules
from prudent.learners.trees.booster import Booster
from prudent.learners.trees.checks import check_trees
from prudent.learners.trees.gradients import best_constant, mean_loss, predictions_from
from prudent.learners.trees.histograms import MAX_BINS
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import add_leaves

_AUTO_STOPPING_ABOVE_ROWS = 10_000
_GROWTH_PER_STAGE = 1.2
# Where the log loss is nearly flat a Newton step is enormous, so a leaf needs some curvature, and has a cap.
_MIN_HESSIAN = 1e-3
_MAX_LOG_ODDS_STEP = 10.0


@dataclass(kw_only=True, eq=False, repr=False)
class _BoostedTrees(TreeLearner):
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_leaf_nodes: int | None = 31
    max_depth: int | None = None
    min_samples_leaf: float = 20
    l1_regularization: float = 0.0
    l2_regularization: float | str = "auto"
    min_split_gain: float = 0.0
    subsample: float = 1.0
    max_features: float | str | None = 1.0
    max_bins: int = 255
    early_stopping: bool | str = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = TreeLearner._parameter_rules | {
        "n_estimators": whole(at_least=1),
        "learning_rate": real(above=0),
        "max_leaf_nodes": one_of(None) | whole(at_least=2),
        "l1_regularization": real(at_least=0),
        "l2_regularization": one_of("auto") | real(at_least=0),
        "min_split_gain": real(at_least=0),
        "subsample": real(above=0, at_most=1),
        "max_bins": whole(at_least=2, at_most=MAX_BINS),
        "early_stopping": one_of(True, False, "auto"),
        "validation_fraction": real(above=0, below=1),
        "n_iter_no_change": whole(at_least=1),
    }

    restriction_bias = "Sums of small trees: step functions, flat beyond the training range."
    preference_bias = "Strong effects of few columns first, then small corrections."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        seed = seed_from(self.random_state)
        training, validation = self._set_rows_aside(training, seed)
        booster = self._start(training, seed)
        with booster.with_helpers():
            if validation is None:
                return self._keep(booster.add_trees(self.n_estimators * len(self.baseline_), deadline))
            return self._keep(self._boost_while_improving(booster, validation, deadline))

    def fit_in_stages(self, training: Training, deadline: Deadline, watched: Floats) -> Iterator[Stage]:
        """Learns from all the rows: the caller does the stopping."""
        booster = self._start(training, seed_from(self.random_state))
        scores, parts = self._starting_scores(len(watched)), []
        with booster.with_helpers():
            for done, rounds in pairwise([0, *stage_ends(self.n_estimators, _GROWTH_PER_STAGE)]):
                parts.append(booster.add_trees((rounds - done) * len(self.baseline_), deadline))
                add_leaves(parts[-1], watched, scores, 1)
                predictions = predictions_from(scores.copy(), self.n_classes_)
                yield Stage(predictions, partial(self._made_of, tuple(parts)))

    def predict_rows(self, values: Floats) -> Floats:
        scores = self._starting_scores(len(values))
        add_leaves(self.trees_, values, scores, thread_count(self.n_jobs))
        return predictions_from(scores, self.n_classes_)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        check_trees(self.trees_, n_levels, 1)
        shape, baseline = (n_classes if n_classes > 2 else 1,), self.baseline_
        is_sound = isinstance(baseline, np.ndarray) and baseline.dtype == float and baseline.shape == shape
        if not (is_sound and np.isfinite(baseline).all() and self.n_classes_ == n_classes):
            raise InputError("The model's boosted trees are damaged: they don't fit its classes.")

    def _start(self, training: Training, seed: int) -> Booster:
        self.n_classes_, self.baseline_ = training.n_classes, best_constant(training)
        self.validation_loss_ = np.empty(0)
        rules, max_leaves = self._rules(training, seed), int(self.max_leaf_nodes or UNLIMITED)
        return Booster(
            training, self._bins(training), self.baseline_, rules, max_leaves, thread_count(self.n_jobs)
        )

    def _keep(self, trees: Trees) -> Self:
        self.trees_, self.n_iter_ = trees, len(trees) // len(self.baseline_)
        return self

    def _made_of(self, parts: Sequence[Trees]) -> Self:
        return copy.copy(self)._keep(Trees.joined(parts))

    def _starting_scores(self, n_rows: int) -> Floats:
        return self.baseline_[None].repeat(n_rows, axis=0)

    def _set_rows_aside(self, training: Training, seed: int) -> tuple[Training, Training | None]:
        is_large = len(training.target) > _AUTO_STOPPING_ABOVE_ROWS
        if is_large if self.early_stopping == "auto" else self.early_stopping:
            rows, held_out = training.hold_out(self.validation_fraction, seed)
            if len(held_out):
                return training.take(rows), training.take(held_out)
        return training, None

    def _boost_while_improving(self, booster: Booster, validation: Training, deadline: Deadline) -> Trees:
        """The rounds up to the one with the least loss on the validation rows."""
        scores = self._starting_scores(len(validation.target))
        rounds: list[Trees] = []
        losses: list[float] = []
        best = 0
        while len(rounds) < min(self.n_estimators, best + 1 + self.n_iter_no_change):
            rounds.append(booster.add_trees(len(self.baseline_), deadline))
            add_leaves(rounds[-1], validation.values, scores, 1)
            losses.append(mean_loss(scores, validation))
            best = len(losses) - 1 if losses[-1] < losses[best] else best
        self.validation_loss_ = np.array(losses)
        return Trees.joined(rounds[: best + 1])

    def _rules(self, training: Training, seed: int) -> Rules:
        typical_weight = 1.0 if training.weights is None else float(np.median(training.weights))
        return Rules(
            learning_rate=float(self.learning_rate),
            max_depth=self._depth_limit(),
            min_samples_leaf=rows_in(self.min_samples_leaf, len(training.target)),
            min_hessian=_MIN_HESSIAN * typical_weight,
            min_split_gain=float(self.min_split_gain),
            l1=float(self.l1_regularization),
            l2=typical_weight if self.l2_regularization == "auto" else float(self.l2_regularization),
            max_step=_MAX_LOG_ODDS_STEP if training.n_classes else math.inf,
            subsample=float(self.subsample),
            max_features=self._features_per_split(training.values.shape[1]),
            seed=seed,
        )


class BoostedTreesClassifier(Classifier, _BoostedTrees):
    """Boosted trees for two classes or more, on log loss. The parameters are described in docs/trees.md.

    >>> model = BoostedTreesClassifier().fit([[x] for x in range(100)], [x >= 50 for x in range(100)])
    >>> model.predict([[10], [90]]).tolist()
    [False, True]
    """


class BoostedTreesRegressor(Regressor, _BoostedTrees):
    """Boosted trees for quantities, on squared error. The parameters are described in docs/trees.md.

    >>> model = BoostedTreesRegressor().fit([[x] for x in range(100)], [10 * (x >= 50) for x in range(100)])
    >>> model.predict([[10], [90]]).round(2).tolist()
    [0.0, 10.0]
    """
