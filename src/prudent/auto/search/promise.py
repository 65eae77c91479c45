"""Judging, from what a search has found so far, where more time would pay."""

import math

import numpy as np

from prudent.auto.search.fits import Fit, total_losses, watched_rows
from prudent.auto.search.outcome import MOST_BYTES, Outcome
from prudent.auto.search.trials import Attempt

_PROMISING_WEIGHT, _PROMISING_LOSS, _HOPELESS_LOSS = 0.08, 1.03, 1.6
_MOST_MEMBERS = 200  # Each takes about 0.04 ms to predict one row.
_SLIGHT_LOG_LOSS = 0.01
_SLIGHT_ERROR = 1e-4  # Of the target's deviation.


def ratio(outcome: Outcome, loss: float, other: float) -> float:
    """A slight loss is added to both, since a gain far below that is of no use to anyone."""
    truth = outcome.truth
    slight = _SLIGHT_LOG_LOSS if truth.n_classes else _SLIGHT_ERROR * float(truth.target.std()) + 1e-300
    return (loss + slight) / (other + slight)


def shows_promise(outcome: Outcome, name: str) -> bool:
    """Whether the candidate is close to the best, or adds what the others lack."""
    position = [trial.name for trial in outcome.trials].index(name)
    best = min(trial.loss for trial in outcome.trials)
    return ratio(outcome, outcome.trials[position].loss, best) <= _PROMISING_LOSS or _is_heavy(
        outcome, position
    )


def is_hopeless(outcome: Outcome, first_fits: list[Fit]) -> bool:
    """Whether the first folds lose far more than the best candidate so far did on the same rows."""
    folds, best = outcome.folds, min(outcome.trials, key=lambda trial: trial.loss)
    rows = np.concatenate([watched_rows(folds, 0, fold) for fold in range(len(first_fits))])
    own = sum(fit.losses.min() for fit in first_fits)
    to_beat = total_losses(best.predictions[folds.scored_rows.searchsorted(rows)], folds, rows)[0]
    means = [total / folds.training.row_weights()[rows].sum() for total in (own, to_beat)]
    return ratio(outcome, *(means if outcome.truth.n_classes else map(math.sqrt, means))) > _HOPELESS_LOSS


def worth_repeating(outcome: Outcome, repeat: int) -> list[Attempt]:
    """The heaviest members of the blend first, while the model stays small and quick."""
    n_bytes, n_members = sum(trial.n_bytes for trial in outcome.blended), len(outcome.members)
    attempts = []
    for position in np.argsort(-outcome.weights, kind="stable").tolist():
        run = outcome.trials[position].runs[0]
        has_room = n_bytes + run.n_bytes <= MOST_BYTES / 2 and n_members + len(run.members) <= _MOST_MEMBERS
        if has_room and _is_heavy(outcome, position):
            n_bytes, n_members = n_bytes + run.n_bytes, n_members + len(run.members)
            attempts.append(run.attempt._replace(repeat=repeat))
    return attempts


def _is_heavy(outcome: Outcome, position: int) -> bool:
    return bool(outcome.weights[position] >= _PROMISING_WEIGHT * outcome.weights.sum())
