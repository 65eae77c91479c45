"""Kernel ridge regression that learns its own distance. It serves `learn`, on tables of a few thousand rows.

Each stage fits the target exactly, up to a penalty, with the kernel exp(-distance). The fit's slopes then
show which directions matter, and the next stage stretches those and shrinks the rest. This is the
recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
from scipy import linalg, special

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import spans
from prudent.learners.base import Classifier, Learner, Regressor, Stage
from prudent.learners.parameters import BOOLEAN, Rule, real, whole
from prudent.learners.training import Training
from prudent.tables.design import Design

MOST_ROWS = 6_000  # The kernel matrix is held whole.
_WIDTH = 3.0  # Of the kernel, in typical distances between rows.
_LIMIT = 3.0  # A scaled number approaches this size, so that an outlier can't be far from everything.
_LOG_ODDS_PER_VOTE = 5.0
_SLOPE_ROWS = 1_000
_SAME_POINT = 1e-3
_CELLS_PER_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class Expansion:
    """A sum of kernels around `points`. A row becomes a point as `(design - middle) @ stretch`."""

    design: Design
    middle: Array
    stretch: Array
    points: Array
    coefficients: Array
    intercepts: Floats

    def at(self, values: Floats) -> Floats:
        outputs = np.empty((len(values), len(self.intercepts)))
        for start, stop in spans(len(values), 1 + _CELLS_PER_BLOCK // len(self.points)):
            places = (_clipped(self.design, values[start:stop]) - self.middle) @ self.stretch
            outputs[start:stop] = np.exp(-_distances(places, self.points)) @ self.coefficients
        return outputs + self.intercepts

    def fits(self, n_outputs: int) -> bool:
        arrays = self.middle, self.stretch, self.points, self.coefficients, self.intercepts
        width, n_points = self.design.width, self.points.size // max(1, self.design.width)
        shapes = [(width,), (width, width), (n_points, width), (n_points, n_outputs), (n_outputs,)]
        are_numbers = all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays)
        return are_numbers and n_points > 0 and [array.shape for array in arrays] == shapes


@dataclass(eq=False, repr=False)
class _KernelRidge(Learner):
    """With `rotate`, any direction may be stretched, and not only the columns' own."""

    alpha: float = 0.1
    rotate: bool = True
    max_iter: int = 4

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "alpha": real(above=0),
        "rotate": BOOLEAN,
        "max_iter": whole(at_least=1),
    }
    restriction_bias = "Almost none: with enough rows, any continuous function."
    preference_bias = "Smooth functions that change along few directions."

    @property
    def holds_rows(self) -> bool:
        return True

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        *_, self.expansion_ = self._expansions(training, deadline)
        return self

    def fit_in_stages(self, training: Training, deadline: Deadline, watched: Floats) -> Iterator[Stage]:
        for expansion in self._expansions(training, deadline):
            self.expansion_ = expansion
            yield Stage(self.predict_rows(watched), partial(copy.copy, copy.copy(self)))

    def predict_rows(self, values: Floats) -> Floats:
        outputs = self.expansion_.at(values)
        return (
            outputs if self._task == "regression" else special.softmax(_LOG_ODDS_PER_VOTE * outputs, axis=1)
        )

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        if not (isinstance(self.expansion_, Expansion) and self.expansion_.fits(max(1, n_classes))):
            raise InputError("The model is damaged: its kernels don't fit together.")
        self.expansion_.design.check_fit(n_levels)

    def _expansions(self, training: Training, deadline: Deadline) -> Iterator[Expansion]:
        if len(training.target) > MOST_ROWS:
            raise InputError(f"Kernel ridge learns from at most {MOST_ROWS:,} rows.")
        design, weights = training.design(True)[0], training.row_weights()
        rows = _clipped(design, training.values)
        middle, stretch = rows.mean(axis=0), np.eye(design.width, dtype=np.float32)
        rows -= middle
        target = (
            np.eye(training.n_classes)[training.target] if training.n_classes else training.target[:, None]
        )
        intercepts = np.average(target, axis=0, weights=weights)
        unit = float(np.abs(target - intercepts).max()) or 1.0  # So that single precision holds any target.
        wanted = ((target - intercepts) / unit).astype(np.float32)
        for _ in range(self.max_iter):
            deadline.check()
            stretch = stretch / (_WIDTH * np.sqrt(2 * (rows @ stretch).var(axis=0).sum()) or 1)
            points = rows @ stretch
            coefficients = _solve(points, self.alpha / weights, wanted, deadline)
            yield Expansion(design, middle, stretch, points, unit * coefficients.astype(float), intercepts)
            stretch = _root(_mean_square_slopes(points, coefficients, stretch), self.rotate)


class KernelRidgeClassifier(Classifier, _KernelRidge):
    """It fits each class's indicator, and turns those votes into probabilities."""


class KernelRidgeRegressor(Regressor, _KernelRidge):
    """It fits the target."""


def _clipped(design: Design, values: Floats) -> Array:
    scaled = design.transform(values)
    return np.asarray(scaled / np.hypot(1, scaled / _LIMIT), np.float32)


def _distances(first: Array, second: Array) -> Array:
    squares = first @ (-2 * second.T)
    squares += np.square(first).sum(axis=1)[:, None]
    squares += np.square(second).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def _solve(points: Array, penalties: Floats, wanted: Array, deadline: Deadline) -> Array:
    kernels = _distances(points, points)
    np.exp(np.negative(kernels, out=kernels), out=kernels)
    np.fill_diagonal(kernels, 1 + penalties)
    deadline.check()
    try:
        factor = linalg.cho_factor(kernels.T, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        raise InputError("Its rows are too alike for so small a penalty.") from None
    return np.asarray(linalg.cho_solve(factor, wanted, check_finite=False))


def _mean_square_slopes(points: Array, coefficients: Array, stretch: Array) -> Floats:
    """The outer product of the fit's gradient with itself, summed over outputs and a sample of the rows."""
    sample = points[:: 1 + len(points) // _SLOPE_ROWS]
    distances = _distances(sample, points)
    pulls = np.exp(-distances) / np.where(distances > _SAME_POINT, distances, np.inf)
    total = np.zeros((len(stretch), len(stretch)))
    for shares in coefficients.T:
        slopes = (pulls @ (shares[:, None] * points) - (pulls @ shares)[:, None] * sample) @ stretch.T
        total += slopes.T @ slopes
    return total


def _root(squares: Floats, rotate: bool) -> Array:
    squares = squares / (squares.max(initial=0) or 1)
    sizes, directions = np.linalg.eigh(squares) if rotate else (np.diag(squares), np.eye(len(squares)))
    return np.asarray(directions * np.sqrt(np.maximum(sizes, 0)), np.float32)
