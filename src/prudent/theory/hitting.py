"""The fewest items that include one from each of some sets."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import LinearConstraint, milp

from prudent.core.errors import InputError
from prudent.theory.words import counted

_MOST_NODES = 2_000


def smallest_hitting_set(sets: Sequence[Collection[int]]) -> list[int]:
    """As an integer program: take each item or not, so that each set has at least one taken."""
    items = sorted(set().union(*sets))
    if all(len(members) == 1 for members in sets):
        return items
    holds = np.array([np.isin(items, list(members)) for members in sets], dtype=np.float64)
    solution = milp(
        np.ones(len(items)),
        constraints=LinearConstraint(holds, lb=1),
        integrality=1,
        bounds=(0, 1),
        options={"node_limit": _MOST_NODES},
    )
    if not solution.success:
        raise InputError(f"That means a search among {counted(2 ** len(items))} sets of points. Give fewer.")
    return [item for item, taken in zip(items, solution.x, strict=True) if taken > 0.5]
