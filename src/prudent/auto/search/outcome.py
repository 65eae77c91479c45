"""What a search has found so far, and the model that it makes."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from prudent.auto.search.adapted import Adapted
from prudent.auto.search.blend import Blend
from prudent.auto.search.candidates import Candidate
from prudent.auto.search.fits import Assignment, choose_stages, fit_fold
from prudent.auto.search.folds import Folds
from prudent.auto.search.recipe import Recipe
from prudent.auto.search.trials import Run
from prudent.auto.search.weighing import Weigher
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.stats.estimates import Truth, metrics_for
from prudent.stats.folds import deal_folds

MOST_BYTES = 60_000_000  # Predicting one row walks through much of it.
_BLEND_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate's runs, one for each repeat of the folds, and their mean out-of-fold predictions."""

    runs: tuple[Run, ...]
    predictions: Floats
    loss: float

    @property
    def candidate(self) -> Candidate:
        return self.runs[0].attempt.candidate

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def seconds(self) -> float:
        return sum(run.seconds for run in self.runs)

    @property
    def n_bytes(self) -> int:
        return sum(run.n_bytes for run in self.runs)

    @property
    def members(self) -> list[Adapted]:
        return [member for run in self.runs for member in run.members]


class View(NamedTuple):
    """The blend of one fold's models. Both sets of positions are among all the training rows."""

    learned: Ints
    held_out: Ints
    predict: Callable[[Floats], Floats]


class Omission(NamedTuple):
    """Why a candidate has no score. One that is "unsuited" refused the table, with this message."""

    reason: Literal["time", "unpromising", "unsuited"]
    message: str = ""


@dataclass(frozen=True, eq=False)
class Outcome:
    """`truth`, and all predictions here, are for `folds.scored_rows`: with times, only the later rows."""

    folds: Folds
    truth: Truth
    trials: tuple[Trial, ...] = ()
    omitted: dict[str, Omission] = field(default_factory=dict)

    def with_runs(self, runs: Iterable[Run]) -> "Outcome":
        trials = {trial.name: trial for trial in self.trials}
        for run in runs:
            name = run.attempt.candidate.name
            trials[name] = self._trial((*trials[name].runs, run) if name in trials else (run,))
        return dataclasses.replace(self, trials=tuple(trials.values()))

    @property
    def recipe(self) -> Recipe:
        attempts = [run.attempt for trial in self.trials for run in trial.runs]
        return Recipe(self.folds.seed, self.folds.n_folds, attempts)

    @cached_property
    def weights(self) -> Floats:
        """Each trial's weight in the blend."""
        weights = np.zeros(len(self.trials))
        weights[self._affordable[0]] = self._affordable[1].blend.weights
        return weights

    @property
    def blended(self) -> list[Trial]:
        return [trial for trial, weight in zip(self.trials, self.weights, strict=True) if weight]

    @property
    def members(self) -> tuple[Adapted, ...]:
        return tuple(member for trial in self.blended for member in trial.members)

    @property
    def blend(self) -> Blend:
        return self._blend([len(trial.members) for trial in self.blended])

    @cached_property
    def predictions(self) -> Floats:
        """The blend's. Neither the models nor the weights behind a row's prediction have seen that row."""
        groups, rng = self.truth.groups, np.random.default_rng(self.folds.seed)
        return self._affordable[1].cross_fitted(deal_folds(groups, np.zeros(len(groups)), _BLEND_FOLDS, rng))

    @cached_property
    def fitted_loss(self) -> float:
        """The blend's loss on the rows that its weights were fitted to: quick, and a little flattered."""
        weigher = self._affordable[1]
        return self._loss(weigher.blended(weigher.blend.weights))

    @property
    def views(self) -> list[View]:
        blend, n_rows = self._blend([1] * len(self.blended)), len(self.folds.groups)
        by_fold = zip(*(trial.runs[0].fold_models for trial in self.blended), strict=True)
        return [
            View(fold.learned, fold.held_out, partial(blend.predict, models, n_training_rows=n_rows))
            for fold, models in zip(self.folds.of(0), by_fold, strict=False)
        ]

    def refit(self, trial: Trial, fold: int, max_rows: int, deadline: Deadline) -> tuple[Adapted, Ints]:
        """The trial's candidate, fitted to a sample of one view's `learned` rows; and that sample."""
        candidate = dataclasses.replace(trial.candidate, max_rows=max_rows)
        fit = fit_fold(
            self.folds, Assignment(candidate, 0, fold, 1, trial.runs[0].attempt.most_stages), deadline
        )
        fit.require_finished()
        return fit.member(*choose_stages([fit])[1]), self.folds.of(0)[fold].sample(max_rows)

    @cached_property
    def _affordable(self) -> tuple[list[int], Weigher]:
        """The trials that compete. While the model is too big, the least useful for its size leaves."""
        competing = list(range(len(self.trials)))
        while True:
            weigher = Weigher(
                [self.trials[index].predictions for index in competing], self.truth, self.folds.centres
            )
            weights = weigher.blend.weights
            sizes = np.array([self.trials[index].n_bytes for index in competing]) * (weights > 0)
            if sizes.sum() <= MOST_BYTES or len(competing) == 1:
                return competing, weigher
            del competing[int(np.argmax(sizes / (weights + 1e-9)))]

    def _blend(self, sizes: list[int]) -> Blend:
        """Each blended trial's weight, shared among this many of its models."""
        return Blend((self.weights[self.weights > 0] / sizes).repeat(sizes), self._affordable[1].blend.centre)

    def _trial(self, runs: tuple[Run, ...]) -> Trial:
        each = [run.predictions for run in runs]
        predictions = Blend(np.full(len(runs), 1 / len(runs))).combine(each) if runs[1:] else each[0]
        return Trial(runs, predictions, self._loss(predictions))

    def _loss(self, predictions: Floats) -> float:
        return metrics_for(self.truth.n_classes)[0].score(predictions, self.truth)
