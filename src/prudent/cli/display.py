"""Progress on standard error, and results on standard output."""

import dataclasses
import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table

from prudent.auto.evidence.evaluation import Evaluation
from prudent.auto.evidence.verdict import RECALL, label_of, show_score
from prudent.auto.explanation.overview import Explanation
from prudent.auto.progress import Progress, Step
from prudent.cli.text import printable, say, sentence
from prudent.core.findings import Finding
from prudent.present.summary import Score, Summary
from prudent.stats.intervals import Estimate

Figure = TypeVar("Figure", Estimate, Score)

_MOST_LINES = 8


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A moving bar on a terminal, and elsewhere a line for each candidate."""
    console = Console(stderr=True)
    columns = bars.SpinnerColumn(), "{task.description}", bars.BarColumn(), bars.TimeElapsedColumn()
    say_once = functools.cache(say)
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_interactive) as bar:
        task = bar.add_task("", total=None)

        def show(step: Step) -> None:
            if step.stage == "compiling":
                say(step.message)
                bar.update(task, description="Compiling")
                return
            if step.stage == "searching" and not console.is_interactive:
                say_once(f"Trying: {step.message}")
            bar.update(task, description=step.message, completed=step.done, total=step.total)

        yield show


def print_summary(summary: Summary) -> None:
    console = _console()
    console.print(printable(f"Predicting {summary.target}: {summary.task}, from {summary.n_rows:,} rows"))
    console.print("", _leaderboard(summary), "", _estimates(summary), "", sep="\n")
    if summary.explanation and summary.beats_guessing:
        _print_explanation(console, summary.explanation, "log_loss" if summary.classes else "rmse")
    _print_conclusions(console, summary.findings, summary.verdict)


def print_evaluation(result: Evaluation) -> None:
    console, table = _console(), _table(f"On {result.n_rows:,} rows", "Score", "95% interval", "", "Expected")
    for metric, score in _worst_recalls_last(result.estimates).items():
        expected = show_score(metric, result.expected[metric].value) if metric in result.expected else ""
        kind = "exact" if metric in result.exact else "approximate"
        table.add_row(printable(label_of(metric)), *_figures(metric, score), kind, expected)
    console.print(table, "", sep="\n")
    if result.calibration_error is not None:
        console.print(
            f"Probabilities differ from frequencies by {100 * result.calibration_error:.1f} points."
        )
    _print_conclusions(console, (*result.findings, *result.drift), result.verdict)


def print_json(result: Any, **more: Any) -> None:
    """A dataclass. JSON has no infinity, so an unbounded figure is null."""
    plain = json.loads(json.dumps(dataclasses.asdict(result) | more), parse_constant=lambda _: None)
    print(json.dumps(plain, indent=2), flush=True)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def _print_conclusions(console: Console, findings: Iterable[Finding], verdict: str) -> None:
    for finding in findings:
        console.print(f"- {printable(sentence(finding))}", soft_wrap=True)
    console.print(f"\n{printable(verdict)}", style="bold", soft_wrap=True)


def _leaderboard(summary: Summary) -> Table:
    metrics = [metric for metric in summary.estimates if metric in summary.leaderboard[0].scores]
    subject = f"Leaderboard, by {'log loss' if summary.classes else 'RMSE'}"
    table = _table(subject, *map(label_of, metrics), "Weight", "Seconds")
    table.caption, table.caption_justify = "= not clearly worse than the first", "left"
    for entry in filter(lambda entry: entry.scores, summary.leaderboard):  # A finding names those skipped.
        note = " (chosen)" if entry.status == "chosen" else ""
        table.add_row(
            f"{'=' if entry.is_worse is False else ' '} {entry.model}{note}",
            *(show_score(metric, entry.scores[metric]) for metric in metrics),
            f"{entry.weight:.2f}" if entry.weight else "",
            "" if entry.seconds is None else f"{entry.seconds:.1f}",
            style={"chosen": "bold", "blended": None, "scored": None}.get(entry.status, "dim"),
        )
    return table


def _estimates(summary: Summary) -> Table:
    table = _table("On new rows", "Estimate", "95% interval", "Guessing")
    scores = summary.estimates | {RECALL + name: score for name, score in summary.recalls.items()}
    for metric, score in _worst_recalls_last(scores).items():
        table.add_row(
            printable(label_of(metric)), *_figures(metric, score), show_score(metric, score.guessing)
        )
    return table


def _print_explanation(console: Console, explanation: Explanation, metric: str) -> None:
    if explanation.importances:
        table = _table("If a column is shuffled", f"{label_of(metric)} rises by", "95% interval")
        for one in explanation.importances[:_MOST_LINES]:
            table.add_row(printable(one.column or "(all others)"), *_figures(metric, one.rise))
        console.print(table, "", sep="\n")
    if tree := explanation.tree:
        lines = ("A small tree:", *(f"  {rule}" for rule in tree.rules), tree.describe_cost(), "")
        console.print(*map(printable, lines), sep="\n", soft_wrap=True)
    if explanation.diagnosis:
        console.print(f"{explanation.diagnosis}\n", soft_wrap=True)


def _worst_recalls_last(scores: Mapping[str, Figure]) -> dict[str, Figure]:
    """Of many classes, only those that are missed most often."""
    values = {name: score.value for name, score in scores.items() if name.startswith(RECALL)}
    worst = sorted(values, key=values.__getitem__, reverse=True)[-_MOST_LINES:]
    return {name: scores[name] for name in [name for name in scores if name not in values] + worst}


def _figures(metric: str, score: Estimate | Score) -> tuple[str, str]:
    value, low, high = (show_score(metric, figure) for figure in (score.value, score.low, score.high))
    return value, f"{low} to {high}"


def _table(subject: str, *figures: str) -> Table:
    columns = (Column(figure, justify="right", overflow="fold") for figure in figures)
    return Table(subject, *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
