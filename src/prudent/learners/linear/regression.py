"""Constant, linear and polynomial least squares, with a ridge or lasso penalty."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import Regressor
from prudent.learners.linear.base import LinearLearner
from prudent.learners.linear.lasso import lasso
from prudent.learners.linear.least_squares import LeastSquares, Rows
from prudent.learners.linear.matrix import Matrix
from prudent.learners.linear.model import MOST_TERMS, LinearModel
from prudent.learners.linear.terms import count_terms
from prudent.learners.parameters import BOOLEAN, Rule, one_of, real, whole
from prudent.learners.training import Training


@dataclass(eq=False, repr=False)
class LinearRegressor(Regressor, LinearLearner):
    """Least squares. The parameters are described in docs/linear.md.

    >>> line = LinearRegressor().fit([[1], [2], [3]], [12, 14, 16])
    >>> line.coef_.round(6).tolist(), round(line.intercept_, 6)
    ([2.0], 10.0)
    """

    alpha: float = 0.0
    _: KW_ONLY
    penalty: str = "ridge"
    degree: int = 1
    fit_intercept: bool = True
    scale: bool = True
    max_iter: int = 100_000

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "alpha": real(at_least=0),
        "penalty": one_of("ridge", "lasso"),
        "degree": whole(at_least=0, at_most=MOST_TERMS),
        "fit_intercept": BOOLEAN,
        "scale": BOOLEAN,
        "max_iter": whole(at_least=1),
    }

    restriction_bias = "Polynomials of the given degree: by default, lines and planes."
    preference_bias = "Least squared error; with a penalty, small (ridge) or few (lasso) terms."

    @property
    def coef_(self) -> Floats:
        """The coefficient of each of `terms_`, in the user's units."""
        return np.asarray(self._in_user_units()[0][0])

    @property
    def intercept_(self) -> float:
        return float(self._in_user_units()[1][0])

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        problem, model_with = self._problem(training, deadline)
        coefficients, self.n_iter_ = np.zeros(len(problem.units)), 1
        if self.degree:
            solve = lasso if self.penalty == "lasso" and self.alpha else LeastSquares.solve
            coefficients, converged = solve(problem, self.max_iter)
            self._warn_unless(converged, "raise alpha")
        self.model_ = model_with(coefficients)
        return self

    def _problem(
        self, training: Training, deadline: Deadline
    ) -> tuple[LeastSquares, Callable[[Floats], LinearModel]]:
        """What to solve, and how its solution becomes a model."""
        degree = max(1, int(self.degree))
        # Centring mixes the powers, which would change what an unscaled penalty falls on.
        penalises_plain_powers = degree > 1 and self.alpha > 0 and not self.scale
        design = self._design(training, centre=self.fit_intercept and not penalises_plain_powers)
        if (n_terms := count_terms(design.n_numbers, degree)) > MOST_TERMS and degree > 1:
            raise InputError(
                f"A polynomial of degree {degree} in {design.n_numbers:,} numbers has more than "
                f"{MOST_TERMS:,} terms. Lower the degree, or give fewer columns."
            )
        mean = float(np.average(training.target, weights=training.weights)) if self.fit_intercept else 0.0

        def rows_of(part: slice) -> Rows:
            matrix = Matrix.of(design, training.values, degree, self.fit_intercept, part)
            return matrix, training.target[part] - mean, training.row_weights(part)

        def model_with(coefficients: Floats) -> LinearModel:
            coefficients[n_terms - 1] = coefficients[n_terms - 1] + mean if self.fit_intercept else 0
            return LinearModel(design, coefficients[None], degree)

        units = self._units(design, degree)
        return LeastSquares(rows_of, len(training.target), self.alpha, units, deadline), model_with

    def predict_rows(self, values: Floats) -> Floats:
        return self.model_.scores(values)
