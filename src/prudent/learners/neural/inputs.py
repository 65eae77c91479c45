"""How each feature is scaled, and which input units it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.learners.neural.layout import (
    FREQUENCY,
    N_MIXES,
    N_WAVES,
    NUMBER,
    ONE_HOT,
    PER_WAVE,
    PHASE,
    SCALED,
    SHARES,
    TABLE,
    WAVES,
    lay_out_features,
)
from prudent.tables.features import Feature

_SAMPLE = 1024
_SPREAD_QUANTILE = 0.6  # Of the distances from the median. A normal column ends with a deviation near 1.
_LIMIT = 4.0  # A scaled number approaches this size and never reaches it.
_TABLE_WIDTH = 8
# In turns per unit of a scaled number. The more rows there are, the finer the detail that they can show.
_SLOWEST_WAVE, _FASTEST_WAVE, _ROWS_PER_TURN = 0.05, (2, 30), 1000


@dataclass(frozen=True, eq=False)
class Inputs:
    """For each feature: `(value - centre) * factor` is what the net is given.

    Attributes:
        kinds: How it becomes units, as in layout.py.
        has_flag: Whether training had blanks in it. Then one more unit is 1 for a blank.
        is_clipped: Whether numbers are drawn smoothly into the range ±4.
    """

    n_levels: Ints
    kinds: Ints
    has_flag: Array
    centres: Floats
    factors: Floats
    is_clipped: bool

    @classmethod
    def learn(cls, values: Floats, n_levels: Ints, scale: bool, embeddings: bool) -> "Inputs":
        is_number = n_levels == 0
        medians, spreads, has_many_values = _robust_summary(values)
        centres, factors = np.where(is_number, medians * scale, -1.0), np.ones(len(n_levels))
        if scale:
            factors[is_number] = 1 / np.where(spreads > 1e-300, spreads, np.inf)[is_number]
        kinds = np.where(is_number, NUMBER, ONE_HOT)
        if embeddings:
            kinds = np.where(is_number, np.where(has_many_values, WAVES, SCALED), TABLE)
        has_blanks = np.asarray(np.isnan(values).any(axis=0))
        return cls(n_levels.copy(), kinds, has_blanks, centres, factors, bool(scale))

    @property
    def softness(self) -> float:
        return self.is_clipped / _LIMIT**2

    @cached_property
    def features(self) -> Array:
        by_kind: list[Any] = [1, self.n_levels, 1, 1 + N_MIXES, np.minimum(self.n_levels, _TABLE_WIDTH)]
        return lay_out_features(self.kinds, self.n_levels, np.choose(self.kinds, by_kind), self.has_flag)

    def first_weights(self, n_rows: int, random: np.random.Generator) -> list[Floats]:
        """Each feature's embedding before training. A category of few levels starts as one-hot."""
        frequencies = np.geomspace(_SLOWEST_WAVE, np.clip(n_rows / _ROWS_PER_TURN, *_FASTEST_WAVE), N_WAVES)
        return [
            _first_weights(kind, n_levels, frequencies, random)
            for kind, n_levels in zip(self.kinds.tolist(), self.n_levels.tolist(), strict=True)
            if kind not in (NUMBER, ONE_HOT)
        ]

    def names(self, features: Sequence[Feature]) -> list[str]:
        """For each unit, a name such as "age", "age, wave 1", "city = Oslo" or "city is blank"."""
        names = []
        for feature, own in zip(features, self.features, strict=True):
            units = range(own["n_units"])
            if not own["n_levels"]:
                names += [f"{feature.name}, wave {unit}" if unit else feature.name for unit in units]
            elif own["kind"] == ONE_HOT:
                names += [f"{feature.name} = {feature.show(unit)}" for unit in units]
            else:
                names += [f"{feature.name}, embedding {unit + 1}" for unit in units]
            names += [f"{feature.name} is blank"] * own["has_flag"]
        return names

    def fits(self, n_levels: Ints) -> bool:
        """Whether kernels can safely read such features."""
        arrays = self.n_levels, self.kinds, self.has_flag, self.centres, self.factors
        return bool(
            all(array.shape == n_levels.shape and array.flags.c_contiguous for array in arrays)
            and np.array_equal(self.n_levels, n_levels)
            and self.has_flag.dtype == bool
            and np.isin(self.kinds[n_levels == 0], [NUMBER, SCALED, WAVES]).all()
            and np.isin(self.kinds[n_levels > 0], [ONE_HOT, TABLE]).all()
            and np.isfinite([self.centres, self.factors]).all()
            and ((self.centres == -1) & (self.factors == 1))[n_levels > 0].all()
        )


def _robust_summary(values: Floats) -> tuple[Floats, Floats, Array]:
    """Each column's median, typical distance from it, and whether it has more than two values.

    Cells that equal the median are left out of the distances, or a column of mostly zeros would have none.
    """
    sample = values
    if len(values) > _SAMPLE:
        sample = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]
    medians, spreads, has_many_values = _summary(sample)
    if sample is not values and len(missed := np.flatnonzero(spreads == 0)):
        medians[missed], spreads[missed], has_many_values[missed] = _summary(values[:, missed])
    return medians, spreads, has_many_values


def _summary(values: Floats) -> tuple[Floats, Floats, Array]:
    ordered, columns = np.array(values.T, order="C"), np.arange(values.shape[1])
    ordered.sort()  # Blanks come last.
    n_known = (~np.isnan(ordered)).sum(axis=1)
    medians = np.nan_to_num(ordered[columns, n_known // 2])
    distances = np.fmax(np.abs(ordered - medians[:, None]), 0)
    distances.sort()
    n_beyond = (np.count_nonzero(distances, axis=1) * (1 - _SPREAD_QUANTILE)).astype(np.int64)
    return medians, distances[columns, -1 - n_beyond], (np.diff(ordered) > 0).sum(axis=1) > 1


def _first_weights(kind: int, n_levels: int, frequencies: Floats, random: np.random.Generator) -> Floats:
    if kind == SCALED:
        return np.ones(1)
    if kind == TABLE:
        # A level that training never meets keeps its zeros, which is how a blank looks.
        return np.eye(n_levels).ravel() if n_levels <= _TABLE_WIDTH else np.zeros(n_levels * _TABLE_WIDTH)
    waves = np.empty((N_WAVES, PER_WAVE))
    waves[:, FREQUENCY] = frequencies * random.uniform(0.8, 1.25, N_WAVES)
    waves[:, PHASE] = random.random(N_WAVES)
    waves[:, SHARES:] = random.uniform(-1, 1, (N_WAVES, N_MIXES)) / N_WAVES**0.5
    waves[:, SHARES:] /= 1 + 2 * waves[:, [FREQUENCY]]  # Fast waves start faint, and grow if they help.
    return np.append(1.0, waves)
