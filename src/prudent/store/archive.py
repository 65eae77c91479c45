"""The container: a ZIP of `manifest.json` and `.npy` arrays, whose comment is a checksum of the rest.

Nothing is compressed. That is many times quicker, and what is read can never outgrow the file.
"""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from prudent.core.arrays import Array

FORMAT = 1
MANIFEST = "manifest.json"
ARRAY_KINDS = "biufMm"  # Booleans, numbers, dates and durations: any bytes are a valid value.

_CHECKSUM_SIZE = 8
_CHUNK = 1 << 20


class NewerFormatError(Exception):
    """The file uses something that this release does not know."""


def pack(model: Any, arrays: Mapping[str, Array]) -> memoryview:
    """The bytes of a model file. They depend on nothing but the arguments."""
    file = io.BytesIO()
    manifest = json.dumps({"format": FORMAT, "model": model}, separators=(",", ":"), allow_nan=False)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(MANIFEST, len(manifest)), manifest)
        for name, array in arrays.items():
            with archive.open(_entry(name, array.nbytes), "w") as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
    return seal(file)


def seal(file: io.BytesIO) -> memoryview:
    """Give a ZIP its checksum. The ZIP's own cover the members, but not the headers between them."""
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = bytes(_CHECKSUM_SIZE)
    checksum = _checksum(file)
    file.write(checksum)
    return file.getbuffer()


def unpack(file: BinaryIO) -> tuple[Any, dict[str, Array]]:
    """What `pack` was given. A damaged file may raise any error."""
    size = file.seek(0, io.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > size:
            raise ValueError("its contents are larger than the file")
        with _open(archive, MANIFEST) as member:
            model = _model_in(json.load(member))
        if _checksum(file) != archive.comment:
            raise ValueError("it was changed after it was saved")
        names = set(archive.namelist()) - {MANIFEST}
        return model, {name: _read_array(archive, name) for name in sorted(names)}


def _entry(name: str, size: int) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # Dated 1980, whenever it is written.
    entry.create_system, entry.external_attr = 3, 0o644 << 16  # As on Unix, wherever it is written.
    entry.file_size = size  # So that a huge array is given 64-bit sizes.
    return entry


def _checksum(file: BinaryIO) -> bytes:
    """The CRC-32 of all before the comment, where it leaves the file's position."""
    end, crc = file.seek(-_CHECKSUM_SIZE, io.SEEK_END), 0
    file.seek(0)
    for start in range(0, end, _CHUNK):
        crc = zlib.crc32(file.read(min(_CHUNK, end - start)), crc)
    return b"%08x" % crc


def _open(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed, which prudent never does")
    return archive.open(name)


def _model_in(manifest: Any) -> Any:
    match manifest:
        case {"format": int(version)} if version > FORMAT:
            raise NewerFormatError(f"format {version}")
        case {"format": int(version), "model": model} if version > 0 and len(manifest) == 2:
            return model
    raise ValueError("its manifest is not prudent's")


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with _open(archive, name) as member:
        # NumPy allocates whatever a header claims, so the claim is checked first.
        version = npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        n_bytes = archive.getinfo(name).file_size - member.tell()
        if version != (1, 0) or dtype.kind not in ARRAY_KINDS or math.prod(shape) * dtype.itemsize != n_bytes:
            raise ValueError(f"{name} is not a plain array of the size that it claims")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
    return np.asarray(array, dtype.newbyteorder("="))
