"""Telling row numbers and IDs from measurements."""

import numpy as np

from prudent.auto.audit.naming import names_an_id
from prudent.core.arrays import Floats, Ints
from prudent.tables.columns import WordsColumn
from prudent.tables.features import Feature
from prudent.tables.schema import Schema

_ENOUGH_ROWS = 10  # With fewer, these patterns arise by chance.
_NEARLY_ALL = 0.97  # Real IDs have a few blanks and slips.
_EVEN_PACE = 0.99
_PARTS_OF_A_CODE = 4
_GLANCED_ROWS = 100


def find_identifiers(schema: Schema, values: Floats, originals: Ints) -> list[str]:
    """The columns that are IDs among the `originals`: one that was copied with its row is still an ID."""
    features = schema.features
    found = [
        features[feature].column
        for feature in _screen(schema, values, originals)
        if _is_identifier(values[originals, feature], features[feature])
    ]
    for column, kind in zip(schema.columns, schema.kinds, strict=True):
        if isinstance(kind, WordsColumn) and not kind.labels:
            first = [feature.column for feature in features].index(column)
            if _words_count_rows(values[:, first], values.T[first + 1 :][: len(kind.words)]):
                found.append(column)
    return found


def _screen(schema: Schema, values: Floats, originals: Ints) -> list[int]:
    """The features that ranges and a few rows can't clear."""
    n_rows = len(originals)
    glance = values[originals[:: 1 + n_rows // _GLANCED_ROWS]]
    is_whole = ~(np.abs(glance - np.rint(glance)) > 0).any(axis=0)
    spans, steps = schema.high - schema.low, np.diff(glance, axis=0)
    is_sorted = np.minimum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0)) <= len(steps) / 5
    may_count = (spans < 2 * n_rows) | is_sorted
    return [
        feature
        for feature in np.flatnonzero(is_whole & (spans + 1 >= _NEARLY_ALL * n_rows)).tolist()
        if may_count[feature] or names_an_id(schema.features[feature].name)
    ]


def _is_identifier(cells: Floats, feature: Feature) -> bool:
    """Codes that hardly ever repeat. Numbers must also count the rows, follow them or be called an ID."""
    filled = cells[~np.isnan(cells)]
    is_code = feature.unit == "number" and feature.name == feature.column and (filled % 1 == 0).all()
    if not is_code or len(np.unique(filled)) < max(_ENOUGH_ROWS, _NEARLY_ALL * len(cells)):
        return False
    if feature.levels is not None or names_an_id(feature.name):
        return True
    counts_rows = len(filled) >= 2 * _ENOUGH_ROWS and np.ptp(filled) < 2 * len(filled)
    steps = np.diff(filled)
    is_sorted = max(np.mean(steps > 0), np.mean(steps < 0)) >= _NEARLY_ALL
    # A counter with gaps climbs at an even pace. A measurement that the file was sorted by seldom does.
    return bool(
        counts_rows or (is_sorted and abs(np.corrcoef(filled, np.arange(len(filled)))[0, 1]) > _EVEN_PACE)
    )


def _words_count_rows(lengths: Floats, has_word: Floats) -> bool:
    """Whether the texts are codes like B-017, with a part that only tells the stretch of the file."""
    if np.nanmax(lengths) > _PARTS_OF_A_CODE or np.nanmin(lengths) < np.nanmax(lengths):
        return False
    is_one_stretch = [np.count_nonzero(np.diff(cells)) <= 2 for cells in has_word]
    return bool(has_word[is_one_stretch].any(axis=0).mean() > 0.5)
