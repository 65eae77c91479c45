"""Quadratic and linear discriminants: each class is a multivariate Gaussian."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.bayes.base import PRIORS, BayesClassifier
from prudent.learners.bayes.covariances import class_moments, fill_by_class, whiteners_of
from prudent.learners.bayes.densities import Gaussians
from prudent.learners.bayes.likelihoods import Likelihoods
from prudent.learners.linear.matrix import Matrix
from prudent.learners.linear.model import check_model
from prudent.learners.parameters import Rule, one_of
from prudent.learners.training import Training
from prudent.tables.design import MAX_LEVELS, Design

WIDEST = 4096
MOST_CELLS = 1 << 26  # In the covariances.


@dataclass(kw_only=True, eq=False, repr=False)
class GaussianClassifier(BayesClassifier):
    """A quadratic or linear discriminant. The parameters are described in docs/bayes-classifiers.md.

    >>> model = GaussianClassifier().fit([[-1], [1], [-9], [9]], ["narrow", "narrow", "wide", "wide"])
    >>> model.predict([[-5], [0], [5]]).tolist()
    ['wide', 'narrow', 'wide']
    """

    covariance: str = "full"
    priors: Sequence[float] | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {"covariance": one_of("full", "shared"), "priors": PRIORS}

    restriction_bias = "One Gaussian for each class: quadratic boundaries, or flat if shared."
    preference_bias = "The means and covariances that make the training rows likely."

    @property
    def terms_(self) -> list[str]:
        """The names of the columns of `means_` and `covariance_`. Constant columns are left out."""
        features = self._fitted_schema().features
        names = self.gaussians_.design.names(features)
        return [names[column] for column in self.gaussians_.columns]

    @property
    def means_(self) -> Floats:
        """`classes_` by `terms_`, in the user's units."""
        features, fit = self._fitted_schema().features, self.gaussians_
        design, columns = fit.design, fit.columns
        offsets = [
            features[design.sources[column]].offset * (column < design.n_numbers)
            for column in columns.tolist()
        ]
        centres = design.centres[columns] + np.array(offsets, float)
        return self._in_public_order(fit.means * design.scales[columns] + centres)

    @property
    def covariance_(self) -> Floats:
        """In the user's units: a matrix for each of `classes_`, or just one if it is shared."""
        self._fitted_schema()
        fit = self.gaussians_
        factors = np.linalg.inv(fit.whiteners) * fit.design.scales[fit.columns, None]
        covariances = factors @ factors.transpose(0, 2, 1)
        return self._in_public_order(covariances) if len(covariances) > 1 else np.asarray(covariances[0])

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        totals, is_shared = self._learn_priors(training), self.covariance == "shared"
        design = self._design(training)
        matrix, hidden = Matrix.of(design, training.values), np.zeros((len(totals), design.n_numbers))
        self.categories_ = None
        if not is_shared and ((is_blank := np.isnan(training.values)).any() or training.n_levels.any()):
            self.categories_ = Likelihoods.of_categories(training, totals, is_blank.sum(axis=0) > 0)
            if (is_blank := is_blank[:, design.sources]).any():
                hidden = fill_by_class(matrix.dense[:, : design.width], is_blank, training, totals)
        moments = class_moments(matrix, training, totals, hidden, is_shared, deadline)
        self.gaussians_ = Gaussians(design, moments.columns, moments.means, whiteners_of(moments, deadline))
        self.model_ = self.gaussians_.as_linear(self.log_priors_) if is_shared else None
        return self

    def _design(self, training: Training) -> Design:
        """A class's own Gaussian would find a level or a blank that is rare in it absurdly unlikely. So
        only a shared one has indicators, and otherwise those are counted in tables."""
        n_covariances, max_levels = (
            (1, MAX_LEVELS) if self.covariance == "shared" else (training.n_classes, 0)
        )
        design = Design.learn(training.values, training.n_levels, training.weights, max_levels=max_levels)
        if design.width > WIDEST or n_covariances * design.width**2 > MOST_CELLS:
            raise InputError(
                f"Covariances of {design.width:,} columns would be too large. "
                "Use NaiveBayesClassifier or LogisticClassifier, or give fewer columns."
            )
        return design

    def log_likelihoods(self, values: Floats) -> Floats:
        logs = self.gaussians_.log_densities(values)
        return logs if self.categories_ is None else logs + self.categories_.log_likelihoods(values)

    def predict_rows(self, values: Floats) -> Floats:
        return super().predict_rows(values) if self.model_ is None else self.model_.probabilities(values)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self._check_priors(n_classes)
        if not (isinstance(self.gaussians_, Gaussians) and isinstance(self.categories_, Likelihoods | None)):
            raise InputError("The model's likelihoods are of the wrong type.")
        if self.categories_ is not None:
            self.categories_.check_fit(n_levels, n_classes)
        self.gaussians_.check_fit(n_levels, n_classes)
        if self.model_ is not None:
            check_model(self.model_, n_levels, n_classes)

    def _log_likelihoods_of(self, X: Any) -> Floats:
        """A row whose blanks are completed has many likelihoods, and its posterior is their mean result."""
        values = self._fitted_schema().encode(X)
        is_completed = (np.isnan(values) & self.blanks_.fillable).any(axis=1, keepdims=True)
        return np.where(is_completed, np.nan, self.log_likelihoods(values))
