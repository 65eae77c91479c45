"""Backpropagation: values go forward, and deltas, the derivatives of the loss by each unit's sum, go back.

Each function works on places `start` to `stop` of a batch, both multiples of 16. See layout.py.
"""

import math

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, kernel, signed, subroutine, unsigned
from prudent.core.lanes import N_SINGLES, load, store
from prudent.core.numerics import random_below
from prudent.learners.neural.embeddings import embed
from prudent.learners.neural.functions import activate, every, exp
from prudent.learners.neural.layout import Batch, Net, Record
from prudent.learners.neural.products import Matrix, multiply, multiply_one

LOSSES = {"log_loss": 0, "squared_error": 1, "absolute_error": 2}
LOG_LOSS, SQUARED_ERROR, ABSOLUTE_ERROR = range(3)


@kernel
def forward(
    net: Net,
    batch: Batch,
    table: Floats,
    rows: Ints,
    start: int,
    stop: int,
    first_layer: int,
    stop_layer: int,
    seed: int,
) -> None:
    """Compute the values of these layers, and leave each hidden unit's slope where its delta will be."""
    if first_layer == 0:
        embed(net, batch, table, rows, start, stop)
    values, stride = batch.values, batch.stride
    for index in range(first_layer, stop_layer):
        layer = net.layers[index]
        ones = layer.line + layer.n_in
        for place in range(start, stop, N_SINGLES):
            store(values, ones * stride + place, 1.0)
        _weighted_sums(net.weights, layer, batch, start, stop, len(rows) == 1 and start < stop)
        if index < len(net.layers) - 1:
            for line in range(ones + 1, ones + 1 + layer.n_out):
                _activate_line(net.activation, batch, line, start, stop, seed)


@inline
def _weighted_sums(
    weights: Array, layer: Record, batch: Batch, start: int, stop: int, is_alone: bool
) -> None:
    values, stride = batch.values, batch.stride
    inputs, sums = layer.line * stride + start, (layer.line + layer.n_in + 1) * stride + start
    if is_alone:  # One row would leave 15 of 16 lanes idle, so it takes 16 units at a time.
        row, matrix = Matrix(values, inputs, 0, stride), Matrix(weights, layer.first, layer.step, 1)
        multiply_one(row, matrix, batch.deltas, sums, layer.n_in + 1, layer.n_out)
        for unit in range(layer.n_out):
            store(values, sums + unit * stride, batch.deltas[unsigned(sums + unit)])
    else:
        turned, given = Matrix(weights, layer.first, 1, layer.step), Matrix(values, inputs, stride, 1)
        multiply(
            turned, given, Matrix(values, sums, stride, 1), layer.n_out, layer.n_in + 1, stop - start, False
        )


@inline
def _activate_line(activation: int, batch: Batch, line: int, start: int, stop: int, seed: int) -> None:
    has_dropout = len(batch.noise) > 0
    stretch = random_below(seed, line, len(batch.noise) - batch.stride) if has_dropout else 0
    for place in range(start, stop, N_SINGLES):
        at = line * batch.stride + place
        outputs, slopes = activate(activation, load(batch.values, at))
        if has_dropout:
            kept = load(batch.noise, stretch + place)
            outputs, slopes = outputs * kept, slopes * kept
        store(batch.values, at, outputs)
        store(batch.deltas, at, slopes)


@subroutine
def backward(net: Net, batch: Batch, start: int, stop: int, to_inputs: bool) -> None:
    """A unit's delta is its slope times the weighted sum of the deltas of the units that it feeds."""
    stride = batch.stride
    for index in range(len(net.layers) - 1, -1 if to_inputs else 0, -1):
        layer = net.layers[index]
        weights = Matrix(net.weights, layer.first, layer.step, 1)
        later = Matrix(batch.deltas, (layer.line + layer.n_in + 1) * stride + start, stride, 1)
        earlier = Matrix(batch.deltas, layer.line * stride + start, stride, 1)
        multiply(weights, later, earlier, layer.n_in, layer.n_out, stop - start, index > 0)


@subroutine
def compare(
    net: Net, batch: Batch, loss: int, targets: Array, shares: Array, losses: Floats, start: int, stop: int
) -> None:
    """Set each row's loss and the deltas of its outputs, both times the row's share of the batch."""
    last = net.layers[len(net.layers) - 1]
    outputs = (last.line + last.n_in + 1) * batch.stride
    if loss == LOG_LOSS:
        for place in range(start, stop, N_SINGLES):
            _compare_classes(batch, outputs, last.n_out, targets, shares, losses, place)
        return
    for place in range(start, stop):
        at, share = unsigned(outputs + place), shares[unsigned(place)]
        error = float(batch.values[at]) - targets[unsigned(place)]
        slope = error if loss == SQUARED_ERROR else (error > 0) - (error < 0)
        batch.deltas[at] = share * slope
        losses[unsigned(place)] = share * error * (error / 2 if loss == SQUARED_ERROR else slope)


@inline
def _compare_classes(
    batch: Batch, outputs: int, n_outputs: int, targets: Array, shares: Array, losses: Floats, first: int
) -> None:
    """Softmax on 16 rows. Of two classes only the second has an output; the first scores 0."""
    values, deltas, stride = batch.values, batch.deltas, batch.stride
    start, stop = outputs + first, outputs + n_outputs * stride
    top = every(0.0 if n_outputs == 1 else -math.inf)
    for at in range(start, stop, stride):
        top = max(top, load(values, at))
    total = exp(0.0 - top) if n_outputs == 1 else every(0.0)
    for at in range(start, stop, stride):
        odds = exp(load(values, at) - top)
        store(deltas, at, odds)
        total += odds
    factor = load(shares, first) / total
    for at in range(start, stop, stride):
        store(deltas, at, load(deltas, at) * factor)
    store(values, stop + first, top)  # A batch has spare lines after the outputs.
    store(deltas, stop + first, total)
    for place in range(first, first + N_SINGLES):
        right, share = signed(targets[unsigned(place)]) - (n_outputs == 1), shares[unsigned(place)]
        surprise = float(values[unsigned(stop + place)]) + math.log(deltas[unsigned(stop + place)])
        if right >= 0:
            surprise -= values[unsigned(outputs + right * stride + place)]
            deltas[unsigned(outputs + right * stride + place)] -= share
        losses[unsigned(place)] = share * surprise
