"""The least wrong hypothesis of a class that can only say whether some examples are consistent.

A conflict is a few examples that no hypothesis fits together, so every hypothesis is wrong on one of them.
Give up the fewest examples that break all the conflicts found so far. If the rest are consistent, no
hypothesis can do better; if not, they hold a new conflict.
"""

import bisect
import math
from collections.abc import Callable, Iterable

from prudent.core.errors import InputError
from prudent.theory.classes.base import Hypothesis, Labels
from prudent.theory.hitting import smallest_hitting_set
from prudent.theory.reading import Points
from prudent.theory.words import counted

_MOST_CONFLICTS = 150


def without_fewest(
    consistent: Callable[[Points, Labels], Hypothesis | None], points: Points, labels: Labels
) -> Hypothesis:
    def fitting(examples: Iterable[int]) -> Hypothesis | None:
        examples = sorted(examples)
        return consistent([points[at] for at in examples], [labels[at] for at in examples])

    everything = set(range(len(points)))
    conflicts: list[list[int]] = []
    given_up: list[int] = []
    while (hypothesis := fitting(kept := everything.difference(given_up))) is None:
        while fitting(kept) is None:
            conflicts.append(_conflict(sorted(kept), lambda examples: fitting(examples) is None))
            kept.difference_update(conflicts[-1])
            if len(conflicts) > _MOST_CONFLICTS:
                raise _too_noisy(len(points), len(smallest_hitting_set(conflicts)))
        given_up = smallest_hitting_set(conflicts)
    return hypothesis


def _conflict(suspects: list[int], clash: Callable[[list[int]], bool]) -> list[int]:
    """Examples that clash, with none to spare. The shortest run that clashes needs its last example."""
    needed: list[int] = []
    while not needed or not clash(needed):
        last = bisect.bisect(range(len(suspects)), False, key=lambda end: clash(needed + suspects[: end + 1]))
        needed.append(suspects[last])
        suspects = suspects[:last]
    return needed


def _too_noisy(n_examples: int, n_mistakes: int) -> InputError:
    return InputError(
        f"Every hypothesis makes at least {n_mistakes:,} mistakes, and the least wrong takes a search "
        f"among {counted(math.comb(n_examples, n_mistakes))} sets of examples or more. Give fewer examples."
    )
