"""Noticing that rows given for a test were among the training rows, without keeping those."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from prudent.core.arrays import Array, Floats, Ints
from prudent.stats.copies import mix_into

_SIZE = 256
_CELLS = 2**20
_FEWEST_FEATURES, _MOST_FEATURES = 3, 64
_DROPPED_BITS = np.uint64(24)  # So that a mark can't be turned back into cells.
_FALSE_ALARMS = 1e-4


@dataclass(frozen=True, eq=False)
class Sketch:
    """Hashes of up to 256 training rows that had no twin.

    Attributes:
        chance: That a new row has one of the `marks`. As Good and Turing showed, a new row repeats a
            row seen once about as often as a training row has exactly one twin.
    """

    features: Ints
    marks: Ints
    chance: float

    @classmethod
    def learn(cls, values: Floats, target: Array) -> "Sketch":
        """A long table is hashed by its most varied features alone."""
        sample = np.sort(values[:: 1 + len(values) // 100], axis=0)
        variety = np.count_nonzero(sample[1:] > sample[:-1], axis=0)
        n_features = min(max(_CELLS // len(values), _FEWEST_FEATURES), _MOST_FEATURES)
        features = np.argsort(-variety, kind="stable")[:n_features].astype(np.int64)
        marks, counts = np.unique(_marks(values, features, target), return_counts=True)
        single, n_pairs = marks[counts == 1], np.count_nonzero(counts == 2)
        most_pairs = (math.sqrt(n_pairs) + 1) ** 2
        kept = single[:_SIZE].copy()
        return cls(features, kept, 2 * most_pairs / len(values) * len(kept) / max(len(single), 1))

    def overlaps(self, values: Floats, target: Array) -> bool:
        """Whether more of these rows were trained on than chance explains."""
        n_found = np.count_nonzero(np.isin(self.marks, _marks(values, self.features, target)))
        return bool(n_found and special.pdtrc(n_found - 1, self.chance * len(values)) < _FALSE_ALARMS)

    def fits(self, n_features: int) -> bool:
        return self.features.ndim == 1 and bool(((self.features >= 0) & (self.features < n_features)).all())


def _marks(values: Floats, features: Ints, target: Array) -> Ints:
    prints = np.zeros(len(values), np.uint64)
    for column in (*(values[:, feature] for feature in features), target.astype(np.float64)):
        mix_into(prints, column)
    return (prints >> _DROPPED_BITS).astype(np.int64)
