"""Sizing work to the time that is left."""

import math
from collections.abc import Callable
from typing import TypeAlias

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline

Predict: TypeAlias = Callable[[Floats], Floats]


def affordable(deadline: Deadline, per_second: float, least: int, most: int) -> int:
    """How much work of a known speed fits. It moves in doublings, so that jitter seldom changes a result."""
    amount = min(max(deadline.remaining() * per_second, 1), 2 * most)
    return min(max(2 ** int(math.log2(amount)), least), most)


class Pace:
    """Times predictions, whose speed can't be known ahead, to tell how many more fit.

    With time to spare only `most_rows` limits the work, so the result does not depend on the clock.
    """

    def __init__(self, deadline: Deadline, most_rows: float = math.inf) -> None:
        self._deadline, self._rows_left = deadline, most_rows
        self._seconds, self._rows = 0.0, 0

    def predict(self, predict: Predict, make_rows: Callable[[], Floats]) -> Floats:
        started = self._deadline.clock()
        outputs = predict(make_rows())
        self._seconds += self._deadline.clock() - started
        self._rows += len(outputs)
        self._rows_left -= len(outputs)
        return outputs

    def rows_left(self) -> float:
        seconds = self._deadline.remaining()
        if seconds <= 0:
            return 0
        return min(self._rows_left, seconds * self._rows / self._seconds if self._seconds else math.inf)
