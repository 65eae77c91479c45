"""Looking for a shattered set among given points. Every part of one is shattered, so it can be grown."""

import itertools

import numpy as np

from prudent.core.arrays import Array
from prudent.theory.classes.base import HypothesisClass
from prudent.theory.reading import Points

_MOST_STEPS = 3_000_000
_MOST_QUESTIONS = 10_000


class AskingSearch:
    """Asks the class about one labelling at a time."""

    def __init__(self, hypotheses: HypothesisClass, points: Points) -> None:
        self.hypotheses, self.points, self.questions = hypotheses, points, 0

    @property
    def gave_up(self) -> bool:
        return self.questions > _MOST_QUESTIONS

    def shattered(self, size: int, chosen: tuple[int, ...] = ()) -> list[int] | None:
        if len(chosen) == size:
            return list(chosen)
        for place in range(chosen[-1] + 1 if chosen else 0, len(self.points) - size + len(chosen) + 1):
            if self.gave_up:
                break
            if self._shatters((*chosen, place)) and (found := self.shattered(size, (*chosen, place))):
                return found
        return None

    def _shatters(self, places: tuple[int, ...]) -> bool:
        points = [self.points[place] for place in places]
        for labelling in itertools.product((False, True), repeat=len(points)):
            self.questions += 1
            if self.hypotheses.consistent(points, labelling) is None:
                return False
        return True


class TableSearch:
    """Shattered points part the hypotheses into a group for each labelling, and another point must split
    every group. A group is an integer with a bit for each hypothesis."""

    def __init__(self, truths: Array) -> None:
        self.positives = [int.from_bytes(np.packbits(c, bitorder="little"), "little") for c in truths.T]
        self.everyone = (1 << len(truths)) - 1
        self.steps, self._steps_per_group = 0, 1 + len(truths) // 1000

    @property
    def gave_up(self) -> bool:
        return self.steps > _MOST_STEPS

    def shattered(self, size: int) -> list[int] | None:
        return self._extend([self.everyone], list(range(len(self.positives))), size)

    def _extend(self, groups: list[int], candidates: list[int], missing: int) -> list[int] | None:
        if not missing:
            return []
        # Each half must have enough hypotheses to be split by the points that are still missing.
        candidates = [point for point in candidates if self._splits(point, groups, 2 ** (missing - 1))]
        for place, point in enumerate(candidates[: max(0, len(candidates) - missing + 1)]):
            positive = self.positives[point]
            halves = [half for group in groups for half in (group & positive, group & ~positive)]
            if (rest := self._extend(halves, candidates[place + 1 :], missing - 1)) is not None:
                return [point, *rest]
            if self.gave_up:
                break
        return None

    def _splits(self, point: int, groups: list[int], least: int) -> bool:
        for group in groups:
            self.steps += self._steps_per_group
            if not least <= (group & self.positives[point]).bit_count() <= group.bit_count() - least:
                return False
        return True
