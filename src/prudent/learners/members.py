"""Any estimator as a member of a larger model: cloned, seeded, fitted to encoded rows, and asked about them.

Ours take the rows as they are. A scikit-learn estimator gets the design matrix, in the columns' own
units: categories as indicators, and blanks filled in.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import Learner
from prudent.learners.parameters import Rule, check_parameters
from prudent.learners.training import Training
from prudent.tables.design import Design

CLASSIFIER = Rule(lambda value: isinstance(value, BaseEstimator) and is_classifier(value), "a classifier")
REGRESSOR = Rule(lambda value: isinstance(value, BaseEstimator) and is_regressor(value), "a regressor")

_MOST_DRAWS_PER_ROW = 4
_BY_CLASS = ("class_weight", "class_prior", "priors")


@dataclass(frozen=True, eq=False)
class Constant:
    """The member for rows that leave nothing to learn, which many estimators refuse."""

    output: Floats
    holds_rows = False

    def predict_rows(self, values: Floats) -> Floats:
        return np.tile(self.output, (len(values), 1))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        if self.output.shape != (max(1, n_classes),) or not np.isfinite(self.output).all():
            raise InputError("The model is damaged: a member's answer does not fit its classes.")


@dataclass(frozen=True, eq=False)
class Foreign:
    """A fitted scikit-learn estimator. One without `predict_proba` is sure of each class that it names."""

    estimator: Any
    design: Design
    n_classes: int
    holds_rows = True  # It may, for all we know.

    def predict_rows(self, values: Floats) -> Floats:
        outputs = np.zeros((len(values), max(1, self.n_classes)))
        if not len(values):
            return outputs
        matrix = self.design.transform(values)
        if not self.n_classes:
            outputs[:, 0] = np.ravel(self.estimator.predict(matrix))
        elif hasattr(self.estimator, "predict_proba"):
            outputs[:, self.estimator.classes_] = self.estimator.predict_proba(matrix)
        else:
            outputs[np.arange(len(values)), self.estimator.predict(matrix)] = 1
        if not np.isfinite(outputs).all():
            raise InputError(f"{type(self.estimator).__name__} predicted NaN or infinity.")
        return outputs

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self.design.check_fit(n_levels)


Member: TypeAlias = Learner | Foreign | Constant


def fit_member(
    estimator: Any, training: Training, seed: int, deadline: Deadline, n_jobs: int | None = 1
) -> Member:
    """A fitted copy of `estimator`, whose `predict_rows` has a column for each of the training's classes.

    `seed` replaces every `random_state` in it, and `n_jobs` that of a learner of ours. Weights reach it
    at the size they have, which a penalty is set against. If it takes none, it gets rows drawn by weight.
    """
    deadline.check()
    estimator = seeded(estimator, seed)
    is_ours = isinstance(estimator, Learner)
    if training.weights is not None and not (is_ours or has_fit_parameter(estimator, "sample_weight")):
        training = _drawn_by_weight(training, training.weights, seed)
    if training.n_classes and (training.target == training.target[0]).all():
        return _constant(training)
    if not is_ours:
        return _fit_foreign(estimator, training)
    if hasattr(estimator, "n_jobs"):
        estimator.n_jobs = n_jobs
    member: Learner = estimator.fit_rows(training, deadline)
    return member


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, checked, with every `random_state` in it set."""
    copy = clone(estimator)
    if isinstance(copy, Learner):
        check_parameters(copy, copy._parameter_rules)
    seeds: dict[str, int] = {}
    for path, value in copy.get_params().items():
        name = path.rpartition("__")[2]
        if name == "random_state":
            seeds[path] = (seed + len(seeds)) % 2**32
        elif name in _BY_CLASS and (isinstance(value, Mapping) or np.ndim(value)):
            raise InputError(
                f"{path} of {type(copy).__name__} can't be given class by class, since a member never sees "
                "the labels. Pass sample_weight to fit instead."
            )
    return copy.set_params(**seeds)


def check_members(members: Any, n_levels: Ints, n_classes: int) -> None:
    """Raise InputError unless this is a tuple of members, each safe on such features and classes."""
    task = "classification" if n_classes else "regression"
    if not (isinstance(members, tuple) and members):
        raise InputError("The model is damaged: it has no members.")
    for member in members:
        is_fitted = isinstance(member, Learner) and any(name.endswith("_") for name in vars(member))
        if not (isinstance(member, Foreign | Constant) or (is_fitted and member._task == task)):
            raise InputError("The model is damaged: it has a member of the wrong kind.")
        member.check_fit(n_levels, n_classes)


def _fit_foreign(estimator: Any, training: Training) -> Foreign | Constant:
    design = Design.learn(training.values, training.n_levels, training.weights, scale=False)
    matrix = design.transform(training.values)
    if not matrix.shape[1]:
        return _constant(training)
    weights = {} if training.weights is None else {"sample_weight": training.weights.copy()}
    estimator.fit(matrix, training.target.copy(), **weights)
    return Foreign(estimator, design, training.n_classes)


def _constant(training: Training) -> Constant:
    weights = training.relative_weights()
    if training.n_classes:
        return Constant(np.bincount(training.target, weights, training.n_classes) / weights.sum())
    return Constant(np.array([np.average(training.target, weights=weights)]))


def _drawn_by_weight(training: Training, weights: Floats, seed: int) -> Training:
    """Unweighted rows, drawn at even steps through the weights, so that small counts are met exactly."""
    n_rows, ends = len(weights), training.relative_weights().cumsum()
    n_draws = round(np.clip(weights.sum(), n_rows, _MOST_DRAWS_PER_ROW * n_rows))
    steps = (np.arange(n_draws) + np.random.default_rng(seed).random()) * (ends[-1] / n_draws)
    rows = ends[:-1].searchsorted(steps, side="right")
    return Training(training.values[rows], training.n_levels, training.target[rows], training.n_classes)
