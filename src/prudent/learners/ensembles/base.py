"""What bagging and AdaBoost share: the members are any estimator's, or trees held in one flat block."""

from dataclasses import replace
from functools import reduce
from typing import Any, TypeGuard

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, spans, thread_count
from prudent.learners.base import Learner
from prudent.learners.members import Member, check_members
from prudent.learners.parameters import check_parameters
from prudent.learners.training import Training
from prudent.learners.trees.checks import check_trees
from prudent.learners.trees.depth_first import Rules
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import sum_of_leaves
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.tables.bins import Bins

_ROWS_PER_TASK = 8192


class Ensemble(Learner):
    """A sum over members.

    Attributes:
        trees_: The members, if they are our unpruned trees; else None.
        members_: The members, if they are anything else; else empty.
    """

    n_jobs: int | None
    trees_: Trees | None
    members_: tuple[Member, ...]

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        if self.trees_ is None:
            check_members(self.members_, n_levels, n_classes)
        elif self.members_ != ():
            raise InputError("The model is damaged: it has two sets of members.")
        else:
            check_trees(self.trees_, n_levels, max(1, n_classes))

    def _n_members(self) -> int:
        return len(self.members_ if self.trees_ is None else self.trees_)

    def _sum_of_members(self, values: Floats) -> Floats:
        n_threads = thread_count(self.n_jobs)
        if self.trees_ is not None:
            return sum_of_leaves(self.trees_, values, self.trees_.values.shape[1], n_threads)

        def sum_over(span: tuple[int, int]) -> Floats:
            rows = np.ascontiguousarray(values[slice(*span)])
            return reduce(
                np.add, (self._predict_by_member(index, rows) for index in range(len(self.members_)))
            )

        return np.concatenate(map_in_threads(sum_over, spans(max(1, len(values)), _ROWS_PER_TASK), n_threads))

    def _predict_by_member(self, index: int, values: Floats) -> Floats:
        """One member's term in the sum."""
        if self.trees_ is None:
            return self.members_[index].predict_rows(values)
        tree = self.trees_.part(index, index + 1)
        return sum_of_leaves(tree, values, tree.values.shape[1], thread_count(self.n_jobs))


def is_plain_tree(estimator: Any) -> TypeGuard[TreeClassifier | TreeRegressor]:
    """Whether the grower alone makes it. A subclass may fit in a way of its own."""
    return type(estimator) in (TreeClassifier, TreeRegressor) and not (estimator.prune or estimator.ccp_alpha)


def bins_and_rules(
    tree: TreeClassifier | TreeRegressor, training: Training, n_threads: int, n_draws: int = 0
) -> tuple[Bins, Rules]:
    """What the grower needs to make many such trees."""
    tree = replace(tree, n_jobs=n_threads)
    check_parameters(tree, tree._parameter_rules)
    return tree._bins(training), tree._rules(training, multiway=tree.multiway, n_draws=n_draws)
