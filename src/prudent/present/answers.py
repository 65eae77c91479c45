"""The report's first screen: four questions, answered in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from prudent.auto.evidence.verdict import show_score
from prudent.decisions.appraisal import Appraisal, show_cost
from prudent.present.attention import Note
from prudent.present.charts import Bar, scaled
from prudent.present.summary import Score, Summary
from prudent.tables.files.cells import counted

_MOST_NOTES = 2


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    detail: str
    tone: Literal["good", "warning", "plain"] = "plain"
    bars: list[Bar] = field(default_factory=list)
    notes: Sequence[Note] = ()


def answers(summary: Summary, notes: Sequence[Note]) -> list[Answer]:
    metric = "error" if summary.classes else "rmse"
    score = summary.estimates[metric]
    return [
        Answer("Is it better than guessing?", *_whether(summary, score, notes)),
        _how_much(metric, score, summary.beats_guessing),
        _appraised(summary.costs) if summary.costs else _without_costs(summary),
        _attention([note for note in notes if note.level != "routine"]),
    ]


def _whether(
    summary: Summary, score: Score, notes: Sequence[Note]
) -> tuple[str, str, Literal["good", "warning"]]:
    guess = "the commonest class" if summary.classes else "the average"
    test = f"It was tested on rows that it had not seen, against always naming {guess}."
    if not summary.beats_guessing:
        return "No, not clearly.", f"{test} The test could not rule out chance. Don't rely on it.", "warning"
    if any(note.level == "grave" for note in notes):
        doubt = "But the data may flatter it: see what needs attention before you rely on these figures."
        return "Yes, with a warning.", f"{test} {doubt}", "warning"
    loss = summary.estimates.get("log_loss", score)
    if score.value < score.guessing and loss.value < loss.guessing:
        return "Yes.", f"{test} {_what_is_sure(score, bool(summary.classes))}", "good"
    if score.value < score.guessing:
        limit = "It makes fewer mistakes, but its probabilities are no better than a guess."
    elif summary.classes:
        limit = "It tells likely cases from unlikely ones, but makes no fewer mistakes."
    else:
        limit = "It is better on typical rows, but not once its largest errors count."
    return "In part.", f"{test} {limit}", "warning"


def _what_is_sure(score: Score, is_of_classes: bool) -> str:
    """Classifiers are tested on their probabilities, which can be better when their mistakes are not."""
    if is_of_classes and score.high >= score.guessing:
        return "Its probabilities are better beyond chance, but it may make no fewer mistakes."
    return "It is better by more than chance explains."


def _how_much(metric: str, score: Score, is_real: bool) -> Answer:
    value, low, high, guessing = (show_score(metric, figure) for figure in vars(score).values())
    if metric == "error":
        headline, errors = f"Wrong on {value} of cases", "mistakes"
    else:
        headline, errors = f"Off by {value}, as RMSE", "error"
    detail = f"With 95% confidence, between {low} and {high}."
    if metric == "rmse":
        detail = f"In this average, large misses count more. {detail}"
    if is_real and score.high < score.guessing:
        saved = min(0.99, 1 - score.value / score.guessing)
        detail += f" That avoids {'over ' * (saved == 0.99)}{saved:.0%} of the {errors} of guessing."
    elif score.low <= score.guessing <= score.high:
        detail += " What guessing scores is within that range."
    bars = (
        Bar("The model", score.value, value, (score.low, score.high)),
        Bar("Guessing", score.guessing, guessing, is_faint=True),
    )
    return Answer("By how much, and how surely?", headline, detail, bars=scaled(bars))


def _appraised(costs: Appraisal) -> Answer:
    cost, single, ignoring = costs.cost, costs.cost_of_single_action.value, costs.cost_ignoring_costs.value
    detail = f"With 95% confidence, between {show_cost(cost.low)} and {show_cost(cost.high)}."
    if cost.value < 0:
        detail += " A negative cost is a gain."
    if is_doubtful := cost.high >= single:
        detail += " That is not clearly cheaper than treating all cases alike."
    bars = (
        Bar("Deciding by your costs", cost.value, show_cost(cost.value), (cost.low, cost.high)),
        Bar(f"Always “{costs.single_action}”", single, show_cost(single), is_faint=True),
        Bar("Ignoring the costs", ignoring, show_cost(ignoring), is_faint=True),
    )
    headline = f"{show_cost(cost.value)} a case"
    return Answer("What will it cost?", headline, detail, "warning" if is_doubtful else "plain", scaled(bars))


def _without_costs(summary: Summary) -> Answer:
    if summary.classes:
        headline, alike = _in_a_thousand(summary.estimates["error"]), "every mistake counts the same"
    else:
        headline = f"An average miss of {show_score('mae', summary.estimates['mae'].value)}"
        alike = "too high and too low count the same"
    detail = f"No costs were given, so {alike}. Learn with a table of costs to see what it saves."
    return Answer("What will it cost?", headline, detail)


def _in_a_thousand(error: Score) -> str:
    """Where hardly a mistake was seen, only the interval's upper end says anything."""
    if (expected := round(1_000 * error.value)) > 1:
        return f"About {expected:,} mistakes in 1,000 cases"
    return f"Up to {counted(max(1, math.ceil(1_000 * error.high)), 'mistake')} in 1,000 cases"


def _attention(notes: Sequence[Note]) -> Answer:
    question = "What in the data needs attention?"
    if not notes:
        detail = "No check can tell whether each column will be known when you predict. Make sure of that."
        return Answer(question, "Nothing was found.", detail)
    headline = f"{counted(len(notes), 'thing')} to check"
    rest = f"And {len(notes) - _MOST_NOTES:,} more, under Findings." if len(notes) > _MOST_NOTES else ""
    tone: Literal["warning", "plain"] = "warning" if notes[0].level == "grave" else "plain"
    return Answer(question, headline, rest, tone, notes=notes[:_MOST_NOTES])
