"""The time that a run has taken so far."""

import time
from collections.abc import Callable


class Stopwatch:
    """Starts when it is made. Tests inject the `clock`."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._started = clock()

    def elapsed(self) -> float:
        return self.clock() - self._started
