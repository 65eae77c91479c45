"""Ordering an acyclic graph in layers, with short arcs and few crossings, by Sugiyama's method.

An arc that skips layers gets a waypoint in each, so that all links join neighbouring layers.
"""

import math
import random
from bisect import bisect_right, insort
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from prudent.networks.graphs import children_of, topological_order

_EFFORT = 6_000  # Links times fresh starts.
_MOST_STARTS, _SWEEPS = 40, 6


class Layered:
    """Nodes are numbered as in `parents`, and waypoints after them.

    Attributes:
        layers: From the top, each from the left.
        routes: For each (parent, child), the two with the waypoints between them.
        above, below: What each is linked to.
    """

    def __init__(self, parents: Sequence[Sequence[int]]) -> None:
        self.n_nodes, self.ranks = len(parents), _ranks(dict(enumerate(parents)))
        self.routes: dict[tuple[int, int], list[int]] = {}
        for child, own in enumerate(parents):
            for parent in own:
                first = len(self.ranks)
                self.ranks += range(self.ranks[parent] + 1, self.ranks[child])
                self.routes[parent, child] = [parent, *range(first, len(self.ranks)), child]
        self.above: list[list[int]] = [[] for _ in self.ranks]
        self.below: list[list[int]] = [[] for _ in self.ranks]
        for route in self.routes.values():
            for upper, lower in pairwise(route):
                self.below[upper].append(lower)
                self.above[lower].append(upper)
        self.layers: list[list[int]] = [[] for _ in range(max(self.ranks) + 1)]
        for node, rank in enumerate(self.ranks):
            self.layers[rank].append(node)
        self._spread_waypoints()
        self._places = [0] * len(self.ranks)
        self._untangle()

    def _spread_waypoints(self) -> None:
        """Start each above its child. If all kept to one side, each layer would begin where the last ends."""
        shares: dict[int, float] = {}
        for layer in self.layers:
            nodes = [node for node in layer if node < self.n_nodes]
            shares |= {node: (place + 0.5) / len(nodes) for place, node in enumerate(nodes)}
        for (_, child), route in self.routes.items():
            shares |= dict.fromkeys(route[1:-1], shares[child])
        for layer in self.layers:
            layer.sort(key=shares.__getitem__)

    def _untangle(self) -> None:
        """Sweep down and up from several starting orders, and keep the best."""
        chance, fewest, best = random.Random(0), math.inf, self.layers
        for _ in range(min(_MOST_STARTS, 1 + _EFFORT // (1 + sum(map(len, self.below))))):
            for layer in self.layers:
                self._number(layer)
            for sweep in range(_SWEEPS):
                self._sweep(is_downwards=sweep % 2 == 0)
                if (count := self._crossings()) < fewest:
                    fewest, best = count, [layer.copy() for layer in self.layers]
            if not fewest:
                break
            for layer in self.layers:
                chance.shuffle(layer)
        self.layers = best

    def _sweep(self, is_downwards: bool) -> None:
        """Sort each layer by the mean place of its links to the last, then swap neighbours that cross."""
        links, places = self.above if is_downwards else self.below, self._places
        for layer in self.layers if is_downwards else reversed(self.layers):
            linked = [node for node in layer if links[node]]
            ordered = iter(sorted(linked, key=lambda node: fmean([places[other] for other in links[node]])))
            layer[:] = [next(ordered) if links[node] else node for node in layer]
            self._number(layer)
        for layer in self.layers:
            for place in (*range(len(layer) - 1), *reversed(range(len(layer) - 2))):
                left, right = layer[place : place + 2]
                if self._gain_of_swap(left, right) > 0:
                    layer[place : place + 2] = right, left
                    places[left], places[right] = place + 1, place

    def _gain_of_swap(self, left: int, right: int) -> int:
        places = self._places
        return sum(
            (places[one] > places[other]) - (places[one] < places[other])
            for links in (self.above, self.below)
            for one in links[left]
            for other in links[right]
        )

    def _crossings(self) -> int:
        count = 0
        for layer in self.layers:
            ends: list[int] = []
            for node in layer:
                for end in sorted(self._places[other] for other in self.below[node]):
                    count += len(ends) - bisect_right(ends, end)
                    insort(ends, end)
        return count

    def _number(self, layer: list[int]) -> None:
        for place, node in enumerate(layer):
            self._places[node] = place


def _ranks(parents: dict[int, Sequence[int]]) -> list[int]:
    """Each node's layer: below its parents, near most of its neighbours, and in no crowded layer."""
    order, children, ranks = topological_order(parents), children_of(parents), [0] * len(parents)

    def push_below_parents() -> None:
        for node in order:
            ranks[node] = max([ranks[node], *(ranks[parent] + 1 for parent in parents[node])])

    push_below_parents()
    for node in reversed(order):
        if children[node] and len(children[node]) >= len(parents[node]):
            ranks[node] = min(ranks[child] for child in children[node]) - 1
    most, rank = max(8, round(1.3 * math.sqrt(len(ranks)))), 0
    while rank <= max(ranks):
        layer = sorted((node for node in order if ranks[node] == rank), key=lambda node: not children[node])
        for node in layer[most:]:
            ranks[node] += 1
        push_below_parents()
        rank += 1
    used = sorted(set(ranks))
    return [used.index(rank) for rank in ranks]
