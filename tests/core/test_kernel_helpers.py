import threading

import numba
import numpy as np
import pytest

from prudent.core import team
from prudent.core.kernels import kernel, when_compiling
from prudent.core.numerics import exp, random_below, scale_to_fit
from prudent.core.sorting import PADDING, sort_distinct


def compiled(function):
    """A kernel that is not cached, since the cache does not watch this file's callees."""
    return numba.njit(nogil=True)(function)


def test_exp_matches_numpy_to_rounding():
    exps = compiled(lambda xs: [exp(x) for x in xs])
    xs = np.concatenate([np.linspace(-700, 700, 5001), np.random.default_rng(0).normal(size=1000)])
    np.testing.assert_allclose(exps(xs), np.exp(xs), rtol=2e-15)
    assert exps(np.array([-np.inf, 1e9])) == pytest.approx(np.exp([-700, 700]))


@pytest.mark.parametrize("total", [1e-200, 0.3, 1.0, 1000.0, 1e200])
def test_scale_is_a_power_of_two_that_just_fits(total):
    scale = compiled(lambda total: scale_to_fit(total, 35))(total)
    assert np.frexp(scale)[0] == 0.5
    assert 2**34 < total * scale <= 2**35


def test_random_numbers_are_uniform_and_differ_between_neighbouring_seeds():
    draw = compiled(lambda seed: np.array([random_below(seed, i, 10) for i in range(20_000)]))
    first, second = draw(6), draw(7)
    assert np.abs(np.bincount(first) - 2000).max() < 200
    assert np.mean(first == second) == pytest.approx(0.1, abs=0.01)


def test_sorting_matches_numpy_at_every_length():
    sort = compiled(lambda keys, length, ordered: sort_distinct(keys, length, ordered))
    rng = np.random.default_rng(0)
    for length in [*range(70), 255, 256, 1000]:
        keys, ordered = rng.integers(-(2**62), 2**62, length + PADDING), np.empty(length, np.int64)
        expected = np.sort(keys[:length])
        sort(keys, length, ordered)
        np.testing.assert_array_equal(ordered, expected)


@compiled
def _take_part(board, done, member):
    n_steps, n_tasks = done.shape
    step = 0
    while step != team.DISBANDED and (member or step < n_steps):
        step = team.wait_for_step(board, step) if member else team.announce(board)
        for task in range(n_tasks):
            if team.claim(board, step, task):
                done[step - 1, task] += 1 + (step > 1 and done[step - 2].min() == 0)
                team.finish(board)
        if not member:
            team.wait_for_tasks(board, step, n_tasks)


@pytest.mark.parametrize("helpers_come", [True, False])
def test_a_team_does_each_task_once_and_each_step_in_turn(helpers_come):
    board, done, leader_finished = team.new_board(3), np.zeros((5000, 3), np.int64), threading.Event()

    def serve(member):
        if not helpers_come:
            leader_finished.wait()
        _take_part(board, done, member)

    with team.helped(board, serve):
        _take_part(board, done, 0)
        leader_finished.set()
    assert (done == 1).all()


def test_compiling_is_announced_once_and_only_when_it_happens():
    notices, namespace = [], {}
    exec("def double(x): return 2 * x", namespace)  # With no source file it can't be cached.
    double = kernel(namespace["double"])
    for _ in range(2):
        with when_compiling(lambda: notices.append("compiling")):
            assert (double(2), double(0.25)) == (4, 0.5)
    assert notices == ["compiling"]
