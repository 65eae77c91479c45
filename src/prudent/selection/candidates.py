"""Estimators made ready to compete, and sorted into batches that can share their work."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import joblib
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from prudent.core.errors import InputError, did_you_mean
from prudent.learners.base import Learner
from prudent.learners.parameters import check_parameters
from prudent.learners.paths import path_of
from prudent.selection.fold import shares_work
from prudent.selection.foreign import parts_of
from prudent.tables.target import Task


def task_of(estimators: Sequence[Any]) -> Task:
    for estimator in estimators:
        if isinstance(estimator, type):
            raise InputError(f"Give an estimator and not its class: {estimator.__name__}().")
        if not hasattr(estimator, "__sklearn_tags__") or not (
            is_classifier(estimator) or is_regressor(estimator)
        ):
            raise InputError(
                f"Give a scikit-learn classifier or regressor, not a {type(estimator).__name__}."
            )
    if len(set(map(is_classifier, estimators))) != 1:
        raise InputError("Give estimators that are all classifiers or all regressors.")
    return "classification" if is_classifier(estimators[0]) else "regression"


def candidate(estimator: Any, settings: Mapping[str, Any], seed: int) -> Any:
    """An unfitted copy with these settings. Each `random_state` that is None becomes `seed`."""
    is_flat = (
        path_of(estimator) and getattr(estimator, "estimator", None) is None and "estimator" not in settings
    )
    if is_flat and settings.keys() <= estimator.__dataclass_fields__.keys():
        # Cloning can take longer than a step of a path.
        made = dataclasses.replace(estimator, **settings)
        parameters = vars(made)
    else:
        made = _cloned(estimator, settings)
        parameters = made.get_params()
    made.set_params(**{path: seed for path, value in parameters.items() if _is_unseeded(path, value)})
    if isinstance(made, Learner):
        check_parameters(made, made._parameter_rules)
    return made


def _cloned(estimator: Any, settings: Mapping[str, Any]) -> Any:
    made = clone(estimator)
    try:
        return made.set_params(**{name: clone(value, safe=False) for name, value in settings.items()})
    except (ValueError, AttributeError) as error:
        known = made.get_params()
        name = next((name for name in settings if name not in known), None)
        problem = f"has no parameter {name!r}.{did_you_mean(name, known)}" if name else f"refused: {error}"
        raise InputError(f"{type(made).__name__} {problem}") from None


def _is_unseeded(path: str, value: Any) -> bool:
    return value is None and path.rpartition("__")[2] == "random_state"


def batches_of(candidates: Sequence[Any]) -> list[list[int]]:
    """The candidates' places. Those on one path are together, in ascending order of its parameter."""
    batches: dict[object, list[tuple[float, int]]] = defaultdict(list)
    for place, estimator in enumerate(candidates):
        if shares_work(estimator) and (path := path_of(estimator)):
            settings = dict(vars(estimator))
            step = settings.pop(path.parameter)
            batches[type(estimator), _key(settings)].append((step, place))
        else:
            batches[place].append((0, place))
    return [[place for _, place in sorted(batch)] for batch in batches.values()]


def is_safe_in_threads(estimator: Any) -> bool:
    """Some of scikit-learn's solvers share one random generator, and a user's function may share anything."""
    return shares_work(estimator) and all(
        isinstance(part, Learner) and not any(map(callable, vars(part).values()))
        for part in parts_of(estimator)
    )


def _key(value: Any) -> object:
    """Equal only for settings that mean the same. The count 1 is not the share 1.0."""
    if isinstance(value, BaseEstimator):
        return type(value), _key(value.get_params(deep=False))
    if isinstance(value, dict):
        return tuple((name, _key(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return type(value), *map(_key, value)
    return (type(value), value) if isinstance(value, Hashable) else str(joblib.hash(value))
