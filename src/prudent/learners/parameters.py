"""Rules that say which values a learner's parameters may take."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.errors import InputError


@dataclass(frozen=True)
class Rule:
    """A test of a value, and the words for what passes it. Combine rules with `|`."""

    accepts: Callable[[Any], bool]
    description: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.accepts(value) or other.accepts(value),
            f"{self.description}, or {other.description}",
        )


def whole(*, at_least: float = -math.inf, at_most: float = math.inf) -> Rule:
    """An integer. True and False are not taken for 1 and 0."""
    return Rule(
        lambda value: _is(value, (int, np.integer)) and at_least <= value <= at_most,
        "a whole number" + _limits(at_least=at_least, at_most=at_most),
    )


def real(
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    below: float = math.inf,
    at_most: float = math.inf,
) -> Rule:
    """A finite number, whole or not."""
    return Rule(
        lambda value: (
            _is(value, (float, int, np.floating, np.integer))
            and above < value < below
            and at_least <= value <= at_most
        ),
        "a number" + _limits(above=above, at_least=at_least, below=below, at_most=at_most),
    )


def one_of(*options: object) -> Rule:
    """One of these values, of the same type: 1 is not True."""

    def accepts(value: object) -> bool:
        value = value.item() if isinstance(value, np.generic) else value
        return any(isinstance(value, type(option)) and value == option for option in options)

    return Rule(accepts, " or ".join(map(repr, options)))


def instance_of(*types: type) -> Rule:
    return Rule(lambda value: isinstance(value, types), " or ".join(f"a {kind.__name__}" for kind in types))


def check_parameters(owner: object, rules: Mapping[str, Rule]) -> None:
    for name, rule in rules.items():
        if not rule.accepts(value := getattr(owner, name)):
            raise InputError(f"{name} of {type(owner).__name__} must be {rule.description}, not {value!r}.")


def _is(value: object, types: tuple[type, ...]) -> bool:
    return isinstance(value, types) and not isinstance(value, bool)


def _limits(**limits: float) -> str:
    stated = [f"{name.replace('_', ' ')} {limit}" for name, limit in limits.items() if math.isfinite(limit)]
    return f" ({' and '.join(stated)})" if stated else ""


BOOLEAN = one_of(True, False)
N_JOBS = one_of(None) | whole(at_least=1) | whole(at_most=-1)
RANDOM_STATE = one_of(None) | whole(at_least=0) | instance_of(np.random.RandomState, np.random.Generator)
