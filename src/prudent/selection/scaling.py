"""What learners cost as the rows grow: time to fit, time to answer, and size."""

import itertools
import pickle
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, Unpack

import numpy as np
import polars as pl

from prudent.core.arrays import Ints
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.selection.curves import SIZES, row_counts
from prudent.selection.fold import Fold
from prudent.selection.foreign import form_for
from prudent.selection.study import Options, Study

Result = TypeVar("Result")

_MOST_QUERIES = 1_000
_MOST_TURNS, _ENOUGH_SECONDS = 5, 0.2


class _Cost(NamedTuple):
    learner: str
    rows: int
    fit_seconds: float
    query_seconds: float
    bytes: int | None


@dataclass(frozen=True, eq=False, repr=False)
class ScalingCurve(Displayed):
    """Costs by the number of rows learned from.

    Attributes:
        costs: `learner`, `rows`, `fit_seconds`, `query_seconds` (for each row of a batch), and the `bytes`
            of the pickled model, or null if it has no pickle.
        overtaking: Wherever one learner is slower to fit and quicker to answer than another: `rows`, `eager`,
            `lazy`, and the `queries` after which the eager one has taken less time in all.
    """

    costs: pl.DataFrame
    overtaking: pl.DataFrame

    def __repr__(self) -> str:
        return f"{self.costs}\nQueries until an eager learner overtakes a lazy one:\n{self.overtaking}"


def scaling_curve(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    sizes: Iterable[float] = SIZES,
    clock: Callable[[], float] = time.perf_counter,
    **options: Unpack[Options],
) -> ScalingCurve:
    """Time fits and queries on more and more rows. The first fold gives the rows and the queries.

    Args:
        estimators: One, a list, or a dictionary that names them.
        sizes: Numbers of rows; or, as floats, shares of the fold's training rows.
        clock: In seconds. `time.process_time` counts the work of all threads.

    >>> from prudent import LinearRegressor, NeighborsRegressor
    >>> X, y = [[x] for x in range(500)], range(500)
    >>> curve = scaling_curve([LinearRegressor(), NeighborsRegressor()], X, y, sizes=[400])
    >>> line, neighbours = curve.costs["bytes"]
    >>> line < neighbours
    True
    """
    named = _named(estimators)
    study = Study(list(named.values()), X, y, options)
    training, held_out = study.splits()[0]
    ordered, queries = study.splitter.in_order_of_use(training), held_out[:_MOST_QUERIES]
    costs = [
        _Cost(
            name, size, *_measure(study, study.candidate(estimator), np.sort(ordered[:size]), queries, clock)
        )
        for size in row_counts(sizes, len(ordered))
        for name, estimator in named.items()
    ]
    schema = dict(zip(_Cost._fields, (pl.String, pl.Int64, pl.Float64, pl.Float64, pl.Int64), strict=True))
    return ScalingCurve(pl.DataFrame(costs, schema, orient="row"), _overtaking(costs))


def _named(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        named = {str(name): estimator for name, estimator in estimators.items()}
    else:
        listed = estimators if isinstance(estimators, list | tuple) else [estimators]
        named = {" ".join(repr(estimator).split()): estimator for estimator in listed}
    if not named:
        raise InputError("Give at least one estimator.")
    return named


def _measure(
    study: Study, estimator: Any, rows: Ints, queries: Ints, clock: Callable[[], float]
) -> tuple[float, float, int | None]:
    data = study.data

    def new_fold() -> Fold:
        return Fold(data, data.inputs, rows, queries, graded=False)

    with study.blaming(estimator):
        model, fit_seconds = _timed(lambda: new_fold().fit(estimator), clock)
        asked = new_fold().rows(queries, form_for(estimator, data.inputs))
        _, seconds = _timed(lambda: model.predict(asked), clock)
    try:
        size = len(pickle.dumps(model))
    except (pickle.PicklingError, AttributeError, TypeError):  # It holds a lambda, or the like.
        size = None
    return fit_seconds, seconds / len(queries), size


def _timed(work: Callable[[], Result], clock: Callable[[], float]) -> tuple[Result, float]:
    """The best of at least two turns, since the first may load or compile code."""
    turns: list[float] = []
    while len(turns) < 2 or (len(turns) < _MOST_TURNS and sum(turns[1:]) < _ENOUGH_SECONDS):
        started = clock()
        result = work()
        turns.append(clock() - started)
    return result, min(turns)


def _overtaking(costs: Sequence[_Cost]) -> pl.DataFrame:
    lines = []
    for eager, lazy in itertools.permutations(costs, 2):
        head_start, gain = eager.fit_seconds - lazy.fit_seconds, lazy.query_seconds - eager.query_seconds
        if eager.rows == lazy.rows and head_start > 0 and gain > 0:
            lines.append((eager.rows, eager.learner, lazy.learner, head_start / gain))
    schema = {"rows": pl.Int64, "eager": pl.String, "lazy": pl.String, "queries": pl.Float64}
    return pl.DataFrame(lines, schema, orient="row")
