"""The methods that a model gains by keeping grounds for deciding."""

import warnings
from typing import Any

import polars as pl

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.decisions.appraisal import Appraisal
from prudent.decisions.decider import Decider
from prudent.decisions.grounds import Grounds, grounds_of
from prudent.learners.base import Learner
from prudent.tables.frames import frame_like
from prudent.tables.notes import as_list
from prudent.tables.sources import as_new_rows, as_table
from prudent.tables.watch import Watch


class Deciding(Learner):
    """A learner that turns its predictions into actions."""

    grounds_: Grounds

    def decide(
        self,
        X: Any,
        costs: Any = None,
        reject_cost: float | None = None,
        prices: Any = None,
        reasons: bool = False,
    ) -> Any:
        """For each row, the action of least risk. Columns that have drifted each get one Python warning.

        >>> import prudent
        >>> model = prudent.MinRiskClassifier(prudent.TreeClassifier()).fit(
        ...     {"job": ["clerk"] * 4}, ["good", "good", "good", "bad"]
        ... )
        >>> costs = {"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}}
        >>> model.decide({"job": ["clerk"]}, costs).select("action", "risk", "risk_approve").rows()
        [('decline', 0.75, 1.25)]

        Args:
            X: Rows, in any form that `predict` takes.
            costs: `Costs`, or what they are made from. By default, those of the fit, or else 0/1 loss.
            reject_cost: The cost of the action "refer". By default that of the fit; infinity for none.
            prices: What it costs to find out each column's value: a dict, a frame or a file.
            reasons: Whether to add `reasons`, the cells that most moved each decision.

        Returns:
            A frame of X's kind, or else of polars: `action`, `risk`, `risk_<action>` for each action,
            `ask_for`, `ask_value` (net of the price) and `warnings`.
        """
        decider = Decider(self, costs, reject_cost, prices, reasons)
        columns = decider.decide(as_new_rows(X)).columns
        for finding in decider.findings():
            subject = "" if finding.column is None else f"{finding.column}: "
            warnings.warn(subject + finding.message, stacklevel=2)
        return frame_like(X, columns)

    def value_of_information(
        self, X: Any, costs: Any = None, reject_cost: float | None = None, prices: Any = None
    ) -> pl.DataFrame:
        """What having each column saves per case, on rows like those of `X`, given their other cells.

        The frame has `column`, `value`, `price` and `net_value`, best first. With `prices`, it has only
        those columns. The other arguments are as in `decide`.

        >>> import prudent
        >>> X = {"fever": [36, 37, 37, 38, 39, 40] * 5, "floor": [1] * 15 + [2] * 15}
        >>> model = prudent.MinRiskClassifier().fit(X, (["well"] * 3 + ["ill"] * 3) * 5)
        >>> model.value_of_information(X)["column"].to_list()
        ['fever', 'floor']
        """
        return Decider(self, costs, reject_cost, prices).average_values(as_new_rows(X))

    def warnings(self, X: Any) -> list[str | None]:
        """For each row, None or a warning: an unseen category, a value far out of range, or an outlier."""
        schema, table = self._fitted_schema(), as_table(X)
        values = schema.encode(table)
        notes = Watch(schema, grounds_of(self).profile).warnings(values, schema.unseen(table, values))
        return as_list(notes)

    @property
    def _appraisal(self) -> Appraisal | None:
        return self.grounds_.appraisal if "grounds_" in vars(self) else None

    def validate(self) -> None:
        super().validate()
        if "grounds_" in vars(self):
            if not isinstance(self.grounds_, Grounds) or "schema_" not in vars(self):
                raise InputError("The model is damaged: its grounds for deciding are of the wrong type.")
            self.grounds_.check_fit(self)


def drift(model: Learner, X: Any) -> list[Finding]:
    """A finding for each column of `X` that is no longer distributed as it was in the model's training.

    >>> import prudent
    >>> model = prudent.LinearRegressor().fit({"km": range(200)}, range(200))
    >>> prudent.drift(model, {"km": range(200)})
    []
    >>> [finding.column for finding in prudent.drift(model, {"km": range(0, 200_000, 1000)})]
    ['km']
    """
    if not isinstance(model, Learner):
        raise InputError(f"drift takes one of prudent's models and then rows, not a {type(model).__name__}.")
    watch = Watch(model._fitted_schema(), grounds_of(model).profile)
    watch.count(model.schema_.encode(X))
    return watch.drift.findings()
