"""The kinds of column. Each remembers how to read its cells, and gives any number of features."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.tables.features import Feature
from prudent.tables.levels import UNSEEN, LevelFinder
from prudent.tables.objects import narrow
from prudent.tables.parsing import Origin, parse, require_blank
from prudent.tables.raw import Coded, Numbers, Raw, Strings
from prudent.tables.text import BooleanFormat, NumberFormat
from prudent.tables.times import TimeColumn
from prudent.tables.tokens import tokenize
from prudent.tables.words import find_words

AS_PROGRAMS_WRITE = NumberFormat(".")

Suspicion: TypeAlias = Literal["leak", "identifier"]


@dataclass(frozen=True)
class NumberColumn:
    """Numbers. An `offset` is taken off integers that are too large for float64 to tell apart."""

    format: NumberFormat = AS_PROGRAMS_WRITE
    offset: int = 0

    def features(self, name: str) -> list[Feature]:
        return [Feature(name, name, offset=self.offset)]

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        if isinstance(raw, Coded):
            raw = narrow(raw)
        if isinstance(raw, Coded | Strings) and not is_boolean(raw):
            raw = parse(raw, BooleanFormat() if _spells_truths(raw) else self.format, origin)
        if isinstance(raw, Coded):
            raw = Numbers(raw.spread(np.array(raw.distinct, dtype=np.float64), np.nan))
        if not isinstance(raw, Numbers):
            return [require_blank(raw, origin, "a number")]
        if self.offset:  # Python's integers neither overflow nor round.
            raw = Numbers(raw.values.astype(object) - self.offset, raw.blank)
        return [raw.floats()]

    def is_valid(self) -> bool:
        return isinstance(self.format, NumberFormat) and isinstance(self.offset, int)


@dataclass(frozen=True)
class CategoryColumn:
    """Categories, commonest first. Booleans are the categories "true" and "false"."""

    levels: tuple[str, ...]
    format: BooleanFormat | None = None

    def features(self, name: str) -> list[Feature]:
        return [Feature(name, name, self.levels)]

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        coded = self._coded(raw, origin)
        return [as_feature(coded, list(map(self._find_level, coded.texts())))]

    def unseen(self, raw: Raw, origin: Origin) -> dict[int, str]:
        """The rows whose category is not one of the levels, with its text."""
        coded = self._coded(raw, origin)
        texts = coded.texts()
        rows = np.flatnonzero(coded.spread([self._find_level(text) == UNSEEN for text in texts], False))
        return {int(row): texts[coded.codes[row]] for row in rows}

    def is_valid(self) -> bool:
        distinct_texts = set(map(type, self.levels)) == {str} and len(set(self.levels)) == len(self.levels)
        return distinct_texts and isinstance(self.format, BooleanFormat | None)

    def _coded(self, raw: Raw, origin: Origin) -> Coded:
        coded = raw.coded()
        if self.format is None or is_boolean(coded):
            return coded
        return parse(Coded(coded.codes, coded.texts()), self.format, origin).coded()

    @cached_property
    def _find_level(self) -> LevelFinder:
        return LevelFinder(self.levels)


@dataclass(frozen=True)
class WordsColumn:
    """Text, as its `labels` if they repeat, its number of words, and a yes or no for each of `words`."""

    words: tuple[str, ...]
    labels: CategoryColumn | None = None
    always_known: bool = False  # Whether nearly every training text had one of the words.

    def features(self, name: str) -> list[Feature]:
        return [
            *(self.labels.features(name) if self.labels else ()),
            Feature(f"words in {name}", name),
            *(Feature(f"{name} has {word!r}", name, ("no", "yes")) for word in self.words),
        ]

    def encode(self, raw: Raw, origin: Origin) -> list[Array]:
        coded = raw.coded()
        return [*(self.labels.encode(coded, origin) if self.labels else ()), *self.encode_words(coded)]

    def encode_words(self, coded: Coded) -> list[Array]:
        """A cell without words counts as blank, and has none of them."""
        found, lengths = find_words(self._keys, [*coded.texts(), ""])  # The code of a blank is -1.
        return [np.where(lengths, lengths, np.nan)[coded.codes], *found.take(coded.codes, axis=1)]

    def notes(self, raw: Raw, origin: Origin) -> dict[int, str]:
        """The rows whose text is unlike those of training, and how."""
        if self.labels:
            unseen = self.labels.unseen(raw, origin).items()
            return {
                row: f"{text!r} was not seen in training, so only its words count" for row, text in unseen
            }
        if not self.always_known:
            return {}
        rows = np.flatnonzero(has_only_other_words(self.encode_words(raw.coded())))
        return dict.fromkeys(rows.tolist(), "it has none of the words that were learned")

    def is_valid(self) -> bool:
        return (
            set(map(type, self.words)) == {str}
            and tokenize(self.words).owners.tolist() == [*range(len(self.words))]
            and len(np.unique(self._keys)) == len(self.words)
            and (self.labels is None or self.labels.is_valid())
        )

    @cached_property
    def _keys(self) -> Array:
        return tokenize(self.words).keys.copy()


@dataclass(frozen=True)
class EmptyColumn:
    """Blank throughout training. It keeps its feature, so that an array need not be copied to drop it."""

    def features(self, name: str) -> list[Feature]:
        return [Feature(name, name)]

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        return [raw.floats() if isinstance(raw, Numbers) else np.full(len(raw.coded().codes), np.nan)]

    def is_valid(self) -> bool:
        return True


@dataclass(frozen=True)
class TextColumn:
    """Text that is different in nearly every row, and shares no words: an ID. It carries nothing."""

    def features(self, name: str) -> list[Feature]:
        return []

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        return []

    def is_valid(self) -> bool:
        return True


@dataclass(frozen=True)
class SuspectColumn:
    """Left out by the audit, because it would flatter the model."""

    reason: Suspicion

    def features(self, name: str) -> list[Feature]:
        return []

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        return []

    def is_valid(self) -> bool:
        return self.reason in get_args(Suspicion)


Column: TypeAlias = (
    NumberColumn | CategoryColumn | WordsColumn | TimeColumn | EmptyColumn | TextColumn | SuspectColumn
)
PLAIN_NUMBERS = NumberColumn()


def as_feature(coded: Coded, levels: list[int]) -> Floats:
    return coded.spread([level if level >= 0 else math.nan for level in levels], math.nan)


def is_boolean(raw: Raw) -> bool:
    return isinstance(raw, Coded) and all(type(value) is bool for value in raw.distinct)


def _spells_truths(text: Coded | Strings) -> bool:
    first = text.texts()[:1] if isinstance(text, Coded) else text.cells.drop_nulls().head(1)
    return any(cell.strip().casefold() in ("true", "false") for cell in first)


def has_only_other_words(values: list[Array]) -> Array:
    lengths, *found = values
    return np.asarray((lengths > 0) & ~reduce(np.logical_or, found))


def cell_reader(kind: Column) -> Callable[[Any], float] | None:
    """A shortcut for `kind.encode` on one ordinary cell. It raises KeyError for any other."""
    if isinstance(kind, NumberColumn) and not kind.offset:
        return _plain_number
    if isinstance(kind, CategoryColumn):
        keys = [level == "true" for level in kind.levels] if kind.format else kind.levels
        return {None: math.nan, **{key: float(level) for level, key in enumerate(keys)}}.__getitem__
    return None


def _plain_number(cell: Any) -> float:
    if type(cell) is float or type(cell) is int:
        return cell
    if cell is None:
        return math.nan
    raise KeyError(cell)
