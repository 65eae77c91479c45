"""Each candidate's scores, and whether it is really behind the best."""

from dataclasses import dataclass, replace

import numpy as np

from prudent.auto.search.outcome import Outcome
from prudent.core.arrays import Floats
from prudent.stats.estimates import AUC, difference, metrics_for, rankings_by_guessing

_RANKED_ROWS = 10_000
_FALSE_CLAIMS = 0.05  # Shared among the lines, since the best is the best of them all.


@dataclass(frozen=True)
class Entry:
    """A line of the leaderboard. Its status is chosen, blended, scored, baseline, dropped or skipped.

    Attributes:
        gap: How far its log loss, or RMSE, is behind the first line's.
        is_worse: Whether that is more than chance explains, by a paired test.
    """

    model: str
    status: str
    scores: dict[str, float]
    seconds: float | None = None
    weight: float | None = None
    gap: float | None = None
    is_worse: bool | None = None


def rank(outcome: Outcome, rng: np.random.Generator) -> tuple[Entry, ...]:
    """The blend, the scored candidates and guessing, best first, and then the rest."""
    truth, trials = outcome.truth, outcome.trials
    first, second, *rankings = metrics_for(truth.n_classes)
    rows, sample = truth.thinned(_RANKED_ROWS, rng)

    def scores(predictions: Floats) -> dict[str, float]:
        found = {metric.name: metric.score(predictions, truth) for metric in (first, second)}
        if rankings and rankings_by_guessing(sample):
            found[AUC.name] = AUC.score(predictions[rows], sample)
        return found

    guessed = first.guesses(truth)
    by_guessing = scores(guessed) | {second.name: second.score(second.guesses(truth), truth)}
    lines = [(Entry("Blend", "chosen", scores(outcome.predictions)), outcome.predictions)]
    for trial, weight in zip(trials, outcome.weights.tolist(), strict=True):
        status = "blended" if weight else "scored"
        lines.append(
            (Entry(trial.name, status, scores(trial.predictions), trial.seconds, weight), trial.predictions)
        )
    lines.append((Entry("Guessing", "baseline", by_guessing), guessed))
    lines.sort(key=lambda line: line[0].scores[first.name])

    best, scored = first.row_losses(lines[0][1], truth), []
    for entry, predictions in lines:
        gap = difference(
            first, first.row_losses(predictions, truth), best, truth, _FALSE_CLAIMS / len(trials)
        )
        scored.append(replace(entry, gap=gap.value, is_worse=gap.low > 0))
    unscored = [
        Entry(name, "dropped" if omission.reason == "unpromising" else "skipped", {})
        for name, omission in sorted(outcome.omitted.items())
    ]
    return (*scored, *unscored)
