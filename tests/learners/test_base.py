import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from prudent.learners.base import Classifier, Regressor
from prudent.learners.parameters import real


class Ridge:
    """The least that a learner can be: ridge regression on the target, or on an indicator per class."""

    _parameter_rules = {"alpha": real(above=0)}  # noqa: RUF012

    def __init__(self, alpha=1e-3):
        self.alpha = alpha

    def fit_rows(self, training, deadline):
        design = self._design(training.values)
        goal = np.eye(training.n_classes)[training.target] if training.n_classes else training.target[:, None]
        weighted = design.T if training.weights is None else design.T * training.weights
        self.coef_ = np.linalg.solve(weighted @ design + self.alpha * np.eye(len(weighted)), weighted @ goal)
        return self

    def predict_rows(self, values):
        return self._design(values) @ self.coef_

    def _design(self, values):
        return np.column_stack([np.nan_to_num(values), np.ones(len(values))])


class TinyRegressor(Ridge, Regressor):
    pass


class TinyClassifier(Ridge, Classifier):
    def predict_rows(self, values):
        scores = np.clip(super().predict_rows(values), 1e-3, None)
        return scores / scores.sum(axis=1, keepdims=True)


@parametrize_with_checks([TinyClassifier(), TinyRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
