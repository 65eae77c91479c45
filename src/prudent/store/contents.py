"""What a learner or a part holds, and whether that is of the types that its class declares."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from prudent.core.errors import InputError
from prudent.learners.base import Learner
from prudent.store.catalog import LEARNERS, READING, Absent, Attributes

_OR_NUMPY: dict[Any, tuple[type, ...]] = {
    bool: (bool, np.bool_),
    int: (int, np.integer),
    float: (float, int, np.floating, np.integer),
}


@functools.cache
def field_types(part: type) -> Attributes:
    """The fields that a dataclass's constructor takes."""
    hints = get_type_hints(part)
    return {field.name: hints[field.name] for field in dataclasses.fields(part) if field.init}


def fitted_attributes(learner: Learner) -> dict[str, Any]:
    return {name: value for name, value in vars(learner).items() if name.endswith("_") and name[0] != "_"}


def fitted_types(learner: Learner, names: Iterable[str]) -> Attributes:
    """What a learner must hold if it has these attributes. As another's parameter, it is unfitted."""
    names, (_, own) = set(names), LEARNERS[type(learner).__name__]
    return READING | own if names & READING.keys() else own if names else {}


def check_types(owner: object, types: Mapping[str, Any]) -> None:
    for name, hint in types.items():
        if not _test_for(hint)(getattr(owner, name, Absent())):
            raise InputError(f"{name} of {type(owner).__name__} is missing, or of the wrong type.")


@functools.cache
def _test_for(hint: Any) -> Callable[[Any], bool]:
    """A test of whether a value is of the annotated type, to any depth."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return lambda value: True
    if hint is object:
        return lambda value: not isinstance(value, Absent)
    if origin is None:
        return lambda value: isinstance(value, _OR_NUMPY.get(hint, hint))
    if origin is Literal:
        return lambda value: any(type(value) is type(option) and value == option for option in arguments)
    if origin in (Union, UnionType):
        options = [*map(_test_for, arguments)]
        return lambda value: any(test(value) for test in options)
    if origin in (list, tuple, dict):
        return _test_for_collection(origin, arguments)
    return _test_for_array(arguments)


def _test_for_collection(kind: Any, arguments: tuple[Any, ...]) -> Callable[[Any], bool]:
    tests = [_test_for(argument) for argument in arguments if argument is not ...]
    if kind is dict:
        return lambda value: type(value) is dict and all(tests[0](k) and tests[1](value[k]) for k in value)
    if kind is list or ... in arguments:
        return lambda value: isinstance(value, kind) and all(map(tests[0], value))
    return lambda value: (
        type(value) is tuple
        and len(value) == len(tests)
        and all(test(item) for test, item in zip(tests, value, strict=True))
    )


def _test_for_array(arguments: tuple[Any, ...]) -> Callable[[Any], bool]:
    [scalar] = get_args(arguments[-1]) or arguments[-1:]
    return lambda value: isinstance(value, np.ndarray) and (scalar is Any or value.dtype == scalar)
