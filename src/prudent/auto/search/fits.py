"""The work on one fold. It may run on another machine, so it takes and gives only what can be pickled."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from prudent.auto.search.adapted import Adapted, Adapter, sharpened
from prudent.auto.search.blend import softened
from prudent.auto.search.candidates import Candidate
from prudent.auto.search.folds import Folds, Lesson
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.errors import InputError
from prudent.core.threads import spans
from prudent.learners.base import Learner
from prudent.stats import losses

SHARPNESSES = (1.0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.25, 1.6, 2.0, 3.0)
_WATCHED_CELLS = 40_000  # Rows times classes.
_FEW_WATCHED = 1_000
_ROWS_BETWEEN_CHECKS = 10_000
_LEAST_GAIN = 1e-3  # Of the best loss so far.
_NEGLIGIBLE = 1e-4  # Of the first stage's loss.

Choice: TypeAlias = tuple[int, float]  # A stage, and a sharpness.


class Fit(NamedTuple):
    """A fold's stages, and the total loss of each, at each sharpness, on rows that were held out."""

    adapter: Adapter
    stages: list[Callable[[], Learner]]
    losses: Floats
    ran_out_of_time: bool

    def member(self, stage: int, sharpness: float) -> Adapted:
        return Adapted(self.stages[min(stage, len(self.stages) - 1)](), self.adapter, sharpness)

    def up_to(self, n_stages: int | None) -> "Fit":
        return self._replace(stages=self.stages[:n_stages], losses=self.losses[:n_stages])

    def require_finished(self) -> None:
        if self.ran_out_of_time:
            raise OutOfTime


class Assignment(NamedTuple):
    """A candidate, on one fold of one repeat. A fit stops after `seconds`, with the stages that it has."""

    candidate: Candidate
    repeat: int
    fold: int
    n_threads: int
    most_stages: int | None = None
    seconds: float = np.inf


def fit_fold(folds: Folds, assignment: Assignment, deadline: Deadline) -> Fit:
    """Go from stage to stage until the loss on the held-out rows has stopped falling."""
    candidate, repeat, fold, n_threads, most_stages, seconds = assignment
    deadline.check()
    allowance = deadline.within(seconds)
    adapter, training = folds.prepared(Lesson(repeat, fold, candidate.forms, candidate.max_rows))
    rows = watched_rows(folds, repeat, fold)
    watched = adapter.features(folds.training.values[rows])
    learner = candidate.make(random_state=folds.of(repeat)[fold].seed, n_jobs=n_threads)
    stages, curve, ran_out_of_time = [], [], False
    try:
        with closing(cast(Any, learner.fit_in_stages(training, allowance, watched))) as fitting:
            for predictions, model in fitting:
                stages.append(model)
                curve.append(total_losses(adapter.answers(predictions, watched), folds, rows))
                if len(stages) == most_stages or _has_stalled(curve, len(rows)):
                    break
    except OutOfTime:
        if not stages:
            raise
        ran_out_of_time = True
    return Fit(adapter, stages, np.array(curve), ran_out_of_time)


class Examination(NamedTuple):
    member: Adapted
    repeat: int
    fold: int


def predict_fold(folds: Folds, examination: Examination, deadline: Deadline) -> Floats:
    member, repeat, fold = examination
    rows = folds.of(repeat)[fold].held_out
    predictions = np.empty((len(rows), max(1, folds.training.n_classes)))
    for start, stop in spans(len(rows), _ROWS_BETWEEN_CHECKS):
        deadline.check()
        predictions[start:stop] = member.predict_rows(folds.training.values[rows[start:stop]])
    if not np.isfinite(predictions).all():
        raise InputError("Its predictions overflowed.")
    return predictions


def watched_rows(folds: Folds, repeat: int, fold: int) -> Ints:
    held_out = folds.of(repeat)[fold].held_out
    return held_out[:: 1 + len(held_out) * max(1, folds.training.n_classes - 1) // _WATCHED_CELLS]


def total_losses(predictions: Floats, folds: Folds, rows: Ints) -> Floats:
    training = folds.training
    target, weights = training.target[rows], 1.0 if training.weights is None else training.weights[rows]
    if not training.n_classes:
        return np.array([np.sum(weights * losses.squared_error(predictions, target))])
    calibrated = (softened(sharpened(predictions, power), len(training.target)) for power in SHARPNESSES)
    return np.array([np.sum(weights * losses.surprise(each, target)) for each in calibrated])


def _has_stalled(curve: list[Floats], n_watched: int) -> bool:
    """Few rows give a noisy curve, so they get more patience. Without any, nothing stalls."""
    patience = 4 if n_watched < _FEW_WATCHED else 2
    if n_watched == 0 or len(curve) < patience + 10:
        return False
    best = np.min(curve, axis=1)
    return bool(best[-patience:].min() > best[:-patience].min() * (1 - _LEAST_GAIN) - _NEGLIGIBLE * best[0])


def choose_stages(fits: list[Fit]) -> tuple[list[Choice], Choice]:
    """For each fold, the stage and the sharpness that did best on the other folds; and the best on all.

    So a fold's own rows have no say in the model that is scored on them, unless it is the only fold.
    Sharpness stays at 1 unless choosing it in this way lowers the loss.
    """
    n_stages = max(len(fit.losses) for fit in fits)
    own = np.stack([np.pad(fit.losses, ((0, n_stages - len(fit.losses)), (0, 0)), "edge") for fit in fits])
    own = np.nan_to_num(own, nan=1e300, posinf=1e300)
    judges = [np.delete(own, fold, axis=0).sum(axis=0) for fold in range(len(fits))] if fits[1:] else [*own]

    def chosen_among(n_sharpnesses: int) -> tuple[float, list[Choice]]:
        by_stage = (losses[:, :n_sharpnesses] for losses in (*judges, own.sum(axis=0)))
        places = [divmod(int(losses.argmin()), n_sharpnesses) for losses in by_stage]
        loss = sum(losses[place] for losses, place in zip(own, places, strict=False))
        return loss, [(stage, SHARPNESSES[index]) for stage, index in places]

    *for_each, overall = min(chosen_among(1), chosen_among(own.shape[2]), key=lambda each: each[0])[1]
    return for_each, overall
