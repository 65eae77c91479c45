"""What there is to say about a model, as plain data. The report, the terminal and JSON all show this."""

from dataclasses import dataclass

from prudent.auto.evidence.classes import class_indices, class_names
from prudent.auto.evidence.leaderboard import Entry
from prudent.auto.evidence.verdict import METRIC_LABELS
from prudent.auto.explanation.overview import Explanation
from prudent.auto.models import AutoLearner
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.decisions.appraisal import Appraisal
from prudent.learners.base import Learner
from prudent.present.reproduce import Reproduction, reproduction
from prudent.present.version import VERSION
from prudent.stats.diagnostics import Diagnostics
from prudent.tables.columns import (
    CategoryColumn,
    Column,
    EmptyColumn,
    NumberColumn,
    SuspectColumn,
    TextColumn,
    WordsColumn,
)
from prudent.tables.times import TimeColumn


@dataclass(frozen=True)
class Score:
    """An estimate with its 95% interval, and what guessing scores."""

    value: float
    low: float
    high: float
    guessing: float


@dataclass(frozen=True)
class ColumnNote:
    name: str
    read_as: str
    has_blanks: bool


@dataclass(frozen=True)
class Summary:
    """It holds no rows. Its only cells are class names, and those that findings, rules and curves quote.

    Attributes:
        recalls: By class.
        diagnostics, explanation: None for a model from a release without them.
    """

    target: str | None
    task: str
    classes: list[str]
    n_rows: int
    n_folds: int
    verdict: str
    beats_guessing: bool
    estimates: dict[str, Score]
    recalls: dict[str, Score]
    diagnostics: Diagnostics | None
    explanation: Explanation | None
    findings: list[Finding]
    leaderboard: tuple[Entry, ...]
    columns: list[ColumnNote]
    reproduce: Reproduction
    version: str
    costs: Appraisal | None = None


def summarize(model: AutoLearner) -> Summary:
    if not isinstance(model, AutoLearner):
        raise InputError(f"A report needs a model made by learn, not a {type(model).__name__}.")
    columns, assessment = column_notes(model), model.evidence_.assessment
    return Summary(
        target=getattr(model, "call_", {}).get("target"),
        task=model._task,
        classes=class_names(model),
        n_rows=model.evidence_.n_rows,
        n_folds=getattr(model, "recipe_", {}).get("folds", len(model.members_)),
        verdict=model.verdict_,
        beats_guessing=assessment.beats_guessing,
        estimates={
            metric: Score(**vars(assessment.estimates[metric]), guessing=assessment.guessing[metric])
            for metric in METRIC_LABELS
            if metric in assessment.estimates
        },
        recalls=_recalls(model),
        diagnostics=getattr(model, "diagnostics_", None),
        explanation=model.evidence_.explanation,
        findings=model.findings_,
        leaderboard=model.evidence_.entries,
        columns=columns,
        reproduce=reproduction(model),
        version=VERSION,
        costs=model._appraisal,
    )


def _recalls(model: AutoLearner) -> dict[str, Score]:
    """Guessing names the commonest class, which has the index 0."""
    recalls = model.evidence_.assessment.recalls
    return {
        name: Score(**vars(recalls[index]), guessing=float(index == 0))
        for name, index in class_indices(model).items()
        if index in recalls
    }


def column_notes(model: Learner) -> list[ColumnNote]:
    schema = model._fitted_schema()
    with_blanks = {
        feature.column for feature, blanks in zip(schema.features, schema.has_blanks, strict=True) if blanks
    }
    return [
        ColumnNote(name, _read_as(kind), name in with_blanks)
        for name, kind in zip(schema.columns, schema.kinds, strict=True)
    ]


def _read_as(kind: Column) -> str:
    match kind:
        case NumberColumn():
            return "number"
        case CategoryColumn(levels=levels, format=None):
            return "1 category" if len(levels) == 1 else f"{len(levels):,} categories"
        case CategoryColumn():
            return "true or false"
        case WordsColumn(words=words, labels=labels):
            text = "1 word" if len(words) == 1 else f"{len(words):,} words"
            return f"{_read_as(labels)}, and {text}" if labels else f"text: {text}"
        case TimeColumn():
            return "date or time" if kind.parts else "left out: one date or time throughout"
        case EmptyColumn():
            return "empty"
        case TextColumn():
            return "left out: text that rarely repeats"
        case SuspectColumn(reason=reason):
            return "left out: a copy of the target" if reason == "leak" else "left out: an ID"
