"""Deciding from its training cells what kind a column is."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.findings import Finding
from prudent.tables.columns import (
    AS_PROGRAMS_WRITE,
    PLAIN_NUMBERS,
    CategoryColumn,
    Column,
    EmptyColumn,
    NumberColumn,
    TextColumn,
    WordsColumn,
    as_feature,
    has_only_other_words,
    is_boolean,
)
from prudent.tables.levels import learn_levels
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import EXACT_INTEGERS, Coded, Numbers, Raw, Strings, Times
from prudent.tables.text import BooleanFormat, DateFormat, Format, NumberFormat
from prudent.tables.times import TimeColumn
from prudent.tables.words import FEWEST_TEXTS, PROSE, Vocabulary, learn_vocabulary, room_for_words

# With at least this many cells, of which this share are different, a column is no set of categories.
_ENOUGH_TO_TELL = 50
_NEARLY_ALL = 0.95
_MANY_LEVELS = 50  # From here on, labels are too many to learn one by one, and their words can help.
_WORDS_BESIDE_LABELS = 32


class Learned(NamedTuple):
    """A column's kind, the training values of each of its features, and what was decided."""

    kind: Column
    values: list[Array]
    findings: list[Finding]


def learn_column(given: Raw, origin: Origin, keep: bool = False) -> Learned:
    """With `keep`, text that would be left out as an ID is taken as categories."""
    raw, format_ = interpret(given, origin)
    if isinstance(raw, Numbers):
        learned = _learn_numbers(raw, format_, origin, keep)
    elif isinstance(raw, Times):
        learned = _learn_times(raw, format_, origin)
        if format_ is None and raw is not given:
            message = f"Read as hours and minutes: each cell is a {raw.meaning}."
            learned.findings.append(Finding("format", origin.name, message))
    else:
        learned = _learn_text(raw.coded(), origin, keep)
    learned.findings[:0] = describe_format(format_, given, origin)
    return learned


def describe_format(format_: Format | None, text: Raw, origin: Origin) -> list[Finding]:
    """A finding, unless the text was written so plainly that nothing had to be decided."""
    if format_ is None or format_ in (NumberFormat(), AS_PROGRAMS_WRITE, BooleanFormat()):
        return []
    if (
        format_ == NumberFormat(",")
        and isinstance(text, Strings)
        and not text.cells.str.contains("[.,]").any()
    ):
        return []  # The mark is the file's, and this column has no use for it.
    return [Finding("format", origin.name, f"Read as {format_.describe()}.")]


def _learn_numbers(numbers: Numbers, format_: Format | None, origin: Origin, keep: bool) -> Learned:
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
        learned = _learn_text(numbers.coded(), origin, keep)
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


def _learn_text(coded: Coded, origin: Origin, keep: bool) -> Learned:
    """Categories if the texts repeat, their words if they share any, or both."""
    counts = coded.counts()
    n_filled, n_distinct = int(counts.sum()), np.count_nonzero(counts)
    repeats = n_filled >= FEWEST_TEXTS * n_distinct
    if coded.declared or (n_distinct < _MANY_LEVELS and repeats):
        return _learn_categories(coded, counts, origin)
    vocabulary = learn_vocabulary(coded.texts(), counts)
    all_differ = n_filled >= _ENOUGH_TO_TELL and n_distinct >= _NEARLY_ALL * n_filled
    if vocabulary.words and (all_differ or (vocabulary.mean_length >= PROSE and not repeats)):
        return _learn_words(coded, vocabulary, origin)
    if all_differ and not keep:
        message = (
            f"Left out: with {n_distinct:,} different values in {n_filled:,} cells, and no words "
            "that tell rows apart, it looks like an ID."
        )
        return Learned(TextColumn(), [], [Finding("all_different", origin.name, message)])
    labels = _learn_categories(coded, counts, origin)
    if (
        vocabulary.words
        and isinstance(labels.kind, CategoryColumn)
        and len(labels.kind.levels) >= _MANY_LEVELS
    ):
        kind = WordsColumn(vocabulary.words[:_WORDS_BESIDE_LABELS], labels.kind)
        finding = _words_finding("Besides its categories, the words that they share are used", kind, origin)
        return Learned(kind, [*labels.values, *kind.encode_words(coded)], [*labels.findings, finding])
    return labels


def _learn_words(coded: Coded, vocabulary: Vocabulary, origin: Origin) -> Learned:
    values = WordsColumn(vocabulary.words).encode_words(coded)
    kind = WordsColumn(vocabulary.words, always_known=bool(has_only_other_words(values).mean() < 0.01))
    return Learned(
        kind, values, [_words_finding("Read as text: words that rows share are used", kind, origin)]
    )


def _words_finding(opening: str, kind: WordsColumn, origin: Origin) -> Finding:
    return Finding("words", origin.name, f"{opening}, such as {', '.join(map(repr, kind.words[:3]))}.")


def ration_words(columns: list[Learned], n_rows: int) -> list[Learned]:
    """However many text columns there are, together they get the room of two."""
    sizes = sorted(len(column.kind.words) for column in columns if isinstance(column.kind, WordsColumn))
    room = 2 * room_for_words(n_rows)
    for position, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - position)):
            return [_with_fewer_words(column, max(3, share)) for column in columns]
        room -= size
    return columns


def _with_fewer_words(column: Learned, n_words: int) -> Learned:
    kind = column.kind
    if not isinstance(kind, WordsColumn) or len(kind.words) <= n_words:
        return column
    fewer = replace(kind, words=kind.words[:n_words], always_known=False)
    return Learned(fewer, column.values[: n_words - len(kind.words)], column.findings)


def _learn_categories(coded: Coded, counts: Ints, origin: Origin) -> Learned:
    levels = learn_levels(coded.texts(), counts.tolist(), origin.name)
    values = as_feature(coded, levels.of_text)
    if not levels.names:
        return _learn_empty(values, origin)
    kind = CategoryColumn(levels.names, BooleanFormat() if is_boolean(coded) else None)
    return Learned(kind, [values], levels.findings)


def _learn_empty(blanks: Floats, origin: Origin) -> Learned:
    finding = Finding("empty_column", origin.name, "Every cell is blank, so nothing is learned from it.")
    return Learned(EmptyColumn(), [blanks], [finding])


def _all_blank(values: Floats) -> bool:
    return math.isnan(values[0]) and bool(np.isnan(values).all())


def _n_distinct(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))
