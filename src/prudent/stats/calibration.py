"""Mending probabilities that are too sure, or not sure enough, where that can be shown to help.

The new probabilities are softmax(slope * scale(p) + biases). On the log scale this is Platt's method
for two classes, and temperature scaling with an offset for more. The other scales suit a model whose
odds run wild, as naive Bayes's do, and one that only votes. The slope is never negative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.special import log_softmax, softmax

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.stats.estimates import Truth
from prudent.stats.losses import surprise

Scale: TypeAlias = Literal["log", "squashed log", "linear"]

FEWEST_ROWS = 30
_MOST_STEPS = 30
_RIDGE = 0.1  # In rows. It keeps the fit finite where the classes are apart.
_LEAST_GAIN = 1e-3


def _logs(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, 1e-100))


_SCALES: dict[Scale, Callable[[Floats], Floats]] = {
    "log": lambda probabilities: np.log(np.maximum(probabilities, 1e-12)),
    "squashed log": lambda probabilities: np.arcsinh(_logs(probabilities)),
    "linear": lambda probabilities: probabilities,
}


@dataclass(frozen=True, eq=False)
class Calibration:
    scale: Scale
    slope: float
    biases: Floats

    def __call__(self, probabilities: Floats) -> Floats:
        return np.asarray(softmax(self.slope * _SCALES[self.scale](probabilities) + self.biases, axis=1))

    def check_fit(self, n_classes: int) -> None:
        if not (self.biases.shape == (n_classes,) and (np.abs([self.slope, *self.biases]) < 1e9).all()):
            raise InputError("The model is damaged: its calibration does not fit its classes.")


def calibrate(probabilities: Floats, truth: Truth, folds: Ints) -> Calibration | None:
    """The best calibration of out-of-fold `probabilities`, if it lowers the cross-fitted log loss.

    The gain must exceed its own standard error, or good probabilities would often be changed by chance.
    """
    if truth.count() < FEWEST_ROWS:
        return None
    weights = truth.weights * (truth.count() / truth.weights.sum())
    losses = {
        scale: _cross_fitted(scale, probabilities, truth.target, weights, folds) for scale in get_args(Scale)
    }
    best = min(losses, key=lambda scale: truth.mean(losses[scale]))
    # A probability of 0 would swamp the standard error, so no row counts for more than a modest gain.
    gains = np.minimum(surprise(probabilities, truth.target) - losses[best], 10.0)
    standard_error = np.sqrt(truth.mean(np.square(gains - truth.mean(gains))) / truth.count())
    if truth.mean(gains) <= max(standard_error, _LEAST_GAIN * truth.mean(losses[best])):
        return None
    return _fit(best, probabilities, truth.target, weights)


def _cross_fitted(scale: Scale, probabilities: Floats, target: Array, weights: Floats, folds: Ints) -> Floats:
    """Each row's loss under a calibration that was fitted to the other folds."""
    losses = np.empty(len(target))
    for held in (folds == fold for fold in np.unique(folds)):
        calibration = _fit(scale, probabilities[~held], target[~held], weights[~held])
        losses[held] = surprise(calibration(probabilities[held]), target[held])
    return losses


def _fit(scale: Scale, probabilities: Floats, target: Array, weights: Floats) -> Calibration:
    scores, is_true = _SCALES[scale](probabilities), np.eye(probabilities.shape[1])[target]
    theta = _newton(scores, is_true, weights)
    if theta[0] < 0:
        theta = _newton(np.zeros_like(scores), is_true, weights)
    return Calibration(scale, float(theta[0]), theta[1:])


def _newton(scores: Floats, is_true: Floats, weights: Floats) -> Floats:
    """The slope and then the biases of least log loss. A step is halved until it helps."""

    def judge(theta: Floats) -> tuple[float, Floats]:
        logs = log_softmax(theta[0] * scores + theta[1:], axis=1)
        return _RIDGE / 2 * theta @ theta - weights @ np.vecdot(logs, is_true), np.exp(logs)

    theta = np.zeros(1 + scores.shape[1])
    loss, fitted = judge(theta)
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(scores, is_true, weights, fitted)
        gradient += _RIDGE * theta
        step = np.linalg.solve(hessian + _RIDGE * np.eye(len(theta)), gradient)
        if step @ gradient < 1e-7 * loss:
            break
        while (trial := judge(theta - step))[0] > loss:
            step /= 2
        theta, (loss, fitted) = theta - step, trial
    return theta


def _derivatives(scores: Floats, is_true: Floats, weights: Floats, fitted: Floats) -> tuple[Floats, Floats]:
    excess, weighted = weights[:, None] * (fitted - is_true), weights[:, None] * fitted
    centered = scores - np.vecdot(fitted, scores)[:, None]
    hessian = np.empty((1 + scores.shape[1],) * 2)
    hessian[0, 0] = np.sum(weighted * centered**2)
    hessian[0, 1:] = hessian[1:, 0] = (weighted * centered).sum(axis=0)
    hessian[1:, 1:] = np.diag(weighted.sum(axis=0)) - weighted.T @ fitted
    return np.append(np.sum(excess * scores), excess.sum(axis=0)), hessian
