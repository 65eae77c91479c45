"""Conformal prediction: how far a new row's miss may be, judged by the misses on held-out rows.

If a new row is like the n held out, its miss is as likely to take any of the n + 1 ranks among
theirs. So the miss of rank ceil(coverage * (n + 1)) is not exceeded with that chance. When there is
no such rank, no finite answer is honest.
"""

import math
from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError

# Even steps, and then ever finer ones, since high coverages are the ones asked for.
_SHARES_KEPT = np.concatenate([np.linspace(0, 1, 501), 1 - np.geomspace(0.1, 1e-7, 300)])
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Misses:
    """At most 801 points of the misses' distribution: `shares[i]` of the weight is at most `sizes[i]`."""

    sizes: Floats
    shares: Floats
    n_cases: float

    @classmethod
    def learn(cls, misses: Floats, weights: Floats, n_cases: float) -> "Misses":
        """`n_cases` is how many independent rows of equal weight the misses are worth."""
        order = np.argsort(misses)
        shares = np.cumsum(weights[order])
        shares /= shares[-1]
        kept = np.unique(shares[:-1].searchsorted(_SHARES_KEPT))
        kept[-1] = len(order) - 1
        return cls(misses[order[kept]], shares[kept], n_cases)

    def limit(self, coverage: float) -> float:
        """The size that a new miss stays within, with at least this chance."""
        place = self.shares.searchsorted(coverage * (1 + 1 / self.n_cases) - _ROUNDING)
        return float(self.sizes[place]) if place < len(self.sizes) and coverage < 1 else math.inf

    def validate(self) -> None:
        if not (self.sizes.ndim == 1 and self.sizes.shape == self.shares.shape and self.n_cases > 0):
            raise InputError("The model's prediction intervals are damaged.")
