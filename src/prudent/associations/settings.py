"""Checking thresholds and limits."""

import math
from numbers import Integral, Real

from prudent.core.errors import InputError

NO_LIMIT = 2**31 - 1


def option(name: str) -> str:
    """A keyword and its flag, for a message."""
    return f"{name} (--{name.replace('_', '-')})"


def share(name: str, value: object, may_be_zero: bool = False) -> float:
    number = float(value) if isinstance(value, Real) else math.nan
    if not (0 < number <= 1 or (may_be_zero and number == 0)):
        bounds = "from 0 to 1" if may_be_zero else "above 0 and at most 1"
        raise InputError(f"{option(name)} must be a share {bounds}, such as 0.05 for 5%, not {value!r}.")
    return number


def limit(name: str, value: object, least: int = 1) -> int:
    """A whole number, or NO_LIMIT for None."""
    if value is None:
        return NO_LIMIT
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option(name)} must be a whole number, at least {least}, not {value!r}.")
    return min(int(value), NO_LIMIT)


def least_count(min_support: float, n_baskets: int) -> int:
    """The fewest baskets with that support. Rounding up is not enough: in floats, 0.28 * 25 is above 7."""
    count = math.ceil(share("min_support", min_support) * n_baskets)
    return next(near for near in (count - 1, count, count + 1) if near / n_baskets >= min_support)
