"""Finding the columns that would make a model look better than it is."""

import dataclasses
import re
from collections.abc import Collection, Mapping

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.findings import Finding
from prudent.learners.training import Training
from prudent.stats.copies import group_copies
from prudent.tables.columns import Column, SuspectColumn, Suspicion, WordsColumn
from prudent.tables.features import Feature
from prudent.tables.schema import Schema

_ENOUGH_ROWS = 10  # With fewer, these patterns arise by chance.
_NEARLY_ALL = 0.97  # Real IDs have a few blanks and slips.
_EVEN_PACE = 0.99
_SCREENING_ROWS = 2_000
_FINE_SCALE = 50  # This many distinct values make a measurement, even a rounded one.
_PARTS_OF_A_CODE = 4
_NAMED_AS_ID = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr))$|[a-z]I[Dd]$|^[A-Z]ID$")

_REASONS = {
    "leak": "it is the target under other names or units, so new rows are unlikely to have it",
    "identifier": "it looks like a row number or an ID, which says nothing about new rows",
}
_WORDS_ALONE = "Only its words are used: its whole texts repeat only where rows are copied."
_LEFT_OUT = "Left out: {}. To use it anyway, pass keep (--keep)."
_KEPT_AS_ASKED = "Kept, as you asked, though {}."
_KEPT_AS_THE_LAST = "Kept, as no column is better, but {}. Don't trust the estimate without checking."


def audit(
    schema: Schema, training: Training, keep: Collection[str]
) -> tuple[Schema, Training, list[Finding]]:
    """The schema and the rows without the suspect columns, other than those to `keep`."""
    suspects = _suspects(schema, training)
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
    changes = {column: SuspectColumn(reason) for column, reason in unwanted.items()} | wordy
    return (*_narrowed(changes, schema, training), findings) if changes else (schema, training, findings)


def _suspects(schema: Schema, training: Training) -> dict[str, Suspicion]:
    """The kind of finding for each suspect column."""
    _, originals = np.unique(group_copies(training.values, training.target), return_index=True)
    originals.sort()  # An ID that was copied along with its row is still an ID.
    suspects: dict[str, Suspicion] = {}
    start = 0
    for column, kind in zip(schema.columns, schema.kinds, strict=True):
        features = kind.features(column)
        block, start = training.values.T[start : start + len(features)], start + len(features)
        if isinstance(kind, WordsColumn):
            if not kind.labels and _words_count_rows(block[0], block[1:]):
                suspects[column] = "identifier"
            features = features[: bool(kind.labels)]  # A telling word is no copy of the target.
        for feature, cells in zip(features, block, strict=False):
            if _is_the_target(cells, feature, training):
                suspects[column] = "leak"
            elif _is_identifier(cells[originals], feature):
                suspects.setdefault(column, "identifier")
    return suspects


def _words_count_rows(lengths: Floats, has_word: Floats) -> bool:
    """Whether the texts are codes like B-017, with a part that only tells the stretch of the file."""
    if np.nanmax(lengths) > _PARTS_OF_A_CODE or np.nanmin(lengths) < np.nanmax(lengths):
        return False
    is_one_stretch = [np.count_nonzero(np.diff(cells)) <= 2 for cells in has_word]
    return bool(has_word[is_one_stretch].any(axis=0).mean() > 0.5)


def _is_identifier(cells: Floats, feature: Feature) -> bool:
    """Codes that hardly ever repeat. Numbers must also count the rows, follow them or be called an ID."""
    filled = cells[~np.isnan(cells)]
    is_code = feature.unit == "number" and feature.name == feature.column and (filled % 1 == 0).all()
    if not is_code or len(np.unique(filled)) < max(_ENOUGH_ROWS, _NEARLY_ALL * len(cells)):
        return False
    if feature.levels is not None or _NAMED_AS_ID.search(feature.name):
        return True
    counts_rows = len(filled) >= 2 * _ENOUGH_ROWS and np.ptp(filled) < 2 * len(filled)
    steps = np.diff(filled)
    is_sorted = max(np.mean(steps > 0), np.mean(steps < 0)) >= _NEARLY_ALL
    # A counter with gaps climbs at an even pace. A measurement that the file was sorted by seldom does.
    return bool(
        counts_rows or (is_sorted and abs(np.corrcoef(filled, np.arange(len(filled)))[0, 1]) > _EVEN_PACE)
    )


def _is_the_target(cells: Floats, feature: Feature, training: Training) -> bool:
    filled = np.flatnonzero(~np.isnan(cells))
    if len(filled) < max(_ENOUGH_ROWS, len(cells) // 2):
        return False
    if feature.levels is not None and 2 * len(feature.levels) > len(filled):
        return False  # Labels that seldom repeat can be paired with anything.
    is_label = training.n_classes > 0 or feature.levels is not None
    follows = _is_renaming if is_label else _is_rescaling
    sample = filled[:: 1 + len(filled) // _SCREENING_ROWS]  # It clears most columns without a full sort.
    if not follows(cells[sample], training.target[sample]):
        return False
    cells, target = cells[filled], training.target[filled]
    return follows(cells, target) and _is_no_coincidence(cells, target)


def _is_renaming(cells: Floats, target: Array) -> bool:
    """Whether each value goes with one target value, and the reverse."""
    (values, value_of_row), (labels, label_of_row) = _distinct(cells), _distinct(target)
    return values == labels == len(np.unique(value_of_row * labels + label_of_row))


def _is_rescaling(cells: Floats, target: Array) -> bool:
    """Whether the column only rises, or only falls, as the target rises."""
    return any((np.diff(signed[np.lexsort((signed, target))]) >= 0).all() for signed in (cells, -cells))


def _is_no_coincidence(cells: Floats, target: Array) -> bool:
    """Whether the two are about as fine as each other, and vary in enough rows to mean something."""
    counts = [np.unique(column, return_counts=True)[1] for column in (cells, target)]
    coarser, finer = sorted(map(len, counts))
    unusual_rows = min(len(cells) - count.max() for count in counts)
    return bool(unusual_rows >= _ENOUGH_ROWS // 2 and (coarser >= _FINE_SCALE or 2 * coarser > finer))


def _distinct(cells: Array) -> tuple[int, Ints]:
    """The number of distinct values, and the index of each cell's."""
    values, indices = np.unique(cells, return_inverse=True)
    return len(values), indices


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
