"""Bias, variance and noise: the three parts of the squared error.

Two models learn from disjoint halves of the training rows, so they are independent draws of the learner.
Half their squared difference estimates its variance. The product of their errors estimates the squared
error of its mean prediction, which is bias² + noise. Bootstrap samples overlap, and would hide variance.
"""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.learners.linear.logistic import LogisticClassifier
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.neighbors.nearest import NeighborsClassifier, NeighborsRegressor
from prudent.learners.parameters import whole
from prudent.learners.trees.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from prudent.selection.dataset import Dataset
from prudent.selection.scores import Scoreboard
from prudent.selection.splits import Split
from prudent.selection.study import Options, Study, require


@dataclass(frozen=True, repr=False)
class Decomposition(Displayed):
    """The parts of the mean squared error; for classes, of the Brier score.

    Attributes:
        rows: How many rows each model learned from.
        noise_is_known: If not, `noise` is an upper bound and `squared_bias` a lower one. Their sum is right.
    """

    squared_bias: float
    variance: float
    noise: float
    rows: int
    noise_is_known: bool

    @property
    def total(self) -> float:
        return self.squared_bias + self.variance + self.noise

    def __repr__(self) -> str:
        least, most = ("", "") if self.noise_is_known else ("at least ", "at most ")
        return (
            f"Squared error {self.total:.4g} from {self.rows:,} rows: bias² {least}{self.squared_bias:.4g}, "
            f"variance {self.variance:.4g}, noise {most}{self.noise:.4g}"
        )


def bias_variance(
    estimator: Any, X: Any, y: Any, *, noiseless: Any = None, n_repeats: int = 10, **options: Unpack[Options]
) -> Decomposition:
    """Split a learner's squared error on new rows into bias², variance and noise.

    Args:
        noiseless: In a simulation, each row's true mean, or its true probability of each class. Without it,
            noise is the least error that any of a few flexible learners reaches.
        n_repeats: How often each fold's training rows are halved.

    >>> from prudent import LinearRegressor
    >>> X, y = [[x / 100] for x in range(100)], [x / 100 for x in range(100)]
    >>> round(bias_variance(LinearRegressor(degree=0), X, y, noiseless=y).squared_bias, 2)  # 1/12
    0.08
    """
    require("n_repeats", n_repeats, whole(at_least=1))
    if options.get("metric") is not None:
        raise InputError("Only squared error splits into bias, variance and noise. Leave metric out.")
    study = Study([estimator], X, y, options)
    data, splits = study.data, study.splits()
    board = Scoreboard(data, splits)
    target = data.target[board.rows, None]
    observed = (target == np.arange(data.n_classes)) * 1.0 if data.n_classes else target
    centre = observed if noiseless is None else _checked(noiseless, data)[board.rows]

    def mean_product(first: Floats, second: Floats) -> float:
        return board.truth.mean(np.einsum("ij,ij->i", first, second))

    variances, products, sizes = [], [], []
    for _ in range(n_repeats):
        halves = list(zip(*(_halves(study, split) for split in splits), strict=True))
        # A seed for each model, since the learner's own chance is part of its variance.
        first, second = (_predictions(study, study.reseeded(estimator), half) - centre for half in halves)
        variances.append(mean_product(first - second, first - second) / 2)
        products.append(mean_product(first, second))
        sizes += [len(split.training) for half in halves for split in half]
    variance, systematic, rows = float(np.mean(variances)), max(0.0, float(np.mean(products))), np.mean(sizes)
    if noiseless is not None:
        return Decomposition(systematic, variance, mean_product(*[observed - centre] * 2), round(rows), True)
    errors = (_predictions(study, study.candidate(each), splits) - observed for each in _flexible(data))
    noise = min(systematic, *(mean_product(each, each) for each in errors))
    return Decomposition(systematic - noise, variance, noise, round(rows), False)


def _halves(study: Study, split: Split) -> tuple[Split, Split]:
    """Not stratified, since chance in the classes' shares is part of the variance."""
    groups = np.unique(study.data.groups[split.training], return_inverse=True)[1]
    if not groups.any():
        raise InputError("A fold has too few training rows, or groups, to be halved. Give more.")
    is_first = study.rng.permutation(groups.max() + 1)[groups] % 2 == 0
    return Split(split.training[is_first], split.held_out), Split(split.training[~is_first], split.held_out)


def _predictions(study: Study, estimator: Any, splits: Any) -> Floats:
    found = study.run([estimator], splits, lambda scored: scored.answers.graded, graded=True)
    return np.concatenate([each for [each] in found])


def _flexible(data: Dataset) -> list[Any]:
    if data.n_classes:
        return [LogisticClassifier(), NeighborsClassifier(20), BoostedTreesClassifier(early_stopping=True)]
    return [LinearRegressor(1.0), NeighborsRegressor(20), BoostedTreesRegressor(early_stopping=True)]


def _checked(noiseless: Any, data: Dataset) -> Floats:
    n_rows, width = data.inputs.n_rows, max(1, data.n_classes)
    wanted = f"{width} probabilities" if data.n_classes else "a finite number"
    error = InputError(f"noiseless must have {wanted} for each of the {n_rows:,} rows.")
    try:
        means = np.asarray(noiseless, np.float64)
    except (TypeError, ValueError):
        raise error from None
    means = means[:, None] if means.ndim == 1 else means
    if means.shape != (n_rows, width) or not np.isfinite(means[data.rows]).all():
        raise error
    return means
