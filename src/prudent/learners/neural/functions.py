"""Activations, and the functions that they need, on 16 float32 numbers at once."""

import math

import numpy as np

from prudent.core.kernels import inline
from prudent.core.lanes import Lanes, doubled, multiply_add, spread

ACTIVATIONS = {"identity": 0, "relu": 1, "logistic": 2, "sigmoid": 2, "tanh": 3, "silu": 4}
IDENTITY, RELU, LOGISTIC, TANH, SILU = range(5)

_ROUNDER = 1.5 * 2.0**23  # Adding it to a float32 rounds that to a whole number.
_TURN = 2 * math.pi
_POWER_OF_TWO = tuple(np.float32(math.log(2) ** k / math.factorial(k)) for k in range(6, -1, -1))
_SINE = tuple(np.float32((-1) ** (k // 2) * _TURN**k / math.factorial(k)) for k in range(9, 0, -2))


@inline
def every(number: float) -> Lanes:
    return spread(np.float32(number))


@inline
def activate(activation: int, sums: Lanes) -> tuple[Lanes, Lanes]:
    """The outputs of units with these weighted sums, and their slopes."""
    if activation == IDENTITY:
        return sums, every(1.0)
    if activation == RELU:
        outputs = max(sums, 0.0)
        return outputs, min(outputs * 1e30, 1.0)
    share = 1.0 / (1.0 + exp(sums * (-2.0 if activation == TANH else -1.0)))
    slopes = share * (1.0 - share)
    if activation == TANH:
        return 2.0 * share - 1.0, 4.0 * slopes
    if activation == SILU:
        return sums * share, multiply_add(sums, slopes, share)
    return share, slopes


@inline
def exp(x: Lanes) -> Lanes:
    """e**x for x clipped to ±40, which keeps later products clear of the slow, subnormal floats."""
    doublings = min(max(x, -40.0), 40.0) * (1 / math.log(2))
    whole = _rounded(doublings)
    return doubled(_polynomial(_POWER_OF_TWO, doublings - whole), whole)


@inline
def cosine(turns: Lanes) -> Lanes:
    """cos(2π · turns), to five decimals."""
    rest = turns - _rounded(turns)
    to_quarter = min(0.25 - rest, 0.25 + rest)
    return to_quarter * _polynomial(_SINE, to_quarter * to_quarter)


@inline
def _rounded(x: Lanes) -> Lanes:
    return (x + _ROUNDER) - _ROUNDER


@inline
def _polynomial(coefficients: tuple[np.float32, ...], x: Lanes) -> Lanes:
    value = spread(coefficients[0])
    for power in range(1, len(coefficients)):
        value = multiply_add(value, x, coefficients[power])
    return value
