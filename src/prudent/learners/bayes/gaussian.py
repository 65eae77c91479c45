"""Quadratic and linear discriminants: each class is a multivariate Gaussian."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import spans
from prudent.learners.bayes.base import PRIORS, BayesClassifier
from prudent.learners.bayes.covariances import class_moments, whiteners_of
from prudent.learners.bayes.likelihoods import Likelihoods
from prudent.learners.linear.matrix import FARTHEST, Matrix
from prudent.learners.linear.model import LARGEST, LinearModel, check_model, is_moderate
from prudent.learners.parameters import Rule, one_of
from prudent.learners.training import Training
from prudent.tables.design import MAX_LEVELS, Design

MOST_CELLS = 1 << 26  # In the covariances.
_CELLS_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A Gaussian for each class, over those columns of the design matrix that varied in training.

    Attributes:
        means: Classes by `columns`.
        whiteners: For each class, or one for all: the inverse of its covariance's lower Cholesky factor.
    """

    design: Design
    columns: Ints
    means: Floats
    whiteners: Floats

    def log_densities(self, values: Floats) -> Floats:
        """Rows by classes."""
        (n_classes, width), (stacked, centres) = self.means.shape, self._whitening
        distances = np.empty((len(values), n_classes))
        for start, stop in spans(len(values), 64 + _CELLS_PER_BLOCK // max(1, self.means.size)):
            rows = self.design.transform(values[start:stop])
            whitened = np.fmax(np.fmin(rows, FARTHEST, out=rows), -FARTHEST, out=rows) @ stacked
            gaps = whitened.reshape(stop - start, len(self.whiteners), width) - centres
            np.einsum("ijk,ijk->ij", gaps, gaps, out=distances[start:stop])
        return self._log_peaks - distances / 2

    def as_linear(self, log_priors: Floats) -> LinearModel:
        """With one covariance, the squares of the row are the same for all classes, and drop out."""
        centres = self._whitening[1]
        slopes = np.zeros((len(self.means), self.design.width))
        slopes[:, self.columns] = centres @ self.whiteners[0]
        intercepts = np.maximum(log_priors - (centres**2).sum(axis=1) / 2, -LARGEST)
        return LinearModel(self.design, np.insert(slopes, self.design.n_numbers, intercepts, axis=1))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self.design.check_fit(n_levels)
        width = self.columns.size
        if not (
            np.array_equal(self.columns, np.intersect1d(self.columns, np.arange(self.design.width)))
            and self.means.shape == (n_classes, width)
            and self.whiteners.shape in ((1, width, width), (n_classes, width, width))
            and is_moderate(self.means)
            and is_moderate(self.whiteners)
            and (self.whiteners.diagonal(axis1=1, axis2=2) > 0).all()
            and (self.design.scales > 0).all()
        ):
            raise InputError("The model's Gaussians do not fit its features and classes.")

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        """One matrix that whitens a row for every class, and each class's whitened mean."""
        stacked = np.zeros((self.design.width, len(self.whiteners) * len(self.columns)))
        stacked[self.columns] = self.whiteners.reshape(stacked.shape[1], len(self.columns)).T
        return stacked, (self.whiteners @ self.means[:, :, None])[:, :, 0]

    @cached_property
    def _log_peaks(self) -> Floats:
        units = np.log(self.design.scales[self.columns] * math.sqrt(2 * math.pi)).sum()
        return np.asarray(np.log(self.whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1) - units)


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
        fit = self.gaussians_
        factors = np.linalg.inv(fit.whiteners) * fit.design.scales[fit.columns, None]
        covariances = factors @ factors.transpose(0, 2, 1)
        return self._in_public_order(covariances) if len(covariances) > 1 else np.asarray(covariances[0])

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        totals, is_shared = self._learn_priors(training), self.covariance == "shared"
        # A class's own Gaussian would find a level that is rare in it absurdly unlikely, so it gets tables.
        max_levels = MAX_LEVELS if is_shared else 0
        design = Design.learn(training.values, training.n_levels, training.weights, max_levels=max_levels)
        if (1 if is_shared else training.n_classes) * design.width**2 > MOST_CELLS:
            raise InputError(
                f"Covariances of {design.width:,} columns would take over {MOST_CELLS >> 17} MB. "
                "Use NaiveBayesClassifier or LogisticClassifier, or give fewer columns."
            )
        moments = class_moments(Matrix.of(design, training.values), training, totals, is_shared, deadline)
        self.gaussians_ = Gaussians(design, moments.columns, moments.means, whiteners_of(moments, deadline))
        self.model_ = self.gaussians_.as_linear(self.log_priors_) if is_shared else None
        has_tables = not is_shared and training.n_levels.any()
        self.categories_ = Likelihoods.of_categories(training, totals, alpha=1.0) if has_tables else None
        return self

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
