"""The steps of growing a boosted tree that threads share.

Each thread's task is either a shard of the rows, which it sorts into leaves and adds into a histogram
of its own, or a group of the features, whose histograms it merges and searches.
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
    n_tasks = len(job.spans)
    for turn in range(n_tasks):
        task = (member + turn) % n_tasks
        if team.claim(job.board, step, task):
            _do(job, job.plan[0], task)
            team.finish(job.board)


@inline
def _do(job: Job, plan: Record, task: int) -> None:
    descent, start, stop = job.descent, job.shards[task], job.shards[task + 1]
    if plan["step"] == MEASURE:
        if plan["output"] == 0:
            update_predictions(descent, start, stop, job.spare[task])
        sum_blocks(descent, plan["output"], start, stop)
    elif plan["step"] == SEARCH:
        _search(job, plan, task)
    elif plan["step"] == UPDATE:
        scores = descent.scores[plan["output"]]
        for leaf in range(plan["n_leaves"]):
            value = job.leaves[leaf]["value"]
            for row in job.rows[_span_of(job, task, leaf)]:
                scores[row] += value
    else:
        if plan["step"] == PLANT:
            _plant(job, plan, task, start, stop)
        else:
            _divide(job, plan, task, start)
        if plan["will_search"]:
            histogram = job.histograms[len(job.leaves) + task - 1 if task else plan["smaller"]]
            rows = job.rows[_span_of(job, task, plan["smaller"])]
            accumulate(histogram, job.bins.starts, job.by_row, descent.pairs, rows)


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
def _search(job: Job, plan: Record, task: int) -> None:
    """Finish the two new leaves' histograms for a group of features, and find the best split of each."""
    starts, first, last = job.bins.starts, job.groups[task], job.groups[task + 1]
    smaller = job.histograms[plan["smaller"]]
    low, high = starts[first], starts[last]
    for shard in range(1, len(job.spans)):
        add_histogram(smaller[low:high], job.histograms[len(job.leaves) + shard - 1, low:high], 1)
    for feature in range(first, last):
        if not job.bins.is_category[feature]:
            make_running_totals(smaller[starts[feature] : starts[feature + 1]])
    if plan["larger"] != NO_LEAF:
        add_histogram(job.histograms[plan["larger"], low:high], smaller[low:high], -1)

    for side, leaf in enumerate((plan["smaller"], plan["larger"])):
        if leaf == NO_LEAF or not job.leaves[leaf]["can_split"]:
            continue
        parent, best = parent_of(job.leaves[leaf], plan), job.splits[task, leaf]
        best["gain"] = 0.0
        for feature in range(first, last):
            if not job.is_sampled[side, feature]:
                continue
            bins = job.histograms[leaf, starts[feature] : starts[feature + 1]]
            if job.bins.is_category[feature]:
                gain, code, _ = best_levels(
                    bins, parent, best["gain"], job.orders[task, 0], job.orders[task, 1]
                )
                blanks_low = False
            else:
                gain, code, blanks_low = best_threshold(bins, parent)
            if gain > best["gain"]:
                best["gain"], best["feature"], best["code"], best["blanks_low"] = (
                    gain,
                    feature,
                    code,
                    blanks_low,
                )


@inline
def limits_of(plan: Record) -> Limits:
    return Limits(plan["min_count"], plan["min_weight"], plan["l1"], plan["l2"])


@inline
def parent_of(leaf: Record, plan: Record) -> Parent:
    return Parent(leaf["mass"], leaf["amount"], limits_of(plan), plan["noise"])
