"""What a search showed: the estimates, the leaderboard, and what the user should know."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prudent.auto.caveats import Caveat
from prudent.auto.outcome import Outcome
from prudent.auto.structure import Structure
from prudent.core.arrays import Floats
from prudent.core.findings import Finding
from prudent.stats.estimates import Assessment, assess, metrics_for
from prudent.stats.intervals import Estimate


@dataclass(frozen=True)
class Entry:
    """A line of the leaderboard. Its status is chosen, blended, scored, baseline, dropped or skipped."""

    model: str
    status: str
    scores: dict[str, float]
    seconds: float | None = None
    weight: float | None = None


@dataclass(frozen=True)
class Evidence:
    """The `entries` are the blend, the scored candidates and guessing, best first, and then the rest."""

    n_rows: int
    assessment: Assessment
    entries: tuple[Entry, ...]
    caveats: tuple[Caveat, ...] = ()

    def is_valid(self, n_classes: int) -> bool:
        names = {metric.name for metric in metrics_for(n_classes)}
        return (
            isinstance(self.n_rows, int)
            and self.n_rows > 0
            and isinstance(self.assessment, Assessment)
            and set(self.assessment.estimates) == set(self.assessment.guessing) == names
            and all(isinstance(estimate, Estimate) for estimate in self.assessment.estimates.values())
            and all(
                isinstance(entry, Entry) and set(entry.scores) in (names, set()) for entry in self.entries
            )
        )


def weigh(outcome: Outcome, rng: np.random.Generator) -> Evidence:
    truth, metrics = outcome.truth, metrics_for(outcome.truth.n_classes)
    assessment = assess([outcome.predictions], 0, truth, rng)

    def scores(predictions: Floats) -> dict[str, float]:
        return {metric.name: metric.score(predictions, truth) for metric in metrics}

    scored = [
        Entry("Blend", "chosen", scores(outcome.predictions)),
        *(
            Entry(
                trial.name,
                "blended" if weight else "scored",
                scores(trial.predictions),
                trial.seconds,
                weight,
            )
            for trial, weight in zip(outcome.trials, outcome.weights.tolist(), strict=True)
        ),
        Entry("Guessing", "baseline", assessment.guessing),
    ]
    scored.sort(key=lambda entry: entry.scores[metrics[0].name])
    unscored = [
        Entry(name, "dropped" if omission.reason == "unpromising" else "skipped", {})
        for name, omission in sorted(outcome.omitted.items())
    ]
    return Evidence(len(outcome.folds.groups), assessment, (*scored, *unscored))


def findings_about(evidence: Evidence, outcome: Outcome, structure: Structure) -> Iterator[Finding]:
    n_bonds, omitted = int(outcome.folds.groups.max()) + 1, sorted(outcome.omitted.items())
    if structure.times is not None:
        message = (
            f"The latest {len(outcome.truth.target):,} rows were each predicted from earlier ones, so the "
            "estimate is for the near future. The model has learned through the latest rows."
        )
        yield Finding("forward_in_time", None, message)
    elif structure.groups is not None:
        message = f"Each of {n_bonds:,} groups was held out whole, so the estimate is for new groups."
        yield Finding("grouped", None, message)
    elif n_copies := evidence.n_rows - n_bonds:
        message = (
            f"Rows that repeat an earlier one in the columns used: {n_copies:,} of {evidence.n_rows:,}. "
            "Each shared a fold with its original, so the estimate is for rows not seen before."
        )
        yield Finding("copied_rows", None, message)
    if late := ", ".join(name for name, omission in omitted if omission.reason == "time"):
        yield Finding("skipped", None, f"Skipped for lack of time: {late}. A larger budget may help.")
    for name, (reason, message) in omitted:
        if reason == "unsuited":
            yield Finding("unsuited", None, f"Skipped {name}, which can't learn this table. {message}")
    if any(member.holds_rows for member in outcome.members):
        message = (
            "The model holds training rows, so its file is readable by its owner alone. "
            "For one that holds none, pass store_rows=False (--no-store-rows)."
        )
        yield Finding("holds_rows", None, message)
    if not evidence.assessment.beats_guessing:
        message = "No candidate clearly beat guessing. More rows, or other columns, may help."
        yield Finding("nothing_learned", None, message)
