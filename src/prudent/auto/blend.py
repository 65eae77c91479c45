"""Combining candidates: each one's fold models are averaged, and those averages get a weight each.

Numbers are blended as they are. Probabilities are blended as logarithms, so weights that sum to more
or less than 1 make them surer or less sure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from scipy import special

from prudent.core.arrays import Floats, Ints


class Member(Protocol):
    def predict_rows(self, values: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Blend:
    """Members come in consecutive bags of these `sizes`. Numbers are blended as distances from `centre`."""

    sizes: Ints
    weights: Floats
    centre: float = 0.0
    intercept: float = 0.0

    def predict(self, members: Sequence[Member], values: Floats, n_training_rows: int) -> Floats:
        bags = (members[start:stop] for start, stop in pairwise([0, *self.sizes.cumsum().tolist()]))
        return self.combine([predict_bagged(bag, values, n_training_rows) for bag in bags])

    def combine(self, predictions: Sequence[Floats]) -> Floats:
        """From each bag's predictions."""
        pairs = zip(self.weights.tolist(), predictions, strict=True)
        if predictions[0].shape[1] == 1:
            return np.asarray(sum(weight * (each - self.centre) for weight, each in pairs) + self.intercept)
        return np.asarray(special.softmax(sum(weight * np.log(each) for weight, each in pairs), axis=1))

    def fits(self, n_members: int) -> bool:
        return bool(
            self.sizes.ndim == 1
            and self.sizes.shape == self.weights.shape
            and ((self.sizes > 0) & (self.sizes <= n_members)).all()
            and self.sizes.sum() == n_members
            and ((self.weights >= 0) & (self.weights < 1e6)).all()
            and np.isfinite([self.centre, self.intercept]).all()
        )


def predict_bagged(members: Sequence[Member], values: Floats, n_training_rows: int) -> Floats:
    """The members' mean prediction. Between them, the fold models have learned from every row."""
    mean = members[0].predict_rows(values) / len(members)
    for member in members[1:]:
        mean += member.predict_rows(values) / len(members)
    return softened(mean, n_training_rows)


def softened(predictions: Floats, n_training_rows: int) -> Floats:
    """Probabilities as if one more row had been seen, shared among the classes. Numbers stay as they are.

    A tree calls a class impossible if its leaf has none of it, which no finite table can show.
    """
    n_outputs = predictions.shape[1]
    if n_outputs == 1:
        return predictions
    return np.asarray((predictions * n_training_rows + 1 / n_outputs) / (n_training_rows + 1))
