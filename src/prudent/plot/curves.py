"""Scores as the rows grow, as a parameter changes, and as training goes on."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from prudent.core.arrays import Floats
from prudent.learners.ensembles.adaboost import AdaBoostClassifier
from prudent.plot.canvas import (
    Entry,
    add_legend,
    as_counts,
    as_percent,
    canvas,
    name_axes,
    name_ticks,
    strokes,
    unsuitable,
)
from prudent.plot.rows import require_fitted
from prudent.present.palette import INK, MUTED
from prudent.selection.curves import LearningCurve, ValidationCurve
from prudent.selection.decomposition import Decomposition
from prudent.stats.optimizers.steps import Minimum
from prudent.tables.raw import text_of

_METRICS = {"rmse": "RMSE", "mae": "MAE", "auc": "AUC"}
_WIDE = 100  # Values that span more than this factor get a log scale.
_LOSSES = {"training_loss_": "training", "loss_curve_": "training", "validation_loss_": "validation"}


def learning_curve(curve: LearningCurve, *, ax: Axes | None = None) -> Axes:
    """The result of `prudent.learning_curve`: training and validation scores by the number of rows.

    >>> import prudent
    >>> X, y = [[x] for x in range(-50, 50)], [x * x for x in range(-50, 50)]
    >>> prudent.plot.learning_curve(prudent.learning_curve(prudent.LinearRegressor(), X, y)).get_title("left")
    'Verdict: underfit.'
    """
    if not isinstance(curve, LearningCurve):
        raise unsuitable(curve, "the result of prudent.learning_curve")
    with canvas(ax) as ax:
        entries = _add_scores(ax, curve.scores["rows"].to_numpy(), curve.scores, curve.guessing, curve.metric)
        ax.set_xlim(left=0)
        as_counts(ax.xaxis)
        name_axes(ax, "rows learned from", _words(curve.metric), f"Verdict: {curve.diagnosis.verdict}.")
        add_legend(ax, entries)
    return ax


def validation_curve(curve: ValidationCurve, *, ax: Axes | None = None) -> Axes:
    """The result of `prudent.validation_curve`: training and validation scores by a parameter's value.

    >>> import prudent
    >>> X, y = [[x] for x in range(-50, 50)], [x * x for x in range(-50, 50)]
    >>> curve = prudent.validation_curve(prudent.LinearRegressor(), X, y, "degree", [0, 1, 2])
    >>> prudent.plot.validation_curve(curve).get_xlabel()
    'degree'
    """
    if not isinstance(curve, ValidationCurve):
        raise unsuitable(curve, "the result of prudent.validation_curve")
    values = curve.scores["value"].to_list()
    with canvas(ax) as ax:
        places = _add_settings(ax, values)
        order = places.argsort(kind="stable")
        entries = _add_scores(ax, places[order], curve.scores[order], curve.guessing, curve.metric)
        scores = curve.scores["validation"].to_numpy()
        best = np.nanargmax(scores) if curve.metric in ("auc", "average_precision") else np.nanargmin(scores)
        ring = ax.scatter(places[best], scores[best], 130, facecolors="none", edgecolors=INK, zorder=4)
        name_axes(ax, curve.parameter, _words(curve.metric))
        add_legend(ax, [*entries, (ring, f"best: {_setting(curve.best)}")])
    return ax


def bias_variance(parts: Mapping[Any, Decomposition], parameter: str = "", *, ax: Axes | None = None) -> Axes:
    """Results of `prudent.bias_variance`, in a dict by the value of a `parameter`, or by a learner's name.

    >>> import prudent
    >>> X, y = [[x / 50] for x in range(50)], [x / 50 for x in range(50)]
    >>> models = {degree: prudent.LinearRegressor(degree=degree) for degree in (0, 1)}
    >>> parts = {key: prudent.bias_variance(model, X, y, noiseless=y) for key, model in models.items()}
    >>> [label.get_text() for label in prudent.plot.bias_variance(parts, "degree").get_legend().get_texts()]
    ['total', 'bias²', 'variance', 'noise']
    """
    if not (
        isinstance(parts, Mapping) and parts and all(isinstance(one, Decomposition) for one in parts.values())
    ):
        raise unsuitable(parts, "a dict of results of prudent.bias_variance, such as {degree: result}")
    least, most = (
        ("", "") if all(one.noise_is_known for one in parts.values()) else (", at least", ", at most")
    )
    names = {
        "total": "total",
        "squared_bias": f"bias²{least}",
        "variance": "variance",
        "noise": f"noise{most}",
    }
    with canvas(ax) as ax:
        places, entries = _add_settings(ax, list(parts)), []
        order = places.argsort(kind="stable")
        for index, (part, name) in enumerate(names.items()):
            heights = np.array([getattr(one, part) for one in parts.values()])
            style: dict[str, Any] = strokes(index - 1) | (
                {"color": INK, "linestyle": "-"} if part == "total" else {}
            )
            entries.append(
                (ax.plot(places[order], heights[order], marker="os^D"[index], ms=4, **style)[0], name)
            )
        _fit_heights(ax, np.array([one.total for one in parts.values()]))
        name_axes(ax, parameter, "squared error")
        add_legend(ax, entries)
    return ax


def loss_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """The loss by iteration, of any fitted model that keeps it, or of a result of `minimize`.

    For AdaBoost it is each round's weighted error, and the bound on the training error.

    >>> import prudent
    >>> unit = prudent.Perceptron().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> float(prudent.plot.loss_curve(unit).lines[0].get_ydata()[-1])
    0.0
    """
    require_fitted(model)
    curves, step, measure = _losses(model)
    if not curves:
        raise unsuitable(
            model, "a model that kept its loss by iteration (boosted trees do with early_stopping)"
        )
    with canvas(ax) as ax:
        entries: list[Entry] = []
        for index, (name, losses) in enumerate(curves.items()):
            steps, dot = np.arange(1, len(losses) + 1), "o" if len(losses) <= 30 else None
            entries.append((ax.plot(steps, losses, marker=dot, ms=4, **strokes(index))[0], name))
        if "validation" in curves:
            best = int(np.nanargmin(curves["validation"])) + 1
            entries.append((ax.axvline(best, color=MUTED, linestyle=":"), f"least, at {best:,}"))
        _fit_heights(ax, np.concatenate(list(curves.values())))
        as_counts(ax.xaxis)
        name_axes(ax, step, measure)
        add_legend(ax, entries)
    return ax


def _losses(model: Any) -> tuple[dict[str, Floats], str, str]:
    """The curves by name, and the words for the two axes."""
    if isinstance(model, AdaBoostClassifier):
        bound = model.normalizers_.cumprod()
        curves = {
            "this round's rule, on its weights": model.errors_,
            "bound on the vote's training error": bound,
        }
        return curves, "round", "error"
    if isinstance(model, Minimum):
        return {"objective": np.asarray(model.values)}, "iteration", "value"
    kept = ((name, np.asarray(getattr(model, attribute, ()))) for attribute, name in _LOSSES.items())
    return {name: losses for name, losses in kept if losses.ndim == 1 and len(losses)}, "iteration", "loss"


def _add_scores(ax: Axes, places: Floats, scores: pl.DataFrame, guessing: float, metric: str) -> list[Entry]:
    entries: list[Entry] = [
        (ax.plot(places, scores[name].to_numpy(), marker="so"[index], ms=4, **strokes(index))[0], name)
        for index, name in enumerate(("training", "validation"))
    ]
    low, high = scores["low"].to_numpy(), scores["high"].to_numpy()
    band = ax.fill_between(places, low, high, color=strokes(1)["color"], alpha=0.2, linewidth=0)
    entries += [(band, "95% interval"), (ax.axhline(guessing, color=MUTED, linestyle=":"), "guessing")]
    if metric == "error":
        as_percent(ax.yaxis)
    elif scores["validation"].to_numpy().max() > _WIDE * guessing:
        _fit_heights(ax, np.append(scores["validation"].to_numpy(), guessing))
    return entries


def _add_settings(ax: Axes, values: Sequence[Any]) -> Floats:
    """Where each value goes: numbers on a scale that suits them, and anything else in the order given."""
    if not all(
        isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value))
        for value in values
    ):
        ax.set_xlim(-0.5, len(values) - 0.5)
        name_ticks(ax.xaxis, range(len(values)), list(map(_setting, values)))
        return np.arange(len(values), dtype=np.float64)
    places = np.array(values, np.float64)
    if (is_positive := places > 0).any() and places.max() >= _WIDE * (least := places[is_positive].min()):
        ax.set_xscale(**({"value": "log"} if is_positive.all() else {"value": "symlog", "linthresh": least}))
    elif (places % 1 == 0).all():
        as_counts(ax.xaxis)
    return places


def _fit_heights(ax: Axes, heights: Floats) -> None:
    if 0 < _WIDE * np.nanmin(heights) < np.nanmax(heights):
        ax.set_yscale("log", nonpositive="mask")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], np.nanmin(heights) / _WIDE))


def _setting(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else text_of(value)


def _words(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " "))
