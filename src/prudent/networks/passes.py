"""The two passes over a junction tree: collect towards the root, then distribute from it.

All tables lie in one array, `work`. It starts with a vector for each variable, which holds its soft
evidence going in, and its posterior coming out.

Messages are scaled, so a long product can't underflow as a whole. But one cell may still fall too far
behind another, only to matter later. So each table has a *spread*, a bound on the ratio between its least
positive cell and its greatest. If spreads multiply to less than a float can hold, the pass gives up, and its
caller runs it again on logs.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.intrinsics import bits_of, float_from
from prudent.core.kernels import inline, kernel, signed, subroutine, unsigned
from prudent.networks.links import SUM, Link, absorb, project, sliced_start

Clique: TypeAlias = Any  # One record of CLIQUE.

# A clique's links run from `first_link` to `own_link`, which is to its separator. `parent_link` joins that
# separator to the parent. Before the message lie its scale and its spread; `update` is shared scratch.
CLIQUE = np.dtype(
    [
        (name, np.int64)
        for name in ("is_needed", "start", "size", "first_link", "own_link", "parent_link", "update")
    ]
)
TABLE, CHILD, VARIABLE, JOINT, SEPARATOR = range(5)  # The kinds of link.
UNOBSERVED, SOFT = -1, -2  # In place of a state.
SCALE, SPREAD = -2, -1

_LEAST_SPREAD = 1e-280


class Run(NamedTuple):
    """A plan's arrays, with a net's numbers (as logs, unless the algebra is SUM) and room to work in.

    Unless `counts` is empty, each table's posterior is added to it. It is laid out as `cells` is.
    """

    cliques: Array
    links: Array
    maps: Array
    cells: Floats
    spreads: Floats
    work: Floats
    counts: Floats
    algebra: int


@kernel
def propagate(run: Run, states: Array, mass: float, first_step: int, last_step: int) -> float:
    """Take some of the steps that collect each clique and then distribute to each, for `mass` like cases.

    Returns their share of the log of the evidence's weight: -inf if that is 0, and NaN if logs are needed.
    """
    n_cliques, log_weight = len(run.cliques), 0.0
    for step in range(first_step, min(last_step, n_cliques)):
        log_weight += _collect(run, run.cliques[step], states)
        if not log_weight > -math.inf:
            return log_weight
    for step in range(max(first_step, n_cliques), last_step):
        clique = run.cliques[2 * n_cliques - 1 - step]
        if clique.is_needed:
            _distribute(run, clique, mass)
            _read(run, clique, states)
    return log_weight


@kernel
def propagate_cases(
    run: Run, cases: Array, masses: Floats, wanted: Ints, answers: Floats, log_weights: Floats
) -> None:
    """Both passes for each case. Its row of `answers` gets the `wanted` cells of `work`."""
    for case in range(len(cases)):
        log_weights[case] = propagate(run, cases[case], masses[case], 0, 2 * len(run.cliques))
        for place in range(len(wanted)):
            answers[case, place] = run.work[unsigned(wanted[place])]


@kernel
def measure_spreads(cells: Floats, starts: Ints, spreads: Floats) -> None:
    for table in range(len(spreads)):
        spreads[table] = _spread(cells[starts[table] : starts[table + 1]])


@inline
def _collect(run: Run, clique: Clique, states: Array) -> float:
    """Multiply together all that comes into the clique, and sum it onto its separator."""
    work, algebra = run.work, run.algebra
    table = work[clique.start : clique.start + clique.size]
    _fill(table, 1.0 if algebra == SUM else 0.0)
    log_scale, spread = 0.0, 1.0
    for link in run.links[clique.first_link : clique.own_link]:
        if link.kind == TABLE:
            source, start, incoming = run.cells, sliced_start(link, run.maps, states), run.spreads[link.item]
        elif link.kind == CHILD:
            source, start, incoming = work, link.start, work[link.start + SPREAD]
        elif link.kind == VARIABLE and states[link.item] != UNOBSERVED:
            source, start, incoming = work, link.start, _observe(run, link, states[link.item])
        else:
            continue
        if algebra == SUM and spread * incoming < _LEAST_SPREAD:
            scale, spread = _rescale(table)
            log_scale += math.log(scale)
            if spread * incoming < _LEAST_SPREAD:
                return math.nan
        spread *= incoming
        absorb(link, run.maps, source, start, work, algebra)
    return log_scale + _send(run, clique)


@inline
def _observe(run: Run, link: Link, state: int) -> float:
    """Make a variable's vector hold its evidence, and return the spread."""
    likelihoods = run.work[link.start : link.start + link.size]
    if state == SOFT:
        return _spread(likelihoods)
    _fill(likelihoods, 0.0 if run.algebra == SUM else -math.inf)
    likelihoods[state] = 1.0 if run.algebra == SUM else 0.0
    return 1.0


