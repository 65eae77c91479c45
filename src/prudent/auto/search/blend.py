"""Combining fold models, which between them have learned from every row, by a weight for each.

Numbers are blended as they are. Probabilities are blended as logarithms, so weights that sum to more
or less than 1 make them surer or less sure.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from prudent.core.arrays import Floats
from prudent.core.threads import map_in_threads, one_blas_thread, spans

_ROWS_FOR_THREADS, _ROWS_AT_ONCE = 100, 8_192


class Member(Protocol):
    def predict_rows(self, values: Floats) -> Floats: ...


class Centres(NamedTuple):
    """Weights that sum to less than 1 pull numbers towards the mean target. For classes these are 0.

    Attributes:
        overall: The mean of all rows, for the final model.
        by_row: For each scored row, that of the rows that its fold learned from. The mean of the scored
            rows would tell a group its own level, and the past that of the future.
    """

    overall: float
    by_row: Floats


@dataclass(frozen=True, eq=False)
class Blend:
    """Numbers are blended as distances from `centre`."""

    weights: Floats
    centre: float = 0.0

    def predict(
        self, members: Sequence[Member], values: Floats, n_training_rows: int, n_threads: int = 1
    ) -> Floats:
        """Threads share out the members, so that each one's trees or weights stay in one core's cache."""

        def blended(rows: Floats, n_threads: int) -> Floats:
            by_member = map_in_threads(lambda member: member.predict_rows(rows), members, n_threads)
            return self.combine(softened(each, n_training_rows) for each in by_member)

        if len(values) < _ROWS_FOR_THREADS:
            return blended(values, 1)
        with one_blas_thread():
            blocks = (
                np.ascontiguousarray(values[slice(*span)]) for span in spans(len(values), _ROWS_AT_ONCE)
            )
            return np.concatenate([blended(rows, n_threads) for rows in blocks])

    def combine(self, predictions: Iterable[Floats]) -> Floats:
        total: Floats = np.zeros((1, 1))
        for weight, each in zip(self.weights.tolist(), predictions, strict=True):
            total = total + weight * (each - self.centre if each.shape[1] == 1 else np.log(each))
        return total + self.centre if total.shape[1] == 1 else special.softmax(total, axis=1)

    def fits(self, n_members: int) -> bool:
        are_weights = self.weights.shape == (n_members,) and ((self.weights >= 0) & (self.weights < 10)).all()
        return bool(are_weights and np.isfinite(self.centre))


def softened(predictions: Floats, n_training_rows: int, unseen_rows: float = 0.25) -> Floats:
    """Probabilities as if `unseen_rows` more had been seen, shared among the classes. Numbers are unchanged.

    A tree calls a class impossible if its leaf has none of it, which no finite table can show.
    """
    n_outputs = predictions.shape[1]
    if n_outputs == 1:
        return predictions
    share = unseen_rows / (n_training_rows + unseen_rows)
    return np.asarray(predictions * (1 - share) + share / n_outputs)
