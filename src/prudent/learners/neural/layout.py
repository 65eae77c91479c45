"""Where kernels find a net's weights, and the numbers that pass through it.

A batch is held as lines: a line has one unit's value for every row of the batch, so that 16 rows are worked
on at once. First come a line for each feature, then each layer's inputs, and last the outputs. The inputs of
a layer end with a line of ones, which makes its biases one more row of weights.
"""

from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, aligned, read_only
from prudent.core.lanes import N_SINGLES

Record: TypeAlias = Any
Size = TypeVar("Size", int, Ints)

NUMBER, ONE_HOT, SCALED, WAVES, TABLE = range(5)  # The ways in which a feature becomes input units.
N_WAVES, N_MIXES = 16, 3
# The weights of a number with waves: its gain, then each wave's frequency, phase and share in each mix.
FREQUENCY, PHASE, SHARES, PER_WAVE = 0, 1, 2, 2 + N_MIXES

# `line` is the first of the input units, and `first` the first of the weights.
FEATURE = np.dtype(
    [(name, np.int64) for name in ("kind", "n_levels", "n_units", "has_flag", "line", "first", "n_weights")]
)
# The weights are n_in + 1 rows, `step` apart. `by_row` is where a row's deltas start in `Batch.by_row`.
LAYER = np.dtype([(name, np.int64) for name in ("n_in", "n_out", "line", "first", "step", "by_row")])


class Net(NamedTuple):
    """A net as kernels take it. Rows of `weights` are padded; what is in the padding is never used."""

    weights: Array
    layers: Array
    features: Array
    centres: Floats
    factors: Floats
    softness: float
    activation: int


class Batch(NamedTuple):
    """Lines of `values` and of `deltas`, each `stride` long. Dropout multiplies by a stretch of `noise`."""

    values: Array
    deltas: Array
    stride: int
    noise: Array


def lay_out_features(kinds: Ints, n_levels: Ints, n_units: Ints, has_flag: Array) -> Array:
    features = np.zeros(len(kinds), FEATURE)
    features["kind"], features["n_levels"] = kinds, n_levels
    features["n_units"], features["has_flag"] = n_units, has_flag
    features["n_weights"] = np.choose(kinds, [0, 0, 1, 1 + N_WAVES * PER_WAVE, n_levels * n_units])
    features["line"] = len(kinds) + _starts(n_units + has_flag)
    features["first"] = _starts(padded(features["n_weights"]))
    return read_only(features)


def lay_out_layers(features: Array, sizes: Ints) -> Array:
    """`sizes` are those of the hidden layers and of the output."""
    layers = np.zeros(len(sizes), LAYER)
    layers["n_in"] = [(features["n_units"] + features["has_flag"]).sum(), *sizes[:-1]]
    layers["n_out"], layers["step"] = sizes, stride_for(sizes)
    layers["line"] = len(features) + _starts(layers["n_in"] + 1)
    layers["first"] = padded(features["n_weights"]).sum() + _starts((layers["n_in"] + 1) * layers["step"])
    layers["by_row"] = _starts(padded(sizes))
    return layers


def padded(size: Size) -> Size:
    return -(-size // N_SINGLES) * N_SINGLES


def stride_for(size: Size) -> Size:
    """An odd number of vectors. Rows a power of two apart would compete for a few places in the cache."""
    return padded(size) | N_SINGLES


def aligned_zeros(size: int) -> Array:
    zeros = aligned((size,), np.float32)
    zeros.fill(0)
    return zeros


def _starts(sizes: Ints) -> Ints:
    return np.asarray(sizes.cumsum() - sizes)
