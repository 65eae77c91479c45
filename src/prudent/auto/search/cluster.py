"""Spreading a search's folds over the workers of a Dask cluster."""

import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import distributed

from prudent.auto.search.crews import CrewLost, Job
from prudent.auto.search.folds import Folds
from prudent.auto.warm_up import warm_up
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import Result, Task, one_blas_thread

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_CHECKS = 0.2


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    """A client whose workers have compiled the learners. One made here from an address is closed after."""
    if isinstance(client, str):
        try:
            own = distributed.Client(client, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Can't reach a Dask scheduler at {client}. Is `dask scheduler` running?"
            ) from error
        with own, connected(own):
            yield own
        return
    if not isinstance(client, distributed.Client) or client.status != "running":
        raise InputError("client must be a Dask Client that is connected, or the address of a scheduler.")
    _require_workers(client)
    with _cluster_errors():
        pinned = {"pure": False, "allow_other_workers": True}
        client.gather([client.submit(warm_up, workers=[worker], **pinned) for worker in client.nthreads()])
    yield client


class _Table(distributed.WorkerPlugin):  # type: ignore[misc]
    """As a plugin, the table is sent once to each worker, even one that joins later, and stays there."""

    def __init__(self, folds: Folds) -> None:
        self.folds = folds


@dataclass(frozen=True)
class Cluster:
    """Dask runs a dead worker's tasks again elsewhere, and a task's result is the same wherever it runs."""

    client: Any
    table_name: str
    size: int

    @classmethod
    @contextmanager
    def sharing(cls, client: Any, folds: Folds) -> Iterator["Cluster"]:
        name = f"prudent-{uuid.uuid4()}"
        with _cluster_errors():
            client.register_plugin(_Table(folds), name=name)
        try:
            yield cls(client, name, max(1, sum(client.nthreads().values())))
        finally:
            with suppress(OSError):  # The search's own error, if any, says more.
                client.unregister_worker_plugin(name)

    def threads_each(self, n_jobs: int) -> int:
        return 1

    def run(
        self, job: Job[Task, Result], tasks: Sequence[Task], deadline: Deadline, on_start: Callable[[], None]
    ) -> list[Result]:
        futures = []
        with _cluster_errors():
            try:
                for task in tasks:
                    on_start()
                    errand = _Errand(self.table_name, job, task, deadline.remaining())
                    futures.append(self.client.submit(errand, key=f"prudent-{uuid.uuid4()}"))
                return [self._result(future, deadline) for future in futures]
            finally:
                for future in futures:
                    future.release()

    def _result(self, future: Any, deadline: Deadline) -> Any:
        while True:
            with suppress(TimeoutError):
                return future.result(_SECONDS_BETWEEN_CHECKS)
            deadline.check()
            _require_workers(self.client)


@dataclass(frozen=True, eq=False)
class _Errand:
    table_name: str
    job: Job[Any, Any]
    task: Any
    seconds: float  # Machines' clocks differ, so a deadline travels as the time left.

    def __call__(self) -> Any:
        folds = distributed.get_worker().plugins[self.table_name].folds
        with warnings.catch_warnings(action="ignore"), one_blas_thread():
            return self.job(folds, self.task, Deadline(self.seconds))


def _require_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
    except TimeoutError:
        raise CrewLost("The Dask cluster has no workers. Start one with `dask worker ADDRESS`.") from None


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker as error:
        raise InputError("It killed the workers that tried it, perhaps for lack of memory.") from error
    except (OSError, CancelledError) as error:
        raise CrewLost(f"The connection to the Dask scheduler was lost: {error}") from error
