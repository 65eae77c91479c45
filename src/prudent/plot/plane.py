"""Two of the user's columns as a plane: its pixels, and the rows that lie in it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy import ndimage

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.threads import spans
from prudent.plot.canvas import Entry, marks, name_axes
from prudent.plot.rows import Made, Rows
from prudent.present.palette import PAPER

MOST_POINTS = 2_000
_COARSE, _ZOOM = 120, 4
PIXELS = _COARSE * _ZOOM
_BATCH = 20_000


class Plane:
    """Arrays of pixels are by y and then x, both ascending.

    Attributes:
        points: Where each row is drawn.
        shown: The rows that are: those with both values, or of very many, a sample.
    """

    def __init__(self, rows: Rows, columns: Any) -> None:
        self.rows, self.positions = rows, rows.choose(columns, 2)
        self.x, self.y = map(rows.dimension, self.positions)
        self.extent = (*self.x.limits(), *self.y.limits())
        self.points = np.column_stack([self.x.scattered(0), self.y.scattered(1)])
        complete = np.flatnonzero(~np.isnan(self.points).any(axis=1))
        self.shown = np.sort(np.random.default_rng(0).permutation(complete)[:MOST_POINTS])

    def centres(self, n_pixels: int = PIXELS) -> tuple[Floats, Floats]:
        shares, (left, right, bottom, top) = (np.arange(n_pixels) + 0.5) / n_pixels, self.extent
        return left + shares * (right - left), bottom + shares * (top - bottom)

    def measure(self, question: Callable[[Made], Array]) -> tuple[Floats, Floats, Array]:
        """The answers on a coarse grid, with its x and y."""
        xs, ys = self.centres(_COARSE)
        answers = self._ask(question, *(grid.ravel() for grid in np.meshgrid(xs, ys)))
        return xs, ys, answers.reshape(_COARSE, _COARSE, *answers.shape[1:])

    def label(self, question: Callable[[Made], Ints]) -> Ints:
        """A label for each pixel. Only near a boundary, or near a row, is each pixel asked about."""
        coarse = self.measure(question)[2]
        is_unsure = ndimage.maximum_filter(coarse, 3) != ndimage.minimum_filter(coarse, 3)
        x, y = self.points[self.shown].T
        has_row = np.histogram2d(y, x, _COARSE, (self.extent[2:], self.extent[:2]))[0] > 0
        block = np.ones((_ZOOM, _ZOOM), np.int64)
        labels, (down, across) = np.kron(coarse, block), np.kron(is_unsure | has_row, block).nonzero()
        if len(down):
            xs, ys = self.centres()
            labels[down, across] = self._ask(question, xs[across], ys[down])
        return labels

    def _ask(self, question: Callable[[Made], Array], xs: Floats, ys: Floats) -> Array:
        across, up = self.positions
        batches = (slice(*span) for span in spans(len(xs), _BATCH))
        return np.concatenate([question(self.rows.made_up({across: xs[at], up: ys[at]})) for at in batches])

    def borders(self, labels: Ints) -> tuple[Floats, Floats]:
        """The x and y of one broken line along all the sides that part unlike pixels."""
        down, across = (labels[:, 1:] != labels[:, :-1]).nonzero()
        upright = [across + 1, across + 1, down, down + 1]
        down, across = (labels[1:] != labels[:-1]).nonzero()
        x0, x1, y0, y1 = np.hstack([upright, [across, across + 1, down + 1, down + 1]]) / PIXELS
        (left, right, bottom, top), gaps = self.extent, np.full(len(x0), np.nan)
        xs, ys = np.column_stack([x0, x1, gaps]).ravel(), np.column_stack([y0, y1, gaps]).ravel()
        return left + xs * (right - left), bottom + ys * (top - bottom)

    def scatter(self, ax: Axes, classes: Ints, names: list[str], areas: Floats | None = None) -> list[Entry]:
        """The rows of each class, and an entry for the legend even if it has none."""
        usual = float(np.clip(9_000 / max(1, len(self.shown)), 12, 34))
        for index in range(len(names)):
            own = self.shown[classes[self.shown] == index]
            sizes = usual if areas is None else areas[own]
            x, y = self.points[own].T
            ax.scatter(x, y, s=sizes, edgecolors=PAPER, linewidths=0.4, zorder=3, **marks(index))
        return [(Line2D([], [], linestyle="none", **marks(index)), name) for index, name in enumerate(names)]

    def frame(self, ax: Axes, note: str, has_points: bool = True) -> None:
        ax.set(xlim=self.extent[:2], ylim=self.extent[2:])
        self.x.mark(ax.xaxis)
        self.y.mark(ax.yaxis)
        drawn = sample_note(len(self.shown), len(self.points)) if has_points else ""
        name_axes(ax, self.x.name, self.y.name, f"{note} {drawn}")


def sample_note(n_shown: int, n_rows: int) -> str:
    return f"{n_shown:,} of the {n_rows:,} rows are shown." if n_shown < n_rows else ""
