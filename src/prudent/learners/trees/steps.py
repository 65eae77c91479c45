"""The steps of growing a boosted tree that threads share.

Each thread's task is either a shard of the rows, which it sorts into leaves and adds into a histogram
of its own, or a group of the features, whose histograms it merges and searches. With few rows, merging
would cost more than it saves; then there is one shard, and each group adds up its own features.
"""

from typing import NamedTuple

import numpy as np

from prudent.core import team
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, subroutine
from prudent.learners.trees.criteria import AMOUNT, MASS, Limits
from prudent.learners.trees.gradients import (
    Descent,
    leave_out_rows,
    round_to_pairs,
    sum_blocks,
    update_predictions,
)
from prudent.learners.trees.histograms import (
    Parent,
    accumulate,
    add_histogram,
    best_levels,
    best_threshold,
    make_running_totals,
)
from prudent.learners.trees.nodes import Record
from prudent.learners.trees.splits import partition
from prudent.tables.bins import Bins

MEASURE, PLANT, SEARCH, DIVIDE, UPDATE = range(5)
NO_LEAF = -1

# What the leader tells the team. A split leaf's number passes to its larger child, with its histogram.
PLAN = np.dtype(
    [
        *(
            (name, np.int64)
            for name in ("step", "output", "seed", "feature", "smaller", "larger", "n_leaves")
        ),
        *((name, np.int64) for name in ("smaller_branch", "will_search", "min_count", "min_weight")),
        *(
            (name, np.float64)
            for name in ("gradient_scale", "hessian_scale", "l1", "l2", "noise", "subsample")
        ),
    ]
)
SPLIT = np.dtype([("gain", np.float64), ("feature", np.int64), ("code", np.int64), ("blanks_low", np.int64)])
LEAF_STATE = np.dtype(
    [*((name, np.int64) for name in ("node", "depth", "mass", "amount", "can_split")), ("value", np.float64)]
)


class Job(NamedTuple):
    """All that the team shares. Arrays that start with a task's index are that task's own."""

    board: Ints
    plan: Array
    bins: Bins
    by_row: Array  # The codes again, rows by features.
    descent: Descent
    leaves: Array
    histograms: Ints  # One per leaf, then one for each shard but the first, which uses the leaf's.
    branches: Array
    is_sampled: Array  # For the smaller and the larger leaf, the features to search.
    shards: Ints
    groups: Ints
    rows: Array
    spare_rows: Array
    spans: Ints  # Where in `rows` each task keeps each leaf's rows.
    splits: Array  # The best that each task found for each leaf.
    orders: Ints
    spare: Floats


@subroutine
def work_on(job: Job, step: int, member: int) -> None:
    """Do the member's own task of the announced step, then any that nobody has claimed."""
    n_tasks = len(job.splits)
    for turn in range(n_tasks):
        task = (member + turn) % n_tasks
        if team.claim(job.board, step, task):
            _do(job, job.plan[0], task)
            team.finish(job.board)


@inline
def _do(job: Job, plan: Record, task: int) -> None:
    n_shards, is_search = len(job.spans), plan["step"] == SEARCH
    if not is_search and task < n_shards:
        _work_on_rows(job, plan, task)
    if n_shards == 1:
        is_due, shard, features = is_search, 0, range(job.groups[task], job.groups[task + 1])
    else:
        is_due = plan["will_search"] != 0 and plan["step"] in (PLANT, DIVIDE)
        shard, features = task, range(0, len(job.bins.codes))
    if is_due:
        histogram = job.histograms[len(job.leaves) + shard - 1 if shard else plan["smaller"]]
        rows = job.rows[_span_of(job, shard, plan["smaller"])]
        accumulate(histogram, job.bins.starts, features, job.by_row, job.descent.pairs, rows)
    if is_search:
        _finish_histograms(job, plan, job.groups[task], job.groups[task + 1])
        for side, leaf in enumerate((plan["smaller"], plan["larger"])):
            if leaf != NO_LEAF and job.leaves[leaf]["can_split"]:
                _search(job, plan, task, leaf, job.is_sampled[side])


