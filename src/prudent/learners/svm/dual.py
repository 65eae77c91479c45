"""The dual quadratic program, and sequential minimal optimisation (SMO) on a block of it.

Classification and regression are one problem. Find a coefficient for each row, to

    maximise    sum(target * c) - epsilon * sum(|c|) - c @ K @ c / 2
    subject to  sum(c) = 0,  lower <= c <= upper.

For classes the target is ±1, epsilon is 0, and c is alpha times the target. The slope of the objective
along a coefficient is its row's residual, `target - K @ c`, give or take epsilon. To keep the sum, one
coefficient must fall as another rises, so c is optimal when no row gains more by rising than another
loses by falling. The amount by which that fails is the gap.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.intrinsics import bits_of
from prudent.core.kernels import inline, kernel, unsigned
from prudent.learners.svm.blocks import Block, fill_row

_PLACE = (1 << 12) - 1  # A block has no more rows than these bits can number.
_MAGNITUDE = (1 << 63) - 1
_LEAST_KEY = -(1 << 63)
_FLATTEST = 1e-12


class Dual(NamedTuple):
    """The problem and its solution so far. Solvers change `coefficients` and `residuals` in place."""

    coefficients: Floats
    residuals: Floats
    lower: Floats
    upper: Floats
    epsilon: float

    @classmethod
    def of_classes(cls, signs: Floats, limits: Floats) -> "Dual":
        lower, upper = np.where(signs < 0, -limits, 0), np.where(signs > 0, limits, 0)
        return cls(np.zeros(len(signs)), signs.copy(), lower, upper, 0.0)

    @classmethod
    def of_quantities(cls, target: Floats, limits: Floats, epsilon: float) -> "Dual":
        return cls(np.zeros(len(target)), target.copy(), -limits, limits, float(epsilon))

    def take(self, rows: Ints) -> "Dual":
        """The problem that is left when all other coefficients are held fixed."""
        return Dual(
            self.coefficients[rows], self.residuals[rows], self.lower[rows], self.upper[rows], self.epsilon
        )

    def slopes(self) -> Floats:
        """Two rows: the gain as each coefficient rises (-inf if it can't), and the loss as it falls (inf)."""
        slopes = np.empty((2, len(self.residuals)))
        _find_slopes(*self, slopes)
        return slopes

    def intercept(self) -> float:
        """The slope that all free coefficients share, or else the middle of the range that is optimal."""
        gains, losses = self.slopes()
        is_free = gains == losses
        if is_free.any():
            return float(gains[is_free].mean())
        ends = [end for end in (gains.max(), losses.min()) if np.isfinite(end)]
        return float(np.mean(ends))

    def decision_values(self, target: Floats) -> Floats:
        return target - self.residuals + self.intercept()


def smo(dual: Dual, block: Block, tolerance: float, most_steps: int) -> int:
    """Improve pairs of coefficients until the gap is within `tolerance`. Returns the number of steps."""
    return _smo(dual, block, tolerance, most_steps, np.empty((2, len(dual.residuals))))


@kernel
def _smo(dual: Dual, block: Block, tolerance: float, most_steps: int, offsets: Floats) -> int:
    """A row's gain is its residual plus its `rise`, and its loss is its residual plus its `fall`."""
    coefficients, residuals, lower, upper, epsilon = dual
    gram, diagonal, rises, falls = block.values, block.diagonal, offsets[0], offsets[1]
    for row in range(len(residuals)):
        rises[row], falls[row] = _offsets(coefficients[row], lower[row], upper[row], epsilon)
    amount, i, j = 0.0, 0, 0
    for step in range(most_steps + 1):
        if not block.is_filled[j]:
            fill_row(block, j)
        i = _update_and_find_steepest(residuals, rises, amount, gram[i], gram[j])
        if not block.is_filled[i]:
            fill_row(block, i)
        gain = residuals[i] + rises[i]
        j, has_gap = _best_partner(residuals, falls, gain, tolerance, diagonal, gram[i], diagonal[i])
        if not has_gap or step == most_steps:
            return step
        # The slope changes at zero, so a step ends there, as it does at a bound.
        ceiling = 0.0 if coefficients[i] < 0 else upper[i]
        floor = 0.0 if coefficients[j] > 0 else lower[j]
        headroom, legroom = ceiling - coefficients[i], coefficients[j] - floor
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], _FLATTEST)
        amount = min((gain - residuals[j] - falls[j]) / curvature, min(headroom, legroom))
        coefficients[i] = ceiling if amount == headroom else coefficients[i] + amount
        coefficients[j] = floor if amount == legroom else coefficients[j] - amount
        rises[i], falls[i] = _offsets(coefficients[i], lower[i], upper[i], epsilon)
        rises[j], falls[j] = _offsets(coefficients[j], lower[j], upper[j], epsilon)
    return most_steps


@inline
def _update_and_find_steepest(
    residuals: Floats, rises: Floats, amount: float, risen: Array, fallen: Array
) -> int:
    """Apply the last step to the residuals, and find the row that gains most by rising."""
    best = _LEAST_KEY
    for row in range(len(residuals)):
        at = unsigned(row)
        residuals[at] -= amount * (np.float64(risen[at]) - fallen[at])
        best = max(best, _key(residuals[at] + rises[at], row))
    return best & _PLACE


@inline
def _best_partner(
    residuals: Floats,
    falls: Floats,
    gain: float,
    tolerance: float,
    diagonal: Floats,
    own: Array,
    own_norm: float,
) -> tuple[int, bool]:
    """The row whose fall would improve the objective most, by the second-order rule of Fan, Chen and Lin."""
    best = 0
    for row in range(len(residuals)):
        at = unsigned(row)
        slope = gain - residuals[at] - falls[at]
        curvature = max(own_norm + diagonal[at] - 2.0 * own[at], _FLATTEST)
        improvement = slope * slope / curvature if slope > tolerance else 0.0
        best = max(best, bits_of(improvement) & ~_PLACE | row)
    return best & _PLACE, best > _PLACE


@inline
def _key(number: float, place: int) -> int:
    """An integer that sorts as the number does and ends in its place, so that argmax is a vectorised max."""
    bits = bits_of(number)
    return int((bits ^ (bits >> 63 & _MAGNITUDE)) & ~_PLACE | place)


@inline
def _offsets(coefficient: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    rise = -epsilon if coefficient >= 0 else epsilon
    fall = epsilon if coefficient <= 0 else -epsilon
    return rise if coefficient < upper else -np.inf, fall if coefficient > lower else np.inf


@kernel
def _find_slopes(
    coefficients: Floats, residuals: Floats, lower: Floats, upper: Floats, epsilon: float, slopes: Floats
) -> None:
    for row in range(len(residuals)):
        rise, fall = _offsets(coefficients[row], lower[row], upper[row], epsilon)
        slopes[0, row], slopes[1, row] = residuals[row] + rise, residuals[row] + fall
