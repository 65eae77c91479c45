"""The search for arcs with a high BIC.

Hill climbing adds the best arc until none helps. It often points arcs the wrong way early on, and pays for
that with extra arcs. So each part of the graph is then shaken, and climbs again from there; a change is kept
unless it scores worse.
"""

import functools
import math
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from prudent.networks import graphs
from prudent.networks.learning.scores import Group, Scores

Variables: TypeAlias = tuple[int, ...]
Arc: TypeAlias = tuple[int, int]

_ROUNDING = 1e-6
_MOST_ROUNDS = 30
_WEAK = 50  # A gain, in log-likelihood.


class Limits(NamedTuple):
    """The parents that each variable must have, those that it may not, and the most that it may."""

    required: list[Group]
    forbidden: list[Group]
    most_parents: float = math.inf


class Search:
    def __init__(self, scores: Scores, limits: Limits, parents: Iterable[Group]) -> None:
        self.scores, self.limits = scores, limits
        self.parents: dict[int, Group] = dict.fromkeys(range(len(limits.required)), frozenset())
        self.children: dict[int, set[int]] = {variable: set() for variable in self.parents}
        self._gains = functools.lru_cache(2**16)(self._find_gains)
        self._failed: set[object] = set()
        self._least_gain = 0.0
        for child, own in enumerate(parents):
            self._set(child, own)

    def grow(self, rng: np.random.Generator) -> list[Group]:
        """Strong arcs first: while the graph is sparse, turning an arc costs nothing."""
        everything, self._least_gain = tuple(self.parents), self.scores.columns.shape[1] / 4
        while self._least_gain > _WEAK:
            self._climb(everything, everything)
            self._turn_each(rng)
            self._least_gain /= 2
            self._failed.clear()
        self._least_gain = 0
        return self.improve(rng)

    def improve(self, rng: np.random.Generator) -> list[Group]:
        everything, best = tuple(self.parents), -math.inf
        for _ in range(_MOST_ROUNDS):
            self._climb(everything, everything)
            is_stuck, best = self._score(everything) <= best + _ROUNDING, self._score(everything)
            self._turn_each(rng)
            if is_stuck:  # These moves cost more.
                for variable in rng.permutation(everything).tolist():
                    self._replace({(parent, variable) for parent in self.parents[variable]})
                    self._replace({(variable, child) for child in self.children[variable]})
                if self._score(everything) <= best + _ROUNDING:
                    break
        return list(self.parents.values())

    def _climb(self, variables: Variables, others: Variables, banned: Collection[Arc] = ()) -> None:
        """While it helps, add the best arc from `others` to `variables`, and drop those made needless."""
        for variable in variables:
            self._shrink(variable)
        offers = {variable: self._offers(variable, others, banned) for variable in variables}
        while best := max(((own[-1], child) for child, own in offers.items() if own), default=None):
            (_, parent), child = best
            if parent in (below := graphs.ancestors(self.children, [child])):  # There would be a cycle.
                offers[child] = [offer for offer in offers[child] if offer[1] not in below]
            else:
                self._set(child, self.parents[child] | {parent})
                self._shrink(child)
                offers[child] = self._offers(child, others, banned)

    def _offers(self, child: int, others: Variables, banned: Collection[Arc]) -> list[tuple[float, int]]:
        if len(self.parents[child]) >= self.limits.most_parents:
            return []
        gains, forbidden = self._gains(child, self.parents[child], others), self.limits.forbidden[child]
        strong = ((gain, other) for gain, other in gains if gain >= self._least_gain)
        return [
            (gain, other) for gain, other in strong if other not in forbidden and (other, child) not in banned
        ]

    def _find_gains(self, child: int, parents: Group, others: Variables) -> list[tuple[float, int]]:
        """The gain from each new parent that would help, best last."""
        new = [other for other in others if other != child and other not in parents]
        now, scores = (
            self.scores.of(child, parents),
            zip(self.scores.with_each(child, parents, new), new, strict=True),
        )
        # Rounded, so that an arc and its reverse tie on every machine.
        return sorted((round(score - now, 5), other) for score, other in scores if score > now + _ROUNDING)

    def _shrink(self, child: int) -> None:
        while options := [
            self.parents[child] - {one} for one in sorted(self.parents[child] - self.limits.required[child])
        ]:
            best = max(options, key=lambda parents: self.scores.of(child, parents))
            is_needless = self.scores.of(child, best) >= self.scores.of(child, self.parents[child])
            if not is_needless and len(best) < self.limits.most_parents:
                return
            self._set(child, best)

    def _turn_each(self, rng: np.random.Generator) -> None:
        arcs = [(parent, child) for child, own in self.parents.items() for parent in sorted(own)]
        for place in rng.permutation(len(arcs)):
            self._turn(*arcs[place])

    def _turn(self, tail: int, head: int) -> None:
        """If both ends have all the parents of either, turning the arc loses no fit. Then some can go."""
        required, forbidden, others = *self.limits[:2], self.parents[head] - {tail}
        may_turn = tail in self.parents[head] - required[head] and head not in forbidden[tail]
        if may_turn and tail not in graphs.ancestors(self.parents, others):
            shared = others | self.parents[tail]
            self._try({tail: (shared | {head}) - forbidden[tail], head: shared - forbidden[head]})

    def _replace(self, arcs: set[Arc]) -> None:
        """Do without some arcs for a while, so that their ends find other ways to fit."""
        start = {end: self.parents[end] for arc in sorted(arcs) for end in arc}
        for parent, child in arcs:
            start[child] = start[child] - {parent} | self.limits.required[child]
        self._try(start, arcs)

    def _try(self, start: dict[int, Group], banned: Collection[Arc] = ()) -> None:
        """Climb from new parents for some variables. Looking only nearby keeps this cheap in a large net."""
        variables = tuple(start)
        before, score = {variable: self.parents[variable] for variable in variables}, self._score(variables)
        below = set(variables).union(*(self.children[variable] for variable in variables))
        near = tuple(sorted(below.union(*(self.parents[variable] for variable in below))))
        if (attempt := (near, *start.items(), *before.values())) in self._failed:
            return
        for variable, parents in start.items():
            self._set(variable, parents)
        if banned:
            self._climb(variables, near, banned)
        self._climb(variables, near)
        if self._score(variables) < score - _ROUNDING:
            for variable, parents in before.items():
                self._set(variable, parents)
        if all(self.parents[variable] == parents for variable, parents in before.items()):
            self._failed.add(attempt)

    def _score(self, variables: Iterable[int]) -> float:
        return math.fsum(self.scores.of(variable, self.parents[variable]) for variable in variables)

    def _set(self, child: int, parents: Group) -> None:
        for parent in self.parents[child]:
            self.children[parent].remove(child)
        for parent in parents:
            self.children[parent].add(child)
        self.parents[child] = parents
