"""Products and sums between a clique's table and a table over some of its variables.

A *link* says which cell of the small table goes with each cell of the clique. The clique's last axes form a
*block*, which has a full map. Its other axes are either *kept* in the small table or *summed* out of it.
Blocks that differ only in summed axes meet the same small cells, so they are handled by plain vector loops,
and the map is followed once for them all.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, subroutine, unsigned

Link: TypeAlias = Any  # One record of LINK.

# What "times" and "plus" mean: on probabilities; on their logs; on logs, keeping only the best term.
SUM, LOG_SUM, LOG_MAX = range(3)

LINK = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("clique", "kind", "item", "is_read", "start"),  # Given by the plan.
            *("size", "clique_start", "block", "n_kept", "n_summed", "n_cut", "map"),
        )
    ]
)
_LEAST_BLOCK = 128


@subroutine
def measure_link(link: Link, axes: Ints, scope: Ints, n_states: Ints) -> int:
    """Set the link's lengths, and return the room that its map needs."""
    link.size = link.block = link.n_kept = link.n_summed = 1
    link.n_cut = len(scope)
    for variable in scope:
        link.size *= n_states[variable]
    for variable in axes[::-1]:
        is_kept = _stride(scope, variable, n_states) > 0
        link.n_cut -= is_kept
        if link.block < _LEAST_BLOCK:
            link.block *= n_states[variable]
        elif is_kept:
            link.n_kept *= n_states[variable]
        else:
            link.n_summed *= n_states[variable]
    return int(link.block + 2 * link.n_kept + link.n_summed + 2 * link.n_cut)


@inline
def _parts(link: Link) -> tuple[Any, Any, Any, Any, Any]:
    """Where the map has: the block's offsets in the small table; those of kept axes in the clique and in
    the small table; those of summed axes in the clique; pairs of a cut variable and its stride."""
    kept = link.map + link.block
    summed = kept + 2 * link.n_kept
    cut = summed + link.n_summed
    return unsigned(link.map), unsigned(kept), unsigned(kept + link.n_kept), unsigned(summed), unsigned(cut)


@subroutine
def draw_map(link: Link, axes: Ints, scope: Ints, n_states: Ints, maps: Array) -> None:
    inner, kept, kept_small, summed, cut = _parts(link)
    maps[inner] = maps[kept] = maps[kept_small] = maps[summed] = 0
    step = n_kept = n_summed = 1
    for variable in axes[::-1]:
        count, stride = n_states[variable], _stride(scope, variable, n_states)
        if step < _LEAST_BLOCK:
            _add_axis(maps[inner:], step, count, stride)
        elif stride:
            _add_axis(maps[kept:], n_kept, count, step)
            _add_axis(maps[kept_small:], n_kept, count, stride)
            n_kept *= count
        else:
            _add_axis(maps[summed:], n_summed, count, step)
            n_summed *= count
        step *= count
    for variable in scope:
        if not _stride(axes, variable, n_states):
            maps[cut], maps[cut + unsigned(1)] = variable, _stride(scope, variable, n_states)
            cut += unsigned(2)


@subroutine
def _stride(scope: Ints, variable: int, n_states: Ints) -> int:
    """How far one state of the variable moves in a table over `scope`; 0 if it is not there."""
    stride = 1
    for place in range(len(scope) - 1, -1, -1):
        if scope[place] == variable:
            return stride
        stride *= n_states[scope[place]]
    return 0


@subroutine
def _add_axis(offsets: Array, length: int, count: int, stride: int) -> None:
    for place in range(length, length * count):
        offsets[unsigned(place)] = offsets[unsigned(place - length)] + stride


@inline
def sliced_start(link: Link, maps: Array, states: Array) -> int:
    """Where the small table starts, once its cut variables are fixed at their observed states."""
    start, cut = link.start, link.map + link.block + 2 * link.n_kept + link.n_summed
    for pair in range(cut, cut + 2 * link.n_cut, 2):
        start += states[maps[pair]] * np.int64(maps[pair + 1])
    return int(start)


@inline
def times(left: float, right: float, algebra: int) -> float:
    return left * right if algebra == SUM else left + right


@inline
def plus(left: float, right: float, algebra: int) -> float:
    if algebra == SUM:
        return left + right
    high, low = max(left, right), min(left, right)
    return high if algebra == LOG_MAX or low == -math.inf else high + math.log1p(math.exp(low - high))


@inline
def _absorb(link: Link, maps: Array, small: Floats, start: int, work: Floats, algebra: int) -> None:
    inner, kept, kept_small, summed, _ = _parts(link)
    block, spare = unsigned(link.block), unsigned(len(work) - link.block)
    for outer in range(unsigned(link.n_kept)):
        source = unsigned(start + maps[kept_small + outer])
        first = unsigned(link.clique_start + maps[kept + outer])
        if link.n_summed == 1:
            for cell in range(block):
                work[first + cell] = times(work[first + cell], small[source + maps[inner + cell]], algebra)
            continue
        for cell in range(block):
            work[spare + cell] = small[source + maps[inner + cell]]
        for repeat in range(unsigned(link.n_summed)):
            target = first + maps[summed + repeat]
            for cell in range(block):
                work[target + cell] = times(work[target + cell], work[spare + cell], algebra)


@inline
def _project(link: Link, maps: Array, small: Floats, start: int, work: Floats, algebra: int) -> None:
    inner, kept, kept_small, summed, _ = _parts(link)
    block, spare = unsigned(link.block), unsigned(len(work) - link.block)
    for outer in range(unsigned(link.n_kept)):
        sums = first = unsigned(link.clique_start + maps[kept + outer])
        for repeat in range(unsigned(1), unsigned(link.n_summed)):
            source = first + maps[summed + repeat]
            if sums == first:
                for cell in range(block):
                    work[spare + cell] = plus(work[first + cell], work[source + cell], algebra)
                sums = spare
            else:
                for cell in range(block):
                    work[spare + cell] = plus(work[spare + cell], work[source + cell], algebra)
        target = unsigned(start + maps[kept_small + outer])
        for cell in range(block):
            place = target + maps[inner + cell]
            small[place] = plus(small[place], work[sums + cell], algebra)


# Each of these is compiled twice, so that the loops for SUM have no test of the algebra in them.


@subroutine
def absorb(link: Link, maps: Array, small: Floats, start: int, work: Floats, algebra: int) -> None:
    """Multiply the clique by the table at small[start:]. The end of `work` has room for a block."""
    if algebra == SUM:
        _absorb(link, maps, small, start, work, SUM)
    else:
        _absorb(link, maps, small, start, work, LOG_SUM)


@subroutine
def project(link: Link, maps: Array, small: Floats, start: int, work: Floats, algebra: int) -> None:
    """Add the clique's marginal to the table at small[start:]."""
    if algebra == SUM:
        _project(link, maps, small, start, work, SUM)
    else:
        _project(link, maps, small, start, work, algebra)
