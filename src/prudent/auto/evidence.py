"""What a search showed: the estimates, the leaderboard, and what the user should know."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from prudent.auto.portfolio import Candidate
from prudent.auto.search import Outcome
from prudent.core.findings import Finding
from prudent.stats.estimates import Assessment, Truth, assess, metrics_for
from prudent.stats.intervals import Estimate


@dataclass(frozen=True)
class Entry:
    """A line of the leaderboard. Its status is chosen, scored, baseline or skipped."""

    model: str
    status: str
    scores: dict[str, float]
    seconds: float | None = None


@dataclass(frozen=True)
class Evidence:
    """The `entries` are the scored candidates and guessing, best first, and then the skipped."""

    n_rows: int
    assessment: Assessment
    entries: tuple[Entry, ...]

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


def weigh(
    candidates: Sequence[Candidate], outcome: Outcome, truth: Truth, rng: np.random.Generator
) -> Evidence:
    assessment = assess([trial.predictions for trial in outcome.trials], outcome.best, truth, rng)
    metrics = metrics_for(truth.n_classes)
    scored = [
        Entry(
            trial.name,
            "chosen" if position == outcome.best else "scored",
            {metric.name: metric.score(trial.predictions, truth) for metric in metrics},
            trial.seconds,
        )
        for position, trial in enumerate(outcome.trials)
    ]
    scored.append(Entry("Guessing", "baseline", assessment.guessing))
    scored.sort(key=lambda entry: entry.scores[metrics[0].name])
    finished = {trial.name for trial in outcome.trials}
    skipped = [
        Entry(candidate.name, "skipped", {}) for candidate in candidates if candidate.name not in finished
    ]
    return Evidence(len(truth.target), assessment, (*scored, *skipped))


def findings_about(evidence: Evidence, outcome: Outcome, truth: Truth) -> Iterator[Finding]:
    if n_copies := evidence.n_rows - int(truth.groups.max()) - 1:
        message = (
            f"Rows that repeat an earlier one in the columns used: {n_copies:,} of {evidence.n_rows:,}. "
            "Each shared a fold with its original, so the estimate is for rows not seen before."
        )
        yield Finding("copied_rows", None, message)
    skipped = [entry.model for entry in evidence.entries if entry.status == "skipped"]
    if late := ", ".join(name for name in skipped if name not in outcome.refusals):
        yield Finding("skipped", None, f"Skipped for lack of time: {late}. A larger budget may help.")
    for name, reason in outcome.refusals.items():
        yield Finding("unsuited", None, f"Skipped {name}, which can't learn this table. {reason}")
    if any(member.holds_rows for member in outcome.members):
        message = (
            "The model holds training rows, so its file is readable by its owner alone. "
            "For one that holds none, pass store_rows=False (--no-store-rows)."
        )
        yield Finding("holds_rows", None, message)
    if not evidence.assessment.beats_guessing:
        message = "No candidate clearly beat guessing. More rows, or other columns, may help."
        yield Finding("nothing_learned", None, message)
