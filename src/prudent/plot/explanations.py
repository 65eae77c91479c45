"""What a model made by `learn` leans on."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from prudent.auto.accountable import Accountable
from prudent.auto.evidence.classes import class_names
from prudent.learners.parameters import whole
from prudent.plot.canvas import (
    HEIGHT,
    SHADES,
    WIDTH,
    add_legend,
    add_scale,
    as_percent,
    canvas,
    height_for,
    marks,
    name_axes,
    name_ticks,
    require,
    strokes,
    unsuitable,
)
from prudent.plot.dimensions import mark_in_units
from prudent.present.palette import BLUE, GREY, INK, SERIES


def importance(model: Any, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The `top` columns of a model made by `learn`, by how much worse it does when each is shuffled.

    >>> import prudent
    >>> table = {"heated": [False, True] * 50, "rent": [500.0, 650.5] * 50}
    >>> model = prudent.learn(table, "rent", keep="heated")
    >>> [label.get_text() for label in prudent.plot.importance(model).get_yticklabels()]
    ['heated']
    """
    require("top", top, whole(at_least=1))
    every = _accountable(model).importance_
    shown, places = every.head(top), range(min(top, every.height))
    names = ["all the others together" if name is None else name for name in shown["column"]]
    with canvas(ax, WIDTH, height_for(len(names))) as ax:
        colors = [BLUE if low > 0 else GREY for low in shown["low"]]
        ax.barh(places, shown["importance"].to_numpy(), 0.65, color=colors, alpha=0.75)
        ax.hlines(places, shown["low"].to_numpy(), shown["high"].to_numpy(), color=INK, linewidth=1)
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.set_ylim(len(names) - 0.4, -0.6)
        name_ticks(ax.yaxis, places, names)
        notes = (
            "Lines are 95% intervals.",
            "Grey may be chance." * (GREY in colors),
            f"The top {top} of {every.height} are shown." * (top < every.height),
        )
        loss = "log loss" if class_names(model) else "RMSE"
        name_axes(ax, f"rise in {loss} when the column is shuffled", note=" ".join(notes))
    return ax


def partial_dependence(model: Any, column: str, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """The mean prediction of a model made by `learn`, if every row had each value in this column.

    The model keeps the curves of its leading columns. For any other, pass rows as `X`.

    >>> import prudent
    >>> table = {"heated": [False, True] * 50, "rent": [500.0, 650.5] * 50}
    >>> model = prudent.learn(table, "rent", keep="heated")
    >>> prudent.plot.partial_dependence(model, "heated").get_ylabel()
    'heated'
    """
    curve, classes = _accountable(model)._dependence(column, X), class_names(model)
    means, sought = np.array(curve.predictions).T, list(range(len(classes) or 1))
    target = getattr(model, "call_", {}).get("target", "y")
    measure = "mean probability" if classes else f"mean prediction of {target}"
    if len(classes) == 2:
        sought = [int(model.class_order_[1])]  # The rarer.
        measure += f" that {target} is {classes[sought[0]]}"
    if len(classes) > len(SERIES):
        return _as_shades(curve.name, curve.labels, classes, means, ax)
    is_categorical, n_points = curve.kind == "category", len(curve.points)
    with canvas(ax, WIDTH, height_for(n_points + 1) if is_categorical else HEIGHT) as ax:
        if is_categorical:
            drawn = [
                ax.plot(means[at], range(n_points), ls="none", **marks(n)) for n, at in enumerate(sought)
            ]
            ax.set_ylim(n_points - 0.5, -0.5)
            name_ticks(ax.yaxis, range(n_points), curve.labels)
            ax.yaxis.grid(True)
            name_axes(ax, measure, curve.name)
        else:
            drawn = [
                ax.plot(curve.points, means[at], ms=4, **strokes(n) | marks(n)) for n, at in enumerate(sought)
            ]
            mark_in_units(ax.xaxis, next(one for one in model.schema_.features if one.name == curve.name))
            name_axes(ax, curve.name, measure)
        if classes:
            as_percent(ax.xaxis if is_categorical else ax.yaxis)
        if len(sought) > 1:
            add_legend(ax, [(line, name) for [line], name in zip(drawn, classes, strict=True)])
    return ax


def _as_shades(column: str, values: tuple[str, ...], classes: list[str], means: Any, ax: Axes | None) -> Axes:
    """So many lines could not be told apart, so each class gets a row."""
    with canvas(ax, WIDTH, min(30, height_for(len(classes), 0.19))) as ax:
        image = ax.imshow(means, SHADES, aspect="auto", interpolation="nearest", vmin=0)
        as_percent(add_scale(ax, image, "mean probability").ax.yaxis)
        name_ticks(ax.xaxis, range(len(values)), values)
        name_ticks(ax.yaxis, range(len(classes)), classes)
        name_axes(ax, column)
    return ax


def _accountable(model: Any) -> Accountable:
    if not isinstance(model, Accountable):
        raise unsuitable(model, "a model made by prudent.learn")
    model._fitted_schema()
    return model
