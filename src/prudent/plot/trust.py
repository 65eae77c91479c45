"""How far a classifier's probabilities can be trusted, and what referring its doubtful cases saves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from prudent.auto.evidence.classes import class_places
from prudent.auto.evidence.evaluation import Evaluation
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.plot.canvas import Entry, add_legend, as_percent, canvas, name_axes, strokes, unsuitable
from prudent.plot.rows import Rows, classes_of
from prudent.present.palette import BLUE, INK, MUTED
from prudent.present.rejection import rejection_curve
from prudent.present.scenes.lettering import amount, percent
from prudent.stats.diagnostics import Diagnostics, tabulate
from prudent.stats.estimates import Truth
from prudent.tables.raw import text_of
from prudent.tables.target import read_weights

_SIDE = 3.8
_SEEN = "The model learned from some of these rows, so this is no fair test."


def calibration(
    model: Any, X: Any = None, y: Any = None, sample_weight: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Probabilities against how often they came true, in bins of like size, with 95% intervals.

    Give any classifier and rows that it did not learn from; or with no rows, a model made by `learn`, or
    the result of its `evaluate`.

    >>> import prudent
    >>> X, y = [[0]] * 40, ["ill"] * 10 + ["well"] * 30
    >>> prudent.plot.calibration(prudent.TreeClassifier().fit(X, y), X, y).get_xlabel()
    'predicted probability of ill'
    """
    if isinstance(model, Evaluation):
        found, classes = model.diagnostics, model.classes
        is_seen = any(finding.kind == "seen_rows" for finding in model.findings)
    else:
        classes = tuple(map(text_of, classes_of(model)))
        rows = None if X is None else Rows(model, X, y)
        found = _kept(model) if rows is None else _tabulated(rows, sample_weight)
        is_seen = rows is not None and _were_learned_from(rows)
    if not found.calibration:
        raise unsuitable(model, "probabilities of classes")
    predicted = [one.predicted for one in found.calibration]
    observed, low, high = np.array([[*vars(one.observed).values()] for one in found.calibration]).T
    with canvas(ax, _SIDE, _SIDE) as ax:
        [ideal] = ax.plot([0, 1], [0, 1], color=MUTED, linestyle=":")
        bars = ax.vlines(predicted, low, high, color=BLUE, alpha=0.4, linewidth=2.5)
        [line] = ax.plot(predicted, observed, marker="o", ms=5, **strokes(0))
        top = min(1.0, 1.1 * max(*predicted, *high))  # A rare class would be lost in a corner.
        ax.set(xlim=(-0.03 * top, 1.03 * top), ylim=(-0.03 * top, 1.03 * top))
        as_percent(ax.xaxis)
        as_percent(ax.yaxis)
        sought = "the likeliest class" if found.sought is None else classes[found.sought]
        note = f"The mean gap is {100 * (found.calibration_error() or 0):.1f} points. {_SEEN * is_seen}"
        name_axes(ax, f"predicted probability of {sought}", "how often it came true", note)
        add_legend(ax, [(line, "observed"), (bars, "95% interval"), (ideal, "perfect")])
    return ax


def _kept(model: Any) -> Diagnostics:
    if not hasattr(model, "evidence_"):
        raise InputError(
            "Only a model made by learn keeps its calibration. Pass X and y that it did not see."
        )
    found: Diagnostics = model.diagnostics_
    return found


def _tabulated(rows: Rows, sample_weight: Any) -> Diagnostics:
    """The tables are about the second of two classes, so that is made the rarer."""
    probabilities, outcomes, weights, _ = _scored(rows, sample_weight)
    order = np.argsort(-np.bincount(outcomes, weights, probabilities.shape[1]), kind="stable")
    truth = Truth(order.argsort()[outcomes], len(order), weights, np.arange(len(outcomes)))
    return tabulate(probabilities[:, order], truth, np.random.default_rng(0)).renumbered(order)


def _were_learned_from(rows: Rows) -> bool:
    """Only a model made by `learn` can tell."""
    model = rows.model
    if not hasattr(model, "evidence_") or model.evidence_.sketch is None:
        return False
    outcomes, is_known = rows.outcomes(classes_of(model))
    target = np.argsort(class_places(model))[outcomes[is_known]]
    return bool(model.evidence_.sketch.overlaps(model.schema_.encode(rows.table)[is_known], target))


def _scored(rows: Rows, sample_weight: Any) -> tuple[Floats, Ints, Floats, Array]:
    """Probabilities, outcomes and weights of the rows that have the last two, and which rows those are."""
    outcomes, is_known = rows.outcomes(classes_of(rows.model))
    weights = read_weights(1 if sample_weight is None else sample_weight, len(outcomes))
    if not (counts := is_known & (weights > 0)).any():
        raise InputError("No row has both an outcome and a weight above zero, so there is nothing to draw.")
    return rows.probabilities(rows.table)[counts], outcomes[counts], weights[counts], counts


def rejection(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    costs: Any = None,
    reject_cost: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Cost against the share of cases that are referred, riskiest first, on rows that the model did not see.

    The costs are those given here, or else the model's own, or else 1 for each mistake. With a reject cost,
    a ring marks where `decide` is.

    >>> import prudent
    >>> X, y = [[0], [0], [1], [1]], ["a", "b", "b", "b"]
    >>> prudent.plot.rejection(prudent.TreeClassifier().fit(X, y), X, y).lines[0].get_xydata()[:2].tolist()
    [[0.0, 0.25], [0.5, 0.0]]
    """
    classes_of(model)
    rows = Rows(model, X, y)
    policy, (probabilities, outcomes, weights, counts) = (
        rows.policy(costs, reject_cost),
        _scored(rows, sample_weight),
    )
    curve = rejection_curve(
        policy, probabilities, outcomes, rows.amounts(policy, rows.table)[counts], weights
    )
    with canvas(ax) as ax:
        dot = "o" if len(curve.shares) <= 30 else None
        [decided] = ax.plot(curve.shares, curve.per_decided, marker=dot, ms=4, **strokes(0))
        entries: list[Entry] = [(decided, "per case that is decided")]
        if curve.per_case is not None:
            share, cost = curve.shares[curve.chosen], curve.per_case[curve.chosen]
            [overall] = ax.plot(curve.shares, curve.per_case, marker=dot, ms=4, **strokes(1))
            ring = ax.scatter(share, cost, 130, facecolors="none", edgecolors=INK, zorder=4, clip_on=False)
            entries += [
                (overall, "per case, with referrals"),
                (ring, f"decide: {percent(share)} referred, cost {amount(cost)}"),
            ]
        ax.set_xlim(-0.02, 1.02)
        as_percent(ax.xaxis)
        measure = "mean cost" if policy.costs.given() else "error rate"
        name_axes(ax, "share of cases referred", measure, _SEEN * _were_learned_from(rows))
        add_legend(ax, entries)
    return ax
