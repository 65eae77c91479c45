"""Reading later rows with their outcomes, as the training rows were read."""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from prudent.auto.evidence.classes import class_places
from prudent.auto.reading import Selection, column_names
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.learners.base import Learner, require_same_length
from prudent.stats.copies import group_copies
from prudent.stats.estimates import Truth
from prudent.tables.labels import find_labels, typed_labels
from prudent.tables.levels import BLANK, UNSEEN
from prudent.tables.parsing import Origin
from prudent.tables.sources import Table, file_remarks
from prudent.tables.target import one_column, read_target, read_weights
from prudent.tables.ties import number_groups

_MANY_COPIES = 0.1  # Of the rows. Fewer are taken for the twins that independent rows have too.


class Labelled(NamedTuple):
    """The table's rows that have an outcome, encoded and predicted. A class that the model lacks is -1."""

    positions: Ints
    values: Floats
    predicted: Floats
    truth: Truth
    findings: list[Finding]

    def of_known_classes(self) -> "Labelled":
        if not self.truth.n_classes or self.truth.target.min() >= 0:
            return self
        rows = np.flatnonzero(self.truth.target >= 0)
        return Labelled(
            self.positions[rows], self.values[rows], self.predicted[rows], self.truth.take(rows), []
        )


def read_labelled(model: Learner, table: Table, y: Any, sample_weight: Any) -> Labelled:
    """`y` and `sample_weight` are values, or a column's name; by default, the name that `learn` was given."""
    call = getattr(model, "call_", {})
    findings = file_remarks(table.findings, found_by_name=model._fitted_schema().names is not None)
    y = call.get("target") if y is None else y
    if y is None:
        raise InputError(
            "This model does not know its target's name. Pass y: a name (--target), or the values."
        )
    if sample_weight is None:
        sample_weight = _column_as_in_training(table, call.get("weight"), "weight", findings)
    target, known = _outcomes(model, _given(y, table, "the target"), table.decimal, findings)
    require_same_length(table.n_rows, len(target))
    weights = np.ones(table.n_rows)
    if sample_weight is not None:
        weights = read_weights(_given(sample_weight, table, "the weights"), table.n_rows, table.decimal)
    rows = np.flatnonzero(known & (weights > 0))
    if not len(rows):
        raise InputError(
            "No row has both an outcome and a weight above zero, so there is nothing to evaluate."
        )
    if n_blank := np.count_nonzero(~known):
        message = f"Left out {n_blank:,} of {len(known):,} rows, which have no target."
        findings.append(Finding("missing_target", None, message))
    values = model._fitted_schema().encode(table)[rows]
    named = _column_as_in_training(table, call.get("group"), "group", findings)
    groups = (
        _copies(values, target[rows], findings)
        if named is None
        else number_groups(named.column(0), Origin(named.names[0]), rows)
    )
    truth = Truth(
        target[rows], len(getattr(model, "classes_", ())), weights[rows] / weights[rows].max(), groups
    )
    return Labelled(rows, values, model._outputs(table)[rows], truth, findings)


def _given(cells: Any, table: Table, role: str) -> Any:
    if not isinstance(cells, str):
        return cells
    if table.names is None:
        raise InputError(f"These rows have no column names, so {role} must be passed as values.")
    return Selection(table, column_names(cells, table.names, role))


def _column_as_in_training(table: Table, name: str | None, role: str, findings: list[Finding]) -> Any:
    if name is None:
        return None
    with contextlib.suppress(InputError):
        return _given(name, table, role)
    message = (
        f"The model was learned with this {role} column. These rows lack it, so each counts as one case."
    )
    findings.append(Finding(f"no_{role}", name, message))
    return None


def _outcomes(model: Learner, y: Any, decimal: str | None, findings: list[Finding]) -> tuple[Array, Array]:
    """Each row's number or class index, and whether it has one."""
    if model._task == "regression":
        read = read_target(y, "regression", decimal=decimal)
        numbers = np.full(read.n_rows, np.nan)
        numbers[slice(None) if read.rows is None else read.rows] = read.values
        return numbers, ~np.isnan(numbers)
    raw, origin = one_column(y, "y", decimal)
    places = find_labels(raw, model.classes_)
    if (places == UNSEEN).any():  # In a file, 1.0 may spell the class 1, and ? no answer.
        places = np.where(places == UNSEEN, find_labels(typed_labels(raw, origin), model.classes_), places)
    if (unseen := places == UNSEEN).any():
        coded = raw.coded()
        example = coded.texts()[coded.codes[unseen.argmax()]]
        if not (places >= 0).any():
            raise InputError(
                f"No row has one of the model's classes: {origin.name!r} holds {example!r}, for one."
            )
        message = (
            f"Rows of a class that the model never saw, such as {example!r}: {np.count_nonzero(unseen):,}. "
            "They count as mistakes in the error rate, and are left out of the other scores."
        )
        findings.append(Finding("unseen_class", origin.name, message))
    return np.where(places >= 0, np.argsort(class_places(model))[places.clip(0)], -1), places != BLANK


def _copies(values: Floats, target: Array, findings: list[Finding]) -> Ints:
    groups = group_copies(values, target)
    n_copies = len(groups) - int(groups.max()) - 1
    if n_copies < _MANY_COPIES * len(groups):
        return np.arange(len(groups))
    message = (
        f"Rows that repeat an earlier one: {n_copies:,} of {len(groups):,}. Each set counts as one case."
    )
    findings.append(Finding("copied_rows", None, message))
    return groups
