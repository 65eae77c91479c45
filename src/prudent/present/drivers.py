"""What drives a model's predictions, ready to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prudent.auto.evidence.verdict import show_score
from prudent.auto.explanation.overview import Explanation
from prudent.auto.explanation.partial_dependence import Dependence
from prudent.present.charts import Axis, Bar, Chart, axis_over, scaled, share_tick
from prudent.present.scenes.lettering import amount, percent
from prudent.present.scenes.shapes import Scene
from prudent.present.scenes.trees import tree_scene

_MOST_CLASSES = 3


@dataclass(frozen=True)
class Effect:
    """How the mean prediction moves with one column: a chart, or for categories, bars."""

    name: str
    measure: str
    chart: Chart | None
    bars: list[Bar]


@dataclass(frozen=True)
class Drivers:
    """`rules` are those of the small tree, each as its conditions and its outcome."""

    importances: list[Bar]
    effects: list[Effect]
    rules: list[tuple[str, str]]
    tree: Scene | None
    explanation: Explanation


def drivers_of(explanation: Explanation, classes: Sequence[str] | None, sought: int | None = None) -> Drivers:
    """`classes` are empty for regression. If they are not known, curves and leaves can't be labelled."""
    chance = {one.column for one in explanation.importances if one.rise.low <= 0}
    curves = [curve for curve in explanation.dependences if curve.column not in chance]
    importances = (
        Bar(
            "All other columns" if one.column is None else one.column,
            one.rise.value,
            show_score("log_loss" if classes else "rmse", one.rise.value),
            (one.rise.low, one.rise.high),
            is_faint=one.column in chance,
        )
        for one in explanation.importances
    )
    effects = [] if classes is None else _effects(curves, classes, sought)
    rules = [_sides(rule, classes or ()) for rule in explanation.tree.rules] if explanation.tree else []
    steps = explanation.tree.steps if explanation.tree else ()
    tree = tree_scene(steps, classes) if steps and classes is not None else None
    return Drivers(scaled(importances), effects, rules, tree, explanation)


def _sides(rule: str, classes: Sequence[str]) -> tuple[str, str]:
    """A class's name may itself hold a "then"."""
    if rule.startswith("always "):
        return "always", rule.removeprefix("always ")
    marks = [" then ", *(f" then {name}, " for name in classes)]
    cut = min(rule.rindex(mark) for mark in marks if mark in rule)
    return rule[:cut].removeprefix("if "), rule[cut:].removeprefix(" then ")


def _effects(curves: Sequence[Dependence], classes: Sequence[str], sought: int | None) -> list[Effect]:
    """The charts share a scale, so that a steeper line means a stronger effect."""
    lines = [_lines(curve, classes, sought) for curve in curves]
    heights = [height for own in lines for line in own.values() for height in line]
    y = axis_over("", heights, share_tick if classes else None)
    return [_effect(curve, own, y, bool(classes)) for curve, own in zip(curves, lines, strict=True)]


def _lines(curve: Dependence, classes: Sequence[str], sought: int | None) -> dict[str, list[float]]:
    """Of many classes, those whose probability moves most."""
    means = np.array(curve.predictions).T
    moving = np.argsort(-np.ptp(means, axis=1), kind="stable")[:_MOST_CLASSES].tolist()
    places = moving if sought is None else [sought]
    return {classes[place] if classes else "": means[place].tolist() for place in places}


def _effect(curve: Dependence, lines: dict[str, list[float]], y: Axis, is_share: bool) -> Effect:
    first, heights = next(iter(lines.items()))
    measure = f"Probability of “{first}”" if is_share else "Prediction"
    if curve.kind == "category":
        show = percent if is_share else amount
        bars = (Bar(label, mean, show(mean)) for label, mean in zip(curve.labels, heights, strict=True))
        return Effect(curve.name, measure, None, scaled(sorted(bars, key=lambda bar: -bar.value), y.high))
    ends = (curve.points[0], curve.labels[0]), (curve.points[-1], curve.labels[-1])
    x = axis_over("", curve.points) if curve.kind == "number" else Axis("", ends[0][0], ends[1][0], ends)
    points = {name: list(zip(curve.points, line, strict=True)) for name, line in lines.items()}
    return Effect(curve.name, measure if len(lines) == 1 else "Probability of", Chart(x, y, points), [])
