"""BIF, the Interchange Format for Bayesian Networks, up to version 0.15."""

import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError, did_you_mean
from prudent.networks.formats.nodes import Allowance, Node
from prudent.networks.formats.text import (
    Mistake,
    blank,
    excerpt,
    hide_separators,
    numbers,
    reveal,
    spelled,
)

_COMMENT_PROPERTY_OR_QUOTE = re.compile(
    r'"(?P<quoted>[^"\n]+)"|""|//[^\n]*|/\*.*?(?:\*/|(?P<open>\Z))'
    r'|property(?<![^\s{;]property)(?=[\s"])(?!\s*+[{}|),])(?:"[^"\n]*"|[^;])*+;?',
    re.DOTALL,
)
_BLOCK = re.compile(
    r"\s*+(?:variable\s++(?P<name>[^\s{}]++)\s*+\{"
    r"\s*+type\s++discrete\s*+\[\s*+(?P<size>[0-9]{1,9})\s*+\]\s*+\{(?P<states>[^{};]*+)\}\s*+;?\s*+\}"
    r"|probability\s*+\((?P<family>[^(){}]*+)\)\s*+\{(?P<body>[^}]*+)\}"
    r"|(?P<network>network)(?![^\s{])[^{}]*+\{\s*+\})"
)
_KEYWORD = re.compile(r"(?<![^\s};])(network|variable|probability)(?![^\s({])")
_OTHER_TYPE = re.compile(r"variable\s++([^\s{}]++)\s*+\{\s*+type\s++(?!discrete)(\w+)")
_WHOLE_TABLE = re.compile(r"(?<![^;])\s*+(table|default)(?![^\s;])([^;]*+);?")
_SHAPES = {
    "network": "network NAME { }",
    "variable": "variable NAME { type discrete [ 2 ] { yes, no }; }",
    "probability": "probability ( NAME | PARENT ) { (yes) 0.1, 0.9; (no) 0.5, 0.5; }",
}
_BARE_NAME = re.compile(r'(?!(?:network|variable|probability|property)$)(?:[^\s",;|(){}\[\]/]|/(?![/*]))+')


def read_bif(text: str) -> list[Node]:
    try:
        text = _words_only(text)
        return _read_blocks(text)
    except Mistake as mistake:
        raise mistake.in_text(text) from None


def _words_only(text: str) -> str:
    """The text less its comments, properties and quotes, and the two marks that BIF ignores."""
    if '"' in text or "/" in text or "property" in text:
        text = _COMMENT_PROPERTY_OR_QUOTE.sub(_plain, text)
    return text.replace(",", " ").replace("|", " ")


def _plain(found: re.Match[str]) -> str:
    if found["open"] is not None:
        raise Mistake(found.start(), "this comment never ends. Close it with */.")
    return f" {hide_separators(found['quoted'])} " if found["quoted"] else blank(found[0])


def _read_blocks(text: str) -> list[Node]:
    blocks, skipped = _find_blocks(text)
    declared = [block for block in blocks if block["name"]]
    states = {block["name"]: _state_codes(block) for block in declared}
    if len(states) < len(declared):
        first = {block["name"]: block for block in reversed(declared)}
        again = next(block for block in declared if first[block["name"]] is not block)
        raise Mistake(again.start(), f"{reveal(again['name'])!r} is declared twice. Remove one.")

    nodes: dict[str, Node] = {}
    allowance = Allowance()
    for block in blocks:
        if block["family"] is not None:
            name, *parents = _family(block, states, skipped)
            if name in nodes:
                raise Mistake(block.start(), f"{reveal(name)!r} has a second probability block. Remove one.")
            node = Node(reveal(name), "chance", tuple(map(reveal, states[name])), tuple(map(reveal, parents)))
            allowance.take(node.name, [len(states[member]) for member in (*parents, name)])
            node.table = _table(block, node, [states[parent] for parent in parents])
            nodes[name] = node
    for block in declared:
        if block["name"] not in nodes:
            raise skipped or Mistake(block.start(), f"{reveal(block['name'])!r} has no probability block.")
    return [nodes[name] for name in states]


