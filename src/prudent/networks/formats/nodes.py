"""Nets and diagrams as files list them: a node at a time, in any order."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.networks.bayes import BayesNet
from prudent.networks.checks import MOST_AXES
from prudent.networks.diagrams.diagram import InfluenceDiagram

MOST_CELLS = 2**25

Kind: TypeAlias = Literal["chance", "decision", "utility"]


@dataclass(slots=True)
class Node:
    """In `table` the last parent changes faster than the first, and the node's own state fastest."""

    name: str
    kind: Kind
    states: tuple[str, ...]
    parents: tuple[str, ...] = ()
    table: Floats | None = None


class Allowance:
    """A few words of a file can stand for a huge table, so each is counted before it is built."""

    def __init__(self) -> None:
        self._cells = 0

    def take(self, name: str, shape: Sequence[int]) -> None:
        if len(shape) > MOST_AXES:
            raise InputError(f"The table of {name!r} has {len(shape)} variables. At most {MOST_AXES} fit.")
        self._cells += math.prod(shape)
        if self._cells > MOST_CELLS:
            raise InputError(
                f"With {name!r}, its tables have {self._cells:,} cells, and the limit is {MOST_CELLS:,}. "
                "Give that variable fewer parents."
            )


def renamed(nodes: list[Node], names: Mapping[str, str]) -> list[Node]:
    """The nodes under new names, unless two would then share one."""
    if len(set(names.values())) == len(names):
        for node in nodes:
            node.name = names.get(node.name, node.name)
            node.parents = tuple(names.get(parent, parent) for parent in node.parents)
    return nodes


def assembled(nodes: Sequence[Node], *, are_weights: bool = False) -> BayesNet | InfluenceDiagram:
    if not nodes:
        raise InputError("It declares no variables.")
    variables = {node.name: node.states for node in nodes if node.kind != "utility"}
    parents = {node.name: node.parents for node in nodes}
    tables = {node.name: node.table for node in nodes if node.kind == "chance" and node.table is not None}
    if all(node.kind == "chance" for node in nodes):
        return BayesNet.from_arrays(variables, parents, tables, normalize=are_weights)
    decisions = [node.name for node in nodes if node.kind == "decision"]
    utilities = {node.name: node.table for node in nodes if node.kind == "utility"}
    return InfluenceDiagram.from_arrays(
        variables, parents, tables, decisions=decisions, utilities=utilities, normalize=are_weights
    )


def nodes_of(model: BayesNet | InfluenceDiagram) -> list[Node]:
    states = model.variables
    decisions = model.decisions if isinstance(model, InfluenceDiagram) else ()
    return [
        Node(name, "decision", states[name], parents)
        if name in decisions
        else Node(
            name, "chance" if name in states else "utility", states.get(name, ()), parents, model.table(name)
        )
        for name, parents in model.parents.items()
    ]
