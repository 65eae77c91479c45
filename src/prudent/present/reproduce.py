"""The call, and the command, that would learn a model again."""

import shlex
from dataclasses import dataclass
from typing import Any

from prudent.auto.models import AutoLearner
from prudent.stats.costs import Costs


@dataclass(frozen=True)
class Reproduction:
    python: str
    command: str | None = None  # Only for a model that was learned from a file.


def reproduction(model: AutoLearner) -> Reproduction:
    seed = model.random_state if isinstance(model.random_state, int) else None
    parameters = {"budget": model.budget, "keep": model.keep, "random_state": seed}
    if not model.store_rows:
        parameters["store_rows"] = False
    parameters["reject_cost"] = model.reject_cost
    costs_file = getattr(model, "call_", {}).get("costs")
    parameters["costs"] = costs_file or (None if model.costs is None else model.grounds_.costs)
    if not hasattr(model, "call_"):
        return Reproduction(f"prudent.{type(model).__name__}({_keywords(parameters)}).fit(X, y)")
    options = model.call_ | parameters
    file = options.pop("data")
    if file is None:
        return Reproduction(f"prudent.learn(data, {_keywords(options)})")
    flags = [word for name, value in _given(options).items() for word in _flag(name, value)]
    has_command = not isinstance(parameters["costs"], Costs)  # The command takes costs only from a file.
    command = shlex.join(["prudent", "learn", file, *flags]) if has_command else None
    return Reproduction(f"prudent.learn({file!r}, {_keywords(options)})", command)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={'prudent.' * isinstance(value, Costs)}{value!r}" for name, value in _given(options).items()
    )


def _flag(name: str, value: Any) -> list[str]:
    if name == "store_rows":
        return ["--no-store-rows"]
    if name == "day_first":
        return ["--day-first" if value else "--month-first"]
    flag = "--seed" if name == "random_state" else f"--{name.replace('_', '-')}"
    return [word for item in (value if isinstance(value, tuple) else [value]) for word in (flag, str(item))]
