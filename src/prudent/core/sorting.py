"""Sorting inside kernels, without the branches that a processor can't predict."""

from prudent.core.arrays import Ints
from prudent.core.intrinsics import COMPARED_AT_ONCE, count_below
from prudent.core.kernels import inline, subroutine, unsigned
from prudent.core.lanes import where

PADDING = COMPARED_AT_ONCE


@inline
def sort_distinct(keys: Ints, length: int, ordered: Ints) -> None:
    """Put keys[:length], all different, into `ordered`. Spoils `keys`, which needs PADDING spare cells."""
    if length <= COMPARED_AT_ONCE:
        _place_by_rank(keys, 0, length, ordered)
    else:
        _merge_sort(keys, length, ordered)


@inline
def _place_by_rank(keys: Ints, start: int, length: int, ordered: Ints) -> None:
    for i in range(length):
        key = keys[unsigned(start + i)]
        ordered[unsigned(start + count_below(keys, start, length, key))] = key


@subroutine
def _merge_sort(keys: Ints, length: int, ordered: Ints) -> None:
    run = COMPARED_AT_ONCE
    for start in range(0, length, run):
        _place_by_rank(keys, start, min(run, length - start), ordered)
    while run < length:
        for i in range(length):
            keys[i] = ordered[i]
        for start in range(0, length, 2 * run):
            middle, stop = min(start + run, length), min(start + 2 * run, length)
            left, right = start, middle
            for position in range(start, stop):
                first, second = keys[unsigned(min(left, stop - 1))], keys[unsigned(min(right, stop - 1))]
                from_right = (left == middle) | ((right < stop) & (second < first))
                ordered[unsigned(position)] = where(from_right, second, first)
                right += from_right
                left += 1 - from_right
        run *= 2
