"""Logistic regression, for two classes or more."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.learners.linear.base import LinearClassifier
from prudent.learners.linear.matrix import Matrix
from prudent.learners.linear.model import LARGEST, LinearModel
from prudent.learners.linear.newton import Logistic
from prudent.learners.parameters import BOOLEAN, Rule, one_of, real, whole
from prudent.learners.training import Training
from prudent.tables.design import Design


@dataclass(eq=False, repr=False)
class LogisticClassifier(LinearClassifier):
    """Logistic regression with a ridge penalty. The parameters are described in docs/linear.md.

    >>> model = LogisticClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0], [10]]).tolist()
    ['low', 'high']
    """

    C: float = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    scale: bool = True
    tol: float = 1e-5
    max_iter: int = 100

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "C": real(above=0) | one_of(math.inf),
        "fit_intercept": BOOLEAN,
        "scale": BOOLEAN,
        "tol": real(above=0),
        "max_iter": whole(at_least=1),
    }

    restriction_bias = "Log odds that are linear in the columns, so flat boundaries."
    preference_bias = "Small coefficients that make the training labels likely."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        return self.fit_matrix(training, *self.matrix_of(training), deadline)

    def matrix_of(self, training: Training) -> tuple[Design, Matrix]:
        design = self._design(training, centre=self.fit_intercept)
        return design, Matrix.of(design, training.values, intercept=self.fit_intercept)

    def fit_matrix(self, training: Training, design: Design, matrix: Matrix, deadline: Deadline) -> Self:
        weights, constant = training.row_weights(), design.n_numbers
        totals = np.bincount(training.target, weights, training.n_classes)
        present = np.flatnonzero(totals)
        scored = present[1:] if len(present) == 2 else present
        coefficients = np.zeros((training.n_classes, matrix.width))
        coefficients[totals == 0, constant] = -LARGEST
        if self.fit_intercept:
            logs = np.log(totals[present])
            coefficients[present, constant] = logs - (logs[0] if len(present) == 2 else logs.mean())
        losses: list[float] = []
        if len(present) > 1:
            target = training.target if totals.all() else present.searchsorted(training.target)
            problem = Logistic(
                matrix, target, len(present), weights, self._units(design) ** 2 / self.C, deadline
            )
            coefficients[scored], losses, converged = problem.solve(
                coefficients[scored], self.tol, self.max_iter
            )
            self._warn_unless(
                converged, "lower C: where a plane separates the classes, only C limits the fit"
            )
        self.model_, self.loss_curve_ = LinearModel(design, coefficients), np.array(losses) / totals.sum()
        return self

    def predict_rows(self, values: Floats) -> Floats:
        return self.model_.probabilities(values)
