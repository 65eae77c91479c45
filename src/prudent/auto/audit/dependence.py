"""Whether random folds flatter the estimate, because rows share a customer or follow each other in time.

One quick model is scored twice on the same rows: under random folds, and under folds that hold out
whole groups or later times.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prudent.auto.audit.naming import names_a_time, names_an_origin, names_someone
from prudent.auto.audit.quick import N_FOLDS, Bench, Split, codes_of, gaps
from prudent.auto.evidence.caveats import Caveat
from prudent.core.arrays import Array, Floats, Ints
from prudent.stats.estimates import Truth
from prudent.stats.folds import forward_folds, time_blocks
from prudent.stats.intervals import Estimate, positive_interval, share_interval
from prudent.tables.features import Feature

_FEWEST_ROWS = 60
_GLANCED_ROWS = 200
_FEWEST_NAMED_GROUPS, _FEWEST_GROUPS = 5, 30
_LEAST_REPEATED = 0.15  # Of the rows.
_ROWS_PER_GROUP = 8  # In a sample, so that it has many groups and each still has company.
_MOST_SCREENED, _MOST_TRIED = 24, 2
_SCREENED_CELLS_PER_SECOND = 100_000
_IN_ORDER = 0.97
_TIME_BLOCKS = 24
_ROWS_PER_STRETCH = 16
_NEVER_SCORED = 0.57  # So that forward folds learn from no fewer rows than random ones, on average.
_SURELY = 3.0  # Standard errors.


class Columns(NamedTuple):
    """Where to look for groups and times. The model need not use these columns."""

    features: Sequence[Feature]
    values: Floats


def check_groups(bench: Bench, columns: Columns) -> tuple[Caveat, Ints] | None:
    """The first column whose new values are clearly harder to predict than known ones, and its groups."""
    if bench.n_rows < _FEWEST_ROWS:
        return None
    for feature in _likely_groups(bench, columns)[:_MOST_TRIED]:
        codes = codes_of(columns.values[:, feature])
        rows = _whole_groups(codes, bench.sample_size, bench.rng)
        sample, groups = bench.take(rows), codes_of(codes[rows])
        if found := _compare(sample, sample.dealt(groups), groups):
            return Caveat("group", columns.features[feature].column, bench.metric, *found), codes
    return None


def check_time(bench: Bench, columns: Columns) -> Caveat | None:
    """The column that orders the rows, if later rows are clearly harder to predict than random ones."""
    if bench.n_rows < _FEWEST_ROWS or (feature := _likely_time(columns)) is None:
        return None
    bench.deadline.check()
    rows = _stretches(columns.values[:, feature], bench.sample_size, bench.rng)
    sample, times = bench.take(rows), columns.values[rows, feature]
    column, splits = columns.features[feature].column, forward_folds(times, N_FOLDS, _NEVER_SCORED)
    found = _compare(sample, splits, time_blocks(times, _TIME_BLOCKS), unneeded=[column])
    return found and Caveat("time", column, bench.metric, *found)


def _likely_groups(bench: Bench, columns: Columns) -> list[int]:
    """Codes that repeat, and are named like a customer or else are many and go with the target."""
    candidates = list(_codes(bench, columns))[:_MOST_SCREENED]
    affordable = min(bench.n_rows, _SCREENED_CELLS_PER_SECOND * bench.budget / max(1, len(candidates)))
    pool = np.sort(bench.some_rows(max(bench.sample_size, int(affordable)))) if candidates else slice(0)
    ranks = {}
    for feature, is_named in candidates:
        bench.deadline.check()
        rows = slice(None) if is_named else pool
        cells, target = columns.values[rows, feature], bench.training.target[rows]
        codes = codes_of(cells)
        n_groups = codes.max() + 1
        n_known = n_groups - np.count_nonzero(np.isnan(cells))
        fewest = _FEWEST_NAMED_GROUPS if is_named else max(_FEWEST_GROUPS, math.sqrt(bench.n_rows))
        if n_known < fewest or len(cells) - n_groups < _LEAST_REPEATED * len(cells) ** 2 / bench.n_rows:
            continue
        some = _whole_groups(codes, bench.sample_size, bench.rng)
        likeness = _likeness(cells[some], target[some], bench.training.n_classes)
        if is_named or likeness > _SURELY:
            ranks[feature] = likeness + _SURELY * is_named
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _codes(bench: Bench, columns: Columns) -> Iterator[tuple[int, bool]]:
    """Categories and whole numbers, with whether each is named like a customer. Those come first."""
    features, glance = columns.features, columns.values[bench.some_rows(_GLANCED_ROWS)]
    is_whole = ~(np.abs(glance - np.rint(glance)) > 0).any(axis=0)
    whole = [
        position
        for position in np.flatnonzero(is_whole).tolist()
        if features[position].name == features[position].column and features[position].unit == "number"
    ]
    named = {position for position in whole if names_someone(features[position].name)}
    yield from ((position, True) for position in sorted(named))
    n_distinct = 1 + (np.diff(np.sort(glance[:, whole], axis=0), axis=0) > 0).sum(axis=0)
    varied = [whole[index] for index in np.flatnonzero(n_distinct >= _FEWEST_GROUPS // 2)]
    varied.sort(key=lambda position: features[position].levels is None)
    yield from ((position, False) for position in varied if position not in named)


def _whole_groups(codes: Ints, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` rows, shuffled, from few enough groups that a row still meets others of its own."""
    share = size / len(codes) * max(1, len(codes) / (codes.max() + 1) / _ROWS_PER_GROUP)
    rows = np.flatnonzero((rng.random(codes.max() + 1) < share)[codes])
    return rows[rng.choice(len(rows), min(size, len(rows)), replace=False)]


