"""The estimators that choose a learner, and say how far to trust it."""

import dataclasses
import math
import warnings
from typing import Any, ClassVar, Self

import numpy as np

from prudent.auto.accountable import Accountable, WithIntervals
from prudent.auto.audit.checks import Checked, run_checks, seconds_for_checks
from prudent.auto.audit.quick import Bench
from prudent.auto.audit.suspects import audit, rare_classes
from prudent.auto.evidence.record import Evidence, findings_about, weigh
from prudent.auto.occasion import Occasion
from prudent.auto.progress import Step
from prudent.auto.reading import Roles, column_names
from prudent.auto.search.adapted import Adapted
from prudent.auto.search.blend import Blend, softened
from prudent.auto.search.folds import Folds
from prudent.auto.search.outcome import Outcome
from prudent.auto.search.portfolio import portfolio
from prudent.auto.search.recipe import Recipe
from prudent.auto.search.scheduling import Search
from prudent.auto.search.sizing import fold_count
from prudent.auto.structure import Structure
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.core.threads import one_blas_thread, thread_count
from prudent.decisions.grounds import Grounds, training_amounts
from prudent.learners.base import Classifier, Learner, Regressor, seed_from
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule, instance_of, one_of, real
from prudent.learners.training import Training
from prudent.stats.copies import group_copies
from prudent.stats.costs import as_costs
from prudent.tables.blanks import Blanks

_MANY_CLASSES = 100
_BLANKS_TO_LEARN_FROM = 5
_SEARCH_SHARE = 0.9  # Of the time left. The rest is for the estimates and the explanation.
_EVIDENCE_SHARE = 0.06  # Of the budget.


