"""All sizes from one ensemble: members are seeded by their place, so a smaller one is the start of it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.core.threads import thread_count
from prudent.learners.ensembles.adaboost import AdaBoostClassifier, _votes_to_probabilities
from prudent.learners.training import Training
from prudent.learners.trees.path import running_sums


def all_means(
    learners: Sequence[Any], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    """For forests and bagging."""
    largest, sizes = learners[-1].fit_rows(training, deadline), [each.n_estimators for each in learners]

    def predict(values: Floats) -> list[Floats]:
        sums = _sums_of_first(largest, sizes, values, max(1, training.n_classes))
        return [total / size for total, size in zip(sums, sizes, strict=True)]

    return predict


def all_votes(
    learners: Sequence[AdaBoostClassifier], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    largest = learners[-1].fit_rows(training, deadline)
    sizes = [min(each.n_estimators, len(largest.alphas_)) for each in learners]  # It may have stopped early.

    def predict(values: Floats) -> list[Floats]:
        ballots = list(_sums_of_first(largest, sizes, values, training.n_classes))
        for votes in ballots:
            _votes_to_probabilities(votes)
        return ballots

    return predict


def _sums_of_first(ensemble: Any, sizes: Sequence[int], values: Floats, n_outputs: int) -> Iterator[Floats]:
    sums = np.zeros((len(values), n_outputs))
    if ensemble.trees_ is not None:
        yield from running_sums(ensemble.trees_, sizes, values, sums, thread_count(ensemble.n_jobs))
        return
    for start, stop in pairwise([0, *sizes]):
        for index in range(start, stop):
            sums += ensemble._predict_by_member(index, values)
        yield sums.copy()
