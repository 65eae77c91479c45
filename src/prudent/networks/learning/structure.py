"""The search for arcs with a high BIC.

Hill climbing adds the best arc until none helps. It often points arcs the wrong way early on, and pays for
that with extra arcs. So each arc is then turned round, with the parents of its ends chosen afresh, for as
long as that helps.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.networks import graphs
from prudent.networks.learning.scores import Group, Scores

_ROUNDING = 1e-6
_PATIENCE = 2  # Rounds with no gain. Those may still move between graphs of equal score.
_MOST_ROUNDS = 30


class Limits(NamedTuple):
    """Each variable's required parents, whether each [child, parent] may be an arc, and a cap."""

    required: list[Group]
    allowed: Array
    most_parents: float = math.inf


class Search:
    def __init__(self, scores: Scores, limits: Limits, parents: Iterable[Group]) -> None:
        self.scores, self.limits = scores, limits
        self.parents: dict[int, Group] = dict.fromkeys(range(len(limits.required)), frozenset())
        self.children: dict[int, set[int]] = {variable: set() for variable in self.parents}
        for child, own in enumerate(parents):
            self._set(child, own)

    def run(self, rng: np.random.Generator) -> list[Group]:
        best, idle = -math.inf, 0
        for _ in range(_MOST_ROUNDS):
            self._climb(list(self.parents))
            score = self._score(self.parents)
            best, idle = (score, 0) if score > best + _ROUNDING else (best, idle + 1)
            if idle == _PATIENCE:
                break
            arcs = [(parent, child) for child, own in self.parents.items() for parent in sorted(own)]
            for place in rng.permutation(len(arcs)):
                self._try_turning(*arcs[place])
        return list(self.parents.values())

    def _climb(self, variables: list[int]) -> None:
        """While it helps, add the best arc into any of `variables`, and drop any that it makes needless."""
        for variable in variables:
            self._shrink(variable)
        gains = np.array([self._gains(variable) for variable in variables])
        while True:
            row, parent = divmod(int(gains.argmax()), gains.shape[1])
            if gains[row, parent] <= _ROUNDING:
                return
            child = variables[row]
            if parent in (below := graphs.ancestors(self.children, [child])):
                gains[row, list(below)] = -np.inf
            else:
                self._set(child, self.parents[child] | {parent})
                self._shrink(child)
                gains[row] = self._gains(child)

    def _gains(self, child: int) -> Floats:
        own = self.parents[child]
        if len(own) >= self.limits.most_parents:
            return np.full(len(self.parents), -np.inf)
        gains = self.scores.with_each(child, own) - self.scores.of(child, own)
        gains[[child, *own]] = -np.inf
        # Rounded, so that an arc and its reverse tie on every machine.
        return np.where(self.limits.allowed[child], gains.round(5), -np.inf)

    def _shrink(self, child: int) -> None:
        while options := [
            self.parents[child] - {one} for one in sorted(self.parents[child] - self.limits.required[child])
        ]:
            best = max(options, key=lambda parents: self.scores.of(child, parents))
            is_needless = self.scores.of(child, best) >= self.scores.of(child, self.parents[child])
            if not is_needless and len(best) < self.limits.most_parents:
                return
            self._set(child, best)

    def _try_turning(self, tail: int, head: int) -> None:
        """If both ends have all the parents of either, turning the arc loses no fit. Then some can go."""
        if tail not in self.parents[head] - self.limits.required[head] or not self.limits.allowed[tail, head]:
            return
        others = self.parents[head] - {tail}
        if tail in graphs.ancestors(self.parents, others):  # There would be a cycle.
            return
        before, score = {end: self.parents[end] for end in (tail, head)}, self._score([tail, head])
        shared = others | self.parents[tail]
        for end, parents in (head, shared), (tail, shared | {head}):
            self._set(end, frozenset(one for one in parents if self.limits.allowed[end, one]))
        self._climb([tail, head])
        if self._score([tail, head]) < score - _ROUNDING:
            for end, parents in before.items():
                self._set(end, parents)

    def _score(self, variables: Iterable[int]) -> float:
        return math.fsum(self.scores.of(variable, self.parents[variable]) for variable in variables)

    def _set(self, child: int, parents: Group) -> None:
        for parent in self.parents[child]:
            self.children[parent].remove(child)
        for parent in parents:
            self.children[parent].add(child)
        self.parents[child] = parents
