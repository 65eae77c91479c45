"""All that the report on a model shows, as plain data."""

from dataclasses import dataclass

from prudent.auto.evidence.verdict import label_of, show_score
from prudent.auto.models import AutoLearner
from prudent.auto.search.candidates import FAMILIES
from prudent.decisions.grounds import grounds_of
from prudent.learners.base import Learner
from prudent.present.answers import Answer, answers
from prudent.present.attention import Note, notes_of
from prudent.present.drivers import Drivers, drivers_of
from prudent.present.mistakes import Mistakes, mistakes_of
from prudent.present.slider import Slider, slider_of
from prudent.present.summary import Summary, summarize
from prudent.stats.costs import Costs

WORDING = {"label_of": label_of, "show": show_score}
_BARE_NAMES = {"0", "1", "-1", "2", "true", "false", "yes", "no", "y", "n"}


@dataclass(frozen=True)
class Bias:
    """What the candidates of one learner can represent, and which of that they favour."""

    candidates: list[str]
    restriction: str
    preference: str


@dataclass(frozen=True)
class ModelPage:
    summary: Summary
    answers: list[Answer]
    notes: list[Note]
    biases: list[Bias]
    mistakes: Mistakes
    costs: Costs
    slider: Slider | None
    drivers: Drivers | None


def model_page(model: AutoLearner) -> ModelPage:
    summary = summarize(model)
    notes = notes_of(summary.findings, used={feature.column for feature in model.schema_.features})
    costs, labels = grounds_of(model).costs, _labels(summary)
    recalls = {label: summary.recalls[name] for name, label in labels.items() if name in summary.recalls}
    classes, found, slider = list(labels.values()), summary.diagnostics, None
    sought = found.sought if found else None
    if found and found.thresholds and sought is not None:
        slider = slider_of(found.thresholds, labels, sought, costs)
    return ModelPage(
        summary=summary,
        answers=answers(summary, notes),
        notes=notes,
        biases=_biases(model),
        mistakes=mistakes_of(found, classes, recalls),
        costs=costs,
        slider=slider,
        drivers=drivers_of(summary.explanation, classes, sought) if summary.explanation else None,
    )


def _labels(summary: Summary) -> dict[str, str]:
    """How to call each class. "1" or "yes" says nothing without the target's name."""
    is_bare = summary.target is not None and {name.casefold() for name in summary.classes} <= _BARE_NAMES
    return {name: f"{summary.target} = {name}" if is_bare else name for name in summary.classes}


def _biases(model: AutoLearner) -> list[Bias]:
    """In the leaderboard's order."""
    learners, candidates = _learners_by_candidate(model), dict[type[Learner], list[str]]()
    for entry in model.evidence_.entries:
        if entry.scores and entry.model in learners:
            candidates.setdefault(learners[entry.model], []).append(entry.model)
    return [Bias(names, one.restriction_bias, one.preference_bias) for one, names in candidates.items()]


def _learners_by_candidate(model: AutoLearner) -> dict[str, type[Learner]]:
    """A model without a recipe knows only the learner of the candidate that it chose."""
    if not hasattr(model, "recipe_"):
        chosen = [entry.model for entry in model.evidence_.entries if entry.status == "chosen"]
        member = model.members_[0]
        return (
            dict.fromkeys(chosen, type(member))
            if model.blend_ is None and isinstance(member, Learner)
            else {}
        )
    known = {learner.__name__: learner for family in FAMILIES.values() for learner in family}
    return {run["name"]: known[run["learner"]] for run in model.recipe_["runs"] if run["learner"] in known}
