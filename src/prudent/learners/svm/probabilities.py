"""From the decision values of pairs of classes to a score and a probability for each class.

There is a machine for each pair, in the order of `itertools.combinations`. A positive value is for the first.
"""

import numpy as np
from scipy.special import expit

from prudent.core.arrays import Array, Floats, Ints, read_only
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.numerics import exp
from prudent.learners.base import TIE_NUDGE

_N_FOLDS = 5
_ENOUGH_HELD_OUT = 1_000  # Rows of each class.
_LEAST_SLOPE = 1e-3
_LEAD, _SHARE_KEPT = 1e-9, 1e-3


def held_out_folds(signs: Floats, order: Ints) -> list[Ints]:
    """Stratified folds, dealt in this order. Two numbers are soon learned, so a large table needs fewer."""
    sides = [order[signs[order] == sign] for sign in (1, -1)]
    n_needed = min(_N_FOLDS, -(-_N_FOLDS * _ENOUGH_HELD_OUT // min(map(len, sides))))
    dealt = np.concatenate([side[: len(side) if len(side) > 1 else 0] for side in sides])  # Never a last row.
    return [dealt[fold::_N_FOLDS] for fold in range(min(n_needed, len(dealt)))]


def fit_sigmoid(values: Floats, is_first: Array, weights: Floats) -> tuple[float, float]:
    """Platt's slope and offset, from decision values to log odds. The slope is kept positive.

    Labels are softened by one imagined row of each class, so that values that part them give a finite slope.
    """
    n_first, n_second = np.count_nonzero(is_first), np.count_nonzero(is_first == 0)
    target = np.where(is_first, (n_first + 1) / (n_first + 2), 1 / (n_second + 2))
    shares = weights / weights.sum()

    def loss(slope: float, offset: float) -> float:
        odds = slope * values + offset
        return float((shares * (np.logaddexp(0, odds) - target * odds)).sum())

    base_rate = (shares * target).sum()
    flat = _LEAST_SLOPE, float(np.log(base_rate / (1 - base_rate)))
    best, least = np.array(flat), loss(*flat)
    powers = np.array([values**2, values, np.ones(len(values))]) * shares
    for _ in range(100):  # Newton's method, halving any step that overshoots.
        chances = expit(best[0] * values + best[1])
        gradient = (powers[1:] * (chances - target)).sum(axis=1)
        a, b, c = (powers * (chances * (1 - chances))).sum(axis=1)
        step = np.linalg.solve([[a + 1e-10 * (a + c), b], [b, c + 1e-10 * (a + c)]], gradient)
        while step @ gradient > 1e-10 and (found := loss(*(best - step))) > least:
            step /= 2
        if step @ gradient <= 1e-10:
            break
        best, least = best - step, found
    return (float(best[0]), float(best[1])) if best[0] > _LEAST_SLOPE else flat


def verdicts(decisions: Floats, classes: Ints, n_classes: int, sigmoids: Floats) -> Floats:
    """For each row, every class's score and then its probability, which is 0 if there are no sigmoids.

    Only the `classes` that training had are paired. The others score -1. `decisions` is overwritten.
    """
    found = np.zeros((len(decisions), 2 * n_classes))
    _judge(decisions, read_only(classes), read_only(sigmoids), np.empty((2, len(classes))), found)
    return found


@kernel
def _judge(decisions: Floats, classes: Ints, sigmoids: Floats, spare: Floats, found: Floats) -> None:
    n_classes = found.shape[1] // 2
    for row in range(len(decisions)):
        scores, chances = found[row, :n_classes], found[row, n_classes:]
        for index in range(n_classes):
            scores[index] = -1.0
        _tally(decisions[row], classes, spare[0], spare[1], scores)
        scores[_winner(scores)] += TIE_NUDGE
        if len(sigmoids):
            _couple(decisions[row], sigmoids, classes, spare[0], chances)


@inline
def _tally(decisions: Floats, classes: Ints, votes: Floats, leads: Floats, scores: Floats) -> None:
    """Two classes score their decision value. More score the pairs won, and under a third for their lead."""
    for first in range(len(classes)):
        votes[first] = leads[first] = 0.0
    machine = 0
    for first in range(len(classes)):
        won, lead = votes[first], leads[first]
        for rival in range(first + 1, len(classes)):
            value = decisions[unsigned(machine)]
            won += value >= 0
            lead += value
            votes[unsigned(rival)] += value < 0
            leads[unsigned(rival)] -= value
            machine += 1
        scores[classes[first]] = lead if len(classes) == 2 else won + lead / (3 * (abs(lead) + 1))


@inline
def _couple(decisions: Floats, sigmoids: Floats, classes: Ints, against: Floats, chances: Floats) -> None:
    """The odds against a class are the sum of each rival's odds over it (Price and others, 1994)."""
    for machine in range(len(decisions)):  # A loop of its own, to be vectorised.
        at = unsigned(machine)
        decisions[at] = exp(min(max(sigmoids[0, at] * decisions[at] + sigmoids[1, at], -200.0), 200.0))
    for first in range(len(classes)):
        against[first] = 0.0
    machine, total = 0, 0.0
    for first in range(len(classes)):
        odds = against[first]
        for rival in range(first + 1, len(classes)):
            odds += 1 / decisions[unsigned(machine)]
            against[unsigned(rival)] += decisions[unsigned(machine)]
            machine += 1
        chances[classes[first]] = 1 / (1 + odds)
        total += chances[classes[first]]
    for index in range(len(chances)):
        chances[index] /= total


@inline
def _winner(scores: Floats) -> int:
    winner = 0
    for index in range(len(scores)):
        if scores[index] > scores[winner]:
            winner = index
    return winner


def winning_probabilities(verdicts: Floats) -> Floats:
    """The probabilities, with that of the best score raised just above the others where it was not."""
    chances = np.empty((len(verdicts), verdicts.shape[1] // 2))
    _keep_winner(verdicts, chances)
    return chances


@kernel
def _keep_winner(verdicts: Floats, chances: Floats) -> None:
    n_classes = chances.shape[1]
    for row in range(len(verdicts)):
        winner, given = _winner(verdicts[row, :n_classes]), verdicts[row, n_classes:]
        total = rival = 0.0
        for index in range(n_classes):
            if index != winner:
                total, rival = total + given[index], max(rival, given[index])
        # A trace of its own probability stays, so that raised rows keep their order.
        raised = max(given[winner], rival + _LEAD + _SHARE_KEPT * given[winner])
        for index in range(n_classes):
            chances[row, index] = (raised if index == winner else given[index]) / (total + raised)
