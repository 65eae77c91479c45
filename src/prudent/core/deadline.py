"""Time limits that long computations check between steps."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class OutOfTime(Exception):
    """The deadline passed before the work was done."""


class Deadline:
    """A moment `seconds` from now. Tests inject the `clock`."""

    def __init__(self, seconds: float = math.inf, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._end = clock() + seconds
        self._outer: Deadline | None = None

    def within(self, seconds: float) -> "Deadline":
        """One that passes after `seconds`, or with this one if that is sooner."""
        inner = Deadline(seconds, self.clock)
        inner._outer = self
        return inner

    def remaining(self) -> float:
        return min(self._end - self.clock(), self._outer.remaining() if self._outer else math.inf)

    def check(self) -> None:
        if self.remaining() <= 0:
            raise OutOfTime

    def expire(self) -> None:
        """End it now, so that other threads stop at their next check."""
        self._end = -math.inf

    @contextmanager
    def expiring_on_error(self) -> Iterator[None]:
        """So that after an error or Ctrl-C in one thread, nobody waits for the others to finish."""
        try:
            yield
        except BaseException:
            self.expire()
            raise
