"""Shattering, and the search for the VC dimension."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from prudent.core.errors import InputError
from prudent.theory.checks import as_count, generator, refuse_above
from prudent.theory.classes.base import Hypothesis, HypothesisClass
from prudent.theory.classes.finite import FiniteClass, as_class
from prudent.theory.reading import Point, read_points
from prudent.theory.subsets import AskingSearch, TableSearch
from prudent.theory.words import aligned, counted, described, listed, signs

Labelling = tuple[bool, ...]

_MOST_POINTS = 14
_GLANCE = 256  # The labellings tried on more points than that, in case one fails at once.
_POINTS_TO_MAKE_UP = 8
_TRIES = 50
_MOST_SHOWN = 16


@dataclass(frozen=True, repr=False)
class Shattering:
    """True if the class can give the points every labelling.

    Attributes:
        witness: If so, a hypothesis for each labelling.
        failing: If not, a labelling that no hypothesis gives.
    """

    points: list[Point]
    witness: dict[Labelling, Hypothesis] | None
    failing: Labelling | None

    def __bool__(self) -> bool:
        return self.failing is None

    def __repr__(self) -> str:
        points = listed(self.points) or "no points"
        if self.witness is None:
            return f"Not shattered: no hypothesis labels {points} as {signs(self.failing or ())}"
        lines = [
            (signs(labels), described(h)) for labels, h in itertools.islice(self.witness.items(), _MOST_SHOWN)
        ]
        more = f"\n  and {len(self.witness) - len(lines):,} more" * (len(self.witness) > len(lines))
        return f"Shattered: {points}\n{aligned(lines)}{more}"


@dataclass(frozen=True, repr=False)
class VCDimension:
    """The most points that the search could shatter.

    Attributes:
        is_proved: Whether no more can be. Otherwise `value` is a lower bound.
        reason: Why no more can be, or why the search stopped.
    """

    value: int
    is_proved: bool
    reason: str
    witness: Shattering

    def __repr__(self) -> str:
        verdict = f"{self.value}, proved" if self.is_proved else f"at least {self.value}, a lower bound"
        return f"VC dimension {verdict}: {self.reason}.\n{self.witness}"


def shatters(hypotheses: Any, points: Any) -> Shattering:
    """Whether the class can label the points in every way, with the evidence.

    >>> from prudent.theory import Intervals
    >>> shatters(Intervals(), [1, 2, 3])
    Not shattered: no hypothesis labels 1, 2, 3 as + - +
    """
    hypotheses = as_class(hypotheses)
    points = read_points(points, hypotheses.columns)
    find, witness = _finder(hypotheses, points), {}
    for labelling in itertools.product((False, True), repeat=len(points)):
        if (hypothesis := find(labelling)) is None:
            return Shattering(points, None, labelling)
        witness[labelling] = hypothesis
        if len(witness) == _GLANCE:
            refuse_above(2**_MOST_POINTS, 2 ** len(points), "labellings", "Give fewer points.")
    return Shattering(points, witness, None)


def vc_dimension(
    hypotheses: Any, points: Any = None, *, at_most: int | None = None, random_state: Any = 0
) -> VCDimension:
    """Search for the most points that the class shatters, up to `at_most`.

    The search goes through the sets of `points`, or of all the points of a finite class. Other classes make
    up their own. Only running out of sets or meeting a theorem's limit proves that no more can be shattered.

    >>> from prudent.theory import Thresholds
    >>> vc_dimension(Thresholds(), [1, 2, 3])
    VC dimension 1, proved: a theorem allows no more for thresholds.
    Shattered: 1
      -  nothing
      +  x >= 1
    """
    hypotheses = as_class(hypotheses)
    ceiling, why_no_more = _ceiling(hypotheses)
    if at_most is None:
        is_unbounded = ceiling == math.inf and points is None
        at_most = _POINTS_TO_MAKE_UP if is_unbounded else _MOST_POINTS
    at_most = as_count("at_most", at_most)
    refuse_above(2**_MOST_POINTS, 2 ** min(at_most, 10**6), "labellings of each set", "Lower at_most.")
    at_most = int(min(at_most, ceiling + _is_users_own(hypotheses)))  # One more puts their word to the test.
    if points is None and not isinstance(hypotheses, FiniteClass):
        found, stop = _made_up(hypotheses, at_most, generator(random_state))
        is_complete = False
    else:
        found, stop, is_complete = _among(hypotheses, points, at_most)
    witness = shatters(hypotheses, found)
    if len(found) > ceiling:
        raise InputError(
            f"{hypotheses.name} shatters {listed(found)}, which is more than its known_vc_dimension or "
            "size allows. Correct that, or leave it out."
        )
    if len(found) == ceiling:
        stop, is_complete = why_no_more, True
    elif hypotheses.known_vc_dimension is not None:
        known = hypotheses.known_vc_dimension
        stop += f", and a theorem says that it is {'infinite' if known == math.inf else counted(known)}"
    return VCDimension(len(found), is_complete, stop, witness)


def _finder(hypotheses: HypothesisClass, points: list[Point]) -> Callable[[Labelling], Hypothesis | None]:
    """From a labelling of the points to a hypothesis that gives it."""
    if not isinstance(hypotheses, FiniteClass) or not points:
        return partial(hypotheses.verified, points)
    truths = np.ascontiguousarray(hypotheses.truths(points))
    rows, firsts = np.unique(truths.view(f"V{len(points)}"), return_index=True)
    members = dict(zip(rows.tolist(), firsts.tolist(), strict=True))
    return lambda labels: hypotheses.hypothesis(members[bytes(labels)]) if bytes(labels) in members else None


def _is_users_own(hypotheses: HypothesisClass) -> bool:
    return not type(hypotheses).__module__.startswith("prudent.")


def _ceiling(hypotheses: HypothesisClass) -> tuple[float, str]:
    """What the VC dimension can't exceed, and why."""
    if hypotheses.known_vc_dimension is not None and _is_users_own(hypotheses):
        return hypotheses.known_vc_dimension, f"{hypotheses.name} states that it is no more, which is assumed"
    if hypotheses.known_vc_dimension is not None:
        return hypotheses.known_vc_dimension, f"a theorem allows no more for {hypotheses.name}"
    if hypotheses.size == math.inf:
        return math.inf, ""
    most, size = int(hypotheses.size).bit_length() - 1, counted(hypotheses.size)
    return most, f"one more point would take {counted(2 ** (most + 1))} hypotheses, and the class has {size}"


