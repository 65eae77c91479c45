"""How many questions identify the target, when a teacher, the learner or nature picks them."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.theory.checks import generator, refuse_above
from prudent.theory.classes.base import Hypothesis, labels_from
from prudent.theory.classes.finite import as_class
from prudent.theory.classes.listing import restricted
from prudent.theory.hitting import smallest_hitting_set
from prudent.theory.information import entropy
from prudent.theory.posteriors import Posterior
from prudent.theory.reading import Point, Points
from prudent.theory.risk import disagreements, read_distribution
from prudent.theory.spaces import VersionSpace, version_space
from prudent.theory.words import aligned, counted, listed, shown

_MOST_HYPOTHESES = 1_000
_MOST_POINTS = 1_000
_MOST_STEPS = 2_000_000
_GAMES = 2_000


@dataclass(frozen=True, repr=False)
class Questions:
    """The questions that single out the target among hypotheses that differ on the points.

    Attributes:
        teacher_any, learner_any: If any yes/no question is allowed.
        teacher: If only labels may be asked, by one who knows the target.
        lesson: What such a teacher shows for `target`, which is the hardest unless one was given.
        learner: If only labels may be asked, by the best learner, for the target that is worst for it.
        nature: The mean number of random examples, over simulated games, for the slowest target.
    """

    hypotheses: int
    teacher_any: int
    learner_any: int
    teacher: int
    learner: int
    nature: float
    target: str
    lesson: dict[Point, Any]

    def __repr__(self) -> str:
        nature = "never enough" if self.nature == math.inf else f"about {self.nature:,.1f} on average"
        rows = [
            ("Who picks", "Any yes/no question", "Labels only"),
            ("teacher", str(self.teacher_any), str(self.teacher)),
            ("learner", str(self.learner_any), str(self.learner)),
            ("nature", "", nature),
        ]
        lesson = listed([f"{shown(point)} is {shown(label)}" for point, label in self.lesson.items()])
        title = f"Questions to single out one of {counted(self.hypotheses, 'hypothesis', 'hypotheses')}:"
        return f"{title}\n{aligned(rows)}\nTo teach {self.target!r}: {lesson or 'nothing is needed'}."


@dataclass(frozen=True, repr=False)
class Question:
    """The point to ask about, the bits that its label is expected to give, and the chance of each answer."""

    point: Point
    bits: float
    answers: dict[Any, float]

    def __repr__(self) -> str:
        answers = listed([f"{shown(label)} with probability {p:.3g}" for label, p in self.answers.items()])
        if len(self.answers) == 1:
            return f"No question is left: the hypotheses agree on every point, as on {shown(self.point)}."
        bits = "1 bit" if self.bits == 1 else f"{self.bits:.3g} bits"
        return f"Ask about {shown(self.point)}, for {bits}: {answers}."


def questions_needed(
    hypotheses: Any, points: Any = None, *, target: Hypothesis | str | None = None, random_state: Any = 0
) -> Questions:
    """Play twenty questions over `points`: by default, all that a finite class has.

    A dict of probabilities as `points` is how nature draws them. With a `target`, the teacher's and nature's
    counts are for that one.

    >>> from prudent.theory import Thresholds
    >>> game = questions_needed(Thresholds(), range(15))
    >>> game.teacher, game.learner
    (2, 4)
    """
    hypotheses = as_class(hypotheses)
    asked = hypotheses.listed().all_points() if points is None else points
    points, chances = read_distribution(asked, hypotheses.columns)
    refuse_above(_MOST_POINTS, len(points), "points", "Give fewer.")
    if isinstance(target, str):
        target = hypotheses.listed()[target]
    finite = restricted(hypotheses, points, at_most=_MOST_HYPOTHESES)
    table = finite.table(points)
    targets = range(finite.size) if target is None else [_row_of(target, table, points)]
    rivals = [_nearest_rivals(table, row) for row in range(finite.size)]
    # A lesson must hold, for each rival, a point where it differs from the target.
    lessons = [smallest_hitting_set([np.flatnonzero(rival).tolist() for rival in each]) for each in rivals]
    hardest = max(targets, key=lambda row: len(lessons[row]))
    return Questions(
        hypotheses=finite.size,
        teacher_any=min(1, finite.size - 1),
        learner_any=(finite.size - 1).bit_length(),
        teacher=len(lessons[hardest]),
        learner=_learner(table, at_least=max(map(len, lessons))),
        nature=_nature([rivals[row] for row in targets], chances, generator(random_state)),
        target=finite.name_of(hardest),
        lesson={points[column]: table.item(hardest, column) for column in lessons[hardest]},
    )


def next_question(knowledge: Any, points: Any = None) -> Question:
    """The point whose label, told without noise, says most about which hypothesis is the target.

    `knowledge` is a class, a version space or a posterior. The first of equally good points is taken.

    >>> from prudent.theory import Thresholds, version_space
    >>> next_question(version_space(Thresholds(), [0, 8], [0, 1]), range(9))
    Ask about 4, for 1 bit: True with probability 0.5, False with probability 0.5.
    """
    belief = _as_posterior(knowledge, points)
    points = belief.hypotheses.all_points() if points is None else belief.examples.like(points)
    if not points:
        raise InputError("Give at least one point to ask about.")
    questions = []
    for point in points:
        answers = belief.votes(point)
        questions.append(Question(point, entropy(answers) if len(answers) > 1 else 0.0, answers))
    return max(questions, key=lambda question: round(question.bits, 12))


def _as_posterior(knowledge: Any, points: Any) -> Posterior:
    if isinstance(knowledge, Posterior):
        return knowledge
    space = knowledge if isinstance(knowledge, VersionSpace) else version_space(knowledge)
    hypotheses = space.hypotheses
    if not hypotheses.is_listable and points is not None:
        hypotheses = hypotheses.on([*space.examples.points, *space.examples.like(points)])
    return Posterior(hypotheses.listed(), space.examples)


def _row_of(target: Hypothesis, table: Array, points: Points) -> int:
    differs = disagreements(table, labels_from(target, points)).any(axis=1)
    if differs.all():
        raise InputError("The target is not in the class: no hypothesis gives the points its labels.")
    return int(differs.argmin())


def _nearest_rivals(table: Array, target: int) -> Array:
    """Where other hypotheses differ from the target. A rival that falls whenever another does is left out."""
    differences = np.delete(table != table[target], target, axis=0)
    differences, nearest = differences[differences.sum(axis=1).argsort()], []
    while len(differences):
        nearest.append(differences[0])
        differences = differences[~differences[:, nearest[-1]].all(axis=1)]
    return np.array(nearest, bool).reshape(-1, table.shape[1])


def _nature(rivals_of_targets: list[Array], chances: Floats, random: np.random.Generator) -> float:
    """A game ends when every rival has met a point where it differs.

    If examples come at random times, one per unit on average, each point's first time is exponential, and
    the mean time of the end is the mean number of examples.
    """
    with np.errstate(divide="ignore"):
        first_times = random.exponential(size=(len(chances), _GAMES)) / chances[:, None]
    ends = (
        np.max([first_times[rival].min(axis=0) for rival in rivals], axis=0, initial=0)
        for rivals in rivals_of_targets
    )
    return float(max(map(np.mean, ends)))


def _learner(table: Array, at_least: int) -> int:
    """The depth of the shallowest tree of questions. A set of hypotheses is an integer, a bit each."""
    questions = {
        frozenset(sum(1 << int(row) for row in np.flatnonzero(column == answer)) for answer in set(column))
        for column in table.T
    }
    n_answers, steps = max(map(len, questions)), 0

    @cache
    def can_finish(standing: int, allowed: int) -> bool:
        nonlocal steps
        if standing.bit_count() <= allowed + 1:  # Some question always rules one out.
            return True
        if standing.bit_count() > n_answers**allowed:
            return False
        if (steps := steps + len(questions)) > _MOST_STEPS or allowed > 200:
            orders = counted(math.perm(len(questions), min(depth, len(questions))), "order")
            raise InputError(f"The best learner is a search among {orders} of questions. Give fewer points.")
        splits = {frozenset(standing & answer for answer in question) - {0} for question in questions}
        useful = sorted((s for s in splits if len(s) > 1), key=lambda split: max(map(int.bit_count, split)))
        return len(useful) <= allowed or any(all(can_finish(part, allowed - 1) for part in s) for s in useful)

    depth = at_least
    while not can_finish((1 << len(table)) - 1, depth):
        depth += 1
    return depth