def _find_blocks(text: str) -> tuple[list[re.Match[str]], Mistake | None]:
    """BIF allows any text between blocks. If a block turns out to be missing, that text is to blame."""
    blocks: list[re.Match[str]] = []
    skipped, offset = None, 0
    while True:
        while block := _BLOCK.match(text, offset):
            blocks.append(block)
            offset = block.end()
        keyword = _KEYWORD.search(text, offset)
        between = text[offset : keyword.start() if keyword else None]
        if skipped is None and "{" in between:
            skipped = Mistake(offset, f"expected a variable or probability block, not {excerpt(between)}.")
        if keyword is None:
            break
        offset = keyword.start()
        if not _BLOCK.match(text, offset):
            raise _malformed(text, keyword)
    if sum(block["network"] is not None for block in blocks) > 1:
        raise InputError("It holds more than one network. Give each its own file.")
    return blocks, skipped


def _malformed(text: str, keyword: re.Match[str]) -> Mistake:
    if other := _OTHER_TYPE.match(text, keyword.start()):
        message = f"{reveal(other[1])!r} is {other[2]}, and only discrete variables are supported."
    else:
        start = excerpt(text[keyword.start() :].partition("{")[0])
        message = f"the block {start} should have the form {_SHAPES[keyword[1]]}."
    return Mistake(keyword.start(), message)


def _state_codes(block: re.Match[str]) -> dict[str, int]:
    states = block["states"].split()
    codes = {state: code for code, state in enumerate(states)}
    if not 0 < len(codes) == len(states) == int(block["size"]):
        raise Mistake(
            block.start("size"),
            f"{reveal(block['name'])!r} should have {block['size']} different states, but lists "
            f"{excerpt(block['states'])}. Put a name that has spaces in quotes.",
        )
    return codes


def _family(block: re.Match[str], states: dict[str, dict[str, int]], skipped: Mistake | None) -> list[str]:
    """A variable, then its parents."""
    family = block["family"].split()
    for name in family or [""]:
        if name not in states:
            hint = did_you_mean(reveal(name), map(reveal, states))
            raise skipped or Mistake(block.start(), f"no variable {reveal(name)!r} is declared.{hint}")
    return family


def _table(block: re.Match[str], node: Node, parents: list[dict[str, int]]) -> Floats:
    """A row for each combination of the parents' states: from its entry, else `table`, else `default`."""
    body, n_rows, width = block["body"], math.prod(map(len, parents)), len(node.states)
    if not parents and (words := body.replace(";", " ; ").split())[:1] + words[width + 1 :] == ["table", ";"]:
        return numbers(words[1:-1], node.name, block.string, block.start("body"))  # Most roots, quickly.
    whole = {}
    if "table" in body or "default" in body:
        whole = {statement[1]: statement for statement in _WHOLE_TABLE.finditer(body)}
        body = _WHOLE_TABLE.sub(_spaces, body)

    table = np.empty((n_rows, width))
    if "default" in whole:
        table[:] = _statement(block, whole["default"], node, width)
    if "table" in whole:  # Here alone, the variable's own state changes slowest.
        table[:] = _statement(block, whole["table"], node, table.size).reshape(width, n_rows).T
    rows = _fill_entries(table, body, block, node, parents) if body.strip() else set()
    if not whole and len(rows) < n_rows:
        lacking = next(row for place, row in enumerate(itertools.product(*parents)) if place not in rows)
        raise Mistake(block.start(), f"{node.name!r} has no row for ({', '.join(map(reveal, lacking))}).")
    return table


def _spaces(statement: re.Match[str]) -> str:
    """As much blank text, so that the entries around it stay in their places."""
    return " " * len(statement[0])


