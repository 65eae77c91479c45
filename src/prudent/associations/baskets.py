"""Baskets of items, held as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, overload

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.display import Displayed
from prudent.core.findings import Finding
from prudent.core.kernels import kernel, unsigned
from prudent.tables.files.cells import counted
from prudent.tables.levels import learn_levels

Item: TypeAlias = str | int
Layout: TypeAlias = Literal["lines", "long", "one-hot", "categories"]

LEFT_OUT = -1
_MOST_NAMED = 5


@dataclass(frozen=True, repr=False, eq=False)
class Baskets(Displayed, Sequence[list[Item]]):
    """What `read_baskets` returns: a sequence of lists of items, each item at most once in a list.

    `items` has the distinct items, and `counts` the number of baskets that hold each. `layout` and
    `findings` say how the data was read.

    >>> import prudent
    >>> baskets = prudent.read_baskets([["tea", "milk", "tea"], ["bread"]])
    >>> len(baskets), baskets[0], baskets.items
    (2, ['tea', 'milk'], ('tea', 'milk', 'bread'))
    """

    starts: Ints  # Basket b holds codes[starts[b] : starts[b + 1]].
    codes: Array
    items: tuple[Item, ...]
    counts: Ints
    layout: Layout = "lines"
    findings: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> list[Item]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Item]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        basket = range(len(self))[index]
        if isinstance(basket, range):
            return [self[one] for one in basket]
        return [self.items[code] for code in self.codes[self.starts[basket] : self.starts[basket + 1]]]

    def __repr__(self) -> str:
        notes = (
            f"- {one.column}: {one.message}" if one.column else f"- {one.message}" for one in self.findings
        )
        return "\n".join([self.described_size, *notes])

    @property
    def described_size(self) -> str:
        return f"{counted(len(self), 'basket')} of {counted(len(self.items), 'item')}"

    def noting(self, findings: Iterable[Finding]) -> Self:
        return replace(self, findings=(*self.findings, *findings))

    def read_as(self, layout: Layout, description: str) -> Self:
        said = Finding("layout", None, f"Layout {layout!r}: {description}.")
        return replace(self, layout=layout, findings=(said, *self.findings))

    def take(self, rows: Ints) -> "Baskets":
        sizes = np.diff(self.starts)[rows]
        starts = starts_of(sizes)
        positions = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], sizes)
        codes = self.codes[positions]
        return Baskets(starts, codes, self.items, np.bincount(codes, minlength=len(self.items)))

    def without(self, unwanted: Array) -> Self:
        """The same baskets, less the items marked in `unwanted`."""
        return self._recoded(self.items, np.where(unwanted, LEFT_OUT, np.arange(len(self.items))))

    def with_spellings_merged(self) -> Self:
        """In a file, `Tea`, `tea` and `tea ` are one item, as they are one category in a table."""
        levels = learn_levels([str(item) for item in self.items], self.counts.tolist(), None)
        return self._recoded(levels.names, np.array(levels.of_text, np.int64)).noting(levels.findings)

    def _recoded(self, items: Sequence[Item], new_codes: Array) -> Self:
        new = collect(self.starts.copy(), new_codes.astype(np.int32)[self.codes], items)
        return replace(self, starts=new.starts, codes=new.codes, items=new.items, counts=new.counts)


def collect(starts: Ints, codes: Array, items: Sequence[Item]) -> Baskets:
    """Baskets from positions in `items`, which may repeat or be LEFT_OUT. Spoils both arrays."""
    starts, codes = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(codes, np.int32)
    counts = np.zeros(len(items), np.int64)
    _drop_repeats(starts, codes, np.full(len(items), -1), counts)
    codes = codes[: starts[-1]]
    if counts.all():
        return Baskets(starts, codes, tuple(items), counts)
    used = np.flatnonzero(counts)
    new_codes = np.cumsum(counts > 0, dtype=np.int32) - 1
    return Baskets(starts, new_codes[codes], tuple(items[code] for code in used.tolist()), counts[used])


def from_pairs(parts: Sequence[tuple[Array, Array]], n_baskets: int, items: Sequence[Item]) -> Baskets:
    """Baskets from purchases in any order. Each part has a basket's number and an item's code for some."""
    sizes = np.zeros(n_baskets, np.int64)
    for owners, _ in parts:
        sizes += np.bincount(owners, minlength=n_baskets)
    starts = starts_of(sizes)
    next_free, placed = starts.copy(), np.empty(starts[-1], np.int32)
    for owners, codes in parts:
        _place(owners.astype(np.int32, copy=False), codes.astype(np.int32), next_free, placed)
    return collect(starts, placed, items)


def concatenated(parts: Sequence[Baskets]) -> Baskets:
    if len(parts) == 1:
        return parts[0]
    code_of: dict[Item, int] = {}
    codes = [
        np.array([code_of.setdefault(item, len(code_of)) for item in part.items], np.int32)[part.codes]
        for part in parts
    ]
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    return collect(starts_of(sizes), np.concatenate(codes), list(code_of))


def starts_of(lengths: Array) -> Ints:
    """Where each of a row of lists starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def named(items: Sequence[object]) -> str:
    """A few names, for a message."""
    rest = f" and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(map(repr, items[:_MOST_NAMED])) + rest


@kernel
def _place(owners: Array, codes: Array, next_free: Ints, placed: Array) -> None:
    for purchase in range(len(owners)):
        placed[unsigned(next_free[unsigned(owners[purchase])])] = codes[purchase]
        next_free[unsigned(owners[purchase])] += 1


@kernel
def _drop_repeats(starts: Ints, codes: Array, last_seen_in: Ints, counts: Ints) -> None:
    n_kept = start = 0
    for basket in range(len(starts) - 1):
        stop = starts[basket + 1]
        for position in range(start, stop):
            code = codes[unsigned(position)]
            if code != LEFT_OUT and last_seen_in[unsigned(code)] != basket:
                last_seen_in[unsigned(code)] = basket
                counts[unsigned(code)] += 1
                codes[unsigned(n_kept)] = code
                n_kept += 1
        starts[basket + 1], start = n_kept, stop
