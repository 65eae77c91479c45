"""Cross-validating candidates on shared folds until the time runs out."""

import itertools
import math
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.auto.bag import predict_bagged
from prudent.auto.portfolio import Candidate
from prudent.auto.progress import Progress, Step
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.errors import InputError
from prudent.core.threads import one_blas_thread
from prudent.learners.base import Learner
from prudent.learners.tasks import fit_in_threads
from prudent.learners.training import Training
from prudent.stats.estimates import Truth, metrics_for
from prudent.stats.folds import deal_folds


@dataclass(frozen=True)
class Fold:
    """The rows to learn from, and the positions of those to be scored."""

    training: Training
    held_out: Ints
    seed: int


@dataclass(frozen=True)
class Trial:
    """A candidate that was scored on every fold."""

    name: str
    predictions: Floats  # For each row, by the model that did not learn from it.
    loss: float
    seconds: float


@dataclass
class Outcome:
    """The finished trials, and the fold models of the best. Other models are dropped, to save memory."""

    trials: list[Trial] = field(default_factory=list)
    refusals: dict[str, str] = field(default_factory=dict)  # Why a candidate could not learn this table.
    best: int = 0
    members: tuple[Learner, ...] = ()

    def add(self, trial: Trial, members: tuple[Learner, ...]) -> None:
        if not self.trials or trial.loss < self.trials[self.best].loss:
            self.best, self.members = len(self.trials), members
        self.trials.append(trial)


class Search:
    """Shared folds, and the means to try candidates on them."""

    def __init__(self, training: Training, truth: Truth, n_threads: int, rng: np.random.Generator) -> None:
        self._training, self._truth, self._n_threads = training, truth, n_threads
        self._folds = _make_folds(training, truth.groups, rng)

    def run(self, candidates: Sequence[Candidate], deadline: Deadline, progress: Progress) -> Outcome:
        """Try each candidate in turn. The first ignores the deadline, so that there is always a model."""
        outcome, started_fits, one_at_a_time = Outcome(), itertools.count(), threading.Lock()
        total_fits = len(candidates) * len(self._folds)

        def announce(name: str) -> None:
            with one_at_a_time:
                progress(Step("searching", name, next(started_fits), total_fits))

        for candidate in candidates:
            limit = Deadline(deadline.remaining() if outcome.trials else math.inf, deadline.clock)
            try:
                # A candidate is judged by its score, converged or not.
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), one_blas_thread():
                    outcome.add(*self._cross_validate(candidate, limit, announce))
            except OutOfTime:
                break  # A score on some of the folds can't be compared with one on all.
            except InputError as error:
                if not outcome.trials:
                    raise
                outcome.refusals[candidate.name] = str(error)
        return outcome

    def _cross_validate(
        self, candidate: Candidate, deadline: Deadline, announce: Callable[[str], None]
    ) -> tuple[Trial, tuple[Learner, ...]]:
        started = deadline.clock()
        n_rows = len(self._truth.target)
        predictions = np.empty((n_rows, max(self._truth.n_classes, 1)))

        def fit_and_predict(fold: Fold) -> Learner:
            deadline.check()
            announce(candidate.name)
            member = self._fit(candidate, fold, deadline)
            unseen = self._training.values[fold.held_out]
            predictions[fold.held_out] = predict_bagged([member], unseen, n_rows)
            return member

        members = fit_in_threads(fit_and_predict, self._folds, self._n_threads, deadline)
        if not np.isfinite(predictions).all():
            raise InputError("Its predictions overflowed.")
        loss = metrics_for(self._truth.n_classes)[0].score(predictions, self._truth)
        return Trial(candidate.name, predictions, loss, deadline.clock() - started), tuple(members)

    def _fit(self, candidate: Candidate, fold: Fold, deadline: Deadline) -> Learner:
        training = fold.training
        if candidate.max_rows is not None:
            shuffled = np.random.default_rng(fold.seed).permutation(len(training.target))
            training = training.take(np.sort(shuffled[: candidate.max_rows]))
        spare_threads = max(1, self._n_threads // len(self._folds))  # A fold per thread wastes least.
        return candidate.make(random_state=fold.seed, n_jobs=spare_threads).fit_rows(training, deadline)


def _make_folds(training: Training, groups: Ints, rng: np.random.Generator) -> list[Fold]:
    """Small tables get more folds, as each row held out costs them more. Even counts suit most CPUs."""
    n_rows = len(training.target)
    n_folds = min(8 if n_rows <= 5_000 else 6 if n_rows <= 15_000 else 4, int(groups.max()) + 1)
    strata = training.target if training.n_classes else np.zeros(n_rows)
    fold_of_row = deal_folds(groups, strata, n_folds, rng)
    return [
        Fold(training.take(np.flatnonzero(fold_of_row != fold)), np.flatnonzero(fold_of_row == fold), seed)
        for fold, seed in enumerate(rng.integers(2**31, size=n_folds).tolist())
    ]
