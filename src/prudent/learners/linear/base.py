"""What linear regression, logistic regression and the perceptron share."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Floats, Ints
from prudent.learners.base import Classifier, Learner
from prudent.learners.linear.model import LinearModel, check_model
from prudent.learners.linear.terms import products_of
from prudent.learners.training import Training
from prudent.tables.design import Design


class LinearLearner(Learner):
    """A learner whose fit is a `LinearModel`, with a column for every level of every category."""

    model_: LinearModel
    fit_intercept: bool
    scale: bool
    max_iter: int

    @property
    def terms_(self) -> list[str]:
        """What each entry of `coef_` multiplies, such as "age", "age^2", "age is blank" or "city = Oslo"."""
        features = self._fitted_schema().features
        return self.model_.names(features)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        check_model(self.model_, n_levels, n_classes)

    def _in_user_units(self) -> tuple[Floats, Floats]:
        features = self._fitted_schema().features
        return self.model_.in_user_units(features)

    def _design(self, training: Training, centre: bool) -> Design:
        """Numbers are scaled whatever `scale` says, for accuracy; it decides only what is penalised."""
        design = Design.learn(training.values, training.n_levels, training.weights, max_levels=None)
        if centre:
            return design
        means, _, factors = design.numbers
        sizes = np.hypot(means, np.divide(1, factors, out=np.zeros_like(factors), where=factors > 0))
        factors = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-300)
        return replace(design, numbers=np.array([means, 0 * means, factors]))

    def _units(self, design: Design, degree: int = 1) -> Floats:
        """What each coefficient is multiplied by before it is penalised. For the intercept, that is 0."""
        products, n_numbers = products_of(design.n_numbers, degree), design.n_numbers
        units = np.ones(design.width + len(products) + 1)
        if not self.scale:
            units[:n_numbers] = np.where(design.numbers[2] > 0, design.numbers[2], 1)
            for place, (first, second) in enumerate(products.tolist(), n_numbers):
                units[place] = units[first] * units[second]
        units[n_numbers + len(products)] = not self.fit_intercept
        return units

    def _warn_unless(self, converged: bool, remedy: str) -> None:
        if not converged:
            problem = f"{type(self).__name__} did not converge in {self.max_iter:,} iterations."
            warnings.warn(f"{problem} Raise max_iter, or {remedy}.", ConvergenceWarning, stacklevel=4)


class LinearClassifier(Classifier, LinearLearner):
    """A linear score for each class, found step by step."""

    loss_curve_: Floats

    @property
    def coef_(self) -> Floats:
        """`classes_` by `terms_`, in the user's units. For two classes, one row: the second's lead."""
        return self._by_public_class(self._in_user_units()[0])

    @property
    def intercept_(self) -> Floats:
        return self._by_public_class(self._in_user_units()[1])

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    def _by_public_class(self, by_index: Floats) -> Floats:
        ordered = self._in_public_order(by_index)
        return np.asarray(ordered[1:] - ordered[0]) if len(ordered) == 2 else ordered
