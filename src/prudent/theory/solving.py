"""Finding where a condition starts to hold, for bounds that have no closed form."""

from collections.abc import Callable

from prudent.core.errors import InputError

MOST_ROWS = 10**100


def least_number(holds: Callable[[float], bool]) -> float:
    """The least positive float for which it holds, given that it holds for all greater ones."""
    low, high = 0.0, 1.0
    while not holds(high):
        low, high = high, 2 * high
        _refuse_too_many(high)
    while low < (middle := (low + high) / 2) < high:
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def least_rows(holds: Callable[[int], bool]) -> int:
    """The least positive whole number for which it holds."""
    return int(least_number(lambda rows: rows >= 1 and holds(int(rows))))


def _refuse_too_many(rows: float) -> None:
    if rows > MOST_ROWS:
        raise InputError("The answer is over 1e100. Ask for less precision, or take a smaller class.")
