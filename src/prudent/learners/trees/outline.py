"""The top of a tree as plain data, in the user's own units and category names, to be drawn."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prudent.core.arrays import Ints
from prudent.learners.trees.nodes import KIND_BITS, LEAF, Trees
from prudent.learners.trees.rules import Levels, Range, narrowed
from prudent.learners.trees.shape import parents_of
from prudent.tables.features import Feature


@dataclass(frozen=True)
class Step:
    """A split, a leaf, or a part of the tree that is left out. Each comes after its parent.

    Attributes:
        answer: What leads here from the parent's question.
        question: The feature that a split asks about.
        label: The place in `classes_` of the class that most of these rows are given.
        low, high: The least and the most that its leaves predict: a quantity, or their class's probability.
    """

    parent: int
    depth: int
    answer: str
    n_rows: int
    question: str | None = None
    n_leaves: int = 0
    label: int | None = None
    low: float = 0.0
    high: float = 0.0

    @property
    def is_leaf(self) -> bool:
        return self.n_leaves == 1


def outline_of(
    tree: Trees,
    features: Sequence[Feature],
    had_blanks: Sequence[bool],
    class_places: Ints,
    max_leaves: int,
    max_depth: float = np.inf,
) -> tuple[Step, ...]:
    """Open the split with the most rows, again and again, while the ends number at most `max_leaves`."""
    below = _Below(tree, class_places)
    steps, n_ends = [below.step([0], 0, 0, "")], 1
    waiting: list[tuple[int, int, int, dict[int, Range | Levels]]] = [(0, 0, 0, {})]
    while waiting and n_ends < max_leaves:
        _, at, index, path = heapq.heappop(waiting)
        node, depth = tree.nodes[index], steps[at].depth + 1
        if steps[at].is_leaf or depth > max_depth:
            continue
        feature = int(node["test"] >> KIND_BITS)
        known = path.get(feature)
        known = Range(blanks=known.blanks) if isinstance(known, Range) else known  # Say only what is new.
        branches = dict(enumerate(narrowed(tree, node, known), start=int(node["child"])))
        shown, others = _largest(list(branches), below.n_rows, max_leaves - n_ends + 1)
        for child in shown:
            heapq.heappush(
                waiting, (-below.n_rows[child], len(steps), child, path | {feature: branches[child]})
            )
            answer = branches[child].answer(features[feature], had_blanks[feature])
            steps.append(below.step([child], at, depth, answer))
        if others:
            steps.append(below.step(others, at, depth, f"{len(others):,} others"))
        steps[at] = replace(steps[at], question=features[feature].name)
        n_ends += len(shown) + bool(others) - 1
    return tuple(steps)


def is_outline(steps: Sequence[Step], n_classes: int) -> bool:
    """Whether the steps can be drawn, as those from a damaged file may not."""
    return all(
        (0 <= step.parent < at and step.depth == steps[step.parent].depth + 1 if at else step.depth == 0)
        and (step.label is None or (0 <= step.label < n_classes and 0 <= step.low <= 1))
        and np.isfinite([step.low, step.high]).all()
        for at, step in enumerate(steps)
    )


def _largest(children: list[int], n_rows: list[int], room: int) -> tuple[list[int], list[int]]:
    """The branches that get a place of their own, and those that must share the last."""
    if len(children) <= room:
        return children, []
    by_size = sorted(children, key=lambda child: -n_rows[child])
    return sorted(by_size[: room - 1]), by_size[room - 1 :]


class _Below:
    """Sums up the leaves under a node. In depth-first order they are one run."""

    def __init__(self, tree: Trees, class_places: Ints) -> None:
        is_leaf, parents = tree.kinds == LEAF, parents_of(tree).tolist()
        self.n_rows: list[int] = (tree.nodes["detail"] * is_leaf).tolist()
        self._n_leaves: list[int] = (is_leaf * 1).tolist()
        for node in range(len(parents) - 1, 0, -1):
            self.n_rows[parents[node]] += self.n_rows[node]
            self._n_leaves[parents[node]] += self._n_leaves[node]
        self._firsts, filled = [0] * len(parents), [0] * len(parents)
        for node, parent in enumerate(parents[1:], start=1):
            self._firsts[node] = self._firsts[parent] + filled[parent]
            filled[parent] += self._n_leaves[node]
        self._leaves = tree.nodes[is_leaf][np.argsort(np.array(self._firsts)[is_leaf])]
        self._values, self._class_places = tree.values, class_places

    def step(self, nodes: list[int], parent: int, depth: int, answer: str) -> Step:
        leaves = np.concatenate([self._leaves[self._firsts[n] :][: self._n_leaves[n]] for n in nodes])
        values, label = self._values[leaves["child"]], None
        if len(self._class_places):
            label = int(self._class_places[np.bincount(values.argmax(axis=1), leaves["detail"]).argmax()])
        tops, n_rows = values.max(axis=1), int(leaves["detail"].sum())
        return Step(
            parent, depth, answer, n_rows, None, len(leaves), label, float(tops.min()), float(tops.max())
        )
