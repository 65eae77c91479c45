"""The perceptron: one threshold unit, or with more than two classes one for each class against the rest."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import spans, thread_count
from prudent.learners.base import seed_from
from prudent.learners.linear.base import LinearClassifier
from prudent.learners.linear.model import LARGEST, LinearModel
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule, one_of, real, whole
from prudent.learners.perceptrons.rules import Learned, delta_rule, perceptron_rule
from prudent.learners.sharpness import sharpness
from prudent.learners.tasks import fit_in_threads
from prudent.learners.training import Training
from prudent.tables.design import Design

_CELLS_PER_BLOCK = 1 << 15
_ADVICE = {
    "perceptron": "Perhaps no plane separates the classes: prudent.theory.linear_separability tells.",
    "delta": "Raise max_iter, and leave learning_rate and scale at their defaults.",
}


@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(LinearClassifier):
    """A threshold unit learned by the perceptron rule or the delta rule. See docs/perceptrons.md.

    >>> unit = Perceptron(scale=False, shuffle=False).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> unit.converged_, unit.coef_.tolist(), unit.threshold_.tolist()
    (True, [[3.0, 2.0]], [4.0])

    Attributes:
        converged_: Whether every unit separated its rows or, by the delta rule, reached the least error.
        loss_curve_: For each pass, the units' mistakes or their mean squared errors, added up.
        sharpness_: The factor that turns the units' sums into log odds.
    """

    rule: str = "perceptron"
    learning_rate: float | None = None
    max_iter: int = 1000
    tol: float = 1e-4
    average: bool = True
    shuffle: bool = True
    scale: bool = True
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "rule": one_of("perceptron", "delta"),
        "learning_rate": one_of(None) | real(above=0),
        "max_iter": whole(at_least=1),
        "tol": real(above=0),
        "average": BOOLEAN,
        "shuffle": BOOLEAN,
        "scale": BOOLEAN,
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    restriction_bias = "Half-spaces: a threshold on a weighted sum of the columns."
    preference_bias = "A separating plane reached by small corrections, or least squared error."

    @property
    def threshold_(self) -> Floats:
        """What each unit's weighted sum must reach."""
        return -self.intercept_

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        if self.shuffle and self.rule == "perceptron":
            random = np.random.default_rng(seed_from(self.random_state))
            training = training.take(random.permutation(len(training.target)))
        design = Design.learn(training.values, training.n_levels, training.weights, self.scale)
        matrix, centres = _matrix_of(design, training, self.scale)
        is_present = np.bincount(training.target, minlength=training.n_classes) > 0
        present = np.flatnonzero(is_present)
        with_units = present[1:] if len(present) == 2 else present
        learned = self._learn(
            matrix, np.where(training.target == with_units[:, None], 1.0, -1.0), training, deadline
        )

        weights = np.zeros((training.n_classes, matrix.shape[1]))
        weights[with_units] = learned.weights
        if not (np.abs(weights) < LARGEST).all():
            raise InputError(
                "The perceptron's weights grew too large: use scale=True, or a lower learning_rate."
            )
        self.sharpness_ = sharpness(
            lambda rows: (weights[present] @ matrix.T).take(rows, axis=1),
            len(present),
            present.searchsorted(training.target),
            training,
        )
        biases = np.where(is_present, weights[:, -1] - weights[:, :-1] @ centres, -LARGEST)
        self.model_ = LinearModel(design, np.insert(weights[:, :-1], design.n_numbers, biases, axis=1))
        self.converged_, self.loss_curve_ = learned.converged, learned.losses
        if not learned.converged:
            problem = f"The {self.rule} rule did not converge in {self.max_iter:,} passes."
            warnings.warn(f"{problem} {_ADVICE[self.rule]}", ConvergenceWarning, stacklevel=3)
        return self

    def _learn(self, matrix: Floats, targets: Floats, training: Training, deadline: Deadline) -> Learned:
        """`targets` has a row for each unit."""
        if self.rule == "delta":
            weights = training.relative_weights()
            return delta_rule(
                matrix,
                targets.T,
                weights / weights.sum(),
                self.learning_rate,
                self.max_iter,
                self.tol,
                deadline,
            )
        rates = (self.learning_rate or 1.0) * training.row_weights()

        def learn_unit(signs: Floats) -> Learned:
            return perceptron_rule(matrix, signs, rates, int(self.max_iter), self.average, deadline)

        units = fit_in_threads(learn_unit, targets, thread_count(self.n_jobs), deadline)
        mistakes = np.zeros(max(len(unit.losses) for unit in units))
        for unit in units:
            mistakes[: len(unit.losses)] += unit.losses
        return Learned(
            np.array([unit.weights for unit in units]), mistakes, all(unit.converged for unit in units)
        )

    def predict_rows(self, values: Floats) -> Floats:
        return replace(self.model_, coefficients=self.sharpness_ * self.model_.coefficients).probabilities(
            values
        )

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        super().check_fit(n_levels, n_classes)
        if not 0 < self.sharpness_ <= LARGEST:
            raise InputError("The perceptron is damaged: its sums can't be turned into probabilities.")


def _matrix_of(design: Design, training: Training, centre: bool) -> tuple[Floats, Floats]:
    """The design matrix with a column of ones, and what was taken from each column.

    Centring once more removes what rounding left of a large mean. One changed mistake would change all.
    """
    matrix = np.empty((len(training.target), design.width + 1))
    for start, stop in spans(len(matrix), 1 + _CELLS_PER_BLOCK // matrix.shape[1]):
        matrix[start:stop, :-1] = design.transform(training.values[start:stop])
    matrix[:, -1] = 1
    centres, weights = np.zeros(design.width + 1), training.relative_weights()
    if centre:
        centres[: design.n_numbers] = weights @ matrix[:, : design.n_numbers] / weights.sum()
        matrix -= centres
    return matrix, centres[:-1]
