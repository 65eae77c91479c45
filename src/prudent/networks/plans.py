"""A plan: a junction tree with every table placed and every index map drawn, ready to run many times."""

import copy
import itertools
import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel
from prudent.networks.evidence import Evidence
from prudent.networks.junction import JunctionTree, Scope
from prudent.networks.links import LINK, LOG_SUM, SUM, draw_map, measure_link
from prudent.networks.numbered import Numbered, logs_of
from prudent.networks.ordering import check_price, end_to_end
from prudent.networks.passes import CHILD, CLIQUE, JOINT, SEPARATOR, TABLE, VARIABLE, Run, propagate

CELLS_PER_CALL = 2**24  # About a tenth of a second, after which Python can see Ctrl-C.
NO_COUNTS = np.empty(0)


class Program(NamedTuple):
    cliques: Array
    links: Array
    maps: Array
    work_size: int


class Plan:
    """How to multiply some of a net's `tables`, and read off posteriors.

    Args:
        cut: Variables that will be observed. Tables are sliced at their states, so they cost nothing.
        read: The variables whose posteriors are wanted.
        joint: Uncut variables whose joint posterior is wanted. It follows the variables' vectors.
        counting: Whether every table's posterior is wanted.
    """

    def __init__(
        self,
        net: Numbered,
        tables: Sequence[int],
        cut: Collection[int] = (),
        read: Collection[int] = (),
        joint: Scope = (),
        *,
        counting: bool = False,
        search: bool = True,
    ) -> None:
        self.net, self.read, self.joint, self.counting = net, read, joint, counting
        self.scopes = {table: net.scopes[table] for table in tables}
        if cut:
            self.scopes = {
                table: tuple(v for v in scope if v not in cut) for table, scope in self.scopes.items()
            }
        self.tree = JunctionTree([*self.scopes.values(), joint], net.n_states, search)
        self.n_cells = self.tree.n_cells + (
            self.tree.size_of(joint) if joint and self.tree.n_cells < math.inf else 0
        )

    @cached_property
    def program(self) -> Program:
        check_price(self.n_cells)
        net, tree = self.net, self.tree
        parents = tree.parents()
        entries = sorted(self._links(parents), key=itemgetter(0))
        members, bounds = end_to_end([*tree.cliques, *map(itemgetter(1), entries)])
        given = np.fromiter(itertools.chain(*map(itemgetter(0), entries)), np.int64).reshape(-1, 5)
        cliques, links = np.zeros(len(tree.cliques), CLIQUE), np.empty(len(entries), LINK)
        n_states = np.array(net.n_states, np.int64)
        reserved = net.offsets[-1] + tree.size_of(self.joint)
        work_size, n_maps = _lay_out(
            given, members, bounds, n_states, reserved, self.counting, cliques, links
        )
        maps = np.empty(n_maps, np.uint32)
        _draw_maps(links, members, bounds, n_states, maps)
        return Program(cliques, links, maps, work_size)

    def _links(self, parents: list[int]) -> list[tuple[tuple[int, int, int, bool, int], Scope]]:
        """Each link's clique, kind, item, whether it is read and where its table starts; and its scope."""
        net, tree, home = self.net, self.tree, self.tree.home
        return [
            *[
                ((home(scope), TABLE, t, False, net.starts[t]), net.scopes[t])
                for t, scope in self.scopes.items()
            ],
            *[((parent, CHILD, c, False, 0), tree.separators[c]) for c, parent in enumerate(parents)],
            *[((home((v,)), VARIABLE, v, v in self.read, net.offsets[v]), (v,)) for v in tree.variables],
            *[((home(self.joint), JOINT, 0, True, net.offsets[-1]), self.joint)] * bool(self.joint),
            *[((c, SEPARATOR, c, False, 0), scope) for c, scope in enumerate(tree.separators)],
        ]

    def on(self, net: Numbered) -> "Plan":
        """This plan for a net that has the same shapes, and other numbers."""
        plan = copy.copy(self)
        plan.net, plan.program = net, self.program
        return plan

    @cached_property
    def _stops(self) -> list[int]:
        """The steps at which a pass returns to Python."""
        sizes = self.tree.sizes
        if self.n_cells < CELLS_PER_CALL:
            return [2 * len(sizes)]
        calls = [done // CELLS_PER_CALL for done in itertools.accumulate([*sizes, *reversed(sizes)])]
        return [step for step in range(1, len(calls)) if calls[step] > calls[step - 1]] + [len(calls)]

    def run(
        self,
        evidence: Evidence,
        algebra: int = SUM,
        *,
        distribute: bool = True,
        mass: float = 1.0,
        counts: Floats = NO_COUNTS,
    ) -> tuple[float, Floats]:
        """The log of the evidence's weight, and the `work` that the passes leave."""
        run = self.ready(algebra, counts)
        for variable, likelihoods in evidence.soft.items():
            run.work[self.net.states_of(variable)] = likelihoods if algebra == SUM else logs_of(likelihoods)
        log_weight, step, last = 0.0, 0, len(run.cliques) * (1 + distribute)
        for stop in self._stops:
            log_weight += propagate(run, evidence.states, mass, step, min(stop, last))
            if not log_weight > -math.inf:
                break
            step = stop
        if math.isnan(log_weight) and algebra == SUM:
            del run
            return self.run(evidence, LOG_SUM, distribute=distribute, mass=mass, counts=counts)
        return log_weight, run.work

    def ready(self, algebra: int, counts: Floats) -> Run:
        cliques, links, maps, work_size = self.program
        cells = self.net.cells if algebra == SUM else self.net.log_cells
        return Run(cliques, links, maps, cells, self.net.spreads, np.empty(work_size), counts, algebra)

    def trace(self, work: Floats, states: list[Any], choose: Callable[[Floats, Any], Any]) -> None:
        """Settle the plan's variables in `states`, from the root down. States are numbers, or arrays of them.

        A clique's table has a column for each state of its separator, and `choose` picks a row of a column.
        """
        tree, n_states, starts = self.tree, self.net.n_states, self.program.cliques["start"].tolist()
        for start, size, clique, separator in reversed(
            [*zip(starts, tree.sizes, tree.cliques, tree.separators, strict=True)]
        ):
            column = 0
            for variable in separator:
                column = column * n_states[variable] + states[variable]
            row = choose(work[start : start + size].reshape(-1, tree.size_of(separator)), column)
            for variable in reversed(clique[: len(clique) - len(separator)]):
                row, states[variable] = divmod(row, n_states[variable])


@kernel
def _lay_out(
    given: Ints,
    members: Ints,
    bounds: Ints,
    n_states: Ints,
    used: int,
    counting: bool,
    cliques: Array,
    links: Array,
) -> tuple[int, int]:
    """Place every table in `work`, after the `used` cells. Returns its length, and that of the maps."""
    n_maps = longest_message = longest_block = 0
    for index in range(len(links)):
        link = links[index]
        link.clique, link.kind, link.item = given[index, 0], given[index, 1], given[index, 2]
        link.is_read, link.start, link.map = given[index, 3], given[index, 4], n_maps
        axes = members[bounds[link.clique] : bounds[link.clique + 1]]
        scope = members[bounds[len(cliques) + index] : bounds[len(cliques) + index + 1]]
        n_maps += measure_link(link, axes, scope, n_states)
        clique = cliques[link.clique]
        link.clique_start = used
        clique.is_needed |= link.is_read | counting
        if link.kind == CHILD:
            child = cliques[link.item]
            child.parent_link, link.start = index, links[child.own_link].start
            clique.is_needed |= child.is_needed
        elif link.kind == SEPARATOR:  # The clique's last link.
            clique.start, clique.size = used, link.block * link.n_kept * link.n_summed
            clique.first_link = cliques[link.clique - 1].own_link + 1 if link.clique else 0
            clique.own_link, clique.parent_link = index, -1
            link.start = used + clique.size + 2
            used = link.start + link.size
            longest_message, longest_block = max(longest_message, link.size), max(longest_block, link.block)
    for clique in cliques:
        clique.update = used
    return used + longest_message + longest_block, n_maps


@kernel
def _draw_maps(links: Array, members: Ints, bounds: Ints, n_states: Ints, maps: Array) -> None:
    scopes = bounds[len(bounds) - len(links) - 1 :]
    for index, link in enumerate(links):
        axes = members[bounds[link.clique] : bounds[link.clique + 1]]
        draw_map(link, axes, members[scopes[index] : scopes[index + 1]], n_states, maps)
