"""Decision regions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy import ndimage

from prudent.core.arrays import Array, Ints
from prudent.decisions.classes import ClassPolicy
from prudent.plot.canvas import SIZE, WIDTH, Entry, add_legend, canvas
from prudent.plot.fonts import FONTS, plain
from prudent.plot.plane import PIXELS, Plane
from prudent.plot.rows import Made, Rows, classes_of, places_in
from prudent.plot.workings import add_cells, add_gutters
from prudent.present.palette import FAINT, GREY, INK, MUTED, PAPER, SERIES, color_of, tint
from prudent.stats.costs import REFER
from prudent.tables.raw import text_of

_REJECTED = -1
_STRENGTH = 0.25
_MOST_UNTAGGED, _LONGEST_TAG = 3, 3
_LEAST_DEPTH = 9  # Pixels from the middle of a region to its border, if a tag is to fit.


def regions(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    columns: Any = None,
    costs: Any = None,
    reject_cost: float | None = None,
    workings: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """What any fitted classifier says across two `columns`, with the rows of `X` on top if `y` is given.

    With `costs` or a `reject_cost`, given here or to the model, the regions are those of its actions, and
    where it refers a case is hatched. `workings` adds an SVM's gutters and support vectors, or 1-NN's cells.

    >>> import prudent
    >>> X, y = {"a": [0, 1, 3, 4], "b": [0, 1, 0, 1]}, ["no", "no", "yes", "yes"]
    >>> ax = prudent.plot.regions(prudent.LogisticClassifier().fit(X, y), X, y, reject_cost=0.3)
    >>> [label.get_text() for label in ax.get_legend().get_texts()]
    ['no', 'yes', 'refer']
    """
    model = getattr(model, "best_estimator_", model)  # A search answers through it, and hides its workings.
    classes, rows = classes_of(model), Rows(model, X, y)
    plane, policy = Plane(rows, columns), rows.policy(costs, reject_cost)
    names, decide = _decisions(rows, policy)
    labels = plane.label(decide)
    tags, hues = _tags(names, labels), _hues(names, policy)
    with canvas(ax, WIDTH, 4.3) as ax:
        colors = [*(tint(color_of(hue), _STRENGTH) for hue in hues), FAINT]
        pixels = (255 * to_rgba_array(colors)).astype(np.uint8)[labels]
        ax.imshow(pixels, origin="lower", extent=plane.extent, aspect="auto", interpolation="nearest")
        extras = [*add_cells(ax, plane), *add_gutters(ax, plane)] if workings else []
        ax.plot(*plane.borders(labels), color=MUTED, linewidth=0.8)
        entries: list[Entry] = []
        if rows.y is not None:
            entries = plane.scatter(ax, rows.outcomes(classes)[0], names[: len(classes)])
        areas = (index for index in range(len(entries), len(names)) if (labels == index).any())
        entries += [(Patch(facecolor=colors[index], edgecolor=MUTED), names[index]) for index in areas]
        _add_tags(ax, plane, labels, tags)
        hatched = _add_hatching(ax, plane, labels == _REJECTED)
        keyed = [
            (mark, name if tags.get(name, name) == name else f"{tags[name]}: {name}")
            for mark, name in entries
        ]
        plane.frame(ax, rows.held(plane.positions), has_points=rows.y is not None)
        ax.grid(False)
        add_legend(ax, [*keyed, *hatched, *extras])
    return ax


def _decisions(rows: Rows, policy: ClassPolicy) -> tuple[list[str], Callable[[Made], Ints]]:
    """The names of the classes and then of any other actions, and a way from rows to places among those."""
    model, classes = rows.model, classes_of(rows.model)
    names = [text_of(label) for label in classes]
    if policy.costs.given():
        actions = [text_of(action) for action in policy.actions[: len(policy.losses)]]
        names += [action for action in actions if action not in names]
        places = np.array([*map(names.index, actions), _REJECTED])
        return names, lambda made: places[
            policy.choose(rows.probabilities(made), rows.amounts(policy, made))[0]
        ]

    def in_one_rectangle(made: Made) -> Ints:
        inside = rows.ask(model, "contains", made)
        return np.where(inside.sum(axis=1) == 1, inside.argmax(axis=1), _REJECTED)

    if hasattr(model, "predict_or_reject"):
        return names, in_one_rectangle
    return names, lambda made: places_in(classes, rows.ask(model, "predict", made))


def _hues(names: list[str], policy: ClassPolicy) -> list[int]:
    """An action takes the colour of the first class that it is best for, unless that class is an action."""
    actions, hues = list(map(text_of, policy.actions)), list(range(len(names)))
    for index, best in reversed([*enumerate(policy.losses.argmin(axis=0))]):
        if names[index] not in actions and (place := names.index(actions[best])) >= len(policy.classes):
            hues[place] = index
    return hues


def _tags(names: list[str], labels: Ints) -> dict[str, str]:
    """Few pale colours can be told apart, so more regions are marked: with short names, or else numbers."""
    if len(names) <= len(SERIES) and np.count_nonzero(np.unique(labels) != _REJECTED) <= _MOST_UNTAGGED:
        return {}
    are_short = all(len(FONTS.shown(name)) <= _LONGEST_TAG for name in names)
    return {name: name if are_short else str(number) for number, name in enumerate(names, start=1)}


def _add_tags(ax: Axes, plane: Plane, labels: Ints, tags: dict[str, str]) -> None:
    xs, ys = plane.centres()
    halo = [withStroke(linewidth=3, foreground=PAPER)]
    for index, tag in enumerate(map(FONTS.shown, tags.values())):
        if (inside := labels == index).any():
            depths = ndimage.distance_transform_cdt(np.pad(inside, 1))[1:-1, 1:-1]
            down, across = divmod(int(depths.argmax()), PIXELS)
            if depths[down, across] >= _LEAST_DEPTH:
                style = {"ha": "center", "va": "center", "color": INK, "weight": "bold", **plain(tag)}
                ax.text(xs[across], ys[down], tag, size=SIZE, path_effects=halo, zorder=5, **style)


def _add_hatching(ax: Axes, plane: Plane, is_rejected: Array) -> list[Entry]:
    if not is_rejected.any():
        return []
    hatched = ax.contourf(*plane.centres(), is_rejected * 1.0, [0.5, 1.5], colors="none", hatches=["//"])
    hatched.set(edgecolor=GREY, linewidth=0)
    return [(Patch(facecolor=FAINT, edgecolor=GREY, hatch="///"), REFER)]
