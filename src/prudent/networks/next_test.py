"""What observing each variable would tell about a target, in bits and in money."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.networks.estimates import Marginals
from prudent.networks.evidence import Given
from prudent.networks.factors import quotient
from prudent.stats.costs import Costs, as_costs

ROUNDING = 1e-14


def worth_of_tests(
    marginals: Callable[[Given, Sequence[str] | None], Marginals],
    target: str,
    candidates: Sequence[str],
    given: Given,
    costs: Any,
) -> dict[str, list[Any]]:
    """The columns `variable` and `bits`, and with costs `value`."""
    states = marginals(given, [target])[target]
    chances, losses = np.array(list(states.values())), None
    if costs is not None:
        losses = _losses(costs := as_costs(costs), list(states))
        if costs.base_rates is not None:
            prior = np.array(list(marginals(None, [target])[target].values()))
            chances *= costs.class_weights(list(states), prior)
            chances /= chances.sum()

    # P(target, test) = P(target) P(test | target), so one query for each state serves every test.
    known = dict(given.items()) if given is not None else {}
    possible = [state for state, chance in zip(states, chances, strict=True) if chance > 0]
    outcomes = [marginals({**known, target: state}, candidates) for state in possible if candidates]
    joints = [
        chances[chances > 0, None] * np.array([list(outcome[name].values()) for outcome in outcomes])
        for name in candidates
    ]
    columns: dict[str, list[Any]] = {"variable": list(candidates), "bits": list(map(_bits, joints))}
    if losses is not None:
        columns["value"] = [_value(losses[:, chances > 0], joint) for joint in joints]
    return columns


def _losses(costs: Costs, states: Sequence[str]) -> Floats:
    """A row for each action, and a column for each state."""
    if costs.per is not None:
        raise InputError(f"A net has no column {costs.per!r} to scale costs by. Multiply the costs instead.")
    losses = costs.losses(states)[1]
    return losses if costs.reject_cost is None else np.vstack([losses, [costs.reject_cost] * len(states)])


def _bits(joint: Floats) -> float:
    """The mutual information between the rows and the columns."""
    lift = quotient(quotient(joint, joint.sum(axis=1, keepdims=True)), joint.sum(axis=0))
    bits = float((joint[lift > 0] * np.log2(lift[lift > 0])).sum())
    return bits if bits > ROUNDING else 0.0


def _value(losses: Floats, joint: Floats) -> float:
    """What is saved, over all results, by leaving the action that is best now for the one best then."""
    risks = losses @ joint
    best_now = risks[risks.sum(axis=1).argmin()]
    return float((best_now - risks.min(axis=0)).sum())
