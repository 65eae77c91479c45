"""XMLBIF 0.3, for Bayes nets and influence diagrams."""

from collections.abc import Iterator

from prudent.core.errors import InputError, did_you_mean
from prudent.networks.formats.markup import XML_DECLARATION, Element, escaped
from prudent.networks.formats.nodes import Kind, Node
from prudent.networks.formats.text import spelled

_KINDS: dict[str, Kind] = {
    "nature": "chance",
    "chance": "chance",
    "decision": "decision",
    "utility": "utility",
}


def read_xmlbif(root: Element) -> list[Node]:
    network = root.one("network")
    for old in network.all("probability"):
        raise old.error("<PROBABILITY> is from XMLBIF 0.2, which is not supported. Save it as version 0.3.")
    nodes: dict[str, Node] = {}
    for variable in network.all("variable"):
        node = _variable(variable)
        if nodes.setdefault(node.name, node) is not node:
            raise variable.error(f"{node.name!r} is declared twice. Remove one.")

    defined: dict[str, object] = {}
    for definition in network.all("definition"):
        name, parents = definition.one("for").text.strip(), definition.texts("given")
        for member in (name, *parents):
            if member not in nodes:
                raise definition.error(f"no variable {member!r} is declared.{did_you_mean(member, nodes)}")
        contents = parents, definition.texts("table")
        if defined.setdefault(name, contents) != contents:
            raise definition.error(f"{name!r} has two different definitions. Remove one.")
        nodes[name].parents = parents
        if nodes[name].kind != "decision":
            nodes[name].table = definition.one("table", name).numbers(name)
    return list(nodes.values())


def _variable(variable: Element) -> Node:
    name, type_ = variable.one("name").text.strip(), variable.attributes.get("type", "nature")
    kind = _KINDS.get(type_.lower())
    if kind is None:
        raise variable.error(f"{name!r} has the type {type_!r}, not nature, decision or utility.")
    for other in variable.texts("type"):
        if other.lower() != "discrete":
            raise variable.error(f"{name!r} is {other!r}, and only discrete variables are supported.")
    return Node(name, kind, () if kind == "utility" else variable.texts("outcome"))


def write_xmlbif(nodes: list[Node]) -> Iterator[str]:
    yield f'{XML_DECLARATION}\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    for node in nodes:
        yield f'<VARIABLE TYPE="{"nature" if node.kind == "chance" else node.kind}">'
        yield _named("NAME", node.name)
        yield f"\t<PROPERTY>{escaped(node.name)}</PROPERTY>"
        yield from (
            _named("OUTCOME", state) for state in node.states or ["0"]
        )  # As aGrUM does for a utility.
        yield "</VARIABLE>"
    for node in nodes:
        yield "<DEFINITION>"
        yield _named("FOR", node.name)
        yield from (_named("GIVEN", parent) for parent in node.parents)
        if node.table is not None:
            yield f"\t<TABLE>{spelled(node.table)}</TABLE>"
        yield "</DEFINITION>"
    yield "</NETWORK>\n</BIF>"


def _named(tag: str, name: str) -> str:
    if name != name.strip():
        raise InputError(f"XMLBIF can't hold the spaces around {name!r}. Rename it, or write a .xdsl file.")
    return f"\t<{tag}>{escaped(name)}</{tag}>"
