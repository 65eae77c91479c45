"""Every Boolean function: the class with no bias, which can't generalise."""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.errors import InputError
from prudent.learners.parameters import whole
from prudent.theory.checks import require
from prudent.theory.classes.base import Concept, Hypothesis, HypothesisClass, Labels
from prudent.theory.classes.finite import FiniteClass
from prudent.theory.classes.listing import Computed
from prudent.theory.reading import Point, Points
from prudent.theory.words import counted, listed, shown

_MOST_INPUTS = 24


@dataclass(frozen=True, repr=False)
class TruthTable(Concept):
    """Bit i of `bits` is its label for the point that spells i in binary."""

    bits: int
    inputs: int

    def contains(self, points: Points | Array) -> Array:
        return np.array([self.bits >> row & 1 for row in _rows(points, self.inputs)], dtype=bool)

    def __repr__(self) -> str:
        ones = (f"{row:0{self.inputs}b}" for row, bit in enumerate(f"{self.bits:b}"[::-1]) if bit == "1")
        return f"true on {listed([*itertools.islice(ones, 16)], self.bits.bit_count()) or 'nothing'}"


class BooleanFunctions(HypothesisClass):
    """All 2^(2^d) functions of d bits. Each different example halves them, and says nothing of other points.

    >>> BooleanFunctions(3).size, BooleanFunctions(3).count([(0, 0, 1), (1, 1, 1)], [True, False])
    (256, 64)
    """

    def __init__(self, inputs: int) -> None:
        require(whole(at_least=1, at_most=_MOST_INPUTS), inputs=inputs)
        self.dimensions = int(inputs)
        self._n_rows = self.known_vc_dimension = 1 << self.dimensions
        self.size = 1 << self._n_rows

    @property
    def name(self) -> str:
        return f"Boolean functions of {counted(self.dimensions, 'input')}"

    def consistent(self, points: Points, labels: Labels) -> TruthTable | None:
        true, false = self._bits(points, labels)
        return None if true & false else TruthTable(true, self.dimensions)

    def count(self, points: Points, labels: Labels) -> int:
        true, false = self._bits(points, labels)
        return 0 if true & false else 1 << (self._n_rows - (true | false).bit_count())

    def most_specific(self, points: Points, labels: Labels) -> list[Hypothesis]:
        return self._filled(points, labels, 0)

    def most_general(self, points: Points, labels: Labels) -> list[Hypothesis]:
        return self._filled(points, labels, int(self.size) - 1)

    def draw(self, points: Points, labels: Labels, random: np.random.Generator) -> Hypothesis | None:
        coins = int.from_bytes(random.bytes(1 + self._n_rows // 8)) & (int(self.size) - 1)
        return next(iter(self._filled(points, labels, coins)), None)

    def least_wrong(self, points: Points, labels: Labels) -> Hypothesis:
        votes = Counter(zip(_rows(points, self.dimensions), map(bool, labels), strict=True))
        return TruthTable(
            sum({1 << row for row, _ in votes if votes[row, True] > votes[row, False]}), self.dimensions
        )

    def listed(self) -> FiniteClass:
        return Computed(self, lambda bits: TruthTable(int(bits), self.dimensions), self._labels, self._points)

    def trial_points(self, n_points: int, random: np.random.Generator) -> list[Point]:
        return self._points(n_points)

    def _bits(self, points: Points, labels: Labels) -> tuple[int, int]:
        """The rows known to be true, and those known to be false."""
        known = [0, 0]
        for row, label in zip(_rows(points, self.dimensions), labels, strict=True):
            known[not label] |= 1 << row
        return known[0], known[1]

    def _filled(self, points: Points, labels: Labels, guesses: int) -> list[Hypothesis]:
        true, false = self._bits(points, labels)
        return [] if true & false else [TruthTable((true | guesses) & ~false, self.dimensions)]

    def _labels(self, members: Ints, points: Points) -> Array:
        return np.asarray(members[:, None] >> np.array(_rows(points, self.dimensions), np.int64) & 1, bool)

    def _points(self, at_most: int | None = None) -> list[Point]:
        return list(itertools.islice(itertools.product((0, 1), repeat=self.dimensions), at_most))


def _rows(points: Points | Array, inputs: int) -> list[int]:
    """Each point's row of the truth table."""
    rows = []
    for point in points:
        bits = point if isinstance(point, tuple | list | np.ndarray) else (point,)
        if len(bits) != inputs or not set(bits) <= {0, 1}:
            raise InputError(f"Each point must be {counted(inputs, 'bit')}, 0 or 1, unlike {shown(point)}.")
        rows.append(sum(int(bit) << place for place, bit in enumerate(reversed(bits))))
    return rows
