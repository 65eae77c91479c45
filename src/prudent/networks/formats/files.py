"""Reading and writing a network in any supported format."""

import codecs
import gzip
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.core.output import replacing
from prudent.networks.bayes import BayesNet
from prudent.networks.diagrams.diagram import InfluenceDiagram
from prudent.networks.formats import uai
from prudent.networks.formats.bif import read_bif, write_bif
from prudent.networks.formats.hugin import read_hugin, write_hugin
from prudent.networks.formats.markup import parse_xml
from prudent.networks.formats.nodes import Node, assembled, nodes_of
from prudent.networks.formats.xdsl import read_xdsl, write_xdsl
from prudent.networks.formats.xmlbif import read_xmlbif, write_xmlbif
from prudent.networks.markov import MarkovNet
from prudent.tables.files.contents import decode, read_bytes

Model: TypeAlias = BayesNet | MarkovNet | InfluenceDiagram

MOST_BYTES = 2**27

_XML_START = re.compile(r"\s*+<")
_UAI_START = re.compile(r"(?:\s++|#[^\n]*+)*+(?:BAYES|MARKOV)\s++[\d#]", re.IGNORECASE)
_HUGIN_START = re.compile(
    r"(?:\s++|%[^\n]*+)*+(?:net|class|node|node_size|discrete|continuous|decision|utility|potential)\b"
)
_BIF_BLOCK = re.compile(r"(?:variable|network)\s[^{}\n]{0,1000}+\s*+\{|probability\s*+\(")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,200}encoding\s*=\s*["']([\w-]+)""")
# Editors change these, and not the declaration.
_DETECTED_ENCODINGS = ("utf", "ascii", "iso8859-1 ", "cp1252")
_NOT_A_NETWORK = "It is not a BIF, XMLBIF, Hugin NET, XDSL or UAI file."

_WRITERS: dict[str, Callable[[list[Node]], Iterator[str]]] = {
    ".bif": write_bif,
    ".bifxml": write_xmlbif,
    ".xmlbif": write_xmlbif,
    ".xml": write_xmlbif,
    ".net": write_hugin,
    ".xdsl": write_xdsl,
}


def read_network(path: str | os.PathLike[str], encoding: str | None = None) -> Model:
    """Read a BIF, XMLBIF, Hugin NET, GeNIe XDSL or UAI file, compressed or not.

    The contents decide the format, and whether it is a `BayesNet`, `MarkovNet` or `InfluenceDiagram`.

    >>> _ = Path("coin.bif").write_text('''
    ...     variable Coin { type discrete [ 2 ] { heads, tails }; }
    ...     probability ( Coin ) { table 0.5, 0.5; }''')
    >>> read_network("coin.bif").variables
    {'Coin': ('heads', 'tails')}
    """
    with _reading(path):
        text, about_encoding = _text_of(path, encoding)
        model = _parse(text)
    model.findings += about_encoding
    for finding in model.findings:
        warnings.warn(f"{path}: {finding.message}", stacklevel=2)
    return model


def read_evidence(path: str | os.PathLike[str]) -> dict[str, str]:
    """The observed states in a UAI .evid file."""
    with _reading(path):
        return uai.read_evidence(_text_of(path, None)[0])


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[None]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not {type(path).__name__}.")
    try:
        yield
    except InputError as error:
        reason = str(error)
        raise InputError(f"Can't read {path}: {reason[0].lower()}{reason[1:]}") from error.__cause__


def _text_of(path: str | os.PathLike[str], encoding: str | None) -> tuple[str, tuple[Finding, ...]]:
    data = read_bytes(Path(path).expanduser(), MOST_BYTES)
    if len(data) > MOST_BYTES:
        raise InputError(f"It has {len(data):,} bytes, and the limit for a network is {MOST_BYTES:,}.")
    if not data:
        raise InputError("It is empty.")
    declared = _DECLARED_ENCODING.match(data)
    if encoding is None and declared and not data.isascii():
        encoding = _unusual(declared[1].decode())
    try:
        text, findings = decode(data, encoding)
    except InputError as error:
        if error.__cause__:
            raise
        raise InputError(f"{_NOT_A_NETWORK} If it is one, name its encoding.") from None
    return text, () if declared else findings


def _unusual(encoding: str) -> str | None:
    try:
        return None if f"{codecs.lookup(encoding).name} ".startswith(_DETECTED_ENCODINGS) else encoding
    except LookupError:
        return None


def _parse(text: str) -> Model:
    if _XML_START.match(text):
        root = parse_xml(text)
        if root.tag not in ("bif", "smile"):
            raise root.error(f"expected <BIF> (XMLBIF) or <smile> (XDSL), not <{root.tag}>.")
        return assembled(read_xmlbif(root) if root.tag == "bif" else read_xdsl(root))
    if _UAI_START.match(text):
        return uai.read_uai(text)
    if _HUGIN_START.match(text):
        return assembled(read_hugin(text), are_weights=True)
    if _BIF_BLOCK.search(text):
        return assembled(read_bif(text))
    raise InputError(_NOT_A_NETWORK)


def write_network(net: Model, path: str | os.PathLike[str]) -> None:
    """Write a net or a diagram in the format that `path` ends with, and gzip it if .gz follows.

    That is .bif, .bifxml (or .xmlbif or .xml), .net, .xdsl or .uai.

    >>> write_network(BayesNet().add("Coin", {"heads": 0.5, "tails": 0.5}), "coin.xdsl")
    >>> read_network("coin.xdsl")
    BayesNet(1 variable, 0 arcs, 1 parameter)
    """
    if not isinstance(net, BayesNet | MarkovNet | InfluenceDiagram) or not isinstance(
        path, str | os.PathLike
    ):
        raise InputError("write_network takes a BayesNet, MarkovNet or InfluenceDiagram, and then a path.")
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    try:
        data = "".join(f"{line}\n" for line in _lines(net, suffix)).encode()
    except (InputError, UnicodeError) as error:
        raise InputError(f"Can't write {path}. {error}") from None
    with replacing(path) as file:
        file.write(gzip.compress(data, 6, mtime=0) if name.endswith(".gz") else data)
    if suffix == ".uai" and not isinstance(net, InfluenceDiagram) and not uai.keeps_names(net):
        warnings.warn(f"{path}: UAI has no names, so variables and states are numbered from 0.", stacklevel=2)


def _lines(model: Model, suffix: str) -> Iterator[str]:
    if suffix != ".uai" and suffix not in _WRITERS:
        raise InputError(f"Its name must end with {', '.join(_WRITERS)} or .uai.")
    if (
        not model.variables
        or "" in model.variables
        or any("" in states for states in model.variables.values())
    ):
        raise InputError("A file needs at least one variable, and a name for each variable and state.")
    if isinstance(model, InfluenceDiagram):
        if suffix in (".bif", ".uai"):
            raise InputError(
                f"{suffix[1:].upper()} can't hold an InfluenceDiagram. Use .bifxml, .net or .xdsl."
            )
    elif suffix == ".uai":
        return uai.write_uai(model)
    elif isinstance(model, MarkovNet):
        raise InputError(f"A {suffix} file can't hold a MarkovNet. Use .uai.")
    return _WRITERS[suffix](nodes_of(model))
