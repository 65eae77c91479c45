"""The value of information: which blank is worth its price, and what a column is worth on average."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import polars as pl

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError, did_you_mean
from prudent.decisions.answers import (
    batches,
    draw_answers,
    every_answer,
    features_by_column,
    outputs_given,
    thinned,
)
from prudent.decisions.appraisal import Policy
from prudent.decisions.classes import ClassPolicy
from prudent.learners.base import Learner
from prudent.stats.cost_files import read_prices
from prudent.tables.mixture import N_DRAWS
from prudent.tables.names import find_columns
from prudent.tables.raw import Coded

_RARE = 2 / N_DRAWS


class Market:
    """The columns that can be bought, and their `prices`."""

    def __init__(self, model: Learner, policy: Policy, prices: Any, decimal: str | None = None) -> None:
        self._model, self._policy, self._features = model, policy, features_by_column(model.schema_)
        self.prices: dict[str, float] = {}
        for name, price in ({} if prices is None else read_prices(prices, decimal)).items():
            if (column := self._column_called(name)) in self.prices:
                raise InputError(f"The prices name the column {column!r} twice. Keep one.")
            self.prices[column] = price

    def best_buys(
        self, values: Floats, outputs: Floats, amounts: Floats, unseen: Mapping[str, Collection[int]]
    ) -> tuple[Coded, Floats]:
        """Each row's blank column of greatest value net of price, and that value, if it is above 0.

        An `unseen` category is taken as blank, but asking would only bring the same answer again.
        """
        best, net_values = np.full(len(values), -1), np.zeros(len(values))
        for place, (column, price) in enumerate(self.prices.items()):
            if column not in self._features:
                continue
            is_blank = np.isnan(values[:, self._features[column][0]])
            is_blank[list(unseen.get(column, ()))] = False
            blank = np.flatnonzero(is_blank)
            for rows in (blank[part] for part in batches(len(blank), values.shape[1])):
                rows = rows[self._policy.most_worth(outputs[rows], amounts[rows]) - price > net_values[rows]]
                net = self._worth(self._features[column], values[rows], outputs[rows], amounts[rows]) - price
                is_better = net > net_values[rows]
                best[rows[is_better]], net_values[rows[is_better]] = place, net[is_better]
        return Coded(best, list(self.prices)), np.where(best < 0, np.nan, net_values)

    def average_values(self, values: Floats, amounts: Floats) -> pl.DataFrame:
        """What each priced column, or else each column, would be worth to these rows if they lacked it."""
        worth = {}
        for column in self.prices or self._features:
            each = np.zeros(len(values))
            for part in batches(len(values), values.shape[1]) if column in self._features else ():
                each[part] = self._worth(self._features[column], values[part], None, amounts[part])
            worth[column] = float(each.mean())
        frame = pl.DataFrame({"column": list(worth), "value": list(worth.values())})
        prices = pl.Series([self.prices.get(column, 0.0) for column in worth])
        frame = frame.with_columns(price=prices, net_value=frame["value"] - prices)
        return frame.sort("net_value", descending=True, maintain_order=True)

    def _worth(self, features: Ints, values: Floats, outputs: Floats | None, amounts: Floats) -> Floats:
        """Draws would miss a rare answer, which may be the one to change the action. Then all are tried."""
        worth, has_rare = np.zeros(len(values)), np.zeros(len(values), bool)

        def appraise(rows: Array, answered: Floats) -> None:
            present = None if outputs is None else outputs[rows]
            worth[rows] = self._policy.worth(answered, present, amounts[rows])

        is_listable = len(values) and isinstance(self._policy, ClassPolicy)
        if is_listable and (few := every_answer(self._model, values, features)):
            answers, chances = few
            if (has_rare := chances.min(axis=1) < _RARE).any():
                answered = outputs_given(self._model, values[has_rare], features, answers[has_rare])
                appraise(has_rare, answered * chances[has_rare, :, None])
        if not has_rare.all():
            appraise(~has_rare, self._outputs_by_draw(features, values[~has_rare]))
        return worth

    def _outputs_by_draw(self, features: Ints, values: Floats) -> Floats:
        answers = draw_answers(self._model, values, features)
        # With other blanks, each answer needs an average of its own over those. Fewer answers must do.
        has_more = np.delete(np.isnan(values) & self._model.blanks_.fillable, features, axis=1).any(axis=1)
        answers[has_more] = thinned(answers[has_more])
        return outputs_given(self._model, values, features, answers)

    def _column_called(self, name: str) -> str:
        columns = self._model.schema_.columns
        try:
            return columns[find_columns([name], columns)[0]]
        except InputError:
            hint = did_you_mean(name, columns)
            raise InputError(
                f"There is a price for {name!r}, but the model has no such column.{hint}"
            ) from None
