"""What a search showed: the estimates, the leaderboard, and what the user should know."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prudent.auto.evidence.bands import Bands
from prudent.auto.evidence.caveats import Caveat
from prudent.auto.evidence.classes import class_indices
from prudent.auto.evidence.held_out import HeldOut
from prudent.auto.evidence.leaderboard import Entry, rank
from prudent.auto.evidence.verdict import RECALL
from prudent.auto.explanation.overview import Explanation, explain
from prudent.auto.search.outcome import Outcome
from prudent.auto.structure import Structure
from prudent.core.arrays import Ints
from prudent.core.deadline import Deadline
from prudent.core.findings import Finding
from prudent.learners.base import Learner
from prudent.learners.trees.outline import is_outline
from prudent.stats.diagnostics import Diagnostics, tabulate
from prudent.stats.estimates import AUC, AVERAGE_PRECISION, Assessment, assess, metrics_for
from prudent.stats.intervals import Estimate
from prudent.stats.overlap import Sketch

# Sizes depend on the table and not on the clock, so that a recipe repeats the estimates.
_REPLAYED_CELLS = 60_000  # Rows times classes times rivals.
_RANKED_CELLS = 100_000  # Rows times classes; on a longer table, as many as it has rows.
_BINNED_ROWS = 20_000


@dataclass(frozen=True)
class Evidence:
    """The `entries` are the leaderboard. A model from an earlier release has none of the later fields."""

    n_rows: int
    assessment: Assessment
    entries: tuple[Entry, ...]
    caveats: tuple[Caveat, ...] = ()
    diagnostics: Diagnostics | None = None
    bands: Bands | None = None
    sketch: Sketch | None = None
    explanation: Explanation | None = None

    def is_valid(self, n_levels: Ints, n_classes: int) -> bool:
        estimates, compared = self.assessment.estimates, {metric.name for metric in metrics_for(n_classes)}
        rankings = {AUC.name, AVERAGE_PRECISION.name} if n_classes else set()
        curves = self.explanation.dependences if self.explanation else ()
        tree = self.explanation.tree if self.explanation else None
        if self.bands:
            self.bands.check_fit(n_levels)
        return (
            self.n_rows > 0
            and estimates.keys() == self.assessment.guessing.keys()
            and estimates.keys() - rankings == compared - rankings
            and all(0 <= label < n_classes for label in self.assessment.recalls)
            and bool(self.entries)
            and all(entry.scores.keys() <= compared for entry in self.entries)
            and (self.diagnostics is None or self.diagnostics.fits(n_classes))
            and (self.sketch is None or self.sketch.fits(len(n_levels)))
            and all(curve.fits(n_classes) for curve in curves)
            and (tree is None or is_outline(tree.steps, n_classes))
        )


def weigh(model: Learner, outcome: Outcome, deadline: Deadline, seconds: float) -> Evidence:
    """The estimates are always made. The explanation gets what they leave of the `seconds`."""
    held, rng = HeldOut.of(outcome), np.random.default_rng(outcome.folds.seed)
    deadline = deadline.within(seconds)
    truth, training, width = held.truth, held.training, held.predictions.shape[1]
    # The blend is cross-fitted, but which candidates were tried, and how often, was decided on all rows.
    rivals = sorted(outcome.trials, key=lambda trial: trial.loss)[: _REPLAYED_CELLS // held.predictions.size]
    contenders = [held.predictions, *(trial.predictions for trial in rivals)]
    assessment = assess(contenders, 0, truth, rng, max(_RANKED_CELLS, len(held.rows)) / width)
    return Evidence(
        n_rows=len(training.target),
        assessment=assessment,
        entries=rank(outcome, rng),
        diagnostics=tabulate(held.predictions, truth, rng, _BINNED_ROWS),
        bands=None if truth.n_classes else Bands.learn(held, rng),
        sketch=Sketch.learn(training.values, training.target),
        explanation=explain(model, outcome, held, deadline, rng) if hasattr(model, "schema_") else None,
    )


def by_name(assessment: Assessment, model: Learner) -> dict[str, Estimate]:
    """The estimates, and then each class's recall."""
    recalls, indices = assessment.recalls, class_indices(model).items()
    return assessment.estimates | {
        RECALL + name: recalls[index] for name, index in indices if index in recalls
    }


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
            f"Rows that repeat an earlier one, unused columns and dates aside: {n_copies:,} of "
            f"{evidence.n_rows:,}. Each shared a fold with its original, so the estimate is for unseen rows."
        )
        yield Finding("copied_rows", None, message)
    if late := ", ".join(name for name, omission in omitted if omission.reason == "time"):
        yield Finding("skipped", None, f"Skipped for lack of time: {late}. A larger budget may help.")
    if evidence.explanation and (unexplained := ", ".join(evidence.explanation.skipped)):
        yield Finding("unexplained", None, f"Left out of the explanation for lack of time: {unexplained}.")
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
