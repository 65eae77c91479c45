"""Arithmetic and random numbers for kernels."""

import math

from prudent.core.arrays import Floats
from prudent.core.intrinsics import bits_of, float_from
from prudent.core.kernels import inline, signed, summing, unsigned

_MANTISSA_BITS = 52
_EXPONENT = 0x7FF << _MANTISSA_BITS
_ROUNDER = 1.5 * 2.0**_MANTISSA_BITS  # Adding it rounds to a whole number, left in the low bits.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@inline
def exp(x: float) -> float:
    """e**x for x clipped to ±700. Unlike the C library's, a loop over it is vectorised."""
    x = min(max(x, -700.0), 700.0)
    rounded = x * (1 / _LN2_HIGH) + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = x - doublings * _LN2_HIGH - doublings * _LN2_LOW
    series = 0.0
    for term in range(len(_TAYLOR)):
        series = series * rest + _TAYLOR[term]
    return float(float_from(bits_of(series) + (bits_of(rounded) << _MANTISSA_BITS)))


@inline
def scale_to_fit(total: float, n_bits: int) -> float:
    """A power of two, by which multiplying is exact, that brings `total` just under 2**n_bits."""
    scale = min(float(1 << n_bits) / max(total, 1e-280), 1e300)
    return float(float_from(bits_of(scale) & _EXPONENT))


@inline
def scramble(seed: int, counter: int) -> int:
    """The counter-th random number of a seed (SplitMix64), in [0, 2**63). Having no state, it gives
    the same numbers whichever thread asks."""
    bits = unsigned(seed) + unsigned(counter + 1) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return signed((bits ^ (bits >> unsigned(31))) >> unsigned(1))


@inline
def random_below(seed: int, counter: int, bound: int) -> int:
    """A random whole number in [0, bound), for a bound up to 2**31."""
    return int((scramble(seed, counter) >> 10) * (bound / 2.0**53))


@summing
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total
