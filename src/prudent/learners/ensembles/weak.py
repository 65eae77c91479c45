"""AdaBoost's weak learners. Each keeps a distribution over the rows, and learns a hypothesis from it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.learners.ensembles import rounds
from prudent.learners.members import Member, fit_member
from prudent.learners.training import Training
from prudent.learners.trees.depth_first import Rules, grow, seedlings
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import sum_of_leaves
from prudent.learners.trees.sample import sample_of
from prudent.tables.bins import Bins

_TIE = 1e-6


class Weak(ABC):
    def __init__(self, training: Training) -> None:
        self.distribution = rounds.first_distribution(training.relative_weights())

    @abstractmethod
    def learn(self, seed: int, deadline: Deadline) -> tuple[Any, Floats]:
        """A hypothesis, and for each row 1 if it is wrong there, else 0."""

    def reweigh(self, is_wrong: Floats, error: float, alpha: float) -> None:
        rounds.reweigh(self.distribution, is_wrong, error, alpha)


class WeakMembers(Weak):
    """Any classifier. Its weights add up to what the user's did, so that its penalties keep their meaning."""

    def __init__(self, estimator: Any, training: Training, n_threads: int) -> None:
        super().__init__(training)
        self._estimator, self._training, self._n_threads = estimator, training, n_threads
        self._total = training.row_weights().sum()

    def learn(self, seed: int, deadline: Deadline) -> tuple[Member, Floats]:
        given, weights = self._training, self.distribution * self._total
        rows = _Reweighted(
            given.values, given.n_levels, given.target, given.n_classes, weights, original=given
        )
        member = fit_member(self._estimator, rows, seed, deadline, self._n_threads)
        return member, (member.predict_rows(given.values).argmax(axis=1) != given.target).astype(np.float64)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Reweighted(Training):
    """The same rows under other weights, which bins don't depend on."""

    original: Training

    def bins(self, max_bins: int | None, n_threads: int) -> Bins:
        return self.original.bins(max_bins, n_threads)


class WeakTrees(Weak):
    """Our trees, straight from the grower, on rows that are binned once. A leaf holds its class's index."""

    def __init__(self, bins: Bins, rules: Rules, training: Training) -> None:
        super().__init__(training)
        self._bins, self._rules, self._training, self._sample = bins, rules, training, sample_of(training)
        self._ties = np.random.default_rng(0)

    def learn(self, seed: int, deadline: Deadline) -> tuple[Trees, Floats]:
        deadline.check()
        labels = self._training.target
        sample = self._sample._replace(weights=self.distribution * self._tie_breakers()[labels])
        tree = grow(self._bins, sample, self._rules, seedlings(np.array([seed]), 0, len(labels)))
        tree = replace(tree, values=tree.values.argmax(axis=1, keepdims=True).astype(np.float64))
        return tree, (sum_of_leaves(tree, self._training.values, 1, 1)[:, 0] != labels).astype(np.float64)

    def _tie_breakers(self) -> Floats:
        """For each class, a factor of nearly 1 on its weight.

        If ties always went one way, the rounds could go in a cycle that never tells two classes apart.
        """
        return self._ties.uniform(1 - _TIE, 1, self._training.n_classes)