@inline
def _send(run: Run, clique: Clique) -> float:
    """Leave the message for the parent, and return the log of what it was divided by."""
    link, work = run.links[clique.own_link], run.work
    message = work[link.start : link.start + link.size]
    _fill(message, 0.0 if run.algebra == SUM else -math.inf)
    project(link, run.maps, work, link.start, work, run.algebra)
    if run.algebra != SUM:
        return float(message[0]) if clique.parent_link < 0 else 0.0
    work[link.start + SCALE], work[link.start + SPREAD] = _rescale(message)
    return math.log(work[link.start + SCALE])


@inline
def _distribute(run: Run, clique: Clique, mass: float) -> None:
    """Make the clique its posterior: multiply it by its separator's posterior over the message it sent."""
    link, work = run.links[clique.own_link], run.work
    sent, update = work[link.start : link.start + link.size], work[clique.update : clique.update + link.size]
    if clique.parent_link < 0:
        update[0] = mass
    else:
        _fill(update, 0.0)
        project(run.links[clique.parent_link], run.maps, work, clique.update, work, SUM)
    if run.algebra == SUM:
        scale = work[link.start + SCALE]
        for cell in range(len(update)):
            update[cell] /= max(sent[cell] * scale, 1e-300)  # Where nothing was sent, the posterior is 0.
    else:
        for cell in range(len(update)):
            update[cell] = math.log(update[cell]) - max(sent[cell], -1e300)
    absorb(link, run.maps, work, clique.update, work, run.algebra)
    if run.algebra != SUM:
        for cell in range(clique.start, clique.start + clique.size):
            work[cell] = math.exp(work[cell])


@inline
def _read(run: Run, clique: Clique, states: Array) -> None:
    for link in run.links[clique.first_link : clique.own_link]:
        if link.is_read:
            posterior, total = run.work[link.start : link.start + link.size], 0.0
            _fill(posterior, 0.0)
            project(link, run.maps, run.work, link.start, run.work, SUM)
            for cell in posterior:
                total += cell
            for place in range(
                len(posterior)
            ):  # So that what is certain is exactly 1, whatever the rounding.
                posterior[place] /= total
        elif link.kind == TABLE and len(run.counts):
            project(link, run.maps, run.counts, sliced_start(link, run.maps, states), run.work, SUM)


@inline
def _fill(cells: Floats, value: float) -> None:
    for cell in range(len(cells)):
        cells[cell] = value


@inline
def _extremes(cells: Floats) -> tuple[float, float]:
    """The least positive cell and the greatest. As integers they are vectorised, and 0 - 1 wraps round."""
    below_least, greatest = unsigned(bits_of(math.inf)), 0
    for cell in range(len(cells)):
        below_least = min(below_least, unsigned(bits_of(cells[cell]) - 1))
        greatest = max(greatest, bits_of(cells[cell]))
    return float_from(signed(below_least) + 1), float_from(greatest)


@subroutine
def _spread(cells: Floats) -> float:
    least, greatest = _extremes(cells)
    return (least if least < 1 else 1.0) / max(greatest, 1.0)


@subroutine
def _rescale(cells: Floats) -> tuple[float, float]:
    """Divide by the greatest cell. Returns that, and the spread."""
    least, greatest = _extremes(cells)
    if greatest == 0:
        return 0.0, 1.0
    inverse = 1 / greatest
    for cell in range(len(cells)):
        cells[cell] *= inverse
    return greatest, least * inverse
