"""What belongs to one run of `learn`, and so is no parameter of the model."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from prudent.auto.progress import COMPILING, Progress, silent
from prudent.auto.search.crews import Crew, Threads
from prudent.auto.search.folds import Folds
from prudent.auto.stopwatch import Stopwatch
from prudent.auto.warm_up import warm_up
from prudent.core.errors import InputError
from prudent.core.kernels import when_compiling


@dataclass
class Occasion:
    """`client` is a Dask client, the address of a scheduler, or None to work in this process."""

    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    progress: Progress = silent
    client: Any = None

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Compile here and on any workers, at no cost to the budget."""
        with ExitStack() as connection:
            with self.stopwatch.paused():
                if self.client is not None:
                    self.client = connection.enter_context(_cluster().connected(self.client))
                with when_compiling(lambda: self.progress(COMPILING)):
                    warm_up()
            yield

    def crew(self, folds: Folds, n_threads: int) -> AbstractContextManager[Crew]:
        if self.client is None:
            return nullcontext(Threads(folds, n_threads))
        return _cluster().Cluster.sharing(self.client, folds)  # type: ignore[no-any-return]


def _cluster() -> ModuleType:
    try:
        from prudent.auto.search import cluster
    except ImportError as error:
        raise InputError('A cluster needs Dask. In prudent\'s folder, run: pip install ".[dask]"') from error
    return cluster
