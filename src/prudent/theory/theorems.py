"""The sample bounds.

Each ties together the rows m, the error ε and the chance of failure δ. It is stated once, as ln δ, which is
small when m and ε are large; `bounds` solves that for whichever of the three is wanted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import log, log2

from prudent.theory.words import counted

SAME_SOURCE = "The rows are drawn independently, from the same distribution as the cases to come."
_FIXED_CLASS = "The class of hypotheses was chosen before the rows were seen."
_NO_NOISE = "Some hypothesis of the class labels every case rightly, so there is no noise."

_CONSISTENT = "every hypothesis that fits {rows} has a true error of at most {epsilon}"
_AGNOSTIC = "on {rows}, every hypothesis has a true error of at most its training error + {epsilon}"


@dataclass(frozen=True)
class Theorem:
    """A bound, and the words that go with it.

    Attributes:
        log_delta: From m and ε.
        formulas: For "rows", "epsilon" and "delta", the bound as it is written when that one is wanted.
        constants: The numbers that stand for the formulas' other symbols.
    """

    name: str
    log_delta: Callable[[float, float], float]
    formulas: dict[str, str]
    constants: dict[str, str]
    claim: str
    assumptions: tuple[str, ...]


def haussler(size: int) -> Theorem:
    """A hypothesis whose error is over ε survives m rows with a chance below exp(-εm). There are |H|."""
    log_size = log(size)
    return Theorem(
        "Haussler's bound for a finite class",
        lambda m, epsilon: log_size - epsilon * m,
        {
            "rows": "m ≥ (ln({H}) + ln(1/{δ})) / {ε}",
            "epsilon": "ε = (ln({H}) + ln(1/{δ})) / {m}",
            "delta": "δ = {H} · exp(-{ε} · {m})",
        },
        {"H": counted(size)},
        _CONSISTENT,
        (SAME_SOURCE, _FIXED_CLASS, _NO_NOISE),
    )


def hoeffding(size: int) -> Theorem:
    """A training error flatters by over ε with a chance below exp(-2ε²m). There are |H| of them."""
    log_size = log(size)
    return Theorem(
        "Hoeffding's agnostic bound for a finite class",
        lambda m, epsilon: log_size - 2 * epsilon**2 * m,
        {
            "rows": "m ≥ (ln({H}) + ln(1/{δ})) / (2 · {ε}²)",
            "epsilon": "ε = √((ln({H}) + ln(1/{δ})) / (2 · {m}))",
            "delta": "δ = {H} · exp(-2 · {ε}² · {m})",
        },
        {"H": counted(size)},
        _AGNOSTIC,
        (SAME_SOURCE, _FIXED_CLASS),
    )


def blumer(vc: int) -> Theorem:
    """A class of any size has few ways to label m rows, if its VC dimension is small."""
    rows = "(8 · {VC} · log2(13/{ε}) + 4 · log2(2/{δ})) / {ε}"
    return Theorem(
        "The VC bound of Blumer, Ehrenfeucht, Haussler and Warmuth",
        lambda m, epsilon: log(2) * (1 + 2 * vc * (log2(13) - log2(epsilon)) - epsilon * m / 4),
        {
            "rows": f"m ≥ {rows}",
            "epsilon": f"ε solves {{m}} = {rows}",
            "delta": "δ = 2 · (13/{ε})^(2 · {VC}) · 2^(-{ε} · {m} / 4)",
        },
        {"VC": counted(vc)},
        _CONSISTENT,
        (SAME_SOURCE, _FIXED_CLASS, _NO_NOISE),
    )


def vapnik(vc: int) -> Theorem:
    """Sauer's count of labellings holds only for m > VC. Below that, this is kept at its vacuous value."""
    epsilon = "√(({VC} · (ln(2 · {m}/{VC}) + 1) + ln(4/{δ})) / {m})"
    return Theorem(
        "Vapnik's agnostic bound (for m > VC)",
        lambda m, epsilon: log(4) + vc * (log(2 * max(m / vc, 1)) + 1) - epsilon**2 * m,
        {
            "rows": f"m solves {{ε}} = {epsilon}",
            "epsilon": f"ε = {epsilon}",
            "delta": "δ = 4 · (2e · {m}/{VC})^{VC} · exp(-{ε}² · {m})",
        },
        {"VC": counted(vc)},
        _AGNOSTIC,
        (SAME_SOURCE, _FIXED_CLASS),
    )


def tightest_rectangle(dimensions: int) -> Theorem:
    """Inside each of the target's 2d sides lies a strip of chance ε/2d. It is enough to hit them all."""
    sides = 2 * dimensions
    return Theorem(
        "The bound for the tightest rectangle",
        lambda m, epsilon: log(sides) - epsilon * m / sides,
        {
            "rows": "m ≥ (2 · {d} / {ε}) · ln(2 · {d} / {δ})",
            "epsilon": "ε = (2 · {d} / {m}) · ln(2 · {d} / {δ})",
            "delta": "δ = 2 · {d} · exp(-{ε} · {m} / (2 · {d}))",
        },
        {"d": counted(dimensions)},
        "the tightest rectangle learned from {rows} has a true error of at most {epsilon}",
        (SAME_SOURCE, "The positive cases are exactly those in some axis-aligned rectangle."),
    )
