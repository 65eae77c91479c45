"""Choosing columns by cross-validation, one step at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import polars as pl

from prudent.learners.parameters import one_of, whole
from prudent.selection.study import Options, Study, require
from prudent.selection.testing import Choice, fit_and_test, set_aside


@dataclass(frozen=True, eq=False, repr=False)
class ColumnChoice(Choice):
    """The columns that were kept, with the `model` that learned from them alone and its `test`.

    Attributes:
        columns: Their names, or for an array their positions, in the table's order.
        steps: Each column that was added or dropped, and the cross-validated score after that.
    """

    columns: list[str] | list[int]
    steps: pl.DataFrame

    def __repr__(self) -> str:
        return f"Chosen columns: {', '.join(map(str, self.columns))}\n{self._tested()}"


def choose_columns(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    direction: str = "forward",
    n_columns: int | None = None,
    test: float | None = 0.2,
    **options: Unpack[Options],
) -> ColumnChoice:
    """Add the column that helps most, or drop the one missed least, while that is worth it. Then test once.

    Args:
        direction: "forward" from no columns; or "backward" from all, which is slower but keeps columns that
            help only together.
        n_columns: Go on until exactly this many are chosen.
        test: The share of the rows to set aside first.

    >>> from prudent import TreeClassifier
    >>> table = {"shoe": [x % 7 for x in range(60)], "age": [x + 99 * (x >= 30) for x in range(60)]}
    >>> choose_columns(TreeClassifier(), table, [x >= 30 for x in range(60)]).columns
    ['age']
    """
    study = Study([estimator], X, y, options)
    inputs, made = study.data.inputs, study.candidate(estimator)
    require("direction", direction, one_of("forward", "backward"))
    require("n_columns", n_columns, one_of(None) | whole(at_least=1, at_most=inputs.n_columns))
    aside = set_aside(study, test)
    splits = study.splits(aside.training)

    def loss_of(places: set[int]) -> float:
        return float(study.mean_losses([made], splits, inputs.only(sorted(places)))[0][0])

    everything, is_forward = set(range(inputs.n_columns)), direction == "forward"
    steps = list(_steps(loss_of, everything, is_forward, n_columns))
    moved = {place for place, _ in steps}
    chosen = sorted(moved if is_forward else everything - moved)
    names: Any = inputs.names or inputs.positions
    frame = pl.DataFrame(
        {
            "added" if is_forward else "dropped": [names[place] for place, _ in steps],
            "score": pl.Series([study.metric.from_mean(loss) for _, loss in steps], dtype=pl.Float64),
        }
    )
    model, tested = fit_and_test(study, made, aside, inputs.only(chosen))
    return ColumnChoice(model, tested, [names[place] for place in chosen], frame)


def _steps(
    loss_of: Callable[[set[int]], float], everything: set[int], is_forward: bool, n_wanted: int | None
) -> Iterator[tuple[int, float]]:
    """Each column that moves, and the loss after it. In a tie, fewer columns win."""
    chosen, loss = (set(), math.inf) if is_forward else (everything, loss_of(everything))
    while len(chosen) != (n_wanted or (len(everything) if is_forward else 1)):
        movable = everything - chosen if is_forward else chosen
        new_loss, place = min((loss_of(chosen ^ {place}), place) for place in sorted(movable))
        if n_wanted is None and (new_loss >= loss if is_forward else new_loss > loss):
            return
        chosen, loss = chosen ^ {place}, new_loss
        yield place, loss
