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
_SPARE_BITS = 5  # There are 32 to 64 marks for each training row.
_FALSE_ALARMS = 1e-4


@dataclass(frozen=True, eq=False)
class Sketch:
    """Hashes of up to 256 training rows that had no twin.

    A long hash would give its row away to anyone who tried all plausible rows. These are so short that
    many of those have each, and only a count of matches means anything.

    Attributes:
        chance: That a new row has one of the `marks`. As Good and Turing showed, a new row repeats a
            row seen once about as often as a training row has exactly one twin.
    """

    features: Ints
    marks: Ints
    chance: float
    n_bits: int = 40

    @classmethod
    def learn(cls, values: Floats, target: Array) -> "Sketch":
        """A long table is hashed by its most varied features alone."""
        sample = np.sort(values[:: 1 + len(values) // 100], axis=0)
        variety = np.count_nonzero(sample[1:] > sample[:-1], axis=0)
        n_features = min(max(_CELLS // len(values), _FEWEST_FEATURES), _MOST_FEATURES)
        features = np.argsort(-variety, kind="stable")[:n_features].astype(np.int64)
        n_bits = len(values).bit_length() + _SPARE_BITS
        marks, counts = np.unique(_marks(values, features, target, n_bits), return_counts=True)
        single, n_pairs = marks[counts == 1], np.count_nonzero(counts == 2)
        most_pairs = (math.sqrt(n_pairs) + 1) ** 2
        kept = single[:_SIZE].copy()
        return cls(features, kept, 2 * most_pairs / len(values) * len(kept) / max(len(single), 1), n_bits)

    def overlaps(self, values: Floats, target: Array) -> bool:
        """Whether more of these rows were trained on than chance explains."""
        n_found = np.count_nonzero(np.isin(self.marks, _marks(values, self.features, target, self.n_bits)))
        return bool(n_found and special.pdtrc(n_found - 1, self.chance * len(values)) < _FALSE_ALARMS)

    def fits(self, n_features: int) -> bool:
        are_known = self.features.ndim == 1 and ((self.features >= 0) & (self.features < n_features)).all()
        return bool(are_known and 0 < self.n_bits < 64)


def _marks(values: Floats, features: Ints, target: Array, n_bits: int) -> Ints:
    prints = np.zeros(len(values), np.uint64)
    for column in (*(values[:, feature] for feature in features), target.astype(np.float64)):
        mix_into(prints, column)
    return (prints >> np.uint64(64 - n_bits)).astype(np.int64)
