"""The estimators that choose a learner, and say how far to trust it."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from prudent.auto.audit import audit
from prudent.auto.bag import predict_bagged
from prudent.auto.evidence import Evidence, findings_about, weigh
from prudent.auto.portfolio import portfolio
from prudent.auto.progress import COMPILING, Progress, Step, silent
from prudent.auto.reading import column_names
from prudent.auto.search import Search
from prudent.auto.stopwatch import Stopwatch
from prudent.auto.verdict import verdict
from prudent.auto.warm_up import warm_up
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.core.kernels import when_compiling
from prudent.core.threads import thread_count
from prudent.learners.base import Classifier, Learner, Regressor, seed_from
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule, instance_of, real
from prudent.learners.training import Training
from prudent.stats.copies import group_copies
from prudent.stats.estimates import Truth
from prudent.stats.intervals import Estimate
from prudent.tables.blanks import Blanks

_MANY_CLASSES = 100
_SEARCH_SHARE = 0.95  # Of the time left. The rest is for the fold in hand, and for the estimates.


class AutoLearner(Learner):
    """Cross-validates a portfolio of learners, and predicts with the fold models of the best.

    Args:
        budget: The most seconds to spend, not counting a first run's compilation.
        keep: Columns to use even if they look like an ID or a copy of the target.
        store_rows: If False, learners that keep training rows, such as neighbours and SVMs, are not tried.

    Attributes:
        members_: The chosen candidate's model from each fold.
        call_: The arguments that `learn` was given. A model made by `fit` has none.
    """

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "budget": real(above=0),
        "keep": instance_of(str, list, tuple),
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
        "store_rows": BOOLEAN,
    }
    call_: dict[str, Any]

    def __init__(
        self,
        budget: float = 60,
        keep: Any = (),
        random_state: Any = 0,
        n_jobs: int | None = None,
        store_rows: bool = True,
    ) -> None:
        self.budget = budget
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.store_rows = store_rows

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Audit the columns, choose a learner and estimate its error."""
        return self._learn(X, y, sample_weight, Stopwatch(), silent)

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        self._search(training, Deadline(min(self.budget, deadline.remaining()), deadline.clock), silent)
        return self

    def predict_rows(self, values: Floats) -> Floats:
        return predict_bagged(self.members_, values, self.evidence_.n_rows)

    @property
    def estimates_(self) -> dict[str, Estimate]:
        """What to expect on new rows, by metric, each with `.value`, `.low` and `.high`."""
        return self.evidence_.assessment.estimates

    @property
    def verdict_(self) -> str:
        """Whether the model beats guessing, in plain words."""
        return verdict(self.evidence_.assessment)

    @property
    def leaderboard_(self) -> pl.DataFrame:
        """Each candidate's cross-validated scores. The winner's are flattered: quote `estimates_`."""
        lines = [vars(entry) | entry.scores for entry in self.evidence_.entries]
        figures = dict.fromkeys([*self.estimates_, "seconds"], pl.Float64)
        return pl.DataFrame(lines, {"model": pl.String, "status": pl.String, **figures})

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        members, evidence = getattr(self, "members_", ()), getattr(self, "evidence_", None)
        if not (
            isinstance(members, tuple)
            and members
            and all(isinstance(member, Learner) and member._task == self._task for member in members)
            and isinstance(evidence, Evidence)
            and evidence.is_valid(n_classes)
        ):
            raise InputError("The model is damaged: its members and its estimates don't fit together.")
        for member in members:
            member.check_fit(n_levels, n_classes)

    def _learn(
        self, X: Any, y: Any, sample_weight: Any, stopwatch: Stopwatch, progress: Progress, **reading: Any
    ) -> Self:
        with self._fitting():
            keep = [self.keep] if isinstance(self.keep, str) else self.keep
            training = self._audited(self._prepare(X, y, sample_weight, keep=keep, **reading))
            seconds_left = self.budget - stopwatch.elapsed()
            with when_compiling(lambda: progress(COMPILING)):
                warm_up()
            self.findings_ += self._search(training, Deadline(seconds_left, stopwatch.clock), progress)
        return self

    def _audited(self, training: Training) -> Training:
        _require_enough_rows(training)
        if not self.schema_.features:
            raise InputError(
                "No column is of use: each is one date, or an ID. To use an ID, pass keep (--keep)."
            )
        keep = column_names(self.keep, self.schema_.columns, "keep")
        self.schema_, training, findings = audit(self.schema_, training, keep)
        self.blanks_ = Blanks.learn(
            training.values, training.n_levels, self.schema_.has_blanks, training.weights
        )
        self.findings_ += findings
        return training

    def _search(self, training: Training, deadline: Deadline, progress: Progress) -> list[Finding]:
        rng = np.random.default_rng(seed_from(self.random_state))
        truth, candidates = _truth_of(training), portfolio(training, self.store_rows)
        search = Search(_with_mean_weight_of_one(training), truth, thread_count(self.n_jobs), rng)
        outcome = search.run(
            candidates, Deadline(_SEARCH_SHARE * deadline.remaining(), deadline.clock), progress
        )
        progress(Step("estimating", "Estimating the error"))
        self.members_, self.evidence_ = outcome.members, weigh(candidates, outcome, truth, rng)
        return list(findings_about(self.evidence_, outcome, truth))


class AutoClassifier(AutoLearner, Classifier):
    """The classifier that `learn` returns. It is a scikit-learn estimator too; see `AutoLearner`."""


class AutoRegressor(AutoLearner, Regressor):
    """The regressor that `learn` returns. It is a scikit-learn estimator too; see `AutoLearner`."""


def _require_enough_rows(training: Training) -> None:
    n_rows, n_classes = len(training.target), training.n_classes
    if n_rows < 2:
        raise InputError("One row is too few: with 1 sample, nothing is left to test a model on.")
    if n_classes > max(_MANY_CLASSES, n_rows // 2):
        raise InputError(
            f"The target has {n_classes:,} classes in {n_rows:,} rows, so few of them can be learned. "
            "Merge them into fewer classes, or choose another target."
        )


def _with_mean_weight_of_one(training: Training) -> Training:
    """So that the portfolio's penalties mean the same whatever the weights' units."""
    if training.weights is None:
        return training
    weights = training.relative_weights()
    return dataclasses.replace(training, weights=weights / weights.mean())


def _truth_of(training: Training) -> Truth:
    groups = group_copies(training.values, training.target)
    return Truth(training.target, training.n_classes, training.relative_weights(), groups)
