"""What is gained by referring the riskiest cases, for each share that might be referred."""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.decisions.classes import ClassPolicy


@dataclass(frozen=True, eq=False)
class RejectionCurve:
    """Cases of equal risk are referred together, so there is a point for each distinct risk.

    Attributes:
        shares: Of all cases, those that are referred. It runs from 0 to 1.
        per_decided: The mean cost of the other cases; NaN when there are none.
        per_case: The mean cost of all, referrals included. None without a reject cost.
        chosen: The point at which the policy is.
    """

    shares: Floats
    per_decided: Floats
    per_case: Floats | None
    chosen: int


def rejection_curve(
    policy: ClassPolicy, probabilities: Floats, outcomes: Ints, amounts: Floats, weights: Floats
) -> RejectionCurve:
    """With base rates, the rows are weighed so that each class has its rate."""
    n_actions, totals = len(policy.losses), np.bincount(outcomes, weights, len(policy.classes))
    weights = weights * policy.costs.class_weights(policy.classes, totals / totals.sum())[outcomes]
    weights = weights / weights.sum()
    actions, risks = policy.choose(probabilities, amounts)
    costs = policy.cost_of(risks[:n_actions].argmin(axis=0), outcomes, amounts)
    levels = np.unique(risks[:n_actions].min(axis=0), return_inverse=True)[1]  # From the safest.
    decided, spent = (
        np.append(0, np.bincount(levels, part).cumsum())[::-1] for part in (weights, weights * costs)
    )
    shares, reject_cost = 1 - decided / decided[0], policy.costs.reject_cost
    return RejectionCurve(
        shares,
        spent / np.where(decided > 0, decided, np.nan),
        None if reject_cost is None else spent + shares * reject_cost,
        len(np.unique(levels[actions == n_actions])),
    )
