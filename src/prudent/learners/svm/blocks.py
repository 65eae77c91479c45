"""The square of the Gram matrix on which SMO works.

SMO reads only the rows that it moves, often a small share. So RBF rows are computed when first read.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, aligned
from prudent.core.kernels import subroutine, unsigned
from prudent.learners.svm import gaussian

_NOTHING = np.empty(0, np.float32)
_NO_SOURCE = _NOTHING.reshape(0, 0), _NOTHING.reshape(0, 0, 0), gaussian.Metric(0, 0.0), _NOTHING


class Block(NamedTuple):
    """A row of `values` holds nothing until it `is_filled`, from its point and the panels."""

    values: Array
    diagonal: Floats
    is_filled: Array
    points: Array
    panels: Array
    metric: gaussian.Metric
    spare: Array

    @classmethod
    def filled(cls, values: Array) -> "Block":
        diagonal = values.diagonal().astype(np.float64)
        return cls(values, diagonal, np.ones(len(values), bool), *_NO_SOURCE)

    @classmethod
    def of_gaussian(cls, points: Array, metric: gaussian.Metric) -> "Block":
        n_rows, panels = len(points), gaussian.as_panels(points)
        values = aligned((n_rows + 1, len(panels) * gaussian.PANEL), np.float32)
        return cls(values[:-1], np.ones(n_rows), np.zeros(n_rows, bool), points, panels, metric, values[-1])


@subroutine
def fill_row(block: Block, row: int) -> None:
    """By way of a float32 row, so that this also compiles for the float64 blocks that never need it."""
    point = block.points[row]
    for index in range(len(block.panels)):
        gaussian.fill_one(point, block.panels[index], block.metric, block.spare, index * gaussian.PANEL)
    values = block.values[row]
    for place in range(len(values)):
        values[unsigned(place)] = block.spare[unsigned(place)]
    block.is_filled[row] = True
