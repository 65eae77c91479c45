"""From features to input units, and the gradients of the weights on the way.

A category's embedding is a row of a learned table. A number's is the number times a learned gain, and three
learned mixes of cosine waves of it, which let the first layer bend sharply along one column.
"""

import math

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, signed, subroutine, unsigned
from prudent.core.lanes import N_SINGLES, Lanes, load, multiply_add, square_root, store, sum_of
from prudent.learners.neural.functions import cosine, every
from prudent.learners.neural.layout import (
    FREQUENCY,
    N_WAVES,
    NUMBER,
    ONE_HOT,
    PER_WAVE,
    PHASE,
    SHARES,
    TABLE,
    WAVES,
    Batch,
    Net,
    Record,
)

_LARGEST = 1e18  # Its square is still a float32.


@subroutine
def embed(net: Net, batch: Batch, table: Floats, rows: Ints, start: int, stop: int) -> None:
    """Fill the input units for places start to stop of the batch, which holds these rows of the table."""
    values, stride = batch.values, batch.stride
    for place in range(start, stop):
        row = rows[min(place, len(rows) - 1)]  # The last vector is filled up with copies of the last row.
        for index in range(len(net.features)):
            cell = (table[unsigned(row), unsigned(index)] - net.centres[index]) * net.factors[index]
            values[unsigned(index * stride + place)] = 0.0 if np.isnan(cell) else cell
    for index in range(len(net.features)):
        feature, given = net.features[index], index * stride
        if feature.n_levels:
            _embed_category(net.weights, feature, batch, given, start, stop)
        else:
            _embed_number(net, feature, batch, given, start, stop)
        if feature.has_flag:
            flag = (feature.line + feature.n_units) * stride
            for place in range(start, stop):
                cell = table[unsigned(rows[min(place, len(rows) - 1)]), unsigned(index)]
                values[unsigned(flag + place)] = np.isnan(cell)


@inline
def _embed_category(weights: Array, feature: Record, batch: Batch, given: int, start: int, stop: int) -> None:
    """A category arrives as its level plus one, or 0 if it is blank."""
    values, stride, units = batch.values, batch.stride, feature.line * batch.stride
    for unit in range(feature.n_units):
        for place in range(start, stop, N_SINGLES):
            store(values, units + unit * stride + place, 0.0)
    for place in range(start, stop):
        level = signed(values[unsigned(given + place)]) - 1
        if not 0 <= level < feature.n_levels:
            continue
        if feature.kind == ONE_HOT:
            values[unsigned(units + level * stride + place)] = 1.0
        else:
            row = feature.first + level * feature.n_units
            for unit in range(feature.n_units):
                values[unsigned(units + unit * stride + place)] = weights[unsigned(row + unit)]


@inline
def _embed_number(net: Net, feature: Record, batch: Batch, given: int, start: int, stop: int) -> None:
    weights, values, stride, units = net.weights, batch.values, batch.stride, feature.line * batch.stride
    for place in range(start, stop, N_SINGLES):
        x = min(max(load(values, given + place), -_LARGEST), _LARGEST)
        x = x / square_root(1.0 + net.softness * x * x)  # Outliers are drawn in, and keep their order.
        store(values, given + place, x)
        store(values, units + place, x if feature.kind == NUMBER else x * weights[unsigned(feature.first)])
        if feature.kind == WAVES:
            first = second = third = every(0.0)
            for index in range(N_WAVES):
                wave = feature.first + 1 + index * PER_WAVE
                height = cosine(_turns(weights, wave, x))
                first = multiply_add(height, weights[unsigned(wave + SHARES)], first)
                second = multiply_add(height, weights[unsigned(wave + SHARES + 1)], second)
                third = multiply_add(height, weights[unsigned(wave + SHARES + 2)], third)
            store(values, units + stride + place, first)
            store(values, units + 2 * stride + place, second)
            store(values, units + 3 * stride + place, third)


@inline
def _turns(weights: Array, wave: int, x: Lanes) -> Lanes:
    return multiply_add(x, weights[unsigned(wave + FREQUENCY)], weights[unsigned(wave + PHASE)])


@subroutine
def embedding_gradient(net: Net, batch: Batch, index: int, n_rows: int, gradient: Array) -> None:
    """The gradient of one feature's weights, from the deltas of its units."""
    feature, values, deltas, stride = net.features[index], batch.values, batch.deltas, batch.stride
    given, units = index * stride, feature.line * stride
    if feature.kind == TABLE:
        for weight in range(feature.first, feature.first + feature.n_weights, N_SINGLES):
            store(gradient, weight, 0.0)
        for place in range(n_rows):
            level = signed(values[unsigned(given + place)]) - 1
            row = feature.first + level * feature.n_units
            for unit in range(feature.n_units if 0 <= level < feature.n_levels else 0):
                gradient[unsigned(row + unit)] += deltas[unsigned(units + unit * stride + place)]
        return
    by_gain = every(0.0)
    for place in range(0, n_rows, N_SINGLES):
        by_gain = multiply_add(load(values, given + place), load(deltas, units + place), by_gain)
    gradient[unsigned(feature.first)] = sum_of(by_gain)
    for wave in range(feature.first + 1, feature.first + feature.n_weights, PER_WAVE):
        _wave_gradient(net.weights, wave, batch, given, units + stride, n_rows, gradient)


@inline
def _wave_gradient(
    weights: Array, wave: int, batch: Batch, given: int, mixes: int, n_rows: int, gradient: Array
) -> None:
    by_frequency = by_phase = by_first = by_second = by_third = every(0.0)
    shares = wave + SHARES
    for place in range(0, n_rows, N_SINGLES):
        x = load(batch.values, given + place)
        turns = _turns(weights, wave, x)
        height, slope = cosine(turns), cosine(turns + 0.25)
        first = load(batch.deltas, mixes + place)
        second = load(batch.deltas, mixes + batch.stride + place)
        third = load(batch.deltas, mixes + 2 * batch.stride + place)
        by_first = multiply_add(first, height, by_first)
        by_second = multiply_add(second, height, by_second)
        by_third = multiply_add(third, height, by_third)
        by_height = multiply_add(second, weights[unsigned(shares + 1)], first * weights[unsigned(shares)])
        by_turns = multiply_add(third, weights[unsigned(shares + 2)], by_height) * slope
        by_phase += by_turns
        by_frequency = multiply_add(by_turns, x, by_frequency)
    gradient[unsigned(wave + FREQUENCY)] = 2 * math.pi * sum_of(by_frequency)
    gradient[unsigned(wave + PHASE)] = 2 * math.pi * sum_of(by_phase)
    gradient[unsigned(shares)] = sum_of(by_first)
    gradient[unsigned(shares + 1)] = sum_of(by_second)
    gradient[unsigned(shares + 2)] = sum_of(by_third)
