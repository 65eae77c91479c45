"""Greedy elimination on a graph of bit sets.

Eliminating a variable joins all its neighbours to each other. Each variable's *fill*, the weight of the
edges that this would add, is kept up to date edge by edge, so that it never has to be counted again.
"""

import math
from typing import NamedTuple

from prudent.core.arrays import Floats, Ints
from prudent.core.intrinsics import lowest_set_bit
from prudent.core.kernels import inline, kernel, subroutine

HOPELESS = 1e40  # Cells. Beyond this, the exact figure is not worth waiting for.
N_TALLIES = 3


class _Graph(NamedTuple):
    edges: Ints  # A row of bits for each variable.
    weights: Floats  # An edge weighs the product of its ends' weights.
    bits: Floats  # log2 of each variable's number of states.
    fill: Floats
    weight_around: Floats
    bits_around: Floats


@kernel
def eliminate(
    members: Ints,
    bounds: Ints,
    bits: Floats,
    weights: Floats,
    biases: Floats,
    by_size: bool,
    stage_bounds: Ints,
    order: Ints,
    edges: Ints,
    tallies: Floats,
    around: Ints,
) -> tuple[float, int]:
    """Rearrange each stage of `order`, and return the cells and the variables in all its cliques.

    Scope i is members[bounds[i] : bounds[i + 1]]. `edges` and `tallies` come zeroed. Each variable's row of
    `edges` is left holding the neighbours that it had when it was eliminated.
    """
    graph = _Graph(edges, weights, bits, tallies[0], tallies[1], tallies[2])
    for scope in range(len(bounds) - 1):
        _join_all(graph, members[bounds[scope] : bounds[scope + 1]])
    n_cells, n_members = 0.0, 0
    for stage in range(len(stage_bounds) - 1):
        end = stage_bounds[stage + 1]
        for step in range(stage_bounds[stage], end):
            best = step + _cheapest(graph, order[step:end], biases, by_size)
            variable, order[best] = order[best], order[step]
            order[step] = variable
            n_cells += 2.0 ** (bits[variable] + graph.bits_around[variable])
            if n_cells > HOPELESS:
                return math.inf, 0
            neighbors = around[: _list_bits(edges[variable], around)]
            n_members += 1 + len(neighbors)
            if graph.fill[variable] > 0:
                _join_all(graph, neighbors)
            _remove(graph, variable, neighbors)
    return n_cells, n_members


@kernel
def list_cliques(edges: Ints, order: Ints, members: Ints, ends: Ints) -> None:
    """After `eliminate`: each variable of `order` followed by its neighbours, end to end."""
    end = 0
    for step in range(len(order)):
        members[end] = order[step]
        end += 1 + _list_bits(edges[order[step]], members[end + 1 :])
        ends[step] = end


@inline
def _cheapest(graph: _Graph, waiting: Ints, biases: Floats, by_size: bool) -> int:
    best, least = 0, math.inf
    for place in range(len(waiting)):
        variable = waiting[place]
        if graph.fill[variable] == 0:  # Its clique exists already, so no order could do better.
            return place
        size = graph.bits[variable] + graph.bits_around[variable]
        cost = (size if by_size else graph.fill[variable] + size / 256) * biases[variable]
        if cost < least:
            best, least = place, cost
    return best


@subroutine
def _join_all(graph: _Graph, variables: Ints) -> None:
    for place in range(len(variables)):
        for other in variables[:place]:
            if not graph.edges[variables[place], other >> 6] >> (other & 63) & 1:
                _join(graph, variables[place], other)


@inline
def _join(graph: _Graph, one: int, other: int) -> None:
    shared = 0.0
    for word in range(graph.edges.shape[1]):
        common = graph.edges[one, word] & graph.edges[other, word]
        while common:
            neighbor = 64 * word + lowest_set_bit(common)
            graph.fill[neighbor] -= graph.weights[one] * graph.weights[other]
            shared += graph.weights[neighbor]
            common &= common - 1
    _attach(graph, one, other, shared)
    _attach(graph, other, one, shared)


@inline
def _attach(graph: _Graph, variable: int, neighbor: int, shared: float) -> None:
    """The new neighbour lacks an edge to each old one, but for those that they share."""
    graph.fill[variable] += graph.weights[neighbor] * (graph.weight_around[variable] - shared)
    graph.weight_around[variable] += graph.weights[neighbor]
    graph.bits_around[variable] += graph.bits[neighbor]
    graph.edges[variable, neighbor >> 6] |= 1 << (neighbor & 63)


@inline
def _remove(graph: _Graph, variable: int, neighbors: Ints) -> None:
    """Take out a variable whose neighbours are all joined."""
    for neighbor in neighbors:
        graph.edges[neighbor, variable >> 6] &= ~(1 << (variable & 63))
        graph.weight_around[neighbor] -= graph.weights[variable]
        graph.bits_around[neighbor] -= graph.bits[variable]
        shared = graph.weight_around[variable] - graph.weights[neighbor]
        graph.fill[neighbor] -= graph.weights[variable] * (graph.weight_around[neighbor] - shared)


@subroutine
def _list_bits(words: Ints, places: Ints) -> int:
    count = 0
    for word in range(len(words)):
        rest = words[word]
        while rest:
            places[count] = 64 * word + lowest_set_bit(rest)
            count += 1
            rest &= rest - 1
    return count
