"""Saving and loading models, without pickle."""

import os
import textwrap
from pathlib import Path
from typing import Any, BinaryIO

from prudent.core.errors import InputError
from prudent.core.output import replacing
from prudent.learners.base import Learner
from prudent.store.archive import NewerFormatError, pack, unpack
from prudent.store.decoding import Decoder
from prudent.store.encoding import Encoder


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that this release and every later one can `load`.

    The same model always gives the same bytes. If anything fails, what was at `path` stays.
    A file that holds training rows is readable by its owner alone.

    >>> import prudent
    >>> tree = prudent.TreeClassifier().fit([[1], [9]], ["low", "high"])
    >>> prudent.save(tree, "tree.prudent")
    >>> prudent.load("tree.prudent").predict([[8]]).tolist()
    ['high']

    Raises:
        InputError: The model is not fitted, or one of its parts is not prudent's.
    """
    if isinstance(model, str | os.PathLike):
        raise InputError("The model comes first, and then the path: save(model, path).")
    encoder = Encoder()
    encoded = encoder.encode(model, "model")
    if not _is_whole_model(model):
        raise InputError(f"Can't save this {type(model).__name__}: it is not a fitted model. Call fit first.")
    contents = pack(encoded, encoder.arrays)
    with replacing(path, private=model.holds_rows) as file:
        file.write(contents)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code from the file is run, and every part is checked.

    >>> import prudent
    >>> prudent.save(prudent.TreeClassifier().fit([[1], [9]], ["low", "high"]), "levels.prudent")
    >>> prudent.load("levels.prudent").predict([[8]]).tolist()
    ['high']

    Raises:
        InputError: The file can't be read, is damaged, or needs a newer release.
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            return _read(file, path)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror or error}.") from error


def _read(file: BinaryIO, path: str | os.PathLike[str]) -> Learner:
    try:
        encoded, arrays = unpack(file)
        model: Learner = Decoder(arrays).decode(encoded)
        if arrays or not _is_whole_model(model):
            raise ValueError("it holds something other than one fitted model")
        return model
    except MemoryError:
        raise
    except NewerFormatError as error:
        problem = f"has {_one_line(error)}, which this release does not know"
        raise InputError(f"{path} {problem}. If a newer prudent saved it, upgrade.") from error
    except Exception as error:  # Damage can trip up zipfile, json, NumPy or a check in any way.
        raise InputError(f"{path} is damaged, or is not a model file: {_one_line(error)}.") from error


def _is_whole_model(model: object) -> bool:
    return isinstance(model, Learner) and hasattr(model, "schema_")


def _one_line(error: Exception) -> str:
    """The message may quote the file, so it is kept short, and can't hold a terminal's control codes."""
    printable = "".join(character if character.isprintable() else " " for character in str(error)[:1000])
    return textwrap.shorten(printable, 200, placeholder="...").rstrip(".")
