"""What every reader returns."""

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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(error: BaseException) -> str:
    """The gist of a library's error, for a message of ours."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
