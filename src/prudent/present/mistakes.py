"""Where a model goes wrong, ready to draw: confusion, recalls, calibration and residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from prudent.auto.evidence.verdict import RECALL, show_score
from prudent.present.charts import Bar, Chart, axis_over, scaled, share_tick
from prudent.present.summary import Score
from prudent.stats.diagnostics import Diagnostics
from prudent.stats.intervals import Estimate

_MOST_MIX_UPS = 8
_FEW_CLASSES = 4


@dataclass(frozen=True)
class Mistakes:
    """A part that does not suit the task, or that the model did not keep, is empty.

    Attributes:
        headings: Of the confusion table's columns: the classes, or numbers if names would not fit.
        sought: The class that `calibration` is about. If None, it is about the class that was named.
    """

    classes: Sequence[str]
    headings: Sequence[str]
    confusion: tuple[tuple[float, ...], ...]
    mix_ups: list[Bar]
    recalls: list[Bar]
    sought: str | None
    calibration: Chart | None
    calibration_error: float | None
    residuals: Chart | None

    @property
    def is_weighted(self) -> bool:
        return any(weight % 1 for row in self.confusion for weight in row)


def mistakes_of(
    diagnostics: Diagnostics | None, classes: Sequence[str], recalls: Mapping[str, Score | Estimate]
) -> Mistakes:
    found = diagnostics or Diagnostics()
    names_fit = len(classes) <= _FEW_CLASSES or max(map(len, classes)) <= 3
    return Mistakes(
        classes=classes,
        headings=classes if names_fit else [str(place + 1) for place in range(len(classes))],
        confusion=found.confusion,
        mix_ups=_mix_ups(found, classes) if len(classes) > _FEW_CLASSES else [],
        recalls=_recalls(recalls),
        sought=None if found.sought is None else classes[found.sought],
        calibration=_calibration(found) if found.calibration else None,
        calibration_error=found.calibration_error(),
        residuals=_residuals(found) if found.residuals else None,
    )


def _mix_ups(found: Diagnostics, classes: Sequence[str]) -> list[Bar]:
    bars = [
        Bar(f"“{classes[true]}” taken for “{classes[named]}”", weight, f"{weight:,.0f}")
        for true, row in enumerate(found.confusion)
        for named, weight in enumerate(row)
        if true != named and weight >= 0.5
    ]
    return scaled(sorted(bars, key=lambda bar: -bar.value)[:_MOST_MIX_UPS])


def _recalls(recalls: Mapping[str, Score | Estimate]) -> list[Bar]:
    """The class that is missed most often comes first."""
    bars = (Bar(name, r.value, show_score(RECALL, r.value), (r.low, r.high)) for name, r in recalls.items())
    return scaled(sorted(bars, key=lambda bar: bar.value), reaching=1.0)


def _calibration(found: Diagnostics) -> Chart:
    spans = [(one.predicted, one.observed.low, one.observed.high) for one in found.calibration]
    shares = [share for span in spans for share in span]
    x, y = (
        axis_over(title, shares, share_tick)
        for title in ("The model's probability", "How often it came true")
    )
    points = [(one.predicted, one.observed.value) for one in found.calibration]
    return Chart(x, y, {"": points}, spans, ((x.low, x.low), (x.high, x.high)))


def _residuals(found: Diagnostics) -> Chart:
    spans = [(one.predicted, one.low, one.high) for one in found.residuals]
    points = [(one.predicted, one.mean) for one in found.residuals]
    x = axis_over("The prediction", (predicted for predicted, _ in points))
    ends = [end for one in found.residuals for end in (0.0, one.low, one.mean, one.high)]
    y = axis_over("The true value less the prediction", ends)
    return Chart(x, y, {"": points}, spans, ((x.low, 0.0), (x.high, 0.0)))
