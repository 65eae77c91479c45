"""Checks on the parts of a network. Every error names its variable."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError, did_you_mean
from prudent.core.threads import thread_count

Variables: TypeAlias = Mapping[str, tuple[str, ...]]
SomeNames: TypeAlias = str | Iterable[str]

TOLERANCE = 1e-3  # Files round their probabilities.
ROUNDING = 1e-12  # A row this near to 1 is left alone, so that writing and reading changes nothing.
MOST_AXES = 64  # NumPy's limit.


def listed(names: Any) -> tuple[str, ...]:
    """One name or several, as a tuple of text."""
    if type(names) is not tuple and (isinstance(names, str) or not isinstance(names, Iterable)):
        return () if names is None else (str(names),)
    return tuple(map(str, names))


def in_order(names: Any, what: str) -> tuple[str, ...]:
    """Names whose order says which number of a table is which."""
    if isinstance(names, set | frozenset):
        raise InputError(f"A set has no order. Give {what} as a list.")
    return listed(names)


def checked_parents(name: str, parents: Any) -> tuple[str, ...]:
    if name in (texts := in_order(parents, f"the parents of {name!r}")):
        raise InputError(f"{name!r} is its own parent, which is a cycle. Remove that arc.")
    return texts


def check_dictionaries(**arguments: object) -> None:
    for name, value in arguments.items():
        if not hasattr(value, "items"):
            raise InputError(f"{name} must be a dictionary keyed by variables, not a {type(value).__name__}.")


def some_of(names: Collection[str], most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, itertools.islice(names, most))) + rest


def spelled(states: Mapping[str, Any], most: int = 8) -> str:
    """Such as `Rain='yes', Wet='no'`, on one line whatever the names hold."""
    pairs = [f"{repr(name)[1:-1]}={state!r}" for name, state in itertools.islice(states.items(), most)]
    return ", ".join(pairs) + (f" and {len(states) - most:,} more" if len(states) > most else "")


def checked_states(name: str, states: Any) -> tuple[str, ...]:
    texts = in_order(states, f"the states of {name!r}")
    if not texts:
        raise InputError(f"Variable {name!r} has no states. Give it at least one.")
    if len(set(texts)) < len(texts):
        raise InputError(f"Variable {name!r} has the state {_repeated(texts)!r} twice. Rename one.")
    return texts


def unknown_variable(name: object, known: Iterable[str]) -> InputError:
    return InputError(f"There is no variable {name!r}.{did_you_mean(str(name), known) or ' Check its name.'}")


def unknown_state(name: str, state: object, states: Collection[str]) -> InputError:
    return InputError(f"Variable {name!r} has no state {state!r}. Its states are {some_of(states)}.")


def shape_of(owner: str, scope: Sequence[str], variables: Variables) -> tuple[int, ...]:
    """The shape of `owner`'s table, whose variables must be known and distinct."""
    try:
        shape = tuple([len(variables[name]) for name in scope])
    except KeyError as error:
        hint = did_you_mean(error.args[0], variables) or " Add that first."
        raise InputError(
            f"The table of {owner} uses {error.args[0]!r}, which is no variable.{hint}"
        ) from None
    if len(set(scope)) < len(scope):
        raise InputError(f"The table of {owner} uses {_repeated(scope)!r} twice. List it once.")
    if len(scope) > MOST_AXES:
        raise InputError(f"The table of {owner} has {len(scope)} variables. At most {MOST_AXES} fit in one.")
    return shape


def shaped(owner: str, table: Any, shape: tuple[int, ...]) -> Floats:
    """A table given in full, as rows or flat, with the last variable changing fastest."""
    try:
        values = np.asarray(table, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"The table of {owner} must hold numbers, in rows of one length.") from None
    if values.shape == shape:
        return values
    if values.size != math.prod(shape) or values.shape not in {(values.size,), _as_rows(shape)}:
        has, needs = (" x ".join(map(str, sides)) or "1" for sides in (values.shape, shape))
        raise InputError(f"The table of {owner} has {has} numbers, but its states need {needs}.")
    return values.reshape(shape)


def check_weights(owner: str, cells: Floats) -> None:
    if not (cells.min() >= 0 and cells.max() < math.inf):
        wrong = cells.flat[np.argmin((cells >= 0) & (cells < math.inf))]
        raise InputError(f"The table of {owner} holds {wrong}. Its numbers must be finite and at least 0.")


def row_states(variables: Variables, parents: Sequence[str], row: int) -> dict[str, str]:
    """The parents' states in one row of a table."""
    places = np.unravel_index(row, [len(variables[parent]) for parent in parents]) if parents else ()
    return {parent: variables[parent][place] for parent, place in zip(parents, places, strict=True)}


def _as_rows(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (math.prod(shape[:-1]), *shape[-1:])


def _repeated(names: Iterable[str]) -> str:
    return Counter(names).most_common(1)[0][0]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= most:
        limits = f"at least {least:,}" + (f" and at most {most:,}" if most < math.inf else "")
        raise InputError(f"{name} must be a whole number ({limits}), not {value!r}.")
    return int(value)


def one_of(name: str, value: object, options: Collection[str]) -> None:
    if not (isinstance(value, str) and value in options):
        raise InputError(f"{name} must be one of {some_of(options)}, not {value!r}.")


def threads_for(n_jobs: int | None) -> int:
    if not isinstance(n_jobs, int | np.integer | None):
        raise InputError(f"n_jobs must be a number of threads, or None for all cores, not {n_jobs!r}.")
    return thread_count(n_jobs)
