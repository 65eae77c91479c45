"""Local lines on one column. Once it is sorted, neighbours are a run of rows, and need no search."""

import math
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.kernels import inline, kernel, summing, unsigned
from prudent.learners.neighbors.planes import within_reason

# The farthest neighbours keep this much weight, so that they count where the others settle nothing.
LEAST_WEIGHT = 1e-8
_LEAST_SPREAD = 1e-4  # Of the radius squared. Below it, plain sums of squares would cancel.


class Curve(NamedTuple):
    """The rows in the order of their one column."""

    x: Floats
    y: Floats

    @classmethod
    def build(cls, x: Floats, y: Floats) -> "Curve":
        order = x.argsort()
        return cls(x[order], y[order])

    def heights(self, queries: Floats, k: int) -> Floats:
        """The tricube-weighted line at each query; NaN where the neighbours are too bunched for this way."""
        heights = np.empty(len(queries))
        _fit_lines(self.x, self.y, np.array(queries), k, heights)
        return heights


@inline
def _first_of_nearest(x: Floats, query: float, k: int) -> int:
    low, high = 0, len(x) - k
    while low < high:
        middle = (low + high) >> 1
        if query - x[unsigned(middle)] > x[unsigned(middle + k)] - query:
            low = middle + 1
        else:
            high = middle
    return low


@summing
def _line_at(x: Floats, y: Floats, query: float) -> float:
    per_radius, origin = 1 / max(query - x[0], x[-1] - query), y[len(y) // 2]
    total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    for row in range(len(x)):
        across, up = _gap(x[row], query) * per_radius, _gap(y[row], origin)
        inside = 1 - abs(across * across * across)
        weight = max(inside * inside * inside, LEAST_WEIGHT)
        total += weight
        sum_x += weight * across
        sum_y += weight * up
        sum_xx += weight * across * across
        sum_xy += weight * across * up
        sum_yy += weight * up * up
    mean_x, mean_y = sum_x / total, sum_y / total
    xx, xy, yy = sum_xx - mean_x * sum_x, sum_xy - mean_x * sum_y, sum_yy - mean_y * sum_y
    if not (total > _LEAST_SPREAD * len(x) and xx > _LEAST_SPREAD * total):
        return np.nan
    per_row = math.sqrt(total / len(x))  # So that the weights have a mean of 1.
    gain, leverage = xy / math.sqrt(xx), -mean_x / math.sqrt(xx) * per_row
    leverage = within_reason(leverage, max(yy, 0.0), max(yy - gain**2, 0.0))
    return float(origin + mean_y + gain * leverage / per_row)


@inline
def _gap(cell: float, origin: float) -> float:
    """Kept apart from the sums, whose freedom to reorder must not reach it."""
    return cell - origin


@kernel
def _fit_lines(x: Floats, y: Floats, queries: Floats, k: int, heights: Floats) -> None:
    for index in range(len(queries)):
        first = _first_of_nearest(x, queries[index], k)
        heights[index] = _line_at(x[first : first + k], y[first : first + k], queries[index])
