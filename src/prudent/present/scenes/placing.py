"""From a graph's layers to coordinates. Arcs bend only between layers, so none passes through a node."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from statistics import fmean

from prudent.present.scenes.layers import Layered
from prudent.present.scenes.shapes import MARGIN, Point, through

_NODE_GAP, _ARC_GAP, _PORT_GAP = 14.0, 7.0, 11.0
_LEAST_DROP, _MOST_DROP, _LEAST_SLOPE = 30.0, 110.0, 0.14
_CORNER = 9.0  # Arcs keep this far from a node's corners, which may be round.
_ROUNDS = 30
_STIFFNESS = 4.0  # How much more a waypoint minds being out of line than a node does.


@dataclass(frozen=True)
class Placement:
    """Each node's top left corner, and for each (parent, child) the points of a `Curve`."""

    width: float
    height: float
    corners: list[Point]
    arcs: dict[tuple[int, int], tuple[Point, ...]]


def place_graph(parents: Sequence[Sequence[int]], sizes: Sequence[Point], tip: float = 0.0) -> Placement:
    """Parents go above their children. Arcs stop short by `tip`, to leave room for an arrowhead."""
    graph = Layered(parents)
    widths, heights = zip(*sizes, *[(0.0, 0.0)] * (len(graph.ranks) - len(sizes)), strict=True)
    middles = _middles(graph, widths)
    bands = _bands(graph, middles, heights)
    tops = [(sum(bands[rank]) - height) / 2 for rank, height in zip(graph.ranks, heights, strict=True)]

    def port(node: int, other: int, links: list[list[int]]) -> float:
        """Links share a side in the order of their far ends."""
        ordered = sorted(links[node], key=middles.__getitem__)
        step = min(_PORT_GAP, max(0.0, widths[node] - 2 * _CORNER) / max(1, len(ordered) - 1))
        return middles[node] + step * (ordered.index(other) - (len(ordered) - 1) / 2)

    def curve(route: list[int]) -> tuple[Point, ...]:
        points = [(port(route[0], route[1], graph.below), tops[route[0]] + heights[route[0]])]
        for upper, lower in pairwise(route):
            start, end = points[-1][0], port(lower, upper, graph.above)
            top, bottom = bands[graph.ranks[upper]][1], bands[graph.ranks[lower]][0] - tip
            pull = 0.5 * (bottom - top)
            points += [*through(points[-1], (start, top))[1:], (start, top + pull), (end, bottom - pull)]
            points.append((end, bottom))
        return (*points, *through(points[-1], (points[-1][0], tops[route[-1]] - tip))[1:])

    return Placement(
        max(middle + width / 2 for middle, width in zip(middles, widths, strict=True)) + MARGIN,
        bands[-1][1] + MARGIN,
        [(middles[node] - widths[node] / 2, tops[node]) for node in range(graph.n_nodes)],
        {arc: curve(route) for arc, route in graph.routes.items()},
    )


def _middles(graph: Layered, widths: Sequence[float]) -> list[float]:
    """Again and again, move each layer's members as near to their neighbours as their order allows."""

    def apart(one: int, other: int) -> float:
        return (widths[one] + widths[other]) / 2 + (
            _NODE_GAP if max(one, other) < graph.n_nodes else _ARC_GAP
        )

    middles = [0.0] * len(widths)
    packed = [[0.0, *accumulate(starmap(apart, pairwise(layer)))] for layer in graph.layers]
    for turn in range(_ROUNDS):
        for layer, offsets in [*zip(graph.layers, packed, strict=True)][:: -1 if turn % 2 else 1]:
            links = [graph.above[node] + graph.below[node] for node in layer]
            wanted = [fmean([middles[other] for other in own] or [0.0]) for own in links]
            weights = [
                (len(own) or 0.01) * (1 if node < graph.n_nodes else _STIFFNESS)
                for node, own in zip(layer, links, strict=True)
            ]
            shifts = _ascending([a - b for a, b in zip(wanted, offsets, strict=True)], weights)
            for node, offset, shift in zip(layer, offsets, shifts, strict=True):
                middles[node] = offset + shift
    _straighten(graph, middles, apart)
    left = min(middle - width / 2 for middle, width in zip(middles, widths, strict=True))
    return [middle - left + MARGIN for middle in middles]


def _straighten(graph: Layered, middles: list[float], apart: Callable[[int, int], float]) -> None:
    """Line up each run of waypoints that has a clear way down, so that a long arc is no staircase."""
    lefts = {right: left for layer in graph.layers for left, right in pairwise(layer)}
    rights = {left: right for right, left in lefts.items()}
    run: list[int]
    for route in [*graph.routes.values()] * 2:
        run, low, high = [], -math.inf, math.inf
        for node in route[1:-1]:
            least = middles[lefts[node]] + apart(lefts[node], node) if node in lefts else -math.inf
            most = middles[rights[node]] - apart(rights[node], node) if node in rights else math.inf
            if max(low, least) > min(high, most):
                run, low, high = [], -math.inf, math.inf
            run, low, high = [*run, node], max(low, least), min(high, most)
            line = min(max(middles[run[0]], low), high)
            for waypoint in run:
                middles[waypoint] = line


def _ascending(values: list[float], weights: list[float]) -> list[float]:
    """The nearest sequence that never falls: neighbours that are out of order are pooled at their mean."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(values, weights, strict=True):
        count = 1
        while pools and pools[-1][0] > mean:
            other_mean, other_weight, other_count = pools.pop()
            mean = (mean * weight + other_mean * other_weight) / (weight + other_weight)
            weight, count = weight + other_weight, count + other_count
        pools.append((mean, weight, count))
    return [mean for mean, _, count in pools for _ in range(count)]


def _bands(graph: Layered, middles: list[float], heights: Sequence[float]) -> list[tuple[float, float]]:
    """Each layer's top and bottom. Arcs that go far sideways get more room, or they would merge."""
    bands, top = [], MARGIN
    for layer in graph.layers:
        bottom = top + max(heights[node] for node in layer)
        bands.append((top, bottom))
        reach = max((abs(middles[a] - middles[b]) for a in layer for b in graph.below[a]), default=0.0)
        top = bottom + (min(_MOST_DROP, max(_LEAST_DROP, _LEAST_SLOPE * reach)) if reach else _LEAST_DROP)
    return bands