def _made_up(
    hypotheses: HypothesisClass, at_most: int, random: np.random.Generator
) -> tuple[list[Point], str]:
    found: list[Point] = []
    for size in range(1, at_most + 1):
        trials = (hypotheses.trial_points(size, random) for _ in range(_TRIES))
        if (larger := next((points for points in trials if shatters(hypotheses, points)), None)) is None:
            return found, f"none of {_TRIES} sets of {counted(size, 'point')} was shattered"
        found = larger
    return found, f"the search stops at {counted(at_most, 'point')}"


def _among(hypotheses: HypothesisClass, points: Any, at_most: int) -> tuple[list[Point], str, bool]:
    """The largest shattered set of the points, why no larger was found, and whether there is none at all."""
    search: TableSearch | AskingSearch
    if isinstance(hypotheses, FiniteClass):
        points = hypotheses.all_points() if points is None else read_points(points, hypotheses.columns)
        search, everything = TableSearch(hypotheses.truths(points)), hypotheses.points
    else:
        points = read_points(points, hypotheses.columns)
        search, everything = AskingSearch(hypotheses, points), None
    found: list[Point] = []
    for size in range(1, at_most + 1):
        sets = f"{counted(math.comb(len(points), size), 'set')} of {counted(size, 'point')}"
        if (larger := search.shattered(size)) is None:
            if search.gave_up:
                return found, f"going through all {sets} would take too long", False
            is_complete = everything is not None and set(everything) <= set(points)
            return (
                found,
                f"none of the {sets} is shattered{' among those given' * (not is_complete)}",
                is_complete,
            )
        found = [points[place] for place in larger]
    return found, f"the search stops at {counted(at_most, 'point')}", False
