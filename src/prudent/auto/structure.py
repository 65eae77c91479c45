"""Which rows belong together, and in what order they came."""

from dataclasses import dataclass

import numpy as np

from prudent.auto.reading import Roles
from prudent.auto.search.folds import Folds
from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.learners.training import Training
from prudent.stats.copies import group_copies, joined_groups
from prudent.stats.estimates import Truth
from prudent.stats.folds import time_blocks
from prudent.tables.parsing import Origin
from prudent.tables.schema import Schema
from prudent.tables.ties import read_groups, read_times

_TIME_BLOCKS = 30
_FEWEST_BLOCKS = 4


@dataclass(frozen=True)
class Structure:
    """Each has a number for every training row.

    Attributes:
        bonds: Shared by the rows that must share a fold: a group's rows, and copies.
        groups, times: As the user gave them, or None.
    """

    bonds: Ints
    groups: Ints | None = None
    times: Floats | None = None

    @classmethod
    def read(cls, roles: Roles, training: Training, schema: Schema, day_first: bool | None) -> "Structure":
        is_given, group, time = training.taking_part, roles.group, roles.time
        rows = np.arange(len(training.target)) if is_given is None else np.flatnonzero(is_given)
        bonds, groups, times = _copies(training, schema), None, None
        if group is not None:
            groups = read_groups(group.column(0), Origin(group.names[0]), rows)
            bonds = joined_groups(groups, bonds)
        if time is not None:
            times = read_times(time.column(0), Origin(time.names[0], day_first, time.decimal), rows)
        return cls(bonds, groups, times)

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


def _copies(training: Training, schema: Schema) -> Ints:
    """A row that was exported or logged twice may differ from its copy in a date."""
    copies = group_copies(training.values, training.target)
    dates = {feature.column for feature in schema.features if feature.unit == "date"}
    is_undated = np.array([feature.column not in dates for feature in schema.features])
    if is_undated.all() or not is_undated.any():
        return copies
    return joined_groups(copies, group_copies(training.values[:, is_undated], training.target))
