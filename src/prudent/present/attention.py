"""Findings in the order of how much they matter."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from prudent.core.findings import Finding

Level: TypeAlias = Literal["grave", "check", "routine"]

_GRAVE = {"possible_leak", "shared_groups", "time_order"}  # The estimates may be too good.
_ROUTINE = {
    *("task", "format", "words", "large_integers", "weights", "grouped", "forward_in_time"),
    *("sheet", "title", "renamed", "blank_rows", "empty_rows", "repeated_header", "layout"),
    *("skipped", "unexplained", "unsuited", "holds_rows"),
}


@dataclass(frozen=True)
class Note:
    """One message, and all the columns that it is about."""

    level: Level
    columns: tuple[str, ...]
    message: str


def notes_of(findings: Iterable[Finding], used: Collection[str] = ()) -> list[Note]:
    """`used` are the columns that a model learned from."""
    columns: dict[tuple[Level, str], list[str]] = {}
    for finding in findings:
        named = columns.setdefault((_level(finding, used), finding.message), [])
        named += [] if finding.column is None else [finding.column]
    notes = [Note(level, tuple(named), message) for (level, message), named in columns.items()]
    return sorted(notes, key=lambda note: get_args(Level).index(note.level))


def _level(finding: Finding, used: Collection[str]) -> Level:
    """A kind that is not listed is worth a check."""
    if finding.kind in _GRAVE or (finding.kind == "leak" and finding.column in used):
        return "grave"
    return "routine" if finding.kind in _ROUTINE else "check"
