"""The training rows that a model keeps, and the search for those nearest to a query."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.neighbors.heap import empty_heaps, sort_heaps
from prudent.learners.neighbors.kd_tree import KDTree
from prudent.learners.neighbors.lowess import Curve
from prudent.learners.neighbors.scans import FunctionScan, GowerScan, ManhattanScan
from prudent.learners.neighbors.screen import TILE, Screen
from prudent.learners.parameters import Rule, one_of
from prudent.learners.training import Training
from prudent.tables.design import Design

METRIC = one_of("euclidean", "manhattan", "gower") | Rule(callable, "a function of two rows")

Index: TypeAlias = KDTree | Screen | ManhattanScan | GowerScan | FunctionScan

_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_MOST_COUNTED = 2**53
_CELLS_PER_BATCH = 10**9
_FEW_CELLS = 10**5
_QUERIES_PER_BATCH = 40 * TILE  # They stay in the cache while the points go by.


@dataclass(frozen=True, eq=False)
class Memory:
    """Rows, and how to measure the distance to them. What a search needs is derived, and never saved.

    A row's place is its index here. Ties go to the lower place, and the rows are dealt out of order, so
    that a table sorted by class does not settle every tie for one class.

    Attributes:
        values, target: As in `Training`.
        given_rows: For each place, the row's position in the user's table.
        weights: The rows' weights, or None if all count alike.
        design: It standardises numbers. Distances use that only with `scale`.
        feature_weights: What each feature's differences are multiplied by.
    """

    values: Floats
    target: Array
    given_rows: Ints
    weights: Floats | None
    design: Design
    metric: Any
    scale: bool
    feature_weights: Floats

    @classmethod
    def learn(
        cls, training: Training, metric: Any, scale: bool, feature_weights: Floats, deadline: Deadline
    ) -> "Memory":
        deadline.check()
        design = Design.learn(training.values, training.n_levels, training.weights)
        order = _evenly_dealt(len(training.target))
        given_rows = order if training.taking_part is None else np.flatnonzero(training.taking_part)[order]
        values = np.ascontiguousarray(training.values.take(order, axis=0))
        weights = None if training.weights is None else training.weights[order]
        memory = cls(
            values, training.target[order], given_rows, weights, design, metric, bool(scale), feature_weights
        )
        if values.shape[1] != 1:  # For one column, `curve` may be all that is ever needed.
            vars(memory)["index"] = memory._build_index(deadline)
        return memory

    @cached_property
    def counts(self) -> Floats | None:
        """The weights, if they are whole numbers from 1 up: then a row stands for that many copies."""
        weights = self.weights
        if weights is None or weights.min() != 1 or weights.max() > _MOST_COUNTED or (weights % 1).any():
            return None
        return weights

    @cached_property
    def size(self) -> int:
        """The number of rows, with their copies."""
        return len(self.values) if self.counts is None else int(self.counts.sum())

    @cached_property
    def points(self) -> Floats:
        return self.as_points(self.values)

    def as_points(self, values: Floats) -> Floats:
        """The design matrix in the columns' own units. Subtracting before scaling keeps ties exact."""
        design = self._unscaled
        if design.width == design.n_numbers == values.shape[1] and not np.isnan(values.min(initial=0)):
            return np.require(values, requirements=["C", "W", "A"])
        return design.transform(values)

    @cached_property
    def standardisers(self) -> Floats:
        """For each column of the points, one over its deviation; 0 if it is constant, 1 for an indicator."""
        return np.concatenate([self.design.numbers[2], np.ones(self.design.width - self.design.n_numbers)])

    @cached_property
    def factors(self) -> Floats:
        """For each column of the points, what its differences are multiplied by."""
        factors: Floats = self.feature_weights[self.design.sources]
        return factors * self.standardisers if self.scale else factors

    @cached_property
    def index(self) -> Index:
        return self._build_index(Deadline())

    @cached_property
    def curve(self) -> Curve | None:
        """The rows sorted, if they are one column of numbers with no blank, weight or distance of its own."""
        is_plain = self.design.width == self.design.n_numbers == self.values.shape[1] == 1
        if not is_plain or self.weights is not None or callable(self.metric) or np.isnan(self.values).any():
            return None
        return Curve.build(self.values[:, 0], self.target)

    @property
    def batch_size(self) -> int:
        """How many queries to give `nearest` at once, so that it is efficient and yet soon returns."""
        if callable(self.metric):
            return 1
        cells = len(self.values) * (self.design.width + 8) * (1 if self.metric == "euclidean" else 4)
        is_quick = isinstance(self.index, KDTree) or cells < _FEW_CELLS
        most = _QUERIES_PER_BATCH * (4 if is_quick else 1)
        return min(most, TILE * (1 + _CELLS_PER_BATCH // (TILE * cells)))

    def nearest(self, values: Floats, k: int) -> tuple[Floats, Ints]:
        """For each encoded row, the distances and places of the k nearest rows, nearest first."""
        distances, places = empty_heaps(len(values), k)
        queries = np.array(values, order="C") if self.metric == "gower" else self.as_points(values)
        self.index.search(queries, distances, places)
        if not np.isfinite(distances[:, 0]).all():
            raise InputError("A row is so far from the training rows that its distance overflows.")
        sort_heaps(distances, places)
        return np.sqrt(distances, out=distances) if self.metric == "euclidean" else distances, places

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self.design.check_fit(n_levels)
        values, target, weights, rows = self.values, self.target, self.weights, self.given_rows.shape
        if not (
            METRIC.accepts(self.metric)
            and len(rows) == 1
            and rows[0] > 0
            and values.shape == (*rows, len(n_levels))
            and not np.isinf(values).any()
            and _are_levels(values[:, n_levels > 0], n_levels[n_levels > 0])
            and target.shape == rows
            and target.dtype == (np.int64 if n_classes else np.float64)
            and np.isfinite(target).all()
            and (not n_classes or _are_levels(target, n_classes))
            and (weights is None or (weights.shape == rows and ((weights > 0) & (weights < np.inf)).all()))
            and self.feature_weights.shape == n_levels.shape
            and ((self.feature_weights >= 0) & (self.feature_weights < np.inf)).all()
            and (self.design.numbers[2] >= 0).all()
        ):
            raise InputError("The model is damaged: its rows do not fit its features and classes.")

    def __reduce__(self) -> tuple[type["Memory"], tuple[Any, ...]]:
        """Pickle the fields, and not what is derived."""
        return Memory, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @cached_property
    def _unscaled(self) -> Design:
        numbers = self.design.numbers.copy()
        numbers[1], numbers[2] = 0, 1
        return dataclasses.replace(self.design, numbers=numbers)

    def _build_index(self, deadline: Deadline) -> Index:
        deadline.check()
        if self.metric == "gower":
            return GowerScan.build(self.values, self.design.n_levels, self.feature_weights)
        if callable(self.metric):
            return FunctionScan(self.metric, self.points, self.design.centres * self.scale, self.factors)
        is_euclidean = self.metric == "euclidean"
        if _suits_a_tree(len(self.values), int(np.count_nonzero(self.factors)), is_euclidean):
            return KDTree.build(self.points, self.factors, is_euclidean, deadline)
        return (Screen.build if is_euclidean else ManhattanScan)(self.points, self.factors)


def _suits_a_tree(n_rows: int, n_dimensions: int, is_euclidean: bool) -> bool:
    """The boxes that a query must open double with each dimension. A plain scan is the easier to beat."""
    return n_dimensions > 0 and n_rows >> n_dimensions >= (400 if is_euclidean else 4)


def _evenly_dealt(n_rows: int) -> Ints:
    """Every row once, in steps of the golden ratio: so the first few of any run are spread along it."""
    step = round(n_rows * _GOLDEN_RATIO)
    while math.gcd(step, n_rows) > 1:
        step += 1
    return np.arange(n_rows) * step % n_rows


def _are_levels(cells: Array, n_levels: Any) -> bool:
    return not ((cells < 0) | (cells >= n_levels)).any()
