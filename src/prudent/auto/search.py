"""Choosing what to cross-validate next, until the time runs out or nothing improves.

Candidates come in rounds, the cheapest first. A costly one is tried only if a cheaper relative showed
promise. Then the members of the blend are fitted again on new folds, for as long as that pays.
"""

import itertools
import math
import threading
from collections.abc import Sequence

import numpy as np

from prudent.auto.candidates import Candidate
from prudent.auto.crews import Crew, CrewLost
from prudent.auto.fits import Fit, total_losses, watched_rows
from prudent.auto.folds import Folds
from prudent.auto.outcome import MOST_BYTES, Omission, Outcome
from prudent.auto.progress import Progress, Step
from prudent.auto.trials import Attempt, Examiner, Hopeless, Run
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.errors import InputError
from prudent.learners.tasks import fit_in_threads
from prudent.stats.estimates import Truth

MOST_REPEATS = 5
_MOST_MEMBERS = 200  # Each takes about 0.04 ms to predict one row.
_LEAST_GAIN = 0.001  # Of the loss, for another repeat to follow.
_SOLVED = 0.01  # Log losses are compared with this added, as gains far below it are no use to anyone.
_PROMISING_WEIGHT, _PROMISING_LOSS, _HOPELESS_LOSS = 0.08, 1.03, 1.6
_WORTH_DROPPING = 0.02  # Of the nominal cost of all candidates. A cheaper one is simply finished.
_MOST_OF_TIME_LEFT = 0.6


