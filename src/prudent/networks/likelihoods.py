"""How likely an observation is under each hypothesis: a given number, or by a SciPy distribution."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError


def log_likelihoods(models: Mapping[Any, Any], observed: Any) -> Floats:
    """The log of each hypothesis's likelihood. Several observed values are independent draws."""
    methods = {_method(state, model) for state, model in models.items()}
    if len(methods) > 1:
        raise InputError(
            "The likelihoods must be all numbers, all continuous distributions or all discrete ones. "
            "A density can't be weighed against a probability."
        )
    (method,) = methods
    if (method is None) != (observed is None):
        raise InputError("Give distributions with the value that was observed, or numbers and no value.")
    logs = np.empty(len(models))
    for place, (state, model) in enumerate(models.items()):
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                logs[place] = np.sum(getattr(model, method)(observed)) if method else np.log(float(model))
        except (TypeError, ValueError) as error:
            raise InputError(f"The distribution for {state!r} can't take the observed value.") from error
        if not logs[place] < np.inf:
            raise InputError(f"The likelihood for {state!r} must be finite and at least 0. Check it.")
    return logs


def _method(state: object, model: Any) -> str | None:
    if isinstance(model, Real):
        return None
    # SciPy's newer classes have both methods, and only their base class tells which one is meant.
    is_discrete = any(base.__name__ == "DiscreteDistribution" for base in type(model).__mro__)
    for method in ("logpmf",) if is_discrete else ("logpdf", "logpmf"):
        if hasattr(model, method):
            return method
    raise InputError(f"The likelihood for {state!r} must be a number or a SciPy distribution.")
