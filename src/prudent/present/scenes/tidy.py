"""Placing a tree: subtrees as close as their outlines allow, and each parent midway over its children."""

from collections.abc import Sequence
from itertools import zip_longest

_Outline = list[tuple[float, float]]  # At each depth, the first and the last place that a subtree covers.


def tidy_places(parents: Sequence[int], breadths: Sequence[float], gap: float) -> list[float]:
    """The middle of each node, across the tree. Node 0 is the root, and parents come before children."""
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    outlines: dict[int, _Outline] = {}
    places = [0.0] * len(parents)  # At first, from the parent.
    for node in reversed(range(len(parents))):
        below: _Outline = []
        for child in children[node]:
            own = outlines.pop(child)
            places[child] = max((a[1] + gap - b[0] for a, b in zip(below, own, strict=False)), default=0.0)
            pairs = zip_longest(below, _shifted(own, places[child]))
            below = [((left or right)[0], (right or left)[1]) for left, right in pairs]
        middle = places[children[node][-1]] / 2 if children[node] else 0.0
        for child in children[node]:
            places[child] -= middle
        outlines[node] = [(-breadths[node] / 2, breadths[node] / 2), *_shifted(below, -middle)]
    places[0] = -min(first for first, _ in outlines[0])
    for node in range(1, len(parents)):
        places[node] += places[parents[node]]
    return places


def _shifted(outline: _Outline, by: float) -> _Outline:
    return [(first + by, last + by) for first, last in outline]
