"""Association rules."""

from typing import Any

import polars as pl
from matplotlib.axes import Axes

from prudent.core.errors import InputError
from prudent.learners.parameters import whole
from prudent.plot.canvas import (
    SHADES,
    SMALL,
    add_scale,
    as_percent,
    canvas,
    height_for,
    name_axes,
    name_ticks,
    require,
    unsuitable,
)
from prudent.plot.fonts import FONTS
from prudent.plot.plane import MOST_POINTS
from prudent.present.palette import BLUE, GREY, INK, MUTED
from prudent.present.scenes.lettering import amount, percent
from prudent.tables.raw import text_of

_COLUMNS = {"antecedent", "consequent", "support", "confidence", "lift"}
_MOST_LISTED = 200
_RULE_ROOM = 300.0


def rules(found: Any, *, top: int = 20, scatter: bool = False, ax: Axes | None = None) -> Axes:
    """The first `top` rules of `association_rules`' frame, each with its confidence, lift and support.

    With `scatter`, all the rules are dots, by support and confidence, shaded by lift.

    >>> import prudent
    >>> baskets = [["tea", "milk"]] * 30 + [["coffee", "milk"], ["coffee", "jam"], ["bread", "jam"]] * 20
    >>> ax = prudent.plot.rules(prudent.association_rules(baskets, then="milk"))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['tea → milk']
    """
    require("top", top, whole(at_least=1, at_most=_MOST_LISTED))
    if not isinstance(found, pl.DataFrame) or not _COLUMNS.issubset(found.columns):
        raise unsuitable(found, "the frame that association_rules gives, with all its columns")
    if found.is_empty():
        raise InputError(
            "There are no rules to draw. Lower min_support or min_confidence, or give more baskets."
        )
    return _as_dots(found, ax) if scatter else _as_list(found.head(top), found.height, ax)


def _as_list(shown: pl.DataFrame, n_rules: int, ax: Axes | None) -> Axes:
    places, confidences = range(shown.height), shown["confidence"].to_numpy()
    names = [f"{_items(left)} → {_items(right)}" for left, right in shown["antecedent", "consequent"].rows()]
    row = 0.34 if max(len(FONTS.wrap(name, SMALL, _RULE_ROOM)) for name in names) < 3 else 0.5
    with canvas(ax, 3.4, height_for(shown.height, row)) as ax:
        ax.barh(places, confidences, 0.6, color=BLUE, alpha=0.45)
        ax.scatter(
            confidences / shown["lift"].to_numpy(), places, 120, INK, marker="|", zorder=3, clip_on=False
        )
        ax.set(xlim=(0, 1), ylim=(shown.height - 0.4, -0.6))
        as_percent(ax.xaxis)
        name_ticks(ax.yaxis, places, names, 3, _RULE_ROOM)
        for place, (lift, support) in enumerate(shown["lift", "support"].rows()):
            figures = f"lift {amount(round(lift, 1))}, in {percent(support)} of baskets"
            ax.text(1.03, place, figures, size=SMALL, color=MUTED, va="center", usetex=False)
        first = f" The first {shown.height} of {n_rules:,} rules." * (shown.height < n_rules)
        name_axes(ax, "confidence", note=f"A stroke marks the consequent's share of all baskets.{first}")
    return ax


def _as_dots(found: pl.DataFrame, ax: Axes | None) -> Axes:
    is_crowded = found.height > MOST_POINTS
    supports, confidences, lifts = found.sort("lift")["support", "confidence", "lift"].to_numpy().T
    with canvas(ax) as ax:
        style: dict[str, Any] = {
            "edgecolors": GREY,
            "linewidths": 0 if is_crowded else 0.4,
            "rasterized": is_crowded,
        }
        dots = ax.scatter(supports, confidences, 8 if is_crowded else 30, lifts, cmap=SHADES, **style)
        add_scale(ax, dots, "lift")
        as_percent(ax.xaxis)
        as_percent(ax.yaxis)
        name_axes(ax, "support", "confidence")
    return ax


def _items(items: Any) -> str:
    return ", ".join(map(text_of, items if isinstance(items, list) else [items]))
