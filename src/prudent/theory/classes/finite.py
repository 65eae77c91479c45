"""Classes whose hypotheses can be listed. All their work is done on a table of labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError, did_you_mean
from prudent.theory.checks import refuse_above
from prudent.theory.classes.base import Hypothesis, HypothesisClass, Labels, labels_from, of_one_point
from prudent.theory.reading import (
    YES_OR_NO,
    Point,
    Points,
    as_array,
    columns_of,
    is_blank,
    read_point,
    read_points,
    truths_of,
)
from prudent.theory.words import listed, shown

_MOST_CELLS = 1_000_000_000
_MOST_COMPARED = 5_000
_BLOCK_CELLS = 1 << 20
_FIRST_SIEVE = 8


@dataclass(frozen=True, repr=False)
class Named:
    """A hypothesis that prints as its name."""

    name: str
    function: Hypothesis = field(compare=False)

    def __call__(self, point: Point) -> Any:
        return self.function(read_point(point))

    def __repr__(self) -> str:
        return self.name


class FiniteClass(HypothesisClass):
    """Your own functions, as a dict by name or a list. Their labels may be anything.

    `points`, if given, are all the points that there are.

    >>> gates = FiniteClass({"OR": lambda x: x[0] | x[1], "AND": lambda x: x[0] & x[1]})
    >>> gates.size, gates["OR"]((0, 1))
    (2, 1)
    """

    size: int

    def __init__(
        self, hypotheses: Mapping[str, Hypothesis] | Iterable[Hypothesis], points: Any = None
    ) -> None:
        is_named = isinstance(hypotheses, Mapping)
        functions = hypotheses.values() if isinstance(hypotheses, Mapping) else hypotheses
        self._functions = list(functions) if isinstance(functions, Iterable) else []
        if not (self._functions and all(map(callable, self._functions))):
            raise InputError("Give a dict or a list of functions, or use FiniteClass.from_table for labels.")
        self.size = len(self._functions)
        self._names = _distinct(hypotheses if is_named else map(_name_of, self._functions))
        self._points = None if points is None else list(dict.fromkeys(read_points(points)))

    @staticmethod
    def from_table(table: Any, points: Any = None, names: Iterable[str] | None = None) -> "FiniteClass":
        """A row of labels for each hypothesis, and a column for each point.

        The points are by default a frame's column names, or 0, 1, 2... A dict gives the rows by name,
        as does a frame's index of texts. An array is not copied.

        >>> FiniteClass.from_table([[0, 1], [1, 1]], points=["cat", "dog"])["h0"]("dog")
        1
        """
        if isinstance(table, Mapping):
            table, names = list(table.values()), table if names is None else names
        elif columns_of(table) is not None:
            points = getattr(table, "column_names", table.columns) if points is None else points
            names = getattr(table, "index", None) if names is None else names
            names = None if str(getattr(names, "dtype", "")).startswith("int") else names
        return _Table(table, points, names)

    @property
    def name(self) -> str:
        return "finite class"

    @property
    def points(self) -> list[Point] | None:
        """All the points that there are, if that is known."""
        return self._points

    def name_of(self, index: int) -> str:
        return self._names[index]

    def hypothesis(self, index: int) -> Hypothesis:
        return Named(self.name_of(index), of_one_point(self._functions[index]))

    def labels(self, members: Ints, points: Points) -> Array:
        """What these hypotheses say of these points, with a row for each hypothesis."""
        rows = [labels_from(self._functions[member], points) for member in members.tolist()]
        return np.array(rows).reshape(len(members), len(points))

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Hypothesis]:
        return map(self.hypothesis, range(self.size))

    def __getitem__(self, key: str | int) -> Hypothesis:
        return self.hypothesis(self.index_of(key))

    def index_of(self, key: str | int) -> int:
        if isinstance(key, int | np.integer) and -self.size <= key < self.size:
            return int(key) % self.size
        if key not in self._indices:
            hint = did_you_mean(str(key), self._indices) if self.size <= _MOST_COMPARED else ""
            raise InputError(f"The class has no hypothesis {key!r}.{hint}")
        return self._indices[key]

    def listed(self) -> "FiniteClass":
        return self

    def labellings(self, points: Points) -> Iterator[Hypothesis]:
        seen = set()
        for members in self.blocks(len(points)):
            for member, labels in zip(
                members, map(tuple, self.labels(members, points).tolist()), strict=True
            ):
                if labels not in seen:
                    seen.add(labels)
                    yield self.hypothesis(member)

    def table(self, points: Points, members: Ints | None = None) -> Array:
        members = np.arange(self.size) if members is None else members
        refuse_above(_MOST_CELLS, len(members) * len(points), "labels", "Give fewer points or hypotheses.")
        return self.labels(members, points)

    def truths(self, points: Points, members: Ints | None = None) -> Array:
        """`table`, for hypotheses that say yes or no."""
        return truths_of(self.table(points, members))

    def fitting(self, points: Points, labels: Labels) -> Ints:
        """The consistent hypotheses. A few examples rule out most, so those go first."""
        wanted, survivors = as_array(labels), []
        for members in self.blocks(len(points)):
            for part in (slice(_FIRST_SIEVE), slice(_FIRST_SIEVE, None)):
                members = members[(self.labels(members, points[part]) == wanted[part]).all(axis=1)]
            survivors.append(members)
        return np.concatenate(survivors)

    def mistakes(self, points: Points, labels: Labels) -> Ints:
        """How many each hypothesis makes."""
        wanted = as_array(labels)
        return np.concatenate([(self.labels(m, points) != wanted).sum(1) for m in self.blocks(len(points))])

    def blocks(self, n_points: int, members: Ints | None = None) -> list[Ints]:
        """The hypotheses, in runs whose labels fit in the processor's cache."""
        members = np.arange(self.size) if members is None else members
        return np.array_split(members, 1 + len(members) * n_points // _BLOCK_CELLS)

    def read_labels(self, labels: Labels) -> list[Any]:
        return list(labels)

    def some_labels(self, points: Points) -> set[Any]:
        """What up to 100 of the hypotheses say of up to 100 of the points."""
        sample = np.unique(np.linspace(0, self.size - 1, 100).astype(np.int64))
        return set(self.labels(sample, points[:100]).ravel().tolist())

    def check_spelling(self, points: Points, labels: Labels) -> None:
        """Refuse labels that no hypothesis could match only since they are written another way."""
        given, wanted = self.some_labels(points), set(labels)
        texts = {isinstance(label, str) for label in given}
        for label in wanted - given:
            is_odd = isinstance(label, str) not in texts or (given in YES_OR_NO and len(wanted) <= 2)
            if is_odd and not any((self.labels(m, points) == label).any() for m in self.blocks(len(points))):
                raise InputError(
                    f"An example is labelled {label!r}, but the hypotheses say {listed([*given])}."
                )

    def consistent(self, points: Points, labels: Labels) -> Hypothesis | None:
        return next(map(self.hypothesis, self.fitting(points, labels)), None)

    def count(self, points: Points, labels: Labels) -> int:
        return len(self.fitting(points, labels))

    def least_wrong(self, points: Points, labels: Labels) -> Hypothesis:
        return self.hypothesis(int(self.mistakes(points, labels).argmin()))

    def draw(self, points: Points, labels: Labels, random: np.random.Generator) -> Hypothesis | None:
        members = self.fitting(points, labels)
        return self.hypothesis(random.choice(members)) if len(members) else None

    def most_specific(self, points: Points, labels: Labels) -> list[Hypothesis]:
        members, is_within = self._ordered(points, labels)
        return [self.hypothesis(member) for member in members[~is_within.any(axis=0)]]

    def most_general(self, points: Points, labels: Labels) -> list[Hypothesis]:
        members, is_within = self._ordered(points, labels)
        return [self.hypothesis(member) for member in members[~is_within.any(axis=1)]]

    def all_points(self) -> list[Point]:
        if self.points is None:
            raise InputError(
                "This needs all the points that there are. Give them, as `points`, to the class."
            )
        return self.points

    def _ordered(self, points: Points, labels: Labels) -> tuple[Ints, Array]:
        """The consistent hypotheses, and for each pair, whether the first is strictly within the second."""
        members = self.fitting(points, labels)
        refuse_above(_MOST_COMPARED, len(members), "hypotheses, pair by pair", "Give more examples.")
        inside = self.truths(self.all_points(), members).astype(np.float32)
        is_within = inside @ (1 - inside).T == 0
        return members, is_within & ~is_within.T

    @cached_property
    def _indices(self) -> dict[Any, int]:
        return {self.name_of(index): index for index in range(self.size)}


class _Table(FiniteClass):
    def __init__(self, table: Any, points: Any, names: Iterable[str] | None) -> None:
        self._table = _read_table(table)
        self.size, n_points = self._table.shape
        self._points = list(range(n_points)) if points is None else read_points(points)
        self._columns = {point: column for column, point in enumerate(self._points)}
        self._names = [] if names is None else _distinct(names)
        if not len(self._columns) == len(self._points) == n_points:
            raise InputError(f"The table has {n_points:,} columns, so it needs as many different points.")
        if names is not None and len(self._names) != self.size:
            raise InputError(f"The table has {self.size:,} rows, so it needs as many names.")

    def name_of(self, index: int) -> str:
        return self._names[index] if self._names else f"h{index}"

    def hypothesis(self, index: int) -> Hypothesis:
        return Named(self.name_of(index), lambda point: self._table.item(index, self._column_of(point)))

    def labels(self, members: Ints, points: Points) -> Array:
        columns = np.array([self._column_of(point) for point in points], dtype=np.int64)
        if self._table.flags.c_contiguous and 8 * len(columns) > self._table.shape[1]:
            return self._table.take(members, axis=0).take(columns, axis=1)  # Whole rows are copied quickest.
        return np.asarray(self._table[members[:, None], columns])

    def _column_of(self, point: Point) -> int:
        if point not in self._columns:
            raise InputError(f"The table has no point {shown(point)}. It has {listed(self.all_points())}.")
        return self._columns[point]


def as_class(hypotheses: Any) -> HypothesisClass:
    """A class as it is, or one made of a dict or a list of functions."""
    if isinstance(hypotheses, type) and issubclass(hypotheses, HypothesisClass):
        raise InputError(f"Give an instance of the class, as in {hypotheses.__name__}(...).")
    return hypotheses if isinstance(hypotheses, HypothesisClass) else FiniteClass(hypotheses)


def _read_table(table: Any) -> Array:
    cells = np.array(table, dtype=object) if isinstance(table, Sequence) else np.asarray(table)
    if cells.dtype.kind not in "biuf" and cells.ndim == 2:
        cells = as_array(cells.ravel().tolist()).reshape(cells.shape)
    if cells.ndim != 2 or not cells.size:
        raise InputError("The table needs a row of labels for each hypothesis, all of one length.")
    suspects = cells.flat if cells.dtype == object else [cells.min()] if cells.dtype.kind == "f" else []
    if any(map(is_blank, suspects)):
        raise InputError("The table has a blank. Every hypothesis needs a label for every point.")
    return cells


def _name_of(function: Hypothesis) -> str:
    name = getattr(function, "__name__", None) or repr(function)
    return "" if name == "<lambda>" else name


def _distinct(names: Iterable[Any]) -> list[str]:
    """A hypothesis with no name, or with an earlier one's, is known by its place."""
    taken: dict[str, None] = {}
    for place, name in enumerate(map(str, names)):
        taken[name if name and name not in taken else f"{name} h{place}".strip()] = None
    return list(taken)
