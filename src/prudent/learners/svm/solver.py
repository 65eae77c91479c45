"""Solving the dual by decomposition: improve some coefficients, then bring every residual up to date.

The rows chosen are a block for SMO, or else all those that are still unsettled. Those are solved in the
same way, and meanwhile the settled rows cost nothing.
"""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.learners.svm.blocks import Block
from prudent.learners.svm.cache import cached
from prudent.learners.svm.dual import Dual, smo
from prudent.learners.svm.grams import Gram

# A block grows with the number of free coefficients. A problem of up to two blocks is taken whole.
_SMALLEST_BLOCK, _LARGEST_BLOCK = 768, 1536
_STEPS_PER_ROW = 6
_MOST_UNSETTLED = 0.6  # Of the rows, for the others to be set aside.
_GAP_LEFT = 0.03  # The share of the gap at which work on a part stops, since the rest has moved meanwhile.
_CARRIED_OVER = 0.75


@dataclass
class Solver:
    """Solves a dual in at most `steps_left` steps of SMO, keeping at most `cache_bytes` of kernel values."""

    steps_left: float
    cache_bytes: float
    n_threads: int
    deadline: Deadline
    n_steps: int = 0

    def solve(self, dual: Dual, gram: Gram, tolerance: float) -> bool:
        """Improve the dual in place, and say whether its gap came within the tolerance."""
        gram, block = self.cached(gram), np.empty(0, np.int64)
        while True:
            self.deadline.check()
            gains, losses = dual.slopes()
            highest, lowest = gains.max(), losses.min()
            gap = highest - lowest
            if gap <= tolerance or self.steps_left <= 0:
                return bool(gap <= tolerance)
            aim = max(0.99 * tolerance, _GAP_LEFT * gap)  # Under the tolerance, whatever the rounding.
            rows = ((gains > lowest) | (losses < highest)).nonzero()[0]
            if len(gains) > _SMALLEST_BLOCK and len(rows) <= _MOST_UNSETTLED * len(gains):
                part = dual.take(rows)
                self.solve(part, gram.take(rows), aim)
            elif len(rows := _next_block(gains, losses, block)) < len(gains):
                part, block = dual.take(rows), rows
                self._solve_block(part, gram.block(rows), aim)
            elif self._solve_block(dual, gram.block(rows), tolerance):
                return True
            else:
                continue
            self.move(dual, gram, rows, part.coefficients)

    def move(self, dual: Dual, gram: Gram, rows: Ints, coefficients: Floats) -> None:
        """Give these rows new coefficients."""
        changes = coefficients - dual.coefficients[rows]
        dual.coefficients[rows] = coefficients
        if len(moved := changes.nonzero()[0]):
            dual.residuals[:] -= gram.times(rows[moved], changes[moved], self.n_threads, self.deadline)

    def cached(self, gram: Gram) -> Gram:
        return cached(gram, self.cache_bytes, self.n_threads, self.deadline)

    def _solve_block(self, dual: Dual, block: Block, tolerance: float) -> bool:
        most_steps = int(min(self.steps_left, _STEPS_PER_ROW * max(len(block.values), _SMALLEST_BLOCK)))
        n_steps = smo(dual, block, tolerance, most_steps)
        self.steps_left -= max(1, n_steps)  # So that even idle rounds come to an end.
        self.n_steps += max(1, n_steps)
        return n_steps < most_steps


def _next_block(gains: Floats, losses: Floats, last: Ints) -> Ints:
    """The steepest rows in each direction, then the last block's free rows, without which it would zigzag."""
    is_free = gains == losses
    size = min(max(_SMALLEST_BLOCK, int(np.count_nonzero(is_free))), _LARGEST_BLOCK)
    if len(gains) <= 2 * size:
        return np.arange(len(gains))
    kept = last[is_free[last]][: int(_CARRIED_OVER * size)]
    half = (size - len(kept)) // 2
    rows = np.concatenate([gains.argpartition(-half)[-half:], losses.argpartition(half)[:half], kept])
    return np.asarray(rows[np.sort(np.unique(rows, return_index=True)[1])])
