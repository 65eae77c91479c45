"""Learners that must guess each label before they are told it, and the most mistakes that they can make."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.optimize import nnls

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.theory.classes.base import Hypothesis
from prudent.theory.classes.conjunctions import Conjunctions
from prudent.theory.classes.finite import as_class
from prudent.theory.classes.planes import HalfSpace, HalfSpaces
from prudent.theory.examples import Examples
from prudent.theory.reading import coordinates, read_points
from prudent.theory.words import counted, listed

_NO_BOUND = math.inf, "no hypothesis of the class fits all the examples"


@dataclass(frozen=True, repr=False)
class OnlineRun:
    """What an online learner guessed, beside its mistake bound.

    Attributes:
        wrong: The positions of the examples that it got wrong.
        bound: It holds for these examples in any order. It is `math.inf` if no hypothesis fits them all.
        working: Where the bound comes from.
        hypothesis: What the learner would guess next.
    """

    learner: str
    guesses: list[Any]
    wrong: list[int]
    bound: float
    working: str
    hypothesis: Hypothesis

    @property
    def mistakes(self) -> int:
        return len(self.wrong)

    def __repr__(self) -> str:
        mistakes, examples = counted(self.mistakes, "mistake"), counted(len(self.guesses), "example")
        made = f"{self.learner} made {mistakes} in {examples}"
        places = f", at {listed(self.wrong)} (counting from 0)" * bool(self.wrong)
        if self.bound == math.inf:
            return f"{made}{places}.\nNo bound applies: {self.working}."
        vacuous = " With so few examples, that is vacuous." * (self.bound >= len(self.guesses))
        return f"{made}{places}.\nIt can't make more than {counted(self.bound)}: {self.working}.{vacuous}"


def halving(hypotheses: Any, points: Any, labels: Any) -> OnlineRun:
    """Guess by a vote of the version space. A mistake then rules out at least half of it.

    >>> from prudent.theory import Thresholds
    >>> run = halving(Thresholds().on(range(7)), [3, 1, 2], [1, 0, 1])
    >>> run.mistakes <= run.bound == 3
    True
    """
    finite = as_class(hypotheses).listed()
    examples = Examples.read(finite, points, labels)
    members, guesses, is_fitted = np.arange(finite.size), [], True

    def vote(point: Any) -> Any:
        return Counter(finite.labels(members, read_points([point])).ravel().tolist()).most_common(1)[0][0]

    for point, label in zip(examples.points, examples.labels, strict=True):
        guesses.append(vote(point))
        survivors = members[finite.labels(members, [point])[:, 0] == label]
        members, is_fitted = (survivors, is_fitted) if len(survivors) else (members, False)
    bound = finite.size.bit_length() - 1, f"⌊log2 |H|⌋, with |H| = {counted(finite.size)}"
    return _run("Halving", examples, guesses, bound if is_fitted else _NO_BOUND, vote)


def online_conjunction(hypotheses: Conjunctions | int, points: Any, labels: Any) -> OnlineRun:
    """Guess by Find-S. The first mistake sets n conditions, and each later one drops at least one.

    >>> online_conjunction(2, [(1, 1), (0, 1), (1, 0), (1, 1)], [1, 0, 1, 1])
    Find-S made 2 mistakes in 4 examples, at 0, 2 (counting from 0).
    It can't make more than 3: n + 1, with n = 2 attributes.
    """
    space = hypotheses if isinstance(hypotheses, Conjunctions) else Conjunctions(hypotheses)
    examples = Examples.read(space, points, labels)
    hypothesis, guesses, missed = space.tightest([]), [], []
    for point, label in zip(examples.points, examples.labels, strict=True):
        guesses.append(hypothesis(point))
        if label and not guesses[-1]:
            missed.append(point)
            hypothesis = space.tightest(missed)
    bound = space.dimensions + 1, f"n + 1, with n = {counted(space.dimensions, 'attribute')}"
    is_fitted = space.consistent(examples.points, examples.labels) is not None
    return _run("Find-S", examples, guesses, bound if is_fitted else _NO_BOUND, hypothesis)


def online_perceptron(points: Any, labels: Any) -> OnlineRun:
    """Guess by a threshold unit, and add each mistaken point to its weights, or take it off.

    The bound is Novikoff's. Each point gets a last coordinate of 1, for the bias.

    >>> run = online_perceptron([(0, 0), (0, 1), (1, 0), (1, 1)] * 20, [0, 0, 0, 1] * 20)
    >>> run.mistakes, run.bound, run.hypothesis
    (11, 51, 2 x0 + 1 x1 >= 3)
    """
    if not (rows := read_points(points)):
        raise InputError("The perceptron needs at least one example.")
    space = HalfSpaces(np.size(rows[0]))
    examples = Examples.read(space, rows, labels)
    inputs = np.c_[coordinates(rows, space.dimensions), np.ones(len(rows))]
    targets = np.where(examples.labels, 1.0, -1.0)
    weights, guesses = np.zeros(space.dimensions + 1), []
    for x, target in zip(inputs, targets, strict=True):
        guesses.append(bool(weights @ x >= 0))
        if guesses[-1] != (target > 0):
            weights += target * x
    *slopes, bias = (Fraction(repr(weight)) for weight in weights.tolist())
    bound = _novikoff(inputs * targets[:, None], space, examples)
    return _run("The perceptron", examples, guesses, bound, HalfSpace(tuple(slopes), -bias))


def _novikoff(signed: Floats, space: HalfSpaces, examples: Examples) -> tuple[float, str]:
    """Each mistake adds at least the margin to w·u, but at most R² to w·w."""
    radius = float(np.linalg.norm(signed, axis=1).max())
    if (margin := _margin(signed, _nearest_to_zero(signed / radius))) <= 1e-9 * radius:
        # Rounding can hide a thin margin, so the exact test decides. Any separating plane gives a bound.
        if (plane := space.consistent(examples.points, examples.labels)) is None:
            return _NO_BOUND
        margin = max(margin, _margin(signed, np.array([*plane.weights, -plane.threshold], np.float64)))
    if margin <= 1e-100:
        return math.inf, "the margin is too thin to measure"
    working = f"⌊(R / margin)²⌋, with the longest point R = {radius:.4g} and a margin of {margin:.4g}"
    return math.floor((radius / margin) ** 2 * (1 + 1e-9)), working


def _nearest_to_zero(points: Floats) -> Floats:
    """The direction of the point of their hull that is nearest to zero. It has the widest margin."""
    mixture = nnls(np.vstack([points.T, np.ones(len(points))]), np.r_[np.zeros(points.shape[1]), 1])[0]
    return np.asarray(mixture @ points)


def _margin(signed: Floats, direction: Floats) -> float:
    return float((signed @ direction).min() / np.linalg.norm(direction)) if direction.any() else 0.0


def _run(
    learner: str, examples: Examples, guesses: list[Any], bound: tuple[float, str], hypothesis: Hypothesis
) -> OnlineRun:
    wrong = [place for place, label in enumerate(examples.labels) if guesses[place] != label]
    return OnlineRun(learner, guesses, wrong, *bound, hypothesis)
