"""The iterations of a fit: what each solver does in one, what is recorded, and when to stop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.learners.neural.settings import STOCHASTIC, Settings
from prudent.learners.neural.trainer import Trainer
from prudent.learners.neural.validation import Validation
from prudent.stats.optimizers.lbfgs import lbfgs
from prudent.stats.optimizers.randomized import Space, search

_WARM_UP = 0.03
_LEVEL = 0.05  # Of the first epoch's loss.


class _Iteration(NamedTuple):
    weights: Array
    loss: float
    converged: bool


@dataclass
class History:
    """Each iteration's losses and weight size, and the weights to keep."""

    weights: Array
    converged: bool = False
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    weight_size: list[float] = field(default_factory=list)


class _Patience:
    """Counts the iterations in a row that did not lower a loss by more than `tol`."""

    def __init__(self, settings: Settings) -> None:
        self.least, self._waited, self._settings = math.inf, 0, settings

    def runs_out(self, loss: float) -> bool:
        self._waited = 0 if loss <= self.least - self._settings.tol else self._waited + 1
        self.least = min(self.least, loss)
        return self._waited > self._settings.n_iter_no_change


def train(
    trainer: Trainer, validation: Validation | None, settings: Settings, random: np.random.Generator
) -> Iterator[History]:
    """The history after each iteration. With validation rows, it keeps the weights that did best on them."""
    history, patience = History(trainer.network.weights), _Patience(settings)
    if settings.solver in STOCHASTIC:
        iterations = _epochs(trainer, settings, stops_itself=validation is None)
    else:
        iterations = _whole_table_steps(trainer, settings, random)
    for _, (weights, loss, history.converged) in zip(range(settings.max_iter), iterations, strict=False):
        size = math.sqrt(np.square(weights[trainer.is_penalised], dtype=float).mean())
        if not math.isfinite(loss + size):
            raise InputError(
                "The net's loss is no longer finite. Lower learning_rate_init, or keep scale=True."
            )
        history.training_loss.append(loss)
        history.weight_size.append(size)
        if validation is None:
            history.weights = weights
        else:
            loss, weights = validation.judge(weights)
            history.validation_loss.append(loss)
            if loss < patience.least:
                history.weights = weights
            history.converged |= patience.runs_out(loss)
        yield history
        if history.converged:
            break


def _epochs(trainer: Trainer, settings: Settings, stops_itself: bool) -> Iterator[_Iteration]:
    """A constant rate has converged when the loss stops falling; a cosine, if it ends on a level stretch."""
    patience, n_batches, losses = _Patience(settings), trainer.n_batches, []
    for epoch in range(settings.max_iter):
        if settings.learning_rate == "cosine":
            progress = (epoch + (np.arange(n_batches) + 0.5) / n_batches) / settings.max_iter
            losses.append(loss := trainer.epoch(_cosine(progress)))
            converged = 0 < epoch == settings.max_iter - 1 and losses[-2] - loss <= _LEVEL * losses[0]
        else:
            loss = trainer.epoch(np.ones(n_batches))
            converged = stops_itself and patience.runs_out(loss)
        yield _Iteration(trainer.result().weights[trainer.places], loss, converged)


def _cosine(progress: Floats) -> Floats:
    """A short rise from zero, then half a wave down to zero."""
    return np.asarray(np.minimum(progress / _WARM_UP, 1) * (1 + np.cos(np.pi * progress)) / 2)


def _whole_table_steps(
    trainer: Trainer, settings: Settings, random: np.random.Generator
) -> Iterator[_Iteration]:
    start = trainer.network.weights.astype(np.float64)
    if settings.solver == "lbfgs":
        steps = lbfgs(trainer.objective_and_gradient, start, settings.tol)
    else:
        steps = search(settings.solver, Space(trainer.objective, random), start, settings.max_iter)
    for point, value, converged in steps:
        yield _Iteration(point.astype(np.float32), value - trainer.penalty(point), converged)
