"""Version spaces: the hypotheses that the examples leave standing."""

from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Ints
from prudent.core.errors import InputError
from prudent.theory.checks import CHANCE, generator, require
from prudent.theory.classes.base import Hypothesis, HypothesisClass
from prudent.theory.classes.closed import ClosedClass
from prudent.theory.classes.finite import FiniteClass, as_class
from prudent.theory.classes.listing import MOST_LISTED
from prudent.theory.examples import Examples
from prudent.theory.reading import Point, columns_of
from prudent.theory.risk import read_distribution, true_errors
from prudent.theory.words import MOST_SHOWN, counted, described, listed


class VersionSpace:
    """The hypotheses of a class that are consistent with some examples. Made by `version_space`."""

    def __init__(self, hypotheses: HypothesisClass, examples: Examples) -> None:
        self.hypotheses, self.examples = hypotheses, examples
        self._given = examples.points, examples.labels
        if isinstance(hypotheses, FiniteClass):
            self.is_empty = not len(self.members)
        else:
            self.is_empty = hypotheses.verified(*self._given) is None

    @cached_property
    def size(self) -> float:
        """How many hypotheses the examples leave open: a whole number, or `math.inf`."""
        is_listed = isinstance(self.hypotheses, FiniteClass)
        return len(self.members) if is_listed else self.hypotheses.count(*self._given)

    @cached_property
    def members(self) -> Ints:
        """Their places in the listed class, which for a table of labels are its rows."""
        return self.listed_class.fitting(*self._given)

    @cached_property
    def listed_class(self) -> FiniteClass:
        return self.hypotheses.listed()

    @property
    def names(self) -> list[str]:
        return [self.listed_class.name_of(member) for member in self.members.tolist()]

    @cached_property
    def specific(self) -> list[Hypothesis]:
        """S, the most specific members."""
        return self.hypotheses.most_specific(*self._given)

    @cached_property
    def general(self) -> list[Hypothesis]:
        """G, the most general members."""
        return self.hypotheses.most_general(*self._given)

    @cached_property
    def least_wrong(self) -> Hypothesis:
        """A hypothesis of the class with the fewest mistakes: the one to take if noise leaves no member."""
        return self.hypotheses.least_wrong(*self._given)

    def predict(self, points: Any) -> list[Any]:
        """For each point, the label on which all members agree, or None if it is in doubt."""
        self._require_members()
        return [self._agreed_label(point) for point in self.examples.like(points)]

    def draw(self, random_state: Any = None) -> Hypothesis:
        """A random member. In a class that can be listed, all are equally likely."""
        self._require_members()
        drawn = self.hypotheses.draw(*self._given, generator(random_state))
        assert drawn is not None
        return drawn

    def after(self, points: Any, labels: Any) -> "VersionSpace":
        """What is left after more examples."""
        more = Examples.read(self.hypotheses, self.examples.like(points), labels)
        return VersionSpace(self.hypotheses, self.examples + more)

    def steps(self) -> list["VersionSpace"]:
        """The version space after each example in turn."""
        seen = range(1, len(self.examples) + 1)
        return [VersionSpace(self.hypotheses, self.examples.first(count)) for count in seen]

    def true_errors(self, target: Hypothesis, distribution: Any) -> dict[str, float]:
        """Each member's chance of disagreeing with `target`, given a dict of each point's probability."""
        points, chances = read_distribution(distribution, self.examples.columns)
        errors = true_errors(self.listed_class, self.members, target, points, chances)
        return dict(zip(self.names, errors.tolist(), strict=True))

    def worst_error(self, target: Hypothesis, distribution: Any) -> float:
        """The greatest true error of any member: the least ε for which the space is ε-exhausted."""
        self._require_members()
        space = self
        if not self.hypotheses.is_listable or self.hypotheses.size > MOST_LISTED:
            points = [*self.examples.points, *read_distribution(distribution, self.examples.columns)[0]]
            space = VersionSpace(self.hypotheses.on(points), self.examples)
        return max(space.true_errors(target, distribution).values())

    def is_exhausted(self, epsilon: float, target: Hypothesis, distribution: Any) -> bool:
        """Whether no member has a true error above `epsilon`."""
        require(CHANCE, epsilon=epsilon)
        return self.is_empty or self.worst_error(target, distribution) <= epsilon + 1e-12

    def __repr__(self) -> str:
        after = f"Version space after {counted(len(self.examples), 'example')}"
        if self.is_empty:
            return f"{after}: empty, since no hypothesis fits. Take least_wrong."
        try:
            return f"{after}: {counted(self.size, 'hypothesis', 'hypotheses')}{self._contents()}"
        except InputError:
            return f"{after}: not empty, but its members can't be gone through{self._example()}"

    def _contents(self) -> str:
        if isinstance(self.hypotheses, FiniteClass):
            names = [self.hypotheses.name_of(member) for member in self.members[:MOST_SHOWN]]
            return f"\n  {listed(names, len(self.members))}"
        if isinstance(self.hypotheses, ClosedClass):
            return f"\n  S: {self.specific[0]}\n  G: " + listed(self.general, separator="\n     ")
        return self._example()

    def _example(self) -> str:
        return f"\n  such as {described(self.hypotheses.consistent(*self._given))}"

    def _agreed_label(self, point: Point) -> Any:
        if isinstance(self.hypotheses, FiniteClass):
            labels = self.hypotheses.table([point], self.members)
            return labels.item(0) if np.all(labels == labels[0]) else None
        points, known = [*self.examples.points, point], self.examples.labels
        possible = [y for y in (False, True) if self.hypotheses.verified(points, [*known, y]) is not None]
        return possible[0] if len(possible) == 1 else None

    def _require_members(self) -> None:
        if self.is_empty:
            raise InputError(
                "No hypothesis fits the examples, so the version space is empty. Take least_wrong."
            )


