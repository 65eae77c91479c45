"""The user's own model g(x|θ), fitted by minimising a loss over θ."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from prudent.core.arrays import Array, Floats
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import require_same_length, score_of, seed_from
from prudent.learners.parameters import RANDOM_STATE, Rule, check_parameters, one_of, real, whole
from prudent.stats import losses
from prudent.stats.optimizers.minimize import METHODS, central_differences, steps_of, unconverged
from prudent.stats.optimizers.randomized import SEARCHES, Space
from prudent.stats.optimizers.steps import Step, follow
from prudent.tables.target import Target, read_target

_OF_CLASSES = {"log_loss": losses.surprise, "error": losses.mistakes}
_LOSSES = {"squared_error": losses.squared_error, "absolute_error": losses.absolute_error} | _OF_CLASSES
_FUNCTION = Rule(callable, "a function")
_STEPS_PER_ROUND = 20
_WEAKEST = 1e-7  # Directions with less effect than this share of the strongest are lost in the differences.


@dataclass(eq=False, repr=False)
class ParametricModel(BaseEstimator):  # type: ignore[misc]
    """Fits `theta_` in your own `function(X, theta)`. It is a scikit-learn estimator; see docs/optimizers.md.

    >>> def decay(X, theta):
    ...     return theta[0] * theta[1] ** X[:, 0]
    >>> model = ParametricModel(decay, start=[1, 1]).fit([[0], [1], [2], [3]], [80, 40, 20, 10])
    >>> model.theta_.round(4).tolist()
    [80.0, 0.5]
    """

    function: Callable[[Any, Floats], Any]
    start: Any
    _: KW_ONLY
    loss: str | Callable[[Floats, Floats], Any] = "squared_error"
    solver: str = "lbfgs"
    max_iter: int = 1000
    learning_rate: float = 0.01
    random_state: Any = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "function": _FUNCTION,
        "start": Rule(lambda start: np.ndim(start) == 1 and len(start) > 0, "a list of numbers"),
        "loss": one_of(*_LOSSES) | _FUNCTION,
        "solver": one_of(*METHODS),
        "max_iter": whole(at_least=1),
        "learning_rate": real(above=0),
        "random_state": RANDOM_STATE,
    }

    restriction_bias = "The functions that your formula gives as its parameters vary."
    preference_bias = "The least loss that the optimiser reaches from the starting values."

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the `theta_` of least loss, from `start`.

        >>> model = ParametricModel(lambda X, theta: theta[0] * X[:, 0], start=[1]).fit([[1], [2]], [3, 6])
        >>> model.theta_.round(3).tolist()
        [3.0]
        """
        check_parameters(self, self._parameter_rules)
        if self.loss == "error" and self.solver not in SEARCHES:
            raise InputError(f"The loss 'error' has no gradient. Use the solver {' or '.join(SEARCHES)}.")
        target = read_target(y, "classification" if self._has_classes() else "regression", sample_weight)
        problem, start = _Problem(self, _given(X), target), np.array(self.start, dtype=np.float64)
        problem.check(start)
        with np.errstate(all="ignore"):  # A trial of θ may overflow. It is then simply not taken.
            minimum = follow(self._steps(problem, start), self.max_iter, Deadline())
        self.theta_, self.training_loss_, self.converged_ = minimum.point, minimum.values, minimum.converged
        self.n_iter_, self.findings_ = minimum.n_iter, list(target.findings)
        if target.classes is not None:
            self.classes_ = target.classes
        if not self.converged_:
            warnings.warn(
                unconverged(self.solver, self.n_iter_, self.max_iter), ConvergenceWarning, stacklevel=2
            )
        return self

    def _has_classes(self) -> bool:
        return isinstance(self.loss, str) and self.loss in _OF_CLASSES

    @available_if(_has_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`.

        >>> coin = ParametricModel(lambda X, theta: np.full(len(X), theta[0]), start=[0.5], loss="log_loss")
        >>> coin.fit([[0]] * 4, ["heads", "tails", "tails", "tails"]).predict_proba([[0]]).round(2).tolist()
        [[0.25, 0.75]]
        """
        check_is_fitted(self)
        return _outputs(self.function, _given(X), self.theta_, len(self.classes_))

    def predict(self, X: Any) -> Array:
        """For each row, the function's value, or the most probable class.

        >>> model = ParametricModel(lambda X, theta: theta[0] * X[:, 0], start=[1]).fit([[1], [2]], [3, 6])
        >>> model.predict([[10]]).round(2).tolist()
        [30.0]
        """
        check_is_fitted(self)
        if self._has_classes():
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        return _outputs(self.function, _given(X), self.theta_, 0)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, or R², on the rows that have a target.

        >>> model = ParametricModel(lambda X, theta: theta[0] * X[:, 0], start=[1]).fit([[1], [2]], [3, 6])
        >>> round(model.score([[3], [4]], [9, 12]), 3)
        1.0
        """
        if self._has_classes():
            return score_of(self.predict_proba(X).argmax(axis=1), y, self.classes_, sample_weight)
        return score_of(self.predict(X), y, None, sample_weight)

    def _steps(self, problem: "_Problem", theta: Floats) -> Iterator[Step]:
        """The parts of θ come in any units, and may do nearly the same thing. So the optimiser moves along
        axes that each change the outputs equally. L-BFGS gets new axes every few steps, until none help."""
        random, is_lbfgs = np.random.default_rng(seed_from(self.random_state)), self.solver == "lbfgs"
        while True:
            origin, before, axes = theta, problem.loss(theta), problem.axes(theta)
            unit = abs(before) or 1.0
            space = Space(problem.along(axes, origin, unit), random)
            tol = 1e-9 if is_lbfgs else 1e-5
            steps = steps_of(
                self.solver, space, np.zeros(len(theta)), None, self.max_iter, tol, self.learning_rate
            )
            for count, (move, value, converged) in enumerate(steps, 1):
                theta = origin + axes @ move
                has_settled = converged and (not is_lbfgs or before - value * unit <= 1e-12 * unit)
                yield Step(theta, value * unit, has_settled)
                if is_lbfgs and (converged or count == _STEPS_PER_ROUND):
                    break
            else:
                return

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._has_classes():
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.target_tags.required = True
        return tags


class _Problem:
    """A model's loss on the rows that have a target, as a function of θ."""

    def __init__(self, model: ParametricModel, X: Any, target: Target) -> None:
        require_same_length(_n_rows(X), target.n_rows)
        self._function, self._loss, self._X, self._weights = model.function, model.loss, X, target.weights
        self._rows = np.arange(_n_rows(X)) if target.rows is None else target.rows
        self._n_classes = 0 if target.classes is None else len(target.classes)
        self._target: Array = (
            target.values if target.class_order is None else target.class_order[target.values]
        )

    def outputs(self, theta: Floats) -> Floats:
        return _outputs(self._function, self._X, theta, self._n_classes)[self._rows]

    def loss(self, theta: Floats) -> float:
        """Infinite where the function gives no numbers, or no probabilities."""
        outputs = self.outputs(theta)
        if not self._is_valid(outputs).all():
            return math.inf
        if callable(self._loss):
            by_row = self._loss(outputs[:, 0], self._target)
        else:
            by_row = _LOSSES[self._loss](outputs, self._target)
        if np.shape(by_row) != self._target.shape:
            raise InputError("loss(predicted, y) must give one number for each row.")
        return float(np.average(by_row, weights=self._weights))

    def along(self, axes: Floats, origin: Floats, unit: float) -> Callable[[Floats], float]:
        return lambda move: self.loss(origin + axes @ move) / unit

    def axes(self, theta: Floats) -> Floats:
        """As columns, moves of θ that each shift the outputs by about their present error, independently."""
        sizes = np.where(theta, np.abs(theta), 1.0)
        effects = central_differences(lambda move: self.outputs(theta + sizes * move).ravel(), 0 * theta)
        effects = np.nan_to_num(effects, posinf=0, neginf=0)
        strengths = np.sqrt(np.mean(effects**2, axis=1))
        if not strengths.any():  # A step function, say.
            return np.diag(sizes)
        error = 0.5 if self._n_classes else np.sqrt(np.mean((self.outputs(theta)[:, 0] - self._target) ** 2))
        # A part that has no effect yet, like the rate of a term whose size is 0, keeps the size that it has.
        strengths = np.where(strengths, strengths, error or 1)
        effects /= strengths[:, None]
        squares, directions = np.linalg.eigh(effects @ effects.T / effects.shape[1])
        squares = np.where(squares > _WEAKEST**2 * squares.max(), squares, 1)
        return np.asarray((sizes / strengths)[:, None] * directions * error / np.sqrt(squares))

    def check(self, start: Floats) -> None:
        if not (is_valid := self._is_valid(self.outputs(start))).all():
            wanted = "probabilities that sum to 1" if self._n_classes else "a finite number"
            raise InputError(
                f"At the start, the function must give {wanted} for row {self._rows[is_valid.argmin()] + 1}."
            )
        if not math.isfinite(self.loss(start)):
            raise InputError("At the start, the loss is not finite.")

    def _is_valid(self, outputs: Floats) -> Array:
        if self._n_classes:
            return np.asarray((outputs >= 0).all(axis=1) & (np.abs(outputs.sum(axis=1) - 1) < 1e-6))
        return np.asarray(np.isfinite(outputs[:, 0]))


def _given(X: Any) -> Any:
    """A frame or an array goes to the function as it is."""
    return np.asarray(X) if isinstance(X, list | tuple | range) else X


def _n_rows(X: Any) -> int:
    """A dict holds columns."""
    return len(next(iter(X.values()), ()) if isinstance(X, dict) else X)


def _outputs(function: Callable[[Any, Floats], Any], X: Any, theta: Floats, n_classes: int) -> Floats:
    """One column of numbers, or one for each class. Of two classes, the function may give just the second."""
    given = np.asarray(function(X, theta.copy()), dtype=np.float64)
    outputs = given[:, None] if given.ndim == 1 else given
    if n_classes == 2 and outputs.shape[1:] == (1,):
        outputs = np.hstack([1 - outputs, outputs])
    if outputs.shape != (_n_rows(X), n_classes or 1):
        wanted = f"{n_classes} probabilities" if n_classes else "one number"
        raise InputError(
            f"The function must give {wanted} for each of {_n_rows(X):,} rows, not shape {given.shape}."
        )
    return outputs
