"""Platt's sigmoid, which turns a machine's decision value into odds."""

import math

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel

N_FOLDS = 5
_ENOUGH_HELD_OUT = 1_000  # Rows of each class.
_LEAST_SLOPE = 1e-3


def held_out_folds(signs: Floats, order: Ints) -> list[Ints]:
    """Stratified folds, dealt in this order. Two numbers are soon learned, so a large table needs fewer."""
    sides = [order[signs[order] == sign] for sign in (1, -1)]
    n_needed = min(N_FOLDS, -(-N_FOLDS * _ENOUGH_HELD_OUT // min(map(len, sides))))
    dealt = np.concatenate([side[: len(side) if len(side) > 1 else 0] for side in sides])  # Never a last row.
    return [dealt[fold::N_FOLDS] for fold in range(min(n_needed, len(dealt)))]


def fit_sigmoid(values: Floats, is_first: Array, weights: Floats) -> tuple[float, float]:
    """The slope and offset from decision values to log odds, by Newton's method. The slope is kept positive.

    Labels are softened by one imagined row of each class, so that values that part them give a finite slope.
    """
    n_first = np.count_nonzero(is_first)
    target = np.where(is_first, (n_first + 1) / (n_first + 2), 1 / (len(values) - n_first + 2))
    shares = weights / weights.sum()
    base_rate = float((shares * target).sum())
    flat = slope, offset = _LEAST_SLOPE, math.log(base_rate / (1 - base_rate))
    least, by_slope, by_offset = math.inf, 0.0, 0.0
    for _ in range(200):
        loss, *step, promise = newton_step(values, target, shares, slope - by_slope, offset - by_offset)
        if loss > least:  # The last step overshot.
            by_slope, by_offset = by_slope / 2, by_offset / 2
            continue
        least, slope, offset = loss, slope - by_slope, offset - by_offset
        by_slope, by_offset = step
        if promise < 1e-10:
            break
    return (slope, offset) if slope > _LEAST_SLOPE else flat


@kernel
def newton_step(
    values: Floats, target: Floats, shares: Floats, slope: float, offset: float
) -> tuple[float, float, float, float]:
    """The log loss, what to take from the slope and from the offset, and the fall in loss that promises."""
    loss = along_slope = along_offset = a = b = c = 0.0  # The Hessian is [[a, b], [b, c]].
    for row in range(len(values)):
        value, share = values[row], shares[row]
        odds = slope * value + offset
        lesser = math.exp(-abs(odds))
        chance = (1.0 if odds > 0 else lesser) / (1 + lesser)
        loss += share * (max(odds, 0.0) + math.log(1 + lesser) - target[row] * odds)
        error, bend = share * (chance - target[row]), share * chance * (1 - chance)
        along_slope, along_offset = along_slope + error * value, along_offset + error
        a, b, c = a + bend * value * value, b + bend * value, c + bend
    a, c = a * (1 + 1e-9) + 1e-12, c * (1 + 1e-9) + 1e-12  # The values may all be equal.
    by_slope = (c * along_slope - b * along_offset) / (a * c - b * b)
    by_offset = (a * along_offset - b * along_slope) / (a * c - b * b)
    return loss, by_slope, by_offset, (by_slope * along_slope + by_offset * along_offset) / 2
