"""Exact answers: leave out what can't matter, find or make a plan for the rest, and run it."""

import functools
import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.networks import graphs
from prudent.networks.evidence import Evidence, Impossible
from prudent.networks.junction import Scope
from prudent.networks.links import LOG_MAX
from prudent.networks.numbered import Numbered
from prudent.networks.ordering import MOST_VARIABLES, check_price, is_affordable
from prudent.networks.plans import Plan
from prudent.networks.sampling import cumulative, draw

_PLANNING = 4000  # Planning for one variable takes as long as a pass over this many cells.
_WORTH_SPLITTING = 3e7
_PLANS_KEPT = 32


class Exact:
    """The plans of one net. The plan of the whole net serves any evidence, so small nets need no other."""

    def __init__(self, net: Numbered) -> None:
        self.net = net
        self.everything = range(len(net.n_states))

    @cached_property
    def whole(self) -> Plan:
        return Plan(self.net, range(len(self.net.scopes)), read=self.everything)

    def posteriors(self, evidence: Evidence, targets: Collection[int]) -> Floats:
        """A vector over all states of all variables, in which those of `targets` are filled in."""
        net = self.net
        if self.is_whole_cheap(targets):
            return _possible(self.whole.run(evidence))[: net.offsets[-1]]
        hard, beliefs = evidence.hard(), np.zeros(net.offsets[-1])
        for plan in self.cover(targets, evidence.variables(), hard):
            work = _possible(plan.run(evidence))
            for variable in plan.read:
                beliefs[net.states_of(variable)] = work[net.states_of(variable)]
            del work
        for variable in hard:
            beliefs[net.states_of(variable)] = evidence.likelihoods(variable, net.n_states[variable])
        return beliefs

    def joint(self, evidence: Evidence, variables: Scope) -> Floats:
        """The posterior of distinct variables, with an axis for each."""
        hard, n_states = evidence.hard(), self.net.n_states
        free = tuple(variable for variable in variables if variable not in hard)
        check_price(
            math.prod(float(n_states[variable]) for variable in variables), "Ask about fewer variables."
        )
        tables = self._relevant(free, evidence.variables(), hard)
        work = _possible(self._plan(tables, frozenset(hard), frozenset(), free).run(evidence))
        table = np.zeros([n_states[variable] for variable in variables])
        part = table[(*(hard.get(variable, slice(None)) for variable in variables), ...)]
        part[...] = work[self.net.offsets[-1] :][: part.size].reshape(part.shape) if free else 1
        return table

    def log_probability(self, event: Collection[int], both: Evidence | None, given: Evidence) -> float:
        """log P(both) - log P(given). The two differ in the variables of `event`; None is impossible."""
        cut = given.hard().keys() - event
        tables = None if self.is_whole_cheap(()) else self._relevant(event, given.variables(), cut)
        if (below := self.log_weight(given, tables)) == -math.inf:
            raise Impossible
        return -math.inf if both is None else self.log_weight(both, tables) - below

    def best_states(self, evidence: Evidence) -> list[int]:
        """The likeliest states of all variables together."""
        plan, states = self._keeping_all(evidence), evidence.states.tolist()
        work = _possible(plan.run(evidence, LOG_MAX, distribute=False))
        plan.trace(work, states, lambda table, column: int(table[:, column].argmax()))
        return states  # type: ignore[no-any-return]

    def samples(self, evidence: Evidence, n_rows: int, seed: int) -> list[Array]:
        """For each variable, its states in independent draws from the posterior."""
        plan, seeds = self._keeping_all(evidence), itertools.count(seed)
        states = [np.full(n_rows, state, np.int32) for state in evidence.states]

        def choose(table: Floats, column: Any) -> Array:
            return draw(cumulative(table.T), np.zeros(n_rows, np.int32) + column, next(seeds))

        plan.trace(_possible(plan.run(evidence)), states, choose)
        return states

    def _keeping_all(self, evidence: Evidence) -> Plan:
        if self.is_whole_cheap(()):
            return self.whole
        return self._plan(range(len(self.net.scopes)), frozenset(evidence.hard()), self.everything)

    def is_whole_cheap(self, targets: Collection[int], n_cases: int = 1) -> bool:
        """Whether running the plan of the whole net costs less than making a smaller one would."""
        n_cells = self.whole.n_cells if len(targets) == len(self.everything) else self._rough_price
        return n_cells * n_cases <= _PLANNING * len(self.everything) and is_affordable(n_cells)

    def cover(self, targets: Collection[int], observed: Collection[int], cut: Collection[int]) -> list[Plan]:
        """Affordable plans that between them read all `targets` but the `cut`, which are never blank."""
        wanted = frozenset(targets).difference(cut)
        cuts_only_leaves = self.net.is_directed and self._with_children.isdisjoint(cut)  # That saves nothing.
        if (
            cuts_only_leaves
            and len(targets) == len(self.everything)
            and self.whole.n_cells < _WORTH_SPLITTING
        ):
            return [self.whole]
        plans = self._split(self._reading(wanted, observed, cut), observed, cut)
        check_price(max(plan.n_cells for plan in plans))
        return plans

    def weighing(self, observed: Collection[int], cut: Collection[int]) -> Plan:
        """A plan for the whole weight of some evidence."""
        return self._plan(tuple(self.not_barren(observed)), frozenset(cut))

    def _reading(self, wanted: frozenset[int], observed: Collection[int], cut: Collection[int]) -> Plan:
        return self._plan(self._relevant(wanted, observed, cut), frozenset(cut), wanted)

    def _split(self, plan: Plan, observed: Collection[int], cut: Collection[int]) -> list[Plan]:
        """A target needs only its ancestors and the evidence's, so several plans may cost less than one."""
        if plan.n_cells < _WORTH_SPLITTING or not self.net.is_directed:
            return [plan]
        parents, wanted = self.net.parents, frozenset(plan.read)
        above = graphs.ancestors(parents, [*observed, *(parent for v in wanted for parent in parents[v])])
        if len(lowest := sorted(wanted - above)) < 2:
            return [plan]
        first = wanted & graphs.ancestors(parents, lowest[len(lowest) // 2 :])
        halves = [self._reading(half, observed, cut) for half in (first, wanted - first)]
        if is_affordable(plan.n_cells) and sum(half.n_cells for half in halves) > plan.n_cells:
            return [plan]
        plans = self._split(halves[0], observed, cut)
        check_price(max(plan.n_cells for plan in plans))  # Before any time goes on the other half.
        return plans + self._split(halves[1], observed, cut)

    def log_weight(self, evidence: Evidence, tables: Sequence[int] | None = None) -> float:
        if self.net.is_directed and not evidence.variables():
            return 0.0
        if tables is None:
            return self.whole.run(evidence, distribute=False)[0]
        kept = set(tables).intersection(self.not_barren(evidence.variables()))
        return self._plan(tuple(sorted(kept)), frozenset(evidence.hard())).run(evidence, distribute=False)[0]

    def not_barren(self, variables: Iterable[int]) -> Sequence[int]:
        """In a Bayes net, the tables below all that is asked or observed sum to 1."""
        if self.net.is_directed:
            return sorted(graphs.ancestors(self.net.parents, variables))
        return range(len(self.net.scopes))

    def _relevant(self, targets: Collection[int], observed: Collection[int], cut: Collection[int]) -> Scope:
        """The tables that can reach the targets, or a zero: that could make the evidence impossible."""
        scopes, tables = self.net.scopes, self.not_barren([*targets, *observed])
        risky = {table for table in tables if self.net.has_zeros[table]}
        sources = [*targets, *(variable for table in risky for variable in scopes[table])]
        reached = graphs.connected((scopes[table] for table in tables), sources, cut)
        return tuple(table for table in tables if table in risky or not reached.isdisjoint(scopes[table]))

    @cached_property
    def _plan(self) -> "functools._lru_cache_wrapper[Plan]":
        return functools.lru_cache(_PLANS_KEPT)(functools.partial(Plan, self.net))

    @cached_property
    def _rough_price(self) -> float:
        if len(self.everything) > MOST_VARIABLES:
            return math.inf
        return Plan(self.net, range(len(self.net.scopes)), search=False).n_cells

    @cached_property
    def _with_children(self) -> set[int]:
        return set().union(*self.net.parents.values())


def _possible(result: tuple[float, Floats]) -> Floats:
    if result[0] == -math.inf:
        raise Impossible
    return result[1]