def _statement(block: re.Match[str], statement: re.Match[str], node: Node, size: int) -> Floats:
    offset = block.start("body") + statement.start()
    values = numbers(statement[2].split(), node.name, block.string, offset)
    if len(values) != size:
        raise Mistake(offset, f"the {statement[1]} of {node.name!r} needs {size} numbers, not {len(values)}.")
    return values


def _fill_entries(
    table: Floats, body: str, block: re.Match[str], node: Node, parents: list[dict[str, int]]
) -> set[int]:
    """Fill the rows that are given as `(state state) number number;`, and say which they are.

    All entries have as many words, so they are read a column at a time.
    """
    words = body.replace("(", " ( ").replace(")", " ) ").replace(";", " ; ").split()
    head = len(parents) + 2
    length = head + table.shape[1] + 1
    n_entries = len(words) // length
    marks = words[::length] + words[head - 1 :: length] + words[length - 1 :: length]
    if marks != ["("] * n_entries + [")"] * n_entries + [";"] * n_entries:
        raise _bad_entry(body, block, node, parents)
    rows = [0] * n_entries
    try:
        for column, codes in enumerate(parents, 1):
            size = len(codes)
            rows = [row * size + codes[state] for row, state in zip(rows, words[column::length], strict=True)]
    except KeyError:
        raise _bad_entry(body, block, node, parents) from None
    filled = set(rows)
    if len(filled) < n_entries:
        raise _bad_entry(body, block, node, parents)
    cells: list[str] = []
    for column in range(head, length - 1):
        cells += words[column::length]
    table[rows] = numbers(cells, node.name, block.string, block.start("body")).reshape(-1, n_entries).T
    return filled


def _bad_entry(body: str, block: re.Match[str], node: Node, parents: list[dict[str, int]]) -> Mistake:
    """The first entry that is at fault."""
    offset, seen = block.start("body"), set()
    for entry in body.split(";"):
        found = re.fullmatch(r"\s*+\(([^()]*+)\)([^()]*+)", entry)
        states = tuple(found[1].split()) if found else ()
        if not found or len(states) != len(parents) or len(found[2].split()) != len(node.states):
            break
        for parent, state, codes in zip(node.parents, states, parents, strict=True):
            if state not in codes:
                hint = did_you_mean(reveal(state), map(reveal, codes))
                fault = f"in the table of {node.name!r}, {parent!r} has no state {reveal(state)!r}.{hint}"
                return Mistake(offset, fault)
        if states in seen:
            return Mistake(offset, f"{node.name!r} has a second row for {excerpt(found[1])}. Remove one.")
        seen.add(states)
        offset += len(entry) + 1
    return Mistake(
        min(offset, block.end() - 1),
        f"a row of {node.name!r} needs the states of its {len(parents)} parents in brackets, "
        f"{len(node.states)} numbers and a semicolon.",
    )


def write_bif(nodes: list[Node]) -> Iterator[str]:
    states = {node.name: [_name(state) for state in node.states] for node in nodes}
    yield "network unknown {\n}"
    for node in nodes:
        listed = ", ".join(states[node.name])
        yield f"variable {_name(node.name)} {{\n  type discrete [ {len(node.states)} ] {{ {listed} }};\n}}"
    for node in nodes:
        given = f" | {', '.join(map(_name, node.parents))}" if node.parents else ""
        yield f"probability ( {_name(node.name)}{given} ) {{"
        situations = itertools.product(*(states[parent] for parent in node.parents))
        assert node.table is not None
        for situation, row in zip(situations, node.table.reshape(-1, len(node.states)), strict=True):
            label = f"({', '.join(situation)})" if situation else "table"
            yield f"  {label} {spelled(row, ', ')};"
        yield "}"


def _name(name: str) -> str:
    if re.search('["\n\r\0]', name) or not name:
        raise InputError(f"BIF can't hold the name {name!r}. Rename it, or write a .xdsl file.")
    return name if _BARE_NAME.fullmatch(name) else f'"{name}"'
