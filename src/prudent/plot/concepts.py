"""Concepts in the plane: what examples leave open, and what a class can shatter."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.plot.canvas import (
    HEIGHT,
    POINTS_PER_INCH,
    SMALL,
    WIDTH,
    Entry,
    add_legend,
    canvas,
    name_axes,
    unsuitable,
)
from prudent.plot.fonts import FONTS, plain
from prudent.present.palette import BLUE, GREY, INK, MUTED, ORANGE, PAPER, RED, tint
from prudent.theory.classes.planes import HalfSpace, Polygon
from prudent.theory.classes.rectangles import Rectangle, Rectangles
from prudent.theory.reading import coordinates
from prudent.theory.shattering import Shattering, VCDimension
from prudent.theory.spaces import VersionSpace
from prudent.theory.words import shown

_SIGNS: dict[bool, dict[str, Any]] = {
    True: {"marker": "P", "color": BLUE, "markersize": 8},
    False: {"marker": "o", "color": RED, "markerfacecolor": PAPER},
}
_INSIDE, _DOUBT = tint(BLUE, 0.25), tint(ORANGE, 0.25)
_MOST_PANELS = 32
_PANEL = 1.15  # Inches.


def version_space(space: VersionSpace, *, ax: Axes | None = None) -> Axes:
    """A version space of rectangles or intervals: S, each G, and the doubt inside some G but outside S.

    If no hypothesis fits the examples, the least wrong is drawn.

    >>> import prudent
    >>> space = prudent.theory.version_space(prudent.theory.Intervals(), [1, 4, 6, 9], ["-", "+", "+", "-"])
    >>> [label.get_text() for label in prudent.plot.version_space(space).get_legend().get_texts()]
    ['positive', 'negative', 'S, most specific', 'G, most general', 'doubt']
    """
    if not isinstance(space, VersionSpace):
        raise unsuitable(space, "the result of prudent.theory.version_space")
    n_axes = space.hypotheses.dimensions
    if not isinstance(space.hypotheses, Rectangles) or n_axes > 2:
        raise InputError(
            f"Only rectangles in 1 or 2 dimensions can be drawn, not {space.hypotheses.name}. Print it."
        )
    points = _in_plane(coordinates(space.examples.points, n_axes))
    low, high = _view(points, 0.12)
    with canvas(ax, WIDTH, HEIGHT if n_axes == 2 else 1.2) as ax:
        entries = _add_signs(ax, points, space.examples.labels)

        def add(concepts: Sequence[Any], name: str, **style: Any) -> list[Entry]:
            outlines = (_outline(one, low - (high - low), high + (high - low)) for one in concepts)
            drawn = [ax.add_patch(patches.Polygon(corners, **style)) for corners in outlines if len(corners)]
            return [(patch, name) for patch in drawn[:1]]

        solid = {"facecolor": _INSIDE, "edgecolor": BLUE, "linewidth": 1.5, "zorder": 2}
        if space.is_empty:
            entries += add([space.least_wrong], "least wrong", **solid)
        else:
            entries += add(space.specific, "S, most specific", **solid)
            entries += add(space.general, "G, most general", fill=False, edgecolor=MUTED, ls="--", zorder=1.5)
            entries += add(space.general, "doubt", facecolor=_DOUBT, linewidth=0)
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        ax.grid(False)
        if n_axes == 1:
            ax.set_yticks([])
        names = space.examples.columns or (("x0", "x1") if n_axes == 2 else ("x",))
        name_axes(
            ax,
            names[0],
            names[1] if n_axes == 2 else "",
            "No hypothesis fits every example." * space.is_empty,
        )
        add_legend(ax, entries)
    return ax


def shattering(found: Shattering | VCDimension, *, ax: Axes | None = None) -> Axes:
    """The result of `theory.shatters` or `vc_dimension`: each labelling's witness, or the one that fails.

    >>> import prudent
    >>> found = prudent.theory.shatters(prudent.theory.Intervals(), [1, 2, 3])
    >>> prudent.plot.shattering(found).get_title("left")
    'Not shattered: no hypothesis gives this labelling.'
    """
    found = found.witness if isinstance(found, VCDimension) else found
    if not isinstance(found, Shattering):
        raise unsuitable(found, "the result of prudent.theory.shatters or vc_dimension")
    cases: Mapping[Any, Any] = found.witness or {found.failing: None}
    panels = dict(islice(cases.items(), _MOST_PANELS))
    points, is_in_place = _laid_out(found.points)
    low, high = _view(points, 0.3)
    n_across = min(len(panels), 4 if len(panels) <= 16 else 8)
    n_down, side = math.ceil(len(panels) / n_across), _PANEL * max(1, 3 / n_across)
    with canvas(ax, n_across * side, n_down * side) as ax:
        ax.set(xlim=(0, n_across), ylim=(0, n_down), aspect="equal")
        ax.apply_aspect()
        for index, (labels, hypothesis) in enumerate(panels.items()):
            corner = np.array([index % n_across, n_down - 1 - index // n_across]) + 0.04
            frame = ax.add_patch(
                patches.Rectangle((corner[0], corner[1]), 0.92, 0.92, fill=False, color=GREY)
            )
            entries = _add_signs(ax, corner + 0.92 * (points - low) / (high - low), labels)
            if is_in_place and isinstance(hypothesis, Rectangle | HalfSpace | Polygon):
                _add_region(ax, corner + 0.92 * (_outline(hypothesis, low, high) - low) / (high - low))
            elif hypothesis is not None:
                _add_caption(ax, corner, str(hypothesis), frame)
        ax.set_axis_off()
        order = "" if is_in_place else f" From the left: {', '.join(map(shown, found.points))}."
        name_axes(ax, note=_verdict(found, len(panels)) + order)
        add_legend(ax, entries)
    return ax


def _verdict(found: Shattering, n_shown: int) -> str:
    if found.witness is None:
        return "Not shattered: no hypothesis gives this labelling."
    first = f" The first {n_shown} are shown." * (n_shown < len(found.witness))
    return f"Shattered: each of the {len(found.witness):,} labellings has a hypothesis.{first}"


def _laid_out(points: Sequence[Any]) -> tuple[Floats, bool]:
    """Points of a line or a plane are where they belong, and any others in a row."""
    try:
        return _in_plane(coordinates(points, min(2, np.size(points[0])) if points else 1)), True
    except InputError:
        return _in_plane(np.arange(len(points), dtype=np.float64)[:, None]), False


def _in_plane(points: Floats) -> Floats:
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


def _view(points: Floats, margin: float) -> tuple[Floats, Floats]:
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    room = np.where(high > low, margin * (high - low), 1.0)
    return low - room, high + room


def _outline(concept: Rectangle | HalfSpace | Polygon, low: Floats, high: Floats) -> Floats:
    """The corners of the part of a concept that is in view. One of a line fills the height."""
    if isinstance(concept, Polygon):
        return np.array(concept.corners, np.float64).reshape(-1, 2)
    if isinstance(concept, Rectangle):
        if concept.is_empty:
            return np.empty((0, 2))
        low, high = (
            np.maximum([*concept.low, -np.inf][:2], low),
            np.minimum([*concept.high, np.inf][:2], high),
        )
    corners = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    if isinstance(concept, Rectangle):
        return corners
    leads = corners @ np.array([*concept.weights, 0][:2], np.float64) - float(concept.threshold)
    kept = []
    for this, following in zip(range(4), (1, 2, 3, 0), strict=True):
        if leads[this] >= 0:
            kept.append(corners[this])
        if (leads[this] >= 0) != (leads[following] >= 0):
            share = leads[this] / (leads[this] - leads[following])
            kept.append(corners[this] + share * (corners[following] - corners[this]))
    return np.array(kept).reshape(-1, 2)


def _add_signs(ax: Axes, points: Floats, labels: Sequence[Any]) -> list[Entry]:
    is_positive = np.array(labels, bool)
    lines: list[Line2D] = [
        ax.plot(*points[is_positive == sign].T, linestyle="none", zorder=3, **style)[0]
        for sign, style in _SIGNS.items()
    ]
    return [(lines[0], "positive"), (lines[1], "negative")]


def _add_region(ax: Axes, corners: Floats) -> None:
    """With a broad edge, since a witness may be only a line or a point."""
    if len(corners):
        ring = np.vstack([corners, corners[:1]]).T
        ax.fill(*ring, color=_INSIDE, linewidth=0, zorder=0)
        is_thin = len(np.unique(corners, axis=0)) < 3
        ax.plot(
            *ring,
            color=_INSIDE,
            lw=11 * is_thin,
            marker="o",
            ms=11 * is_thin,
            solid_capstyle="round",
            zorder=0,
        )


def _add_caption(ax: Axes, corner: Floats, name: str, frame: patches.Patch) -> None:
    room = 0.9 * frame.get_window_extent().width * POINTS_PER_INCH / ax.figure.dpi
    text = "\n".join(FONTS.wrap(name, SMALL - 1, room, 2))
    ax.text(corner[0] + 0.46, corner[1] + 0.04, text, size=SMALL - 1, ha="center", color=INK, **plain(text))
