"""The density of each class's multivariate Gaussian."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.threads import spans
from prudent.learners.linear.matrix import FARTHEST
from prudent.learners.linear.model import LARGEST, LinearModel, is_moderate
from prudent.tables.design import Design

_CELLS_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A Gaussian for each class, over those columns of the design matrix that varied in training.

    Attributes:
        means: Classes by `columns`.
        whiteners: For each class, or one for all: the inverse of its covariance's lower Cholesky factor.
    """

    design: Design
    columns: Ints
    means: Floats
    whiteners: Floats

    def log_densities(self, values: Floats) -> Floats:
        """Rows by classes. With a covariance for each class, a row's blanks are integrated out."""
        distances = np.empty((len(values), len(self.means)))
        for start, stop in spans(len(values), 64 + _CELLS_PER_BLOCK // max(1, self.means.size)):
            rows, found = values[start:stop], distances[start:stop]
            gaps = self._whitened_gaps(rows)
            np.einsum("ijk,ijk->ij", gaps, gaps, out=found)
            if len(self.whiteners) > 1 and np.isnan(rows).any():
                self._integrate_out(np.isnan(rows[:, self.design.sources[self.columns]]), gaps, found)
        return self._log_peaks - distances / 2

    def _whitened_gaps(self, values: Floats) -> Floats:
        """Rows by classes by columns."""
        rows, (stacked, centres) = self.design.transform(values), self._whitening
        whitened = np.fmax(np.fmin(rows, FARTHEST, out=rows), -FARTHEST, out=rows) @ stacked
        return whitened.reshape(len(rows), len(self.whiteners), len(self.columns)) - centres

    def _integrate_out(self, is_blank: Array, gaps: Floats, distances: Floats) -> None:
        """What remains of a gap is what the blanks could not close, and the peak has fewer columns."""
        counts = is_blank.sum(axis=1)
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for start, stop in spans(len(alike), 1 + 16 * _CELLS_PER_BLOCK // (count * self.means.size)):
                rows = alike[start:stop]
                blanks = np.nonzero(is_blank[rows])[1].reshape(len(rows), count)
                moves, triangles = np.linalg.qr(np.moveaxis(self.whiteners[:, :, blanks], 2, 0))
                rest = gaps[rows, :, :, None] - moves @ (moves.mT @ gaps[rows, :, :, None])
                sizes = (
                    np.log(np.abs(triangles.diagonal(axis1=2, axis2=3))) - self._log_units[blanks][:, None]
                )
                distances[rows] = (rest**2).sum(axis=(2, 3)) + 2 * sizes.sum(axis=2)

    def as_linear(self, log_priors: Floats) -> LinearModel:
        """With one covariance, the squares of the row are the same for all classes, and drop out."""
        centres = self._whitening[1]
        slopes = np.zeros((len(self.means), self.design.width))
        slopes[:, self.columns] = centres @ self.whiteners[0]
        intercepts = np.maximum(log_priors - (centres**2).sum(axis=1) / 2, -LARGEST)
        return LinearModel(self.design, np.insert(slopes, self.design.n_numbers, intercepts, axis=1))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self.design.check_fit(n_levels)
        width = self.columns.size
        if not (
            np.array_equal(self.columns, np.intersect1d(self.columns, np.arange(self.design.width)))
            and self.means.shape == (n_classes, width)
            and self.whiteners.shape in ((1, width, width), (n_classes, width, width))
            and is_moderate(self.means)
            and is_moderate(self.whiteners)
            and (self.whiteners.diagonal(axis1=1, axis2=2) > 0).all()
            and (self.design.scales > 0).all()
        ):
            raise InputError("The model's Gaussians do not fit its features and classes.")

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        """One matrix that whitens a row for every class, and each class's whitened mean."""
        stacked = np.zeros((self.design.width, len(self.whiteners) * len(self.columns)))
        stacked[self.columns] = self.whiteners.reshape(stacked.shape[1], len(self.columns)).T
        return stacked, (self.whiteners @ self.means[:, :, None])[:, :, 0]

    @cached_property
    def _log_peaks(self) -> Floats:
        return np.asarray((np.log(self.whiteners.diagonal(axis1=1, axis2=2)) - self._log_units).sum(axis=1))

    @cached_property
    def _log_units(self) -> Floats:
        return np.log(self.design.scales[self.columns]) + math.log(2 * math.pi) / 2
