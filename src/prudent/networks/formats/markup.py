"""XML as a tree that knows its lines. Entities are refused, so nothing is expanded or fetched."""

import re
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.networks.formats.text import Mistake, blank, line_at, numbers, on_line

MOST_DEPTH = 100
XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'

_DECLARATION = re.compile(r"\A\s*+<\?xml\s[^>]*+>")
_ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&<>"\t\n\r'}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True)
class Element:
    """Tags and the names of attributes are in lower case, since programs differ."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    text: str = ""

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> tuple[str, ...]:
        return tuple(child.text.strip() for child in self.all(*tags))

    def one(self, tag: str, owner: str | None = None) -> "Element":
        found = self.all(tag)
        if len(found) != 1:
            subject = f"<{self.tag}>" if owner is None else repr(owner)
            raise self.error(f"{subject} needs one <{tag}>, but has {len(found)}.")
        return found[0]

    def words(self, tag: str) -> list[str]:
        return " ".join(self.texts(tag)).split()

    def numbers(self, owner: str) -> Floats:
        try:
            return numbers(self.text.split(), owner, self.text, 0)
        except Mistake as mistake:
            raise on_line(self.line + line_at(self.text, mistake.offset) - 1, mistake.message) from None

    def error(self, message: str) -> InputError:
        return on_line(self.line, message)


def parse_xml(text: str) -> Element:
    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    document = Element("", {}, 0)
    opened: list[tuple[Element, list[str]]] = [(document, [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        lowered = {name.lower(): value for name, value in attributes.items()}
        element = Element(tag.lower(), lowered, parser.CurrentLineNumber)
        if len(opened) > MOST_DEPTH:
            raise element.error(f"elements are nested more than {MOST_DEPTH} deep.")
        opened[-1][0].children.append(element)
        opened.append((element, []))

    def end(_: str) -> None:
        element, pieces = opened.pop()
        element.text = "".join(pieces)

    def refuse_entity(name: str, *_: object) -> NoReturn:
        raise on_line(parser.CurrentLineNumber, f"the XML entity {name!r} is not expanded. Write it out.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: opened[-1][1].append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:  # The text is decoded already, so its declaration has nothing more to say.
        parser.Parse(_DECLARATION.sub(lambda declaration: blank(declaration[0]), text), True)
    except expat.ExpatError as error:
        raise on_line(error.lineno, f"the XML is broken ({expat.ErrorString(error.code)}).") from None
    return document.children[0]


def escaped(text: str) -> str:
    if _NOT_XML.search(text):
        raise InputError(f"XML can't hold the name {text!r}. Rename it.")
    return text.translate(_ESCAPES)
