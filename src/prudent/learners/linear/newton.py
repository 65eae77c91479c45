"""Logistic regression by Newton's method.

Scores, chances and errors are classes by rows. With two classes there is one score, the second's log odds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.learners.linear.conjugate import Operator, conjugate_gradients
from prudent.learners.linear.matrix import Matrix

_WIDEST_BLOCK = 400
_MOST_BLOCK_CELLS = 1 << 23
_MOST_INNER_STEPS = 200
_JITTER = 1e-10  # Lets Cholesky through collinear columns that have no penalty.


class _Point(NamedTuple):
    coefficients: Floats
    scores: Floats
    chances: Floats
    loss: float


@dataclass(frozen=True, eq=False)
class Logistic:
    """Minimise sum(weights * -log(chance of the row's class)) + sum(penalties * b²) / 2.

    Every one of the classes has some rows.
    """

    matrix: Matrix
    target: Ints
    n_classes: int
    weights: Floats
    penalties: Floats
    deadline: Deadline

    def solve(self, start: Floats, tolerance: float, max_iter: int) -> tuple[Floats, list[float], bool]:
        """The coefficients, each step's loss, and whether a step promised under `tolerance` of it."""
        truth = (self.target == np.arange(self.n_classes)[-len(start) :, None]) * self.weights
        point, losses, gain = self._at(start, self.matrix.times(start), truth), [], 1.0
        for iteration in range(max_iter):
            self.deadline.check()
            errors = truth - self.weights * point.chances
            descent = self.matrix.sums(errors) - self.penalties * point.coefficients
            if self._has_whole_hessian or iteration % 2 == 0:  # A mere guide may be a step old.
                divide = self._hessian_by_class(point.chances)
            step, is_solved = self._newton_step(point.chances, descent, divide, min(0.3, gain**0.25))
            promise = float(np.vdot(descent, step))
            gain = abs(promise) / max(2 * point.loss, 1e-300)
            point = self._search(point, step, promise, truth)
            losses.append(point.loss)
            if gain <= tolerance and is_solved:
                return point.coefficients, losses, True
        return point.coefficients, losses, False

    @property
    def _has_blocks(self) -> bool:
        width = self.matrix.width
        return width <= _WIDEST_BLOCK and self.n_classes * width**2 <= _MOST_BLOCK_CELLS

    @property
    def _has_whole_hessian(self) -> bool:
        return self.n_classes == 2 and self._has_blocks

    def _at(self, coefficients: Floats, scores: Floats, truth: Floats) -> _Point:
        chances, loss = (_sigmoid if self.n_classes == 2 else _softmax)(scores, truth, self.weights)
        penalty = np.vdot(self.penalties * coefficients, coefficients) / 2
        return _Point(coefficients, scores, chances, loss + float(penalty))

    def _search(self, point: _Point, step: Floats, promise: float, truth: Floats) -> _Point:
        """Halve the step until it gives a fair part of what it promises."""
        change, length = self.matrix.times(step), 1.0
        while length * promise > 1e-14 * point.loss:
            found = self._at(point.coefficients + length * step, point.scores + length * change, truth)
            if found.loss <= point.loss - 1e-4 * length * promise:
                return found
            self.deadline.check()
            length /= 2
        return point

    def _newton_step(
        self, chances: Floats, descent: Floats, divide: Operator, accuracy: float
    ) -> tuple[Floats, bool]:
        """Solve Hessian @ step = descent, and say whether that reached the accuracy."""
        if self._has_whole_hessian:
            return divide(descent), True
        weighted = self.weights * chances

        def multiply(vectors: Floats) -> Floats:
            self.deadline.check()
            changes = self.matrix.times(vectors)
            changes -= np.einsum("ij,ij->j", chances, changes)
            changes *= weighted
            return self.matrix.sums(changes) + self.penalties * vectors

        def precondition(vectors: Floats) -> Floats:
            """Adding the same to every class changes no chance, so steps are kept from doing it."""
            divided = divide(vectors)
            return divided - divided.mean(axis=0) if self.n_classes > 2 else divided

        return conjugate_gradients(multiply, precondition, descent, accuracy, _MOST_INNER_STEPS)

    def _hessian_by_class(self, chances: Floats) -> Operator:
        """Division by each class's own block of the Hessian; or, if those are too big, by its diagonal."""
        curvatures = self.weights * chances * (1 - chances)
        if self._has_blocks:
            return self._by_blocks(curvatures)
        diagonal = self._steadied(self.matrix.squares(curvatures))
        return lambda vectors: vectors / diagonal

    def _by_blocks(self, curvatures: Floats) -> Operator:
        factors = []
        for own in curvatures:
            # A guide can do without the rows that hardly bend this class's loss.
            rows = np.flatnonzero(own > 0.05 * own.mean()) if len(curvatures) > 1 else None
            block = self.matrix.gram(own, self.deadline, rows)
            block.flat[:: len(block) + 1] = self._steadied(block.diagonal())
            factors.append(lapack.dpotrf(block.T, 0, 0, True)[0])
        return lambda vectors: np.array(
            [lapack.dpotrs(*pair)[0] for pair in zip(factors, vectors, strict=True)]
        )

    def _steadied(self, diagonal: Floats) -> Floats:
        return (diagonal + self.penalties) * (1 + _JITTER) + 1e-15 * float(self.weights.sum())


def _sigmoid(scores: Floats, truth: Floats, weights: Floats) -> tuple[Floats, float]:
    """The chances and the loss, in forms that neither overflow nor cancel."""
    odds, above = np.exp(-np.abs(scores[0])), np.maximum(scores[0], 0)
    loss = weights @ np.log1p(odds) + truth[0] @ (above - scores[0]) + (weights - truth[0]) @ above
    return np.maximum(odds, scores > 0) / (1 + odds), float(loss)


def _softmax(scores: Floats, truth: Floats, weights: Floats) -> tuple[Floats, float]:
    gaps = scores - scores.max(axis=0)
    shortfall = -np.vdot(truth, gaps)
    chances = np.exp(gaps, out=gaps)
    totals = chances.sum(axis=0)
    chances *= 1 / totals
    return chances, float(shortfall + weights @ np.log(totals))
