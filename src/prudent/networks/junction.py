"""Junction trees: cliques of variables, joined so that those that hold any one variable are connected."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from prudent.networks.ordering import cheap_cliques

Scope: TypeAlias = tuple[int, ...]

_SMALL = 256  # Cells. A table this small costs less to run than to plan.


class JunctionTree:
    """A tree in which some clique holds each of `scopes`. No table is built.

    Attributes:
        cliques: Children before their parents. The last is the root, and its separator is empty.
        separators: What each clique shares with its parent. These are its last variables.
        sizes: Each clique's number of cells.
        n_cells: The memory that a pass needs. It is infinite, with no cliques, if the search gave up.
    """

    def __init__(self, scopes: Sequence[Scope], n_states: Sequence[int], search: bool = True) -> None:
        self.variables = sorted(set().union(*scopes))
        self.separators: list[Scope]
        self._n_states = n_states
        self._holders: dict[int, list[int]] = {}
        if len(self.variables) < _SMALL and (size := self.size_of(self.variables)) <= _SMALL:
            self.cliques, self.separators, self.sizes = [tuple(self.variables)], [()], [size]
            self.n_cells = float(size)
            return
        steps = _eliminated(scopes, n_states, self.variables, search)
        self.cliques, self.separators = _merged(steps or [])
        self.sizes = list(map(self.size_of, self.cliques))
        messages = list(map(self.size_of, self.separators))
        self.n_cells = float(sum(self.sizes) + sum(messages) + max(messages)) if steps else math.inf
        for clique in sorted(range(len(self.cliques)), key=self.sizes.__getitem__):
            for variable in self.cliques[clique]:
                self._holders.setdefault(variable, []).append(clique)

    def size_of(self, scope: Iterable[int]) -> int:
        return math.prod(map(self._n_states.__getitem__, scope))

    def home(self, scope: Scope) -> int:
        """The smallest clique that holds `scope`."""
        if not (scope and self._holders):
            return len(self.cliques) - 1
        holds, candidates = set(scope).issubset, min(map(self._holders.__getitem__, scope), key=len)
        return next(clique for clique in candidates if holds(self.cliques[clique]))

    def parents(self) -> list[int]:
        """For each clique but the root, the smallest later one that holds its separator."""
        later, parents = {variable: deque(cliques) for variable, cliques in self._holders.items()}, []
        for child, separator in enumerate(self.separators[:-1]):
            candidates = later[separator[0]] if separator else deque([len(self.cliques) - 1])
            while candidates[0] <= child:
                candidates.popleft()
            holds = set(separator).issubset
            parents.append(next(one for one in candidates if one > child and holds(self.cliques[one])))
        return parents


def _eliminated(
    scopes: Sequence[Scope], n_states: Sequence[int], variables: list[int], search: bool
) -> list[list[int]] | None:
    """The graph takes the square of the variables' numbers, so a small part of a net is numbered afresh."""
    if 2 * len(variables) > len(n_states):
        return cheap_cliques(scopes, n_states, [variables], search)
    number = {variable: place for place, variable in enumerate(variables)}
    own_scopes = [[number[variable] for variable in scope] for scope in scopes]
    steps = cheap_cliques(
        own_scopes, [n_states[variable] for variable in variables], [range(len(variables))], search
    )
    return steps and [[variables[place] for place in step] for step in steps]


def _merged(steps: list[list[int]]) -> tuple[list[Scope], list[Scope]]:
    """The cliques and separators of an elimination, with each step that adds nothing merged into a child.

    Every scope is in the order of elimination, so that a message and both its cliques run the same way.
    """
    rank = {step[0]: place for place, step in enumerate(steps)}
    by_separator: dict[Scope, list[Scope]] = {}
    kept: dict[Scope, Scope] = {}
    for step in steps:
        scope = tuple(sorted(step, key=rank.__getitem__))
        clique = by_separator[scope].pop() if scope in by_separator else scope
        kept.pop(clique, None)  # It moves to the end, behind the children of this step.
        kept[clique] = scope[1:]
        by_separator.setdefault(scope[1:], []).append(clique)
    return [*kept, ()], [*kept.values(), ()]
