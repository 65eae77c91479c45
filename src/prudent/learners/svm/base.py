"""What the two support vector machines share: their parameters, their kernel and their workings."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import thread_count
from prudent.learners.base import Learner
from prudent.learners.parameters import BOOLEAN, N_JOBS, Rule, one_of, real, whole
from prudent.learners.svm.fitting import Fitter, Solution
from prudent.learners.svm.machines import Machines
from prudent.learners.svm.similarity import MOST_DEGREE, Similarity
from prudent.learners.training import Training
from prudent.tables.design import Design
from prudent.tables.moments import moments_of

if TYPE_CHECKING:
    import polars as pl

_OWN_KERNEL = Rule(
    lambda value: callable(value) or one_of("precomputed").accepts(value),
    'your own: a function of two matrices, or "precomputed"',
)
_STEPS, _STEPS_PER_ROW = 20_000_000, 1_000
_SINGLE_ROUNDING = 2.0**-24
_TOLERANCES_OF_ROUNDING = 30  # In the worst case, when every coefficient is at its limit.
_SINGLE_REACH = 1e3  # The range of a column, in widths of the kernel.


@dataclass(kw_only=True, eq=False, repr=False)
class SupportVectorLearner(Learner):
    """A learner whose fit is `machines_`, found in at most `n_iter_` steps each."""

    C: float = 1.0
    kernel: Any = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    scale: bool = True
    tol: float = 1e-3
    max_iter: int | None = None
    cache_size: float = 200
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "C": real(above=0),
        "kernel": one_of("rbf", "linear", "poly") | _OWN_KERNEL,
        "gamma": one_of("scale", "auto") | real(above=0),
        "degree": whole(at_least=1, at_most=MOST_DEGREE),
        "coef0": real(),
        "scale": BOOLEAN,
        "tol": real(above=0, below=1),
        "max_iter": one_of(None, -1) | whole(at_least=1),
        "cache_size": real(at_least=0),
        "n_jobs": N_JOBS,
    }

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        self._fit_each([self], training, deadline)
        return self

    @abstractmethod
    def _fit_each(self, learners: Sequence[Self], training: Training, deadline: Deadline) -> None:
        """Fit learners that differ from this one only in C, on one Gram matrix."""

    @property
    def holds_rows(self) -> bool:
        return True

    @property
    def support_(self) -> Ints:
        """The support vectors' places among the rows given to `fit`."""
        return self._machines().support.copy()

    @property
    def support_vectors_(self) -> "pl.DataFrame":
        """The support vectors, in the user's units and category names."""
        import polars as pl

        from prudent.learners.cells import shown

        columns = zip(self._fitted_schema().features, self._machines().values.T, strict=False)
        return pl.DataFrame([shown(feature, cells) for feature, cells in columns])

    @property
    def terms_(self) -> list[str]:
        """What each entry of `coef_` multiplies, such as "age", "age is blank" or "city = Oslo"."""
        return self._machines().design.names(self._fitted_schema().features)

    def _machines(self) -> Machines:
        self._fitted_schema()
        return self.machines_

    def _margins(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(2 / np.sqrt(self._machines().squared_norms))

    def _hyperplanes(self) -> tuple[Floats, Floats]:
        """Each machine's w and b, in the user's units."""
        machines = self._machines()
        if machines.similarity.form != "linear":
            raise AttributeError('coef_ needs kernel="linear": any other w lies in the kernel\'s own space.')
        design, features = machines.design, self._fitted_schema().features
        offsets = np.zeros(design.width)
        offsets[: design.n_numbers] = [
            features[source].offset for source in design.sources[: design.n_numbers]
        ]
        normals = machines.normals / design.scales
        shifts = machines.normals[:, : design.n_numbers] @ machines.similarity.origin + normals @ (
            design.centres + offsets
        )
        return normals, machines.intercepts - shifts

    def _intercepts(self) -> Floats:
        machines = self._machines()
        return self._hyperplanes()[1] if machines.similarity.form == "linear" else machines.intercepts.copy()

    def _limits(self, training: Training) -> Floats:
        """The largest size of each row's coefficient."""
        return float(self.C) * (
            np.ones(len(training.target)) if training.weights is None else training.weights
        )

    def _fitter(self, training: Training, deadline: Deadline) -> Fitter:
        most_steps = self.max_iter or _STEPS + _STEPS_PER_ROW * len(training.target)
        limits = math.inf if most_steps < 0 else most_steps, self.cache_size * 2**20
        return Fitter(float(self.tol), *limits, thread_count(self.n_jobs), deadline)

    def _target_size(self, training: Training) -> float:
        return 1.0

    def _space(self, training: Training) -> tuple[Design, Similarity, Floats]:
        """How rows become points and are compared, and the matrix of the training rows."""
        if self.kernel == "precomputed":
            design = Design.learn(training.values, training.n_levels, scale=False)
            return design, self._similarity(1.0, np.zeros(design.n_numbers), False), _given_gram(training)
        design, matrix = training.design(bool(self.scale))
        means, deviations, *_ = moments_of(matrix, training.weights if self.scale else None)
        gamma = self._gamma(means, deviations)
        numbers, origin = matrix[:, : design.n_numbers], means[: design.n_numbers].copy()
        if self.kernel not in ("rbf", "linear"):
            origin[:] = 0
        with np.errstate(over="ignore"):
            rounding = _SINGLE_ROUNDING * math.sqrt(np.square(self._limits(training)).sum())
        is_single = (
            self.kernel == "rbf"
            and rounding <= _TOLERANCES_OF_ROUNDING * self.tol * self._target_size(training)
            and np.ptp(numbers, axis=0).max(initial=0) * math.sqrt(gamma) <= _SINGLE_REACH
        )
        return design, self._similarity(gamma, origin, bool(is_single)), matrix

    def _similarity(self, gamma: float, origin: Floats, is_single: bool) -> Similarity:
        return Similarity(self.kernel, gamma, int(self.degree), float(self.coef0), origin, is_single)

    def _gamma(self, means: Floats, deviations: Floats) -> float:
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        if self.gamma == "auto" or not deviations.any():
            return 1 / max(1, len(means))
        with np.errstate(over="ignore", divide="ignore"):
            # Unscaled, it is scikit-learn's, which pools all cells and so counts the spread of the means.
            gamma = 1 / (np.square(deviations).sum() + (0 if self.scale else len(means) * means.var()))
        if not 0 < gamma < math.inf:
            raise InputError("These columns are too large or too small to square. Leave scale=True.")
        return float(gamma)

    def _keep(
        self, training: Training, design: Design, similarity: Similarity, solutions: Sequence[Solution]
    ) -> None:
        """Gather the solutions into `machines_`."""
        rows = np.concatenate([np.empty(0, np.int64), *(one.rows for one in solutions)])
        is_support = np.bincount(rows, minlength=len(training.target)) > 0
        support = is_support.nonzero()[0]
        self.machines_: Machines = Machines(
            design,
            similarity,
            support=support if training.taking_part is None else training.taking_part.nonzero()[0][support],
            values=np.empty((len(support), 0)) if self.kernel == "precomputed" else training.values[support],
            starts=np.cumsum([0, *(len(one.rows) for one in solutions)]),
            members=is_support.cumsum()[rows] - 1,
            weights=np.concatenate([np.empty(0), *(one.coefficients for one in solutions)]),
            intercepts=np.array([one.intercept for one in solutions]),
            squared_norms=np.array([one.squared_norm for one in solutions]),
        )
        self.n_iter_ = max([1, *(one.n_steps for one in solutions)])
        if not all(one.has_converged for one in solutions):
            message = (
                f"{type(self).__name__} did not converge in {self.n_iter_:,} steps. "
                f"Lower C{'' if self.scale else ', set scale=True'}, or raise max_iter."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _given_gram(training: Training) -> Floats:
    """A precomputed kernel between the rows that take part."""
    values, taking_part = training.values, training.taking_part
    n_given = len(values if taking_part is None else taking_part)
    if values.shape[1] != n_given or training.n_levels.any() or np.isnan(values).any():
        raise InputError(
            f'With kernel="precomputed", X must be the kernel between the training rows: {n_given:,} by '
            f"{n_given:,} numbers with no blanks. It has {values.shape[1]:,} columns."
        )
    return np.array(values if taking_part is None else values[:, taking_part], order="C")
