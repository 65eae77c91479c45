"""What nearest neighbours and local models share: finding a row's neighbours, and showing them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError, did_you_mean
from prudent.core.threads import map_in_threads, spans, thread_count
from prudent.learners.base import Learner
from prudent.learners.cells import shown
from prudent.learners.neighbors.memory import METRIC, Memory
from prudent.learners.parameters import BOOLEAN, N_JOBS, Rule, instance_of, one_of, real, whole
from prudent.learners.training import Training

_NEIGHBORS_PER_BATCH = 1 << 16


class Neighborhoods(NamedTuple):
    """For each query, its neighbours, nearest first. Their weights are on no particular scale."""

    distances: Floats
    places: Ints
    weights: Floats


class InstanceLearner(Learner):
    """A learner that keeps its rows.

    Attributes:
        memory_: The rows, and the index over them.
        n_neighbors_: How many neighbours an answer rests on: never more than there are rows.
        n_classes_: 0 for regression.
    """

    metric: Any
    column_weights: Any
    scale: bool
    n_jobs: int | None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "metric": METRIC,
        "column_weights": one_of(None) | instance_of(dict, list, tuple, np.ndarray),
        "scale": BOOLEAN,
        "n_jobs": N_JOBS,
    }

    @abstractmethod
    def _neighbors_wanted(self) -> int: ...

    @abstractmethod
    def _closeness(self, distances: Floats, radii: Floats) -> Floats:
        """How much a neighbour counts for its distance. A radius is the distance of the last neighbour."""

    @property
    def holds_rows(self) -> bool:
        return True

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        feature_weights = self._feature_weights(len(training.n_levels))
        self.memory_ = Memory.learn(training, self.metric, self.scale, feature_weights, deadline)
        self.n_classes_ = training.n_classes
        self.n_neighbors_ = min(self._neighbors_wanted(), self.memory_.size)
        return self

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        if not isinstance(getattr(self, "memory_", None), Memory):
            raise InputError("The model is damaged: it has no rows.")
        self.memory_.check_fit(n_levels, n_classes)
        if self.n_classes_ != n_classes or not 1 <= self.n_neighbors_ <= self.memory_.size:
            raise InputError("The model is damaged: its neighbours and classes do not fit its rows.")

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """As in scikit-learn: the distances to each row's nearest training rows, and their positions.

        Without `X`, those of each training row that took part, which is not its own neighbour.
        A blank in a column that training never had blank is taken for that column's mean.

        >>> import prudent
        >>> model = prudent.NeighborsClassifier(2, scale=False).fit([[0], [4], [9]], ["a", "a", "b"])
        >>> [part.tolist() for part in model.kneighbors([[3]])]
        [[[1.0, 3.0]], [[1, 0]]]
        """
        schema, leaves_one_out = self._fitted_schema(), X is None
        memory = self.memory_
        most = len(memory.values) - leaves_one_out
        k = min(self.n_neighbors_, most) if n_neighbors is None else n_neighbors
        if not (rule := whole(at_least=1, at_most=most)).accepts(k):
            raise InputError(f"n_neighbors must be {rule.description}, not {k!r}.")
        values = memory.values[memory.given_rows.argsort()] if leaves_one_out else schema.encode(X)
        k = int(k) + leaves_one_out
        distances, places = self._in_batches(lambda batch: memory.nearest(batch, k), values, k)
        if leaves_one_out:
            is_kept = places != memory.given_rows.argsort()[:, None]
            is_kept[is_kept.all(axis=1), -1] = False  # Its copies have crowded it out.
            distances, places = distances[is_kept].reshape(-1, k - 1), places[is_kept].reshape(-1, k - 1)
        rows = memory.given_rows.take(places)
        return (distances, rows) if return_distance else rows

    def neighbors(self, X: Any) -> pl.DataFrame:
        """The training rows behind the answer for each row of `X`, nearest first.

        The columns are `case` (the position in `X`), `row` (that in the training table), `distance`,
        `share` (of the weight), `target`, and then the neighbour's own cells.

        >>> import prudent
        >>> model = prudent.NeighborsClassifier(2).fit({"age": [20, 30, 70]}, ["bus", "walk", "taxi"])
        >>> model.neighbors({"age": [28]}).select("age", "target").rows()
        [(30.0, 'walk'), (20.0, 'bus')]
        """
        schema = self._fitted_schema()
        cases, values = self._completed(schema.encode(X))
        distances, places, weights = self._in_batches(self._neighborhoods, values, self.n_neighbors_)
        shares = weights / (weights.sum(axis=1) * np.bincount(cases)[cases])[:, None]
        found = {"case": cases.repeat(places.shape[1]), "row": places, "distance": distances, "share": shares}
        frame = (
            pl.DataFrame({name: cells.ravel() for name, cells in found.items()})
            .filter(pl.col("share") > 0)
            .group_by("case", "row")
            .agg(pl.col("distance").mean(), pl.col("share").sum())
            .sort("case", "distance", "row")
        )
        memory, places = self.memory_, frame["row"].to_numpy()
        target = memory.target[places]
        labels = self.classes_[np.asarray(self.class_order_)[target]].tolist() if self.n_classes_ else target
        columns = frame.to_dict() | {
            "row": memory.given_rows[places],
            "target": pl.Series(labels, strict=False),
        }
        for feature, cells in zip(schema.features, memory.values[places].T, strict=True):
            name = feature.name
            while name in columns:
                name = f"its {name}"
            columns[name] = shown(feature, cells)
        return pl.DataFrame(columns)

    def _completed(self, values: Floats) -> tuple[Ints, Floats]:
        """The rows that `predict` really asks about, and the case that each stands for."""
        is_incomplete = (np.isnan(values) & self.blanks_.fillable).any(axis=1)
        whole_rows, others = np.flatnonzero(~is_incomplete), np.flatnonzero(is_incomplete)
        if not len(others):
            return whole_rows, values
        draws = self.blanks_.complete(values[others])
        cases = np.concatenate([whole_rows, others.repeat(draws.shape[1])])
        return cases, np.concatenate([values[whole_rows], *draws])

    def _neighborhoods(self, values: Floats) -> Neighborhoods:
        memory = self.memory_
        return self._weighed(*memory.nearest(values, min(self.n_neighbors_, len(memory.values))))

    def _weighed(self, distances: Floats, places: Ints) -> Neighborhoods:
        memory, k = self.memory_, self.n_neighbors_
        if memory.counts is not None:
            counts = memory.counts[places]
            copies = np.clip(k - (counts.cumsum(axis=1) - counts), 0, counts)  # The nearest k of them.
            radii = (distances * (copies > 0)).max(axis=1, keepdims=True)
            return Neighborhoods(distances, places, copies * self._closeness(distances, radii))
        weights = self._closeness(distances, distances[:, -1:])
        if memory.weights is not None:
            own = memory.weights[places]
            weights = weights * (own / own.max(axis=1, keepdims=True))
        return Neighborhoods(distances, places, weights)

    def _in_batches(
        self, answer: Callable[[Floats], tuple[Array, ...]], values: Floats, cost: int
    ) -> tuple[Array, ...]:
        """Join the answers for batches of rows. The `cost` of a row is counted in neighbours found."""
        size = max(1, min(self.memory_.batch_size, _NEIGHBORS_PER_BATCH // cost))
        if len(values) <= size:
            return answer(values)
        n_threads = 1 if callable(self.memory_.metric) else thread_count(self.n_jobs)
        n_batches = (
            math.ceil(len(values) / (size * n_threads)) * n_threads
        )  # So that the threads end together.
        batches = [
            values[start:stop] for start, stop in spans(len(values), math.ceil(len(values) / n_batches))
        ]
        return tuple(map(np.concatenate, zip(*map_in_threads(answer, batches, n_threads), strict=True)))

    def _feature_weights(self, n_features: int) -> Floats:
        given, schema = self.column_weights, getattr(self, "schema_", None)
        if given is None:
            return np.ones(n_features)
        columns = schema.columns if schema else range(n_features)
        if not isinstance(given, Mapping):
            if np.ndim(given) != 1 or len(given) != len(columns):
                note = "" if schema else " A member of an ensemble sees each part of a date as a column."
                raise InputError(
                    f"column_weights needs one weight for each of the {len(columns)} columns.{note}"
                )
            given = dict(zip(columns, given, strict=True))
        elif schema is None:
            raise InputError("A member of an ensemble sees no column names: give column_weights as a list.")
        for column, weight in given.items():
            if column not in columns:
                hint = did_you_mean(str(column), [*map(str, columns)])
                raise InputError(f"column_weights names {column!r}, which is not a column.{hint}")
            if not real(at_least=0).accepts(weight):
                raise InputError(f"The weight of column {column!r} must be 0 or more, not {weight!r}.")
        sources = [feature.column for feature in schema.features] if schema else columns
        weights = np.array([given.get(source, 1) for source in sources], np.float64)
        if not weights.any():
            raise InputError("column_weights leaves no column to measure distance by.")
        return weights
