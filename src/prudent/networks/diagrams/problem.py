"""A diagram with some states given: which decisions are left, in what order, and what each knows."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from prudent.core.errors import InputError, did_you_mean
from prudent.networks import graphs
from prudent.networks.bayes import BayesNet
from prudent.networks.checks import some_of, unknown_variable
from prudent.networks.evidence import Names
from prudent.networks.factors import Factor


@dataclass(frozen=True)
class Problem:
    """`net` has the decisions as variables without parents. `seen_by` has their real parents."""

    net: BayesNet
    seen_by: Mapping[str, tuple[str, ...]]
    utilities: tuple[Factor, ...]
    given: dict[str, str]

    @classmethod
    def posed(
        cls,
        net: BayesNet,
        seen_by: Mapping[str, tuple[str, ...]],
        utilities: tuple[Factor, ...],
        given: Mapping[str, Any] | None,
    ) -> "Problem":
        if not (given is None or hasattr(given, "items")):
            raise InputError("given must map variables to states, such as {'Test': 'yes'}.")
        names, causes, states = Names(net.variables), net.parents, {}
        for name, state in () if given is None else given.items():
            names.variable(name)
            if not names.is_blank(str(name), state):
                states[str(name)] = names.variables[str(name)][names.state(str(name), state)]
        for name in states:
            if open_ := sorted((graphs.ancestors(causes, [name]) & seen_by.keys()) - states.keys()):
                raise InputError(
                    f"{name!r} lies downstream of the decision {some_of(open_)}, so it can't be known "
                    "yet. Give that decision too."
                )
        return cls(net, seen_by, utilities, states)

    @cached_property
    def parents(self) -> dict[str, tuple[str, ...]]:
        return {**self.net.parents, **self.seen_by}

    @cached_property
    def positions(self) -> dict[str, int]:
        variables = self.net.variables
        return {name: variables[name].index(state) for name, state in self.given.items()}

    @cached_property
    def known_at(self) -> dict[str, list[str]]:
        """The open decisions in order, each with what it is the first to know."""
        order = [name for name in graphs.topological_order(self.parents) if name in self.seen_by]
        upstream = {name: graphs.ancestors(self.parents, [name]) for name in order if name not in self.given}
        for first, second in itertools.pairwise(upstream):
            if first not in upstream[second]:
                raise InputError(
                    f"The decisions {first!r} and {second!r} have no order between them. Make the earlier "
                    "one a parent of the later."
                )
        known_at, known = {}, {*self.given, *self.seen_by}
        for decision, earlier in upstream.items():
            seen = dict.fromkeys(name for each in order if each in earlier for name in self.seen_by[each])
            known_at[decision] = [name for name in seen if name not in known]
            known.update(seen)
        return known_at

    def knowing(self, names: Sequence[str], before: str) -> "Problem":
        """The same problem, but with `names` seen before a decision."""
        downstream = self._downstream[self._open(before)]
        for name in self._chance(names):
            if name in downstream:
                raise InputError(
                    f"{name!r} lies downstream of the decision {before!r}, so it can't be known before it. "
                    "Ask about a cause of it, or a later decision."
                )
        news = (name for name in names if name not in self.given)
        return replace(self, seen_by={**self.seen_by, before: (*self.seen_by[before], *news)})

    def first_to_know(self, names: Sequence[str]) -> str:
        """The first open decision that none of `names` depends on, or else the last."""
        if not self.known_at:
            raise InputError("No decision is open, so information has no value. Give fewer decisions.")
        possible = (decision for decision in self.known_at if self._downstream[decision].isdisjoint(names))
        return next(possible, list(self.known_at)[-1])

    def could_know(self, before: str | None) -> dict[str, str]:
        """The chance variables that could be seen sooner than they are, each with the decision to see it."""
        candidates: dict[str, str] = {}
        settled = {*self.given, *self.seen_by}
        wanted = list(self.known_at) if before is None else [self._open(before)]
        for decision, seen in self.known_at.items():
            settled.update(seen)
            if decision in wanted:
                for name in self.parents:
                    if name not in settled and name not in self._downstream[decision]:
                        candidates.setdefault(name, decision)
        return candidates

    @cached_property
    def _downstream(self) -> dict[str, set[str]]:
        children = graphs.children_of(self.parents)
        return {name: graphs.ancestors(children, [name]) - self.given.keys() for name in self.known_at}

    def _open(self, decision: str) -> str:
        if decision not in self.seen_by:
            hint = did_you_mean(str(decision), self.seen_by) or f" The decisions are {some_of(self.seen_by)}."
            raise InputError(f"There is no decision {decision!r}.{hint}")
        if decision in self.given:
            raise InputError(
                f"The decision {decision!r} is given, so nothing can change it. Name an open one."
            )
        return decision

    def _chance(self, names: Sequence[str]) -> Sequence[str]:
        for name in names:
            if name in self.seen_by:
                raise InputError(f"{name!r} is a decision. Ask for the value of a chance variable.")
            if name not in self.parents:
                raise unknown_variable(name, self.parents)
        return names
