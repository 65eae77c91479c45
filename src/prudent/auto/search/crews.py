"""Who does the work on the folds: this process's threads, or a cluster's workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from prudent.auto.search.folds import Folds
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import Result, Task
from prudent.learners.tasks import fit_in_threads

Job: TypeAlias = Callable[[Folds, Task, Deadline], Result]


class CrewLost(InputError):
    """Unlike other refusals, this is no fault of the candidate in hand."""


class Crew(Protocol):
    """It runs `size` jobs at a time."""

    @property
    def size(self) -> int: ...

    def threads_each(self, n_jobs: int) -> int: ...

    def run(
        self, job: Job[Task, Result], tasks: Sequence[Task], deadline: Deadline, on_start: Callable[[], None]
    ) -> list[Result]: ...


@dataclass(frozen=True)
class Threads:
    folds: Folds
    size: int

    def threads_each(self, n_jobs: int) -> int:
        """A fold per thread wastes least, so only spare threads work within a fit."""
        return max(1, self.size // n_jobs)

    def run(
        self, job: Job[Task, Result], tasks: Sequence[Task], deadline: Deadline, on_start: Callable[[], None]
    ) -> list[Result]:
        shared = deadline.within(float("inf"))  # An error ends this for all, and must not end the caller's.

        def start(task: Task) -> Result:
            shared.check()
            on_start()
            return job(self.folds, task, shared)

        return fit_in_threads(start, tasks, self.size, shared)