@inline
def _work_on_rows(job: Job, plan: Record, shard: int) -> None:
    descent, start, stop = job.descent, job.shards[shard], job.shards[shard + 1]
    if plan["step"] == MEASURE:
        if plan["output"] == 0:
            update_predictions(descent, start, stop, job.spare[shard])
        sum_blocks(descent, plan["output"], start, stop)
    elif plan["step"] == PLANT:
        _plant(job, plan, shard, start, stop)
    elif plan["step"] == DIVIDE:
        _divide(job, plan, shard, start)
    else:
        scores = descent.scores[plan["output"]]
        for leaf in range(plan["n_leaves"]):
            value = job.leaves[leaf]["value"]
            for row in job.rows[_span_of(job, shard, leaf)]:
                scores[row] += value


@inline
def _span_of(job: Job, task: int, leaf: int) -> slice:
    return slice(job.spans[task, leaf, 0], job.spans[task, leaf, 1])


@inline
def _plant(job: Job, plan: Record, task: int, start: int, stop: int) -> None:
    """Put all of the shard's rows in the root. Their sums go in the task's spare span."""
    pairs = job.descent.pairs
    round_to_pairs(job.descent, plan["output"], start, stop, plan["gradient_scale"], plan["hessian_scale"])
    if plan["subsample"] < 1:
        leave_out_rows(pairs, start, stop, plan["subsample"], plan["seed"])
    rows, own_pairs = job.rows[start:stop], pairs[start:stop]
    mass = amount = 0
    for i in range(len(rows)):
        rows[i] = start + i
        mass += own_pairs[i, MASS]
        amount += own_pairs[i, AMOUNT]
    spans = job.spans[task]
    spans[0, 0], spans[0, 1] = start, stop
    spans[-1, MASS], spans[-1, AMOUNT] = mass, amount


@inline
def _divide(job: Job, plan: Record, task: int, shard_start: int) -> None:
    spans, smaller, larger = job.spans[task], plan["smaller"], plan["larger"]
    start, stop = spans[larger, 0], spans[larger, 1]
    codes = job.bins.codes[plan["feature"]]
    middle = start + partition(job.rows[start:stop], codes, job.branches, job.spare_rows[shard_start:])
    low, high = (larger, smaller) if plan["smaller_branch"] else (smaller, larger)
    spans[low, 0], spans[low, 1], spans[high, 0], spans[high, 1] = start, middle, middle, stop


@inline
def _finish_histograms(job: Job, plan: Record, first: int, last: int) -> None:
    """For these features, merge the shards' histograms of the smaller leaf, and derive the larger one's."""
    starts, smaller = job.bins.starts, job.histograms[plan["smaller"]]
    low, high = starts[first], starts[last]
    for shard in range(1, len(job.spans)):
        add_histogram(smaller[low:high], job.histograms[len(job.leaves) + shard - 1, low:high], 1)
    for feature in range(first, last):
        if not job.bins.is_category[feature]:
            make_running_totals(smaller[starts[feature] : starts[feature + 1]])
    if plan["larger"] != NO_LEAF:
        add_histogram(job.histograms[plan["larger"], low:high], smaller[low:high], -1)


@inline
def _search(job: Job, plan: Record, task: int, leaf: int, is_sampled: Array) -> None:
    parent, starts, orders = parent_of(job.leaves[leaf], plan), job.bins.starts, job.orders[task]
    best_gain, best = 0.0, (0, 0, False)
    for feature in range(job.groups[task], job.groups[task + 1]):
        if not is_sampled[feature]:
            continue
        bins = job.histograms[leaf, starts[feature] : starts[feature + 1]]
        if job.bins.is_category[feature]:
            gain, code, blanks_low = best_levels(bins, parent, best_gain, orders[0], orders[1])[0], 0, False
        else:
            gain, code, blanks_low = best_threshold(bins, parent)
        if gain > best_gain:
            best_gain, best = gain, (feature, code, blanks_low)
    found = job.splits[task, leaf]
    found["gain"] = best_gain
    found["feature"], found["code"], found["blanks_low"] = best


@inline
def limits_of(plan: Record) -> Limits:
    return Limits(plan["min_count"], plan["min_weight"], plan["l1"], plan["l2"])


@inline
def parent_of(leaf: Record, plan: Record) -> Parent:
    return Parent(leaf["mass"], leaf["amount"], limits_of(plan), plan["noise"])
