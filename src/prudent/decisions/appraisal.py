"""What a policy costs per case, beside the two ways of doing without it."""

import dataclasses
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from prudent.core.arrays import Floats
from prudent.decisions.classes import ClassPolicy
from prudent.decisions.quantities import QuantityPolicy
from prudent.stats.bootstrap import Replays
from prudent.stats.estimates import Truth
from prudent.stats.intervals import Estimate, positive_interval

Policy: TypeAlias = ClassPolicy | QuantityPolicy


@dataclass(frozen=True)
class Appraisal:
    """Costs per case: of the policy, of giving every case the `single_action`, and of ignoring costs."""

    cost: Estimate
    single_action: str
    cost_of_single_action: Estimate
    cost_ignoring_costs: Estimate

    def estimates(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}

    def __str__(self) -> str:
        cost, single, ignoring = self.estimates().values()
        return (
            f"Deciding by these costs should cost {show_cost(cost.value)} a case (95% interval "
            f"{show_cost(cost.low)} to {show_cost(cost.high)}), against {show_cost(single.value)} "
            f"for the best single action, {self.single_action!r}, and {show_cost(ignoring.value)} "
            "for ignoring the costs."
        )


def appraise(
    policy: Policy, outputs: Floats, truth: Truth, amounts: Floats, rng: np.random.Generator
) -> Appraisal:
    """From outputs for rows that the model had not seen. Classes are in the policy's order, in both.

    With base rates, the rows are weighed so that each class has its rate.
    """
    if isinstance(policy, ClassPolicy):
        shares = np.bincount(truth.target, truth.weights, truth.n_classes) / truth.weights.sum()
        by_class = policy.costs.class_weights(policy.classes, shares)
        truth = dataclasses.replace(truth, weights=truth.weights * by_class[truth.target])
    replays = Replays(truth.groups, truth.weights, rng)
    single_action, if_single = policy.best_single(truth.target, amounts, truth.weights)
    cost, single, ignoring = (
        _mean_cost(costs, replays, truth)
        for costs in (
            policy.incurred(outputs, truth.target, amounts),
            if_single,
            policy.incurred_ignoring_costs(outputs, truth.target, amounts),
        )
    )
    if isinstance(policy, ClassPolicy):
        # The dearest mistake may befall 3 rows in n, even if it befell none of these.
        unseen = 3 / truth.count() * np.ptp(policy.losses) * truth.mean(amounts)
        cost = dataclasses.replace(cost, high=max(cost.high, float(cost.value + unseen)))
    return Appraisal(cost, single_action, single, ignoring)


def _mean_cost(costs: Floats, replays: Replays, truth: Truth) -> Estimate:
    """Gains are negative costs, so the interval is found for what each row cost above the least."""
    least = min(0.0, float(costs.min()))
    above = (costs - least)[None]
    mean, standard_error = replays.corrected_mean(above, 0, replays.winners(above))
    estimate = positive_interval(mean, standard_error, truth.count())
    return Estimate(least + estimate.value, least + estimate.low, least + estimate.high)


def show_cost(cost: float) -> str:
    return f"{cost:,.0f}" if abs(cost) >= 100 else f"{cost:.3g}"
