import numba
import numpy as np

from prudent.core.lanes import (
    N_LANES,
    N_SINGLES,
    any_of,
    doubled,
    gather,
    greatest,
    load,
    multiply_add,
    reaching,
    spread,
    store,
    total_of,
    where,
)


@numba.njit
def formulas(floats, ints, places, out):
    x, n = load(floats, 1), load(ints, 0)
    store(out[0], 0, (x + n) * 2 - 1 / x)
    store(out[1], 0, where((x > 0) & (n != 3) | (2 >= n), min(x, 0.5), max(n >> 1, spread(1))))  # noqa: SIM300
    store(out[2], 0, gather(floats, places, 2) + (n & 1))
    return greatest(x), greatest(n), any_of(x > 99), any_of(n == ints[5])


def test_lanes_agree_with_numpy():
    rng = np.random.default_rng(0)
    for _ in range(20):
        floats, (ints, places) = rng.normal(size=12), rng.integers(12, size=(2, 10))
        out, x, n = np.empty((3, N_LANES)), floats[1:9], ints[:8]
        assert formulas(floats, ints, places, out) == (x.max(), n.max(), False, True)
        chosen = np.where((x > 0) & (n != 3) | (n <= 2), np.minimum(x, 0.5), np.maximum(n >> 1, 1))
        np.testing.assert_array_equal(out, [(x + n) * 2 - 1 / x, chosen, floats[places[2:]] + (n & 1)])


@numba.njit
def single_formulas(floats, times, out):
    x = load(floats, 1)
    store(out[0], 0, max(x - floats[0], -0.5) * spread(floats[2]))
    store(out[1], 0, doubled(multiply_add(x, x, 0.25), load(times, 0)))


def test_lanes_of_float32_agree_with_numpy():
    floats = np.random.default_rng(0).normal(size=N_SINGLES + 1).astype(np.float32)
    x, times, out = floats[1:], np.arange(-8, 8, dtype=np.float32), np.empty((2, N_SINGLES), np.float32)
    single_formulas(floats, times, out)
    np.testing.assert_array_equal(out[0], np.maximum(x - floats[0], -0.5) * floats[2])
    np.testing.assert_allclose(out[1], (x * x + 0.25) * 2**times, rtol=3e-7)


@numba.njit
def bits_reaching(cells, floor):
    return reaching(load(cells, 0), floor)


def test_reaching_sets_a_bit_for_each_lane():
    cells = np.array([1, 5, np.nan, 2, -np.inf, np.inf, 0, 3] * 2)
    assert bits_reaching(cells, 2.0) == 0b10101010
    assert bits_reaching(cells.astype(np.float32), 2.0) == 0b10101010_10101010
    assert bits_reaching(cells, np.nan) == 0


def test_total_of_adds_every_lane():
    total = numba.njit(lambda cells: total_of(load(cells, 0)))
    cells = 2.0 ** np.arange(N_SINGLES)
    assert (total(cells), total(cells.astype(np.float32))) == (2**N_LANES - 1, 2**N_SINGLES - 1)
