"""The table of a search, cut into the folds that all candidates share."""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from prudent.auto.search.adapted import Adapter, Form
from prudent.auto.search.blend import Centres
from prudent.core.arrays import Floats, Ints
from prudent.learners.training import Training
from prudent.stats.folds import deal_folds, forward_folds

_CACHED_CELLS = 60_000_000  # Each also has bins, and may have a scaled copy.


class Fold(NamedTuple):
    """Row positions. The last fold in time learns from every row, and holds none out."""

    learned: Ints
    held_out: Ints
    seed: int

    def sample(self, max_rows: int | None) -> Ints:
        if max_rows is None or max_rows >= len(self.learned):
            return self.learned
        return np.sort(np.random.default_rng(self.seed).choice(self.learned, max_rows, replace=False))


class Lesson(NamedTuple):
    """Which rows a fit learns from, and in what form. With `max_rows`, a sample of the fold."""

    repeat: int
    fold: int
    forms: tuple[Form, ...] = ()
    max_rows: int | None = None


@dataclass(eq=False)
class Folds:
    """Each repeat deals the rows anew. With `times`, folds run forward, and a repeat changes only seeds.

    Attributes:
        groups: Rows of one group share a fold.
    """

    training: Training
    groups: Ints
    times: Floats | None
    n_folds: int
    seed: int
    _dealt: dict[int, list[Fold]] = field(default_factory=dict, init=False)
    _prepared: dict[Lesson, tuple[Adapter, Training]] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Folds, (self.training, self.groups, self.times, self.n_folds, self.seed)

    def of(self, repeat: int) -> list[Fold]:
        with self._lock:
            if repeat not in self._dealt:
                rng = np.random.default_rng([self.seed, repeat])
                splits = self._dealt_splits(rng) if self.times is None else self._forward_splits(self.times)
                self._dealt[repeat] = [Fold(*split, int(rng.integers(2**31))) for split in splits]
            return self._dealt[repeat]

    @cached_property
    def scored_rows(self) -> Ints:
        return np.sort(self._held_out(0), kind="stable")

    @cached_property
    def scored_in(self) -> Ints:
        """For each of the `scored_rows`, the fold of the first repeat that holds it out."""
        sizes = [len(fold.held_out) for fold in self.of(0)]
        return np.arange(len(sizes)).repeat(sizes)[self.order_of_held_out(0)]

    @cached_property
    def centres(self) -> Centres:
        target, weights = self.training.target, self.training.relative_weights()
        if self.training.n_classes:
            return Centres(0.0, np.zeros(len(self.scored_rows)))
        by_fold = np.array(
            [np.average(target[fold.learned], weights=weights[fold.learned]) for fold in self.of(0)]
        )
        return Centres(float(np.average(target, weights=weights)), by_fold[self.scored_in])

    def order_of_held_out(self, repeat: int) -> Ints:
        """What puts the folds' held-out rows, joined end to end, in the order of `scored_rows`."""
        return np.argsort(self._held_out(repeat), kind="stable")

    def prepared(self, lesson: Lesson) -> tuple[Adapter, Training]:
        """The lesson's rows. Candidates that get the same object share its bins and scaled columns."""
        with self._lock:
            found = self._prepared.pop(lesson, None)
        found = found or self._prepare(lesson)
        if self.n_folds * found[1].values.size > _CACHED_CELLS:
            return found  # The other folds would push it out before it was wanted again.
        with self._lock:
            self._prepared[lesson] = found
            while sum(training.values.size for _, training in self._prepared.values()) > _CACHED_CELLS:
                del self._prepared[next(iter(self._prepared))]  # The one unused for longest.
        return found

    def _held_out(self, repeat: int) -> Ints:
        return np.concatenate([fold.held_out for fold in self.of(repeat)])

    def _prepare(self, lesson: Lesson) -> tuple[Adapter, Training]:
        fold = self.of(lesson.repeat)[lesson.fold]
        rows = fold.sample(lesson.max_rows)
        return Adapter.learn(lesson.forms, self.training.take(rows), self.groups[rows], fold.seed)

    def _dealt_splits(self, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
        training, n_folds = self.training, min(self.n_folds, int(self.groups.max()) + 1)
        strata = training.target if training.n_classes else np.zeros(len(training.target), np.int8)
        # With more folds than any class has rows, holding a row out leaves its class outnumbered.
        n_folds = min(n_folds, max(2, int(np.bincount(strata).max())))
        dealt = deal_folds(self.groups, strata, n_folds, rng)
        return [(np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)) for fold in range(n_folds)]

    def _forward_splits(self, times: Floats) -> list[tuple[Ints, Ints]]:
        """If rows have groups too, a group's earlier rows are known when its later ones are predicted."""
        splits = forward_folds(times, self.n_folds)
        if len(splits) == 1:  # A fold's stage is chosen on other folds' rows, so there must be some.
            [(earlier, later)] = splits
            halves = np.unique(self.groups[later], return_inverse=True)[1] % 2
            splits = [(earlier, later[halves == half]) for half in np.unique(halves)]
        return [*splits, (np.arange(len(times)), np.arange(0))]
