"""A tree small enough to read, and what using it in place of the model would cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prudent.auto.evidence.classes import class_names, class_places
from prudent.auto.evidence.held_out import HeldOut
from prudent.auto.evidence.pace import affordable
from prudent.auto.evidence.verdict import show_score
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.base import Learner
from prudent.learners.training import Training
from prudent.learners.trees.outline import Step, outline_of
from prudent.learners.trees.rules import rules_of
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.stats.estimates import ERROR, RMSE, difference
from prudent.stats.intervals import Estimate
from prudent.tables.features import Feature

_DEPTH = 3
_FEWEST_IN_LEAF = 5
_MOST_LEVELS = 30  # A longer list of categories can't be read.
_CELLS_PER_SECOND = 2e6  # Of each tree, if there is to be time for several.
_FEWEST_ROWS, _MOST_ROWS = 500, 20_000


@dataclass(frozen=True)
class SmallTree:
    """At most eight rules. Printing it shows them.

    Attributes:
        n_rows: How many rows it learned from; on a large table, a sample.
        metric: "error" or "rmse".
        score: That metric, for such a tree on held-out rows.
        cost: How much worse that is than the model on the same rows.
        steps: The same tree, to be drawn.
    """

    rules: tuple[str, ...]
    n_rows: int
    metric: str
    score: Estimate
    cost: Estimate
    steps: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return "\n".join((*self.rules, self.describe_cost()))

    def describe_cost(self) -> str:
        score, cost = show_score(self.metric, self.score.value), abs(self.cost.value)
        if self.metric == "error":
            scores, gap = f"These rules are wrong on {score} of new rows", f"{100 * cost:.1f} points"
        else:
            scores, gap = f"These rules are off by {score} on new rows", show_score(self.metric, cost)
        if self.cost.low <= 0 <= self.cost.high:
            return f"{scores}, which can't be told apart from the model."
        return f"{scores}: {gap} {'more' if self.cost.value > 0 else 'less'} than the model."


@dataclass(frozen=True)
class _Rounded(Feature):
    """Shows a threshold without the digits that a reader has no use for."""

    digits: int = 0

    def show(self, value: float) -> str:
        return super().show(round(float(value), self.digits))


def small_tree(
    model: Learner, held: HeldOut, indices: Sequence[int], deadline: Deadline, rng: np.random.Generator
) -> SmallTree:
    """A tree on these features, scored on as many folds as there is time for."""
    indices = [index for index in indices if held.training.n_levels[index] <= _MOST_LEVELS] or indices
    n_rows = affordable(deadline, _CELLS_PER_SECOND / len(indices), _FEWEST_ROWS, _MOST_ROWS)
    started = deadline.clock()
    whole = held.narrowed(_sample(np.arange(len(held.training.target)), n_rows, rng), indices)
    rules, steps = _described(model, _grown(whole, deadline), whole, indices)
    seconds_for_one, places, outputs = deadline.clock() - started, [], []
    for view in held.views:
        if deadline.remaining() <= seconds_for_one:
            break
        tree = _grown(held.narrowed(_sample(view.learned, n_rows, rng), indices), Deadline())
        places.append(_sample(view.scored, n_rows, rng))
        outputs.append(tree.predict_rows(held.narrowed(held.rows[places[-1]], indices).values))
    if not places:
        raise OutOfTime
    scored, predicted = np.concatenate(places), np.concatenate(outputs)
    truth, metric = held.truth.take(scored), ERROR if held.truth.n_classes else RMSE
    own, models = metric.row_losses(predicted, truth), metric.row_losses(held.predictions[scored], truth)
    score = metric.estimate(predicted, truth.with_likeness_of(own))
    cost = difference(metric, own, models, truth)
    return SmallTree(rules, len(whole.target), metric.name, score, cost, steps)


def _sample(rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= size else np.sort(rng.choice(rows, size, replace=False))


def _grown(training: Training, deadline: Deadline) -> TreeClassifier | TreeRegressor:
    learner = TreeClassifier if training.n_classes else TreeRegressor
    leaf = max(_FEWEST_IN_LEAF, len(training.target) // 200)
    return learner(max_depth=_DEPTH, min_samples_leaf=leaf, random_state=0, n_jobs=1).fit_rows(
        training, deadline
    )


def _described(
    model: Learner, tree: TreeClassifier | TreeRegressor, training: Training, indices: Sequence[int]
) -> tuple[tuple[str, ...], tuple[Step, ...]]:
    def outcome(value: Floats) -> str:
        if not training.n_classes:
            return repr(round(float(value[0]), _digits_for(training.target))).removesuffix(".0")
        return f"{class_names(model)[class_places(model)[value.argmax()]]}, {value.max():.0%}"

    schema = model.schema_
    features = [
        _Rounded(**vars(schema.features[index]), digits=_digits_for(cells))
        for index, cells in zip(indices, training.values.T, strict=True)
    ]
    had_blanks = schema.has_blanks[list(indices)].tolist()
    steps = outline_of(tree.trees_, features, had_blanks, class_places(model), 2**_DEPTH)
    return tuple(rules_of(tree.trees_, features, had_blanks, outcome)), steps


def _digits_for(cells: Floats) -> int:
    """Decimals enough to tell apart values at the usual distance from their neighbours."""
    gaps = np.diff(np.unique(cells[~np.isnan(cells)]))
    return max(0, 1 - math.floor(math.log10(np.median(gaps)))) if len(gaps) else 6
