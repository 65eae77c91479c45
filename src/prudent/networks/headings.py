"""Which column holds which variable. Evidence must never be ignored because of how it is headed."""

import difflib
import re
from collections.abc import Collection, Sequence

from prudent.core.errors import InputError
from prudent.tables.levels import tidy

_SHORTEST_WORD = 3  # A variable called A is not meant by "is a smoker".


def positions_of(variables: Collection[str], columns: Sequence[str]) -> dict[str, int]:
    """Case, spaces and underscores may differ, where that leaves no doubt."""
    positions = {name: position for position, name in enumerate(columns) if name in variables}
    unmatched: dict[str, list[str]] = {}
    for name in dict.fromkeys(variables):
        if name not in positions:
            unmatched.setdefault(_plain(name), []).append(name)
    for position, column in enumerate(columns):
        names = [] if column in variables else unmatched.get(_plain(column), [])
        if len(names) == 1 and positions.setdefault(names[0], position) != position:
            raise InputError(f"Two columns could be the variable {names[0]!r}. Rename one.")
    return positions


def lookalikes(
    column: str, absent: Collection[str], present: Collection[str], asked: Collection[str]
) -> list[str]:
    """The variables that a spare column may be meant for: misspelt, among other words, or a second time.

    One that is `asked` about may have its true state beside it, under a heading such as "Actual disease".
    """
    by_plain = {_plain(name): name for name in absent}
    misspelt = difflib.get_close_matches(_plain(column), by_plain, cutoff=0.8)
    runs = _runs_of_words(column)
    mentioned = [name for plain, name in by_plain.items() if plain in runs and name not in asked]
    stem = _plain(re.sub(r"[_.]\d+$", "", column))  # As readers number a heading that comes again.
    return [*map(by_plain.__getitem__, misspelt), *mentioned, *(n for n in present if _plain(n) == stem)]


def _runs_of_words(heading: str) -> set[str]:
    words = re.findall(r"[^\W_]+", tidy(heading).casefold())[:20]
    runs = ("".join(words[start:stop]) for stop in range(len(words) + 1) for start in range(stop))
    return {run for run in runs if len(run) >= _SHORTEST_WORD}


def _plain(name: str) -> str:
    return tidy(name).casefold().replace(" ", "").replace("_", "")
