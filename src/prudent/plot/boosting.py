"""AdaBoost's weights and margins."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullFormatter

from prudent.core.arrays import Floats
from prudent.learners.ensembles.adaboost import AdaBoostClassifier
from prudent.learners.parameters import one_of, whole
from prudent.plot.canvas import (
    SHADES,
    WIDTH,
    add_legend,
    add_scale,
    as_counts,
    as_percent,
    canvas,
    height_for,
    name_axes,
    name_ticks,
    require,
    strokes,
    unsuitable,
)
from prudent.plot.plane import Plane
from prudent.plot.rows import Rows, classes_of, named
from prudent.present.palette import FAINT
from prudent.tables.raw import text_of

_MOST_ROWS = 25
_USUAL_AREA, _LARGEST_AREA = 30.0, 500.0


def boosting_weights(
    model: AdaBoostClassifier,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    after: int | None = None,
    columns: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """AdaBoost's weights D on its training rows: round by round, for the rows that get the most.

    With `after`, a number of rounds, the rows are drawn across two `columns`, with areas in proportion to D.

    >>> import prudent
    >>> X, y = [[1], [2], [3], [4]], ["no", "yes", "no", "no"]
    >>> model = prudent.AdaBoostClassifier(n_estimators=5).fit(X, y)
    >>> prudent.plot.boosting_weights(model, X, y).images[0].get_array().shape
    (4, 6)
    """
    rows = _rows_for(model, X, y)
    require("after", after, one_of(None) | whole(at_least=0, at_most=len(model.alphas_)))
    weights = model.distributions(rows.table, rows.y, sample_weight)
    if after is None:
        return _by_round(weights, ax)
    plane, classes, now = Plane(rows, columns), classes_of(model), weights[after]
    with canvas(ax, WIDTH, 4.3) as ax:
        areas = now * min(_USUAL_AREA * len(now), _LARGEST_AREA / now.max())
        entries = plane.scatter(ax, rows.outcomes(classes)[0], list(map(text_of, classes)), areas)
        plane.frame(ax, f"A row's area is its weight after {after} round{'s' * (after != 1)}.")
        add_legend(ax, entries)
    return ax


def _by_round(weights: Floats, ax: Axes | None) -> Axes:
    n_weighed = np.count_nonzero(weights[0])
    heaviest = np.argsort(-weights.mean(axis=0), kind="stable")[: min(n_weighed, _MOST_ROWS)]
    shown = weights[:, heaviest].T
    with canvas(ax, WIDTH, max(2.2, height_for(len(heaviest), 0.17))) as ax:
        shades = LogNorm(max(shown.min(), shown.max() / 1e3), shown.max(), clip=True)
        image = ax.imshow(shown, SHADES, shades, aspect="auto", interpolation="nearest")
        scale = add_scale(ax, image, "weight D")
        scale.set_ticks(np.geomspace(scale.norm.vmin or 1, scale.norm.vmax or 1, 5).tolist())
        scale.ax.yaxis.set(major_formatter="{x:.2g}", minor_formatter=NullFormatter())
        scale.minorticks_off()
        as_counts(ax.xaxis)
        ax.grid(False)
        name_ticks(ax.yaxis, range(len(heaviest)), [f"{row:,}" for row in heaviest])
        note = f"The {len(heaviest)} heaviest of {n_weighed:,} rows." if len(heaviest) < n_weighed else ""
        name_axes(ax, "rounds done", "row, from 0", note)
    return ax


def margins(models: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The share of rows whose margin is at most each value. Its height at 0 is the error.

    `models` is one AdaBoost, a list, or a dict by name, such as one for each number of rounds.

    >>> import prudent
    >>> X, y = [[1], [2], [3], [4]], ["no", "yes", "no", "no"]
    >>> prudent.plot.margins(prudent.AdaBoostClassifier(n_estimators=5).fit(X, y), X, y).get_xlabel()
    'margin'
    """
    found = {}
    for name, model in named(models, alone="margins").items():
        rows = _rows_for(model, X, y)
        found[name] = model.margins(rows.table, rows.y)[rows.outcomes(classes_of(model))[1]]
    with canvas(ax) as ax:
        entries = []
        for index, (name, own) in enumerate(found.items()):
            values, counts = np.unique(own, return_counts=True)
            shares = [0, *counts.cumsum() / len(own), 1]
            entries.append((ax.step([-1, *values, 1], shares, where="post", **strokes(index))[0], name))
        wrong = ax.axvspan(-1, 0, color=FAINT, alpha=0.6, linewidth=0, zorder=0)
        ax.set(xlim=(-1.02, 1.02), ylim=(-0.02, 1.02), xticks=[-1, -0.5, 0, 0.5, 1])
        as_percent(ax.yaxis)
        name_axes(ax, "margin", "rows with at most this margin")
        add_legend(ax, [*entries, (wrong, "misclassified")])
    return ax


def _rows_for(model: Any, X: Any, y: Any) -> Rows:
    if not isinstance(model, AdaBoostClassifier):
        raise unsuitable(model, "an AdaBoostClassifier of prudent's")
    return Rows(model, X, y)
