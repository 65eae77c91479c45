"""Choosing among a few actions, when a case is of one of a few classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.stats.costs import REFER, Costs
from prudent.tables.raw import Coded, text_of

_ROUNDING = 1e-12  # So that a risk of 1 - 0.7 is not above a reject cost of 0.3.


class ClassPolicy:
    """The action of least risk. Probabilities are rows by `classes`, and `amounts` scale each row's costs.

    Referring is the last action, and is taken only where it is cheaper than all others. Among those, the
    first wins a tie.
    """

    def __init__(self, costs: Costs, classes: Sequence[Any], training_shares: Floats | None) -> None:
        self.costs, self.classes = costs, classes
        self.actions, self.losses = costs.losses(classes)
        self._reject_cost = np.inf if costs.reject_cost is None else costs.reject_cost
        if costs.reject_cost is not None:
            self.actions.append(REFER)
        if costs.base_rates and training_shares is None:
            raise InputError(
                "base_rates needs the classes' shares in training, which this model did not keep. "
                "Fit it again with learn or MinRiskClassifier."
            )
        self._odds = None if training_shares is None else costs.class_weights(classes, training_shares)

    def columns(self, probabilities: Floats, amounts: Floats) -> dict[str, Coded | Floats]:
        """`action`, `risk`, and the risk of each action."""
        chosen, risks = self.choose(probabilities, amounts)
        by_action = {f"risk_{text_of(name)}": risk for name, risk in zip(self.actions, risks, strict=True)}
        return {"action": Coded(chosen, self.actions), "risk": risks.min(axis=0), **by_action}

    def choose(self, probabilities: Floats, amounts: Floats) -> tuple[Ints, Floats]:
        """Each row's action, and a matrix of risks: actions by rows."""
        for_one_unit = self.losses @ self._believed(probabilities).T
        chosen, risks = for_one_unit.argmin(axis=0), for_one_unit * amounts
        if self.costs.reject_cost is None:
            return chosen, risks
        chosen[risks.min(axis=0) > self._reject_cost * (1 + _ROUNDING)] = len(self.losses)
        return chosen, np.vstack([risks, np.full(len(chosen), self._reject_cost)])

    def incurred(self, probabilities: Floats, outcomes: Array, amounts: Floats) -> Floats:
        """What each row's action cost, given the place of its true class."""
        return self.cost_of(self.choose(probabilities, amounts)[0], outcomes, amounts)

    def incurred_ignoring_costs(self, probabilities: Floats, outcomes: Array, amounts: Floats) -> Floats:
        """The same for someone who acts as if the most probable class were certain."""
        return self.cost_of(self.losses.argmin(axis=0)[probabilities.argmax(axis=1)], outcomes, amounts)

    def best_single(self, outcomes: Array, amounts: Floats, weights: Floats) -> tuple[str, Floats]:
        """The action that costs least if all rows must get the same, and what it cost for each."""
        totals = self.losses @ np.bincount(outcomes, weights * amounts, len(self.classes))
        best = int(np.append(totals, self._reject_cost * weights.sum()).argmin())
        return text_of(self.actions[best]), self.cost_of(np.full(len(outcomes), best), outcomes, amounts)

    def cost_of(self, chosen: Ints, outcomes: Array, amounts: Floats) -> Floats:
        acted = self.losses[np.minimum(chosen, len(self.losses) - 1), outcomes] * amounts
        return np.where(chosen < len(self.losses), acted, self._reject_cost)

    def most_worth(self, probabilities: Floats, amounts: Floats) -> Floats:
        """What being told the class is worth. No other news is worth more."""
        certainties = self._believed(probabilities)[:, :, None] * np.eye(len(self.classes))
        return self._saving(certainties, amounts)

    def worth(self, answered: Floats, probabilities: Floats | None, amounts: Floats) -> Floats:
        """The least risk now, less the least risk to expect once an answer is known.

        `answered` is rows by answers by classes, in proportion to the chance of both. From it comes the
        chance of each answer given the class, and so a joint distribution whose margin is exactly the
        present `probabilities`. Both terms are sums over that table, so their difference can't be negative.
        """
        answered = np.maximum(answered, np.finfo(float).tiny)
        if probabilities is None:
            probabilities = answered.sum(axis=1) / answered.sum(axis=(1, 2))[:, None]
        present = self._believed(probabilities)
        return self._saving(present[:, None, :] * (answered / answered.sum(axis=1, keepdims=True)), amounts)

    def support(self, probabilities: Floats, otherwise: Floats, amounts: Floats) -> Floats:
        """How much of its lead over the runner-up each row's action would lose, were it `otherwise`."""
        (chosen, risks), (_, other_risks) = (
            self.choose(probabilities, amounts),
            self.choose(otherwise, amounts),
        )
        rows = np.arange(len(chosen))
        runner_up = np.where(np.arange(len(risks))[:, None] == chosen, np.inf, risks).argmin(axis=0)
        change = risks - other_risks
        return np.asarray(change[runner_up, rows] - change[chosen, rows])

    def _saving(self, joint: Floats, amounts: Floats) -> Floats:
        """What choosing after the answer saves. `joint` is rows by answers by classes."""

        def least(chances: Floats) -> Floats:
            acting = (chances @ self.losses.T).min(axis=2) * amounts[:, None]
            if self.costs.reject_cost is not None:
                acting = np.minimum(acting, self._reject_cost * chances.sum(axis=2))
            return np.asarray(acting.sum(axis=1))

        saving = least(joint.sum(axis=1, keepdims=True)) - least(joint)
        return np.where(saving > _ROUNDING * np.abs(self.losses).max() * amounts, saving, 0.0)

    def _believed(self, probabilities: Floats) -> Floats:
        """Bayes's rule, with the base rates in the place of training's shares."""
        if self._odds is None or self.costs.base_rates is None:
            return probabilities
        weighted = probabilities * self._odds
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))
