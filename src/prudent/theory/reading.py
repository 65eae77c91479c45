"""Points and labels as people give them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.tables.names import find_columns
from prudent.theory.words import counted

Point: TypeAlias = Any
Points: TypeAlias = Sequence[Point]

YES_OR_NO: tuple[set[Any], ...] = {1, 0}, {1, -1}, {"+", "-"}, {"yes", "no"}
_TRUTHS: dict[Any, bool] = {1: True, 0: False, -1: False, "+": True, "-": False}
_TRUTHS |= {"yes": True, "no": False, "true": True, "false": False}
_TRUTHS |= {"1": True, "+1": True, "0": False, "-1": False, "\N{MINUS SIGN}": False}


def columns_of(points: Any) -> tuple[str, ...] | None:
    """The names of a frame's columns."""
    names = getattr(points, "column_names", None) or getattr(points, "columns", None)
    return None if names is None else tuple(map(str, names))


def read_points(points: Any, columns: Sequence[str] | None = None) -> list[Point]:
    """A list of hashable points: rows become tuples. A frame gives these `columns`, or all."""
    if (present := columns_of(points)) is not None:
        cells = [as_list(points[name], "points") for name in getattr(points, "column_names", points.columns)]
        places = range(len(present)) if columns is None else find_columns(columns, present, known=columns)
        return list(zip(*(cells[place] for place in places), strict=True))
    return [read_point(point) for point in as_list(points, "points")]


def read_point(point: Any) -> Point:
    if isinstance(point, np.ndarray | np.generic):
        point = point.tolist()
    point = tuple(point) if isinstance(point, list) else point
    try:
        hash(point)
    except TypeError:
        raise InputError(f"A point must be a number, a text or a flat row of them, not {point!r}.") from None
    return point


def read_labels(labels: Any, n_points: int) -> list[Any]:
    if columns_of(labels) is not None or getattr(labels, "ndim", 1) == 2:
        labels = [row[0] if len(row) == 1 else list(row) for row in read_points(labels)]
    labels = as_list(labels, "labels")
    if len(labels) != n_points:
        raise InputError(f"Each point needs one label, but there are {n_points:,} and {len(labels):,}.")
    for position, label in enumerate(labels, 1):
        if is_blank(label) or isinstance(label, list | dict):
            raise InputError(f"Example {position} needs one label, and has {label!r}.")
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def is_blank(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell)
    except (TypeError, ValueError):  # pandas' NA is neither equal nor unequal to itself.
        return True


def truth_of(label: Any) -> bool:
    """Whether a label says that its point belongs to the concept."""
    truth = _TRUTHS.get(label.strip().casefold() if isinstance(label, str) else label)
    if truth is None:
        raise InputError(f"A label must be True or False, 1 or 0, + or -, or yes or no here, not {label!r}.")
    return truth


def truths_of(labels: Array) -> Array:
    if labels.dtype == bool:
        return labels
    values = distinct(labels)
    yes = [value for value in values if truth_of(value)]
    if {0, -1} <= values:
        raise InputError("This needs labels that say yes or no, but both 0 and -1 are used.")
    return np.isin(labels, np.array(yes, labels.dtype))


def distinct(labels: Array) -> set[Any]:
    return set(labels.flat) if labels.dtype == object else set(np.unique(labels).tolist())


def as_array(labels: Sequence[Any]) -> Array:
    """Numbers as numbers, and anything else as it is: NumPy would turn 1 among texts into "1"."""
    if set(map(type, labels)) <= {bool, int, float, np.bool_, np.int64, np.float64}:
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))


def coordinates(points: Points | Array, dimensions: int) -> Floats:
    """Points by axes. On a line, a point may be a plain number."""
    try:
        values = np.asarray(points, dtype=np.float64).reshape(len(points), dimensions)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"Each point must be {counted(dimensions, 'number')} here.") from None
    if not (is_exact := np.abs(values) < 2.0**53).all():
        point = points[int(is_exact.all(axis=1).argmin())]
        raise InputError(f"The point {point} has a blank, or a number of 2**53 or more. Fill or rescale it.")
    return values


def read_chances(chances: Any, name: str) -> Floats:
    """Probabilities that sum to 1."""
    try:
        values = np.array(list(chances.values()) if isinstance(chances, Mapping) else chances, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold probabilities, as a list or a dict.") from None
    if values.ndim != 1 or not (values >= 0).all() or abs(values.sum() - 1) > 1e-6:
        raise InputError(
            f"{name} must be probabilities from 0 to 1 that sum to 1; the sum is {values.sum():g}."
        )
    return np.asarray(values / values.sum())


def by_index(chances: Any) -> Any:
    """A pandas series as a dict, so that it is matched by name and not by place."""
    return chances.to_dict() if hasattr(chances, "index") and hasattr(chances, "to_dict") else chances


def refuse_chances(cells: Any, fix: str) -> None:
    """Fractions that sum to 1 were most likely meant as probabilities, and not as values to be counted."""
    if all(isinstance(cell, Real) and 0 <= float(cell) < 1 for cell in cells) and abs(sum(cells) - 1) < 1e-6:
        raise InputError(f"These numbers sum to 1, as probabilities do. {fix}")


def as_list(cells: Any, name: str) -> list[Any]:
    if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable) or np.isscalar(cells):
        raise InputError(f"{name} must be a list, an array or a frame, not {type(cells).__name__}.")
    if getattr(cells, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list, an array or a frame, not one number.")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(cells, method):
            return list(getattr(cells, method)())
    return list(cells)
