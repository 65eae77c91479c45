"""Long parts of one fit, side by side."""

from collections.abc import Callable, Iterable

from prudent.core.deadline import Deadline
from prudent.core.threads import Result, Task, map_in_threads


def fit_in_threads(
    fit: Callable[[Task], Result], tasks: Iterable[Task], n_threads: int, deadline: Deadline
) -> list[Result]:
    """`fit` of each task, which must check this very deadline. An error or Ctrl-C ends it for all."""
    with deadline.expiring_on_error():  # Ctrl-C may come while this thread only waits for the others.
        return map_in_threads(deadline.expiring_on_error()(fit), tasks, n_threads)
