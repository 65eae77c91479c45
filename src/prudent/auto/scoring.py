"""A file's rows, with a model's predictions beside them."""

import os
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from prudent.core.arrays import Array, Floats
from prudent.core.findings import Finding
from prudent.learners.base import Classifier, Learner
from prudent.tables.files import read_cells
from prudent.tables.raw import text_of

_PREFIX = "prudent_"


class Scored(NamedTuple):
    frame: pl.DataFrame
    findings: list[Finding]


def score_file(
    model: Learner,
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Scored:
    """The file's columns as they were, then `prediction`, `p_<class>` for each class, and `warnings`."""
    cells = read_cells(path, sheet=sheet, encoding=encoding)
    outputs = model.blanks_.average(model.predict_rows, model.schema_.encode(cells, day_first, decimal))
    warnings = pl.Series(model.schema_.warnings(cells, day_first, decimal), dtype=pl.String)
    added = pl.DataFrame({**_predictions(model, outputs), "warnings": warnings})

    findings = list(cells.findings)
    if prefix := _free_prefix(added.columns, cells.frame.columns):
        message = f"The new columns' names start with {prefix!r}, since the input has one of them already."
        findings.append(Finding("renamed_output", None, message))
    if n_warned := warnings.count():
        message = f"Rows with a warning: {n_warned:,} of {len(warnings):,}. See the column {prefix}warnings."
        findings.append(Finding("warnings", None, message))
    return Scored(cells.frame.hstack(added.rename(lambda name: prefix + name)), findings)


def _predictions(model: Learner, outputs: Floats) -> dict[str, Array | pl.Series]:
    if not isinstance(model, Classifier):
        return {"prediction": outputs[:, 0]}
    probabilities = model._public_probabilities(outputs)
    labels = model.classes_.tolist()
    return {
        "prediction": pl.Series(labels, strict=False).gather(probabilities.argmax(axis=1)),
        **{f"p_{text_of(label)}": column for label, column in zip(labels, probabilities.T, strict=True)},
    }


def _free_prefix(new_names: list[str], old_names: Iterable[str]) -> str:
    """Case is ignored, as spreadsheets and databases ignore it."""
    taken, prefix = {name.casefold() for name in old_names}, ""
    while any((prefix + name).casefold() in taken for name in new_names):
        prefix += _PREFIX
    return prefix
