"""Refusing arguments that make no sense, and searches that would never end."""

from typing import Any

import numpy as np

from prudent.core.errors import InputError
from prudent.learners.parameters import Rule, instance_of, one_of, real, whole
from prudent.theory.words import counted

CHANCE = Rule(real(above=0, below=1).accepts, "a number between 0 and 1, such as 0.05 for 5%")


def require(rule: Rule, **arguments: object) -> None:
    for name, value in arguments.items():
        if not rule.accepts(value):
            raise InputError(f"{name} must be {rule.description}, not {value!r}.")


def require_if_given(rule: Rule, **arguments: object) -> None:
    require(rule, **{name: value for name, value in arguments.items() if value is not None})


def as_count(name: str, value: Any, at_least: int = 1) -> int:
    """A whole number, which may be written as 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    require(whole(at_least=at_least), **{name: value})
    return int(value)


def refuse_above(limit: int, size: float, things: str, fix: str) -> None:
    if size > limit:
        raise InputError(f"That means going through {counted(size)} {things}; the limit is {limit:,}. {fix}")


def generator(random_state: Any) -> np.random.Generator:
    require(one_of(None) | whole(at_least=0) | instance_of(np.random.Generator), random_state=random_state)
    return np.random.default_rng(random_state)
