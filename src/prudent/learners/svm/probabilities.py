"""From the decision values of pairs of classes to a score and a probability for each class.

There is a machine for each pair, in the order of `itertools.combinations`. A positive value is for the first.
"""

import numpy as np

from prudent.core.arrays import Floats, Ints, read_only
from prudent.core.kernels import inline, kernel, unsigned
from prudent.core.numerics import exp
from prudent.learners.base import TIE_NUDGE

_LEAD, _SHARE_KEPT = 1e-9, 1e-3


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
