"""Progress on standard error, and results on standard output."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table

from prudent.auto.progress import Progress, Step
from prudent.auto.verdict import show_score
from prudent.cli.text import printable, say, sentence
from prudent.present.summary import METRIC_LABELS, Summary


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
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(printable(f"Predicting {summary.target}: {summary.task}, from {summary.n_rows:,} rows"))
    console.print("", _leaderboard(summary), "", _estimates(summary), "", sep="\n")
    for finding in summary.findings:
        console.print(f"- {printable(sentence(finding))}", soft_wrap=True)
    console.print(f"\n{summary.verdict}", style="bold", soft_wrap=True)


def _leaderboard(summary: Summary) -> Table:
    subject = f"Leaderboard, by {'log loss' if summary.classes else 'RMSE'}"
    table = _table(subject, *(METRIC_LABELS[metric] for metric in summary.estimates), "Seconds")
    for entry in summary.leaderboard:
        table.add_row(
            f"{entry.model} ({entry.status})" if entry.status in ("chosen", "skipped") else entry.model,
            *(
                show_score(metric, entry.scores[metric]) if entry.scores else ""
                for metric in summary.estimates
            ),
            "" if entry.seconds is None else f"{entry.seconds:.1f}",
            style={"chosen": "bold", "scored": None}.get(entry.status, "dim"),
        )
    return table


def _estimates(summary: Summary) -> Table:
    table = _table("On new rows", "Estimate", "95% interval", "Guessing")
    for metric, score in summary.estimates.items():
        value, low, high, guessing = (
            show_score(metric, figure) for figure in (score.value, score.low, score.high, score.guessing)
        )
        table.add_row(METRIC_LABELS[metric], value, f"{low} to {high}", guessing)
    return table


def _table(subject: str, *figures: str) -> Table:
    columns = (Column(figure, justify="right", overflow="fold") for figure in figures)
    return Table(subject, *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
