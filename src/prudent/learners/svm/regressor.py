"""Support vector regression: the flattest function that keeps most rows within epsilon."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.threads import thread_count
from prudent.learners.base import Regressor
from prudent.learners.parameters import Rule, real
from prudent.learners.svm.base import SupportVectorLearner
from prudent.learners.svm.dual import Dual
from prudent.learners.svm.machines import check_machines
from prudent.learners.training import Training
from prudent.tables.moments import moments_of


@dataclass(kw_only=True, eq=False, repr=False)
class SVMRegressor(Regressor, SupportVectorLearner):
    """A support vector machine for quantities. The parameters are described in docs/svm.md.

    With `scale`, `C`, `epsilon` and `tol` are in standard deviations of the target.

    >>> svm = SVMRegressor(kernel="linear", epsilon=1, scale=False, C=10).fit([[0], [1], [2]], [0, 10, 20])
    >>> svm.coef_.round(3).tolist(), svm.intercept_.round(3).tolist(), svm.support_.tolist()
    ([[9.0]], [1.0], [0, 2])
    """

    epsilon: float = 0.1

    _parameter_rules: ClassVar[dict[str, Rule]] = SupportVectorLearner._parameter_rules | {
        "epsilon": real(at_least=0)
    }

    restriction_bias = "Linear functions in the kernel's space: with the RBF kernel, almost any."
    preference_bias = "The flattest function that keeps most rows within epsilon."

    def _fit_each(self, learners: Sequence[Self], training: Training, deadline: Deadline) -> None:
        centre, spread = _centre_and_spread(training)
        unit = spread if self.scale else 1.0
        design, similarity, matrix = self._space(training)
        fitter = self._fitter(training, deadline)
        gram = fitter.cached(similarity.gram(matrix), len(learners))
        for learner in learners:
            dual = Dual.of_quantities(
                (training.target - centre) / unit, learner._limits(training), self.epsilon
            )
            found = fitter.fit(dual, gram, np.arange(len(matrix)))
            in_user_units = found._replace(
                coefficients=found.coefficients * unit,
                intercept=found.intercept * unit + centre,
                squared_norm=found.squared_norm * unit**2,
            )
            learner._keep(training, design, similarity, [in_user_units])

    def _target_size(self, training: Training) -> float:
        return 1.0 if self.scale else _centre_and_spread(training)[1]

    def predict_rows(self, values: Floats) -> Floats:
        return self.machines_.answers(values, np.asarray, thread_count(self.n_jobs))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        check_machines(self.machines_, n_levels, 1)

    @property
    def dual_coef_(self) -> Floats:
        """One row: each support vector's alpha, positive if it lies above the tube, in the target's units."""
        return self._machines().weights[None].copy()

    @property
    def alphas_(self) -> Floats:
        """Each support vector's Lagrange multiplier."""
        return np.abs(self._machines().weights)

    @property
    def coef_(self) -> Floats:
        """With the linear kernel, w in the user's units: one row, by `terms_`."""
        return self._hyperplanes()[0]

    @property
    def intercept_(self) -> Floats:
        """One number, b."""
        return self._intercepts()

    @property
    def margin_(self) -> float:
        """2/‖w‖, in the kernel's space. The wider it is, the flatter the function."""
        return float(self._margins()[0])


def _centre_and_spread(training: Training) -> tuple[float, float]:
    """The target's median and standard deviation, unless a few wild values would make the tube swallow the
    rest. The spread is then the range of the middle 90%."""
    [deviation] = moments_of(training.target[:, None], training.weights).deviations
    ordered, tail = np.sort(training.target), len(training.target) // 20
    middle = ordered[-1 - tail] - ordered[tail]
    return float(ordered[len(ordered) // 2]), float(min(deviation, middle or deviation) or 1)
