"""Predictions for rows with a blank where training never had one.

A learner can't know what such a blank means, so the row is completed several times, with values
that are plausible given its other cells, and the predictions are averaged.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.threads import spans
from prudent.tables.mixture import N_DRAWS, Mixture
from prudent.tables.mixture_fit import common_patterns, fit_mixture

_BATCH_CELLS = 2**20  # Completed cells in memory at once.
_SAMPLE_CELLS = 2**19
_COUNTED_CELLS, _MOST_COUNTED = 2**15, 8192  # A narrow table may only need its patterns counted.
_FEWEST_SAMPLED, _MOST_SAMPLED = 256, 1024


@dataclass(frozen=True, eq=False)
class Blanks:
    """Completes the features that are `fillable`. Blanks in the others are left to the learner."""

    fillable: Array
    mixture: Mixture

    @classmethod
    def learn(
        cls, values: Floats, n_levels: Ints, has_blanks: Array, weights: Floats | None = None
    ) -> "Blanks":
        """Only set some rows aside. Few models meet such a blank, so `mixture` waits until it is read."""
        size = max(
            _sample_size(values.shape[1]), min(_MOST_COUNTED, _COUNTED_CELLS // max(1, values.shape[1]))
        )
        blanks = object.__new__(cls)
        vars(blanks).update(fillable=~has_blanks, _waiting=(_sample(values, weights, size), n_levels))
        return blanks

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for what is missing. Threads that race here fit the same mixture."""
        if name != "mixture":
            raise AttributeError(name)
        if waiting := vars(self).get("_waiting"):
            vars(self).update(mixture=_fit(*waiting), _waiting=None)
        return vars(self)["mixture"]

    def __reduce__(self) -> tuple[type["Blanks"], tuple[Array, Mixture]]:
        """A pickle holds the mixture, and never the rows."""
        return Blanks, (self.fillable, self.mixture)

    def complete(self, values: Floats) -> Floats:
        """Rows by draws by features. A row's draws depend on that row alone, and are the same each time."""
        return self.mixture.draw(values, np.isnan(values) & self.fillable)

    def average(
        self,
        predict: Callable[[Floats], Floats],
        values: Floats,
        observe: Callable[[Ints, Floats], None] = lambda rows, drawn: None,
    ) -> Floats:
        """`predict(values)`, averaged over the completions of each row that needs them.

        `observe` is shown each batch of such rows, and their predictions: rows by draws by outputs.
        """
        incomplete = (np.isnan(values) & self.fillable).any(axis=1)
        if not incomplete.any():
            return predict(values)
        rows = np.flatnonzero(incomplete)
        means = []
        for start, stop in spans(
            len(rows), max(1, _BATCH_CELLS // (N_DRAWS * max(N_DRAWS, values.shape[1])))
        ):
            completions = self.complete(values[rows[start:stop]]).reshape(-1, values.shape[1])
            drawn = predict(completions).reshape(stop - start, N_DRAWS, -1)
            observe(rows[start:stop], drawn)
            means.append(drawn.mean(axis=1))
        outputs = np.empty((len(values), means[0].shape[1]))
        outputs[rows] = np.concatenate(means)
        if len(rows) < len(values):
            outputs[~incomplete] = predict(values[~incomplete])
        return outputs

    def validate(self) -> None:
        self.mixture.validate()
        if self.fillable.dtype != bool or self.fillable.shape != self.mixture.n_levels.shape:
            raise InputError("The model of blank cells does not fit its features.")


def _fit(sample: Floats, n_levels: Ints) -> Mixture:
    if (members := common_patterns(sample)) is not None:
        return fit_mixture(sample, n_levels, members)
    return fit_mixture(_sample(sample, None, _sample_size(len(n_levels))), n_levels)


def _sample_size(n_features: int) -> int:
    return max(_FEWEST_SAMPLED, min(_MOST_SAMPLED, _SAMPLE_CELLS // max(1, n_features)))


def _sample(values: Floats, weights: Floats | None, most: int) -> Floats:
    """A copy of some rows, chosen in proportion to their weights."""
    n_rows, size = len(values), min(len(values), most)
    if weights is not None:
        ends = np.cumsum(weights)
        rows: Ints = ends[:-1].searchsorted(_one_in_each_part(size) * ends[-1])
    else:
        rows = (_one_in_each_part(size) * n_rows).astype(np.int64)
    return values.take(rows, axis=0) if values.flags.c_contiguous else values.T.take(rows, axis=1).T


@functools.lru_cache(maxsize=8)
def _one_in_each_part(n_parts: int) -> Array:
    """A point in each equal part of [0, 1), unevenly, so as not to fall in step with periodic rows."""
    parts = np.arange(n_parts)
    return np.asarray((parts + (0.5 + parts * (5**0.5 - 1) / 2) % 1) / n_parts)
