"""Partial dependence: the mean prediction if every row had a given value in one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from prudent.auto.evidence.held_out import HeldOut
from prudent.auto.evidence.pace import Pace
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.errors import InputError, did_you_mean
from prudent.learners.base import Learner
from prudent.tables.features import Feature

_POINTS_STORED, _POINTS_ON_REQUEST = 12, 20
_ROWS_FOR_GRID = 2_000
_ROWS_IN_BATCH, _MOST_BATCHES = 24, 8
_ROWS_ON_REQUEST = 1_000
_FEWEST_IN_CATEGORY, _MOST_COUNTED = 5, 100_000


@dataclass(frozen=True)
class Dependence:
    """The curve of a column, or of one part of it, such as a date's month.

    Attributes:
        points: Numbers, positions of categories, or for dates and times, seconds.
        labels: The points as the user would write them.
        predictions: For each point the mean prediction, or the mean probability of each of `classes_`.
    """

    name: str
    column: str
    kind: Literal["number", "category", "other"]
    points: tuple[float, ...]
    labels: tuple[str, ...]
    predictions: tuple[tuple[float, ...], ...]

    def fits(self, n_classes: int) -> bool:
        is_even = len(self.points) == len(self.labels) == len(self.predictions)
        return is_even and set(map(len, self.predictions)) <= {max(1, n_classes)}

    def frame(self, outputs: Sequence[str]) -> pl.DataFrame:
        values = pl.Series("value", self.points if self.kind == "number" else self.labels)
        return pl.DataFrame(self.predictions, list(outputs), orient="row").insert_column(0, values)


def held_out_dependence(
    model: Learner, held: HeldOut, indices: Sequence[int], deadline: Deadline, rng: np.random.Generator
) -> tuple[Dependence, ...]:
    """The curves of these features. Each fold adds some rows to all of them, while time lasts."""
    features, pace = model.schema_.features, Pace(deadline)
    drawn = rng.integers(len(held.training.target), size=_ROWS_FOR_GRID)
    grids = {at: _stored_grid(features[at], held.training.values[:, at], drawn) for at in indices}
    means: dict[int, list[Floats]] = {index: [] for index, grid in grids.items() if len(grid)}
    for turn in range(_MOST_BATCHES):
        view = held.views[turn % len(held.views)]
        places = _in_proportion(view.scored, held.truth.weights, rng)
        if turn and pace.rows_left() < len(places) * sum(map(len, grids.values())):
            break
        values = held.values_of(places)
        for index, by_fold in means.items():
            grid = grids[index]
            if pace.rows_left() >= len(grid) * len(values):
                outputs = pace.predict(view.predict, _each_set_to(values, index, grid).view)
                by_fold.append(outputs.reshape(len(grid), len(values), -1).mean(axis=1))
    if means and not any(means.values()):
        raise OutOfTime
    found = {index: np.mean(by_fold, axis=0) for index, by_fold in means.items() if by_fold}
    return tuple(_curve(model, features[index], grids[index], curve) for index, curve in found.items())


def dependence_on(model: Learner, name: str, values: Floats) -> Dependence:
    """The curve over encoded rows, of which at most 1,000 are used."""
    features = model.schema_.features
    index = feature_named(name, model)
    grid = _grid(features[index], values[:, index], _POINTS_ON_REQUEST)
    if not len(grid):
        raise InputError(f"Column {name!r} has no values in these rows. Give rows in which it has some.")
    rows = values[np.random.default_rng(0).permutation(len(values))[:_ROWS_ON_REQUEST]]
    means = [
        model.blanks_.average(model.predict_rows, _each_set_to(rows, index, point)).mean(axis=0)
        for point in grid[:, None]
    ]
    return _curve(model, features[index], grid, np.array(means))


def feature_named(name: str, model: Learner) -> int:
    features = model.schema_.features
    names = [feature.name for feature in features]
    if name in names:
        return names.index(name)
    if parts := [repr(feature.name) for feature in features if feature.column == name]:
        raise InputError(f"Column {name!r} is used in parts. Name one, such as {' or '.join(parts[:3])}.")
    if name in model.schema_.columns:
        raise InputError(f"The model does not use column {name!r}, so nothing depends on it.")
    raise InputError(f"The model has no column {name!r}.{did_you_mean(name, names)}")


def _stored_grid(feature: Feature, cells: Floats, drawn: Ints) -> Floats:
    """A rare category is left out: its prediction would give away the outcome of its few rows."""
    if feature.levels is None:
        return _grid(feature, cells[drawn], _POINTS_STORED)
    cells = cells[:: 1 + len(cells) // _MOST_COUNTED]
    distinct, counts = np.unique(cells, return_counts=True)
    return _grid(feature, cells[np.isin(cells, distinct[counts >= _FEWEST_IN_CATEGORY])], _POINTS_STORED)


def _grid(feature: Feature, cells: Floats, n_points: int) -> Floats:
    """Values that occur: the commonest categories, or quantiles short of the extremes."""
    cells = cells[~np.isnan(cells)]
    distinct, counts = np.unique(cells, return_counts=True)
    if feature.levels is not None or len(distinct) <= n_points:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:n_points]])
    # Half go by distinct values, or a column that is mostly 0 would get no other point.
    shares = np.linspace(0.025, 0.975, n_points)
    points = np.unique(np.quantile(cells, shares, method="inverted_cdf"))
    if len(points) <= n_points // 2:
        points = np.union1d(points, np.quantile(distinct, shares[::2], method="inverted_cdf"))
    return np.asarray(points)


def _in_proportion(places: Ints, weights: Floats, rng: np.random.Generator) -> Ints:
    """Evenly spaced draws by weight, which repeat a row only when they must."""
    places = rng.permutation(places[:: 1 + len(places) // _ROWS_FOR_GRID])
    ends = np.cumsum(weights[places])
    return np.asarray(
        places[ends[:-1].searchsorted((np.arange(_ROWS_IN_BATCH) + 0.5) / _ROWS_IN_BATCH * ends[-1])]
    )


def _each_set_to(values: Floats, index: int, grid: Floats) -> Floats:
    """A copy of the rows for each point."""
    copies = np.tile(np.ascontiguousarray(values), (len(grid), 1))
    copies[:, index] = np.repeat(grid, len(values))
    return copies


def _curve(model: Learner, feature: Feature, grid: Floats, means: Floats) -> Dependence:
    is_plain = feature.unit == "number" and not feature.offset
    in_public_order = means[:, np.argsort(getattr(model, "class_order_", [0]))]
    return Dependence(
        feature.name,
        feature.column,
        "category" if feature.levels is not None else "number" if is_plain else "other",
        tuple(grid.tolist()),
        tuple(map(feature.show, grid)),
        tuple(map(tuple, in_public_order.tolist())),
    )
