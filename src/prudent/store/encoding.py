"""A model as JSON and arrays. What JSON lacks is an object whose key says what it is."""

import datetime as dt
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.learners.base import Learner
from prudent.learners.parameters import check_parameters
from prudent.stats.costs import Costs
from prudent.store.archive import ARRAY_KINDS
from prudent.store.catalog import class_named
from prudent.store.contents import check_types, field_types, fitted_attributes, fitted_types


class Encoder:
    """Encodes a value, and collects its `arrays` by the names of their files."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def encode(self, value: Any, where: str) -> Any:
        """`where` says how to reach the value from the model, for the sake of errors."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return self._items(value, where)
        if kind is tuple:
            return {"tuple": self._items(value, where)}
        if kind is dict:
            return {"dict": [self._items(pair, where) for pair in value.items()]}
        if kind is np.ndarray:
            return self._array(value, where)
        if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS:
            return {"scalar": self._file_for(np.asarray(value))}
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return None  # It has served its purpose, and no prediction depends on it.
        if class_named(kind.__name__) is kind:
            return self._learner(value, where) if isinstance(value, Learner) else self._part(value, where)
        return _simple(value, where)

    def _items(self, items: Iterable[Any], where: str) -> list[Any]:
        return [self.encode(item, f"{where}[{index}]") for index, item in enumerate(items)]

    def _named(self, values: Mapping[str, Any], where: str) -> dict[str, Any]:
        return {name: self.encode(values[name], f"{where}.{name}") for name in sorted(values)}

    def _array(self, array: Array, where: str) -> Any:
        if array.dtype.kind in ARRAY_KINDS:
            return {"array": self._file_for(array)}
        return {"objects": self._items(array.flat, where), "shape": list(array.shape)}

    def _file_for(self, array: Array) -> str:
        name = f"{len(self.arrays)}.npy"
        self.arrays[name] = array
        return name

    def _learner(self, learner: Learner, where: str) -> Any:
        fitted = fitted_attributes(learner)
        types = fitted_types(learner, fitted)
        if unknown := fitted.keys() - types:
            raise _no_place_for(f"{where}.{min(unknown)}", "an attribute that is not in the catalog")
        encoded = {
            "learner": type(learner).__name__,
            "parameters": self._named(_parameters(learner), where),
            "fitted": self._named(fitted, where),
        }
        # What `load` would refuse is better refused now, while the model is at hand.
        check_parameters(learner, learner._parameter_rules)
        check_types(learner, types)
        return encoded

    def _part(self, part: Any, where: str) -> Any:
        types = field_types(part.__class__)
        fields = self._named({name: getattr(part, name) for name in types}, where)
        check_types(part, types)
        return {"part": type(part).__name__, "fields": fields}


def _parameters(learner: Learner) -> dict[str, Any]:
    """Costs that came from a path or a frame are saved as they were read. The file may since have changed."""
    parameters: dict[str, Any] = learner.get_params(deep=False)
    if not isinstance(source := parameters.get("costs"), Costs | dict | str | None):
        grounds = getattr(learner, "grounds_", None)
        parameters["costs"] = Costs(source) if grounds is None else grounds.costs
    return parameters


def _simple(value: Any, where: str) -> Any:
    """The other values that labels and parameters may be."""
    match value:
        case float() if type(value) is float:
            return {"float": repr(value)}
        case np.str_():
            return str(value)
        case bytes():
            return {"bytes": value.hex()}
        case Decimal():
            return {"decimal": str(value)}
        case dt.datetime():
            return {"datetime": value.isoformat()}
        case dt.date():
            return {"date": value.isoformat()}
        case dt.time():
            return {"time": value.isoformat()}
        case dt.timedelta():
            return {"microseconds": value // dt.timedelta(microseconds=1)}
    raise _no_place_for(where, f"a {type(value).__module__}.{type(value).__qualname__}")


def _no_place_for(where: str, what: str) -> InputError:
    return InputError(
        f"Can't save {where}: it is {what}. A model file holds only prudent's own parts; "
        "for any other model, use pickle."
    )
