"""The call, and the command, that would learn a model again."""

import csv
import io
import math
import numbers
import shlex
from dataclasses import dataclass
from typing import Any

from prudent.auto.evidence.classes import class_names
from prudent.auto.models import AutoLearner
from prudent.stats.costs import Costs, as_costs
from prudent.tables.raw import text_of

MODEL_FILE, COSTS_FILE = "model.prudent", "costs.csv"


@dataclass(frozen=True)
class Reproduction:
    """How to run the same search again, or with `recipe`, to fit the very same model.

    Attributes:
        command: Only for a model that was learned from a file.
        costs_file: What the command's costs.csv must hold, unless it names the user's own file.
        exactly: The same by the model's recipe. None if this one is by it, or if the model has none.
    """

    python: str
    command: str | None = None
    costs_file: str | None = None
    exactly: "Reproduction | None" = None


def reproduction(model: AutoLearner) -> Reproduction:
    """A search can't be run again if there was none, or if its seed was not a number."""
    by_search = _written(model, {"budget": model.budget})
    if not hasattr(model, "recipe_"):
        return by_search
    by_recipe = _written(model, {"recipe": MODEL_FILE})
    if model.recipe is not None or _seed(model) is None:
        return by_recipe
    return Reproduction(by_search.python, by_search.command, by_search.costs_file, by_recipe)


def _written(model: AutoLearner, effort: dict[str, Any]) -> Reproduction:
    options = _options(model, effort)
    if not hasattr(model, "call_"):
        return Reproduction(f"prudent.{type(model).__name__}({_keywords(options)}).fit(X, y)")
    if (file := options.pop("data", None)) is None:
        return Reproduction(f"prudent.learn(data, {_keywords(options)})")
    python, costs_file = f"prudent.learn({file!r}, {_keywords(options)})", None
    if isinstance(costs := options.get("costs"), Costs):  # The command takes costs only from a file.
        costs_file = _as_file(costs, class_names(model), options.get("decimal", "."))
        options |= _as_options(as_costs(costs, model.reject_cost))
    flags = [word for name, value in _given(options).items() for word in _flag(name, value)]
    path = f"./{file}" if file.startswith("-") else file
    return Reproduction(python, shlex.join(["prudent", "learn", path, *flags]), costs_file)


def _options(model: AutoLearner, effort: dict[str, Any]) -> dict[str, Any]:
    call = getattr(model, "call_", {})
    parameters = {
        "costs": call.get("costs") or (None if model.costs is None else model.grounds_.costs),
        "reject_cost": model.reject_cost,
        "keep": model.keep if isinstance(model.keep, str) else tuple(model.keep),
        "store_rows": None if model.store_rows else False,
    }
    return _given(call | parameters | effort | {"random_state": _seed(model), "n_jobs": model.n_jobs})


def _seed(model: AutoLearner) -> int | None:
    return int(model.random_state) if isinstance(model.random_state, numbers.Integral) else None


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_expression(name, value)}" for name, value in options.items())


def _expression(name: str, value: Any) -> str:
    if name == "recipe":
        return f"prudent.load({value!r}).recipe_"
    if isinstance(value, Costs):
        return f"prudent.{value!r}"
    if isinstance(value, numbers.Real):  # The repr of one of NumPy's would need an import.
        return "float('inf')" if value == math.inf else str(value)
    return repr(value)


def _flag(name: str, value: Any) -> list[str]:
    if name == "day_first":
        return ["--day-first" if value else "--month-first"]
    flag = "seed" if name == "random_state" else name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    items = value if isinstance(value, tuple) else [value]
    return [word for item in items for word in (f"--{flag}", str(item))]


def _as_options(costs: Costs) -> dict[str, Any]:
    return {
        "costs": COSTS_FILE,
        "utilities": costs.utilities or None,
        "per": costs.per,
        "base_rate": tuple(f"{text_of(label)}={rate}" for label, rate in (costs.base_rates or {}).items()),
        "reject_cost": costs.reject_cost,
    }


def _as_file(costs: Costs, classes: list[str], decimal: str) -> str:
    def figures(row: Any) -> list[str]:
        return [repr(float(cost) + 0.0).removesuffix(".0").replace(".", decimal) for cost in row]

    if classes:
        actions, losses = costs.losses(classes)
        table = zip(actions, -losses if costs.utilities else losses, strict=True)
        rows = [["action", *classes], *([text_of(action), *figures(row)] for action, row in table)]
    else:
        rows = [["too_high", "too_low"], figures([costs.too_high or 1, costs.too_low or 1])]
    text = io.StringIO()
    csv.writer(text, delimiter=";" if decimal == "," else ",", lineterminator="\n").writerows(rows)
    return text.getvalue()
