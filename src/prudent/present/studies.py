"""The results of model selection, as plain data for a notebook."""

from dataclasses import dataclass, field
from functools import singledispatch
from numbers import Real
from typing import Any

import polars as pl

from prudent.present.charts import Axis, Bar, Chart, axis_over, scaled
from prudent.present.scenes.lettering import amount
from prudent.selection.columns import ColumnChoice
from prudent.selection.curves import LearningCurve, ValidationCurve
from prudent.selection.decomposition import Decomposition
from prudent.selection.scaling import ScalingCurve
from prudent.selection.tuning import Tuning
from prudent.selection.validation import Comparison, Validation
from prudent.stats.intervals import Estimate

_MOST_ROWS = 200


@dataclass(frozen=True)
class Grid:
    """A frame as text."""

    columns: list[str]
    rows: list[list[str]]
    n_rows: int

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Grid":
        rows = [[*map(_cell, row)] for row in frame.head(_MOST_ROWS).iter_rows()]
        return cls(frame.columns, rows, frame.height)


@dataclass(frozen=True)
class Study:
    """The first of the `tables` is shown at once if there is no picture, and the others on request."""

    headline: str
    remarks: list[str] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    chart: Chart | None = None
    tables: dict[str, Grid] = field(default_factory=dict)


@singledispatch
def study_of(result: object) -> Study | None:
    return None


@study_of.register
def _validation(result: Validation) -> Study:
    tables = {"Scores": _scores(result), "Each fold": Grid.of(result.scores)}
    remarks = [finding.message for finding in result.findings]
    return Study(f"Scored on {result.scores['rows'].sum():,} held-out rows", remarks, tables=tables)


@study_of.register
def _comparison(result: Comparison) -> Study:
    headline = f"The {result.better} is better" if result.better else "Neither is clearly better"
    remark = f"The first's {result.metric} less the second's, with its 95% interval: {result.difference}."
    return Study(headline, [remark], scaled([_bar("First", result.first), _bar("Second", result.second)]))


@study_of.register
def _choice(result: Tuning | ColumnChoice) -> Study:
    headline, tested = repr(result).splitlines()[0], {"Test": _scores(result.test)} if result.test else {}
    tried = result.scores if isinstance(result, Tuning) else result.steps
    remark = "Tested once, on rows that took no part." if tested else "Not tested: its score is flattered."
    return Study(headline, [remark], tables=tested | {"What was tried": Grid.of(tried)})


@study_of.register
def _learning_curve(result: LearningCurve) -> Study:
    rows = result.scores["rows"].to_list()
    chart = _curves(result, axis_over("Rows learned from", rows), rows)
    remarks = [str(result.diagnosis), f"Guessing scores {amount(result.guessing)}."]
    return Study("Learning curve", remarks, chart=chart, tables={"Scores": Grid.of(result.scores)})


@study_of.register
def _validation_curve(result: ValidationCurve) -> Study:
    """Values are spaced evenly, since they may be words, or grow tenfold at each step."""
    ticks = [(float(place), _cell(value)[:12]) for place, value in enumerate(result.scores["value"])]
    x = Axis(result.parameter, 0, len(ticks) - 1, tuple(ticks))
    remarks = [f"That choice flatters its own score. Guessing scores {amount(result.guessing)}."]
    chart, tables = _curves(result, x, [place for place, _ in ticks]), {"Scores": Grid.of(result.scores)}
    return Study(f"Best at {result.parameter} = {_cell(result.best)}", remarks, chart=chart, tables=tables)


@study_of.register
def _decomposition(result: Decomposition) -> Study:
    parts = {"Squared bias": result.squared_bias, "Variance": result.variance, "Noise": result.noise}
    remarks = [f"Each model learned from {result.rows:,} rows."]
    if not result.noise_is_known:
        remarks.append("The noise is at most this, and the squared bias at least. Their sum is right.")
    bars = scaled(Bar(name, part, amount(part)) for name, part in parts.items())
    return Study(f"A squared error of {amount(result.total)}", remarks, bars)


@study_of.register
def _scaling(result: ScalingCurve) -> Study:
    tables = {"Costs": result.costs, "Queries until an eager learner overtakes a lazy one": result.overtaking}
    return Study("Time and size, by rows", tables={name: Grid.of(frame) for name, frame in tables.items()})


def _curves(result: LearningCurve | ValidationCurve, x: Axis, places: list[float]) -> Chart:
    scores = result.scores
    y = axis_over(result.metric, [one for name in ("training", "low", "high") for one in scores[name]])
    lines = {name: list(zip(places, scores[name], strict=True)) for name in ("validation", "training")}
    return Chart(x, y, lines, list(zip(places, scores["low"], scores["high"], strict=True)))


def _scores(result: Validation) -> Grid:
    rows = [
        [name, _cell(one.value), f"{_cell(one.low)} to {_cell(one.high)}", _cell(result.guessing[name])]
        for name, one in result.estimates.items()
    ]
    return Grid(["Measure", "Score", "95% interval", "Guessing"], rows, len(rows))


def _bar(label: str, score: Estimate) -> Bar:
    return Bar(label, score.value, amount(score.value), (score.low, score.high))


def _cell(value: Any) -> str:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return amount(value) if is_number else str(value)
