"""The curse of dimensionality: why "near" means less with every column."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from prudent.core.threads import spans
from prudent.learners.base import seed_from
from prudent.learners.parameters import one_of, real, whole
from prudent.theory.checks import require

_QUERIES = 100
_COLUMNS_AT_ONCE = 100


class Concentration(NamedTuple):
    """Distances from a random point to the others, averaged over such points.

    Attributes:
        contrast: (farthest - nearest) / nearest. As it falls to 0, the nearest row is no longer special.
    """

    nearest: float
    mean: float
    farthest: float
    contrast: float


def rows_to_cover(dimensions: int, per_axis: int = 10) -> int:
    """The rows that cover a cube as densely as `per_axis` rows cover a line.

    >>> [rows_to_cover(dimensions) for dimensions in (1, 2, 3)]
    [10, 100, 1000]
    """
    require(whole(at_least=1), dimensions=dimensions, per_axis=per_axis)
    return int(int(per_axis) ** int(dimensions))


def neighborhood_side(dimensions: int, share: float) -> float:
    """How much of each column's range a cube must span to hold this share of evenly spread rows.

    >>> round(neighborhood_side(10, share=0.01), 2)
    0.63
    """
    require(whole(at_least=1), dimensions=dimensions)
    require(real(above=0, at_most=1), share=share)
    return float(share ** (1 / dimensions))


def distance_concentration(
    dimensions: int, rows: int = 1000, metric: str = "euclidean", random_state: Any = 0
) -> Concentration:
    """Simulate how alike the distances are among random points of the unit cube.

    >>> distance_concentration(2).contrast > 50, distance_concentration(1000).contrast < 0.2
    (True, True)
    """
    require(whole(at_least=1), dimensions=dimensions, rows=rows)
    require(one_of("euclidean", "manhattan"), metric=metric)
    rng, distances = np.random.default_rng(seed_from(random_state)), np.zeros((_QUERIES, rows))
    term = "sqeuclidean" if metric == "euclidean" else "cityblock"
    for start, stop in spans(dimensions, _COLUMNS_AT_ONCE):
        distances += cdist(rng.random((_QUERIES, stop - start)), rng.random((rows, stop - start)), term)
    if metric == "euclidean":
        distances = np.sqrt(distances)
    nearest, farthest = float(distances.min(axis=1).mean()), float(distances.max(axis=1).mean())
    return Concentration(nearest, float(distances.mean()), farthest, farthest / nearest - 1)
