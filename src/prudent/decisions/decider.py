"""Deciding for a table, or for one batch of it after another."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.decisions.answers import in_public_order, outputs_for
from prudent.decisions.asking import Market
from prudent.decisions.grounds import amounts_in, grounds_of
from prudent.decisions.quantities import QuantityPolicy
from prudent.decisions.reasons import reasons_for
from prudent.learners.base import Learner
from prudent.stats.costs import Costs
from prudent.tables.frames import Columns
from prudent.tables.sources import Table
from prudent.tables.watch import Watch, sample_of


class Decided(NamedTuple):
    """The model's probabilities or predictions, and the columns of `decide`."""

    outputs: Floats
    columns: Columns


class Decider:
    """The arguments are those of `decide`, and are checked before any row is read."""

    def __init__(
        self,
        model: Learner,
        costs: Any = None,
        reject_cost: float | None = None,
        prices: Any = None,
        reasons: bool = False,
        decimal: str | None = None,
    ) -> None:
        grounds = grounds_of(model)
        self.policy = grounds.policy(model, costs, reject_cost)
        self.market = Market(model, self.policy, prices, decimal)
        self.watch = Watch(model.schema_, grounds.profile)
        self.model, self._reasons = model, reasons
        self._about_costs = [] if costs is None or isinstance(costs, Costs) else _left_behind(grounds.costs)

    def decide(self, table: Table, n_wanted: int | None = None) -> Decided:
        """For the table's rows, or for its first `n_wanted`. The rest only show how its cells are written."""
        model, wanted = self.model, slice(n_wanted)
        values, has_blanks = model.schema_.encode_noting_blanks(table)
        amounts = amounts_in(table, self.policy.costs, model.schema_)[wanted]
        unseen = model.schema_.unseen(table, values)
        if n_wanted is not None:
            values = np.asfortranarray(values[wanted])
            unseen = {
                name: {r: n for r, n in notes.items() if r < n_wanted} for name, notes in unseen.items()
            }
        outputs, columns = self._act(table, values, has_blanks, amounts)
        columns["ask_for"], columns["ask_value"] = self.market.best_buys(values, outputs, amounts, unseen)
        columns["warnings"] = self.watch.warnings(values, unseen)
        if self._reasons:
            columns["reasons"] = reasons_for(model, self.policy, values, outputs, amounts)
        return Decided(outputs, columns)

    def average_values(self, table: Table, n_wanted: int | None = None) -> pl.DataFrame:
        """What each column is worth per case, on a sample of these rows."""
        if not table.n_rows:
            raise InputError("The value of a column is a mean over rows, but the table has none.")
        model, rows = self.model, sample_of(n_wanted or table.n_rows)
        values = model.schema_.encode(table)[rows]
        amounts = amounts_in(table, self.policy.costs, model.schema_)[rows]
        return self.market.average_values(values, amounts)

    def findings(self) -> list[Finding]:
        """About all the rows decided so far."""
        return self._about_costs + self.watch.drift.findings()

    def _act(self, table: Table, values: Floats, has_blanks: bool, amounts: Floats) -> tuple[Floats, Columns]:
        model, policy = self.model, self.policy
        if not isinstance(policy, QuantityPolicy):
            probabilities = self._probabilities(table, values, has_blanks)
            return probabilities, policy.columns(probabilities, amounts)
        spread: list[tuple[Ints, Floats, Floats]] = []  # A row with blanks is decided over all its draws.
        predicted = model.blanks_.average(
            model.predict_rows,
            values,
            lambda rows, drawn: spread.append((rows, *policy.choose(drawn[:, :, 0]))),
        )
        actions, risks = policy.choose(predicted)
        for rows, their_actions, their_risks in spread:
            actions[rows], risks[rows] = their_actions, their_risks
        return predicted, {"action": actions, "risk": risks * amounts}

    def _probabilities(self, table: Table, values: Floats, has_blanks: bool) -> Floats:
        model = self.model
        if not hasattr(model, "predict_proba"):
            return np.asarray(np.eye(len(model.classes_))[model._winners(table)[: len(values)]])
        if type(model)._outputs is not Learner._outputs:  # It has a way of its own with blanks.
            return np.asarray(model.predict_proba(table)[: len(values)])
        return (
            outputs_for(model, values) if has_blanks else in_public_order(model, model.predict_rows(values))
        )


def _left_behind(fitted: Costs) -> list[Finding]:
    """A bare table is plain costs, which may surprise someone who edited the model's own file."""
    were = ["gains (utilities)"] * fitted.utilities + [f"per {fitted.per!r}"] * (fitted.per is not None)
    message = f"The new table is taken as plain costs, though the model's was {' and '.join(were)}."
    return [Finding("new_costs", None, message)] if were else []
