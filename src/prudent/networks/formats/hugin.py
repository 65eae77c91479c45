"""Hugin's NET language, for Bayes nets and influence diagrams."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from prudent.core.arrays import Floats
from prudent.core.errors import InputError, did_you_mean
from prudent.networks.formats.nodes import Kind, Node, renamed
from prudent.networks.formats.text import (
    Mistake,
    blank,
    excerpt,
    hide_separators,
    identifiers,
    numbers,
    original_name,
    reveal,
    spelled,
)

_STRING_OR_COMMENT = re.compile(r'"(?P<quoted>(?:[^"\\]|\\.)*+)(?:"|(?P<open>\\?\Z))|%[^\n]*', re.DOTALL)
_CLASS = re.compile(r"\s*+class\s++\w++\s*+\{")
_BLOCK = re.compile(r"\s*+(?P<head>[^{};=]*+)\{(?P<body>[^{}]*+)\}")
_ATTRIBUTE = re.compile(r"\s*+(\w++)\s*+=([^;={}]*+);")
_POTENTIAL = re.compile(r"potential\s*+\(([^()|]*+)\|?([^()|]*+)\)\s*+")
_UNSUPPORTED = re.compile(
    r"\s*+(?:discrete\s++)?(continuous|function|instance|temporal)\s++(?:node\s++)?(\w+)"
)
_KINDS: dict[str, Kind] = {
    "node": "chance",
    "discrete node": "chance",
    "decision": "decision",
    "discrete decision": "decision",
    "utility": "utility",
}
_IDENTIFIER = re.compile(
    r"(?!(?:net|class|node|decision|utility|function|potential|discrete|continuous|instance|temporal)$)"
    r"[A-Za-z_][A-Za-z0-9_]*"
)
_TRUE_NAME = "prudent_name"


class _Block(NamedTuple):
    head: str
    offset: int
    attributes: dict[str, re.Match[str]]

    def words(self, attribute: str) -> list[str]:
        value = self.attributes[attribute][2] if attribute in self.attributes else ""
        return value.replace("(", " ").replace(")", " ").split()

    def strings(self, attribute: str) -> list[str]:
        return [_unescape(reveal(word.strip('"'))) for word in self.words(attribute)]


def read_hugin(text: str) -> list[Node]:
    try:
        text = _STRING_OR_COMMENT.sub(_one_word, text)
        return _read_blocks(list(_blocks(text)))
    except Mistake as mistake:
        raise mistake.in_text(text) from None


def _one_word(found: re.Match[str]) -> str:
    if found["open"] is not None:
        raise Mistake(found.start(), "a quote is not closed, here or above.")
    return "" if found["quoted"] is None else f' "{hide_separators(found["quoted"])}"{blank(found[0])}'


def _unescape(string: str) -> str:
    return re.sub(r'\\(["\\n])', lambda escape: escape[1].replace("n", "\n"), string)


def _blocks(text: str) -> Iterator[_Block]:
    """A class with no instances in it is a plain net, so its own braces are passed over."""
    in_class = _CLASS.match(text)
    offset = in_class.end() if in_class else 0
    while True:
        offset = _attributes(text, offset)[1]
        if other := _UNSUPPORTED.match(text, offset):
            raise Mistake(offset, f"{other[1]} nodes, such as {other[2]!r}, are not supported.")
        block = _BLOCK.match(text, offset)
        if block is None:
            break
        attributes, end = _attributes(text, block.start("body"))
        if rest := text[end : block.end("body")].strip():
            where = excerpt(block["head"])
            raise Mistake(end, f"in {where}, expected NAME = VALUE; with its semicolon, not {excerpt(rest)}.")
        yield _Block(block["head"], offset, attributes)
        offset = block.end()
    if (rest := text[offset:].strip()) != ("}" if in_class else ""):
        if _CLASS.match(rest.removeprefix("}")):
            raise Mistake(offset, "nets of several classes are not supported. Save the flat net.")
        raise Mistake(offset, f"expected a node or a potential with matching braces, not {excerpt(rest)}.")


def _attributes(text: str, offset: int) -> tuple[dict[str, re.Match[str]], int]:
    attributes = {}
    while attribute := _ATTRIBUTE.match(text, offset):
        attributes[attribute[1]] = attribute
        offset = attribute.end()
    return attributes, offset


def _read_blocks(blocks: list[_Block]) -> list[Node]:
    nodes: dict[str, Node] = {}
    names, potentials = {}, []
    for block in blocks:
        *keywords, name = block.head.split() or [""]
        if potential := _POTENTIAL.fullmatch(block.head):
            potentials.append((block, potential[1].split(), potential[2].split()))
        elif kind := _KINDS.get(" ".join(keywords)):
            if name in nodes:
                raise Mistake(block.offset, f"{name!r} is declared twice. Remove one.")
            nodes[name] = Node(reveal(name), kind, () if kind == "utility" else _states(block))
            names[name] = original_name(name, "".join(block.strings(_TRUE_NAME)))
        elif "net" not in (*keywords[:1], name):
            raise Mistake(block.offset, f"expected a node or a potential, not {excerpt(block.head)}.")

    described = set()
    for block, children, parents in potentials:
        if len(children) != 1:
            raise Mistake(
                block.offset, f"{excerpt(block.head)} must be for one node: chain graphs are not supported."
            )
        for name in (*children, *parents):
            if name not in nodes:
                raise Mistake(block.offset, f"no node {name!r} is declared.{did_you_mean(name, nodes)}")
        node = nodes[children[0]]
        if node.name in described:
            raise Mistake(block.offset, f"{node.name!r} has a second potential. Remove one.")
        described.add(node.name)
        node.parents = tuple(parents)
        if node.kind != "decision":  # A decision's data is only a first guess at its policy.
            node.table = _table(block, node)
    return renamed(list(nodes.values()), names)


def _states(block: _Block) -> tuple[str, ...]:
    """The labels. Where they are all empty, Hugin shows the states' values instead."""
    labels, values = block.strings("states"), block.words("state_values")
    if any(labels):
        return tuple(labels)
    if block.words("subtype") == ["boolean"]:
        return ("false", "true")
    if block.words("subtype") == ["interval"]:
        return tuple(f"{low} - {high}" for low, high in itertools.pairwise(values))
    return tuple(values or map(str, range(len(labels))))


