"""Putting a bound to the test: draw rows, learn, and count the failures."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.learners.parameters import real
from prudent.stats.intervals import Estimate, exact_interval
from prudent.theory.bounds import Bound, pac_bound, rectangle_bound
from prudent.theory.checks import as_count, generator, refuse_above, require
from prudent.theory.classes.base import Concept, Hypothesis, HypothesisClass, labels_from
from prudent.theory.classes.conjunctions import Conjunctions
from prudent.theory.classes.finite import as_class
from prudent.theory.classes.planes import HalfSpaces
from prudent.theory.classes.rectangles import Rectangles
from prudent.theory.reading import Point, Points, as_array, truth_of
from prudent.theory.risk import disagreements, read_distribution
from prudent.theory.words import at_most, counted

_POPULATION = 20_000
_MOST_ROWS = 200_000_000


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """How often a learner failed, beside how often the bound allows.

    Attributes:
        failure_rate: With its 95% interval.
        true_errors, training_errors: For each trial.
        unfitted: The trials in which the learner broke the bound's assumption, by making a training error.
    """

    bound: Bound
    failures: int
    failure_rate: Estimate
    true_errors: Floats
    training_errors: Floats
    unfitted: int

    def __repr__(self) -> str:
        rate, bound, errors = self.failure_rate, self.bound, self.true_errors
        trials = f"{counted(len(errors), 'trial')} of {counted(bound.rows, 'row')}"
        allowed = "any rate, so it is vacuous" if bound.is_vacuous else at_most(bound.delta)
        lines = [
            f"{counted(self.failures, 'failure')} in {trials}, with ε = {at_most(bound.epsilon)}.",
            f"  Observed rate: {rate.value:.3g} (95% interval {rate.low:.3g} to {rate.high:.3g})",
            f"  {bound.theorem} allows: {allowed}",
            f"  True error: {errors.mean():.3g} on average, {errors.max():.3g} at worst",
        ]
        if self.unfitted:
            lines.append(f"The bound does not apply: the learner left training errors in {self.unfitted:,}.")
        elif rate.low > bound.delta:
            lines.append(
                "That is more than the bound allows, so check its assumptions: the learner's hypotheses must "
                "be in the class, and so must the target unless the bound is agnostic."
            )
        return "\n".join(lines)


def simulate(
    hypotheses: Any,
    target: Hypothesis,
    distribution: Any,
    *,
    rows: int | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    learner: Any = None,
    agnostic: bool = False,
    noise: float = 0.0,
    trials: int = 1000,
    random_state: Any = 0,
) -> Simulation:
    """Solve the class's bound from two of `rows`, `epsilon` and `delta`, and count a learner's failures.

    `distribution` is a dict of probabilities, a list of equally likely points, or a function `(random, n)`
    that draws n points; 20,000 of them then stand for it. `learner` is a function `(points, labels)` that
    gives a hypothesis of the class, or an estimator. By default it takes a least wrong hypothesis. `noise`
    is the chance that a yes/no label is flipped, and needs the `agnostic` bound.

    >>> from prudent.theory import Intervals
    >>> run = simulate(Intervals(), lambda x: 20 <= x < 70, range(100), epsilon=0.1, delta=0.2, trials=200)
    >>> run.bound.rows, run.failure_rate.high < 0.2
    (47, True)
    """
    hypotheses, random, trials = as_class(hypotheses), generator(random_state), as_count("trials", trials)
    require(real(at_least=0, at_most=0.5), noise=noise)
    if noise and not agnostic:
        raise InputError("With noise, no hypothesis is always right. Give agnostic=True.")
    bound = _bound_for(hypotheses, learner, agnostic, rows=rows, epsilon=epsilon, delta=delta)
    refuse_above(_MOST_ROWS, trials * bound.rows, "rows", "Lower trials, or raise epsilon.")
    world = _World(hypotheses, target, distribution, noise, random)
    learn = _as_function(learner, hypotheses, agnostic)
    true_errors, training_errors = np.array([world.trial(learn, bound.rows) for _ in range(trials)]).T
    failures = int(np.sum(true_errors > bound.epsilon + agnostic * training_errors + 1e-12))
    unfitted = 0 if agnostic else int(np.count_nonzero(training_errors))
    return Simulation(
        bound, failures, exact_interval(failures, trials), true_errors, training_errors, unfitted
    )


class _World:
    """Points with their chances and true labels. Rows are drawn from these, so true errors are exact."""

    def __init__(
        self,
        hypotheses: HypothesisClass,
        target: Hypothesis,
        distribution: Any,
        noise: float,
        random: np.random.Generator,
    ) -> None:
        given = distribution(random, _POPULATION) if callable(distribution) else distribution
        self.points, self.chances = read_distribution(given, hypotheses.columns)
        self.labels = as_array(hypotheses.read_labels(labels_from(target, self.points).tolist()))
        if noise and not set(self.labels.tolist()) <= {0, 1}:
            raise InputError("Noise flips labels, so the target must give True and False, or 1 and 0.")
        self.noise, self.random, self._ends = noise, random, self.chances.cumsum()[:-1]
        is_numeric = isinstance(hypotheses, Rectangles | HalfSpaces) or (
            isinstance(hypotheses, Conjunctions) and hypotheses.columns is None
        )
        self._numbers = np.array(self.points) if is_numeric else None

    def trial(self, learn: Callable[[Points, list[Any]], Hypothesis], n_rows: int) -> tuple[float, float]:
        """The true error and the training error of what is learned from a new sample."""
        drawn = self._ends.searchsorted(self.random.random(n_rows), side="right")
        labels = self.labels[drawn]
        if self.noise:
            labels = labels != (self.random.random(n_rows) < self.noise)
        said = self._said_by(learn([self.points[place] for place in drawn.tolist()], labels.tolist()))
        wrong = float(self.chances[disagreements(said, self.labels)].sum())
        true_error = wrong * (1 - self.noise) + (1 - wrong) * self.noise
        return true_error, float(disagreements(said[drawn], labels).mean())

    def _said_by(self, hypothesis: Hypothesis) -> Array:
        if isinstance(hypothesis, Concept) and self._numbers is not None:
            return hypothesis.contains(self._numbers)
        return labels_from(hypothesis, self.points)


class _Fitted(Concept):
    """An estimator's prediction, as a hypothesis. Estimators refuse one class, so that needs none."""

    def __init__(self, estimator: Any, points: Points, labels: list[Any]) -> None:
        self._only_label = truth_of(labels[0])
        truths = [truth_of(label) for label in labels]
        self._model = copy.deepcopy(estimator).fit(_as_rows(points), truths) if len(set(truths)) > 1 else None

    def contains(self, points: Points | Array) -> Array:
        if self._model is None:
            return np.full(len(points), self._only_label)
        return np.asarray(self._model.predict(_as_rows(points)), bool)


