"""Which columns of new rows are no longer distributed as they were in training.

A column is named only if its change is both large and beyond chance, counting all the columns tested.
"""

import math

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.findings import Finding
from prudent.tables.features import Feature
from prudent.tables.histograms import BLANK_BIN, N_BINS, Binned
from prudent.tables.profile import Profile, shares_of
from prudent.tables.schema import Schema

_FALSE_ALARMS = 0.01  # The most, for a table that has not drifted.
_LEAST_SHIFT = 0.1  # The share of the rows that must have moved.
_LEAST_OUTSIDE = 0.01


class Drift:
    """Counts of new rows, added to batch by batch."""

    def __init__(self, schema: Schema, profile: Profile) -> None:
        self._schema, self._profile, self._features = schema, profile, schema.whole_features
        self._counts: Ints = np.zeros(profile.shares.shape, np.int64)
        self._outside: Ints = np.zeros(len(self._features), np.int64)
        self._log_tests = math.log(3 * max(1, len(self._features)) / _FALSE_ALARMS)

    def add(self, binned: Binned) -> "Drift":
        self._counts += binned.counts
        self._outside += binned.outside
        return self

    def findings(self) -> list[Finding]:
        """One for each column that has drifted."""
        now, then = shares_of(self._counts), self._profile.shares
        has_left, has_moved = self.has_left_range(), self._has_moved(now, then)
        blank_shift = np.abs(now - then)[:, BLANK_BIN]
        has_blanked = blank_shift > self._least_shift(self._counts.sum(axis=1), self._profile.n_rows, 2)
        findings = []
        for at in np.flatnonzero(has_left | has_moved | has_blanked).tolist():
            feature = self._schema.features[self._features[at]]
            if has_left[at] and (not has_moved[at] or 2 * self._outside[at] > self._n_filled()[at]):
                change = self._about_range(at, feature)
            elif has_moved[at]:
                change = _about_shift(feature, self._profile.edges[at], now[at, :N_BINS], then[at, :N_BINS])
            else:
                blank = "blank" if feature.levels is None else "blank or unseen"
                change = _against(blank, now[at, BLANK_BIN], then[at, BLANK_BIN])
            findings.append(Finding("drift", feature.column, f"Drifted from training: {change}"))
        return findings

    def has_left_range(self) -> Array:
        """If old and new rows were shuffled, each of the k most extreme would be new by this chance."""
        n_new, n_old = np.maximum(1, self._n_filled()), self._n_filled_in_training()
        log_chance = np.log(self._outside + 1) + self._outside * np.log(n_new / (n_new + n_old))
        return np.asarray((log_chance < -self._log_tests) & (self._outside >= _LEAST_OUTSIDE * n_new))

    def _has_moved(self, now: Floats, then: Floats) -> Array:
        """Numbers by Kolmogorov and Smirnov's distance, and categories by total variation."""
        gaps, n_levels = (now - then)[:, :N_BINS], self._schema.n_levels[self._features]
        shifts = np.where(n_levels, np.abs(gaps).sum(axis=1) / 2, np.abs(gaps.cumsum(axis=1)).max(axis=1))
        n_sets = 2.0 ** np.clip(n_levels, 1, N_BINS)
        return np.asarray(shifts > self._least_shift(self._n_filled(), self._n_filled_in_training(), n_sets))

    def _least_shift(self, n_new: Ints, n_old: Floats | int, n_sets: Array | int) -> Floats:
        """By Hoeffding's bound, for the greatest change in the share of any of `n_sets` sets of values."""
        variance = (1 / np.maximum(n_new, 1e-9) + 1 / n_old) / 2
        return np.asarray(np.maximum(_LEAST_SHIFT, np.sqrt((np.log(n_sets) + self._log_tests) * variance)))

    def _n_filled(self) -> Ints:
        return np.asarray(self._counts[:, :N_BINS].sum(axis=1))

    def _n_filled_in_training(self) -> Floats:
        blank = np.nan_to_num(self._profile.shares[:, BLANK_BIN], nan=0.5)
        return np.asarray(np.maximum(1, self._profile.n_rows * (1 - blank)))

    def _about_range(self, at: int, feature: Feature) -> str:
        low, high = (feature.show(ends[self._features[at]]) for ends in (self._schema.low, self._schema.high))
        share = self._outside[at] / self._n_filled()[at]
        question = " Are its units the same?" if feature.unit == "number" else ""
        return f"{share:.0%} of its values are outside the training range, {low} to {high}.{question}"


def _about_shift(feature: Feature, edges: Floats, now: Floats, then: Floats) -> str:
    if feature.levels is None:
        cut = int(np.abs((now - then).cumsum()[:-1]).argmax())
        return _against(f"above {feature.show(edges[cut])}", now[cut + 1 :].sum(), then[cut + 1 :].sum())
    level = int(np.abs(now - then)[: len(feature.levels)].argmax())
    name = "rare categories" if level == N_BINS - 1 else repr(feature.levels[level])
    return _against(name, now[level], then[level])


def _against(description: str, now: float, then: float) -> str:
    return f"{now:.0%} of its values are {description}, against {then:.0%} then."
