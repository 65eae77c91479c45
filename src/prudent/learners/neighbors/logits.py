"""Weighted logistic regression around each query, by Newton's method with conjugate gradients.

It is `LogisticRegression(C=1)` on the classes that are among the neighbours. The Hessian is never
formed, so the work grows only in step with the columns and the classes.
"""

import math
import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Floats, Ints, aligned
from prudent.core.kernels import kernel, subroutine
from prudent.core.numerics import dot, exp
from prudent.learners.neighbors.patches import add_multiple, combine, cut_patch, project, shares_of

MOST_STEPS = 200
_TOLERANCE = 1e-9  # On the fall in the loss that the last step promised.
_SOLVED = 1e-3  # The share of the squared gradient that a Newton step may leave.
_DAMPING = 1e-8  # The loss is flat, or nearly, along some intercepts: an undamped step there is unbounded.
_MOST_HALVINGS = 40


class _Room(NamedTuple):
    """Working space, of which a query uses as much as its columns and classes need."""

    patch: Floats
    offsets: Floats
    by_class: Floats
    by_coefficient: Floats
    by_row: Floats


def chances_at(
    points: Floats,
    standardisers: Floats,
    target: Ints,
    n_classes: int,
    queries: Floats,
    places: Ints,
    weights: Floats,
) -> Floats:
    """For each query, the probability of each class."""
    k, width = places.shape[1], len(standardisers) + 1
    most = min(k, n_classes)
    chances, slots = np.zeros((len(queries), n_classes)), np.empty(n_classes, np.int64)
    neighbors = points, standardisers, target.take(places), queries, places, weights
    shapes = (width, k), (width,), (3, most, k), (5, most * width), (2, k)
    if _fit_logits(
        *neighbors, MOST_STEPS, slots, _Room(*(aligned(shape, np.float64) for shape in shapes)), chances
    ):
        message = "A local logistic regression did not converge: its probabilities are approximate."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return chances


@subroutine
def _scores(patch: Floats, coefficients: Floats, scores: Floats) -> None:
    """Coefficients are flat: those of one class after another, each ending with its intercept."""
    for label in range(len(scores)):
        combine(patch, coefficients[label * len(patch) :], scores[label])


@subroutine
def _pull(patch: Floats, by_class: Floats, coefficients: Floats, penalty: float, pulls: Floats) -> None:
    """The chain rule, from each row's scores back to the coefficients, with the penalty's part."""
    for label in range(len(by_class)):
        first, intercept = label * len(patch), (label + 1) * len(patch) - 1
        project(patch, by_class[label], pulls[first:])
        add_multiple(pulls[first:intercept], penalty, coefficients[first:])


@subroutine
def _loss(
    patch: Floats, truth: Floats, coefficients: Floats, penalty: float, chances: Floats, by_row: Floats
) -> float:
    """The penalised log loss. It leaves each row's probabilities in `chances`."""
    _scores(patch, coefficients, chances)
    highest, totals, loss = by_row[0], by_row[1], 0.0
    highest[:], totals[:] = -np.inf, 0
    for label in range(len(chances)):
        slopes = coefficients[label * len(patch) : (label + 1) * len(patch) - 1]
        loss += penalty / 2 * dot(slopes, slopes) - dot(truth[label], chances[label])
        for rank in range(len(totals)):
            highest[rank] = max(highest[rank], chances[label, rank])
    for label in range(len(chances)):
        for rank in range(len(totals)):
            chances[label, rank] = exp(chances[label, rank] - highest[rank])
            totals[rank] += chances[label, rank]
    for rank in range(len(totals)):
        highest[rank] += math.log(totals[rank])
    for label in range(len(chances)):
        loss += dot(truth[label], highest)
        for rank in range(len(totals)):
            chances[label, rank] /= totals[rank]
    return loss


