"""All k from one search: the nearest k rows are the first k of any longer list of neighbours."""

from collections.abc import Callable, Sequence

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.learners.neighbors.nearest import _Neighbors
from prudent.learners.training import Training


def all_neighbor_counts(
    learners: Sequence[_Neighbors], training: Training, deadline: Deadline
) -> Callable[[Floats], list[Floats]]:
    widest = learners[-1].fit_rows(training, deadline)
    memory = widest.memory_
    for learner in learners:
        learner.memory_, learner.n_classes_ = memory, training.n_classes
        learner.n_neighbors_ = min(int(learner.n_neighbors), memory.size)

    def answer(values: Floats) -> tuple[Floats, ...]:
        deadline.check()
        distances, places = memory.nearest(values, min(widest.n_neighbors_, len(memory.values)))
        return tuple(
            each._pooled(each._weighed(distances[:, : each.n_neighbors_], places[:, : each.n_neighbors_]))
            for each in learners
        )

    return lambda values: list(widest._in_batches(answer, values, widest.n_neighbors_))
