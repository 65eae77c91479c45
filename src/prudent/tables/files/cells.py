"""What every reader returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from prudent.core.findings import Finding


@dataclass(frozen=True)
class Cells:
    """A file's table, before anything is guessed about its columns.

    Columns have the file's own types where it has any. The rest are trimmed Strings, null where
    blank. `decimal` is the decimal mark that the file as a whole shows, if it shows one.
    """

    frame: pl.DataFrame
    findings: tuple[Finding, ...] = ()
    decimal: str | None = None


@dataclass(frozen=True)
class Batches:
    """`Cells`, some rows at a time. Each call of `frames` goes through the table again."""

    frames: Callable[[], Iterator[pl.DataFrame]]
    n_rows: int
    findings: tuple[Finding, ...] = ()
    decimal: str | None = None


def rows_at(frames: Iterable[pl.DataFrame], step: int) -> pl.DataFrame:
    """Every `step`-th row of the frames, as if they were one."""
    taken, start = [], 0
    for frame in frames:
        some = frame.gather_every(step, -start % step)
        taken.append(detached(some) if start else some)
        start += frame.height
    return pl.concat(taken)


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A true copy. Text that is merely taken from a frame keeps all of that frame's buffers alive."""
    return pl.read_ipc(rows.write_ipc(None).getvalue()) if rows.width else rows


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(error: BaseException) -> str:
    """The gist of a library's error, for a message of ours."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
