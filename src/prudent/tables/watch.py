"""Holding new rows against those of training: a warning for each odd row, and counts for drift."""

from collections.abc import Iterator

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.tables.drift import Drift
from prudent.tables.histograms import Binned
from prudent.tables.notes import Notes, join_notes
from prudent.tables.profile import Profile
from prudent.tables.ranges import far_outside
from prudent.tables.raw import Coded
from prudent.tables.schema import Schema

_SAMPLE_ROWS = 1_000


class Watch:
    """One table's rows, which may come in batches."""

    def __init__(self, schema: Schema, profile: Profile) -> None:
        self.drift = Drift(schema, profile)
        self._schema, self._profile, self._features = schema, profile, schema.whole_features
        self._margins: Floats | None = None

    def preview(self, sample: Floats) -> Floats:
        """Set each feature's margin by the `sample_of` the whole table. Batches need this done first.

        A column that has plainly left its range, as one in other units has, gets no margin at all.
        """
        schema, margin = self._schema, self._profile.margin
        binned = self._profile.bin(schema, sample)
        self._margins = np.full(len(self._features), margin)
        for at in np.flatnonzero(Drift(schema, self._profile).add(binned).has_left_range()):
            feature = self._features[at]
            n_far = far_outside(sample[:, feature], schema.low[feature], schema.high[feature], margin).sum()
            if 2 * n_far > binned.outside[at]:
                self._margins[at] = 0
        return self._margins

    def count(self, values: Floats) -> Binned:
        binned = self._profile.bin(self._schema, values)
        self.drift.add(binned)
        return binned

    def warnings(self, values: Floats, unseen: dict[str, Notes]) -> Coded:
        """Each row's warning. The rows are counted too."""
        bins, _, outside = self.count(values)
        margins = self.preview(values[sample_of(len(values))]) if self._margins is None else self._margins
        notes = list(unseen.values())
        for at in np.flatnonzero(outside):
            notes.append(self._schema.far_outside(values, self._features[at], margins[at]))
        explained = set().union(*notes[len(unseen) :])
        notes.append({row: note for row, note in self._outliers(bins) if row not in explained})
        return join_notes(notes, len(values))

    def _outliers(self, bins: Array) -> Iterator[tuple[int, str]]:
        names = [self._schema.features[feature].column for feature in self._features]
        for row, first, second in self._profile.outliers.find(bins) if self._profile.outliers else ():
            yield row, f"An outlier as a whole, above all for its {names[first]} and {names[second]} together"


def sample_of(n_rows: int) -> slice:
    """A thousand rows at most, from all over a table."""
    return slice(0, n_rows, max(1, -(-n_rows // _SAMPLE_ROWS)))
