"""What the arcs alone decide. A graph is a mapping from each node to its parents."""

import graphlib
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from prudent.core.errors import InputError

Node = TypeVar("Node", bound=Hashable)
Parents: TypeAlias = Mapping[Node, Collection[Node]]


def topological_order(parents: Parents[Node]) -> list[Node]:
    """Parents before their children, and in the order given if that will do. A cycle is an error."""
    position = {node: place for place, node in enumerate(parents)}
    if all(position[parent] < place for node, place in position.items() for parent in parents[node]):
        return list(parents)
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(repr, error.args[1]))
        raise InputError(f"The arcs form a cycle: {cycle}. Remove one of them.") from None


def children_of(parents: Parents[Node]) -> dict[Node, list[Node]]:
    children: dict[Node, list[Node]] = {node: [] for node in parents}
    for node, own in parents.items():
        for parent in own:
            children[parent].append(node)
    return children


def ancestors(parents: Parents[Node], nodes: Iterable[Node]) -> set[Node]:
    """The nodes, and all from which a path leads to one. Given children for parents, the descendants."""
    found = set(nodes)
    waiting = list(found)
    while waiting:
        for parent in parents[waiting.pop()]:
            if parent not in found:
                found.add(parent)
                waiting.append(parent)
    return found


def connected(
    scopes: Iterable[Sequence[Node]], sources: Iterable[Node], given: Collection[Node]
) -> set[Node]:
    """The nodes that can be reached from `sources` by steps inside scopes, never through a given node."""
    neighbors: dict[Node, list[Node]] = {node: [] for node in sources if node not in given}
    starts = list(neighbors)
    for scope in scopes:
        free = [node for node in scope if node not in given]
        for node in free:
            neighbors.setdefault(node, []).extend(free)
    return ancestors(neighbors, starts)
