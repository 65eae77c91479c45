"""Each class's mean and covariance, and what is done when a covariance is singular."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.learners.linear.matrix import Matrix
from prudent.learners.training import Training
from prudent.tables.moments import moments_by_group

_FLAT = 1e-10  # A direction in which rows vary by less than this share of all rows' variance.


class ClassMoments(NamedTuple):
    """Maximum-likelihood estimates, over those `columns` of the design matrix that vary.

    Attributes:
        totals: Each class's weight.
        variances: Of all rows together.
        pooled: The weighted mean of the classes' covariances.
        covariances: One for each class, or none if only the pooled one is wanted.
    """

    columns: Ints
    totals: Floats
    means: Floats
    variances: Floats
    pooled: Floats
    covariances: list[Floats]


def fill_by_class(numbers: Floats, is_blank: Array, training: Training, totals: Floats) -> Floats:
    """Give blanks among standardised numbers their class's mean. Returns the variance which that hides."""
    cells = np.where(is_blank, np.nan, numbers)
    moments = moments_by_group(cells, training.weights, training.target, training.n_classes)
    np.copyto(numbers, moments.means[training.target], where=is_blank)
    variances = np.where(moments.shares > 0, moments.deviations**2, numbers.any(axis=0))
    shares = np.maximum(totals / totals.sum(), 1e-300)[:, None]
    return np.asarray(variances * np.maximum(1 - moments.shares / shares, 0))


def class_moments(
    matrix: Matrix, training: Training, totals: Floats, hidden: Floats, is_shared: bool, deadline: Deadline
) -> ClassMoments:
    """`hidden` is classes by numbers: variance to add to what the matrix shows."""
    weights = training.row_weights()
    constant, shares = matrix.n_terms - 1, totals / totals.sum()
    means, covariances = np.zeros((len(totals), matrix.width)), []
    pooled = np.zeros((matrix.width, matrix.width))
    for index, total in enumerate(totals.tolist()):
        covariance = matrix.gram(weights, deadline, np.flatnonzero(training.target == index)) / (total or 1)
        means[index] = covariance[constant]
        covariance -= np.outer(means[index], means[index])
        covariance[range(constant), range(constant)] += hidden[index]
        pooled += shares[index] * covariance
        covariances += [] if is_shared else [covariance]
    variances = pooled.diagonal() + shares @ (means - shares @ means) ** 2
    varying = np.flatnonzero(variances > 1e-12 * (shares @ means**2))
    pooled, *covariances = (each.take(varying, 0).take(varying, 1) for each in (pooled, *covariances))
    columns = varying - (varying > constant)
    return ClassMoments(columns, totals, means.take(varying, 1), variances[varying], pooled, covariances)


def whiteners_of(moments: ClassMoments, deadline: Deadline) -> Floats:
    """The inverse Cholesky factors of the covariances. One of full rank is used as it is.

    For each direction in which a covariance is flat, one more row is imagined: for a class, a row
    that varies as the pooled covariance does; and for that, one that varies as each column does alone.
    """
    _, totals, _, variances, pooled, covariances = moments
    if not len(variances):
        return np.zeros((len(covariances) or 1, 0, 0))
    n_flat = _count_flat(pooled, variances)
    # All classes get the same ridge, so that a direction in which no row varies favours none of them.
    within = np.where(pooled.diagonal() > _FLAT * variances, pooled.diagonal(), variances)
    ridge = np.diag(within * (_share(n_flat, totals.sum()) if n_flat else 0))
    whiteners = []
    for covariance, total in zip(covariances, totals.tolist(), strict=False):
        deadline.check()
        if (n_own := _count_flat(covariance, variances) - n_flat) > 0:
            covariance = covariance + _share(n_own, total) * (pooled - covariance)
        whiteners.append(_whitener(covariance + ridge))
    return np.array(whiteners or [_whitener(pooled + ridge)])


def _share(n_imagined: int, total: float) -> float:
    """The floor keeps a covariance clear of rounding errors when weights are huge."""
    return max(n_imagined / (n_imagined + total), 1e-5)


def _count_flat(covariance: Floats, variances: Floats) -> int:
    relative = covariance / np.sqrt(np.outer(variances, variances))
    rank = lapack.dpstrf(relative.T, _FLAT, 0, True)[2] if relative.diagonal().max() > _FLAT else 0
    return len(covariance) - int(rank)


def _whitener(covariance: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(covariance).T, overwrite_c=True)[0].T)
