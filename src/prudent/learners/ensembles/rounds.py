"""The arithmetic of one round of AdaBoost, for any number of classes (SAMME; Zhu and others, 2009).

    error = the weight, under D, of the rows that the hypothesis gets wrong
    alpha = learning rate · ½ (ln((1 - error) / error) + ln(classes - 1))
    D    <- D · exp(alpha if wrong, else -alpha) / Z

With two classes, this is AdaBoost as Freund and Schapire gave it.
"""

import math

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.kernels import kernel
from prudent.core.numerics import dot

# A row whose weight fell to zero could be got wrong for free, and a flawed hypothesis would look perfect.
_LEAST_WEIGHT = 1e-150
_ROUNDING = 1e-9
_NEARLY_NO_ERROR = 1e-10


def first_distribution(weights: Floats) -> Floats:
    return np.maximum(weights / weights.sum(), _LEAST_WEIGHT)  # type: ignore[no-any-return]


def beats_chance(error: float, n_classes: int) -> bool:
    return error < 1 - 1 / n_classes - _ROUNDING


def alpha_for(error: float, n_classes: int, learning_rate: float) -> float:
    return learning_rate * math.log((1 - error) / error * max(1, n_classes - 1)) / 2


def alpha_for_perfection(earlier: list[float], n_classes: int) -> float:
    """In theory infinite. This is finite, and still outvotes all the earlier rounds together."""
    return sum(earlier) + alpha_for(_NEARLY_NO_ERROR, n_classes, 1)


def normalizers(errors: Floats, alphas: Floats) -> Floats:
    """Each round's Z."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.exp(np.log(errors) + alphas) + (1 - errors) * np.exp(-alphas)


@kernel
def weighted_error(distribution: Floats, is_wrong: Floats) -> float:
    return dot(distribution, is_wrong)


@kernel
def reweigh(distribution: Floats, is_wrong: Floats, error: float, alpha: float) -> tuple[float, float]:
    """Turn D into the next round's. Returns the factors for a row that was right, and one that was wrong."""
    # Dividing through by exp(alpha) first means that nothing overflows.
    shrinkage = max(math.exp(-2 * alpha), _LEAST_WEIGHT)
    if_wrong = 1 / (error + (1 - error) * shrinkage)
    if_right = if_wrong * shrinkage
    for row in range(len(distribution)):
        factor = is_wrong[row] * if_wrong + (1 - is_wrong[row]) * if_right
        distribution[row] = max(distribution[row] * factor, _LEAST_WEIGHT)
    return if_right, if_wrong
