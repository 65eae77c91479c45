"""Cross-validating one candidate, once."""

import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prudent.auto.search.adapted import Adapted
from prudent.auto.search.blend import softened
from prudent.auto.search.candidates import Candidate
from prudent.auto.search.crews import Crew
from prudent.auto.search.fits import Assignment, Examination, Fit, choose_stages, fit_fold, predict_fold
from prudent.auto.search.folds import Folds
from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline

_FIRST_FOLDS = 2


class Attempt(NamedTuple):
    """All that decides a run's result. It has `most_stages` if time cut it short."""

    candidate: Candidate
    repeat: int = 0
    most_stages: int | None = None


class Hopeless(Exception):
    """The first folds show that the rest are not worth fitting."""


@dataclass(frozen=True)
class Run:
    """An attempt that finished every fold.

    Attributes:
        predictions: For each scored row, by the fold model that did not learn from it.
        members: The models to keep. They are the fold models, unless one was fitted through the latest rows.
    """

    attempt: Attempt
    predictions: Floats
    fold_models: tuple[Adapted, ...]
    members: tuple[Adapted, ...]
    n_bytes: int
    seconds: float


@dataclass(frozen=True)
class Examiner:
    folds: Folds
    crew: Crew
    on_fit: Callable[[str], None]

    def run(
        self,
        attempt: Attempt,
        deadline: Deadline,
        allowance: float = math.inf,
        is_hopeless: Callable[[list[Fit]], bool] | None = None,
    ) -> Run:
        """Fits that come in stages stop when they have used about `allowance` seconds between them."""
        started, folds = deadline.clock(), self.folds.of(attempt.repeat)
        scored = [index for index, fold in enumerate(folds) if len(fold.held_out)]
        n_waves = math.ceil(len(scored) / self.crew.size) + 2 * (len(folds) - len(scored))
        n_first = max(_FIRST_FOLDS, self.crew.size) if is_hopeless else len(scored)
        fits = self._fit(attempt, scored[:n_first], deadline, allowance / n_waves)
        if later := scored[n_first:]:
            if is_hopeless and is_hopeless(fits[:_FIRST_FOLDS]):
                raise Hopeless
            fits += self._fit(_as_far_as(attempt, fits), later, deadline, allowance / n_waves)
        attempt = _as_far_as(attempt, fits)
        choices, overall = choose_stages([fit.up_to(attempt.most_stages) for fit in fits])
        members = models = tuple(fit.member(*choice) for fit, choice in zip(fits, choices, strict=True))
        predictions = self._out_of_fold(models, attempt.repeat, deadline)
        if len(scored) < len(folds):
            [last] = self._fit(
                attempt._replace(most_stages=overall[0] + 1), [len(scored)], deadline, math.inf
            )
            last.require_finished()
            members = (last.member(*overall),)
        return Run(attempt, predictions, models, members, _size_of(members), deadline.clock() - started)

    def _fit(self, attempt: Attempt, folds: list[int], deadline: Deadline, seconds: float) -> list[Fit]:
        candidate, repeat, most_stages = attempt
        n_threads = self.crew.threads_each(len(folds))
        tasks = [Assignment(candidate, repeat, fold, n_threads, most_stages, seconds) for fold in folds]
        return self.crew.run(fit_fold, tasks, deadline, lambda: self.on_fit(candidate.name))

    def _out_of_fold(self, models: tuple[Adapted, ...], repeat: int, deadline: Deadline) -> Floats:
        tasks = [Examination(model, repeat, fold) for fold, model in enumerate(models)]
        by_fold = np.concatenate(self.crew.run(predict_fold, tasks, deadline, lambda: None))
        return softened(by_fold[self.folds.order_of_held_out(repeat)], len(self.folds.groups))


def _as_far_as(attempt: Attempt, fits: list[Fit]) -> Attempt:
    """All folds keep only the stages that the slowest reached, so that a recipe can say where to stop."""
    limits = [len(fit.stages) for fit in fits if fit.ran_out_of_time]
    return attempt._replace(most_stages=min(limits)) if limits else attempt


def _size_of(members: tuple[Adapted, ...]) -> int:
    """The bytes of their arrays, and a little for the rest. Nothing is copied."""
    buffers: list[pickle.PickleBuffer] = []
    pickle.dumps(members, protocol=5, buffer_callback=buffers.append)
    return sum(memoryview(buffer).nbytes + 300 for buffer in buffers)
