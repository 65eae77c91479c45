"""What the model leans on, in as much detail as time allows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from prudent.auto.evidence.held_out import HeldOut
from prudent.auto.explanation.fit_check import FEWEST_TO_HALVE, FitCheck
from prudent.auto.explanation.importance import Importance, importances
from prudent.auto.explanation.partial_dependence import Dependence, held_out_dependence
from prudent.auto.explanation.small_tree import SmallTree, small_tree
from prudent.auto.search.outcome import Outcome
from prudent.core.deadline import Deadline, OutOfTime
from prudent.core.display import Displayed
from prudent.core.threads import thread_count
from prudent.learners.base import Learner
from prudent.selection.diagnosis import Diagnosis
from prudent.tables.features import Feature

Part = TypeVar("Part")

_N_CURVES = 6
_TREE_FEATURES = 24
_N_COLUMNS_NAMED = 5


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """Plain data. A part that time did not allow is empty or None, and is named in `skipped`."""

    importances: tuple[Importance, ...]
    dependences: tuple[Dependence, ...]
    tree: SmallTree | None
    diagnosis: Diagnosis | None
    skipped: tuple[str, ...]

    def __repr__(self) -> str:
        leading = [one.column for one in self.importances if one.column is not None and one.rise.low > 0]
        parts = (
            leading and f"The model leans most on: {', '.join(leading[:_N_COLUMNS_NAMED])}.",
            self.tree,
            self.diagnosis,
            self.skipped and f"Skipped for lack of time: {', '.join(self.skipped)}.",
        )
        return "\n".join(map(str, filter(None, parts)))


def explain(
    model: Learner, outcome: Outcome, held: HeldOut, deadline: Deadline, rng: np.random.Generator
) -> Explanation:
    """Each part has a share of the time that the earlier ones left, and its own random numbers."""
    features, skipped = model.schema_.features, []

    def attempt(
        name: str, share: float, work: Callable[[Deadline, np.random.Generator], Part]
    ) -> Part | None:
        try:
            deadline.check()
            return work(deadline.within(share * deadline.remaining()), rng.spawn(1)[0])
        except OutOfTime:
            skipped.append(name)
            return None

    def grow_tree(limit: Deadline, rng: np.random.Generator) -> SmallTree:
        return small_tree(model, held, _for_tree(ranked, features, held), limit, rng)

    def draw_curves(limit: Deadline, rng: np.random.Generator) -> tuple[Dependence, ...]:
        indices = [*_one_of_each_column(ranked, features, held)][:_N_CURVES]
        return held_out_dependence(model, held, indices, limit, rng)

    def check_fit(limit: Deadline, rng: np.random.Generator) -> Diagnosis:
        return FitCheck(outcome, thread_count(model.n_jobs), limit, rng).diagnosis()

    if deadline.remaining() > 0:
        held.leading(1)  # Several parts need this screening, so none is charged for it.
    ranked = attempt("column importance", 0.4, partial(importances, held, features)) or ()
    tree = attempt("the small tree", 0.2, grow_tree)
    curves = attempt("partial dependence", 0.25, draw_curves)
    diagnosis = attempt("the check for overfitting", 1, check_fit)
    if diagnosis and diagnosis.more_rows_help is None and len(held.views[0].learned) >= FEWEST_TO_HALVE:
        skipped.append("whether more rows would help")
    return Explanation(ranked, curves or (), tree, diagnosis, tuple(skipped))


def _for_tree(ranked: Sequence[Importance], features: Sequence[Feature], held: HeldOut) -> list[int]:
    """A text column's words are many features, and may well be the ones that matter."""
    by_column = [*_one_of_each_column(ranked, features, held)][: _TREE_FEATURES // 2]
    return sorted([*dict.fromkeys(by_column + held.leading(_TREE_FEATURES))][:_TREE_FEATURES])


def _one_of_each_column(
    ranked: Sequence[Importance], features: Sequence[Feature], held: HeldOut
) -> Iterator[int]:
    """The most relevant feature of each column, by the columns' importance if that is known."""
    best: dict[str | None, int] = {}
    for index in held.leading(len(features)):
        best.setdefault(features[index].column, index)
    names = [one.column for one in ranked if one.column is not None] or best
    return (best[name] for name in names)
