"""Encoded cells as the user would write them, for learners that show rows."""

import numpy as np
import polars as pl

from prudent.core.arrays import Floats
from prudent.tables.features import Feature


def shown(feature: Feature, cells: Floats) -> pl.Series:
    """Plain numbers as floats, and all else as the text that stands for it."""
    if feature.levels is None and feature.unit == "number" and not feature.offset:
        return pl.Series(feature.name, cells, nan_to_null=True)
    distinct, places = np.unique(cells, return_inverse=True)
    texts = [None if np.isnan(cell) else feature.show(cell) for cell in distinct]
    return pl.Series(feature.name, texts, pl.String).gather(places)
