"""The main job, in one call."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from prudent.auto.models import AutoClassifier, AutoRegressor
from prudent.auto.progress import Progress, Step, silent
from prudent.auto.reading import assign_roles
from prudent.auto.stopwatch import Stopwatch
from prudent.core.errors import InputError
from prudent.core.findings import Finding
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
    *,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    weight: str | None = None,
    store_rows: bool = True,
    random_state: Any = 0,
    n_jobs: int | None = None,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
    clock: Callable[[], float] = time.monotonic,
) -> AutoClassifier | AutoRegressor:
    """Learn to predict one column of a table from the others, and estimate the error on new rows.

    Example:
        model = prudent.learn("loans.csv", target="default", budget=30)
        print(model.verdict_)
        model.predict_proba("applications.csv")

    Args:
        data: A path, or a pandas, polars or Arrow frame.
        target: The column to predict.
        budget: The most seconds to spend, reading included and a first run's compilation not.
        task: "classification" or "regression". If None it is inferred, and a finding says how.
        ignore: Columns not to use.
        keep: Columns to use even if they look like an ID or a copy of the target.
        weight: The column that says how much each row counts.
        store_rows: If False, learners that keep training rows, such as neighbours and SVMs, are not tried.
        sheet, day_first, decimal, encoding: How to read the table, as in `read_table`.
        progress: Called with each `Step` of the work, one at a time, but from any thread.
        clock: What the budget is measured by, in seconds.
    """
    stopwatch = Stopwatch(clock)
    if task is not None and task not in _MODELS:
        raise InputError(f"task must be 'classification' or 'regression', not {task!r}.")
    progress(Step("reading", "Reading the table"))
    roles = assign_roles(as_table(data, sheet=sheet, encoding=encoding), target, weight, ignore)
    findings = []
    if task is None:
        task, reason = guess_task(roles.target, decimal=decimal or roles.target.decimal)
        findings.append(
            Finding("task", None, f"Taken as {task}: {reason}. To change that, pass task (--task).")
        )
    from_file = isinstance(data, str | os.PathLike)
    model = _MODELS[task](budget, _names(keep), random_state, n_jobs, store_rows)
    model._learn(
        *roles, stopwatch, progress, day_first=day_first, decimal=decimal, target_from_text=from_file
    )
    model.findings_ = findings + model.findings_
    model.call_ = {
        "data": Path(data).name if from_file else None,
        "target": roles.target.names[0],
        "task": task,
        "ignore": _names(ignore),
        "weight": weight,
        "sheet": sheet,
        "day_first": day_first,
        "decimal": decimal,
        "encoding": encoding,
    }
    return model


def _names(columns: str | Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(map(str, columns))
