"""One of the user's columns as an axis of a picture, and the way back from places on it to cells."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.plot.canvas import name_ticks
from prudent.tables.columns import CategoryColumn, Column, NumberColumn
from prudent.tables.features import Feature
from prudent.tables.parsing import Origin
from prudent.tables.raw import Numbers, Raw, Times
from prudent.tables.times import TimeColumn

_MOST_LEVELS = 30
_MARGIN, _JITTER = 0.06, 0.3
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


@dataclass(frozen=True, eq=False)
class Dimension:
    """Each row's place is its number, its seconds, or its category's position; NaN if it has none."""

    feature: Feature
    places: Floats
    raw: Raw
    examples: Ints | None = None  # A row of each category.

    @classmethod
    def read(cls, raw: Raw, origin: Origin, kind: Column | None) -> "Dimension":
        """As the model reads the column, if its `kind` is known, or else by its type."""
        name = origin.name
        if isinstance(kind, NumberColumn) or (isinstance(kind, TimeColumn) and "value" in kind.parts):
            return cls(kind.features(name)[0], kind.encode(raw, origin)[0], raw)
        if isinstance(kind, CategoryColumn):
            return cls._of_categories(name, kind.encode(raw, origin)[0], kind.levels, raw)
        if isinstance(raw, Numbers):
            return cls(Feature(name, name), np.where(np.isinf(raw.floats()), np.nan, raw.floats()), raw)
        if isinstance(raw, Times):
            return cls(Feature(name, name, unit=raw.meaning), raw.seconds, raw)
        coded = raw.coded()
        return cls._of_categories(name, np.where(coded.codes < 0, np.nan, coded.codes), coded.texts(), raw)

    @classmethod
    def _of_categories(
        cls, name: str, codes: Floats, texts: tuple[str, ...] | list[str], raw: Raw
    ) -> "Dimension":
        """The commonest, in the order of their names."""
        rows = np.flatnonzero(~np.isnan(codes))
        present, first, counts = np.unique(codes[rows].astype(np.int64), True, return_counts=True)
        kept = sorted(np.argsort(-counts, kind="stable")[:_MOST_LEVELS], key=lambda at: texts[present[at]])
        places = np.full(len(codes), np.nan)
        for place, code in enumerate(present[kept]):
            places[codes == code] = place
        levels = tuple(texts[code] for code in present[kept])
        return cls(Feature(name, name, levels), places, raw, rows[first[kept]])

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def is_categorical(self) -> bool:
        return self.examples is not None

    @property
    def is_blank(self) -> bool:
        return bool(np.isnan(self.places).all())

    @property
    def is_patchy(self) -> bool:
        """Whether most rows have no place, as in a column of names."""
        return bool(np.isnan(self.places).mean() > 0.5)

    def limits(self) -> tuple[float, float]:
        if self.is_blank:
            raise InputError(
                f"Column {self.name!r} has no values to draw. Choose another, or give other rows."
            )
        low, high = float(np.nanmin(self.places)), float(np.nanmax(self.places))
        room = 0.5 if self.is_categorical else _MARGIN * (high - low or abs(low) or 1)
        return low - room, high + room

    def typical_row(self) -> int:
        """One with the median, or with the commonest category."""
        rows = np.flatnonzero(~np.isnan(self.places))
        if not len(rows):
            return 0
        if self.examples is not None:
            return int(self.examples[np.bincount(self.places[rows].astype(np.int64)).argmax()])
        return int(rows[np.argsort(self.places[rows])[len(rows) // 2]])

    def typical(self) -> str:
        """The typical row's cell, in words."""
        if self.is_blank:
            return f"{self.name} blank"
        place = self.places[self.typical_row()]
        return (
            f"{self.name} = {self.feature.show(float(f'{place:.5g}') if abs(place) < 1e4 else round(place))}"
        )

    def cells_at(self, places: Floats) -> Raw:
        if self.examples is not None:
            return self.raw.take(
                self.examples[np.rint(places).astype(np.int64).clip(0, len(self.examples) - 1)]
            )
        if self.feature.unit != "number":
            return Times(self.feature.unit, places)
        if self.feature.offset:
            return Numbers(np.array([self.feature.offset + round(place) for place in places], dtype=object))
        return Numbers(places)

    def scattered(self, seed: int) -> Floats:
        """The places, with the rows of a category spread out so that they don't hide each other."""
        jitter = np.random.default_rng(seed).uniform(-_JITTER, _JITTER, len(self.places))
        return self.places + jitter * self.is_categorical

    def mark(self, axis: Axis) -> None:
        mark_in_units(axis, self.feature)


def mark_in_units(axis: Axis, feature: Feature) -> None:
    """Ticks as the user would write them, for an axis whose limits are set."""
    low, high = axis.get_view_interval()
    if feature.levels is not None:
        name_ticks(axis, range(len(feature.levels)), feature.levels)
        return
    if feature.unit == "date":
        ends = (_EPOCH + dt.timedelta(seconds=end) for end in (low, high))
        found = dates.AutoDateLocator(dt.UTC, minticks=2, maxticks=6).tick_values(*ends)  # type: ignore[no-untyped-call]
        ticks = [round((moment - _EPOCH).total_seconds()) for moment in dates.num2date(found, dt.UTC)]  # type: ignore[no-untyped-call]
    elif feature.unit != "number" or feature.offset:
        step = 1 if feature.offset else next((size for size in (3600, 60) if high - low > 3 * size), 1)
        ticks = [
            round(tick * step) for tick in MaxNLocator(5, integer=True).tick_values(low / step, high / step)
        ]
    else:
        return
    inside = sorted({tick for tick in ticks if low <= tick <= high})
    name_ticks(axis, inside, [feature.show(tick) for tick in inside])
