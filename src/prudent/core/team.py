"""Threads that share steps of a few microseconds, too short to hand out through Python.

A leader announces each step on a board. The step has one task per thread. Every thread claims its
own task, then any that is still free, so the leader never waits for a helper that has not started
or has lost its core: alone, it does all the tasks itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from prudent.core.arrays import Ints
from prudent.core.intrinsics import atomic_add, atomic_max, atomic_read, yield_core
from prudent.core.kernels import inline
from prudent.core.threads import dismiss, pool

# Each counter has a cache line to itself.
_LINE = 16
_ANNOUNCED, _FINISHED, _CLAIMS = 0, _LINE, 2 * _LINE
_SPINS_BEFORE_YIELDING = 20_000
DISBANDED = -1


def new_board(n_threads: int) -> Ints:
    return np.zeros(_CLAIMS + n_threads * _LINE, np.int64)


@contextmanager
def helped(board: Ints, serve: Callable[[int], object]) -> Iterator[None]:
    """Run `serve(member)` on a helper thread for each member but the leader, who is member 0."""
    helpers = [pool().submit(serve, member) for member in range(1, (len(board) - _CLAIMS) // _LINE)]
    try:
        yield
    finally:
        board[_ANNOUNCED] = DISBANDED
        dismiss(helpers)


@inline
def announce(board: Ints) -> int:
    """Start the next step, and return its number."""
    return int(atomic_add(board, _ANNOUNCED, 1) + 1)


@inline
def claim(board: Ints, step: int, task: int) -> bool:
    cell = _CLAIMS + task * _LINE
    return bool(atomic_read(board, cell) < step and atomic_max(board, cell, step) < step)


@inline
def finish(board: Ints) -> None:
    atomic_add(board, _FINISHED, 1)


@inline
def wait_for_tasks(board: Ints, step: int, n_tasks: int) -> None:
    finished = (step - 1) * n_tasks
    while finished < step * n_tasks:
        finished = _wait_for_change(board, _FINISHED, finished)


@inline
def wait_for_step(board: Ints, last_step: int) -> int:
    """The number of the step after `last_step`, or DISBANDED."""
    return _wait_for_change(board, _ANNOUNCED, last_step)


@inline
def _wait_for_change(board: Ints, cell: int, known: int) -> int:
    spins = 0
    while atomic_read(board, cell) == known:
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            yield_core()
    return int(atomic_read(board, cell))