class Search:
    def __init__(self, folds: Folds, truth: Truth, crew: Crew, progress: Progress) -> None:
        self._folds, self._progress, self._one_at_a_time = folds, progress, threading.Lock()
        self._examiner, self._outcome = Examiner(folds, crew, self._announce), Outcome(folds, truth)
        self._fits_begun, self._fits_planned = itertools.count(), 0
        self._side_by_side = max(1, crew.size // len(folds.of(0)))
        self._measured_and_nominal = np.zeros(2)
        self._costly = math.inf

    def run(self, rounds: Sequence[Sequence[Candidate]], deadline: Deadline) -> Outcome:
        """The very first candidate ignores the deadline, so that there is always a model."""
        (first, *quick), *later = rounds
        self._fits_planned = sum(map(len, rounds)) * len(self._folds.of(0))
        self._costly = _WORTH_DROPPING * sum(candidate.seconds for each in rounds for candidate in each)
        self._add([self._examiner.run(Attempt(first), Deadline(math.inf, deadline.clock))])
        for candidates in (quick, *later):
            self._try([Attempt(each) for each in candidates if self._is_due(each)], deadline)
        for repeat in range(1, MOST_REPEATS):
            if deadline.remaining() <= 0:
                break
            before, attempts = self._outcome.fitted_loss, self._worth_repeating(repeat)
            self._fits_planned += len(attempts) * len(self._folds.of(0))
            self._try(attempts, deadline)
            if self._ratio(self._outcome.fitted_loss, before) > 1 - _LEAST_GAIN:
                break
        return self._outcome

    def replay(self, attempts: Sequence[Attempt]) -> Outcome:
        """With no clock, and no choice."""
        self._fits_planned = len(attempts) * len(self._folds.of(0))
        deadline = Deadline()
        self._add(
            fit_in_threads(
                lambda each: self._examiner.run(each, deadline), attempts, self._side_by_side, deadline
            )
        )
        return self._outcome

    def _try(self, attempts: Sequence[Attempt], deadline: Deadline) -> None:
        runs = fit_in_threads(
            lambda each: self._attempt(each, deadline), attempts, self._side_by_side, deadline
        )
        self._add([run for run in runs if run])

    def _add(self, runs: Sequence[Run]) -> None:
        if runs:
            self._outcome = self._outcome.with_runs(runs)

    def _attempt(self, attempt: Attempt, deadline: Deadline) -> Run | None:
        candidate, time_left = attempt.candidate, deadline.remaining()
        try:
            if time_left <= self._expected_seconds(attempt):
                raise OutOfTime
            may_drop = attempt.repeat == 0 and candidate.seconds > self._costly
            allowance = min(
                max(_MOST_OF_TIME_LEFT * time_left, 1.5 * self._expected_seconds(attempt)), 0.85 * time_left
            )
            run = self._examiner.run(attempt, deadline, allowance, self._is_hopeless if may_drop else None)
        except OutOfTime:  # A score on some of the folds can't be compared with one on all.
            omission = Omission("time")
        except Hopeless:
            omission = Omission("unpromising")
        except CrewLost:
            raise
        except InputError as error:
            omission = Omission("unsuited", str(error))
        else:
            self._measured_and_nominal += run.seconds, candidate.seconds
            return run
        if attempt.repeat == 0:
            self._outcome.omitted[candidate.name] = omission
        return None

    def _expected_seconds(self, attempt: Attempt) -> float:
        """The nominal cost, at the pace of its own first run, or of its relative's, or else of all so far."""
        candidate = attempt.candidate
        measured, nominal = self._measured_and_nominal.tolist()
        for trial in self._outcome.trials:
            if trial.name == (candidate.name if attempt.repeat else candidate.after):
                measured, nominal = trial.runs[0].seconds, trial.candidate.seconds
        return float(candidate.seconds * measured / nominal) if nominal else 0.0

    def _is_due(self, candidate: Candidate) -> bool:
        outcome = self._outcome
        if candidate.after is None:
            return True
        if candidate.after in outcome.omitted:
            outcome.omitted[candidate.name] = outcome.omitted[candidate.after]
            return False
        position = [trial.name for trial in outcome.trials].index(candidate.after)
        excess = self._ratio(outcome.trials[position].loss, min(trial.loss for trial in outcome.trials))
        if (
            excess <= _PROMISING_LOSS
            or outcome.weights[position] >= _PROMISING_WEIGHT * outcome.weights.sum()
        ):
            return True
        outcome.omitted[candidate.name] = Omission("unpromising")
        return False

    def _is_hopeless(self, fits: list[Fit]) -> bool:
        """Whether the first folds lose far more than the best candidate of earlier rounds did on them."""
        folds, best = self._folds, min(self._outcome.trials, key=lambda trial: trial.loss)
        rows = np.concatenate([watched_rows(folds, 0, fold) for fold in range(len(fits))])
        to_beat = total_losses(best.predictions[folds.scored_rows.searchsorted(rows)], folds, rows)[0]
        means = (
            np.array([sum(fit.losses.min() for fit in fits), to_beat])
            / folds.training.row_weights()[rows].sum()
        )
        return self._ratio(*(means if folds.training.n_classes else np.sqrt(means))) > _HOPELESS_LOSS

    def _worth_repeating(self, repeat: int) -> list[Attempt]:
        """The heaviest members first, while the model stays small and quick."""
        outcome = self._outcome
        n_bytes, n_members = sum(trial.n_bytes for trial in outcome.blended), len(outcome.members)
        attempts = []
        for position in np.argsort(-outcome.weights, kind="stable").tolist():
            run = outcome.trials[position].runs[0]
            is_heavy = outcome.weights[position] >= _PROMISING_WEIGHT * outcome.weights.sum()
            if (
                is_heavy
                and n_bytes + run.n_bytes <= MOST_BYTES / 2
                and n_members + len(run.members) <= _MOST_MEMBERS
            ):
                n_bytes, n_members = n_bytes + run.n_bytes, n_members + len(run.members)
                attempts.append(run.attempt._replace(repeat=repeat))
        return attempts

    def _ratio(self, loss: float, other: float) -> float:
        floor = _SOLVED if self._folds.training.n_classes else 1e-300
        return (loss + floor) / (other + floor)

    def _announce(self, name: str) -> None:
        with self._one_at_a_time:
            self._progress(Step("searching", name, next(self._fits_begun), self._fits_planned))
