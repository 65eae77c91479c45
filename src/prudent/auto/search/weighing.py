"""Fitting a blend's weights to out-of-fold predictions, by Newton's method with no weight below zero."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import linalg, optimize, special

from prudent.auto.search.blend import Blend, Centres
from prudent.core.arrays import Array, Floats, Ints
from prudent.stats.estimates import Truth, metrics_for

# The prior, in units of one row's log-likelihood. It shares weight among candidates that do about as
# well as each other, and holds the sum near 1, since each is calibrated already.
_TOWARDS_SHARING = 5.0
_TOWARDS_SUM_OF_ONE = 4.0
_LEAST_SHARE = 0.02  # A smaller weight is not worth its models' size and time.
_MOST_CELLS = 50_000  # Rows times wrong classes.
_MOST_STEPS = 20


class Weigher:
    """Holds each candidate's scores on a sample of the rows, as an array of outputs by rows by candidates."""

    def __init__(self, predictions: Sequence[Floats], truth: Truth, centres: Centres) -> None:
        self._predictions, self._truth, self._centres = predictions, truth, centres
        self._rows, stands_for = _sample(predictions, truth)
        rows = self._rows
        # Rows of one group, or one time block, count for less only as far as they err alike.
        some_losses = metrics_for(truth.n_classes)[0].row_losses(predictions[0], truth)
        n_cases = truth.with_likeness_of(some_losses).cases()
        self._counts = stands_for * truth.weights[rows] * n_cases / truth.weights.sum()
        sample = np.stack([each[rows] for each in predictions], axis=2)
        if truth.n_classes:
            self._scores = _leads_of_rivals(np.log(sample), truth.target[rows])
        else:
            centre = centres.by_row[rows]
            target = truth.target[rows] - centre
            squares = self._counts @ np.square(sample[:, 0] - truth.target[rows, None]) / self._counts.sum()
            noise = max(np.sqrt(squares.min()), 1e-6 * np.abs(target).max()) or 1.0
            self._scores, self._target = (sample[None, :, 0] - centre[:, None]) / noise, target / noise

    @cached_property
    def blend(self) -> Blend:
        """With a weight for each candidate."""
        return Blend(self._pruned(self._counts, None), self._centres.overall)

    def cross_fitted(self, parts: Ints) -> Floats:
        """The blend's predictions for each part of the rows, by weights fitted to the other parts."""
        blended, start = np.empty_like(self._predictions[0]), self.blend.weights
        for part in np.unique(parts):
            rows = np.flatnonzero(parts == part)
            blended[rows] = self.blended(
                self._pruned(self._counts * (parts[self._rows] != part), start), rows
            )
        return blended

    def blended(self, weights: Floats, rows: Ints | slice = slice(None)) -> Floats:
        used, centre = np.flatnonzero(weights), self._centres.by_row[rows, None]
        return centre + Blend(weights[used]).combine(
            self._predictions[at][rows] - centre for at in used.tolist()
        )

    def _pruned(self, counts: Floats, start: Floats | None) -> Floats:
        n_candidates = self._scores.shape[2]
        everyone = np.ones(n_candidates, bool)
        weights = self._minimise(counts, everyone, everyone / n_candidates if start is None else start)
        is_kept = weights >= min(_LEAST_SHARE * weights.sum(), weights.max())
        weights = self._minimise(counts, is_kept, weights * is_kept) if weights[~is_kept].any() else weights
        if not weights.any():  # Nothing was learned, but there must be a model.
            weights[0] = 1e-6
        return weights

    def _minimise(self, counts: Floats, is_free: Array, weights: Floats) -> Floats:
        scores, free = self._scores[:, :, is_free], weights[is_free]
        prior = _TOWARDS_SHARING * np.eye(len(free)) + _TOWARDS_SUM_OF_ONE

        def objective(at: Floats) -> float:
            return float(
                counts @ self._losses(scores @ at) + at @ prior @ at / 2 - _TOWARDS_SUM_OF_ONE * at.sum()
            )

        value = objective(free)
        for _ in range(_MOST_STEPS):
            gradient, hessian = self._slopes(scores, free, counts)
            gradient, hessian = gradient + prior @ free - _TOWARDS_SUM_OF_ONE, hessian + prior
            step = _least_of_quadratic(hessian, gradient - hessian @ free) - free
            while (reached := objective(free + step)) > value and np.abs(step).max() > 1e-6:
                step /= 2
            free, gain, value = free + step, value - reached, reached
            if gain < 1e-2:
                break
        weights = np.zeros(len(is_free))
        weights[is_free] = free
        return weights

    def _losses(self, blended: Floats) -> Floats:
        if not self._truth.n_classes:
            return np.asarray(np.square(blended[0] - self._target) / 2)
        return np.asarray(np.logaddexp.reduce(blended, axis=0, initial=0.0))

    def _slopes(self, scores: Floats, weights: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian of the total loss."""
        if not self._truth.n_classes:
            weighted = scores[0].T * counts
            return weighted @ (scores[0] @ weights - self._target), weighted @ scores[0]
        chances = special.softmax(np.vstack([scores @ weights, np.zeros(len(counts))]), axis=0)[:-1]
        weighted = chances[:, :, None] * scores
        expected = weighted.sum(axis=0)
        squares = np.tensordot(weighted * counts[:, None], scores, axes=([0, 1], [0, 1]))
        return counts @ expected, squares - (expected.T * counts) @ expected


def _sample(predictions: Sequence[Floats], truth: Truth) -> tuple[Ints, Floats]:
    """Some rows, and how many each stands for. The hardest decide the weights, so they are all kept."""
    n_rows, n_wanted = len(truth.target), _MOST_CELLS // max(1, truth.n_classes - 1)
    if n_rows <= n_wanted:
        return np.arange(n_rows), np.ones(n_rows)
    row_losses = metrics_for(truth.n_classes)[0].row_losses
    hardness = truth.weights * sum(row_losses(each, truth) for each in predictions)
    is_hard = hardness > np.quantile(hardness, 1 - n_wanted / 2 / n_rows)
    hard, easy = np.flatnonzero(is_hard), np.flatnonzero(~is_hard)
    some_easy = easy[:: 1 + 2 * len(easy) // n_wanted]
    return np.append(hard, some_easy), np.repeat([1, len(easy) / len(some_easy)], [len(hard), len(some_easy)])


def _leads_of_rivals(logs: Floats, target: Ints) -> Floats:
    """How far each wrong class is ahead of the true one."""
    rows, others = np.arange(len(target)), np.arange(logs.shape[1] - 1)[:, None]
    return np.asarray(logs[rows, others + (others >= target)] - logs[rows, target])


def _least_of_quadratic(hessian: Floats, linear: Floats) -> Floats:
    """The w ≥ 0 with the least w·H·w/2 + linear·w, as a problem of non-negative least squares."""
    root = linalg.cholesky(hessian + 1e-12 * np.diag(np.diag(hessian)))
    return np.asarray(optimize.nnls(root, -linalg.solve_triangular(root, linear, trans="T"))[0])
