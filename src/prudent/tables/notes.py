"""Remarks about a few of a table's rows."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from prudent.tables.raw import Coded

Notes: TypeAlias = dict[int, str]


def join_notes(all_notes: Iterable[Notes], n_rows: int) -> Coded:
    """A column with each row's notes in one text, and a blank where it has none."""
    joined: Notes = {}
    for notes in all_notes:
        joined |= notes | {row: f"{joined[row]}; {notes[row]}" for row in joined.keys() & notes.keys()}
    codes = np.full(n_rows, -1)
    codes[list(joined)] = np.arange(len(joined))
    return Coded(codes, list(joined.values()))


def as_list(notes: Coded) -> list[str | None]:
    texts: list[str | None] = np.array([*notes.distinct, None], dtype=object)[notes.codes].tolist()
    return texts
