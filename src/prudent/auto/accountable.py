"""What a user can ask of a model made by `learn`: how far to trust it, and what it leans on."""

import numbers
from typing import Any, TypeVar

import polars as pl

from prudent.auto.evidence.classes import class_names, class_places
from prudent.auto.evidence.evaluation import Evaluation, evaluate
from prudent.auto.evidence.record import Evidence, by_name
from prudent.auto.evidence.verdict import verdict
from prudent.auto.explanation.overview import Explanation
from prudent.auto.explanation.partial_dependence import Dependence, dependence_on, feature_named
from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.decisions.deciding import Deciding
from prudent.stats.diagnostics import Diagnostics
from prudent.stats.intervals import Estimate
from prudent.tables.sources import as_table_read_with

Part = TypeVar("Part")


class Lacking(InputError, AttributeError):
    """A model has no such part. As an AttributeError, it lets `hasattr` say so."""


class Accountable(Deciding):
    """A learner that keeps the `evidence_` of its own cross-validation."""

    evidence_: Evidence

    @property
    def estimates_(self) -> dict[str, Estimate]:
        """What to expect on new rows, by metric, each with `.value`, `.low` and `.high`."""
        return by_name(self.evidence_.assessment, self) | (
            self._appraisal.estimates() if self._appraisal else {}
        )

    @property
    def verdict_(self) -> str:
        """Whether the model beats guessing, and what deciding by its costs should cost, in plain words."""
        caveats = [caveat.sentences() for caveat in self.evidence_.caveats]
        appraisal = [str(self._appraisal)] if self._appraisal else []
        return " ".join([verdict(self.evidence_.assessment), *caveats, *appraisal])

    @property
    def leaderboard_(self) -> pl.DataFrame:
        """Each candidate's cross-validated scores, its weight in the blend, and whether it `is_worse`."""
        entries = self.evidence_.entries
        figures = dict.fromkeys([*entries[0].scores, "weight", "seconds", "gap"], pl.Float64)
        schema = {"model": pl.String, "status": pl.String, **figures, "is_worse": pl.Boolean}
        return pl.DataFrame([vars(entry) | entry.scores for entry in entries], schema)

    @property
    def diagnostics_(self) -> Diagnostics:
        """Confusion, calibration and residuals on held-out rows, with classes in the order of `classes_`."""
        found = _required(self.evidence_.diagnostics, "diagnostics")
        return found.renumbered(class_places(self))

    @property
    def explanation_(self) -> Explanation:
        """Column importance, partial dependence, a small `.tree`, and a `.diagnosis` of the fit."""
        return _required(self.evidence_.explanation, "explanation")

    @property
    def importance_(self) -> pl.DataFrame:
        """How much the held-out log loss, or RMSE, rises when each column is shuffled, with a 95% interval.

        On a wide table the last line has no column, and is for all the others together.
        """
        if not (found := self.explanation_.importances):
            raise Lacking("Column importance was skipped for lack of time. Learn again with a larger budget.")
        lines = [(one.column, one.rise.value, one.rise.low, one.rise.high) for one in found]
        schema = {"column": pl.String, **dict.fromkeys(("importance", "low", "high"), pl.Float64)}
        return pl.DataFrame(lines, schema, orient="row")

    def partial_dependence(self, column: str, X: Any = None) -> pl.DataFrame:
        """The mean prediction if every row had each `value` in this column.

        The model keeps the curves of its leading columns. For any other, pass rows as `X`.

        >>> import prudent
        >>> table = {"heated": [False, True] * 50, "rent": [500.0, 650.5] * 50}
        >>> model = prudent.learn(table, "rent", budget=2, keep="heated")
        >>> [(value, round(rent, -1)) for value, rent in model.partial_dependence("heated").iter_rows()]
        [('false', 500.0), ('true', 650.0)]
        """
        return self._dependence(column, X).frame(
            [f"p_{name}" for name in class_names(self)] or ["prediction"]
        )

    def _dependence(self, column: str, X: Any) -> Dependence:
        schema = self._fitted_schema()
        if X is not None:
            return dependence_on(self, column, schema.encode(X))
        kept = self.evidence_.explanation.dependences if self.evidence_.explanation else ()
        for curve in kept:
            if curve.name == column:
                return curve
        feature_named(column, self)
        others = f" It keeps those of {', '.join(repr(curve.name) for curve in kept)}." if kept else ""
        raise InputError(f"The model keeps no curve for {column!r}, so pass some rows as X.{others}")

    def evaluate(
        self,
        data: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        costs: Any = None,
        reject_cost: float | None = None,
        sheet: str | int | None = None,
        day_first: bool | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> Evaluation:
        """Exact bounds, cost, calibration and drift, on labelled rows that took no part in learning.

        >>> import prudent
        >>> def table(sizes):
        ...     return {"size": sizes, "fits": [size < 0 for size in sizes]}
        >>> model = prudent.learn(table([(-1) ** n * (1 + n / 70) for n in range(100)]), "fits", 2)
        >>> print(model.evaluate(table([(-1) ** n * (1.001 + n / 50) for n in range(60)])).estimates["error"])
        0 (0 to 0.05963)

        Args:
            data: A path or a frame, with the target in the column that it was learned from.
            y, sample_weight: A column's name, or the values. By default, the columns that `learn` was given.
            costs, reject_cost: As in `decide`. By default, those that the model was learned with.
            sheet, day_first, decimal, encoding: How to read the table, as in `read_table`.
        """
        table = as_table_read_with(data, sheet, day_first, decimal, encoding)
        return evaluate(self, table, y, sample_weight, costs, reject_cost)


class WithIntervals(Accountable):
    """A regressor that says how far off each prediction may be."""

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """For each row a low and a high, which hold the target for about this share of new rows.

        With too few training rows for the coverage (under 9 for 0.9), they are -inf and inf.

        >>> import numpy as np, prudent
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
        >>> model = prudent.learn({"x": x, "y": 3 * x + noise}, "y", budget=2)
        >>> low, high = model.predict_interval({"x": [1.0]})[0]
        >>> bool(low < 3 < high), round(high - low)
        (True, 3)
        """
        if isinstance(coverage, bool) or not (isinstance(coverage, numbers.Real) and 0 < float(coverage) < 1):
            raise InputError(f"coverage must be above 0 and below 1, such as 0.9, not {coverage!r}.")
        values = self._fitted_schema().encode(X)
        return _required(self.evidence_.bands, "prediction intervals").around(self, values, float(coverage))


def _required(part: Part | None, name: str) -> Part:
    if part is None:
        raise Lacking(f"This model has no {name}: an earlier release saved it. Learn it again with this one.")
    return part
