"""Half-spaces and convex polygons. A float stands for the decimal that it prints as, so sides are exact."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import mul

import numpy as np

from prudent.core.arrays import Array
from prudent.theory.checks import as_count
from prudent.theory.classes.base import Concept, HypothesisClass, Labels
from prudent.theory.reading import Point, Points, coordinates
from prudent.theory.words import counted, shown

Corner = tuple[Fraction, ...]


@dataclass(frozen=True, repr=False)
class HalfSpace(Concept):
    """The points whose weighted sum reaches the threshold."""

    weights: tuple[Fraction, ...]
    threshold: Fraction

    def contains(self, points: Points | Array) -> Array:
        values, weights = coordinates(points, len(self.weights)), np.array(self.weights, dtype=np.float64)
        leads = values @ weights - float(self.threshold)
        inside: Array = leads >= 0
        doubt = 1e-12 * (np.abs(values) @ np.abs(weights) + abs(float(self.threshold)))
        for row in np.flatnonzero(np.abs(leads) <= doubt):
            inside[row] = sum(map(mul, self.weights, _exact(values[row]))) >= self.threshold
        return inside

    def __repr__(self) -> str:
        terms = " + ".join(f"{float(weight):.4g} x{axis}" for axis, weight in enumerate(self.weights))
        return f"{terms.replace('+ -', '- ')} >= {float(self.threshold):.4g}"


class HalfSpaces(HypothesisClass):
    """The sides of hyperplanes with a bias: what one threshold unit can say.

    >>> HalfSpaces(2).consistent([(0, 0), (0, 1), (1, 0), (1, 1)], [False, True, True, False]) is None
    True
    """

    def __init__(self, dimensions: int = 2) -> None:
        self.dimensions = as_count("dimensions", dimensions)
        # Any d + 2 points part into two sets whose hulls meet (Radon's theorem).
        self.known_vc_dimension = self.dimensions + 1

    @property
    def name(self) -> str:
        return f"half-spaces in {counted(self.dimensions, 'dimension')}"

    def consistent(self, points: Points, labels: Labels) -> HalfSpace | None:
        from prudent.theory.separability import linear_separability  # Its solver is slow to import.

        values = coordinates(points, self.dimensions)
        if all(labels) or not any(labels):
            return HalfSpace((Fraction(0),) * self.dimensions, Fraction(not any(labels)))
        plane = linear_separability(values, np.array(labels, bool))
        return None if plane.weights is None else HalfSpace(plane.weights, Fraction(plane.threshold or 0))


@dataclass(frozen=True, repr=False)
class Polygon(Concept):
    """A convex polygon, with its sides. Its corners go anticlockwise."""

    corners: tuple[Corner, ...]

    def contains(self, points: Points | Array) -> Array:
        values, corners = coordinates(points, 2), np.array(self.corners, dtype=np.float64).reshape(-1, 2)
        # The box around it settles a polygon that is only a point or a line.
        low, high = corners.min(axis=0, initial=np.inf), corners.max(axis=0, initial=-np.inf)
        inside: Array = ((low <= values) & (values <= high)).all(axis=1)
        for side in self._sides if inside.any() else ():
            inside[inside] = side.contains(values[inside])
        return inside

    @cached_property
    def _sides(self) -> list[HalfSpace]:
        ends = zip(self.corners, self.corners[1:] + self.corners[:1], strict=True)
        return [HalfSpace((y0 - y1, x1 - x0), x1 * y0 - x0 * y1) for (x0, y0), (x1, y1) in ends]

    def __repr__(self) -> str:
        corners = " ".join(shown(tuple(map(float, corner))) for corner in self.corners)
        return f"polygon {corners}" if corners else "nothing"


class ConvexPolygons(HypothesisClass):
    """Convex polygons of the plane with any number of sides, positive inside.

    >>> ConvexPolygons()
    <convex polygons: infinitely many hypotheses, infinite VC dimension, not PAC-learnable>
    """

    dimensions = 2
    known_vc_dimension = math.inf  # Any points of a circle are the corners of a polygon that has no others.

    @property
    def name(self) -> str:
        return "convex polygons"

    def consistent(self, points: Points, labels: Labels) -> Polygon | None:
        values, is_positive = coordinates(points, 2), np.array(labels, bool)
        corners = sorted(set(map(_exact, values[is_positive])))
        hull = Polygon(tuple(_chain(corners)[:-1] + _chain(corners[::-1])[:-1] or corners))
        return None if hull.contains(values[~is_positive]).any() else hull

    def trial_points(self, n_points: int, random: np.random.Generator) -> list[Point]:
        """Evenly around a circle."""
        angles = 2 * np.pi * np.arange(n_points) / n_points
        return self._as_points(np.c_[np.cos(angles), np.sin(angles)].round(3) + 0.0)


def _chain(points: list[Corner]) -> list[Corner]:
    """Half of the convex hull of sorted points: drop each one at which the path fails to turn left."""
    chain: list[Corner] = []
    for x, y in points:
        while len(chain) > 1:
            (x0, y0), (x1, y1) = chain[-2:]
            if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                break
            chain.pop()
        chain.append((x, y))
    return chain


def _exact(point: Array) -> Corner:
    return tuple(Fraction(repr(cell)) for cell in point.tolist())
