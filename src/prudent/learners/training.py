"""Training rows as every learner receives them."""

from dataclasses import dataclass, field

from prudent.core.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Training:
    """Checked, encoded rows. Learners that are given the same object share its bins.

    Attributes:
        values: Rows by features, C or Fortran contiguous, never written to. A blank is NaN, and a
            category is the index of its level.
        n_levels: For each feature, its number of levels, or 0 if it is a number.
        target: Class indices (int64), or numbers (float64).
        n_classes: 0 for regression. A fold may lack some of the classes.
        weights: Positive and finite, or None if all rows count alike.
    """

    values: Floats
    n_levels: Ints
    target: Array
    n_classes: int
    weights: Floats | None = None
    _bins: dict[int | None, object] = field(default_factory=dict, init=False, repr=False)

    def take(self, rows: Ints) -> "Training":
        """These rows alone."""
        weights = None if self.weights is None else self.weights[rows]
        return Training(self.values[rows], self.n_levels, self.target[rows], self.n_classes, weights)
