"""PAC bounds: how many rows make a learner probably (1 - δ) approximately (ε) correct."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from prudent.core.errors import InputError
from prudent.learners.parameters import BOOLEAN
from prudent.theory import theorems
from prudent.theory.checks import CHANCE, as_count, require, require_if_given
from prudent.theory.classes.base import HypothesisClass
from prudent.theory.classes.finite import as_class
from prudent.theory.solving import MOST_ROWS, least_number
from prudent.theory.theorems import Theorem
from prudent.theory.words import at_most, confidence, counted

LEAST_DELTA = 1e-300  # A smaller chance would be rounded to 0, which is certainty.


@dataclass(frozen=True, repr=False)
class Bound:
    """A claim about true error, with its working. It fails with a probability of at most `delta`.

    Attributes:
        solved_for: "rows", "epsilon" or "delta".
        is_vacuous: Whether it claims nothing, since `epsilon` or `delta` is 1.
        working: The formula, the formula with its numbers, and the result.
    """

    rows: int
    epsilon: float
    delta: float
    solved_for: str
    is_vacuous: bool
    statement: str
    theorem: str
    working: tuple[str, ...]
    assumptions: tuple[str, ...]

    def __repr__(self) -> str:
        working = [f"{self.theorem}:", *(f"  {line}" for line in self.working)]
        assumptions = ["Assuming:", *(f"  - {line}" for line in self.assumptions)]
        return "\n".join([self.statement, *working, *assumptions])


def pac_bound(
    *,
    hypotheses: Any = None,
    vc_dimension: int | None = None,
    rows: int | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    agnostic: bool = False,
) -> Bound:
    """Given two of `rows`, `epsilon` and `delta`, solve for the third.

    Describe the class by `hypotheses`, which is its size or the class itself, or by `vc_dimension`. An
    `agnostic` bound allows noise, and its `epsilon` is how far true error may exceed training error.

    >>> print(*pac_bound(hypotheses=10, epsilon=0.1, delta=0.2).working, sep="\\n")
    m ≥ (ln(|H|) + ln(1/δ)) / ε
    m ≥ (ln(10) + ln(1/0.2)) / 0.1
    m ≥ 39.12, so 40 rows
    >>> pac_bound(vc_dimension=50, rows=100, delta=0.05).is_vacuous
    True
    """
    return _solve(_theorem_for(hypotheses, vc_dimension, agnostic), rows, epsilon, delta)


def rectangle_bound(
    *, dimensions: int = 2, rows: int | None = None, epsilon: float | None = None, delta: float | None = None
) -> Bound:
    """As `pac_bound`, for the learner that takes the tightest rectangle around the positive rows.

    >>> round(rectangle_bound(rows=1000, delta=0.05).epsilon, 4)
    0.0175
    """
    return _solve(theorems.tightest_rectangle(_modest_count("dimensions", dimensions)), rows, epsilon, delta)


def samples_needed(
    epsilon: float,
    delta: float,
    hypotheses: Any = None,
    vc_dimension: int | None = None,
    agnostic: bool = False,
) -> int:
    """The rows that `pac_bound` asks for.

    >>> samples_needed(epsilon=0.1, delta=0.2, hypotheses=10)
    40
    """
    require(CHANCE, epsilon=epsilon, delta=delta)
    return _solve(_theorem_for(hypotheses, vc_dimension, agnostic), None, epsilon, delta).rows


def rectangle_samples(epsilon: float, delta: float, dimensions: int = 2) -> int:
    """The rows that `rectangle_bound` asks for.

    >>> rectangle_samples(epsilon=0.1, delta=0.05)
    176
    """
    require(CHANCE, epsilon=epsilon, delta=delta)
    return rectangle_bound(dimensions=dimensions, epsilon=epsilon, delta=delta).rows


def unknown_among(rows: Any, epsilon: Any, delta: Any) -> str:
    """The name of the one that is left out. The others are checked."""
    require_if_given(CHANCE, epsilon=epsilon, delta=delta)
    if rows is not None:
        _modest_count("rows", rows)
    given = {"rows": rows, "epsilon": epsilon, "delta": delta}
    left_out = [name for name, value in given.items() if value is None]
    if len(left_out) != 1:
        raise InputError("Give exactly two of rows, epsilon and delta. The third is solved for.")
    return left_out[0]


def claims_nothing(epsilon: float, delta: float) -> bool:
    """Whether either is 1, as it is printed."""
    return "1" in (at_most(epsilon), at_most(delta))


def _modest_count(name: str, value: Any) -> int:
    if (count := as_count(name, value)) > MOST_ROWS:
        raise InputError(f"{name} must be at most 1e100, not {counted(count)}.")
    return count


def _theorem_for(hypotheses: Any, vc_dimension: Any, agnostic: bool) -> Theorem:
    require(BOOLEAN, agnostic=agnostic)
    if (hypotheses is None) == (vc_dimension is None):
        raise InputError("Give either the number of hypotheses or the VC dimension, and not both.")
    if isinstance(hypotheses, HypothesisClass | Mapping | list | tuple | type):
        hypotheses, vc_dimension = _size_or_dimension(as_class(hypotheses))
    if vc_dimension == math.inf:
        raise InputError(
            "A class of infinite VC dimension is not PAC-learnable: no number of rows is enough."
        )
    if hypotheses == math.inf:
        raise InputError("An infinite class is bounded by its VC dimension. Give that instead.")
    if vc_dimension is None:
        return (theorems.hoeffding if agnostic else theorems.haussler)(as_count("hypotheses", hypotheses))
    return (theorems.vapnik if agnostic else theorems.blumer)(_modest_count("vc_dimension", vc_dimension))


def _size_or_dimension(hypotheses: HypothesisClass) -> tuple[float | None, float | None]:
    if hypotheses.size < math.inf:
        return hypotheses.size, None
    if hypotheses.known_vc_dimension is None:
        raise InputError(f"The class of {hypotheses.name} states no size and no known_vc_dimension. Set one.")
    return None, hypotheses.known_vc_dimension


def _solve(theorem: Theorem, rows: Any, epsilon: Any, delta: Any) -> Bound:
    unknown = unknown_among(rows, epsilon, delta)
    rows, epsilon, delta = rows and int(rows), epsilon and float(epsilon), delta and float(delta)
    working = _formula_twice(theorem, unknown, m=rows, ε=epsilon, δ=delta)
    if unknown == "rows":
        exact = least_number(lambda m: theorem.log_delta(m, epsilon) <= math.log(delta))
        rows = max(1, math.ceil(exact - min(1e-12 * exact, 0.01)))  # Rounding error must not add a row.
        result = f"m ≥ {f'{exact:,.2f}, so ' * (exact < 1e12)}{counted(rows, 'row')}"
    elif unknown == "epsilon":
        epsilon = least_number(lambda error: theorem.log_delta(rows, error) <= math.log(delta))
        result = f"ε = {at_most(epsilon)}" if epsilon < 1 else "ε ≥ 1"
    else:
        delta = max(math.exp(min(theorem.log_delta(rows, epsilon), 0)), LEAST_DELTA)
        result = f"δ {'=' if delta > LEAST_DELTA else '≤'} {at_most(delta)}" if delta < 1 else "δ ≥ 1"
    epsilon = min(epsilon, 1.0)
    is_vacuous = claims_nothing(epsilon, delta)
    statement = _vacuous(rows, epsilon) if is_vacuous else _claim(theorem, rows, epsilon, delta)
    evidence = statement, theorem.name, (*working, result), theorem.assumptions
    return Bound(rows, epsilon, delta, unknown, is_vacuous, *evidence)


def _formula_twice(theorem: Theorem, unknown: str, **given: float | None) -> tuple[str, str]:
    """In symbols, and then with the numbers that are known."""
    symbols = {symbol: "|H|" if symbol == "H" else symbol for symbol in (*given, *theorem.constants)}
    numbers = {
        symbol: counted(value) if symbol == "m" else repr(value) for symbol, value in given.items() if value
    }
    formula = theorem.formulas[unknown]
    return formula.format_map(symbols), formula.format_map(symbols | theorem.constants | numbers)


def _claim(theorem: Theorem, rows: int, epsilon: float, delta: float) -> str:
    claim = theorem.claim.format(rows=counted(rows, "row"), epsilon=at_most(epsilon))
    return f"With probability at least {confidence(delta)}, {claim}."


def _vacuous(rows: int, epsilon: float) -> str:
    symbol, quantity = ("ε", "error") if at_most(epsilon) == "1" else ("δ", "probability")
    return (
        f"The bound is vacuous: with {counted(rows, 'row')}, {symbol} is not below 1, and no "
        f"{quantity} is above 1 anyway. It needs more rows, or a smaller class."
    )
