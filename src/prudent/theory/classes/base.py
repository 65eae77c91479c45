"""The one idea of a hypothesis class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from types import FunctionType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

import numpy as np

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.theory.checks import refuse_above
from prudent.theory.reading import (
    Point,
    Points,
    as_array,
    read_labels,
    read_point,
    read_points,
    truth_of,
    truths_of,
)
from prudent.theory.words import counted, listed, shown

if TYPE_CHECKING:
    from prudent.theory.classes.finite import FiniteClass

Hypothesis: TypeAlias = Callable[[Point], Any]
Labels: TypeAlias = Sequence[Any]

_MOST_TRIES = 100_000


class Concept(ABC):
    """A hypothesis that says yes or no, and can label many points at once."""

    @abstractmethod
    def contains(self, points: Points | Array) -> Array: ...

    def __call__(self, point: Point) -> bool:
        return bool(self.contains([read_point(point)])[0])


def labels_from(hypothesis: Hypothesis, points: Points) -> Array:
    """What a hypothesis says of each point."""
    if isinstance(hypothesis, Concept):
        return hypothesis.contains(points)
    said = list(map(of_one_point(hypothesis), points))
    for point, label in zip(points, said, strict=True):
        if label is None:
            raise InputError(f"A hypothesis gives None for {shown(point)}. Make it return a label.")
    return as_array(read_labels(said, len(points)))


def of_one_point(function: Any) -> Hypothesis:
    """A function that needs several arguments, such as `lambda x1, x2: ...`, is given a point's cells."""
    if not callable(function):
        raise InputError(f"A hypothesis must be a function from a point to its label, not {function!r}.")
    if not isinstance(function, FunctionType):
        return cast(Hypothesis, function)
    needed = function.__code__.co_argcount - len(function.__defaults__ or ())

    @wraps(function)
    def of_cells(point: Point) -> Any:
        if not isinstance(point, tuple | list | str | np.ndarray) or len(point) < needed:
            raise InputError(
                f"A hypothesis takes {needed} values. Give points of as many, not {shown(point)}."
            )
        return function(*point)

    return of_cells if needed > 1 else function


