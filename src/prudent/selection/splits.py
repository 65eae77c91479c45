"""Splitting rows into those to learn from and those to score."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError
from prudent.learners.parameters import Rule, real, whole
from prudent.selection.dataset import Dataset
from prudent.stats.folds import deal_folds, forward_folds

SHARE = real(above=0, below=1)
COUNT = whole(at_least=2)
FOLDS = (
    COUNT
    | Rule(SHARE.accepts, "a share of the rows to hold out")
    | Rule(
        lambda folds: not isinstance(folds, str) and (hasattr(folds, "split") or isinstance(folds, Iterable)),
        "a scikit-learn splitter, or pairs of training and held-out rows",
    )
)


class Split(NamedTuple):
    """Positions among the rows that the user gave."""

    training: Ints
    held_out: Ints


class Splitter:
    """Makes splits of some of a dataset's rows. Only the user's own splits may part a group or copies."""

    def __init__(self, data: Dataset, stratify: bool, rng: np.random.Generator) -> None:
        self._data, self._rng = data, rng
        self._strata = data.target if data.n_classes and stratify else np.zeros(len(data.target))

    def split(self, rows: Ints, folds: Any) -> list[Split]:
        if len(rows) < 2:
            raise InputError("One row is too few: with 1 sample, nothing is left to test a model on.")
        if not (COUNT.accepts(folds) or SHARE.accepts(folds)):
            splits = self._own(rows, folds)
        elif self._data.times is not None:
            splits = self._forward(rows, folds, self._data.times[rows])
        else:
            splits = self.at_random(rows, folds)
        if not (splits := [split for split in splits if len(split.training) and len(split.held_out)]):
            raise InputError(
                "No fold has both rows to learn from and rows to score. "
                "There must be at least two groups, or two times with a new group at the later one."
            )
        return splits

    def at_random(self, rows: Ints, folds: float) -> list[Split]:
        """A number of folds, or one split that holds out a share of the groups."""
        groups = np.unique(self._data.groups[rows], return_inverse=True)[1]
        n_groups = int(groups.max()) + 1
        places = deal_folds(groups, self._strata[rows], n_groups, self._rng)  # In a deck sorted by stratum.
        if COUNT.accepts(folds):
            masks = [places % folds == fold for fold in range(min(int(folds), n_groups))]
        else:
            n_held = min(max(1, round(folds * n_groups)), n_groups - 1)
            masks = [np.isin(places, ((np.arange(n_held) + 0.5) * n_groups / max(1, n_held)).astype(int))]
        return [Split(rows[~is_held], rows[is_held]) for is_held in masks]

    def in_order_of_use(self, rows: Ints) -> Ints:
        """The rows, so that the first few are a fair smaller table: the latest, or stratified groups."""
        if self._data.times is not None:
            return rows[np.argsort(-self._data.times[rows], kind="stable")]
        _, first_rows, groups = np.unique(self._data.groups[rows], return_index=True, return_inverse=True)
        strata, turns = self._strata[rows[first_rows]], np.empty(len(first_rows))
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            turns[members] = self._rng.permutation(len(members)) / len(members)
        return rows[np.lexsort((groups, turns[groups]))]

    def _forward(self, rows: Ints, folds: float, times: Array) -> list[Split]:
        """A later row is not scored if its group or a copy of it was learned from."""
        if COUNT.accepts(folds):
            pairs = forward_folds(times, min(int(folds), len(rows)))
        else:
            is_late = times >= np.sort(times)[-max(1, round(folds * len(rows)))]
            is_late = times > times.min() if is_late.all() else is_late
            pairs = [(np.flatnonzero(~is_late), np.flatnonzero(is_late))]
        groups = self._data.groups[rows]
        return [
            Split(rows[early], rows[late[~np.isin(groups[late], groups[early])]]) for early, late in pairs
        ]

    def _own(self, rows: Ints, folds: Any) -> list[Split]:
        data = self._data
        if hasattr(folds, "split"):
            groups = {} if data.given_groups is None else {"groups": data.given_groups[rows]}
            try:
                pairs = list(folds.split(np.zeros((len(rows), 1)), data.target[rows], **groups))
            except ValueError as error:
                raise InputError(f"{type(folds).__name__} can't split these rows: {error}") from error
            splits = [Split(rows[training], rows[held_out]) for training, held_out in pairs]
        else:
            takes_part = _mask(rows, data)
            splits = [_checked(pair, takes_part) for pair in folds]
        for number, split in enumerate(splits, 1):
            _require_apart(data, split, number)
        return splits


def _mask(rows: Ints, data: Dataset) -> Array:
    mask = np.zeros(data.inputs.n_rows, bool)
    mask[rows] = True
    return mask


def _checked(pair: Any, takes_part: Array) -> Split:
    """The user's pair, without the rows that take no part."""
    n_rows = len(takes_part)
    try:
        training, held_out = (np.arange(n_rows)[np.asarray(part)] for part in pair)
    except (IndexError, TypeError, ValueError):
        raise InputError(
            f"Each of folds must be a pair: the positions, below {n_rows:,}, of training and held-out rows."
        ) from None
    return Split(training[takes_part[training]], held_out[takes_part[held_out]])


def _require_apart(data: Dataset, split: Split, number: int) -> None:
    (training, held_out), groups, times = split, data.given_groups, data.times
    if _mask(training, data)[held_out].any():
        raise InputError(f"Fold {number} scores rows that it learns from. Keep the two apart.")
    if groups is not None and np.isin(groups[held_out], groups[training]).any():
        raise InputError(f"Fold {number} parts a group. Give folds as a number, or leave group out.")
    if times is not None and times[training].max(initial=-np.inf) > times[held_out].min(initial=np.inf):
        raise InputError(f"Fold {number} learns from later rows. Give folds as a number, or leave time out.")
