"""The kernel function of an SVM. It is called a similarity here, since a kernel is a compiled loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.learners.svm import gaussian
from prudent.learners.svm.cache import StoredGram
from prudent.learners.svm.grams import GaussianGram, Gram, LinearGram, PlainGram
from prudent.learners.svm.mercer import mercer_fault

NAMES = ("rbf", "linear", "poly", "precomputed")
LARGEST = 1e100  # Of a kernel value or a coefficient, so that sums of their products are finite.
MOST_DEGREE = 100
_ROWS_CHECKED = 300


@dataclass(frozen=True, eq=False)
class Similarity:
    """A kernel with its settings resolved.

    Attributes:
        form: One of NAMES, or the user's function.
        origin: Taken from each row's numbers, where that changes only rounding and the intercept.
        is_single: Whether it is the RBF kernel, in float32.
    """

    form: Any
    gamma: float
    degree: int
    coef0: float
    origin: Floats
    is_single: bool

    @cached_property
    def metric(self) -> gaussian.Metric:
        return gaussian.metric_of(self.gamma, len(self.origin))

    def points(self, matrix: Floats) -> Array:
        """Rows of the design matrix, as the kernel takes them."""
        if self.is_single:
            return gaussian.as_points(matrix, self.origin, self.gamma)
        points = matrix.copy()
        points[:, : len(self.origin)] -= self.origin
        return points

    def gram(self, matrix: Floats) -> Gram:
        """The Gram matrix of the training rows. A precomputed one is `matrix` itself."""
        if self.form == "precomputed":
            return _checked(StoredGram(np.arange(len(matrix)), matrix))
        points = self.points(matrix)
        if self.is_single:
            return GaussianGram(points, self.metric)
        if self.form == "linear":
            self(*[np.abs(points).max(axis=0, keepdims=True)] * 2)  # Raises if any product could overflow.
            return LinearGram(points, self)
        gram = PlainGram(points, self)
        return _checked(gram) if callable(self.form) or (self.form == "poly" and self.coef0 < 0) else gram

    def __call__(self, left: Floats, right: Floats) -> Floats:
        """The kernel between each point on the left and each on the right, in float64."""
        if self.form == "rbf":
            return np.asarray(np.exp(-self.gamma * cdist(left, right, "sqeuclidean")))
        with np.errstate(over="ignore", invalid="ignore"):
            values = self._unchecked(left, right)
        if values.shape != (len(left), len(right)):
            raise InputError(
                f"kernel(A, B) must give one row for each row of A and one column for each row of B: "
                f"the shape {len(left), len(right)}, not {values.shape}."
            )
        if not -LARGEST < values.min(initial=0) <= values.max(initial=0) < LARGEST:
            raise InputError(
                "The kernel is NaN or too large for these rows. Check its settings and their units."
            )
        return values

    def _unchecked(self, left: Floats, right: Floats) -> Floats:
        if callable(self.form):
            return np.array(self.form(left.copy(), right.copy()), dtype=np.float64, order="C")
        if self.form == "linear":
            return left @ right.T
        return _power((self.gamma * left) @ right.T + self.coef0, self.degree)


def _power(base: Floats, degree: int) -> Floats:
    """By squaring, which is many times quicker than NumPy's power."""
    if degree == 1:
        return base
    root = _power(base, degree // 2)
    return root * root * base if degree % 2 else root * root


def _checked(gram: Gram) -> Gram:
    """Without Mercer's condition the dual is not concave, and what a solver finds is no maximum margin."""
    n_rows = len(gram.points)
    rows = np.linspace(0, n_rows - 1, min(n_rows, _ROWS_CHECKED)).round().astype(np.int64)
    if fault := mercer_fault(gram.square(rows)[:, : len(rows)]):
        raise InputError(
            f"The kernel breaks Mercer's condition: its Gram matrix on {len(rows)} training rows {fault}. "
            "An SVM needs one that is symmetric and positive semi-definite."
        )
    return gram
