"""One pool of threads for all kernels, safe to nest and to fork."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any, TypeVar

import joblib
import threadpoolctl

from prudent.core.deadline import OutOfTime
from prudent.core.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


@functools.cache
def usable_cores() -> int:
    """The cores that affinity and the container's CPU quota leave us."""
    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` asks for: None and -1 mean all usable cores, -2 all but one."""
    if n_jobs is None:
        return usable_cores()
    if n_jobs == 0:
        raise InputError("n_jobs can't be 0: give a number of threads, or -1 for all cores.")
    return n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)


@functools.cache
def pool() -> ThreadPoolExecutor:
    """The shared pool. Never wait for a job in it that has not started: see `dismiss`."""
    return ThreadPoolExecutor(max(4, usable_cores()), thread_name_prefix="prudent")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # A child has none of its parent's threads.


def dismiss(helpers: Iterable[Future[Result]]) -> None:
    """Wait for the helpers that started and drop the rest, so that a busy pool can't deadlock."""
    started = [helper for helper in helpers if not helper.cancel()]
    wait(started)
    for helper in sorted(started, key=lambda helper: isinstance(helper.exception(), OutOfTime)):
        helper.result()


def map_in_threads(function: Callable[[Task], Result], tasks: Iterable[Task], n_threads: int) -> list[Result]:
    """`function` of each task, in order. The calling thread works too; an error stops the rest."""
    waiting = deque(enumerate(tasks))
    if n_threads <= 1 or len(waiting) <= 1:
        return [function(task) for _, task in waiting]
    results: dict[int, Result] = {}

    def work() -> None:
        try:
            while claimed := _claim(waiting):
                results[claimed[0]] = function(claimed[1])
        finally:
            waiting.clear()

    helpers = [pool().submit(work) for _ in range(min(n_threads, len(waiting)) - 1)]
    try:
        work()
    except BaseException as error:
        # A helper's error must not hide this one, which may be Ctrl-C, unless it is what ended the deadline.
        with suppress(OutOfTime if isinstance(error, OutOfTime) else Exception):
            dismiss(helpers)
        raise
    dismiss(helpers)
    return [results[position] for position in range(len(results))]


def _claim(waiting: deque[tuple[int, Task]]) -> tuple[int, Task] | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class _OneBlasThread:
    """The limit is the whole process's, so of the threads that want it, the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._n_inside, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limit.enter_context(_blas().limit(limits=1))
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limit.close()


@functools.cache
def one_blas_thread() -> AbstractContextManager[None]:
    """For work that our own threads share out already, with which BLAS's would only compete."""
    return _OneBlasThread()


@functools.cache
def _blas() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """(start, stop) of consecutive pieces of at most `size` that cover range(length)."""
    return [(start, min(start + size, length)) for start in range(0, length, size)]
