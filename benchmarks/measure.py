"""Timing contenders in turn, each in a process of its own so that memory and thread pools stay apart."""

import multiprocessing
import re
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.contenders import Contender
from benchmarks.tables import Table

MOST_TURNS = 5
SECONDS_PER_CONTENDER = 2.0
_SETTLING_SECONDS = 0.03  # OpenMP threads spin for a while after their work.
_STATUS = Path("/proc/self/status")

_worker: dict[str, Any] = {}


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
                if sum(turn.fit for turn in taken) < SECONDS_PER_CONTENDER:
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
    before, start = _megabytes("VmRSS"), time.perf_counter()
    predict = _worker["contender"].fit(table.X, table.y, table.has_classes, _worker["n_threads"])
    fit, memory = time.perf_counter() - start, _megabytes("VmHWM") - before
    loss, one_row = table.loss(predict(table.X_test)), table.X_test[:1]
    return Result(
        fit, _best_time(lambda: predict(table.X_test)), _best_time(lambda: predict(one_row)), loss, memory
    )


def _best_time(action: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 20 and sum(times) < 0.03:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def _megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", _STATUS.read_text()) if _STATUS.exists() else None
    return int(found[1]) / 1024 if found else float("nan")
