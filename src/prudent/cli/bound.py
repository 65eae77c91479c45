"""prudent bound"""

import dataclasses
import json
import re
from decimal import Decimal
from typing import Annotated, Any

from typer import Option

import prudent
from prudent.cli import options
from prudent.core.errors import InputError

_COUNT = re.compile(r"(\d{1,3}(,\d{3})+|\d{1,4000}|\d{1,9}(\.\d+)?e\+?\d{1,5})", re.IGNORECASE)
_MOST_BITS = 10**7

# For each question, the options that go with it.
_QUESTIONS = {
    "hypotheses": {"rows", "epsilon", "delta", "agnostic"},
    "vc_dimension": {"rows", "epsilon", "delta", "agnostic"},
    "rectangle": {"rows", "epsilon", "delta"},
    "errors": {"rows", "epsilon", "delta"},
    "width": {"delta", "error_rate"},
}


def _option(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description)


def bound(
    hypotheses: Annotated[str | None, _option("N", "The size of a finite class: 1000, 1e6 or 3^20.")] = None,
    vc_dimension: Annotated[str | None, _option("N", "The VC dimension of a class.")] = None,
    rectangle: Annotated[str | None, _option("D", "The tightest rectangle in D dimensions.")] = None,
    errors: Annotated[str | None, _option("K", "The errors made on test rows.")] = None,
    width: Annotated[str | None, _option("X", "The width of interval wanted from test rows.")] = None,
    rows: Annotated[str | None, _option("N", "The number of rows.")] = None,
    epsilon: Annotated[str | None, _option("X", "The error allowed: 0.1 or 10%.")] = None,
    delta: Annotated[str | None, _option("X", "The chance that the bound fails. 0.05 for test rows.")] = None,
    error_rate: Annotated[str | None, _option("X", "With --width, the error that you expect.")] = None,
    agnostic: Annotated[
        bool, Option("--agnostic", help="Allow noise: epsilon is added to the training error.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Say how many rows are needed, or what a test set proves.

    With --hypotheses, --vc-dimension or --rectangle, give two of --rows, --epsilon and --delta, and the third
    is solved for. --errors K --rows N bounds the true error from test rows. --width X gives the test rows
    that make the interval so narrow.
    """
    counts = {"hypotheses": hypotheses, "vc_dimension": vc_dimension, "rectangle": rectangle}
    counts |= {"errors": errors, "rows": rows}
    shares = {"width": width, "epsilon": epsilon, "delta": delta, "error_rate": error_rate}
    given: dict[str, Any] = {name: _count(name, text) for name, text in counts.items() if text is not None}
    given |= {name: _share(name, text) for name, text in shares.items() if text is not None}
    answer = _answer(given | {"agnostic": True} if agnostic else given)
    print(json.dumps(dataclasses.asdict(answer), indent=2) if as_json else answer)


def _answer(given: dict[str, Any]) -> Any:
    question = next((name for name in _QUESTIONS if name in given), None)
    if question is None:
        raise InputError(f"Give one of {', '.join(map(_flag, _QUESTIONS))}. See prudent bound --help.")
    if strays := sorted(given.keys() - _QUESTIONS[question] - {question}):
        raise InputError(f"{_flag(strays[0])} does not go with {_flag(question)}. Leave one of them out.")
    if question == "width":
        return prudent.theory.holdout_size(error=given.pop("error_rate", None), **given)
    if question == "errors":
        return prudent.theory.holdout_bound(**given)
    if question == "rectangle":
        return prudent.theory.rectangle_bound(dimensions=given.pop("rectangle"), **given)
    return prudent.theory.pac_bound(**given)


def _count(name: str, text: str) -> int:
    """1000, 1,000, 1e3 or 10^3. Powers are taken from the right, so 2^2^4 is 65,536."""
    count = 1
    for part in reversed(re.split(r"\s*(?:\^|\*\*)\s*", text.strip())):
        number = Decimal(part.replace(",", "")) if _COUNT.fullmatch(part) else None
        if number is None or number != (base := int(number)):
            raise InputError(
                f"{_flag(name)} must be a whole number, such as 1000, 1e6 or 2^20, not {text!r}."
            )
        if count * (base.bit_length() - 1) > _MOST_BITS:
            raise InputError(f"{_flag(name)} must be at most 2^{_MOST_BITS}, not {text!r}.")
        count = base**count
    return count


def _share(name: str, text: str) -> float:
    """0.05 or 5%."""
    number = text.strip()
    try:
        return float(f"{number[:-1].strip()}e-2" if number.endswith("%") else number)
    except ValueError:
        raise InputError(f"{_flag(name)} must be a number, such as 0.05 or 5%, not {text!r}.") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
