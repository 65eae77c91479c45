"""The columns, the target, and what says which rows belong together."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError
from prudent.learners.base import require_same_length
from prudent.selection.inputs import Inputs, Source
from prudent.stats.copies import group_copies, joined_groups
from prudent.stats.estimates import Truth
from prudent.stats.folds import time_blocks
from prudent.tables.parsing import Origin
from prudent.tables.raw import Raw
from prudent.tables.target import Task, one_column, read_target
from prudent.tables.ties import read_groups, read_times


class _Named(Inputs):
    """One column of X, in the shape that the readers of targets and weights take."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, 1

    def __len__(self) -> int:
        return self.n_rows


class Dataset:
    """Every array has an entry for each row that the user gave, and only the `rows` take part.

    Attributes:
        target: Numbers, or places in `classes`.
        classes: The labels, sorted; None for regression.
    """

    def __init__(self, X: Any, y: Any, task: Task, sample_weight: Any, group: Any, time: Any) -> None:
        whole = Inputs(Source(X))
        roles = {"y": y, "sample_weight": sample_weight, "group": group, "time": time}
        named = {role: whole.place_of(name, role) for role, name in roles.items() if isinstance(name, str)}
        roles |= {role: _Named(whole.source, [place]) for role, place in named.items()}
        taken = {place for role, place in named.items() if role != "time"}
        self.inputs = whole.only([place for place in range(whole.n_columns) if place not in taken])
        if not self.inputs.n_columns:
            raise InputError("X has no column to learn from.")

        from_text = whole.source.is_file and "y" in named
        read = read_target(
            roles["y"], task, roles["sample_weight"], from_text=from_text, decimal=whole.decimal
        )
        require_same_length(whole.n_rows, read.n_rows)
        self.rows: Ints = np.arange(read.n_rows) if read.rows is None else read.rows
        self.classes, self.findings = read.classes, read.findings
        self.n_classes = 0 if read.classes is None else len(read.classes)
        self.target = self._lined_up(
            read.values if read.class_order is None else read.class_order[read.values]
        )
        self.weights = None if read.weights is None else self._lined_up(read.weights)
        self.given_groups = None if group is None else self._read(read_groups, roles["group"], "group")
        self.times = None if time is None else self._read(read_times, roles["time"], "time")

    def labels(self, rows: Ints) -> Array:
        """The target as the user wrote it."""
        return np.asarray(self.target[rows] if self.classes is None else self.classes[self.target[rows]])

    @cached_property
    def groups(self) -> Ints:
        """Rows that must share a fold: copies, and those of one given group."""
        values = self.inputs.encoded
        copies = group_copies(
            values if len(values) == len(self.rows) else values[self.rows], self.target[self.rows]
        )
        given = self.given_groups
        return self._lined_up(copies if given is None else joined_groups(given[self.rows], copies))

    def truth(self, rows: Ints) -> Truth:
        """What predictions for these rows are scored against."""
        weights = (
            np.ones(len(rows)) if self.weights is None else self.weights[rows] / self.weights[rows].max()
        )
        return Truth(self.target[rows], self.n_classes, weights, np.arange(len(rows)))

    def dependent_truth(self, rows: Ints) -> Truth:
        """The same, knowing which rows are not independent, as an interval must."""
        if self.times is None:
            groups = np.unique(self.groups[rows], return_inverse=True)[1]
        else:
            groups = time_blocks(self.times[rows], max(2, round(len(rows) ** 0.5)))
        truth = self.truth(rows)
        return Truth(truth.target, self.n_classes, truth.weights, groups)

    def _lined_up(self, values: Array) -> Array:
        lined_up = np.zeros(self.inputs.n_rows, values.dtype)
        lined_up[self.rows] = values
        return lined_up

    def _read(self, read: Callable[[Raw, Origin, Ints], Array], cells: Any, role: str) -> Array:
        raw, origin = one_column(cells, role, self.inputs.decimal)
        if len(cells) != self.inputs.n_rows:
            raise InputError(f"{role} must have one value for each of the {self.inputs.n_rows:,} rows of X.")
        return self._lined_up(read(raw, origin, self.rows))
