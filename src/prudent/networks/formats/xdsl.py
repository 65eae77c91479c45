"""GeNIe's XDSL, for Bayes nets and influence diagrams."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import did_you_mean
from prudent.networks.formats.markup import XML_DECLARATION, Element, escaped
from prudent.networks.formats.nodes import Allowance, Kind, Node, renamed
from prudent.networks.formats.text import identifiers, original_name, spelled
from prudent.networks.graphs import topological_order

_KINDS: dict[str, Kind] = {
    "cpt": "chance",
    "deterministic": "chance",
    "noisymax": "chance",
    "decision": "decision",
    "utility": "utility",
    "mau": "utility",
}
_IDENTIFIER = re.compile(r"[^\W\d_]\w*")
_STYLE = '<interior color="ffffff" /><outline color="000000" /><font color="000000" name="Arial" size="8" />'
_LAST_AGRUM_SEEN = (3, 3, 1)
_TRUE_NAME, _TRUE_STATE = "prudent_name", "prudent_state_"


def read_xdsl(root: Element) -> list[Node]:
    for plate in root.all("dynamic"):
        raise plate.error("time plates (<dynamic>) are not supported. Unroll the network in GeNIe first.")
    nodes: dict[str, Node] = {}
    elements = root.one("nodes").children
    for element in elements:
        node = _node(element)
        if nodes.setdefault(node.name, node) is not node:
            raise element.error(f"{node.name!r} is declared twice. Remove one.")

    allowance = Allowance()
    names, sums = {}, {}
    for element, node in zip(elements, nodes.values(), strict=True):
        for parent in node.parents:
            if parent not in nodes:
                hint = did_you_mean(parent, nodes)
                raise element.error(f"the parent {parent!r} of {node.name!r} is not declared.{hint}")
            if nodes[parent].kind == "utility" and element.tag != "mau":
                raise element.error(f"the utility {parent!r} can't be a parent of {node.name!r}.")
        if element.tag == "mau":
            sums[node.name] = _weights(element, node, nodes)
        elif element.tag != "decision":
            sizes = [len(nodes[parent].states) for parent in node.parents]
            allowance.take(node.name, [*sizes, len(node.states)])
            node.table = _table(element, node, sizes)
        names[node.name] = _restore_names(element, node)
    _apply_weights(nodes, sums)
    _mend_agrums_order(root, nodes)
    return renamed([node for node in nodes.values() if node.name not in sums], names)


def _node(element: Element) -> Node:
    name = element.attributes.get("id", "")
    if element.tag not in _KINDS:
        continuous = "continuous " if element.tag == "equation" else ""
        raise element.error(f"{name!r} is a {continuous}<{element.tag}> node, which is not supported.")
    if "dynamic" in element.attributes:
        raise element.error(f"{name!r} belongs to a time plate. Unroll the network in GeNIe first.")
    kind = _KINDS[element.tag]
    states = tuple(state.attributes.get("id", "") for state in element.all("state") if kind != "utility")
    if not name or not all(states) or (not states and kind != "utility"):
        raise element.error(f"<{element.tag}> {name!r} needs an id, and so does each of its states.")
    return Node(name, kind, states, tuple(element.words("parents")))


def _table(element: Element, node: Node, parent_sizes: list[int]) -> Floats:
    if element.tag == "noisymax":
        return _noisy_max(element, node, parent_sizes)
    if element.tag == "deterministic":
        return _deterministic(element, node, parent_sizes)
    return element.one("probabilities" if element.tag == "cpt" else "utilities", node.name).numbers(node.name)


def _deterministic(element: Element, node: Node, parent_sizes: list[int]) -> Floats:
    results, codes = element.words("resultingstates"), {state: code for code, state in enumerate(node.states)}
    table = np.zeros((*parent_sizes, len(node.states))).reshape(-1, len(node.states))
    if len(results) != len(table):
        raise element.error(f"{node.name!r} needs {len(table)} resulting states, not {len(results)}.")
    for row, result in zip(table, results, strict=True):
        if result not in codes:
            raise element.error(f"{node.name!r} has no state {result!r}.{did_you_mean(result, codes)}")
        row[codes[result]] = 1
    return table


def _noisy_max(element: Element, node: Node, parent_sizes: list[int]) -> Floats:
    """Each parent, and a leak, causes a state on its own, and the first listed of those states wins.

    So the chance of a state or a later one is the product of that chance over all the causes. A parent's
    rows come in the order of its `strengths`.
    """
    parameters = element.one("parameters", node.name).numbers(node.name)
    needed = (sum(parent_sizes) + 1) * len(node.states)
    if len(parameters) != needed:
        raise element.error(f"{node.name!r} needs {needed} parameters, not {len(parameters)}.")
    causes = parameters.reshape(-1, len(node.states))
    if not (((causes >= 0) & (causes <= 1)).all() and (abs(causes.sum(axis=1) - 1) <= 1e-3).all()):
        raise element.error(f"each row of parameters of {node.name!r} must be probabilities that sum to 1.")
    tails = causes[:, ::-1].cumsum(axis=1)[:, ::-1] / causes.sum(axis=1, keepdims=True)

    strengths = element.words("strengths") or [str(state) for size in parent_sizes for state in range(size)]
    this_or_later, start = tails[-1], 0
    for parent, size in zip(node.parents, parent_sizes, strict=True):
        rows = {state: row for row, state in enumerate(strengths[start : start + size], start)}
        if len(strengths) != sum(parent_sizes) or rows.keys() != set(map(str, range(size))):
            raise element.error(f"the strengths of {node.name!r} must list each state of {parent!r} once.")
        this_or_later = this_or_later[..., None, :] * tails[[rows[str(state)] for state in range(size)]]
        start += size
    return np.asarray(np.abs(np.diff(this_or_later, append=0)))


def _weights(element: Element, node: Node, nodes: dict[str, Node]) -> list[float]:
    if element.all("expression", "expressions") or any(
        nodes[name].kind != "utility" for name in node.parents
    ):
        raise element.error(f"{node.name!r} is no plain weighted sum of utilities, which is not supported.")
    weights: list[float] = element.one("weights", node.name).numbers(node.name).tolist()
    if len(weights) != len(node.parents):
        raise element.error(f"{node.name!r} needs {len(node.parents)} weights, not {len(weights)}.")
    return weights


def _apply_weights(nodes: dict[str, Node], sums: dict[str, list[float]]) -> None:
    """Scale each utility by its weight in the total, so that the plain sum of them is that total."""
    utilities = [node for node in nodes.values() if node.kind == "utility"]
    order = topological_order({node.name: node.parents if node.name in sums else () for node in utilities})
    in_total: dict[str, float] = {}
    for name in reversed(order):
        node, weight = nodes[name], in_total.get(name, 1.0)
        if node.table is not None:
            with np.errstate(all="ignore"):  # The diagram refuses what is not finite.
                node.table = node.table * weight
            continue
        for part, share in zip(node.parents, sums[name], strict=True):
            in_total[part] = in_total.get(part, 0.0) + weight * share


def _mend_agrums_order(root: Element, nodes: dict[str, Node]) -> None:
    """aGrUM lists the parents backwards: in its tables the first changes fastest."""
    for genie in (genie for extensions in root.all("extensions") for genie in extensions.all("genie")):
        version = re.match(r"aGrUM (\d{1,9})\.(\d{1,9})\.(\d{1,9})", genie.attributes.get("app", ""))
        if version is None:
            continue
        for node in nodes.values():
            if len(node.parents) > 1 and tuple(map(int, version.groups())) > _LAST_AGRUM_SEEN:
                fault = f"{version[0]} may list the parents of {node.name!r} backwards, as earlier ones did."
                raise genie.error(f"{fault} Save the net from there as BIF or XMLBIF.")
            node.parents = node.parents[::-1]


def _restore_names(element: Element, node: Node) -> str:
    """Give the states the names that `write_xdsl` recorded, and return the node's own."""
    recorded = {each.attributes.get("id"): each.text for each in element.all("property")}
    node.states = tuple(original_name(state, recorded.get(_TRUE_STATE + state)) for state in node.states)
    return original_name(node.name, recorded.get(_TRUE_NAME))