class AutoLearner(Accountable):
    """Cross-validates a portfolio of learners, and predicts with a blend of the best ones' fold models.

    Args:
        budget: The most seconds to spend, not counting a first run's compilation.
        keep: Columns to use even if they look like an ID or a copy of the target.
        store_rows: If False, learners that keep training rows, such as neighbours and SVMs, are not tried.
        recipe: Another model's `recipe_`. Then the same is fitted again, however long that takes.
        costs, reject_cost: What `decide` goes by, and what the cost per case is estimated for.

    Attributes:
        members_: The fold models of the candidates in `blend_`.
        recipe_: What was fitted, as plain data.
        call_: The arguments that `learn` was given. A model made by `fit` has none.
    """

    restriction_bias = "Blends of whatever the learners in its portfolio can represent."
    preference_bias = "The blend with the least loss under cross-validation."
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "budget": real(above=0),
        "keep": instance_of(str, list, tuple),
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
        "store_rows": BOOLEAN,
        "recipe": one_of(None) | instance_of(dict),
    }
    call_: dict[str, Any]
    blend_: Blend | None = None  # A file without one holds the fold models of one candidate, to be averaged.
    evidence_: Evidence

    def __init__(
        self,
        budget: float = 60,
        keep: Any = (),
        random_state: Any = 0,
        n_jobs: int | None = None,
        store_rows: bool = True,
        recipe: dict[str, Any] | None = None,
        costs: Any = None,
        reject_cost: float | None = None,
    ) -> None:
        self.budget = budget
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.store_rows = store_rows
        self.recipe = recipe
        self.costs = costs
        self.reject_cost = reject_cost

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Audit the columns, choose a learner and estimate its error."""
        return self._learn(Roles(X, y, sample_weight), Occasion())

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        structure = Structure(group_copies(training.values, training.target))
        self._search(training, structure, deadline.within(self.budget), Occasion())
        return self

    def predict_rows(self, values: Floats) -> Floats:
        if self.blend_ is None:
            mean = sum(member.predict_rows(values) for member in self.members_) / len(self.members_)
            return softened(np.asarray(mean), self.evidence_.n_rows, unseen_rows=1)
        return self.blend_.predict(self.members_, values, self.evidence_.n_rows, thread_count(self.n_jobs))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        members, evidence = getattr(self, "members_", ()), getattr(self, "evidence_", None)
        if not (
            isinstance(members, tuple)
            and members
            and all(
                isinstance(member, Learner | Adapted) and member._task == self._task for member in members
            )
            and (self.blend_ is None or (isinstance(self.blend_, Blend) and self.blend_.fits(len(members))))
            and isinstance(evidence, Evidence)
            and evidence.is_valid(n_levels, n_classes)
        ):
            raise InputError("The model is damaged: its members and its estimates don't fit together.")
        for member in members:
            member.check_fit(n_levels, n_classes)

    def _learn(self, roles: Roles, occasion: Occasion, **reading: Any) -> Self:
        with self._fitting():
            keep = [self.keep] if isinstance(self.keep, str) else self.keep
            training = self._prepare(roles.features, roles.target, roles.weights, keep=keep, **reading)
            training = self._audited(training, roles.time.names[0] if roles.time else None)
            structure = Structure.read(roles, training, self.schema_, reading.get("day_first"))
            costs = as_costs(self.costs, self.reject_cost)
            amounts = training_amounts(
                self, roles.whole or roles.features, training, costs, reading.get("decimal")
            )
            with occasion.ready():
                self.grounds_ = Grounds.learn(self, training, costs)
                deadline = occasion.stopwatch.until(self.budget if self.recipe is None else math.inf)
                findings, caveats = self._checked(training, structure, roles, deadline)
                self.findings_ += findings + self._search(training, structure, deadline, occasion, amounts)
                self.evidence_ = dataclasses.replace(self.evidence_, caveats=caveats)
        return self

    def _audited(self, training: Training, time: str | None) -> Training:
        _require_enough_rows(training)
        if not self.schema_.features:
            raise InputError(
                "No column is of use: each is one date, or an ID. To use an ID, pass keep (--keep)."
            )
        keep = column_names(self.keep, self.schema_.columns, "keep")
        self.schema_, training, findings = audit(self.schema_, training, keep, time)
        self.blanks_ = Blanks.learn(
            training.values, training.n_levels, _often_blank(training), training.weights
        )
        self.findings_ += findings
        if training.n_classes:
            self.findings_ += rare_classes(training.target, self.classes_[self.class_order_])
        return training

    def _checked(self, training: Training, structure: Structure, roles: Roles, deadline: Deadline) -> Checked:
        if self.recipe is None:
            deadline = deadline.within(seconds_for_checks(self.budget))
        rng = np.random.default_rng(seed_from(self.random_state))
        bench = Bench(training, self.schema_.features, structure.bonds, self.budget, rng, deadline)
        folds_are_random = roles.group is None and roles.time is None
        with one_blas_thread():
            return run_checks(bench, folds_are_random=folds_are_random, ignored=roles.ignored)

    def _search(
        self,
        training: Training,
        structure: Structure,
        deadline: Deadline,
        occasion: Occasion,
        amounts: Floats | None = None,
    ) -> list[Finding]:
        training = _with_mean_weight_of_one(training)
        # A candidate is judged by its score, converged or not.
        with warnings.catch_warnings(action="ignore"), one_blas_thread():
            outcome = self._outcome(training, structure, deadline, occasion)
            occasion.progress(Step("estimating", "Estimating the error"))
            self.members_, self.blend_ = outcome.members, outcome.blend
            self.recipe_ = outcome.recipe.written()
            allowance = _EVIDENCE_SHARE * self.budget if self.recipe is None else math.inf
            self.evidence_ = weigh(self, outcome, deadline, allowance)
        if amounts is not None:  # A member of another model has no columns, and decides nothing.
            rng, scored = np.random.default_rng(outcome.folds.seed), amounts[outcome.folds.scored_rows]
            self.grounds_ = self.grounds_.tested(self, outcome.predictions, outcome.truth, scored, rng)
        return list(findings_about(self.evidence_, outcome, structure))

    def _outcome(
        self, training: Training, structure: Structure, deadline: Deadline, occasion: Occasion
    ) -> Outcome:
        if self.recipe is None:  # JSON keeps whole numbers exact only up to 2**53.
            recipe = Recipe(seed_from(self.random_state) % 2**53, fold_count(training, self.budget), ())
        else:
            recipe = Recipe.read(self.recipe, self._task, self.store_rows)
        folds = Folds(training, structure.bonds, structure.times, recipe.n_folds, recipe.seed)
        truth = structure.truth(folds)
        with occasion.crew(folds, thread_count(self.n_jobs)) as crew:
            search = Search(folds, truth, crew, occasion.progress)
            if recipe.attempts:
                return search.replay(recipe.attempts)
            rounds = portfolio(training, self.budget, self.store_rows)
            return search.run(rounds, deadline.within(_SEARCH_SHARE * deadline.remaining()))


class AutoClassifier(AutoLearner, Classifier):
    """The classifier that `learn` returns. It is a scikit-learn estimator too; see `AutoLearner`.

    >>> model = AutoClassifier(budget=2).fit([[n % 10] for n in range(100)], [n % 10 > 4 for n in range(100)])
    >>> model.predict([[1], [8]]).tolist()
    [False, True]
    """


class AutoRegressor(AutoLearner, WithIntervals, Regressor):
    """The regressor that `learn` returns. It is a scikit-learn estimator too; see `AutoLearner`.

    >>> model = AutoRegressor(budget=2).fit({"heated": ["no", "yes"] * 50}, [500.0, 650.0] * 50)
    >>> model.predict({"heated": ["yes"]}).round(-1).tolist()
    [650.0]
    """


def _require_enough_rows(training: Training) -> None:
    n_rows, n_classes = len(training.target), training.n_classes
    if n_rows < 2:
        raise InputError("One row is too few: with 1 sample, nothing is left to test a model on.")
    if n_classes > max(_MANY_CLASSES, n_rows // 2):
        raise InputError(
            f"The target has {n_classes:,} classes in {n_rows:,} rows, so few of them can be learned. "
            "Merge them into fewer classes, or choose another target."
        )


def _often_blank(training: Training) -> Array:
    """A blank or two can't show what a blank means, so later ones are treated as if training had none."""
    n_blanks = np.count_nonzero(np.isnan(training.values), axis=0)
    return np.asarray(n_blanks >= min(_BLANKS_TO_LEARN_FROM, len(training.target) / 50))


def _with_mean_weight_of_one(training: Training) -> Training:
    """So that the portfolio's penalties mean the same whatever the weights' units."""
    if training.weights is None:
        return training
    weights = training.relative_weights()
    return dataclasses.replace(training, weights=weights / weights.mean())
