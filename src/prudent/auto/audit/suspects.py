"""Leaving out the columns that would make a model look better than it is, and naming idle ones."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from prudent.auto.audit.disguises import find_disguises
from prudent.auto.audit.identifiers import find_identifiers
from prudent.core.arrays import Array, Ints
from prudent.core.findings import Finding
from prudent.learners.training import Training
from prudent.stats.copies import group_copies
from prudent.tables.columns import Column, SuspectColumn, Suspicion, WordsColumn
from prudent.tables.distinct import number_keys
from prudent.tables.raw import text_of
from prudent.tables.schema import Schema

_RARE = 10  # A class with fewer rows.
_MOST_LISTED = 8
_REASONS = {
    "leak": "it is the target under other names or units, so new rows are unlikely to have it",
    "identifier": "it looks like a row number or an ID, which says nothing about new rows",
}
_WORDS_ALONE = "Only its words are used: its whole texts repeat only where rows are copied."
_LEFT_OUT = "Left out: {}. To use it anyway, pass keep (--keep)."
_KEPT_AS_ASKED = "Kept, as you asked, though {}."
_KEPT_AS_THE_LAST = "Kept, as no column is better, but {}. Don't trust the estimate without checking."


def audit(
    schema: Schema, training: Training, keep: Collection[str], time: str | None = None
) -> tuple[Schema, Training, list[Finding]]:
    """The schema and the rows without the suspect columns, other than those to `keep`.

    The `time` may count the rows or rise with the target, but forward folds show what that is worth.
    """
    suspects = {column: reason for column, reason in _suspects(schema, training).items() if column != time}
    kinds = dict(zip(schema.columns, schema.kinds, strict=True))
    wordy = {
        column: dataclasses.replace(kind, labels=None)
        for column, reason in suspects.items()
        if isinstance(kind := kinds[column], WordsColumn) and kind.labels and reason == "identifier"
        if column not in keep
    }
    suspects = {column: reason for column, reason in suspects.items() if column not in wordy}
    unwanted = {column: reason for column, reason in suspects.items() if column not in keep}
    otherwise = _KEPT_AS_ASKED
    if all(feature.column in unwanted for feature in schema.features):
        unwanted, otherwise = {}, _KEPT_AS_THE_LAST
    findings = [
        Finding(kind, column, (_LEFT_OUT if column in unwanted else otherwise).format(_REASONS[kind]))
        for column, kind in suspects.items()
    ]
    findings += [Finding("words", column, _WORDS_ALONE) for column in wordy]
    findings += _constant_columns(schema)
    changes = {column: SuspectColumn(reason) for column, reason in unwanted.items()} | wordy
    return (*_narrowed(changes, schema, training), findings) if changes else (schema, training, findings)


def rare_classes(target: Ints, labels: Array) -> Iterator[Finding]:
    """`labels` has the label of each class index."""
    counts = np.bincount(target, minlength=len(labels))
    rare = [
        f"{text_of(labels[index])!r} ({counts[index]} row{'s' * int(counts[index] != 1)})"
        for index in np.argsort(counts, kind="stable")[: np.count_nonzero(counts < _RARE)]
    ]
    if rare:
        message = (
            f"Classes with too few rows to learn well or to test: {_listed(rare)}. "
            "The estimates say little about them. Find more rows, or merge them with other classes."
        )
        yield Finding("rare_classes", None, message)


def _suspects(schema: Schema, training: Training) -> dict[str, Suspicion]:
    """The kind of finding for each suspect column."""
    _, originals = number_keys(group_copies(training.values, training.target))
    identifiers: dict[str, Suspicion] = dict.fromkeys(
        find_identifiers(schema, training.values, originals), "identifier"
    )
    disguises: dict[str, Suspicion] = dict.fromkeys(find_disguises(schema.features, training), "leak")
    return identifiers | disguises


def _constant_columns(schema: Schema) -> list[Finding]:
    """They stay in the schema, so that a new row with another value gets a warning."""
    features = [
        schema.features[at] for at in np.flatnonzero((schema.low == schema.high) & ~schema.has_blanks)
    ]
    columns = [feature.column for feature in features if feature.name == feature.column]
    if len(columns) > _MOST_LISTED:
        message = (
            f"Nothing is learned from columns with one value in every row: {_listed([*map(repr, columns)])}."
        )
        return [Finding("constant", None, message)]
    message = "Every row has the same value, so nothing is learned from it."
    return [Finding("constant", column, message) for column in columns]


def _listed(items: list[str]) -> str:
    more = f", and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def _narrowed(changes: Mapping[str, Column], schema: Schema, training: Training) -> tuple[Schema, Training]:
    """With kinds that give fewer features. A column that gives none may be absent when predicting."""
    left = {feature for column, kind in changes.items() for feature in kind.features(column)}
    used = np.array([feature.column not in changes or feature in left for feature in schema.features])
    pairs = zip(schema.columns, schema.kinds, strict=True)
    narrower = dataclasses.replace(
        schema,
        kinds=tuple(changes.get(column, kind) for column, kind in pairs),
        low=schema.low[used],
        high=schema.high[used],
        has_blanks=schema.has_blanks[used],
    )
    return narrower, dataclasses.replace(
        training, values=training.values[:, used], n_levels=narrower.n_levels
    )
