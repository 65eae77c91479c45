"""Running the search: on threads, in short turns, and only while its output stays within a limit."""

import threading
from typing import NamedTuple

import numpy as np

from prudent.associations.baskets import Baskets, Item
from prudent.associations.database import lay_out
from prudent.associations.records import Level, expand, tally
from prudent.associations.search import ALL, DEPTH, HEADER, MAXIMAL, NEXT_ROOT, STOP_ROOT, Goal, Stack, search
from prudent.core.arrays import Array, Ints, aligned
from prudent.core.deadline import Deadline
from prudent.core.lanes import N_LANES
from prudent.core.threads import map_in_threads, spans

MOST_ROWS = 10_000_000
MOST_CELLS = 100_000_000  # Items in all rows together: 1.6 GB of a frame.

_WORK_ALONE = 8_000_000  # In words counted. Threads would cost a shorter search more than they save.
_WORK_PER_TURN = 200_000_000
_ROOM_PER_TURN = 2**17
_TASKS_PER_THREAD = 16
_FEWEST_TO_SAMPLE = 50_000
_COUNT_IN_SAMPLE = 200
_LEAST_SAMPLE_STEP = 4


class TooMany(Exception):
    """The output would pass its limit."""


class Itemsets(NamedTuple):
    """Itemsets by length. Their members are positions in `codes`, which lists items in order of name."""

    codes: Ints
    levels: list[Level]

    @property
    def total(self) -> int:
        return sum(len(level.counts) for level in self.levels)


def mine(
    baskets: Baskets, goal: Goal, n_threads: int, most: int = MOST_ROWS, among: Array | None = None
) -> Itemsets:
    """The itemsets that meet the goal, of the items marked in `among`. Raises TooMany past `most`."""
    if most == MOST_ROWS and goal.kind != MAXIMAL:
        _try_a_sample(baskets, goal, n_threads, among)
    codes = _frequent_items(baskets, goal, among)
    if not len(codes):
        return Itemsets(codes, [])
    job = _Job(baskets, codes, goal, most)
    records = np.concatenate(job.run(n_threads))
    return Itemsets(codes, expand(records, np.rint(job.by_length).astype(np.int64), job.ranked))


def _frequent_items(baskets: Baskets, goal: Goal, among: Array | None) -> Ints:
    is_frequent = baskets.counts >= goal.min_count
    frequent = np.flatnonzero(is_frequent if among is None else is_frequent & among)
    return np.array(sorted(frequent.tolist(), key=baskets.items.__getitem__), np.int64)


def _try_a_sample(baskets: Baskets, goal: Goal, n_threads: int, among: Array | None) -> None:
    """With long bit sets, reaching the limit is slow. A sample, held to a higher support, gets there soon."""
    step = goal.min_count // _COUNT_IN_SAMPLE
    if step < _LEAST_SAMPLE_STEP or len(baskets) < _FEWEST_TO_SAMPLE:
        return
    rows = np.flatnonzero(np.random.default_rng(0).random(len(baskets)) < 1 / step)
    expected = goal.min_count * len(rows) / len(baskets)
    sample, goal = baskets.take(rows), goal._replace(min_count=int(expected + 4 * expected**0.5) + 1)
    if len(codes := _frequent_items(sample, goal, among)):
        _Job(sample, codes, goal, MOST_ROWS).run(n_threads)


def names_of(baskets: Baskets, itemsets: Itemsets) -> list[Item]:
    return [baskets.items[code] for code in itemsets.codes.tolist()]


class _Job:
    def __init__(self, baskets: Baskets, codes: Ints, goal: Goal, most: int) -> None:
        self.ranked = np.argsort(-baskets.counts[codes], stable=True)
        self.data, self.goal, self.most = lay_out(baskets, codes[self.ranked], goal.min_count), goal, most
        self.longest = min(int(np.diff(baskets.starts).max()), len(codes))
        self.by_length = np.zeros(min(self.longest, goal.max_length) + 1)
        self.lock, self.deadline = threading.Lock(), Deadline()

    def run(self, n_threads: int) -> list[Array]:
        """All records, root after root, so that their order does not depend on the threads."""
        n_roots = len(self.data.counts)
        first = self._new_stack()
        first.place[STOP_ROOT] = n_roots
        opening = self._take_turn(first, _WORK_ALONE)
        begun = first.place[STOP_ROOT] = int(first.place[NEXT_ROOT])
        tasks = spans(n_roots - begun, max(1, n_roots // (_TASKS_PER_THREAD * n_threads)))
        idle: list[Stack] = []

        def finish(roots: tuple[int, int] | None) -> list[Array]:
            stack = first
            if roots is not None:
                with self.lock:
                    stack = idle.pop() if idle else self._new_stack()
                stack.place[NEXT_ROOT], stack.place[STOP_ROOT] = begun + roots[0], begun + roots[1]
            pieces = self._finish(stack)
            idle.append(stack)
            return pieces

        results = map_in_threads(finish, [None, *tasks], n_threads)
        return [opening, *(piece for pieces in results for piece in pieces)]

    def _finish(self, stack: Stack) -> list[Array]:
        pieces = []
        with self.deadline.expiring_on_error():
            while stack.place[DEPTH] or stack.place[NEXT_ROOT] < stack.place[STOP_ROOT]:
                self.deadline.check()
                pieces.append(self._take_turn(stack, _WORK_PER_TURN))
        return pieces

    def _take_turn(self, stack: Stack, work: int) -> Array:
        buffer = np.empty(_ROOM_PER_TURN + HEADER + self.longest, np.int32)
        records = buffer[: search(self.data, self.goal, stack, buffer, _ROOM_PER_TURN, work)].copy()
        with self.lock:
            tally(records, self.by_length)
            if (
                self.by_length.sum() > self.most
                or self.by_length[1:] @ np.arange(1, len(self.by_length)) > MOST_CELLS
            ):
                raise TooMany
        return records

    def _new_stack(self) -> Stack:
        data, n_items = self.data, len(self.data.counts)
        most_depth = min(self.longest, self.goal.max_length + (self.goal.kind != ALL), int(data.counts[0]))
        n_nodes = most_depth + 2  # With the empty itemset, and one for looking ahead.
        # A root of rank r has r + 1 columns at most, each with a bit for each of its baskets.
        most_words = ((data.counts // 64 + N_LANES) * np.arange(1, n_items + 1)).max()
        return Stack(
            place=np.zeros(4, np.int64),
            nodes=np.zeros((n_nodes, 4), np.int64),
            covers=aligned((n_nodes * data.width,), np.int64),
            candidates=np.empty(n_nodes * n_items, np.int64),
            path=np.empty(self.longest, np.int64),
            columns=data.columns if data.is_dense else aligned((most_words,), np.int64),
            items=np.arange(n_items + 1),
            tallies=np.zeros(n_items, np.int64),
            pairs=np.empty(len(data.contents.members), np.int64),
            touched=np.empty(n_items, np.int64),
        )
