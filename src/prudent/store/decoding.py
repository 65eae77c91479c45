"""The model that JSON and arrays describe. Nothing in them is trusted: each part is checked once built."""

import datetime as dt
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from prudent.core.arrays import Array
from prudent.store.archive import NewerFormatError
from prudent.store.catalog import LEARNERS, PARTS, class_named
from prudent.store.contents import check_types, field_types, fitted_types

_MAX_DEPTH = 50


class Decoder:
    """Undoes `Encoder`. It takes each array once, so a small file can't describe a huge model."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self.arrays = arrays

    def decode(self, node: Any, depth: int = 0) -> Any:
        if depth > _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        if isinstance(node, list):
            return [self.decode(item, depth + 1) for item in node]
        return self._tagged(node, depth + 1) if isinstance(node, dict) else node

    def _tagged(self, node: dict[str, Any], depth: int) -> Any:
        match sorted(node.items()):
            case [("fields", dict(fields)), ("part", str(name))]:
                return _part(name, self._named(fields, depth))
            case [("fitted", dict(fitted)), ("learner", str(name)), ("parameters", dict(parameters))]:
                return _learner(name, self._named(parameters, depth), self._named(fitted, depth))
            case [("tuple", list(items))]:
                return tuple(self.decode(items, depth))
            case [("dict", list(pairs))]:
                return dict(self.decode(pairs, depth))
            case [("array", str(name))]:
                return self.arrays.pop(name)
            case [("scalar", str(name))]:
                return self.arrays.pop(name).reshape(())[()]
            case [("objects", list(items)), ("shape", list(shape))]:
                return np.fromiter(self.decode(items, depth), dtype=object, count=len(items)).reshape(shape)
        return _simple(node)

    def _named(self, nodes: dict[str, Any], depth: int) -> dict[str, Any]:
        return {name: self.decode(node, depth) for name, node in nodes.items()}


def _learner(name: str, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
    """A parameter that the file lacks is younger than the file, and takes its default."""
    _require_known([name], LEARNERS, "the learner")
    learner_class = class_named(name)
    _require_known(parameters, learner_class().get_params(deep=False), f"{name}'s parameter")
    learner = learner_class(**parameters)
    types = fitted_types(learner, fitted)
    _require_known(fitted, types, f"{name}'s attribute")
    vars(learner).update(fitted)
    check_types(learner, types)
    learner.validate()
    return learner


def _part(name: str, fields: dict[str, Any]) -> Any:
    _require_known([name], PARTS, "the part")
    part_class = class_named(name)
    _require_known(fields, field_types(part_class), f"{name}'s field")
    part = part_class(**fields)
    check_types(part, field_types(part_class))
    if hasattr(part, "validate"):
        part.validate()
    return part


def _require_known(names: Iterable[str], known: Iterable[str], what: str) -> None:
    """To pass over a name could change the predictions in silence."""
    if unknown := set(names).difference(known):
        raise NewerFormatError(f"{what} {min(unknown)!r}")


def _simple(node: dict[str, Any]) -> Any:
    match list(node.items()):
        case [("float", "nan" | "inf" | "-inf" as text)]:
            return float(text)
        case [("bytes", str(text))]:
            return bytes.fromhex(text)
        case [("decimal", str(text))]:
            return Decimal(text)
        case [("datetime", str(text))]:
            return dt.datetime.fromisoformat(text)
        case [("date", str(text))]:
            return dt.date.fromisoformat(text)
        case [("time", str(text))]:
            return dt.time.fromisoformat(text)
        case [("microseconds", int(count))]:
            return dt.timedelta(microseconds=count)
    raise ValueError(f"its manifest has a value of unknown form, with the keys {list(node)}")
