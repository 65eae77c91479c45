"""Predictions for rows that the models behind them never saw. Estimates and explanations rest on these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prudent.auto.evidence.pace import Predict
from prudent.auto.search.outcome import Outcome
from prudent.core.arrays import Floats, Ints
from prudent.learners.training import Training
from prudent.stats.estimates import Truth

_SCREENED_CELLS, _SCREENED_SHARE = 2**16, 1 / 16  # The more of the two.
_FEWEST_SCREENED, _MOST_SCREENED = 200, 2_000


class FoldView(NamedTuple):
    """One fold's models. They learned from these training rows, and are scored at these places."""

    learned: Ints
    scored: Ints
    predict: Predict


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A "place" is a position in `truth` and `predictions`; `rows` has the training row at each place."""

    training: Training
    rows: Ints
    truth: Truth
    predictions: Floats
    views: Sequence[FoldView]

    @classmethod
    def of(cls, outcome: Outcome) -> "HeldOut":
        training, rows = outcome.folds.training, outcome.folds.scored_rows
        places = np.full(len(training.target), -1)
        places[rows] = np.arange(len(rows))
        views = [FoldView(view.learned, places[view.held_out], view.predict) for view in outcome.views]
        return cls(training, rows, outcome.truth, outcome.predictions, [v for v in views if len(v.scored)])

    def values_of(self, places: Ints) -> Floats:
        return np.ascontiguousarray(self.training.values[self.rows[places]])

    def any_values(self, n_rows: int, rng: np.random.Generator) -> Floats:
        return self.values_of(rng.integers(len(self.rows), size=n_rows))

    def narrowed(self, rows: Ints, features: Sequence[int]) -> Training:
        """Some features of some training rows."""
        whole, indices = self.training, list(features)
        values = np.ascontiguousarray(whole.values[rows[:, None], indices])
        weights = None if whole.weights is None else whole.weights[rows]
        return Training(values, whole.n_levels[indices], whole.target[rows], whole.n_classes, weights)

    def leading(self, n_features: int) -> list[int]:
        return [*np.argsort(-self.relevance, kind="stable")[:n_features].tolist()]

    @cached_property
    def relevance(self) -> Floats:
        """A guess at what matters: how the predictions go with each feature, its square and its blanks."""
        wanted = max(_SCREENED_CELLS / len(self.training.n_levels), _SCREENED_SHARE * len(self.rows))
        n_rows = int(np.clip(wanted, _FEWEST_SCREENED, _MOST_SCREENED))
        places = np.random.default_rng(0).choice(len(self.rows), min(n_rows, len(self.rows)), replace=False)
        values, outputs = self.values_of(places), _standardized(self.predictions[places])
        is_blank = np.isnan(values)
        means = np.where(is_blank, 0, values).sum(axis=0) / np.maximum(len(places) - is_blank.sum(axis=0), 1)
        linear = _standardized(np.where(is_blank, means, values))
        forms = [
            linear,
            _standardized(linear**2),
            *([_standardized(is_blank * 1.0)] if is_blank.any() else []),
        ]
        return np.asarray(sum(np.square(outputs.T @ form).sum(axis=0) for form in forms))


def _standardized(columns: Floats) -> Floats:
    """Centred and of length 1, or 0 if constant."""
    centred = columns - columns.mean(axis=0)
    centred /= np.abs(centred).max(axis=0) + 1e-300
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred)) + 1e-300
    return np.asarray(centred)
