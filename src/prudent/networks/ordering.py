"""The order in which to eliminate variables, and what it will cost."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.networks.elimination import HOPELESS, N_TALLIES, eliminate, list_cliques

MOST_BYTES = 2**31
MOST_VARIABLES = 50_000  # Their graph is a square of bits.
APPROXIMATE_METHODS = (
    "Ask about fewer variables, or use an approximate method: 'belief_propagation', 'likelihood_weighting' "
    "or 'gibbs'."
)

_CELLS_PER_STEP = 600  # Searching on pays while a pass has this many cells for each variable eliminated.
_MOST_STEPS = 100_000
_MOST_TRIALS = 300
_BEYOND_SEARCH = 1e13  # No better order will bring so many cells within memory.


class Elimination(NamedTuple):
    """Eliminating `order[i]` builds a table over `cliques[i]`: itself, then its neighbours at that time."""

    order: list[str]
    cliques: list[tuple[str, ...]]
    cells: list[float]


class _Trial(NamedTuple):
    n_cells: float
    n_members: int
    order: Ints
    edges: Ints


def plan_elimination(
    scopes: Iterable[Sequence[str]], sizes: Mapping[str, int], stages: Iterable[Iterable[str]] | None = None
) -> Elimination:
    """A cheap order for factors over `scopes`, with no table built.

    Every variable of a stage goes before any of the next, and those in no stage are not eliminated.
    By default all of `sizes` is one stage.
    """
    names = list(sizes)
    number = dict(zip(names, itertools.count())).__getitem__
    numbered = cheap_cliques(
        [list(map(number, scope)) for scope in scopes],
        list(sizes.values()),
        [list(map(number, stage)) for stage in ([names] if stages is None else stages)],
    )
    if numbered is None:
        raise too_large(math.inf, "Simplify the model.")
    cliques = [tuple(names[variable] for variable in clique) for clique in numbered]
    cells = [math.prod(float(sizes[name]) for name in clique) for clique in cliques]
    return Elimination([clique[0] for clique in cliques], cliques, cells)


def cheap_cliques(
    scopes: Sequence[Sequence[int]],
    sizes: Sequence[int],
    stages: Sequence[Sequence[int]],
    search: bool = True,
) -> list[list[int]] | None:
    """As `plan_elimination`, on numbered variables; None if hopeless. Dearer plans get a longer search."""
    if len(sizes) > MOST_VARIABLES:
        raise InputError(f"Exact answers take at most {MOST_VARIABLES:,} variables. {APPROXIMATE_METHODS}")
    trials = _trials(scopes, np.array(sizes, np.float64), stages)
    best = next(trials)
    for n_trials in range(1, _MOST_TRIALS if search else 0):
        n_steps = n_trials * len(best.order)
        is_worthwhile = _CELLS_PER_STEP * n_steps < best.n_cells and 0 < n_steps < _MOST_STEPS
        if not is_worthwhile or (n_trials >= 3 and best.n_cells > _BEYOND_SEARCH):
            break
        best = min(best, next(trials), key=lambda trial: trial.n_cells)
    if best.n_cells > HOPELESS:
        return None
    members, ends = np.empty(best.n_members, np.int64), np.empty(len(best.order), np.int64)
    list_cliques(best.edges, best.order, members, ends)
    listed = members.tolist()
    return [listed[start:end] for start, end in itertools.pairwise([0, *ends.tolist()])]


def _trials(
    scopes: Sequence[Sequence[int]], sizes: Floats, stages: Sequence[Sequence[int]]
) -> Iterator[_Trial]:
    members, bounds = end_to_end(scopes)
    waiting, stage_bounds = end_to_end(stages)
    n, bits = len(sizes), np.log2(sizes)
    for rule in _rules(sizes):
        order, edges = waiting.copy(), np.zeros((n, n // 64 + 1), np.int64)
        scratch = np.zeros((N_TALLIES, n)), np.empty(n, np.int64)
        yield _Trial(
            *eliminate(members, bounds, bits, *rule, stage_bounds, order, edges, *scratch), order, edges
        )


def _rules(sizes: Floats) -> Iterator[tuple[Floats, Floats, bool]]:
    """Least weighted fill, least fill and smallest table; then the same with random biases, for ever."""
    ones = np.ones(len(sizes))
    yield from ((sizes, ones, False), (ones, ones, False), (ones, ones, True))
    rng = np.random.default_rng(0)
    for spread in itertools.cycle([0.2, 0.6, 1.5]):
        yield sizes, 1 + spread * rng.random(len(sizes)), False
        yield ones, 1 + spread * rng.random(len(sizes)), False
        yield ones, 1 + spread / 5 * rng.random(len(sizes)), True


def end_to_end(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Lists as kernels take them: all their members, and the bounds between lists, from 0 on."""
    members = np.fromiter(itertools.chain.from_iterable(lists), np.int64)
    return members, np.fromiter(itertools.accumulate(map(len, lists), initial=0), np.int64)


def is_affordable(n_cells: float) -> bool:
    return 8 * n_cells <= MOST_BYTES


def check_price(n_cells: float, advice: str = APPROXIMATE_METHODS) -> None:
    """Refuse tables that would take more than MOST_BYTES."""
    if not is_affordable(n_cells):
        raise too_large(n_cells, advice)


def too_large(n_cells: float, advice: str) -> InputError:
    size = (
        f"{n_cells:.3g} cells ({8 * n_cells / 2**30:.3g} GB)"
        if n_cells < HOPELESS
        else f"over {HOPELESS} cells"
    )
    return InputError(
        f"An exact answer needs tables of {size}, and the limit is {MOST_BYTES >> 30} GB. {advice}"
    )
