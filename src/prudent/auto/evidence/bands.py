"""Prediction intervals whose width adapts to the row.

Small boosted trees learn how large the held-out misses run, from the prediction and the leading columns.
Each miss is divided by the size that was expected of it, by trees that did not learn from its row, and
conformal prediction on those ratios says how many such sizes a new row needs.
"""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prudent.auto.evidence.held_out import HeldOut
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import Learner
from prudent.learners.training import Training
from prudent.learners.trees.boosted import BoostedTreesRegressor
from prudent.stats.conformal import Misses
from prudent.stats.estimates import Truth

_MOST_FEATURES = 15
_FEWEST_TO_ADAPT = 60
_SHARE_USED = 0.1
_FEWEST_ROWS, _MOST_ROWS, _MOST_LEARNED = 6_000, 200_000, 5_000
_FLOOR = 0.05  # Of the median miss. It keeps a lucky hit from being a huge negative logarithm.


@dataclass(frozen=True, eq=False)
class Bands:
    """A row's expected miss is exp(`trust` times what `spread` predicts from its `features`).

    Attributes:
        centre: A typical prediction. Variances are taken about it, so that large offsets cost no digits.
    """

    misses: Misses
    centre: float
    features: Ints
    spread: BoostedTreesRegressor | None = None
    trust: float = 0.0

    @classmethod
    def learn(cls, held: HeldOut, rng: np.random.Generator) -> "Bands":
        """The work depends on the table's size and not on the clock, so that a recipe repeats it."""
        n_rows = np.clip(_SHARE_USED * len(held.rows), _FEWEST_ROWS, _MOST_ROWS)
        places, truth = held.truth.thinned(n_rows, rng)
        predicted = held.predictions[places, 0]
        sizes, features = np.abs(truth.target - predicted), np.array(held.leading(_MOST_FEATURES))
        spread, trust = None, 0.0
        if len(sizes) >= _FEWEST_TO_ADAPT and sizes.any() and truth.groups.any():
            rows = held.narrowed(held.rows[places], features.tolist())
            logs = np.log(sizes / np.median(sizes[sizes > 0]) + _FLOOR)
            values, n_levels = np.column_stack([rows.values, predicted]), np.append(rows.n_levels, 0)
            lesson = Training(values, n_levels, logs, 0, rows.weights)
            spread, expected = _cross_fitted(lesson, truth, rng)
            trust = _slope(expected, logs, truth)
            sizes = sizes / np.exp(trust * expected)
        # What makes a group's rows alike for a quantile is their ranks, not a few huge misses.
        n_cases = truth.with_likeness_of(np.sort(sizes).searchsorted(sizes) / len(sizes)).cases()
        return cls(
            Misses.learn(sizes, truth.weights, n_cases), truth.mean(predicted), features, spread, trust
        )

    def around(self, model: Learner, values: Floats, coverage: float) -> Floats:
        """Each row's low and high. Doubt about a blank cell adds to the width, as a variance would."""

        def moments(rows: Floats) -> Floats:
            predicted = model.predict_rows(rows)[:, 0]
            expected = self._expected_miss(rows, predicted)
            return np.column_stack(
                [predicted, predicted - self.centre, (predicted - self.centre) ** 2, expected**2]
            )

        predicted, offset, square, miss_squared = model.blanks_.average(moments, values).T
        from_blanks = special.ndtri((1 + coverage) / 2) * np.sqrt(np.maximum(square - offset**2, 0))
        reach = np.hypot(self.misses.limit(coverage) * np.sqrt(miss_squared), from_blanks)
        return np.column_stack([predicted - reach, predicted + reach])

    def check_fit(self, n_levels: Ints) -> None:
        features = self.features
        is_known = features.ndim == 1 and ((features >= 0) & (features < len(n_levels))).all()
        if not (is_known and 0 <= self.trust <= 2 and math.isfinite(self.centre)):
            raise InputError("The model's prediction intervals are damaged.")
        if self.spread is not None:
            self.spread.check_fit(np.append(n_levels[features], 0), 0)

    def _expected_miss(self, values: Floats, predicted: Floats) -> Floats:
        if self.spread is None:
            return np.ones(len(values))
        rows = np.column_stack([values[:, self.features], predicted])
        return np.exp(self.trust * self.spread.predict_rows(rows)[:, 0])


def _cross_fitted(
    lesson: Training, truth: Truth, rng: np.random.Generator
) -> tuple[BoostedTreesRegressor, Floats]:
    """The trees of one half of the groups, and for each row what those of the other half expect.

    The mean of both halves' trees would do better than the ratios show, and so cover too much.
    """
    halves = (rng.permutation(truth.groups.max() + 1) % 2)[truth.groups]
    lesson = dataclasses.replace(lesson, target=lesson.target - truth.mean(lesson.target))
    expected = np.empty(len(halves))
    for half in (0, 1):
        rows = rng.permutation(np.flatnonzero(halves == half))[:_MOST_LEARNED]
        spread = BoostedTreesRegressor(
            n_estimators=min(5 + math.isqrt(len(rows)) * 2 // 3, 50),
            learning_rate=0.15,
            max_leaf_nodes=4 if len(rows) < 1_000 else 8,
            min_samples_leaf=max(10, len(rows) // 100),
            max_bins=64,
            random_state=0,
            n_jobs=1,
        ).fit_rows(lesson.take(rows), Deadline())
        expected[halves != half] = spread.predict_rows(lesson.values[halves != half])[:, 0]
    return spread, expected


def _slope(expected: Floats, logs: Floats, truth: Truth) -> float:
    """How much of the expected variation shows on other rows. Near 0, all rows get about the same width."""
    centred = expected - truth.mean(expected)
    variance = truth.mean(centred**2)
    return min(max(truth.mean(centred * logs) / variance, 0.0), 1.5) if variance > 1e-12 else 0.0