class HypothesisClass(ABC):
    """A set of hypotheses, each a function from a point to its label.

    A new class needs only `consistent`. Everything else is worked out from that, unless it is overridden.

    >>> class Balls(HypothesisClass):
    ...     '''Points within some distance of 0.'''
    ...     def consistent(self, points, labels):
    ...         radius = max((abs(x) for x, label in zip(points, labels) if label), default=-1)
    ...         if all(label == (abs(x) <= radius) for x, label in zip(points, labels)):
    ...             return lambda x: abs(x) <= radius
    >>> Balls().on([-1, 2, 3]).size
    4

    Attributes:
        size: The number of hypotheses, or `math.inf`.
        known_vc_dimension: What a theorem says that it is, or None.
        dimensions: How many numbers make a point, for searches that make up their own points.
        columns: The names by which a frame's columns are found, or None.
    """

    size: float = math.inf
    known_vc_dimension: float | None = None
    dimensions: int = 1
    columns: tuple[str, ...] | None = None

    @abstractmethod
    def consistent(self, points: Points, labels: Labels) -> Hypothesis | None:
        """Any hypothesis that gives the points these labels, or None if there is none."""

    def verified(self, points: Points, labels: Labels) -> Hypothesis | None:
        """`consistent`, with its answer checked, so that a slip in a new class can't pass for evidence."""
        hypothesis = self.consistent(points, labels)
        if hypothesis is None or isinstance(hypothesis, Concept):
            return hypothesis
        if not callable(hypothesis):
            raise InputError(f"{self.name}.consistent must return a function or None, not {hypothesis!r}.")
        if self.read_labels(labels_from(hypothesis, points).tolist()) != list(labels):
            raise InputError(
                f"{self.name}.consistent gave a hypothesis that does not label {listed(points)} as "
                f"{listed(labels)}. Return None if none does."
            )
        return of_one_point(hypothesis)

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def is_pac_learnable(self) -> bool | None:
        """It is exactly when the VC dimension is finite. None if that is not known."""
        if self.known_vc_dimension is not None:
            return self.known_vc_dimension < math.inf
        return True if self.size < math.inf else None

    def on(self, points: Any) -> "FiniteClass":
        """The finite class with one hypothesis for each way in which this one labels the points."""
        from prudent.theory.classes.listing import restricted  # A finite class is itself a HypothesisClass.

        return restricted(self, read_points(points, self.columns))

    def labellings(self, points: Points) -> Iterator[Hypothesis]:
        """Each labelling of the first points has a hypothesis, which extends it in one way. Try the other."""
        if self.size == math.inf and (dimension := self.known_vc_dimension or math.inf) < math.inf:
            sauer = sum(math.comb(len(points), size) for size in range(int(min(dimension, len(points))) + 1))
            refuse_above(_MOST_TRIES // 10, sauer, "labellings at worst", "Give fewer points.")
        first: Any = self.verified([], [])
        found: list[tuple[Hypothesis, list[bool]]] = [(first, [])]
        yield first
        for n_seen, point in enumerate(points, 1):
            refuse_above(_MOST_TRIES, len(found) * (len(points) - n_seen), "labellings", "Give fewer points.")
            for hypothesis, labels in found.copy():
                labels.append(truth_of(hypothesis(point)))
                other = [*labels[:-1], not labels[-1]]
                if (rival := self.verified(points[:n_seen], other)) is not None:
                    found.append((rival, other))
                    yield rival

    @property
    def is_listable(self) -> bool:
        """Whether it has a way to list its hypotheses. To state a `size` is not enough."""
        return type(self).listed is not HypothesisClass.listed

    def listed(self) -> "FiniteClass":
        """The same class, with every hypothesis at hand."""
        raise InputError(
            f"The class of {self.name} has {self._size_in_words}, and no list of them. "
            "Call its on(points), which keeps one for each way of labelling the points."
        )

    def for_columns(self, columns: tuple[str, ...] | None) -> Self:
        """The class whose hypotheses know a frame's columns by name, if they can."""
        return self

    def read_labels(self, labels: Labels) -> list[Any]:
        """The user's labels, as the hypotheses give them."""
        return list(truths_of(as_array(labels)).tolist())

    def count(self, points: Points, labels: Labels) -> float:
        """How many hypotheses are consistent. Without a way to count, any room counts as infinite."""
        if self.size < math.inf:
            return self.listed().count(points, labels)
        return 0 if self.consistent(points, labels) is None else math.inf

    def most_specific(self, points: Points, labels: Labels) -> list[Hypothesis]:
        """S: the consistent hypotheses that contain no other."""
        return self._listed_for_boundaries().most_specific(points, labels)

    def most_general(self, points: Points, labels: Labels) -> list[Hypothesis]:
        """G: the consistent hypotheses that no other contains."""
        return self._listed_for_boundaries().most_general(points, labels)

    def least_wrong(self, points: Points, labels: Labels) -> Hypothesis:
        """A hypothesis with the fewest mistakes."""
        from prudent.theory.classes.conflicts import without_fewest  # Its solver is slow to import.

        return without_fewest(self.consistent, points, labels)

    def draw(self, points: Points, labels: Labels, random: np.random.Generator) -> Hypothesis | None:
        """A random consistent hypothesis: one that also fits a few made-up examples."""
        drawn = self.consistent(points, labels)
        for point in self._near(points, random) if drawn is not None else ():
            guessed = [*points, point], [*labels, bool(random.integers(2))]
            if (fitting := self.consistent(*guessed)) is not None:
                drawn, (points, labels) = fitting, guessed
        return drawn

    def trial_points(self, n_points: int, random: np.random.Generator) -> list[Point]:
        """Points that the class has a chance of shattering: scattered, or as often on a sphere."""
        points = random.normal(size=(n_points, self.dimensions))
        if self.dimensions > 1 and random.integers(2):
            points /= np.linalg.norm(points, axis=1, keepdims=True)
        return self._as_points(points.round(2))

    def __repr__(self) -> str:
        facts = [self._size_in_words]
        if (dimension := self.known_vc_dimension) is not None:
            facts.append(
                "infinite VC dimension" if dimension == math.inf else f"VC dimension {counted(dimension)}"
            )
        if self.is_pac_learnable is not None:
            facts.append("PAC-learnable" if self.is_pac_learnable else "not PAC-learnable")
        return f"<{self.name}: {', '.join(facts)}>"

    @property
    def _size_in_words(self) -> str:
        return counted(self.size, "hypothesis", "hypotheses")

    def _listed_for_boundaries(self) -> "FiniteClass":
        if not self.is_listable:
            raise InputError(f"S and G of {self.name} can't be listed. Call on(points), or use predict.")
        return self.listed()

    def _near(self, points: Points, random: np.random.Generator) -> list[Point]:
        if not points:
            return self.trial_points(16, random)
        if (values := np.asarray(points)).dtype.kind not in "iuf":
            return []  # Only numbers can be made up.
        return read_points(random.normal(values.mean(0), values.std(0) + 1e-9, (16, *values.shape[1:])))

    def _as_points(self, values: Array) -> list[Point]:
        return read_points(values[:, 0] if self.dimensions == 1 else values)
