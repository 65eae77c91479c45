"""What the audit's checks share: a sample that the budget allows, and quick models to try on it."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.learners.base import Learner
from prudent.learners.training import Training
from prudent.learners.trees.forest import ForestClassifier, ForestRegressor
from prudent.stats import losses
from prudent.stats.folds import deal_folds
from prudent.tables.distinct import number_keys
from prudent.tables.features import Feature

N_FOLDS = 3
_FEWEST_ROWS, _MOST_ROWS = 300, 10_000
_CELLS_PER_SECOND = 16_000
_MOST_FEATURES_PER_SPLIT = 24

Split: TypeAlias = tuple[Ints, Ints]


@dataclass(frozen=True)
class Bench:
    """The rows under audit. Sizes follow from the `budget` and never from the clock, so results repeat.

    Attributes:
        groups: Rows of one group share a fold.
    """

    training: Training
    features: Sequence[Feature]
    groups: Ints
    budget: float
    rng: np.random.Generator
    deadline: Deadline

    @property
    def n_rows(self) -> int:
        return len(self.training.target)

    @property
    def sample_size(self) -> int:
        affordable = _CELLS_PER_SECOND * self.budget / (5 + self.training.values.shape[1])
        return int(min(self.n_rows, _MOST_ROWS, max(_FEWEST_ROWS, affordable)))

    @property
    def metric(self) -> str:
        return "error" if self.training.n_classes else "rmse"

    def some_rows(self, size: int) -> Ints:
        """In random order."""
        return self.rng.choice(self.n_rows, min(size, self.n_rows), replace=False)

    def take(self, rows: Ints) -> "Bench":
        return dataclasses.replace(
            self, training=self.training.take(rows), groups=codes_of(self.groups[rows])
        )

    def with_features(self, kept: list[int]) -> "Bench":
        values, n_levels = self.training.values[:, kept], self.training.n_levels[kept]
        narrower = dataclasses.replace(self.training, values=values, n_levels=n_levels)
        return dataclasses.replace(self, training=narrower, features=[self.features[at] for at in kept])

    def without(self, columns: Collection[str]) -> "Bench":
        return self.with_features([at for at, one in enumerate(self.features) if one.column not in columns])

    def affordable(self) -> "Bench":
        """A sample of a very wide table keeps only the features that go best with the target."""
        room = max(_MOST_FEATURES_PER_SPLIT, int(_CELLS_PER_SECOND * self.budget / _FEWEST_ROWS))
        if self.training.values.shape[1] <= room:
            return self
        return self.with_features(sorted(self.roughness().argsort(kind="stable")[:room].tolist()))

    def roughness(self) -> Floats:
        """For each feature, how far apart the targets of neighbours in its order are. Blanks sort last."""
        order = np.ascontiguousarray(self.training.values.T).argsort()
        return np.asarray(gaps(self.training.target[order], self.training.n_classes).mean(axis=1))

    def dealt(self, groups: Ints | None = None) -> list[Split]:
        """Random folds that keep these groups, or its own, together."""
        groups = self.groups if groups is None else groups
        strata = self.training.target if self.training.n_classes else np.zeros(self.n_rows)
        folds = deal_folds(groups, strata, N_FOLDS, self.rng)
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]

    def predict(self, splits: Sequence[Split], model: Learner | None = None) -> Floats:
        """Each held-out row's prediction, by `model` or else a small forest. Other rows get NaN."""
        predicted = np.full((self.n_rows, max(1, self.training.n_classes)), np.nan)
        for learned, held_out in splits:
            self.deadline.check()
            fitted = (model or self._forest()).fit_rows(self.training.take(learned), self.deadline)
            predicted[held_out] = fitted.predict_rows(self.training.values[held_out])
        return predicted

    def guess(self) -> Floats:
        """The best prediction that ignores the columns, for each row."""
        target, weights = self.training.target, self.training.relative_weights()
        n_classes = self.training.n_classes
        totals = np.bincount(target, weights, n_classes) if n_classes else np.array([target @ weights])
        return np.tile(totals / weights.sum(), (self.n_rows, 1))

    def losses(self, predicted: Floats) -> Floats:
        """Mistakes, or squared errors."""
        loss = losses.mistakes if self.training.n_classes else losses.squared_error
        return loss(predicted, self.training.target)

    def mean(self, per_row: Floats) -> float:
        return float(np.average(per_row, weights=self.training.relative_weights()))

    def score(self, predicted: Floats) -> float:
        """The `metric`."""
        mean = self.mean(self.losses(predicted))
        return mean if self.training.n_classes else math.sqrt(mean)

    def _forest(self) -> Learner:
        forest = ForestClassifier if self.training.n_classes else ForestRegressor
        return forest(
            n_estimators=8 if self.budget < 40 else 16,
            max_features=min(_MOST_FEATURES_PER_SPLIT, -(-self.training.values.shape[1] // 2)),
            min_samples_leaf=2,
            max_bins=None,
            random_state=int(self.rng.integers(2**31)),
            n_jobs=1,
        )


def codes_of(cells: Array) -> Ints:
    """Equal cells get one code, from 0 without gaps. Each blank gets its own."""
    filled = np.flatnonzero(cells == cells)
    codes = np.empty(len(cells), np.int64)
    codes[filled], first_rows = number_keys((cells[filled] + 0.0).view(np.uint64))
    codes[cells != cells] = len(first_rows) + np.arange(len(cells) - len(filled))
    return codes


def gaps(target: Array, n_classes: int) -> Floats:
    """How far each target is from the one before it, along the last axis."""
    steps = np.diff(target)
    return np.asarray(steps != 0 if n_classes else np.abs(steps), np.float64)
