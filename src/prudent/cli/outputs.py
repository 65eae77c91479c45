"""Checking where results will go, before the work is done."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prudent.core.errors import InputError


def refuse_overwriting(output: Path, *inputs: str, flag: str = "--out") -> None:
    for source in (Path(name).expanduser() for name in inputs):
        with _writing(output, flag):
            if output.exists() and source.exists() and output.samefile(source):
                raise InputError(f"Won't write {output}: it is an input. Choose another {flag}.")


def check_report(report: Path | None, out: Path | None, *inputs: str | None) -> None:
    if report is None:
        return
    page = report.expanduser()
    refuse_overwriting(page, *filter(None, inputs), flag="--report")
    with _writing(page, "--report"):
        if out is not None and page.resolve() == out.expanduser().resolve():
            raise InputError("--report and --out name the same file. Choose another for one of them.")
        if page.is_dir() or not page.parent.is_dir():
            reason = "it is a folder" if page.is_dir() else "its folder does not exist"
            raise InputError(f"Can't write {report}: {reason}. Choose another --report.")


def check_folder(folder: Path, files: list[Path]) -> None:
    """Raise now if `files` can't be written in `folder`. It need not exist yet, and is not made."""
    with _writing(folder):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=nearest).close()
        for file in filter(Path.is_dir, files):
            raise InputError(f"Can't write {file}: it is a folder.")


def make_folder(folder: Path) -> None:
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(path: Path, flag: str = "--out") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Can't write to {path}: {error.strerror}. Choose another {flag}.") from error
