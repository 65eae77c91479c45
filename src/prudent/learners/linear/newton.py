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
        for _ in range(max_iter):
            self.deadline.check()
            descent = (
                self.matrix.sums(truth - self.weights * point.chances) - self.penalties * point.coefficients
            )
            step = self._newton_step(point.chances, descent, accuracy=min(0.3, gain**0.25))
            promise = float(np.vdot(descent, step))
            gain = max(promise, 0) / max(2 * point.loss, 1e-300)
            point = self._search(point, step, promise, truth)
            losses.append(point.loss)
            if gain <= tolerance:
                return point.coefficients, losses, True
        return point.coefficients, losses, False

    def _at(self, coefficients: Floats, scores: Floats, truth: Floats) -> _Point:
        top = np.maximum(scores[0], 0) if len(scores) == 1 else scores.max(axis=0)
        chances = scores - top
        if len(scores) == 1:
            loss = -np.vdot(truth, chances) + (self.weights - truth[0]) @ top
            others = np.exp(-np.abs(scores[0]))
            loss += self.weights @ np.log1p(others)
            chances = np.where(scores > 0, 1, others) / (1 + others)
        else:
            loss = -np.vdot(truth, chances)
            totals = np.exp(chances, out=chances).sum(axis=0)
            loss += self.weights @ np.log(totals)
            chances *= 1 / totals
        penalty = np.vdot(self.penalties * coefficients, coefficients) / 2
        return _Point(coefficients, scores, chances, float(loss + penalty))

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

    def _newton_step(self, chances: Floats, descent: Floats, accuracy: float) -> Floats:
        """Solve Hessian @ step = descent. Each class's own block of the Hessian guides the search."""
        weighted = self.weights * chances
        curvatures, width = weighted * (1 - chances), self.matrix.width
        has_blocks = width <= _WIDEST_BLOCK and len(chances) * width**2 <= _MOST_BLOCK_CELLS
        divide = self._by_blocks(curvatures) if has_blocks else self._by_diagonal(curvatures)
        if len(chances) == 1 and has_blocks:  # The block is the whole Hessian.
            return divide(descent)

        def multiply(vectors: Floats) -> Floats:
            self.deadline.check()
            changes = self.matrix.times(vectors)
            if len(chances) > 1:
                changes -= np.einsum("ij,ij->j", chances, changes)
            changes *= weighted if len(chances) > 1 else curvatures
            return self.matrix.sums(changes) + self.penalties * vectors

        def precondition(vectors: Floats) -> Floats:
            """Adding the same to every class changes no chance, so steps are kept from doing it."""
            divided = divide(vectors)
            return divided - divided.mean(axis=0) if len(chances) > 1 else divided

        return conjugate_gradients(multiply, precondition, descent, accuracy, _MOST_INNER_STEPS)[0]

    def _by_blocks(self, curvatures: Floats) -> Operator:
        factors = []
        for own in curvatures:
            rows = np.flatnonzero(own > 0.01 * own.mean()) if len(curvatures) > 1 else None
            block = self.matrix.gram(own, self.deadline, rows)
            block.flat[:: len(block) + 1] = self._steadied(block.diagonal())
            factors.append(lapack.dpotrf(block.T, 0, 0, True)[0])
        return lambda vectors: np.array(
            [lapack.dpotrs(*pair)[0] for pair in zip(factors, vectors, strict=True)]
        )

    def _by_diagonal(self, curvatures: Floats) -> Operator:
        diagonal = self._steadied(self.matrix.squares(curvatures))
        return lambda vectors: vectors / diagonal

    def _steadied(self, diagonal: Floats) -> Floats:
        return (diagonal + self.penalties) * (1 + _JITTER) + 1e-15 * float(self.weights.sum())
