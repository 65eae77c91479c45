"""Least squares with a ridge penalty, by the quickest of three ways that is accurate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, lstsq, qr, qr_multiply, solve_triangular

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.core.threads import spans
from prudent.learners.linear.conjugate import conjugate_gradients
from prudent.learners.linear.matrix import Matrix

WIDEST_GRAM = 2048
_WEAK_PIVOT = 1e-9  # The share of a column's square that the other columns must leave unexplained.
_SAFE_PIVOT = 1e-3  # Above this, rounding costs too few digits to be worth a refinement.
_NEGLIGIBLE = 1e-11  # A combination of columns that is this short, relative to them, counts as zero.
_PLAIN_PIVOT = 1e-6
_ROWS_PER_BLOCK = 4096

Rows = tuple[Matrix, Floats, Floats]  # With their target and weights.


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """Minimise sum(weights * (target - matrix @ b)²) + alpha * sum((units * b)²).

    Where many b do that equally well, the answer is the one with the least sum((units * b)²). The matrix
    is made a block of rows at a time, which keeps it in the cache and saves a copy of the table.
    """

    rows_of: Callable[[slice], Rows]
    n_rows: int
    alpha: float
    units: Floats
    deadline: Deadline

    def solve(self, max_iter: int) -> tuple[Floats, bool]:
        """The coefficients, and whether they converged."""
        if len(self.units) > WIDEST_GRAM:
            return self._by_iteration(max_iter)
        gram, descent = self.normal_equations()
        gram.flat[:: len(gram) + 1] += self._penalties
        lengths = _lengths(gram.diagonal())
        coefficients, free = self._by_cholesky(gram, descent, lengths) or self._by_rotation(lengths)
        return self._shortest(coefficients, free), True

    def normal_equations(self) -> tuple[Floats, Floats]:
        """Without the penalty, the best b has `gram @ b == descent`."""
        width = len(self.units)
        gram, descent = np.zeros((width, width)), np.zeros(width)
        for matrix, target, weights in self._blocks():
            gram += matrix.gram(weights, self.deadline)
            descent += matrix.descent(target, weights, np.zeros(width))
        return gram, descent

    def _blocks(self, rows_per_term: int = 64) -> Iterator[Rows]:
        """Each block costs a few passes over a square of the terms, so wide blocks must be long too."""
        size = max(_ROWS_PER_BLOCK, rows_per_term * len(self.units))
        for start, stop in spans(self.n_rows, size):
            self.deadline.check()
            yield self.rows_of(slice(start, stop))

    @property
    def _penalties(self) -> Floats:
        return self.alpha * self.units**2

    def _by_cholesky(self, gram: Floats, descent: Floats, lengths: Floats) -> tuple[Floats, Floats] | None:
        """The normal equations: a solution, and the directions in which it is free.

        Pivoting sets aside the columns that the others seem to explain. But the Gram matrix has only
        half the digits of the rows, so if the rows show that to be inexact, there is no answer.
        """
        factor, order, rank, _ = lapack.dpstrf((gram / np.outer(lengths, lengths)).T, _WEAK_PIVOT, 0, True)
        kept, spare, triangle = order[:rank] - 1, order[rank:] - 1, np.asfortranarray(factor[:rank, :rank])
        free, coefficients = np.zeros((len(gram), len(spare))), np.zeros(len(gram))
        if rank == 0:
            return coefficients, free
        if len(spare):
            free[kept], free[spare] = -lapack.dtrtrs(triangle, factor[:rank, rank:])[0], np.eye(len(spare))
            free /= lengths[:, None]
            if not self._changes_nothing(free):
                return None
        for step in range(1 if triangle[-1, -1] ** 2 > _SAFE_PIVOT else 4):
            if step:
                descent = -self._penalties * coefficients
                for matrix, target, weights in self._blocks():
                    descent += matrix.descent(target, weights, coefficients)
            coefficients[kept] += lapack.dpotrs(triangle, (descent / lengths)[kept])[0] / lengths[kept]
        return coefficients, free

    def _changes_nothing(self, directions: Floats) -> bool:
        """One irregular mix of the directions stands for them all."""
        mix = directions @ np.sqrt(np.arange(2, directions.shape[1] + 2))
        change = self._penalties @ mix**2
        for matrix, _, weights in self._blocks():
            change += weights @ matrix.times(mix[None])[0] ** 2
        return bool(change <= (_NEGLIGIBLE * directions.shape[1]) ** 2)

    def _by_rotation(self, lengths: Floats) -> tuple[Floats, Floats]:
        """QR, a block of rows at a time, and then an SVD of its triangle. No digits are lost to squaring."""
        width = len(lengths)
        triangle = np.column_stack([np.diag(np.sqrt(self._penalties) / lengths), np.zeros(width)])
        for matrix, target, weights in self._blocks(rows_per_term=1):
            rows = np.column_stack([matrix.written_out() / lengths, target]) * np.sqrt(weights[:, None])
            triangle = qr(np.vstack([rows, triangle]), mode="r", check_finite=False)[0][:width]
        left, sizes, right = np.linalg.svd(triangle[:, :-1])
        rank = np.count_nonzero(sizes > sizes[0] * 1e-13)
        coefficients = (triangle[:, -1] @ left[:, :rank] / sizes[:rank]) @ right[:rank]
        return coefficients / lengths, right[rank:].T / lengths[:, None]

    def _shortest(self, coefficients: Floats, free: Floats) -> Floats:
        if not free.size:
            return coefficients
        self.deadline.check()
        directions, wanted = self.units[:, None] * free, self.units * coefficients
        # Pivoting is many times slower, and is needed only if the directions differ wildly in size.
        reached, triangle = qr_multiply(directions, wanted)
        if (sizes := np.abs(triangle.diagonal())).min() > _PLAIN_PIVOT * sizes.max():
            return np.asarray(coefficients - free @ solve_triangular(triangle, reached))
        return np.asarray(coefficients - free @ lstsq(directions, wanted, 1e-10, lapack_driver="gelsy")[0])

    def _by_iteration(self, max_iter: int) -> tuple[Floats, bool]:
        """Memory grows only with the width. Ties go to the least coefficients in units of column length."""
        (matrix, target, weights), penalties = self.rows_of(slice(None)), self._penalties
        diagonal = _lengths(matrix.squares(weights[None])[0] + penalties) ** 2

        def multiply(vector: Floats) -> Floats:
            self.deadline.check()
            return np.asarray(matrix.sums(weights * matrix.times(vector[None]))[0] + penalties * vector)

        descent = matrix.descent(target, weights, np.zeros(matrix.width))
        return conjugate_gradients(multiply, lambda vector: vector / diagonal, descent, 1e-10, max_iter)


def _lengths(squares: Floats) -> Floats:
    return np.sqrt(np.where(squares > 0, squares, 1))
