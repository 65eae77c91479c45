"""What an SVM or a nearest neighbour adds to a picture of its regions. Other models add nothing."""

import copy
import math
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from sklearn.pipeline import Pipeline

from prudent.core.arrays import Floats
from prudent.learners.svm.classifier import SVMClassifier
from prudent.plot.canvas import Entry
from prudent.plot.plane import MOST_POINTS, Plane
from prudent.plot.rows import Made, Rows
from prudent.present.palette import GREY, INK

_MOST_CELLS = 1_000
_MOST_GUTTERED = 10  # Classes.


def add_cells(ax: Axes, plane: Plane) -> list[Entry]:
    """The part of the plane that is nearest to each training row, by the model's own distance."""
    rows, model = plane.rows, plane.rows.model
    last = _last_step(model)
    if getattr(last, "n_neighbors_", getattr(last, "n_neighbors", None)) != 1 or not hasattr(
        last, "kneighbors"
    ):
        return []

    def nearest(made: Made) -> Any:
        given = rows.given_to(model, made)
        return last.kneighbors(given if last is model or len(model) == 1 else model[:-1].transform(given))[1][
            :, 0
        ]

    if len(np.unique(plane.measure(nearest)[2])) > _MOST_CELLS:
        return []
    [line] = ax.plot(*plane.borders(plane.label(nearest)), color=GREY, linewidth=0.4)
    return [(line, "cells")]


def add_gutters(ax: Axes, plane: Plane) -> list[Entry]:
    """A class's gutter is where its least lead over any other class is 1."""
    last = _last_step(plane.rows.model)
    is_svm = isinstance(last, SVMClassifier) or hasattr(last, "support_vectors_")
    if not is_svm or len(last.classes_) > _MOST_GUTTERED:
        return _add_rings(ax, plane) if is_svm else []
    xs, ys, leads = plane.measure(lambda made: _leads_of_pairs(plane.rows, made))
    n_classes = math.isqrt(2 * leads.shape[2]) + 1
    first, second = np.array([*combinations(range(n_classes), 2)]).T
    entries: list[Entry] = []
    for index in range(n_classes):
        least = np.dstack([leads[:, :, first == index], -leads[:, :, second == index]]).min(axis=2)
        if least.min() < 1 < least.max():
            ax.contour(xs, ys, least, [1], colors=INK, linewidths=0.9, linestyles="--")
            entries = [(Line2D([], [], color=INK, linewidth=0.9, linestyle="--"), "gutters")]
    return [*entries, *_add_rings(ax, plane)]


def _last_step(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def _leads_of_pairs(rows: Rows, made: Made) -> Floats:
    """Rows by pairs of classes."""
    model = rows.model
    if len(model.classes_) == 2:
        return rows.ask(model, "decision_function", made)[:, None]
    if isinstance(model, SVMClassifier):
        return model.machines_.answers(model.schema_.encode(made), lambda leads: leads, 1)
    model = copy.deepcopy(model)
    _last_step(model).decision_function_shape = "ovo"
    return rows.ask(model, "decision_function", made)


def _add_rings(ax: Axes, plane: Plane) -> list[Entry]:
    """Around those rows of the picture that are support vectors."""
    own = plane.shown[_is_support_vector(plane)[plane.shown]]
    if not len(own):
        return []
    (x, y), size = plane.points[own].T, 110 if len(plane.shown) < MOST_POINTS / 5 else 35
    rings = ax.scatter(x, y, s=size, facecolors="none", edgecolors=INK, linewidths=0.7, zorder=4)
    return [(rings, "support vectors")]


def _is_support_vector(plane: Plane) -> Any:
    """Rows are matched by their values, since they need not be the training rows."""
    rows, model = plane.rows, plane.rows.model
    last, given = _last_step(model), rows.given_to(model, rows.table)
    if last is not model and len(model) > 1:
        given = model[:-1].transform(given)
    if isinstance(last, SVMClassifier):
        values, vectors = last.schema_.encode(given), last.machines_.values
    else:
        values, vectors = (
            each.toarray() if hasattr(each, "toarray") else each for each in (given, last.support_vectors_)
        )
    known = set(_keys(vectors))
    return np.array([key in known for key in _keys(values)])


def _keys(rows: Any) -> list[bytes]:
    """In float32, so that rounding does not part a row from itself."""
    return [row.tobytes() for row in np.asarray(rows, np.float32) + 0]
