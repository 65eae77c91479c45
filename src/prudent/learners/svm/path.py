"""All C from one kernel cache.

Each C is solved from zero, on the same kernel values, so it ends exactly where a fit of its own would.
Starting from the last solution would end elsewhere within the tolerance, and could change a prediction.
"""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.core.threads import thread_count
from prudent.learners.svm.machines import Machines
from prudent.learners.svm.probabilities import verdicts, winning_probabilities
from prudent.learners.training import Training


def all_margins(
    learners: Sequence[Any], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    """The kernel may be in float32 up to some C and in float64 above it. Each precision has its cache."""
    n_single = bisect.bisect(learners, False, key=lambda each: not each._space(training)[1].is_single)
    runs = [run for run in (learners[:n_single], learners[n_single:]) if run]
    for run in runs:
        run[0]._fit_each(run, training, deadline)
    return lambda values: [outputs for run in runs for outputs in _predict_each(run, values)]


def _predict_each(learners: Sequence[Any], values: Floats) -> list[Floats]:
    """The kernel between a row and a support vector is computed once for them all."""
    machines = _joined([learner.machines_ for learner in learners])
    decisions = np.hsplit(
        machines.answers(values, np.asarray, thread_count(learners[0].n_jobs)), len(learners)
    )
    if not hasattr(learners[0], "sigmoids_"):
        return decisions
    return [
        winning_probabilities(verdicts(own.copy(), each.present_, each.n_classes_, each.sigmoids_))
        for each, own in zip(learners, decisions, strict=True)
    ]


def _joined(parts: Sequence[Machines]) -> Machines:
    def all_of(name: str) -> Any:
        return np.concatenate([getattr(part, name) for part in parts])

    support, firsts = np.unique(all_of("support"), return_index=True)
    return replace(
        parts[0],
        support=support,
        values=all_of("values")[firsts],
        starts=np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)])),
        members=support.searchsorted(np.concatenate([part.support[part.members] for part in parts])),
        weights=all_of("weights"),
        intercepts=all_of("intercepts"),
        squared_norms=all_of("squared_norms"),
    )
