"""Whether the best candidate underfits or overfits, and whether more rows would help it."""

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np

from prudent.auto.evidence.pace import Predict
from prudent.auto.search.blend import softened
from prudent.auto.search.outcome import Outcome, Trial
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.errors import InputError
from prudent.selection.diagnosis import Diagnosis, diagnose
from prudent.stats.estimates import Truth, metrics_for

FEWEST_TO_HALVE = 16
_ROWS_SCORED = 1_000
_DIVISORS = (2, 4, 8, 16)
_GROWTH_OF_TIME = 0.8  # A fit's time goes about as this power of its rows.
_ABOUT_AS_GOOD = 1.1


class FitCheck:
    """Compares fold models on their own rows and on others, and with models fitted to fewer rows."""

    def __init__(
        self, outcome: Outcome, n_threads: int, deadline: Deadline, rng: np.random.Generator
    ) -> None:
        self._outcome, self._n_threads, self._deadline, self._rng = outcome, n_threads, deadline, rng
        self._training = training = outcome.folds.training
        self._truth = Truth(training.target, training.n_classes, training.row_weights(), outcome.folds.groups)
        self._metric = metrics_for(training.n_classes)[0]

    def diagnosis(self) -> Diagnosis:
        outcome, (trial, divisor) = self._outcome, self._subject()
        learned = outcome.folds.of(0)[0].sample(trial.candidate.max_rows)
        own = self._some(learned)
        training_loss = self._truth.take(own).mean(
            self._losses(own, trial.runs[0].fold_models[0].predict_rows)
        )
        loss = outcome.truth.mean(self._metric.row_losses(trial.predictions, outcome.truth))
        curve, standard_error = {len(learned): loss}, 0.0
        if rises := [*self._rises(trial, divisor)]:
            rows, by_row = (np.concatenate(part) for part in zip(*rises, strict=True))
            # From fewer than half, go along the usual curve, on which the avoidable loss falls as 1 / √rows.
            at_half, truth = by_row * (2**0.5 - 1) / (divisor**0.5 - 1), self._truth.take(rows)
            curve[len(learned) // 2], standard_error = (
                loss + truth.mean(at_half),
                truth.standard_error(at_half),
            )
        guessing_loss = outcome.truth.mean(self._metric.losses_of_guessing(outcome.truth))
        found = diagnose(training_loss, curve, guessing_loss, standard_error=standard_error)
        # Penalties and depths have been searched already.
        return dataclasses.replace(
            found, remedies=tuple(r for r in found.remedies if "rows" in r or "columns" in r)
        )

    def _subject(self) -> tuple[Trial, int]:
        """The best candidate, or one about as good, that can be fitted again in time; and to what part."""
        ranked = sorted(self._outcome.trials, key=lambda trial: trial.loss)
        rivals = [trial for trial in ranked if trial.loss <= _ABOUT_AS_GOOD * ranked[0].loss]
        plans = ((trial, divisor) for trial in rivals for divisor in _DIVISORS)
        return next((plan for plan in plans if self._has_time_for(*plan)), (ranked[0], _DIVISORS[-1]))

    def _has_time_for(self, trial: Trial, divisor: int) -> bool:
        run = trial.runs[0]
        seconds = run.seconds * min(self._n_threads / len(run.fold_models), 1) / divisor**_GROWTH_OF_TIME
        return bool(seconds < 0.8 * self._deadline.remaining())

    def _rises(self, trial: Trial, divisor: int) -> Iterator[tuple[Ints, Floats]]:
        """Fold by fold: held-out rows, and how much their losses rise when fewer rows are learned from."""
        n_scored, folds = 0, self._outcome.folds.of(0)
        with contextlib.suppress(OutOfTime, InputError):  # The rows may be too few for this learner.
            for index, model in enumerate(trial.runs[0].fold_models):
                n_rows = len(folds[index].sample(trial.candidate.max_rows)) // divisor
                if (
                    n_scored >= _ROWS_SCORED
                    or 2 * n_rows < FEWEST_TO_HALVE
                    or not self._has_time_for(trial, divisor)
                ):
                    return
                smaller = self._outcome.refit(trial, index, n_rows, self._deadline)[0]
                rows = self._some(folds[index].held_out)
                yield rows, self._losses(rows, smaller.predict_rows) - self._losses(rows, model.predict_rows)
                n_scored += len(rows)

    def _some(self, rows: Ints) -> Ints:
        return self._rng.choice(rows, min(len(rows), _ROWS_SCORED), replace=False)

    def _losses(self, rows: Ints, predict: Predict) -> Floats:
        predicted = softened(predict(self._training.values[rows]), len(self._truth.target))
        return self._metric.row_losses(predicted, self._truth.take(rows))
