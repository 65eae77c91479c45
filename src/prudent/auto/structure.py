"""Which rows belong together, and in what order they came."""

from dataclasses import dataclass

import numpy as np

from prudent.auto.reading import Selection
from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.learners.training import Training
from prudent.stats.copies import group_copies, joined_groups
from prudent.stats.estimates import Truth
from prudent.stats.folds import time_blocks
from prudent.tables.levels import learn_levels
from prudent.tables.parsing import Origin
from prudent.tables.schema import Schema

_TIME_BLOCKS = 30
_FEWEST_BLOCKS = 4


@dataclass(frozen=True)
class Structure:
    """For each training row: the group that the user gave it, and its time. None where none was given."""

    groups: Ints | None = None
    times: Floats | None = None

    @classmethod
    def read(
        cls, group: Selection | None, time: Selection | None, training: Training, day_first: bool | None
    ) -> "Structure":
        is_given = training.taking_part
        rows = np.arange(len(training.target)) if is_given is None else np.flatnonzero(is_given)
        groups = None if group is None else _read_groups(group, rows)
        return cls(groups, None if time is None else _read_times(time, rows, day_first))

    def bonds(self, training: Training) -> Ints:
        """A number for each row, shared by those that must share a fold: a group's rows, and copies."""
        copies = group_copies(training.values, training.target)
        if self.groups is None:
            return copies
        joined = joined_groups(self.groups, copies)
        # Rows that happen to be alike can chain most groups into one, which would leave no folds.
        is_chained = np.bincount(joined).max() > 2 * np.bincount(self.groups).max()
        return self.groups if is_chained or not joined.any() else joined

    def truth(self, training: Training, bonds: Ints, rows: Ints) -> Truth:
        """For the rows that are scored. Those close in time err alike, so they are resampled in blocks."""
        units = np.unique(bonds[rows], return_inverse=True)[1] if len(rows) < len(bonds) else bonds
        if self.times is not None:
            blocks = time_blocks(self.times[rows], _TIME_BLOCKS)
            units = blocks if blocks.max() + 1 >= _FEWEST_BLOCKS or not units.any() else units
            if not units.any():
                raise InputError("There are too few later rows to test a model on. Give more, or no time.")
        return Truth(training.target[rows], training.n_classes, training.relative_weights()[rows], units)


def _read_groups(column: Selection, rows: Ints) -> Ints:
    """Spellings of one name are one group, as they are one category. A row with a blank is on its own."""
    coded = column.column(0).take(rows).coded()
    levels = learn_levels(coded.texts(), coded.counts().tolist(), column.names[0])
    codes = coded.spread(np.array(levels.of_text, np.int64), -1)
    groups = np.unique(np.where(codes < 0, -1 - np.arange(len(rows)), codes), return_inverse=True)[1]
    if not groups.any():
        raise InputError(f"All rows have one {column.names[0]!r}, so no group is left to test a model on.")
    return groups


def _read_times(column: Selection, rows: Ints, day_first: bool | None) -> Floats:
    origin = Origin(column.names[0])
    schema, values = Schema.learn(column, day_first)
    if not schema.features or schema.features[0].levels is not None or schema.features[0].name != origin.name:
        raise InputError(f"Column {origin.name!r} can't order the rows: it needs dates or numbers that vary.")
    times = np.array(values[rows, 0])
    if (is_blank := np.isnan(times)).any():
        raise origin.error(int(rows[is_blank.argmax()]), "it has no time, so it can't be put in order.")
    if times.min() == times.max():
        raise InputError(f"Column {origin.name!r} can't order the rows: they all have the same value.")
    return times
