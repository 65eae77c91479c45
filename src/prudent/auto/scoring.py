"""A file's rows, with a model's predictions and decisions beside them, a batch at a time."""

from collections.abc import Iterator

import polars as pl

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.decisions.decider import Decider
from prudent.learners.base import Learner
from prudent.tables.files.cells import Batches, rows_at
from prudent.tables.frames import Columns, polars_frame
from prudent.tables.names import free_prefix
from prudent.tables.raw import Coded, text_of
from prudent.tables.sources import Table, file_remarks
from prudent.tables.watch import sample_of
from prudent.tables.witnesses import Witnesses


class Scoring:
    """Go through `frames`, and then read `findings`."""

    def __init__(
        self,
        decider: Decider,
        batches: Batches,
        day_first: bool | None = None,
        decimal: str | None = None,
        coverage: float | None = None,
    ) -> None:
        if coverage is not None and not hasattr(decider.model, "predict_interval"):
            raise InputError("Prediction intervals (--coverage) need a regression model made by learn.")
        self._coverage = coverage
        self._decider, self._batches, schema = decider, batches, decider.model.schema_
        self._witnesses = Witnesses(batches, schema, decider.policy.costs.per, day_first, decimal)
        self._findings = file_remarks(batches.findings, found_by_name=schema.names is not None)
        self._names: dict[str, str] = {}
        self._n_warned = 0

    def frames(self) -> Iterator[pl.DataFrame]:
        """The file's columns as they were, then `prediction`, `p_<class>`..., and the columns of `decide`."""
        self._preview()
        start = 0
        for frame in self._batches.frames():
            with self._witnesses.beside(frame, range(start, start + frame.height)) as table:
                outputs, decisions = self._decider.decide(table, frame.height)
                predictions = _predictions(self._decider.model, outputs) | self._interval(table, frame.height)
            added = polars_frame(predictions | decisions)
            self._n_warned += added["warnings"].count()
            self._names = self._names or self._named([*predictions, "warnings"], added.columns, frame.columns)
            added.columns = list(self._names.values())
            yield frame.hstack(added)
            start += frame.height

    def findings(self) -> list[Finding]:
        findings = self._findings + self._decider.findings()
        if self._n_warned:
            counts, column = f"{self._n_warned:,} of {self._batches.n_rows:,}", self._names["warnings"]
            findings.append(
                Finding("warnings", None, f"Rows with a warning: {counts}. See the column {column}.")
            )
        return findings

    def _interval(self, table: Table, n_rows: int) -> Columns:
        if self._coverage is None:
            return {}
        low, high = self._decider.model.predict_interval(table, self._coverage)[:n_rows].T
        return {"low": low, "high": high}

    def _preview(self) -> None:
        """Learn from a sample of the whole file what no one batch can show."""
        rows = range(self._batches.n_rows)[sample_of(self._batches.n_rows)]
        with self._witnesses.beside(rows_at(self._batches.frames(), rows.step), rows) as table:
            self._decider.watch.preview(self._decider.model.schema_.encode(table)[: len(rows)])
            worth = (
                self._decider.average_values(table, len(rows)).rows() if self._decider.market.prices else []
            )
        for column, value, price, _ in worth:
            message = f"Having it is worth {value:.3g} a case on average, against its price of {price:g}."
            self._findings.append(Finding("column_value", column, message))

    def _named(self, foremost: list[str], added: list[str], given: list[str]) -> dict[str, str]:
        """An input's own `action` or `risk` is no reason to rename the `foremost` columns."""
        prefix, wider = free_prefix(foremost, given), free_prefix(added, given)
        if wider:
            whose = "The new columns' names" if wider == prefix else "The names of the decision's columns"
            message = f"{whose} start with {wider!r}, since the input has one of them already."
            self._findings.append(Finding("renamed_output", None, message))
        return {name: (prefix if name in foremost else wider) + name for name in added}


def _predictions(model: Learner, outputs: Floats) -> Columns:
    if model._task == "regression":
        return {"prediction": outputs[:, 0]}
    labels = model.classes_.tolist()
    columns: Columns = {"prediction": Coded(outputs.argmax(axis=1), labels)}
    if hasattr(model, "predict_proba"):
        columns |= {f"p_{text_of(label)}": column for label, column in zip(labels, outputs.T, strict=True)}
    return columns
