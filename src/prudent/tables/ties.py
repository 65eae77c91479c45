"""The columns that tie rows together: their group, and their time. Each gives a number for the `rows`."""

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.tables.levels import learn_levels
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import Numbers, Raw, Times


def number_groups(raw: Raw, origin: Origin, rows: Ints) -> Ints:
    """From 0, without gaps. Spellings of one name are one group, and a row with a blank is one by itself."""
    coded = raw.take(rows).coded()
    levels = learn_levels(coded.texts(), coded.counts().tolist(), origin.name)
    codes = coded.spread(np.array(levels.of_text, np.int64), -1)
    return np.unique(np.where(codes < 0, -1 - np.arange(len(rows)), codes), return_inverse=True)[1]


def read_groups(raw: Raw, origin: Origin, rows: Ints) -> Ints:
    """Groups to make folds of, so at least two."""
    groups = number_groups(raw, origin, rows)
    if not groups.any():
        raise InputError(f"All rows have one {origin.name!r}, so no group is left to test a model on.")
    return groups


def read_times(raw: Raw, origin: Origin, rows: Ints) -> Floats:
    raw, _ = interpret(raw, origin)
    if not isinstance(raw, Times | Numbers):
        raise InputError(f"time must hold dates or numbers, but {origin.name!r} holds other text.")
    times = (raw.seconds if isinstance(raw, Times) else raw.floats())[rows]
    if (blank := np.isnan(times)).any():
        raise origin.error(rows[blank.argmax()], "the time is blank. Fill it in, or leave the row out.")
    if times.min() == times.max():
        raise InputError(f"{origin.name!r} can't order the rows: they all have the same time.")
    return times
