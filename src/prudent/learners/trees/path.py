"""All prunings from one tree, and all numbers of rounds from one run of boosting."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.core.threads import thread_count
from prudent.learners.training import Training
from prudent.learners.trees.boosted import _BoostedTrees
from prudent.learners.trees.gradients import predictions_from
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import add_leaves
from prudent.learners.trees.pruning import Pruner
from prudent.learners.trees.single import _Tree


def all_prunings(
    learners: Sequence[_Tree], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    whole = replace(learners[0], ccp_alpha=0.0).fit_rows(training, deadline)
    pruner = Pruner(whole.trees_, training, np.arange(len(training.target)), whole._rules(training).criterion)
    for learner in learners:
        deadline.check()
        learner.trees_ = pruner.by_price(float(learner.ccp_alpha)) if learner.ccp_alpha else whole.trees_
    return lambda values: [learner.predict_rows(values) for learner in learners]


def all_rounds(
    learners: Sequence[_BoostedTrees], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    longest = learners[-1].fit_rows(training, deadline)
    sizes = [learner.n_estimators * len(longest.baseline_) for learner in learners]

    def predict(values: Floats) -> list[Floats]:
        start = longest._starting_scores(len(values))
        scores = running_sums(longest.trees_, sizes, values, start, thread_count(longest.n_jobs))
        return [predictions_from(each, training.n_classes) for each in scores]

    return predict


def running_sums(
    trees: Trees, sizes: Iterable[int], values: Floats, sums: Floats, n_threads: int
) -> Iterator[Floats]:
    """For each size, a copy of `sums` once the leaves of that many trees have been added to it."""
    for start, stop in pairwise([0, *sizes]):
        if start < stop:
            add_leaves(trees.part(start, stop), values, sums, n_threads)
        yield sums.copy()
