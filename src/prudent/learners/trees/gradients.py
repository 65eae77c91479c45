"""The losses that boosting descends: squared error, and log loss on two classes or more.

A model has one raw score per output. With p the prediction that the scores give, each loss has the
gradient p - y, and a Hessian of 1 for squared error or p(1 - p) for log loss.
"""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.kernels import inline, kernel, subroutine, summing, unsigned
from prudent.core.numerics import exp, random_below
from prudent.learners.training import Training
from prudent.learners.trees.criteria import AMOUNT, MASS, mass_of

# Floats are summed in blocks of rows that don't depend on the threads, so neither do the sums.
BLOCK = 512
GRADIENT_SIZE, GRADIENT_SQUARE, HESSIAN = range(3)

_RAREST_SHARE = 1e-12
_SAMPLING_STEPS = 1 << 30


class Descent(NamedTuple):
    """Where boosting stands on the training rows. `scores` and `predictions` are outputs by rows."""

    target: Floats
    weights: Floats
    n_classes: int
    scores: Floats
    predictions: Floats
    block_sums: Floats
    pairs: Ints  # Each row's Hessian and gradient for the current tree, as a mass and an amount.


def best_constant(training: Training) -> Floats:
    """The scores that boosting starts from."""
    if not training.n_classes:
        return np.atleast_1d(np.average(training.target, weights=training.weights))
    totals = np.bincount(training.target, training.weights, training.n_classes)
    logs: Floats = np.log(np.maximum(totals / totals.sum(), _RAREST_SHARE))
    return np.diff(logs) if training.n_classes == 2 else logs


def start_descent(training: Training, baseline: Floats) -> Descent:
    n_rows = len(training.target)
    scores = np.repeat(baseline[:, None], n_rows, axis=1)
    return Descent(
        target=training.target.astype(np.float64),
        weights=np.ones(n_rows) if training.weights is None else training.weights.astype(np.float64),
        n_classes=training.n_classes,
        scores=scores,
        predictions=np.empty_like(scores) if training.n_classes else scores,
        block_sums=np.empty((-(-n_rows // BLOCK), 3)),
        pairs=np.empty((n_rows, 2), np.int64),
    )


def predictions_from(scores: Floats, n_classes: int) -> Floats:
    """From scores (rows by outputs), the numbers or every class's probability."""
    if not n_classes:
        return scores
    probabilities = np.empty((len(scores), n_classes))
    _softmax_by_row(scores, probabilities, np.empty((n_classes + 1, min(BLOCK, len(scores)))))
    return probabilities


@kernel
def _softmax_by_row(scores: Floats, probabilities: Floats, spare: Floats) -> None:
    by_class, n_unscored = spare[1:], probabilities.shape[1] - scores.shape[1]
    for first in range(0, len(scores), BLOCK):
        n_rows = min(BLOCK, len(scores) - first)
        by_class[0, :] = 0.0  # With two classes, the first has no score of its own.
        for output in range(scores.shape[1]):
            for row in range(n_rows):
                by_class[n_unscored + output, row] = scores[unsigned(first + row), output]
        softmax(by_class, by_class, 0, n_rows, spare[0])
        for label in range(len(by_class)):
            for row in range(n_rows):
                probabilities[unsigned(first + row), label] = by_class[label, row]


def mean_loss(scores: Floats, rows: Training) -> float:
    predictions = predictions_from(scores, rows.n_classes)
    if rows.n_classes:
        losses = -np.log(predictions[np.arange(len(scores)), rows.target])
    else:
        losses = np.square(predictions[:, 0] - rows.target)
    return float(np.average(losses, weights=rows.weights))


@subroutine
def update_predictions(descent: Descent, start: int, stop: int, spare: Floats) -> None:
    if descent.n_classes == 2:
        scores, predictions = descent.scores[0, start:stop], descent.predictions[0, start:stop]
        for row in range(len(scores)):
            predictions[row] = 1 / (1 + exp(-scores[row]))
    elif descent.n_classes:
        softmax(descent.scores, descent.predictions, start, stop, spare)


@subroutine
def softmax(scores: Floats, shares: Floats, start: int, stop: int, spare: Floats) -> None:
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        across = spare[: last - first]
        across[:] = -np.inf
        for output in range(len(scores)):
            for row, score in enumerate(scores[output, first:last]):
                across[row] = max(across[row], score)
        for output in range(len(scores)):
            block, powers = scores[output, first:last], shares[output, first:last]
            for row in range(len(across)):
                powers[row] = block[row] - across[row]
            for row in range(len(across)):
                powers[row] = exp(powers[row])
        across[:] = 0.0
        for output in range(len(scores)):
            powers = shares[output, first:last]
            for row in range(len(across)):
                across[row] += powers[row]
        for output in range(len(scores)):
            powers = shares[output, first:last]
            for row in range(len(across)):
                powers[row] /= across[row]


@inline
def _derivatives(descent: Descent, output: int, row: int) -> tuple[float, float]:
    n_classes, at = descent.n_classes, unsigned(row)
    prediction, target, weight = (
        descent.predictions[unsigned(output), at],
        descent.target[at],
        descent.weights[at],
    )
    if not n_classes:
        return weight * (prediction - target), weight
    is_class = target == output + (n_classes == 2)
    # All classes step at once, so each must step less far than it would alone (Friedman, 2001).
    damping = 1.0 if n_classes == 2 else n_classes / (n_classes - 1)
    return weight * (prediction - is_class), weight * prediction * (1 - prediction) * damping


@summing
def sum_blocks(descent: Descent, output: int, start: int, stop: int) -> None:
    """Sum the derivatives, to learn how far they can be scaled up before they are rounded."""
    for first in range(start, stop, BLOCK):
        sizes = squares = hessians = 0.0
        for row in range(first, min(first + BLOCK, stop)):
            gradient, hessian = _derivatives(descent, output, row)
            sizes += abs(gradient)
            squares += gradient * gradient
            hessians += hessian
        sums = descent.block_sums[first // BLOCK]
        sums[GRADIENT_SIZE], sums[GRADIENT_SQUARE], sums[HESSIAN] = sizes, squares, hessians


@subroutine
def round_to_pairs(
    descent: Descent, output: int, start: int, stop: int, gradient_scale: float, hessian_scale: float
) -> None:
    for row in range(start, stop):
        gradient, hessian = _derivatives(descent, output, row)
        descent.pairs[unsigned(row), MASS] = mass_of(hessian * hessian_scale)
        descent.pairs[unsigned(row), AMOUNT] = int(gradient * gradient_scale)


@subroutine
def leave_out_rows(pairs: Ints, start: int, stop: int, share_kept: float, seed: int) -> None:
    """A row left out adds nothing to any sum, but travels down the tree so that its score is updated."""
    for row in range(start, stop):
        is_kept = random_below(seed, row, _SAMPLING_STEPS) < share_kept * _SAMPLING_STEPS
        pairs[unsigned(row), MASS] *= is_kept
        pairs[unsigned(row), AMOUNT] *= is_kept
