"""Gradient boosting on binned rows: sets up the team's memory, and adds trees on request."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from prudent.core import team
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.sorting import PADDING
from prudent.core.threads import spans, usable_cores
from prudent.learners.training import Training
from prudent.learners.trees.best_first import LEADER, Rules, take_part
from prudent.learners.trees.gradients import BLOCK, start_descent
from prudent.learners.trees.nodes import LIST_HEADER, MASK_CODES, Trees, new_store
from prudent.learners.trees.steps import LEAF_STATE, PLAN, SPLIT, Job
from prudent.tables.bins import Bins

MAX_HISTOGRAM_BYTES = 16 << 30
_CELLS_PER_THREAD = 20_000
_CELLS_PER_CODE_TO_SHARD = 4
_CELLS_PER_CALL = 20_000_000  # Python gets a turn, for Ctrl-C and deadlines, after about this much work.


class Booster:
    """Each tree fits the loss's gradient where the earlier ones left it. The outputs take turns."""

    def __init__(
        self, training: Training, bins: Bins, baseline: Floats, rules: Rules, max_leaves: int, n_threads: int
    ) -> None:
        n_features, n_rows = bins.codes.shape
        n_codes = np.diff(bins.starts)
        max_leaves = max(1, min(max_leaves, n_rows // rules.min_samples_leaf, 1 << min(rules.max_depth, 32)))
        # Members spin while they wait, so more of them than cores would only get in the way.
        n_threads = min(n_threads, usable_cores(), 1 + n_rows * n_features // _CELLS_PER_THREAD)
        self._rules, self._n_trees = rules, 0
        self._job = _new_job(training, bins, baseline, max_leaves, n_threads)
        self._trees_per_call = max(
            1, _CELLS_PER_CALL // (bins.codes.size + max_leaves * (len(bins.lows) + 64))
        )
        longest_list = LIST_HEADER + n_codes[bins.is_category & (n_codes > MASK_CODES)].max(initial=0)
        n_leaves = self._trees_per_call * max_leaves
        self._store = new_store(self._trees_per_call, 2 * n_leaves, n_leaves * longest_list, n_leaves, 1)

    @contextmanager
    def with_helpers(self) -> Iterator[None]:
        with team.helped(self._job.board, lambda member: self._take_part(0, member)):
            yield

    def add_trees(self, n_trees: int, deadline: Deadline) -> Trees:
        parts = []
        for start, stop in spans(n_trees, self._trees_per_call):
            deadline.check()
            self._take_part(stop - start, LEADER)
            self._n_trees += stop - start
            parts.append(Trees.copied_from(self._store, stop - start))
        return Trees.joined(parts)

    def _take_part(self, n_trees: int, member: int) -> None:
        take_part(self._job, self._rules, self._store, self._n_trees, n_trees, member)


def _new_job(training: Training, bins: Bins, baseline: Floats, max_leaves: int, n_tasks: int) -> Job:
    n_features, n_rows = bins.codes.shape
    has_many_rows = bins.codes.size > _CELLS_PER_CODE_TO_SHARD * max_leaves * len(bins.lows)
    n_shards = n_tasks if has_many_rows else 1
    shape = (max_leaves + n_shards - 1, len(bins.lows), 2)
    if (n_bytes := shape[0] * shape[1] * 16) > MAX_HISTOGRAM_BYTES:
        raise InputError(
            f"Trees of {max_leaves:,} leaves need {n_bytes >> 30} GB of histograms on this table, and the "
            f"limit is {MAX_HISTOGRAM_BYTES >> 30} GB: lower max_leaf_nodes or max_bins."
        )
    work_before = bins.starts + (n_rows // max_leaves if n_shards == 1 else 0) * np.arange(n_features + 1)
    most_codes = np.diff(bins.starts).max(initial=1)
    return Job(
        board=team.new_board(n_tasks),
        plan=np.zeros(1, PLAN),
        bins=bins,
        by_row=bins.codes.T.copy(),
        descent=start_descent(training, baseline),
        leaves=np.zeros(max_leaves, LEAF_STATE),
        histograms=np.empty(shape, np.int64),
        branches=np.empty(most_codes, np.uint8),
        is_sampled=np.ones((2, n_features), bool),
        shards=np.minimum(n_rows, _even_cuts(-(-n_rows // BLOCK), n_shards) * BLOCK),
        groups=work_before.searchsorted(_even_cuts(work_before[-1], n_tasks)),
        rows=np.empty(n_rows, np.uint32),
        spare_rows=np.empty(n_rows, np.uint32),
        spans=np.zeros((n_shards, max_leaves + 1, 2), np.int64),
        splits=np.zeros((n_tasks, max_leaves), SPLIT),
        orders=np.empty((n_tasks, 2, most_codes + PADDING), np.int64),
        spare=np.empty((n_shards, BLOCK)),
    )


def _even_cuts(length: int, n_pieces: int) -> Ints:
    return np.arange(n_pieces + 1) * length // n_pieces
