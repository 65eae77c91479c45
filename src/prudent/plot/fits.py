"""Predictions along one column."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.plot.canvas import Entry, add_legend, as_percent, canvas, name_axes, strokes, unsuitable
from prudent.plot.plane import MOST_POINTS, sample_note
from prudent.plot.rows import Made, Rows, named, require_fitted
from prudent.present.palette import MUTED
from prudent.tables.raw import text_of

_N_POINTS = 500
_COVERAGE = 0.9


def fitted_curves(models: Any, X: Any, y: Any = None, *, column: Any = None, ax: Axes | None = None) -> Axes:
    """The rows along one `column`, and what each of the `models` predicts there.

    `models` is one, a list, or a dict by name; a plain function of X will do. A lone model's prediction
    intervals are shaded, if it has them. A classifier gives each class's probability.

    >>> import prudent
    >>> X, y = {"x": [0, 1, 2, 3]}, [0, 1, 4, 9]
    >>> fits = {f"degree {d}": prudent.LinearRegressor(degree=d).fit(X, y) for d in (1, 2)}
    >>> len(prudent.plot.fitted_curves(fits, X, y).lines)
    2
    """
    models = named(models, alone="prediction")
    for model in models.values():
        require_fitted(model)
        if not (hasattr(model, "predict") or callable(model)):
            raise unsuitable(model, "fitted models, or functions of X")
    if len(kinds := {hasattr(model, "classes_") for model in models.values()}) > 1:
        raise InputError("Probabilities and quantities can't share an axis. Draw the classifiers apart.")
    first = max(models.values(), key=lambda model: hasattr(model, "schema_"))
    rows, of_classes = Rows(first, X, y), kinds.pop()
    [position] = rows.choose(column, 1)
    along = rows.dimension(position)
    limits, levels = along.limits(), along.feature.levels
    places = np.linspace(np.nanmin(along.places), np.nanmax(along.places), len(levels or ()) or _N_POINTS)
    made = rows.made_up({position: places})
    curves = [curve for name in models for curve in _curves(rows, made, name, models[name], len(models) == 1)]
    with canvas(ax) as ax:
        dots: dict[str, Any] = (
            {"linestyle": "none", "marker": "_", "markersize": 22, "markeredgewidth": 2.5} if levels else {}
        )
        entries: list[Entry] = [
            (ax.plot(places, heights, **strokes(index) | dots, zorder=3)[0], name)
            for index, (name, heights) in enumerate(curves)
        ]
        if len(models) == 1 and hasattr(first, "predict_interval") and not levels:
            low, high = first.predict_interval(made, _COVERAGE).T
            band = ax.fill_between(places, low, high, color=strokes(0)["color"], alpha=0.15, linewidth=0)
            entries.append((band, f"{_COVERAGE:.0%} interval"))
        note = "" if rows.y is None else _add_rows(ax, rows, along.scattered(0), of_classes)
        if of_classes:
            ax.set_ylim(-0.04, 1.04)
            as_percent(ax.yaxis)
        ax.set_xlim(limits)
        along.mark(ax.xaxis)
        name_axes(
            ax, along.name, "probability" if of_classes else rows.y_name, f"{rows.held([position])} {note}"
        )
        add_legend(ax, entries)
    return ax


def _curves(rows: Rows, made: Made, name: str, model: Any, is_alone: bool) -> list[tuple[str, Floats]]:
    """Of two classes, only the second gets a curve."""
    if not hasattr(model, "classes_"):
        heights = rows.ask(model, "predict" if hasattr(model, "predict") else "__call__", made).ravel()
        if len(heights) not in (1, made.n_rows) or heights.dtype.kind not in "fiub":
            raise InputError(f"{name} must give one number for each row.")
        return [(name, np.broadcast_to(heights, made.n_rows))]
    if not hasattr(model, "predict_proba"):
        raise unsuitable(model, "a classifier that has predict_proba")
    by_class = list(zip(model.classes_, rows.ask(model, "predict_proba", made).T, strict=True))
    prefix = "" if is_alone else f"{name}: "
    return [(prefix + text_of(label), heights) for label, heights in by_class[len(by_class) == 2 :]]


def _add_rows(ax: Axes, rows: Rows, places: Floats, of_classes: bool) -> str:
    """Rows of two classes lie at 0 and 1, and those of more have no height to be drawn at."""
    if of_classes and len(rows.model.classes_) > 2:
        return ""
    heights, is_known = rows.outcomes(np.asarray(rows.model.classes_) if of_classes else None)
    shown = np.random.default_rng(0).permutation(np.flatnonzero(is_known & ~np.isnan(places)))[:MOST_POINTS]
    is_crowded = len(shown) > 200
    ax.scatter(
        places[shown], heights[shown], 8 if is_crowded else 20, MUTED, alpha=0.4 if is_crowded else 0.8, lw=0
    )
    if len(shown) and (spread := np.ptp(heights[shown])):  # A wild curve must not flatten the rows.
        low, high = ax.get_ylim()
        ax.set_ylim(max(low, heights[shown].min() - spread / 2), min(high, heights[shown].max() + spread / 2))
    return sample_note(len(shown), len(places))