@subroutine
def _newton_step(
    patch: Floats, weights: Floats, chances: Floats, penalty: float, left: Floats, step: Floats, room: _Room
) -> float:
    """Solve Hessian · step = left, roughly, and return step · left. Spoils `left`."""
    changes, means = room.by_class[2, : len(chances)], room.by_row[0]
    direction, bent = room.by_coefficient[3, : len(step)], room.by_coefficient[4, : len(step)]
    step[:], direction[:] = 0, 0
    first = before = squares = dot(left, left)
    promise = 0.0
    for _ in range(2 * len(step)):
        for cell in range(len(step)):
            direction[cell] = left[cell] + squares / before * direction[cell]
        _scores(patch, direction, changes)
        means[:] = 0
        for label in range(len(chances)):
            for rank in range(len(weights)):
                means[rank] += chances[label, rank] * changes[label, rank]
        for label in range(len(chances)):
            change, chance = changes[label], chances[label]
            for rank in range(len(weights)):
                change[rank] = weights[rank] * chance[rank] * (change[rank] - means[rank])
        _pull(patch, changes, direction, penalty, bent)
        add_multiple(bent, _DAMPING, direction)
        length = squares / dot(direction, bent)
        if not 0 < length < np.inf:
            break
        add_multiple(step, length, direction)
        add_multiple(left, -length, bent)
        promise, before, squares = promise + length * squares, squares, dot(left, left)
        if squares <= _SOLVED * first:
            break
    return promise


@subroutine
def _minimise(
    patch: Floats, weights: Floats, truth: Floats, most_steps: int, coefficients: Floats, room: _Room
) -> bool:
    """Whether it converged. `truth` has each row's weight under its own class, and 0 under the others."""
    chances, errors = room.by_class[1, : len(truth)], room.by_class[2, : len(truth)]
    gradient, step = room.by_coefficient[1, : len(coefficients)], room.by_coefficient[2, : len(coefficients)]
    # Two classes share one slope between them, half each, and it is the whole slope that is penalised.
    penalty = 2.0 if len(truth) == 2 else 1.0
    loss = _loss(patch, truth, coefficients, penalty, chances, room.by_row)
    for _ in range(most_steps):
        for label in range(len(truth)):
            for rank in range(len(weights)):
                errors[label, rank] = weights[rank] * chances[label, rank] - truth[label, rank]
        _pull(patch, errors, coefficients, penalty, gradient)
        promise = _newton_step(patch, weights, chances, penalty, gradient, step, room)
        add_multiple(coefficients, -1.0, step)
        if promise < _TOLERANCE:
            return True
        before, length = loss, 1.0
        for _ in range(_MOST_HALVINGS):
            loss = _loss(patch, truth, coefficients, penalty, chances, room.by_row)
            if loss <= before + _TOLERANCE:
                break
            length /= 2
            add_multiple(coefficients, length, step)
    return False


@kernel
def _fit_logits(
    points: Floats,
    standardisers: Floats,
    classes: Ints,
    queries: Floats,
    places: Ints,
    weights: Floats,
    most_steps: int,
    slots: Ints,
    room: _Room,
    chances: Floats,
) -> int:
    """Returns how many fits did not converge."""
    patch, offsets, shares, n_failed = room.patch, room.offsets, room.by_row[0], 0
    for query in range(len(queries)):
        own, answer = weights[query], chances[query]
        n_present = _tabulate(classes[query], own, slots, room.by_class[0], answer)
        if n_present == 1:
            continue
        shares_of(own, shares)
        width = 1 + cut_patch(points, standardisers, queries[query], places[query], shares, patch, offsets)
        patch[width - 1], offsets[width - 1] = 1, 1
        coefficients = room.by_coefficient[0, : n_present * width]
        coefficients[:] = 0
        for label in range(len(slots)):
            if slots[label] >= 0:  # Start from the plain vote.
                coefficients[(slots[label] + 1) * width - 1] = math.log(answer[label])
        truth = room.by_class[0, :n_present]
        n_failed += not _minimise(patch[:width], own, truth, most_steps, coefficients, room)
        _softmax_at(offsets[:width], coefficients, slots, answer)
    return n_failed


@subroutine
def _tabulate(classes: Ints, weights: Floats, slots: Ints, truth: Floats, votes: Floats) -> int:
    """Give each class that is present a slot in `truth`, and its share of the votes. Returns how many."""
    slots[:], n_present = -1, 0
    for rank in range(len(classes)):
        label = classes[rank]
        if weights[rank] > 0:
            if slots[label] < 0:
                slots[label], truth[n_present] = n_present, 0
                n_present += 1
            truth[slots[label], rank] = weights[rank]
            votes[label] += weights[rank]
    shares_of(votes, votes)
    return n_present


@subroutine
def _softmax_at(offsets: Floats, coefficients: Floats, slots: Ints, chances: Floats) -> None:
    highest = -np.inf
    for label in range(len(slots)):
        if slots[label] >= 0:
            chances[label] = dot(offsets, coefficients[slots[label] * len(offsets) :])
            highest = max(highest, chances[label])
    for label in range(len(slots)):
        if slots[label] >= 0:
            chances[label] = math.exp(chances[label] - highest)
    shares_of(chances, chances)