def _as_rows(points: Points | Array) -> list[Point] | Array:
    if isinstance(points, np.ndarray):
        return points.reshape(len(points), -1)
    return [point if isinstance(point, tuple) else (point,) for point in points]


def _bound_for(hypotheses: HypothesisClass, learner: Any, agnostic: bool, **given: Any) -> Bound:
    if isinstance(hypotheses, Rectangles) and learner is None and not agnostic:
        return rectangle_bound(dimensions=hypotheses.dimensions, **given)
    return pac_bound(hypotheses=hypotheses, agnostic=agnostic, **given)


def _as_function(
    learner: Any, hypotheses: HypothesisClass, agnostic: bool
) -> Callable[[Points, list[Any]], Hypothesis]:
    def consistent(points: Points, labels: list[Any]) -> Hypothesis:
        if (hypothesis := hypotheses.consistent(points, labels)) is None:
            raise InputError(
                "The target is not in the class: no hypothesis fits a sample. Give agnostic=True."
            )
        return hypothesis

    if learner is None:
        return hypotheses.least_wrong if agnostic else consistent
    if hasattr(learner, "fit"):
        return lambda points, labels: _Fitted(learner, points, labels)
    if not callable(learner):
        raise InputError(
            f"learner must be a function of points and labels, or an estimator, not {learner!r}."
        )
    return learner  # type: ignore[no-any-return]
