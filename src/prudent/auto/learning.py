"""The main job, in one call."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from time import monotonic
from typing import Any

from prudent.auto.models import AutoClassifier, AutoRegressor
from prudent.auto.occasion import Occasion
from prudent.auto.progress import Progress, Step, silent
from prudent.auto.reading import assign_roles
from prudent.auto.search.recipe import with_options_of, written_options
from prudent.auto.stopwatch import Stopwatch
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.stats.costs import Costs, as_costs
from prudent.tables.sources import as_table
from prudent.tables.target import guess_task

_MODELS: dict[str, type[AutoClassifier | AutoRegressor]] = {
    "classification": AutoClassifier,
    "regression": AutoRegressor,
}


def learn(
    data: Any,
    target: str,
    budget: float = 60,
    costs: Any = None,
    reject_cost: float | None = None,
    *,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    store_rows: bool = True,
    recipe: dict[str, Any] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    client: Any = None,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
    clock: Callable[[], float] = monotonic,
) -> AutoClassifier | AutoRegressor:
    """Learn to predict one column of a table from the others, and estimate the error on new rows.

    >>> import prudent
    >>> table = {"debt": [n % 10 for n in range(100)], "default": [n % 10 > 6 for n in range(100)]}
    >>> model = prudent.learn(table, target="default", budget=2)
    >>> model.predict({"debt": [1, 9]}).tolist()
    [False, True]

    Args:
        data: A path, or a pandas, polars or Arrow frame.
        target: The column to predict.
        budget: The most seconds to spend, reading included and a first run's compilation not.
        costs: `Costs`, or a dict, frame or file of them. `decide` goes by them, and `estimates_` gains the
            cost per case.
        reject_cost: The cost of one more action, "refer".
        task: "classification" or "regression". If None it is inferred, and a finding says how.
        ignore: Columns not to use.
        keep: Columns to use even if they look like an ID or a copy of the target.
        group: The column that ties rows together, such as a customer. The estimate is then for new groups.
        time: The column that orders the rows. The estimate is then for later rows.
        weight: The column that says how much each row counts.
        store_rows: If False, learners that keep training rows, such as neighbours and SVMs, are not tried.
        recipe: Another model's `recipe_`. The same is fitted again, with no budget, and the options
            that shaped that model apply where none is given.
        client: A Dask client, or the address of a scheduler, whose workers do the search.
        sheet, day_first, decimal, encoding: How to read the table, as in `read_table`.
        progress: Called with each `Step` of the work, one at a time, but from any thread.
        clock: What the budget is measured by, in seconds.
    """
    occasion = Occasion(Stopwatch(clock), progress, client)
    given: dict[str, Any] = {"task": task, "ignore": _names(ignore), "keep": _names(keep)}
    given |= {"group": group, "time": time, "weight": weight}
    given |= {"costs": None if costs is None else as_costs(costs).given(), "reject_cost": reject_cost}
    reading = {"sheet": sheet, "day_first": day_first, "decimal": decimal, "encoding": encoding}
    options = with_options_of(recipe, given | reading)
    if options["task"] not in (None, *_MODELS):
        raise InputError(f"task must be 'classification' or 'regression', not {options['task']!r}.")
    progress(Step("reading", "Reading the table"))
    table = as_table(data, sheet=options["sheet"], encoding=options["encoding"])
    roles = assign_roles(table, target, *(options[role] for role in ("weight", "ignore", "group", "time")))
    findings = []
    if options["task"] is None:
        options["task"], reason = guess_task(roles.target, decimal=options["decimal"] or roles.target.decimal)
        message = f"Taken as {options['task']}: {reason}. To change that, pass task (--task)."
        findings.append(Finding("task", None, message))
    from_file = isinstance(data, str | os.PathLike)
    model = _MODELS[options["task"]](budget, options["keep"], random_state, n_jobs, store_rows, recipe)
    model.set_params(costs=_costs_from(options["costs"]), reject_cost=options["reject_cost"])
    model._learn(
        roles,
        occasion,
        day_first=options["day_first"],
        decimal=options["decimal"],
        target_from_text=from_file,
    )
    model.findings_ = findings + model.findings_
    model.recipe_["options"] = written_options(options)
    del options["keep"], options["reject_cost"]  # They are parameters of the model.
    options["costs"] = Path(costs).name if isinstance(costs, str | os.PathLike) else None
    model.call_ = {"data": Path(data).name if from_file else None, "target": roles.target.names[0], **options}
    return model


def _costs_from(arguments: Any) -> Costs | None:
    try:
        return None if arguments is None else Costs(**arguments)
    except TypeError:
        raise InputError("The recipe is damaged, or from a newer release: its costs can't be read.") from None


def _names(columns: str | Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(map(str, columns))
