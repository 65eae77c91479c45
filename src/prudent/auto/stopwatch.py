"""The time that a run has taken so far."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prudent.core.deadline import Deadline
from prudent.core.kernels import seconds_compiling


class Stopwatch:
    """Starts when it is made, and leaves out compilation. Tests inject the `clock`."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._started, self._compiling = clock(), seconds_compiling()

    def elapsed(self) -> float:
        return max(0.0, self.clock() - self._started - (seconds_compiling() - self._compiling))

    def until(self, seconds: float) -> Deadline:
        """The moment when that much will have elapsed."""
        return Deadline(seconds - self.elapsed(), self.clock)

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = self.elapsed()
        yield
        self._started, self._compiling = self.clock() - before, seconds_compiling()