def write_xdsl(nodes: list[Node]) -> Iterator[str]:
    ids = identifiers((node.name for node in nodes), _IDENTIFIER)
    yield f'{XML_DECLARATION}\n<smile version="1.0" id="Network" numsamples="10000">\n\t<nodes>'
    by_name = {node.name: node for node in nodes}
    ordered = [by_name[name] for name in topological_order({node.name: node.parents for node in nodes})]
    for node in ordered:  # GeNIe needs parents first.
        tag = "cpt" if node.kind == "chance" else node.kind
        yield f'\t\t<{tag} id="{ids[node.name]}">'
        yield from (f"\t\t\t{line}" for line in _contents(node, ids))
        yield f"\t\t</{tag}>"
    yield '\t</nodes>\n\t<extensions>\n\t\t<genie version="1.0" app="prudent" name="Network">'
    yield from _drawing(ordered, ids)
    yield "\t\t</genie>\n\t</extensions>\n</smile>"


def _drawing(nodes: list[Node], ids: dict[str, str]) -> Iterator[str]:
    """Each node in the row below its lowest parent."""
    rows: dict[str, int] = {}
    filled: Counter[int] = Counter()
    for node in nodes:
        row = rows[node.name] = 1 + max((rows[parent] for parent in node.parents), default=-1)
        left, top = 20 + 140 * filled[row], 20 + 100 * row
        filled[row] += 1
        yield f'\t\t\t<node id="{ids[node.name]}"><name>{escaped(node.name)}</name>{_STYLE}'
        yield f"\t\t\t\t<position>{left} {top} {left + 120} {top + 50}</position></node>"


def _contents(node: Node, ids: dict[str, str]) -> Iterator[str]:
    states = identifiers(node.states, _IDENTIFIER)
    yield from (f'<state id="{state}" />' for state in states.values())
    if node.parents:
        yield f"<parents>{' '.join(ids[parent] for parent in node.parents)}</parents>"
    if node.table is not None:
        tag = "probabilities" if node.kind == "chance" else "utilities"
        yield f"<{tag}>{spelled(node.table)}</{tag}>"
    if ids[node.name] != node.name:
        yield f'<property id="{_TRUE_NAME}">{escaped(node.name)}</property>'
    for state, identifier in states.items():
        if identifier != state:
            yield f'<property id="{_TRUE_STATE}{identifier}">{escaped(state)}</property>'
