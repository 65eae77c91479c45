"""Rectangles over encoded rows: a range for each number, and a set of levels for each category."""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, read_only, strided
from prudent.core.errors import InputError
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.threads import spans

DEEPEST = 1.0  # Depths are in training ranges. A wrong level or blank is one range outside.
FARTHEST = 1e6
_STEPS_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False)
class Boxes:
    """One rectangle for each class. That of a class with no rows has every `low` above its `high`.

    Attributes:
        low, high: Classes by features. They hold for numbers.
        allowed: Classes by slots. Each feature has a slot for a blank, and then one for each level.
        ranges: The least and the greatest training value of each feature.
    """

    low: Floats
    high: Floats
    allowed: Array
    n_levels: Ints
    ranges: Floats

    @staticmethod
    def around(values: Floats, n_levels: Ints, rows_by_class: list[Array]) -> "Boxes":
        """The tightest rectangle around each set of rows."""
        starts = _starts(n_levels)
        allowed, sides = np.zeros((len(rows_by_class), starts[-1]), bool), []
        for slots, rows in zip(allowed, rows_by_class, strict=True):
            cells = values[rows]
            sides.append(_extent(cells))
            slots[starts[:-1]] = np.isnan(cells).any(axis=0)
            for feature in np.flatnonzero(n_levels):
                levels = cells[:, feature]
                slots[starts[feature] + 1 + levels[~np.isnan(levels)].astype(np.int64)] = True
        low, high = np.array(sides).transpose(1, 0, 2).copy()
        return Boxes(low, high, allowed, n_levels.copy(), _extent(values))

    def levels(self, box: int, feature: int) -> tuple[bool, list[int]]:
        """Whether the rectangle lets in a blank, and which levels it does."""
        start = _starts(self.n_levels)[feature]
        slots = self.allowed[box, start : start + 1 + self.n_levels[feature]]
        return bool(slots[0]), np.flatnonzero(slots[1:]).tolist()

    def depths(self, values: Floats) -> Floats:
        """Rows by classes. Inside, the distance to the nearest side that shuts out any of the training range.
        Outside, minus the sum of the distances by which the row misses."""
        depths = np.empty((len(values), len(self.low)))
        parts = self.low, self.high, self.allowed, self.ranges
        low, high, allowed, ranges = (read_only(np.ascontiguousarray(part)) for part in parts)
        (cells, row_step, column_step), starts = strided(values), _starts(self.n_levels)
        for start, stop in spans(len(values), 1 + _STEPS_AT_ONCE // max(1, low.size)):
            rows = cells[start * row_step :], row_step, column_step
            _depths(*rows, low, high, allowed, ranges, starts, depths[start:stop])
        return depths

    def check(self, n_levels: Ints, n_classes: int) -> None:
        n_features = len(n_levels)
        if not (
            np.array_equal(self.n_levels, n_levels)
            and self.low.shape == self.high.shape == (n_classes, n_features)
            and self.allowed.dtype == bool
            and self.allowed.shape == (n_classes, _starts(n_levels)[-1])
            and self.ranges.shape == (2, n_features)
            and not any(np.isnan(part).any() for part in (self.low, self.high, self.ranges))
        ):
            raise InputError("The model's rectangles do not fit its features and classes.")


def _starts(n_levels: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(n_levels + 1)])


def _extent(cells: Floats) -> Floats:
    return np.array([np.fmin.reduce(cells, initial=np.inf), np.fmax.reduce(cells, initial=-np.inf)])


@kernel
def _depths(
    cells: Floats,
    row_step: int,
    column_step: int,
    low: Floats,
    high: Floats,
    allowed: Array,
    ranges: Floats,
    starts: Ints,
    depths: Floats,
) -> None:
    for row in range(len(depths)):
        for box in range(len(low)):
            inside, outside = DEEPEST, 0.0
            for feature in range(low.shape[1]):
                cell = cells[unsigned(row * row_step + feature * column_step)]
                if cell != cell or starts[feature + 1] - starts[feature] > 1:
                    slot = starts[feature] + (0 if cell != cell else 1 + int(cell))
                    outside += DEEPEST * (not allowed[box, unsigned(slot)])
                    continue
                least, greatest = ranges[0, feature], ranges[1, feature]
                above, below = cell - low[box, feature], high[box, feature] - cell
                if min(above, below) < 0:
                    outside += _in_ranges(-min(above, below), greatest - least)
                    continue
                if low[box, feature] > least:
                    inside = min(inside, _in_ranges(above, greatest - least))
                if high[box, feature] < greatest:
                    inside = min(inside, _in_ranges(below, greatest - least))
            depths[row, box] = -outside if outside else inside


@inline
def _in_ranges(distance: float, span: float) -> float:
    """Never 0, so that just outside is not inside."""
    if not (0 < span < np.inf and distance < np.inf):
        return DEEPEST
    return min(max(distance / span, 1e-9), FARTHEST)
