"""The square of the Gram matrix on which SMO works.

SMO reads only the rows that it moves, often a small share. So RBF rows are computed when first read.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, aligned
from prudent.core.kernels import subroutine, unsigned
from prudent.learners.svm import gaussian

_NO_POINTS, _NO_PANELS = np.empty((0, 0), np.float32), np.empty((0, 0, 0), np.float32)


class Block(NamedTuple):
    """A row of `values` holds nothing until it `is_filled`, from its point and the panels."""

    values: Array
    diagonal: Floats
    is_filled: Array
    points: Array
    panels: Array
    spare: Array

    @classmethod
    def filled(cls, values: Array) -> "Block":
        diagonal = values.diagonal().astype(np.float64)
        return cls(values, diagonal, np.ones(len(values), bool), _NO_POINTS, _NO_PANELS, _NO_POINTS.ravel())

    @classmethod
    def of_gaussian(cls, points: Array) -> "Block":
        n_rows, panels = len(points), gaussian.as_panels(points)
        values = aligned((n_rows + 1, len(panels) * gaussian.PANEL), np.float32)
        return cls(values[:-1], np.ones(n_rows), np.zeros(n_rows, bool), points, panels, values[-1])


@subroutine
def fill_row(block: Block, row: int) -> None:
    """By way of a float32 row, so that this also compiles for the float64 blocks that never need it."""
    for index in range(len(block.panels)):
        gaussian.fill_one(block.points[row], block.panels[index], block.spare, index * gaussian.PANEL)
    values = block.values[row]
    for place in range(len(values)):
        values[unsigned(place)] = block.spare[unsigned(place)]
    block.is_filled[row] = True
