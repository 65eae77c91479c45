"""Choosing what to cross-validate next, until the time runs out or nothing improves.

Candidates come in rounds, the cheapest first. A costly one is tried only if a cheaper relative showed
promise. Then the members of the blend are fitted again on new folds, for as long as that pays.
"""

import itertools
import math
import threading
from collections.abc import Sequence
from functools import partial

from prudent.auto.progress import Progress, Step
from prudent.auto.search.candidates import Candidate
from prudent.auto.search.crews import Crew, CrewLost
from prudent.auto.search.folds import Folds
from prudent.auto.search.outcome import Omission, Outcome
from prudent.auto.search.promise import is_hopeless, ratio, shows_promise, worth_repeating
from prudent.auto.search.trials import Attempt, Examiner, Hopeless, Run
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.errors import InputError
from prudent.learners.tasks import fit_in_threads
from prudent.stats.estimates import Truth

_MOST_REPEATS = 5
_LEAST_GAIN = 0.001  # Of the loss, for another repeat to follow.
_SOLVED = 1.01  # As a ratio to a loss of zero.
_MOST_OF_TIME_LEFT, _NEARLY_ALL = 0.6, 0.85  # For the fits, so that their rows can still be predicted.
_WORTH_STARTING = 0.3  # Of the expected time, for a learner that can stop at any stage.
_WORTH_DROPPING = 0.02  # Of the nominal cost of all candidates. A cheaper one is simply finished.


class Search:
    """One search. `outcome` is what it has found so far."""

    def __init__(self, folds: Folds, truth: Truth, crew: Crew, progress: Progress) -> None:
        self.outcome, self._examiner = Outcome(folds, truth), Examiner(folds, crew, self._announce)
        self._progress, self._one_at_a_time = progress, threading.Lock()
        self._fits_begun, self._fits_planned, self._fits_each = itertools.count(), 0, len(folds.of(0))
        self._side_by_side = max(1, crew.size // self._fits_each)
        self._costly, self._measured, self._nominal = math.inf, 0.0, 0.0

    def run(self, rounds: Sequence[Sequence[Candidate]], deadline: Deadline) -> Outcome:
        """The very first candidate ignores the deadline, so that there is always a model."""
        (first, *quick), *later = rounds
        self._fits_planned = sum(map(len, rounds)) * self._fits_each
        self._costly = _WORTH_DROPPING * sum(candidate.seconds for each in rounds for candidate in each)
        # Quick fits are mostly overhead, so until a costly one has run, the pace is taken as ordinary.
        self._nominal = self._costly
        self._measured = self._costly * math.ceil(self._fits_each / self._examiner.crew.size)
        self._add([self._examiner.run(Attempt(first), Deadline(math.inf, deadline.clock))])
        for candidates in (quick, *later):
            self._try([Attempt(each) for each in candidates if self._is_due(each, deadline)], deadline)
        for repeat in range(1, _MOST_REPEATS):
            if deadline.remaining() <= 0 or self._is_solved():
                break
            before, attempts = self.outcome.fitted_loss, worth_repeating(self.outcome, repeat)
            self._fits_planned += len(attempts) * self._fits_each
            self._try(attempts, deadline)
            if ratio(self.outcome, self.outcome.fitted_loss, before) > 1 - _LEAST_GAIN:
                break
        return self.outcome

    def replay(self, attempts: Sequence[Attempt]) -> Outcome:
        """With no clock, and no choice."""
        self._fits_planned, deadline = len(attempts) * self._fits_each, Deadline()
        run = partial(self._examiner.run, deadline=deadline)
        self._add(fit_in_threads(run, attempts, self._side_by_side, deadline))
        return self.outcome

    def _is_due(self, candidate: Candidate, deadline: Deadline) -> bool:
        if deadline.remaining() <= 0:
            omission = Omission("time")
        elif candidate.after in self.outcome.omitted:
            omission = self.outcome.omitted[candidate.after]
        elif self._is_solved() or (candidate.after and not shows_promise(self.outcome, candidate.after)):
            omission = Omission("unpromising")
        else:
            return True
        self.outcome.omitted[candidate.name] = omission
        return False

    def _is_solved(self) -> bool:
        return ratio(self.outcome, min(trial.loss for trial in self.outcome.trials), 0) < _SOLVED

    def _try(self, attempts: Sequence[Attempt], deadline: Deadline) -> None:
        runs = fit_in_threads(partial(self._attempt, deadline), attempts, self._side_by_side, deadline)
        self._add([run for run in runs if run])

    def _add(self, runs: Sequence[Run]) -> None:
        if runs:
            self.outcome = self.outcome.with_runs(runs)

    def _attempt(self, deadline: Deadline, attempt: Attempt) -> Run | None:
        candidate = attempt.candidate
        may_drop = attempt.repeat == 0 and candidate.seconds > self._costly
        try:
            allowance = self._allowance(attempt, deadline.remaining())
            judge = partial(is_hopeless, self.outcome) if may_drop else None
            run = self._examiner.run(attempt, deadline, allowance, judge)
        except OutOfTime:  # A score on some of the folds can't be compared with one on all.
            omission = Omission("time")
        except Hopeless:
            omission = Omission("unpromising")
        except CrewLost:
            raise
        except InputError as error:
            omission = Omission("unsuited", str(error))
        else:
            self._measured, self._nominal = self._measured + run.seconds, self._nominal + candidate.seconds
            return run
        if attempt.repeat == 0:
            self.outcome.omitted[candidate.name] = omission
        return None

    def _allowance(self, attempt: Attempt, time_left: float) -> float:
        """The seconds that its fits may take. It is not started if it can't get far enough."""
        expected = self._expected_seconds(attempt)
        may_be_cut = attempt.candidate.has_stages and attempt.repeat == 0
        if time_left <= expected * (_WORTH_STARTING if may_be_cut else 1 / _NEARLY_ALL):
            raise OutOfTime
        return min(max(_MOST_OF_TIME_LEFT * time_left, 1.5 * expected), _NEARLY_ALL * time_left)

    def _expected_seconds(self, attempt: Attempt) -> float:
        """The nominal cost, at the pace of its own first run, or of its relative's, or else of all so far."""
        candidate, measured, nominal = attempt.candidate, self._measured, self._nominal
        for trial in self.outcome.trials:
            if trial.name == (candidate.name if attempt.repeat else candidate.after):
                measured, nominal = trial.runs[0].seconds, trial.candidate.seconds
        return candidate.seconds * measured / nominal if nominal else 0.0

    def _announce(self, name: str) -> None:
        with self._one_at_a_time:
            self._progress(Step("searching", name, next(self._fits_begun), self._fits_planned))
