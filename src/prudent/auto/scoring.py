"""A file's rows, with a model's predictions beside them."""

import os
from typing import NamedTuple

import polars as pl

from prudent.core.arrays import Array
from prudent.core.findings import Finding
from prudent.learners.base import Learner
from prudent.tables.files import read_cells
from prudent.tables.names import free_prefix
from prudent.tables.raw import text_of
from prudent.tables.sources import Table, as_table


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
    table = as_table(cells)
    table.day_first, table.decimal = day_first, decimal or table.decimal
    warnings = pl.Series(model.warnings(table), dtype=pl.String)
    added = pl.DataFrame({**_predictions(model, table), "warnings": warnings})

    # If the model found its columns by name, the header was one.
    settled = ("doubtful_header",) if model.schema_.names else ()
    findings = [finding for finding in cells.findings if finding.kind not in settled]
    if prefix := free_prefix(added.columns, cells.frame.columns):
        message = f"The new columns' names start with {prefix!r}, since the input has one of them already."
        findings.append(Finding("renamed_output", None, message))
    if n_warned := warnings.count():
        message = f"Rows with a warning: {n_warned:,} of {len(warnings):,}. See the column {prefix}warnings."
        findings.append(Finding("warnings", None, message))
    return Scored(cells.frame.hstack(added.rename(lambda name: prefix + name)), findings)


def _predictions(model: Learner, table: Table) -> dict[str, Array | pl.Series]:
    if not hasattr(model, "predict_proba"):
        return {"prediction": pl.Series(model.predict(table).tolist(), strict=False)}
    probabilities = model.predict_proba(table)
    labels = model.classes_.tolist()
    return {
        "prediction": pl.Series(labels, strict=False).gather(probabilities.argmax(axis=1)),
        **{f"p_{text_of(label)}": column for label, column in zip(labels, probabilities.T, strict=True)},
    }
