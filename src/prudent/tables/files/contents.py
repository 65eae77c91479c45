"""From a path to the file's bytes, unpacked, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import charset_normalizer

from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.tables.files.cells import one_line

MOST_UNPACKED_BYTES = 2 * 2**30

_OPENERS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]  # From the surest to the one that fits any bytes.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
ZIP_START = b"PK\x03\x04"


def read_bytes(path: Path, most_unpacked: int | None = None) -> bytes:
    """The file's bytes; if it is compressed, the bytes inside. Its name plays no part."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        neighbours = (neighbour.name for neighbour in path.parent.glob("*"))
        raise InputError(f"There is no such file.{did_you_mean(path.name, neighbours)}") from None
    except OSError as error:
        raise InputError("It is a folder." if path.is_dir() else f"{error.strerror}.") from error
    try:
        return _unpack(data, most_unpacked or MOST_UNPACKED_BYTES)
    except _DAMAGED as error:
        raise InputError(f"It can't be unpacked ({one_line(error)}).") from error


def _unpack(data: bytes, most: int) -> bytes:
    opener = next((opener for start, opener in _OPENERS.items() if data.startswith(start)), None)
    if opener is not None:
        data = _from_stream(opener(io.BytesIO(data)), most)
    elif data.startswith(ZIP_START):
        data = _from_archive(data, most)
    if data.startswith(ZIP_START):  # A workbook, which its reader will unpack.
        _open_archive(data, most).close()
    return data


def _from_stream(stream: io.BufferedIOBase, most: int) -> bytes:
    unpacked = io.BytesIO()
    with stream:
        while piece := stream.read(2**22):
            unpacked.write(piece)
            _check_size(unpacked.tell(), most)
    return unpacked.getvalue()


def _from_archive(data: bytes, most: int) -> bytes:
    """The one file in a ZIP archive. A workbook is an archive too, and stays whole."""
    with _open_archive(data, most) as archive:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return data
        names = [name for name in archive.namelist() if not _is_clutter(name)]
        if len(names) != 1:
            raise InputError(f"It holds {len(names)} files {names[:5]}. Unpack it, and name the table.")
        return archive.read(names[0])


def _open_archive(data: bytes, most: int) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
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
    try:
        text = data.decode(used).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"It is not text in the encoding {used!r} ({one_line(error)}).") from error
    start = text[:4096]
    if 20 * len(_CONTROL_CHARACTER.findall(start)) > len(start):
        raise _not_text()
    text = text.replace("\0", "").removesuffix("\x1a")  # Padding, and the end mark of DOS.
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if encoding or used != "cp1252":
        return text, ()
    message = "The file is not UTF-8, and was read as Windows-1252. If letters look wrong, name its encoding."
    return text, (Finding("encoding", None, message),)


def _find_encoding(data: bytes) -> str:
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
