"""The order in which to eliminate variables, and what it will cost."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prudent.core.errors import InputError

MOST_BYTES = 2**31
APPROXIMATE_METHODS = (
    "Ask about fewer variables, or use an approximate method: method='belief_propagation', "
    "'likelihood_weighting' or 'gibbs'."
)


class Elimination(NamedTuple):
    """Eliminating `order[i]` builds a table over `cliques[i]`: itself, then its neighbours at that time."""

    order: list[str]
    cliques: list[tuple[str, ...]]
    cells: list[float]


def plan_elimination(
    scopes: Iterable[Sequence[str]], sizes: Mapping[str, int], stages: Iterable[Iterable[str]] | None = None
) -> Elimination:
    """A cheap order for factors over `scopes`, with no table built.

    Every variable of a stage goes before any of the next, and those in no stage are not eliminated.
    By default all of `sizes` is one stage.
    """
    neighbors: dict[str, set[str]] = {name: set() for name in sizes}
    for scope in scopes:
        for one, other in itertools.permutations(scope, 2):
            neighbors[one].add(other)

    def fill(name: str) -> int:
        pairs = itertools.combinations(neighbors[name], 2)
        return sum(sizes[one] * sizes[other] for one, other in pairs if other not in neighbors[one])

    plan = Elimination([], [], [])
    for stage in [sizes] if stages is None else stages:
        waiting = list(stage)
        while waiting:
            waiting.remove(name := min(waiting, key=fill))
            around = neighbors.pop(name)
            for other in around:
                neighbors[other] = (neighbors[other] | around) - {name, other}
            plan.order.append(name)
            plan.cliques.append((name, *sorted(around)))
            plan.cells.append(math.prod(float(sizes[other]) for other in plan.cliques[-1]))
    return plan


def check_price(n_cells: float, advice: str = APPROXIMATE_METHODS) -> None:
    """Refuse tables that would take more than MOST_BYTES."""
    if 8 * n_cells > MOST_BYTES:
        raise InputError(
            f"An exact answer needs tables of {n_cells:.3g} cells ({8 * n_cells / 2**30:.3g} GB), and the "
            f"limit is {MOST_BYTES / 2**30:.3g} GB. {advice}"
        )
