"""Junction trees: cliques of variables, joined so that those that hold any one variable are connected."""

import math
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
        steps = cheap_cliques(scopes, n_states, [self.variables], search)
        self.cliques, self.separators = _merged(steps or [])
        self.sizes = list(map(self.size_of, self.cliques))
        messages = list(map(self.size_of, self.separators))
        self.n_cells = float(sum(self.sizes) + sum(messages) + max(messages)) if steps else math.inf
        for clique in sorted(range(len(self.cliques)), key=self.sizes.__getitem__):
            for variable in self.cliques[clique]:
                self._holders.setdefault(variable, []).append(clique)

    def size_of(self, scope: Iterable[int]) -> int:
        return math.prod(map(self._n_states.__getitem__, scope))

    def home(self, scope: Scope, after: int = -1) -> int:
        """The smallest clique that holds `scope`, of those later than `after`."""
        if not (scope and self._holders):
            return len(self.cliques) - 1
        holds = set(scope).issubset
        candidates = min(map(self._holders.__getitem__, scope), key=len)
        return next(clique for clique in candidates if clique > after and holds(self.cliques[clique]))

    def parents(self) -> list[int]:
        """For each clique but the root. Any later one that holds the separator will do."""
        return [self.home(separator, clique) for clique, separator in enumerate(self.separators[:-1])]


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
