"""The rows that a depth-first tree learns from, and how a node of them is summed up."""

import math
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, kernel, subroutine, unsigned
from prudent.core.lanes import where
from prudent.core.numerics import random_below, scale_to_fit
from prudent.learners.training import Training
from prudent.learners.trees.criteria import (
    AMOUNT,
    AMOUNT_BITS,
    MASS,
    SQUARES,
    WEIGHT_BITS,
    mass_of,
    weight_in,
)
from prudent.learners.trees.search import Tally


class Sample(NamedTuple):
    """The `rows` (uint32) to learn from, among all those that `target` and `weights` cover."""

    rows: Array
    target: Floats  # Class indices too, so that one compiled grower serves both tasks.
    weights: Floats
    n_classes: int


def sample_of(training: Training) -> Sample:
    rows = np.arange(len(training.target), dtype=np.uint32)
    return Sample(rows, training.target.astype(np.float64), training.relative_weights(), training.n_classes)


@kernel
def bootstrap(seed: int, n_draws: int, times_drawn: Array) -> None:
    """Draw rows with replacement. With no draws, take each row once."""
    times_drawn[:] = n_draws == 0
    for draw in range(n_draws):
        times_drawn[unsigned(random_below(seed, draw, len(times_drawn)))] += 1


@subroutine
def weigh_rows(candidates: Array, times_drawn: Array, weights: Floats, rows: Array, masses: Ints) -> int:
    """List the drawn rows in `rows`, give each its mass, and return how many they are."""
    total = 0.0
    for i in range(len(times_drawn)):
        total += weights[candidates[i]] * times_drawn[i]
    scale, n_drawn = scale_to_fit(total, WEIGHT_BITS), 0
    for i in range(len(times_drawn)):
        row = rows[unsigned(n_drawn)] = candidates[i]
        masses[row] = mass_of(weights[row] * times_drawn[i] * scale)
        n_drawn += times_drawn[i] > 0
    return n_drawn


@inline
def enter_rows(
    tally: Tally, sample: Sample, rows: Array, masses: Ints, criterion: int, by_class: Ints
) -> tuple[int, float]:
    """Enter a node's rows. Returns the width of its sums (1 if it is pure) and a perfect score."""
    if not sample.n_classes:
        return _enter_numbers(tally, rows, masses, sample.target)
    if sample.n_classes == 2 and criterion == SQUARES:
        return _enter_two_classes(tally, rows, masses, sample.target)
    return _enter_classes(tally, rows, masses, sample.target, criterion, by_class)


@inline
def _enter_numbers(tally: Tally, rows: Array, masses: Ints, target: Floats) -> tuple[int, float]:
    lowest, highest, mass = math.inf, -math.inf, 0
    for i in range(len(rows)):
        lowest, highest = min(lowest, target[rows[i]]), max(highest, target[rows[i]])
        mass += masses[rows[i]]
    if lowest == highest:
        return 1, 0.0
    # Centring and scaling afresh keeps full precision in a node, whatever outliers lie in others.
    middle = lowest / 2 + highest / 2
    scale = scale_to_fit(highest / 2 - lowest / 2, AMOUNT_BITS - 1) * scale_to_fit(weight_in(mass), 0)
    amount, perfect = 0, 0.0
    for i in range(len(rows)):
        centred, weight = (target[rows[i]] - middle) * scale, weight_in(masses[rows[i]])
        tally.entries[i, MASS], tally.entries[i, AMOUNT] = masses[rows[i]], int(weight * centred)
        amount += int(weight * centred)
        perfect += weight * centred * centred
    tally.totals[MASS], tally.totals[AMOUNT] = mass, amount
    return 2, perfect


@inline
def _enter_two_classes(tally: Tally, rows: Array, masses: Ints, target: Floats) -> tuple[int, float]:
    """As pairs, with targets of ±1."""
    mass = amount = 0
    for i in range(len(rows)):
        row_mass = masses[rows[i]]
        row_amount = where(target[rows[i]] == 0, weight_in(row_mass), -weight_in(row_mass))
        tally.entries[i, MASS], tally.entries[i, AMOUNT] = row_mass, row_amount
        mass += row_mass
        amount += row_amount
    tally.totals[MASS], tally.totals[AMOUNT] = mass, amount
    return 1 + (abs(amount) < weight_in(mass)), float(weight_in(mass))


@inline
def _enter_classes(
    tally: Tally, rows: Array, masses: Ints, target: Floats, criterion: int, by_class: Ints
) -> tuple[int, float]:
    """Only the classes present get a column, heaviest first; deep nodes have few."""
    weights, column_of, present = by_class[0], by_class[1], by_class[2]
    mass = n_present = 0
    for i in range(len(rows)):
        label, row_mass = np.uint32(target[rows[i]]), masses[rows[i]]
        tally.entries[i, MASS], tally.columns[i] = row_mass, label
        present[unsigned(n_present)] = label
        n_present += weights[label] == 0
        weights[label] += weight_in(row_mass)
        mass += row_mass
    totals = tally.totals
    totals[MASS] = mass
    for i in range(n_present):
        rank, weight = 0, weights[unsigned(present[i])]
        for j in range(n_present):
            other = weights[unsigned(present[j])]
            rank += (other > weight) | ((other == weight) & (j < i))
        column_of[unsigned(present[i])], totals[unsigned(AMOUNT + rank)] = AMOUNT + rank, weight
    for i in range(n_present):
        weights[unsigned(present[i])] = 0
    if n_present == 1:
        return 1, 0.0
    as_pairs = n_present == 2 and criterion == SQUARES
    for i in range(len(rows)):
        column, weight = column_of[tally.columns[i]], weight_in(tally.entries[i, MASS])
        tally.columns[i] = column
        tally.entries[i, AMOUNT] = where(as_pairs & (column != AMOUNT), -weight, weight)
    if as_pairs:
        totals[AMOUNT] -= totals[AMOUNT + 1]
    return 2 if as_pairs else AMOUNT + n_present, float(weight_in(mass)) if criterion == SQUARES else 0.0


@inline
def write_mean(sample: Sample, rows: Array, masses: Ints, value: Floats) -> None:
    """The rows' mean target, or the share of each class."""
    value[:] = 0.0
    first, total = sample.target[rows[0]], 0.0
    for row in rows:
        total += weight_in(masses[row])
    for row in rows:
        if sample.n_classes:
            value[np.uint32(sample.target[row])] += weight_in(masses[row])
        else:
            value[0] += weight_in(masses[row]) / total * (sample.target[row] - first)
    if sample.n_classes:
        for label in range(len(value)):
            value[label] /= total
    else:
        value[0] += first
