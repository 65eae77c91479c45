"""Training and validation scores, as the rows grow and as a parameter changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np
import polars as pl

from prudent.core.arrays import Floats
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.learners.parameters import real, whole
from prudent.selection.diagnosis import Diagnosis, diagnose
from prudent.selection.scores import Scoreboard
from prudent.selection.splits import Split
from prudent.selection.study import Options, Scored, Study, require
from prudent.selection.tuning import plain, settings_columns, settings_in

SIZES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(Displayed):
    """Scores by the number of rows learned from.

    Attributes:
        scores: `rows`, `training`, `validation`, and the `low` and `high` ends of its 95% interval.
        guessing: The score of the best prediction that ignores the columns.
        diagnosis: Whether the learner underfits or overfits, and what would help.
    """

    metric: str
    scores: pl.DataFrame
    guessing: float
    diagnosis: Diagnosis

    def __repr__(self) -> str:
        return f"{self.metric} by rows; guessing gets {self.guessing:.4g}\n{self.scores}\n{self.diagnosis}"


@dataclass(frozen=True, eq=False, repr=False)
class ValidationCurve(Displayed):
    """Scores by the value of one parameter.

    Attributes:
        scores: `value`, `training`, `validation`, its interval from `low` to `high`, and a `verdict`.
        best: The value with the best validation score, which that choice flatters.
    """

    metric: str
    parameter: str
    scores: pl.DataFrame
    guessing: float
    best: Any

    def __repr__(self) -> str:
        return f"{self.metric} by {self.parameter}; best at {self.best!r}\n{self.scores}"


class _Point(NamedTuple):
    training_loss: float
    held_out_losses: Floats


def learning_curve(
    estimator: Any, X: Any, y: Any, *, sizes: Iterable[float] = SIZES, **options: Unpack[Options]
) -> LearningCurve:
    """Learn from more and more of each fold's training rows, and say whether the model underfits or overfits.

    Args:
        sizes: Numbers of rows; or, as floats, shares of a fold's training rows.

    >>> from prudent import LinearRegressor
    >>> X, y = [[x] for x in range(-50, 50)], [x * x for x in range(-50, 50)]
    >>> learning_curve(LinearRegressor(), X, y).diagnosis.verdict
    'underfit'
    """
    study = Study([estimator], X, y, options)
    splits, made, metric = study.splits(), study.candidate(estimator), study.metric
    ordered = [study.splitter.in_order_of_use(split.training) for split in splits]
    points = {}
    for size in row_counts(sizes, min(map(len, ordered))):
        smaller = [
            Split(np.sort(rows[:size]), split.held_out) for rows, split in zip(ordered, splits, strict=True)
        ]
        [points[size]] = _points(study, [made], smaller)
    board = Scoreboard(study.data, splits)
    guessing, (*fewer, last) = board.guessing_loss(metric), points.values()
    diagnosis = diagnose(
        last.training_loss,
        {size: board.truth.mean(point.held_out_losses) for size, point in points.items()},
        guessing,
        standard_error=board.spread(last.held_out_losses - fewer[-1].held_out_losses)[0] if fewer else 0.0,
    )
    scores = _scores(study, board, points.values()).insert_column(0, pl.Series("rows", list(points)))
    return LearningCurve(metric.name, scores, metric.from_mean(guessing), diagnosis)


def validation_curve(
    estimator: Any, X: Any, y: Any, parameter: str, values: Iterable[Any], **options: Unpack[Options]
) -> ValidationCurve:
    """Score each value of a parameter on the training rows and on held-out ones.

    >>> from prudent import LinearRegressor
    >>> X, y = [[x] for x in range(-50, 50)], [x * x for x in range(-50, 50)]
    >>> validation_curve(LinearRegressor(), X, y, "degree", [1, 2]).scores["verdict"].to_list()
    ['underfit', 'balanced']
    """
    study = Study([estimator], X, y, options)
    settings, splits, metric = (
        settings_in({parameter: values}, None, study.seed),
        study.splits(),
        study.metric,
    )
    points = _points(study, [study.candidate(estimator, each) for each in settings], splits)
    board = Scoreboard(study.data, splits)
    guessing, losses = (
        board.guessing_loss(metric),
        [board.truth.mean(each.held_out_losses) for each in points],
    )
    verdicts = [
        diagnose(
            point.training_loss, {len(splits[0].training): loss}, guessing, best_known_loss=min(losses)
        ).verdict
        for point, loss in zip(points, losses, strict=True)
    ]
    scores = _scores(study, board, points).with_columns(verdict=pl.Series(verdicts))
    scores.insert_column(0, next(settings_columns(settings)).alias("value"))
    best = plain(settings[int(np.argmin(losses))][parameter])
    return ValidationCurve(metric.name, parameter, scores, metric.from_mean(guessing), best)


def row_counts(sizes: Iterable[float], most: int) -> list[int]:
    """Distinct and ascending. A share is never less than two rows."""
    given = list(sizes) if isinstance(sizes, Iterable) else []
    if not given:
        raise InputError(f"sizes must be a list of at least one number of rows, not {sizes!r}.")
    count = whole(at_least=1, at_most=most)
    for size in given:
        require("Each of sizes", size, count | real(above=0, at_most=1))
    return sorted(
        {int(size) if count.accepts(size) else min(max(2, round(size * most)), most) for size in given}
    )


def _points(study: Study, candidates: Sequence[Any], splits: Sequence[Split]) -> list[_Point]:
    def measure(scored: Scored) -> _Point:
        return _Point(study.training_loss(scored), study.losses(scored))

    found = study.run(candidates, splits, measure, on_training=True)
    return [
        _Point(float(np.mean([each[0] for each in by_fold])), np.concatenate([each[1] for each in by_fold]))
        for by_fold in zip(*found, strict=True)
    ]


def _scores(study: Study, board: Scoreboard, points: Iterable[_Point]) -> pl.DataFrame:
    lines = []
    for point in points:
        found = board.estimate(study.metric, point.held_out_losses)
        lines.append((study.metric.from_mean(point.training_loss), found.value, found.low, found.high))
    return pl.DataFrame(
        lines, dict.fromkeys(["training", "validation", "low", "high"], pl.Float64), orient="row"
    )
