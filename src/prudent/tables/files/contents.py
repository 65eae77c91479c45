"""From a path to the file's bytes, unpacked, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

import charset_normalizer

from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.tables.files.cells import one_line

MOST_UNPACKED_BYTES = 2 * 2**30
BLOCK = 2**21

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]  # From the surest to the one that fits any bytes.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
ZIP_START = b"PK\x03\x04"


def read_bytes(path: Path, most_unpacked: int | None = None) -> bytes:
    """The file's bytes; if it is compressed, the bytes inside. Its name plays no part."""
    with _open(path) as file:
        try:
            data = file.read()
        except OSError as error:
            raise InputError(f"{error.strerror}.") from error
    if not data.startswith((*_OPENERS, ZIP_START)):
        return data
    with _unpacked(io.BytesIO(data), io.BytesIO, most_unpacked) as file:
        return file.read()


def opened(
    path: Path, spare: Callable[[], IO[bytes]], most_unpacked: int | None = None
) -> AbstractContextManager[IO[bytes]]:
    """Those bytes as a file that can seek. A pipe's, and unpacked ones, are put in a `spare` file."""
    return _unpacked(_open(path), spare, most_unpacked)


@contextmanager
def _unpacked(
    file: IO[bytes], spare: Callable[[], IO[bytes]], most_unpacked: int | None
) -> Iterator[IO[bytes]]:
    most = most_unpacked or MOST_UNPACKED_BYTES
    with ExitStack() as stack:
        stack.enter_context(file)
        try:
            if not file.seekable():
                file = _copied(file, stack.enter_context(spare()), sys.maxsize)
            if (packed := _packed_in(file, most)) is not None:
                with packed:
                    file = _copied(packed, stack.enter_context(spare()), most)
            if start_of(file).startswith(ZIP_START):  # A workbook, which its reader will unpack.
                _open_archive(file, most).close()
            file.seek(0)
        except _DAMAGED as error:
            raise InputError(f"It can't be unpacked ({one_line(error)}).") from error
        yield file


def start_of(file: IO[bytes], size: int = 4096) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except FileNotFoundError:
        neighbours = (neighbour.name for neighbour in path.parent.glob("*"))
        raise InputError(f"There is no such file.{did_you_mean(path.name, neighbours)}") from None
    except OSError as error:
        raise InputError("It is a folder." if path.is_dir() else f"{error.strerror}.") from error


def _copied(stream: IO[bytes], copy: IO[bytes], most: int) -> IO[bytes]:
    while piece := stream.read(BLOCK):
        copy.write(piece)
        _check_size(copy.tell(), most)
    return copy


def _packed_in(file: IO[bytes], most: int) -> IO[bytes] | None:
    """What a compressed file holds, or the one file in a ZIP archive. A workbook stays whole."""
    start = start_of(file)
    if opener := next((opener for mark, opener in _OPENERS.items() if start.startswith(mark)), None):
        packed: IO[bytes] = opener(file)
        return packed
    if not start.startswith(ZIP_START):
        return None
    archive = _open_archive(file, most)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    names = [name for name in archive.namelist() if not _is_clutter(name)]
    if len(names) != 1:
        raise InputError(f"It holds {len(names)} files {names[:5]}. Unpack it, and name the table.")
    return archive.open(names[0])


def _open_archive(file: IO[bytes], most: int) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    _check_size(sum(member.file_size for member in archive.infolist()), most)
    return archive


def _is_clutter(name: str) -> bool:
    return name.endswith("/") or name.startswith("__MACOSX/") or PurePosixPath(name).name.startswith(".")


def _check_size(n_bytes: int, most: int) -> None:
    if n_bytes > most:
        raise InputError(f"It unpacks to over {most / 2**30:g} GiB. Unpack it yourself first.")


def decode(data: bytes, encoding: str | None) -> tuple[str, tuple[Finding, ...]]:
    """The text, with plain line ends, and a finding if its encoding had to be assumed."""
    used = encoding or _find_encoding(data)
    return "".join(_texts([data], used)), _about(used, encoding)


def decode_blocks(file: IO[bytes], encoding: str | None) -> tuple[Iterator[str], tuple[Finding, ...]]:
    """`decode`, a block at a time. The first block that is not plain UTF-8 shows the encoding."""
    used = encoding or "utf_8"
    decoder = codecs.getincrementaldecoder("utf_8")()
    for number, block in enumerate(() if encoding else _blocks(file)):
        try:
            is_plain = "\0" not in decoder.decode(block, final=len(block) < BLOCK) or number > 0
        except UnicodeError:
            is_plain = False
        if not is_plain:
            used = _find_encoding(block)
            break
    return _texts(_blocks(file), used), _about(used, encoding)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(BLOCK), b"")


def _texts(blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    held = None  # The end of a block, if its meaning depends on what follows.
    try:
        "x".encode(encoding)  # Refuses codecs such as base64, which are not for text.
        for decoded in _decoded(iter(blocks), encoding):
            if held is None and 20 * len(_CONTROL_CHARACTER.findall(start := decoded[:4096])) > len(start):
                raise _not_text()
            text = (decoded.removeprefix("\ufeff") if held is None else held + decoded).replace("\0", "")
            settled = text.rstrip("\r\x1a")
            held = text[len(settled) :]
            yield _with_plain_line_ends(settled)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"It is not text in the encoding {encoding!r} ({one_line(error)}).") from error
    if held := (held or "").removesuffix("\x1a"):  # The end mark of DOS.
        yield _with_plain_line_ends(held)


def _decoded(blocks: Iterator[bytes], encoding: str) -> Iterator[str]:
    first, name = next(blocks, b""), codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32") and not first.startswith(_BYTE_ORDER_MARKS):
        encoding = f"{name}-le"  # As bytes.decode assumes; the incremental decoder refuses to.
    return codecs.iterdecode(chain([first], blocks), encoding)


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _about(used: str, named: str | None) -> tuple[Finding, ...]:
    message = "The file is not UTF-8, and was read as Windows-1252. If letters look wrong, name its encoding."
    return (Finding("encoding", None, message),) if used == "cp1252" and not named else ()


def _find_encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:
        return "utf_8"
    # Tables don't look like prose, so the threshold that rejects unlikely text is out of reach.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    if not matches:
        raise _not_text()
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _not_text() -> InputError:
    return InputError(
        "It is not a CSV, TSV, Parquet, Excel or ARFF file. If it is text, name its encoding (--encoding)."
    )
