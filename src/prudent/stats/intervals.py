"""Estimates, and 95% intervals that respect the range of what they measure."""

import math
from dataclasses import dataclass, replace

from scipy import special

_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A measured value and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.4g} ({self.low:.4g} to {self.high:.4g})"

    def sqrt(self) -> "Estimate":
        return Estimate(math.sqrt(self.value), math.sqrt(self.low), math.sqrt(self.high))

    def complement(self) -> "Estimate":
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


def margin(standard_error: float, n_cases: float, tail: float = _TAIL) -> float:
    """The distance from a mean that leaves `tail` of Student's distribution beyond it."""
    return float(special.stdtrit(max(n_cases - 1, 1), 1 - tail)) * standard_error


def share_interval(share: float, standard_error: float, n_cases: float) -> Estimate:
    """Clopper and Pearson's interval, for as many coin flips as would give this standard error.

    A share of 0 or 1 has no spread to go by, so it counts as `n_cases` flips.
    """
    share = min(max(share, 0.0), 1.0)
    spread = share * (1 - share)
    flips = spread / standard_error**2 if spread > 0 and standard_error > 0 else n_cases
    return replace(exact_interval(share * flips, flips), value=share)


def exact_interval(hits: float, flips: float, tail: float = _TAIL) -> Estimate:
    """Clopper and Pearson's interval for a coin's bias. Each end is wrong with a chance of at most `tail`."""
    misses = flips - hits
    low = special.betaincinv(hits, misses + 1, tail) if hits > 0 else 0.0
    high = special.betainccinv(hits + 1, misses, tail) if misses > 0 else 1.0
    return Estimate(hits / flips if flips else 0.0, float(low), float(high))


def positive_interval(mean: float, standard_error: float, n_cases: float) -> Estimate:
    """An interval for a mean of losses. It is even on a log scale, since a few large losses skew it."""
    if mean <= 0:
        return Estimate(0.0, 0.0, margin(standard_error, n_cases))
    factor = math.exp(min(margin(standard_error, n_cases) / mean, 50))
    return Estimate(mean, mean / factor, mean * factor)


def bounded_interval(mean: float, n_cases: float) -> Estimate:
    """Hoeffding's interval for a mean of independent losses from 0 to 1. It holds at any sample size.

    It is all the means whose relative entropy from the one seen is at most log(1 / tail) / n_cases.
    If the cases have weights, `n_cases` is their sum over the greatest.
    """
    mean, most = min(max(mean, 0.0), 1.0), -math.log(_TAIL) / n_cases

    def limit(outside: float) -> float:
        inside = mean
        for _ in range(60):
            middle = (inside + outside) / 2
            entropy = special.rel_entr(mean, middle) + special.rel_entr(1 - mean, 1 - middle)
            inside, outside = (middle, outside) if entropy <= most else (inside, middle)
        return outside

    return Estimate(mean, limit(0.0), limit(1.0))
