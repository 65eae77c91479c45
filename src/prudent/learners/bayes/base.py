"""Bayes' rule: posterior = prior * likelihood / evidence."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logsumexp

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.core.kernels import kernel
from prudent.learners.base import Classifier
from prudent.learners.linear.model import softmax
from prudent.learners.parameters import Rule, one_of, real
from prudent.learners.training import Training

IMPOSSIBLE = -1e300  # The log of a prior of 0. Being finite, it can't make a NaN.


def _are_priors(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return is_list and all(map(real(at_least=0).accepts, value)) and abs(sum(value) - 1) < 1e-6


PRIORS = one_of(None) | Rule(_are_priors, "a list of probabilities that sum to 1")


class BayesClassifier(Classifier):
    """A classifier that has a prior for each class, and the likelihood of any row in it.

    Attributes:
        log_priors_: By class index.
    """

    priors: Sequence[float] | None
    log_priors_: Floats

    @abstractmethod
    def log_likelihoods(self, values: Floats) -> Floats:
        """For encoded rows and each class index, a new array of log P(row | class), in the user's units."""

    @property
    def priors_(self) -> Floats:
        """The probability of each of `classes_` before a row is seen."""
        self._fitted_schema()
        return np.exp(self._in_public_order(self.log_priors_))

    def predict_rows(self, values: Floats) -> Floats:
        joint = self.log_likelihoods(values)
        _to_posteriors(joint, self.log_priors_)
        return joint

    def workings(self, X: Any) -> pl.DataFrame:
        """Bayes' rule, with a line for each row and class.

        The columns are row, class, prior, likelihood, evidence, posterior and error, which is the row's
        probability of error; then log_likelihood and log_evidence, which don't underflow.

        >>> import prudent
        >>> model = prudent.NaiveBayesClassifier().fit({"sky": ["sun", "sun", "rain"]}, ["go", "go", "stay"])
        >>> model.workings({"sky": ["sun"]})["posterior"].round(2).to_list()
        [0.82, 0.18]
        """
        logs = self._in_public_order(self._log_likelihoods_of(X).T).T
        log_evidence = logsumexp(logs + self._in_public_order(self.log_priors_), axis=1)
        posteriors = self.predict_proba(X)
        rows, classes = (each.ravel() for each in np.indices(logs.shape))
        with np.errstate(over="ignore"):
            return pl.DataFrame(
                {
                    "row": rows,
                    "class": self._labels().gather(classes),
                    "prior": self.priors_[classes],
                    "likelihood": np.exp(logs).ravel(),
                    "evidence": np.exp(log_evidence)[rows],
                    "posterior": posteriors.ravel(),
                    "error": 1 - posteriors.max(axis=1)[rows],
                    "log_likelihood": logs.ravel(),
                    "log_evidence": log_evidence[rows],
                }
            )

    def _log_likelihoods_of(self, X: Any) -> Floats:
        return self.log_likelihoods(self._fitted_schema().encode(X))

    def _labels(self) -> pl.Series:
        return pl.Series(self.classes_.tolist(), strict=False)

    def _learn_priors(self, training: Training) -> Floats:
        """Set `log_priors_`, and return each class's weight. A class without rows is impossible."""
        totals = np.bincount(training.target, training.weights, training.n_classes).astype(np.float64)
        priors = totals if self.priors is None else self._given_priors(len(totals)) * (totals > 0)
        if not priors.any():
            raise InputError("Every class that has rows has a prior of 0.")
        self.log_priors_ = np.log(
            priors / priors.sum(), out=np.full(len(priors), IMPOSSIBLE), where=priors > 0
        )
        return totals

    def _given_priors(self, n_classes: int) -> Floats:
        priors = np.array(self.priors, np.float64)
        if len(priors) != n_classes:
            raise InputError(f"priors has {len(priors)} entries, but there are {n_classes} classes.")
        if hasattr(self, "class_order_"):
            return priors[self.class_order_]
        if np.ptp(priors):
            raise InputError(
                "A member of an ensemble is not told the classes' names, so its priors must be equal."
            )
        return priors

    def _check_priors(self, n_classes: int) -> None:
        logs = self.log_priors_
        if not (logs.shape == (n_classes,) and logs.min() >= IMPOSSIBLE and -50 < logs.max() <= 0):
            raise InputError("The model's priors do not fit its classes.")


@kernel
def _to_posteriors(joint: Floats, log_priors: Floats) -> None:
    for row in range(len(joint)):
        for index in range(len(log_priors)):
            joint[row, index] += log_priors[index]
    softmax(joint)
