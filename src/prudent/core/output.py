"""Writing a file so that a failure leaves what was on disk."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from prudent.core.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error.

    A `private` file is readable by its owner alone. Devices and pipes are written directly.
    """
    target = Path(path).expanduser()
    try:
        with target.open("ab") if _is_stream(target) else _draft_of(target.resolve(), private) as file:
            yield file
    except BrokenPipeError:  # The reader has seen enough, as `head` does: not the user's mistake.
        raise
    except OSError as error:
        reason = "its folder does not exist" if not target.parent.exists() else error.strerror or error
        raise InputError(f"Can't write {path}: {reason}.") from error


def _is_stream(target: Path) -> bool:
    # /dev/stdout looks like a regular file when the shell redirects it to one.
    descriptor = target.as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (target.exists() and not target.is_file())


@contextmanager
def _draft_of(target: Path, private: bool) -> Iterator[BinaryIO]:
    draft = target.with_name(f".prudent-{secrets.token_hex(8)}.tmp")
    keep_mode = target.exists() and not private
    mode = 0o600 if private or keep_mode else 0o666  # The system applies the umask.
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if keep_mode:
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
