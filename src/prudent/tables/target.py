"""The column to predict and the rows' weights, checked and turned into numbers."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from sklearn.exceptions import DataConversionWarning

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.columns import PLAIN_NUMBERS
from prudent.tables.labels import (
    find_labels,
    number_classes,
    read_labels,
    refuse_infinity,
    sort_labels,
    typed_labels,
)
from prudent.tables.levels import BLANK
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import Numbers, Raw, Times
from prudent.tables.recognition import describe_format
from prudent.tables.series import from_any
from prudent.tables.sources import as_table

Task: TypeAlias = Literal["classification", "regression"]

LARGEST_SIZE = 1e50
MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Target:
    """What the rows that take part in training are to predict.

    Attributes:
        values: Numbers, or class indices. Classes are numbered from the heaviest, and then as they
            first appear, so that what they are called can't change a model.
        weights: Positive and finite, or None.
        rows: Which of the `n_rows` rows take part, or None if all do.
        classes: The labels, sorted; None for regression.
        class_order: For each class index, its position in `classes`.
    """

    values: Array
    weights: Floats | None
    n_rows: int
    rows: Ints | None
    findings: tuple[Finding, ...]
    classes: Array | None = None
    class_order: Ints | None = None


class TaskGuess(NamedTuple):
    task: Task
    reason: str


def guess_task(y: Any, *, decimal: str | None = None) -> TaskGuess:
    """Whether `y` holds classes or quantities, and why it seems so."""
    raw, origin = one_column(y, "y", decimal)
    raw, _ = interpret(raw, origin)
    if isinstance(raw, Times):
        raise _time_error(origin)
    if not isinstance(raw, Numbers):
        return TaskGuess("classification", f"{origin.name!r} holds categories")
    floats = raw.floats()
    distinct = np.unique(floats[~np.isnan(floats)])
    if (distinct != np.floor(distinct)).any():
        if len(distinct) == 1:
            raise InputError(f"The target {origin.name!r} has only one value, {distinct[0]}.")
        return TaskGuess("regression", f"{origin.name!r} holds numbers with fractions")
    if len(distinct) <= 2:
        return TaskGuess("classification", f"{origin.name!r} has at most two different values")
    repeats = 2 * len(distinct) <= len(floats)
    task: Task = "classification" if len(distinct) <= MOST_NUMBERED_CLASSES and repeats else "regression"
    return TaskGuess(task, f"{origin.name!r} holds {len(distinct):,} different whole numbers")


def read_target(
    y: Any, task: Task, sample_weight: Any = None, *, from_text: bool = False, decimal: str | None = None
) -> Target:
    """Check and encode `y`. With `from_text`, labels that spell numbers or Booleans become them."""
    raw, origin = one_column(y, "y", decimal)
    findings: list[Finding] = []
    values: Array
    if task == "regression":
        values = _quantities(raw, origin, findings)
        blank = np.isnan(values)
    else:
        coded = read_labels(
            typed_labels(raw, origin) if from_text else raw, origin, findings, any_number=from_text
        )
        values, blank = coded.codes, coded.codes < 0
    n_rows = len(values)
    weights = None if sample_weight is None else read_weights(sample_weight, n_rows, decimal)
    rows = _rows_taking_part(blank, weights, origin, findings)
    if rows is not None:
        values, weights = values[rows], None if weights is None else weights[rows]
    if task == "regression":
        return Target(np.array(values), weights, n_rows, rows, tuple(findings))
    values, labels = number_classes(values, coded.distinct, weights, origin)
    order = sort_labels(labels)
    return Target(values, weights, n_rows, rows, tuple(findings), labels[order], np.argsort(order))


def read_outcomes(y: Any, classes: Array | None) -> tuple[Array, Array]:
    """Later values of a target, as positions in `classes` or as numbers; and which rows have one."""
    raw, origin = one_column(y, "y", None)
    if classes is None:
        values = _quantities(raw, origin, [])
        return values, ~np.isnan(values)
    positions = find_labels(raw, classes)
    return positions, positions != BLANK


def read_weights(sample_weight: Any, n_rows: int, decimal: str | None = None) -> Floats:
    if isinstance(sample_weight, int | float | np.number):
        sample_weight = np.full(n_rows, sample_weight)
    raw, origin = one_column(sample_weight, "sample_weight", decimal)
    weights = np.array(PLAIN_NUMBERS.encode(raw, origin)[0])
    if len(weights) != n_rows:
        raise InputError(f"sample_weight has {len(weights):,} rows, but y has {n_rows:,}.")
    if not (usable := (weights >= 0) & (weights < np.inf)).all():
        row = int(usable.argmin())
        raise origin.error(row, f"a weight must be finite and not negative, but this is {weights[row]}.")
    _refuse_extreme_units(weights, origin)
    return weights


def one_column(cells: Any, role: str, decimal: str | None) -> tuple[Raw, Origin]:
    if cells is None:
        raise InputError("Learning requires y to be passed, but the target y is None.")
    name = getattr(cells, "name", None)
    if isinstance(cells, list | tuple):
        shape = (len(cells), *np.shape(cells[0] if cells else 0))
    else:
        cells = cells if hasattr(cells, "shape") or hasattr(cells, "null_count") else np.asarray(cells)
        shape = cells.shape if hasattr(cells, "shape") else (len(cells),)
    if len(shape) == 1:
        return from_any(cells), Origin(name if name and isinstance(name, str) else role, decimal=decimal)
    if shape[1:] != (1,):
        raise InputError(f"{role} must be one column, but its shape is {shape}.")
    table = as_table(cells)
    if table.names is None:
        message = f"A column-vector {role} was passed when a 1d array was expected. It is used as one."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
    return table.column(0), Origin(table.names[0] if table.names else role, decimal=decimal)


def _quantities(given: Raw, origin: Origin, findings: list[Finding]) -> Floats:
    raw, format_ = interpret(given, origin)
    findings += describe_format(format_, given, origin)
    if isinstance(raw, Times):
        raise _time_error(origin)
    [values] = PLAIN_NUMBERS.encode(raw, origin)
    refuse_infinity(values, origin)
    _refuse_extreme_units(values, origin)
    return values


def _refuse_extreme_units(values: Floats, origin: Origin) -> None:
    """Squared errors of such numbers would overflow, or vanish."""
    largest = np.fmax.reduce(np.abs(values), initial=0.0)
    if largest > LARGEST_SIZE or 0 < largest < 1 / LARGEST_SIZE:
        raise InputError(
            f"The largest size in {origin.name!r} is {largest:g}, and must be between {1 / LARGEST_SIZE:g} "
            f"and {LARGEST_SIZE:g}. Give it in other units."
        )


def _rows_taking_part(
    blank: Array, weights: Floats | None, origin: Origin, findings: list[Finding]
) -> Ints | None:
    n_blank = np.count_nonzero(blank)
    if n_blank == len(blank):
        raise InputError(f"The target {origin.name!r} is empty: no row has a value to learn from.")
    if n_blank:
        message = f"Left out {n_blank:,} of {len(blank):,} rows, which have no target."
        findings.append(Finding("missing_target", origin.name, message))
    if weights is None:
        return np.flatnonzero(~blank) if n_blank else None
    rows = np.flatnonzero(~blank & (weights > 0))
    if len(rows) == 0:
        raise InputError(
            "Every sample_weight is zero. At least one row with a target needs a weight above zero."
        )
    return rows if len(rows) < len(blank) else None


def _time_error(origin: Origin) -> InputError:
    return InputError(f"The target {origin.name!r} holds dates or times. Give it as a number, such as days.")
