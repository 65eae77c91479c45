"""Timing contenders in turn, each in a process of its own so that memory and thread pools stay apart."""

import multiprocessing
import re
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, Protocol

from benchmarks.tables import Table

MOST_TURNS = 5
SECONDS_PER_CONTENDER = 2.0
_SETTLING_SECONDS = 0.03  # OpenMP threads spin for a while after their work.
_SECONDS_OF_PREDICTING = 0.04
_STATUS = Path("/proc/self/status")

_worker: dict[str, Any] = {}


Predict = Callable[[Any], Any]


class Contender(Protocol):
    """One side's way from a table as it is to a function that predicts. It must pickle."""

    name: str
    module: str

    def fit(self, X: Any, y: Any, has_classes: bool, n_threads: int) -> Predict: ...


class Result(NamedTuple):
    """Seconds to fit and to predict, the test loss, and the fit's peak memory beyond the table's, in MB."""

    fit: float
    batch: float
    row: float
    loss: float
    memory: float


def compare(contenders: list[Contender], table: Table, n_threads: int) -> list[Result]:
    """Each one's best times over a few alternating turns, with the memory of its first."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.measure", "sklearn.ensemble", "prudent.learners.base"])
    turns: list[list[Result]] = [[] for _ in contenders]
    with ExitStack() as stack:
        workers = [stack.enter_context(ProcessPoolExecutor(1, context)) for _ in contenders]
        ready = [
            worker.submit(_prepare, one, table, n_threads)
            for worker, one in zip(workers, contenders, strict=True)
        ]
        for prepared in ready:
            prepared.result()
        for _ in range(MOST_TURNS):
            for worker, taken in zip(workers, turns, strict=True):
                may_have_compiled = worker is workers[0] and len(taken) == 1
                if may_have_compiled or sum(turn.fit for turn in taken) < SECONDS_PER_CONTENDER:
                    time.sleep(_SETTLING_SECONDS)
                    taken.append(worker.submit(_take_turn).result())
    return [Result(*map(min, zip(*taken, strict=True)))._replace(memory=taken[0].memory) for taken in turns]


def _prepare(contender: Contender, table: Table, n_threads: int) -> None:
    """Import, and load compiled code, on a few rows that have two classes."""
    warnings.simplefilter("ignore")
    _worker.update(contender=contender, table=table, n_threads=n_threads)
    few = table.y[:300]
    contender.fit(table.X[:300], (few > few.min()) * 1, table.has_classes, n_threads)(table.X[:300])


def _take_turn() -> Result:
    table = _worker["table"]
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = megabytes("VmRSS"), time.perf_counter()
    predict = _worker["contender"].fit(table.X, table.y, table.has_classes, _worker["n_threads"])
    fit, memory = time.perf_counter() - start, megabytes("VmHWM") - before
    loss, single_rows = table.loss(predict(table.X_test)), [table.X_test[row : row + 1] for row in range(200)]
    return Result(
        fit, min(_times(predict, [table.X_test] * 20)), median(_times(predict, single_rows)), loss, memory
    )


def _times(predict: Predict, inputs: list[Any]) -> Iterator[float]:
    """The seconds for each input in turn, for a short while."""
    end = time.perf_counter() + _SECONDS_OF_PREDICTING
    for rows in inputs:
        start = time.perf_counter()
        predict(rows)
        yield (now := time.perf_counter()) - start
        if now > end:
            return


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", _STATUS.read_text()) if _STATUS.exists() else None
    return int(found[1]) / 1024 if found else float("nan")
