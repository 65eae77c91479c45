"""Which rows belong together, and in what order they came."""

from dataclasses import dataclass

import numpy as np

from prudent.auto.folds import Folds
from prudent.auto.reading import Selection
from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.learners.training import Training
from prudent.stats.copies import group_copies, joined_groups
from prudent.stats.estimates import Truth
from prudent.stats.folds import time_blocks
from prudent.tables.parsing import Origin
from prudent.tables.ties import read_groups, read_times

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
        groups = None if group is None else read_groups(group.column(0), Origin(group.names[0]), rows)
        if time is None:
            return cls(groups)
        return cls(groups, read_times(time.column(0), Origin(time.names[0], day_first, time.decimal), rows))

    def bonds(self, training: Training) -> Ints:
        """A number for each row, shared by those that must share a fold: a group's rows, and copies."""
        copies = group_copies(training.values, training.target)
        return copies if self.groups is None else joined_groups(self.groups, copies)

    def truth(self, folds: Folds) -> Truth:
        """For the rows that are scored. Those close in time err alike, so they are resampled in blocks."""
        training, bonds, rows = folds.training, folds.groups, folds.scored_rows
        units = np.unique(bonds[rows], return_inverse=True)[1] if len(rows) < len(bonds) else bonds
        if self.times is not None:
            blocks = time_blocks(self.times[rows], _TIME_BLOCKS)
            units = blocks if blocks.max() + 1 >= _FEWEST_BLOCKS or not units.any() else units
            if not units.any():
                raise InputError("There are too few later rows to test a model on. Give more, or no time.")
        weights, periods = training.relative_weights()[rows], None if self.times is None else folds.scored_in
        return Truth(training.target[rows], training.n_classes, weights, units, periods=periods)
