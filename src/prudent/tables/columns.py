"""The kinds of column. Each remembers how to read its cells, and gives any number of features."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.findings import Finding
from prudent.tables.features import Feature
from prudent.tables.levels import UNSEEN, LevelFinder, learn_levels
from prudent.tables.objects import narrow
from prudent.tables.parsing import Origin, interpret, parse, require_blank
from prudent.tables.raw import EXACT_INTEGERS, Coded, Numbers, Raw, Strings, Times
from prudent.tables.text import BooleanFormat, DateFormat, Format, NumberFormat
from prudent.tables.times import TimeColumn

# With at least this many cells, of which this share are different, a column is no set of categories.
_ENOUGH_TO_TELL = 50
_NEARLY_ALL = 0.95
_AS_PROGRAMS_WRITE = NumberFormat(".")

Suspicion: TypeAlias = Literal["leak", "identifier"]


@dataclass(frozen=True)
class NumberColumn:
    """Numbers. An `offset` is taken off integers that are too large for float64 to tell apart."""

    format: NumberFormat = _AS_PROGRAMS_WRITE
    offset: int = 0

    def features(self, name: str) -> list[Feature]:
        return [Feature(name, name, offset=self.offset)]

    def encode(self, raw: Raw, origin: Origin) -> list[Floats]:
        if isinstance(raw, Coded):
            raw = narrow(raw)
        if isinstance(raw, Coded | Strings) and not _is_boolean(raw):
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
        return [_as_feature(coded, list(map(self._find_level, coded.texts())))]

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
        if self.format is None or _is_boolean(coded):
            return coded
        return parse(Coded(coded.codes, coded.texts()), self.format, origin).coded()

    @cached_property
    def _find_level(self) -> LevelFinder:
        return LevelFinder(self.levels)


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
    """Text that is different in nearly every row. As categories it would carry nothing."""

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


Column: TypeAlias = NumberColumn | CategoryColumn | TimeColumn | EmptyColumn | TextColumn | SuspectColumn
PLAIN_NUMBERS = NumberColumn()


class Learned(NamedTuple):
    """A column's kind, the training values of each of its features, and what was decided."""

    kind: Column
    values: list[Floats]
    findings: list[Finding]


def learn_column(given: Raw, origin: Origin) -> Learned:
    raw, format_ = interpret(given, origin)
    if isinstance(raw, Numbers):
        learned = _learn_numbers(raw, format_, origin)
    elif isinstance(raw, Times):
        learned = _learn_times(raw, format_, origin)
        if format_ is None and raw is not given:
            message = f"Read as hours and minutes: each cell is a {raw.meaning}."
            learned.findings.append(Finding("format", origin.name, message))
    else:
        learned = _learn_categories(raw.coded(), origin)
    learned.findings[:0] = describe_format(format_, given, origin)
    return learned


def describe_format(format_: Format | None, text: Raw, origin: Origin) -> list[Finding]:
    """A finding, unless the text was written so plainly that nothing had to be decided."""
    if format_ is None or format_ in (NumberFormat(), _AS_PROGRAMS_WRITE, BooleanFormat()):
        return []
    if (
        format_ == NumberFormat(",")
        and isinstance(text, Strings)
        and not text.cells.str.contains("[.,]").any()
    ):
        return []  # The mark is the file's, and this column has no use for it.
    return [Finding("format", origin.name, f"Read as {format_.describe()}.")]


def _learn_numbers(numbers: Numbers, format_: Format | None, origin: Origin) -> Learned:
    floats = numbers.floats()
    if _all_blank(floats):
        return _learn_empty(floats, origin)
    kind = NumberColumn(format_) if isinstance(format_, NumberFormat) else PLAIN_NUMBERS
    if numbers.values.dtype.kind == "f":
        return Learned(kind, [floats], [])
    integers = numbers.values if numbers.blank is None else numbers.values[~numbers.blank]
    smallest, largest = int(integers.min()), int(integers.max())
    if max(-smallest, largest) <= EXACT_INTEGERS:
        return Learned(kind, [floats], [])
    kind = NumberColumn(kind.format, offset=smallest)
    [shifted] = kind.encode(numbers, origin)
    if largest - smallest > EXACT_INTEGERS and _n_distinct(shifted) < len(np.unique(integers)):
        learned = _learn_categories(numbers.coded(), origin)
        message = "Its integers are too far apart to be held exactly, so they are taken as codes."
    else:
        learned = Learned(kind, [shifted], [])
        message = f"Its integers are counted from {smallest}, so that they stay apart."
    learned.findings.insert(0, Finding("large_integers", origin.name, message))
    return learned


def _learn_times(times: Times, format_: Format | None, origin: Origin) -> Learned:
    if _all_blank(times.seconds):
        return _learn_empty(times.seconds, origin)
    kind, values = TimeColumn.learn(times, format_ if isinstance(format_, DateFormat) else None, origin)
    left_out = Finding("constant", origin.name, f"Left out: every row has the same {times.meaning}.")
    return Learned(kind, values, [] if values else [left_out])


def _learn_categories(coded: Coded, origin: Origin) -> Learned:
    counts = coded.counts()
    n_filled, n_distinct = int(counts.sum()), np.count_nonzero(counts)
    if not coded.declared and n_filled >= _ENOUGH_TO_TELL and n_distinct >= _NEARLY_ALL * n_filled:
        message = (
            f"Left out: with {n_distinct:,} different values in {n_filled:,} cells, it has no categories."
        )
        return Learned(TextColumn(), [], [Finding("all_different", origin.name, message)])
    levels = learn_levels(coded.texts(), counts.tolist(), origin.name)
    values = _as_feature(coded, levels.of_text)
    if not levels.names:
        return _learn_empty(values, origin)
    kind = CategoryColumn(levels.names, BooleanFormat() if _is_boolean(coded) else None)
    return Learned(kind, [values], levels.findings)


def _learn_empty(blanks: Floats, origin: Origin) -> Learned:
    finding = Finding("empty_column", origin.name, "Every cell is blank, so nothing is learned from it.")
    return Learned(EmptyColumn(), [blanks], [finding])


def _as_feature(coded: Coded, levels: list[int]) -> Floats:
    return coded.spread([level if level >= 0 else math.nan for level in levels], math.nan)


def _all_blank(values: Floats) -> bool:
    return math.isnan(values[0]) and bool(np.isnan(values).all())


def _n_distinct(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _is_boolean(raw: Raw) -> bool:
    return isinstance(raw, Coded) and all(type(value) is bool for value in raw.distinct)


def _spells_truths(text: Coded | Strings) -> bool:
    first = text.texts()[:1] if isinstance(text, Coded) else text.cells.drop_nulls().head(1)
    return any(cell.strip().casefold() in ("true", "false") for cell in first)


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