def _table(block: _Block, node: Node) -> Floats | None:
    data = block.attributes.get("data")
    if data is None:
        if "model_data" in block.attributes:
            fault = f"{node.name!r} is given by an expression (model_data), which is not supported."
            raise Mistake(block.offset, f"{fault} Generate its table in Hugin, and save again.")
        return None
    if data[2].count("(") != data[2].count(")"):
        raise Mistake(data.start(), f"the brackets in the data of {node.name!r} don't match.")
    table = numbers(block.words("data"), node.name, data.string, data.start())
    if node.kind == "utility" or not node.states:
        return table
    width = len(node.states)
    for row in re.finditer(r"\(([^()]*+)\)|^[^()]*+$", data[2]):
        if len(row[0].strip("()").split()) % width:
            raise Mistake(data.start(2) + row.start(), f"each row of {node.name!r} needs {width} numbers.")
    return table


def write_hugin(nodes: list[Node]) -> Iterator[str]:
    ids = identifiers((node.name for node in nodes), _IDENTIFIER)
    yield "net\n{\n}"
    for node in nodes:
        yield f"\n{'node' if node.kind == 'chance' else node.kind} {ids[node.name]}\n{{"
        yield f"    label = {_string(node.name)};"
        if ids[node.name] != node.name:
            yield f"    {_TRUE_NAME} = {_string(node.name)};"
        if node.states:
            yield f"    states = ({' '.join(map(_string, node.states))});"
        yield "}"
    for node in nodes:
        given = "".join(f" {ids[parent]}" for parent in node.parents)
        yield f"\npotential ({ids[node.name]}{given and ' |'}{given})\n{{"
        if node.table is not None:
            yield f"    data = {_nested(node.table)};"
        yield "}"


def _string(text: str) -> str:
    if re.search("[\r\0]", text):
        raise InputError(f"Hugin's format can't hold the name {text!r}. Rename it, or write a .xdsl file.")
    return '"' + re.sub(r'(["\\])', r"\\\1", text).replace("\n", r"\n") + '"'


def _nested(table: Floats) -> str:
    return f"({spelled(table)})" if table.ndim <= 1 else "(" + "\n        ".join(map(_nested, table)) + ")"
