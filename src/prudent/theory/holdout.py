"""What a test set proves.

On rows that took no part in learning, a model's errors are coin flips whose bias is its true error. So the
binomial distribution bounds that error exactly, whatever the model is and however it was found.
"""

from dataclasses import dataclass
from typing import Any

from scipy.special import betaincc

from prudent.core.errors import InputError
from prudent.learners.parameters import real
from prudent.stats.intervals import exact_interval
from prudent.theory.bounds import LEAST_DELTA, Bound, claims_nothing, unknown_among
from prudent.theory.checks import CHANCE, as_count, require, require_if_given
from prudent.theory.solving import least_rows
from prudent.theory.theorems import SAME_SOURCE
from prudent.theory.words import at_least, at_most, confidence, counted

_MOST_ROWS = 10**12  # Far beyond, the incomplete beta function loses its digits.
_ROUNDING = 1 + 1e-11  # Rounding error must not add a row.
_THEOREM = "The exact binomial bound of Clopper and Pearson"
_ASSUMPTIONS = (
    "The test rows took no part in learning, tuning or choosing the model.",
    SAME_SOURCE,
    "The number of test rows was fixed before any was scored.",
)


@dataclass(frozen=True, repr=False)
class HoldoutBound(Bound):
    """A bound from test rows.

    Attributes:
        epsilon: The true error is at most this.
        low, high: An interval with the same confidence. It splits `delta` between its ends.
    """

    errors: float
    low: float
    high: float


def holdout_bound(
    errors: int, rows: int | None = None, *, epsilon: float | None = None, delta: float | None = None
) -> HoldoutBound:
    """What so many errors on test rows prove. Given two of `rows`, `epsilon` and `delta`, solve the third.

    If only one is given, `delta` is 0.05.

    >>> round(holdout_bound(errors=0, rows=100).epsilon, 4)
    0.0295
    >>> holdout_bound(errors=0, epsilon=0.01).rows
    299
    """
    if rows is None and epsilon is None:
        raise InputError("Give the number of test rows, or the epsilon that they are to prove.")
    if delta is None and None in (rows, epsilon):
        delta = 0.05
    return _solve(as_count("errors", errors, at_least=0), rows, epsilon, delta)


def holdout_size(width: float, delta: float = 0.05, error: float | None = None) -> HoldoutBound:
    """The test rows that make the interval for the true error at most `width` from end to end.

    `error` is the share of errors that you expect. Without it, the answer is enough for any share.

    >>> holdout_size(width=0.1).rows, holdout_size(width=0.1, error=0.05).rows
    (402, 94)
    """
    require(CHANCE, width=width, delta=delta)
    require_if_given(real(at_least=0, at_most=1), error=error)
    share = 0.5 if error is None else float(error)  # The interval is widest at one half.

    def is_enough(rows: int) -> bool:
        low, high = _interval(share * rows, rows, delta / 2)
        return high - low <= width

    rows = least_rows(is_enough)
    errors, (low, high) = share * rows, _interval(share * rows, rows, delta / 2)
    outcome = "whatever the number of errors" if error is None else f"if {100 * share:g}% of them are errors"
    statement = (
        f"With {counted(rows, 'test row')}, the {confidence(delta)} interval for the true error is at most "
        f"{width:g} wide (about ±{width / 2:g}), {outcome}."
    )
    working = (
        "m is the least for which high - low ≤ width, where each end leaves a tail of δ/2",
        f"m = {counted(rows)}, with an error rate of {share:g}{', the widest case' * (error is None)}",
        f"{high:.6g} - {low:.6g} = {high - low:.6g} ≤ {width:g}",
    )
    epsilon, evidence = _interval(errors, rows, delta)[1], (statement, _THEOREM, working, _ASSUMPTIONS)
    return HoldoutBound(rows, epsilon, float(delta), "rows", False, *evidence, errors, low, high)


def _solve(errors: int, rows: Any, epsilon: Any, delta: Any) -> HoldoutBound:
    unknown = unknown_among(rows, epsilon, delta)
    if rows is not None and errors > rows:
        raise InputError(f"There can't be {counted(errors, 'error')} on {counted(rows, 'row')}.")
    numbers = f"P(at most {counted(errors, 'error')} in {counted(rows) if rows else 'm'} rows"
    numbers += f" | true error {epsilon or 'ε'}) = {delta or 'δ'}"
    if unknown == "rows":
        rows = least_rows(lambda m: _chance_of_so_few(errors, m, epsilon) <= delta * _ROUNDING)
        result = f"m = {counted(rows)}"
    elif unknown == "epsilon":
        epsilon = _interval(errors, rows, delta)[1]
        result = f"ε = {at_most(epsilon)}"
    else:
        delta = max(_chance_of_so_few(errors, rows, epsilon), LEAST_DELTA)
        result = f"δ = {at_most(delta)}"
    rows, epsilon, delta = int(rows), float(epsilon), float(delta)
    low, high = _interval(errors, rows, delta / 2)
    working = "P(at most k errors in m rows | true error ε) = δ", numbers, result
    seen = f"{counted(errors, 'error')} on {counted(rows, 'test row')}"
    if is_vacuous := claims_nothing(epsilon, delta):
        statement = (
            f"The bound is vacuous: {seen} can't show that the true error is below {at_most(epsilon)}."
        )
    elif delta >= 0.5:  # A coin would do as well, and ε may be below the share of errors that was seen.
        statement = (
            f"With {seen}, a true error of at most {at_most(epsilon)} is not shown: the confidence is only "
            f"{confidence(delta)}."
        )
    else:
        statement = (
            f"With {seen}, the true error is guaranteed to be at most {at_most(epsilon)}, with "
            f"{confidence(delta)} confidence.\n"
            f"The two-sided interval, with the same confidence, is {at_least(low)} to {at_most(high)}."
        )
    evidence = statement, _THEOREM, working, _ASSUMPTIONS
    return HoldoutBound(rows, epsilon, delta, unknown, is_vacuous, *evidence, errors, low, high)


def _chance_of_so_few(errors: int, rows: int, true_error: float) -> float:
    _refuse_too_many(max(errors, rows))
    return float(betaincc(errors + 1, rows - errors, true_error)) if errors < rows else 1.0


def _interval(errors: float, rows: int, tail: float) -> tuple[float, float]:
    _refuse_too_many(rows)
    interval = exact_interval(errors, rows, tail)
    return interval.low, interval.high


def _refuse_too_many(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise InputError("Exact bounds stop at 1e12 test rows, and this takes more. Ask for less precision.")
