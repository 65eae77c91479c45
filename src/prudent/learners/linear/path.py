"""All ridge penalties from one factorisation, and all of logistic regression's from one matrix.

Along each eigenvector of the Gram matrix, the coefficient is the descent over (eigenvalue + alpha).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.learners.linear.least_squares import WIDEST_GRAM, LeastSquares
from prudent.learners.linear.logistic import LogisticClassifier
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.training import Training

_WORST_CONDITION = 1e8  # Beyond this, squaring the columns has cost too many digits.


def all_penalties(
    learners: Sequence[LinearRegressor], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    problem, model_with = learners[-1]._problem(training, deadline)
    spectrum = _Spectrum(problem) if 1 < len(problem.units) <= WIDEST_GRAM else None
    # A penalty too weak to steady the Gram matrix needs the care of a fit of its own.
    apart = [each for each in learners if not (spectrum and spectrum.is_accurate_for(each.alpha))]
    models = [each.fit_rows(training, deadline).model_ for each in apart]
    if spectrum and (rest := learners[len(apart) :]):
        lines = [model_with(spectrum.coefficients(each.alpha)) for each in rest]
        models.append(replace(lines[0], coefficients=np.vstack([line.coefficients for line in lines])))
    return lambda values: [scores[:, None] for model in models for scores in model.scores(values).T.copy()]


class _Spectrum:
    """The intercept has no penalty, so it is eliminated first: it follows from the other coefficients."""

    def __init__(self, problem: LeastSquares) -> None:
        gram, descent = problem.normal_equations()
        self._penalised = penalised = problem.units > 0
        self._units, total_weight = problem.units[penalised], gram.diagonal()[~penalised, None]
        self._means = gram[~penalised][:, penalised] / total_weight
        self._mean_target = descent[~penalised] / total_weight[:, 0]
        squares = gram[penalised][:, penalised]
        centred = squares - self._means.T @ (total_weight * self._means)
        self._size = float((squares.diagonal() / self._units**2).sum())
        self._values, self._vectors = np.linalg.eigh(centred / np.outer(self._units, self._units))
        self._descent = (descent[penalised] - descent[~penalised] @ self._means) / self._units @ self._vectors

    def is_accurate_for(self, alpha: float) -> bool:
        return bool(self._size < _WORST_CONDITION * (self._values[0] + alpha))

    def coefficients(self, alpha: float) -> Floats:
        found = np.empty(len(self._penalised))
        slopes = self._vectors @ (self._descent / (self._values + alpha)) / self._units
        found[self._penalised], found[~self._penalised] = slopes, self._mean_target - self._means @ slopes
        return found


def all_strengths(
    learners: Sequence[LogisticClassifier], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    """Every C from one matrix. Starting from the last C's fit is quicker, but moves a score's fifth digit."""
    shared = learners[0].matrix_of(training)
    for learner in learners:
        learner.fit_matrix(training, *shared, deadline)
    return lambda values: [learner.predict_rows(values) for learner in learners]
