"""How much a model leans on each column: the rise in held-out loss when that column's cells are shuffled."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prudent.auto.evidence.held_out import HeldOut
from prudent.auto.evidence.pace import Pace, Predict
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline, OutOfTime
from prudent.stats.estimates import Truth, difference, metrics_for
from prudent.stats.intervals import Estimate
from prudent.tables.features import Feature

_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 100
_FEWEST_ROWS, _ROWS_WANTED, _MOST_ROWS = 32, 256, 2_048  # For each column.
_MOST_REPEATS = 4
_MOST_PREDICTIONS, _MOST_CELLS = 2**16, 2**26
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 2**12, 2**20


@dataclass(frozen=True)
class Importance:
    """The rise in log loss, or RMSE. A `column` of None stands for all the others, shuffled together."""

    column: str | None
    rise: Estimate
    n_rows: int


class _Batch(NamedTuple):
    """Held-out rows of one fold, what is predicted for them, and other rows to take cells from."""

    predict: Predict
    places: Ints
    values: Floats
    donors: Floats
    unshuffled: Floats

    def head(self, n: int) -> "_Batch":
        return _Batch(self.predict, self.places[:n], self.values[:n], self.donors[:n], self.unshuffled[:n])


def importances(
    held: HeldOut, features: Sequence[Feature], deadline: Deadline, rng: np.random.Generator
) -> tuple[Importance, ...]:
    """The most important first. A column's features, such as the parts of a date, are shuffled as one."""
    pace = Pace(deadline, min(_MOST_PREDICTIONS, _MOST_CELLS // len(features)))
    pool, truth = held.truth.thinned(_MOST_ROWS, rng)
    batches = _batches(held, pool, pace, rng)
    first = next(batches)
    columns = _shortlist(_columns_of(features, held.relevance), first, pace)
    trials: dict[str | None, list[tuple[_Batch, Floats]]] = {name: [] for name in columns}
    for batch in itertools.chain([first], batches):
        if batch is not first and pace.rows_left() < len(batch.places) * len(columns):
            break
        for name, shuffled in zip(columns, _shuffled(batch, [*columns.values()], pace), strict=False):
            trials[name].append((batch, shuffled))
    if not all(trials.values()):
        raise OutOfTime
    found = [_importance(name, tried, truth) for name, tried in trials.items()]
    return tuple(sorted(found, key=lambda one: (one.column is None, -one.rise.value)))


def _columns_of(features: Sequence[Feature], relevance: Floats) -> dict[str | None, list[int]]:
    """Each column's features, with the likeliest to matter first."""
    columns: dict[str | None, list[int]] = {}
    for index in np.argsort(-relevance, kind="stable").tolist():
        columns.setdefault(features[index].column, []).append(index)
    return columns


def _shortlist(
    columns: dict[str | None, list[int]], batch: _Batch, pace: Pace
) -> dict[str | None, list[int]]:
    """As many columns as can be measured well, and then the rest as one.

    Up to a third of the work goes on a glance at how far each column moves the predictions. That finds
    columns that matter only together with another.
    """
    n_kept = int(np.clip(2 * pace.rows_left() / _ROWS_WANTED, _FEWEST_COLUMNS, _MOST_COLUMNS))
    if len(columns) <= n_kept + 1:
        return columns
    names, few = list(columns), batch.head(_FEWEST_ROWS)
    glanced = names[: int(pace.rows_left() / 3 / len(few.places))]
    moved = [
        np.abs(each - few.unshuffled).sum() for each in _shuffled(few, [columns[n] for n in glanced], pace)
    ]
    by_movement = [names[place] for place in np.argsort(np.negative(moved), kind="stable")]
    in_turn = itertools.chain(*zip(by_movement, names, strict=False), names)
    order = list(dict.fromkeys(in_turn))
    rest = [index for name in order[n_kept:] for index in columns[name]]
    return {name: columns[name] for name in order[:n_kept]} | {None: rest}


def _batches(held: HeldOut, pool: Ints, pace: Pace, rng: np.random.Generator) -> Iterator[_Batch]:
    """Rows of the `pool` from each fold in turn, in growing batches. A small table's come up repeatedly."""
    place_in_pool = np.full(len(held.truth.target), -1)
    place_in_pool[pool] = range(len(pool))
    n_repeats = min(max(2 * _ROWS_WANTED // len(pool), 1), _MOST_REPEATS)
    queues = []
    for view in held.views:
        places = place_in_pool[view.scored]
        queues.append(np.concatenate([rng.permutation(places[places >= 0]) for _ in range(n_repeats)]))
    size = 2 * _FEWEST_ROWS
    while any(map(len, queues)):
        for fold, view in enumerate(held.views):
            places, queues[fold] = np.split(queues[fold], [size])
            if len(places):
                values, donors = held.values_of(pool[places]), held.any_values(len(places), rng)
                yield _Batch(view.predict, places, values, donors, pace.predict(view.predict, values.view))
        size = min(2 * size, _ROWS_WANTED)


def _shuffled(batch: _Batch, columns: list[list[int]], pace: Pace) -> Iterator[Floats]:
    """The predictions with each column shuffled in turn, while time lasts. Several share a call."""
    n_rows, n_features = batch.values.shape
    while columns and (rows_left := pace.rows_left()) >= n_rows:
        at_once = max(1, int(min(rows_left / 2, _ROWS_AT_ONCE, _CELLS_AT_ONCE / n_features) / n_rows))
        now, columns = columns[:at_once], columns[at_once:]

        def copies(now: list[list[int]] = now) -> Floats:
            stack = np.repeat(batch.values[None], len(now), axis=0)
            for copy, indices in zip(stack, now, strict=True):
                copy[:, indices] = batch.donors[:, indices]
            return stack.reshape(-1, n_features)

        yield from np.split(pace.predict(batch.predict, copies), len(now))


def _importance(name: str | None, trials: list[tuple[_Batch, Floats]], pool: Truth) -> Importance:
    places = np.concatenate([batch.places for batch, _ in trials])
    truth, metric = pool.take(places), metrics_for(pool.n_classes)[0]
    before = metric.row_losses(np.concatenate([batch.unshuffled for batch, _ in trials]), truth)
    after = metric.row_losses(np.concatenate([shuffled for _, shuffled in trials]), truth)
    return Importance(name, difference(metric, after, before, truth), len(np.unique(places)))
