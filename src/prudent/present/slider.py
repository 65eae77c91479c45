"""For two classes: the best threshold, and what it costs, at each ratio between the two mistakes' costs.

Every figure is worked out here. The page's script only picks which to show.
"""

import math
from dataclasses import dataclass

from prudent.decisions.appraisal import show_cost
from prudent.present.scenes.lettering import amount
from prudent.stats.costs import Costs
from prudent.stats.diagnostics import Thresholds


@dataclass(frozen=True)
class Stop:
    """One position of the slider. The cheaper mistake costs 1, and counts are of held-out rows."""

    miss_cost: float
    alarm_cost: float
    threshold: float
    caught: float
    missed: float
    alarms: float
    cleared: float

    def cost_of(self, missed: float, alarms: float) -> float:
        total = self.caught + self.missed + self.alarms + self.cleared
        return (self.miss_cost * missed + self.alarm_cost * alarms) / total


@dataclass(frozen=True)
class Slider:
    """`figures` has the texts of each stop. `own_ratio` is that of the model's costs, if they have one."""

    sought: str
    other: str
    figures: list[dict[str, str]]
    start: int
    own_ratio: float | None


def slider_of(thresholds: Thresholds, labels: dict[str, str], sought: int, costs: Costs) -> Slider:
    """`labels` has what to call each of the two classes."""
    stops, names = _stops(thresholds), [[*labels][sought], [*labels][1 - sought]]
    own_ratio, even = _ratio_of(costs, names), stops[_nearest(stops, 1.0)]
    figures = [_figures(stop, even) for stop in stops]
    return Slider(labels[names[0]], labels[names[1]], figures, _nearest(stops, own_ratio or 1.0), own_ratio)


def _stops(thresholds: Thresholds) -> list[Stop]:
    """Flagging pays when p * miss >= (1 - p) * alarm, so each threshold is the best for one ratio."""
    n_sought, n_others = thresholds.sought[0], thresholds.others[0]
    points = zip(thresholds.probabilities, thresholds.sought, thresholds.others, strict=True)
    return [
        Stop(
            max(1, (1 - p) / p), max(1, p / (1 - p)), p, caught, n_sought - caught, alarms, n_others - alarms
        )
        for p, caught, alarms in reversed([*points][1:])
    ]


def _figures(stop: Stop, even: Stop) -> dict[str, str]:
    costs = {
        "cost": stop.cost_of(stop.missed, stop.alarms),
        "single": min(
            stop.cost_of(stop.caught + stop.missed, 0), stop.cost_of(0, stop.alarms + stop.cleared)
        ),
        "ignoring": stop.cost_of(even.missed, even.alarms),
    }
    longest = max(costs.values()) or 1
    return {
        "miss_cost": show_cost(stop.miss_cost),
        "alarm_cost": show_cost(stop.alarm_cost),
        "threshold": f"{amount(round(100 * stop.threshold, 2))}%",
        **{name: f"{getattr(stop, name):,.0f}" for name in ("caught", "missed", "alarms", "cleared")},
        **{name: show_cost(cost) for name, cost in costs.items()},
        **{f"{name}_bar": f"{cost / longest:.1%}" for name, cost in costs.items()},
    }


def _nearest(stops: list[Stop], ratio: float) -> int:
    distances = [abs(math.log(stop.miss_cost / stop.alarm_cost / ratio)) for stop in stops]
    return distances.index(min(distances))


def _ratio_of(costs: Costs, classes: list[str]) -> float | None:
    """A mistake's cost is what it adds to that of the right action. None if one action is always right."""
    if costs.table is None:
        return None
    losses = costs.losses(classes)[1]
    flag, clear = losses[losses.argmin(axis=0)]
    miss, alarm = float(clear[0] - flag[0]), float(flag[1] - clear[1])
    return miss / alarm if miss > 0 and alarm > 0 else None
