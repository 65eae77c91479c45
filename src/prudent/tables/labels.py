"""Class labels of any type, as class indices that don't depend on what the classes are called."""

from contextlib import suppress
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.levels import BLANK, LevelFinder, learn_levels, tidy
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import Coded, Numbers, Raw, Strings, text_of
from prudent.tables.text import BooleanFormat, NumberFormat

_SMALL_LABELS = 1024  # Labels from 0 to here are counted in place, which is quicker than sorting them.
_NO_ANSWER = {"?", "n/a", "N/A", "#N/A", "nan", "NaN", "null", "NULL"}


def typed_labels(raw: Raw, origin: Origin) -> Raw:
    """A file's labels as the whole numbers or Booleans that they spell; marks for no answer are blank."""
    if not isinstance(raw, Strings):
        return raw
    typed, format_ = interpret(raw, origin)
    is_plain = isinstance(format_, NumberFormat) and format_ == NumberFormat(format_.decimal)
    if isinstance(format_, BooleanFormat) or (
        is_plain and isinstance(typed, Numbers) and not _fractions(typed).any()
    ):
        return typed
    coded = raw.coded()
    words = {text.casefold() for text in coded.distinct if text not in _NO_ANSWER}
    missing = _NO_ANSWER | {"NA"} if words <= {"yes", "no", "y", "n", "na"} else _NO_ANSWER
    return coded.keeping([text not in missing for text in coded.distinct])


def read_labels(raw: Raw, origin: Origin, findings: list[Finding], any_number: bool) -> Coded:
    """The labels, with one distinct value per class: the commonest spelling, as the user wrote it."""
    if isinstance(raw, Numbers):
        return _numbered_labels(raw, origin, any_number)
    coded = raw.coded()
    counts, texts = coded.counts().tolist(), coded.texts()
    levels = learn_levels(texts, counts, origin.name)
    findings.extend(levels.findings)
    for name in sorted({"NA", *_NO_ANSWER}.intersection(levels.names)):
        message = f"{name!r} is taken as a class. If it means that there is no answer, leave it blank."
        findings.append(Finding("doubtful_class", origin.name, message))
    rarest_first = sorted(range(len(texts)), key=lambda index: (-counts[index], texts[index]), reverse=True)
    label_of = {levels.of_text[index]: coded.distinct[index] for index in rarest_first}
    codes = coded.spread(np.array(levels.of_text, dtype=np.int64), -1)
    return Coded(codes, [label_of[level] for level in range(len(levels.names))])


def _numbered_labels(numbers: Numbers, origin: Origin, any_number: bool) -> Coded:
    values = numbers.values
    if values.dtype.kind == "f":
        refuse_infinity(numbers.floats(), origin)
        if not any_number and (rows := np.flatnonzero(_fractions(numbers))).size:
            problem = "is continuous, not a class (Unknown label type). Use a regressor, or labels as text."
            raise origin.error(rows[0], f"{values[rows[0]]} {problem}")
    elif (
        numbers.blank is None and len(values) and values.min() >= 0 and (top := values.max()) < _SMALL_LABELS
    ):
        return Coded(values.astype(np.int64), list(np.arange(int(top) + 1, dtype=values.dtype)))
    coded = numbers.coded()
    return Coded(coded.codes, list(np.array(coded.distinct, dtype=values.dtype)))


def number_classes(
    codes: Array, labels: list[Any], weights: Floats | None, origin: Origin
) -> tuple[Ints, Array]:
    """Each row's class index, and the label of each class."""
    totals = np.bincount(codes, weights).tolist()
    present = [code for code, total in enumerate(totals) if total > 0]
    if len(present) == 1:
        raise InputError(
            f"The target {origin.name!r} has only one class, {text_of(labels[present[0]])!r}. "
            "Learning needs rows of at least two."
        )
    if len({totals[code] for code in present}) < len(present):
        first_row = np.full(len(totals), len(codes))
        np.minimum.at(first_row, codes, np.arange(len(codes)))
        present.sort(key=first_row.__getitem__)
    present.sort(key=totals.__getitem__, reverse=True)
    index_of = np.zeros(len(totals), dtype=np.int64)
    index_of[present] = range(len(present))
    return index_of.take(codes), _label_array([labels[code] for code in present])


def _label_array(labels: list[Any]) -> Array:
    """Numbers and Booleans in their own dtype, and all else as objects."""
    if len(set(map(type, labels))) == 1 and isinstance(labels[0], int | float | np.number | np.bool_):
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def sort_labels(labels: Array) -> Ints:
    """The order that sorts them: by their text, if their types are mixed or have no order."""
    if labels.dtype != object or len(set(map(type, labels))) == 1:
        with suppress(TypeError):
            return np.argsort(labels)
    return np.argsort(list(map(text_of, labels)))


def find_labels(raw: Raw, classes: Array) -> Ints:
    """Each row's position in `classes`, or BLANK, or UNSEEN."""
    find, coded = LevelFinder([tidy(text_of(label)) for label in classes]), raw.coded()
    return coded.spread(np.array(list(map(find, coded.texts())), dtype=np.int64), BLANK)


def _fractions(numbers: Numbers) -> Array:
    floats = numbers.floats()
    return np.greater(floats, np.floor(floats))


def refuse_infinity(values: Floats, origin: Origin) -> None:
    if (infinite := np.isinf(values)).any():
        raise origin.error(
            int(infinite.argmax()), "the target can't be infinity. Correct it, or leave it blank."
        )