def version_space(hypotheses: Any, points: Any = (), labels: Any = ()) -> VersionSpace:
    """The hypotheses that give the points these labels.

    >>> from prudent.theory import Intervals
    >>> space = version_space(Intervals(), [1, 4, 6, 9], ["-", "+", "+", "-"])
    >>> space
    Version space after 4 examples: infinitely many hypotheses
      S: 4 <= x <= 6
      G: 1 < x < 9
    >>> space.predict([0, 2, 5])
    [False, None, True]
    """
    hypotheses = as_class(hypotheses).for_columns(columns_of(points))
    return VersionSpace(hypotheses, Examples.read(hypotheses, points, labels))


def find_s(hypotheses: HypothesisClass, points: Any, labels: Any) -> Hypothesis:
    """The most specific conjunction or rectangle that covers the positives. It never reads a negative.

    >>> from prudent.theory import Conjunctions
    >>> find_s(Conjunctions(3), [(1, 0, 1), (1, 1, 1), (0, 0, 0)], [1, 1, 0])
    x0 and x2
    """
    if not isinstance(hypotheses, ClosedClass):
        raise InputError("Find-S needs Conjunctions, Rectangles, Intervals or Thresholds.")
    examples = Examples.read(hypotheses, points, labels)
    specific: Hypothesis = hypotheses.for_columns(examples.columns).find_s(examples.points, examples.labels)
    return specific


def candidate_elimination(hypotheses: Any, points: Any, labels: Any) -> list[VersionSpace]:
    """The version space, with its boundaries S and G, after each example.

    >>> from prudent.theory import Conjunctions
    >>> steps = candidate_elimination(Conjunctions(2), [(1, 1), (0, 0), (1, 0)], [1, 0, 1])
    >>> [(step.specific, step.general) for step in steps]
    [([x0 and x1], [everything]), ([x0 and x1], [x0, x1]), ([x0], [x0])]
    """
    return version_space(hypotheses, points, labels).steps()