def _stretches(times: Floats, size: int, rng: np.random.Generator) -> Ints:
    """About `size` rows in short runs, so that a row still has its neighbours in time, as in the table."""
    order = times.argsort(kind="stable")[: np.count_nonzero(~np.isnan(times))]
    stretch = np.arange(len(order)) // _ROWS_PER_STRETCH
    return np.asarray(order[(rng.random(stretch[-1] + 1) < size / len(order))[stretch]])


def _likeness(cells: Floats, target: Array, n_classes: int) -> float:
    """By how many standard errors rows with the same value are more alike than rows with the next one.

    For a measurement, such as age, they are hardly more so. For a code they may be.
    """
    order = cells.argsort(kind="stable")
    steps, distances = np.diff(cells[order]), gaps(target[order], n_classes)
    within, between = distances[steps == 0], distances[steps > 0]
    if not (len(within) and len(between) and distances.any()):
        return 0.0
    standard_error = distances.std() * math.sqrt(1 / len(within) + 1 / len(between))
    return float((between.mean() - within.mean()) / standard_error) if standard_error else 0.0


def _likely_time(columns: Columns) -> int | None:
    """The date that best follows the order of the rows, or a number that does and is named like a time."""
    rows = np.arange(0, len(columns.values), 1 + len(columns.values) // _GLANCED_ROWS)
    orderliness = {}
    for position, feature in enumerate(columns.features):
        if feature.levels is not None or feature.name != feature.column:
            continue
        is_date = feature.unit == "date"
        if is_date or names_a_time(feature.name):
            cells = columns.values[rows, position]
            steps = np.diff(cells[~np.isnan(cells)])
            if len(steps) < len(rows) / 2 or np.count_nonzero(steps) < N_FOLDS:
                continue
            share = max(np.mean(steps >= 0), np.mean(steps <= 0) * is_date)
            if (is_date or share >= _IN_ORDER) and not names_an_origin(feature.name):
                orderliness[position] = round(share, 1) + is_date
    return max(orderliness, key=orderliness.__getitem__, default=None)


def _compare(
    bench: Bench, splits: Sequence[Split], clusters: Ints, unneeded: Collection[str] = ()
) -> tuple[float, Estimate] | None:
    """The scores under random folds and under `splits`, if the second is clearly worse.

    Small forests differ by luck, which the rows' spread doesn't show, so it must be worse twice. The
    second time it does without the `unneeded` columns: a better model might not be misled by them.
    """
    if len(splits) < 2 or bench.groups.max() < N_FOLDS or bench.n_rows < _FEWEST_ROWS // 2:
        return None
    rows = np.concatenate([held_out for _, held_out in splits])
    bench = bench.affordable()
    scored, fewer = bench.take(rows), bench.without(unneeded)
    trials = []
    for tested in (bench, fewer if fewer.features else bench):
        usual, strict = bench.predict(bench.dealt())[rows], tested.predict(splits)[rows]
        if not _is_clearly_worse(scored, strict, usual):
            return None
        trials.append((scored.score(usual), _estimate(scored, strict, codes_of(clusters[rows]))))
    return trials[0]


def _is_clearly_worse(bench: Bench, strict: Floats, usual: Floats) -> bool:
    """By enough to matter, and by more than chance."""
    score = bench.score(usual)
    matters = min(1.2 * score + 0.01, score + 0.05) if bench.training.n_classes else 1.15 * score
    excess = _smooth_losses(bench, strict) - _smooth_losses(bench, usual)
    is_sure = bench.mean(excess) > _SURELY * _standard_error(bench, excess, bench.groups)
    return is_sure and bench.score(strict) > matters


def _estimate(bench: Bench, predicted: Floats, clusters: Ints) -> Estimate:
    losses = bench.losses(predicted)
    measured = bench.mean(losses), _standard_error(bench, losses, clusters), clusters.max() + 1
    return share_interval(*measured) if bench.training.n_classes else positive_interval(*measured).sqrt()


def _smooth_losses(bench: Bench, predicted: Floats) -> Floats:
    """Brier's score, or the absolute error: a difference shows in them sooner than in the metric."""
    target = bench.training.target
    if not bench.training.n_classes:
        return np.asarray(np.abs(predicted[:, 0] - target))
    return np.asarray(np.square(predicted).sum(axis=1) - 2 * predicted[np.arange(len(target)), target] + 1)


def _standard_error(bench: Bench, per_row: Floats, clusters: Ints) -> float:
    """Of the weighted mean, if only whole clusters are independent."""
    training = bench.training
    return Truth(training.target, training.n_classes, training.relative_weights(), clusters).standard_error(
        per_row
    )
