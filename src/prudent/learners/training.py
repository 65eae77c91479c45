"""Training rows as every learner receives them."""

import math
from dataclasses import dataclass, field

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.tables.bins import Bins, make_bins
from prudent.tables.design import Design


@dataclass(frozen=True, eq=False)
class Training:
    """Checked, encoded rows. Learners that are given the same object share its bins and design matrix.

    Attributes:
        values: Rows by features, C or Fortran contiguous, never written to. A blank is NaN, and a
            category is the index of its level.
        n_levels: For each feature, its number of levels, or 0 if it is a number.
        target: Class indices (int64), or numbers (float64).
        n_classes: 0 for regression. A fold may lack some of the classes.
        weights: Positive and finite, or None if all rows count alike.
        taking_part: For each row that the user gave, whether it is among these; None if all are.
    """

    values: Floats
    n_levels: Ints
    target: Array
    n_classes: int
    weights: Floats | None = None
    taking_part: Array | None = None
    _bins: dict[int | None, Bins] = field(default_factory=dict, init=False, repr=False)
    _designs: dict[bool, tuple[Design, Floats]] = field(default_factory=dict, init=False, repr=False)

    def take(self, rows: Ints) -> "Training":
        """These rows alone."""
        weights = None if self.weights is None else self.weights[rows]
        return Training(self.values[rows], self.n_levels, self.target[rows], self.n_classes, weights)

    def hold_out(self, share: float, seed: int) -> tuple[Ints, Ints]:
        """The rows to learn from, and a random `share` of each class to check on, but never its last row."""
        order = self.shuffled_by_class(seed)
        passed = np.floor(np.arange(len(order) + 1) * share)
        is_held = np.diff(passed) > 0
        if self.n_classes:
            is_held[np.unique(self.target[order], return_index=True)[1]] = False
        return np.sort(order[~is_held]), np.sort(order[is_held])

    def shuffled_by_class(self, seed: int) -> Ints:
        """The rows, one class after another, so that taking every k-th of them is a stratified sample."""
        order = np.random.default_rng(seed).permutation(len(self.target))
        return order[self.target[order].argsort(kind="stable")] if self.n_classes else order

    def by_given_row(self, results: Floats) -> Floats:
        """Results for these rows, lined up with those that the user gave: NaN where one took no part."""
        if self.taking_part is None:
            return results
        lined_up = np.full((len(self.taking_part), *results.shape[1:]), np.nan)
        lined_up[self.taking_part] = results
        return lined_up

    def bins(self, max_bins: int | None, n_threads: int) -> Bins:
        if max_bins not in self._bins:
            self._bins[max_bins] = make_bins(self.values, self.n_levels, max_bins, n_threads)
        return self._bins[max_bins]

    def design(self, scale: bool) -> tuple[Design, Floats]:
        """The design, and these rows' matrix. That is shared, so it must never be written to."""
        if scale not in self._designs:
            design = Design.learn(self.values, self.n_levels, self.weights, scale)
            self._designs[scale] = design, design.transform(self.values)
        return self._designs[scale]

    def row_weights(self, part: slice = slice(None)) -> Floats:
        """A new array of these rows' weights, or of ones."""
        return np.ones(len(self.target[part])) if self.weights is None else np.array(self.weights[part])

    def relative_weights(self) -> Floats:
        """A new array of weights whose greatest is 1, or just under, so that their sums can't overflow."""
        if self.weights is None:
            return np.ones(len(self.target))
        return self.weights * 0.5 ** math.frexp(self.weights.max())[1]
