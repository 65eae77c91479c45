"""The one style. It is set on each axes, so matplotlib's global settings stay as the user has them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from prudent.core.errors import InputError
from prudent.learners.parameters import Rule
from prudent.plot.fonts import FONTS, plain
from prudent.present.palette import FAINT, GREY, INK, MUTED, PAPER, SERIES, color_of
from prudent.present.scenes.shapes import LINE_HEIGHT

SIZE, SMALL = 10.0, 9.0  # Of letters, in points.
WIDTH, HEIGHT = 5.2, 3.5  # Of the area inside the axes, in inches.
POINTS_PER_INCH = 72
SHADES = "cividis_r"
_MARKERS = "os^Dv<>Pp*"  # One more than there are colours, so that no pair repeats among 90 classes.
_DASHES = ("-", "--", ":", "-.")
_BORDER = 0.08  # Inches.
_NAME_ROOM = 190.0
_MOST_IN_LEGEND = 60

Entry = tuple[Artist, str]


@contextmanager
def canvas(ax: Axes | None, width: float = WIDTH, height: float = HEIGHT) -> Iterator[Axes]:
    """The user's axes; or new ones, whose figure grows at the end to hold all that is around them."""
    if ax is not None:
        if not isinstance(ax, Axes):
            raise InputError(f"ax must be one matplotlib Axes, not {kind_of(ax)}. Pass one, or leave it out.")
        yield _styled(ax)
        return
    from matplotlib import pyplot  # Only here: a server that brings its own axes needs no backend.

    figure = pyplot.figure(figsize=(width, height), facecolor=PAPER, layout="none")
    try:
        ax = _styled(figure.add_subplot())
        figure.subplots_adjust(0, 0, 1, 1)
        yield ax
        _grow_around(figure, ax)
    except BaseException:
        pyplot.close(figure)
        raise


def _grow_around(figure: Figure, ax: Axes) -> None:
    """The layout engine is only for what the user adds later. It must start from a layout that fits."""
    whole = (ax.get_tightbbox() or ax.bbox).padded(_BORDER * figure.dpi)
    (left, bottom), (right, top) = (ax.bbox.get_points() - whole.p0) / whole.size
    figure.set_size_inches(whole.width / figure.dpi, whole.height / figure.dpi)
    figure.subplots_adjust(left, bottom, right, top)
    figure.set_layout_engine("constrained", w_pad=_BORDER, h_pad=_BORDER)


def _styled(ax: Axes) -> Axes:
    ax.set_facecolor(PAPER)
    ax.set_axisbelow(True)
    ax.grid(True, color=FAINT, linewidth=0.7)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=SMALL)
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), edgecolor=GREY)
    return ax


def marks(index: int) -> dict[str, Any]:
    """How a class's points look."""
    return {"color": color_of(index), "marker": _MARKERS[index % len(_MARKERS)]}


def strokes(index: int) -> dict[str, Any]:
    """How one of several lines looks."""
    return {"color": color_of(index), "linestyle": _DASHES[index // len(SERIES) % len(_DASHES)], "lw": 1.8}


def name_axes(ax: Axes, x: str = "", y: str = "", note: str = "") -> None:
    """The `note` goes above, as a title."""
    width, height = _size_in_points(ax)
    ax.set_xlabel(**_wrapped("xlabel", x, SIZE, width, 2), color=INK)
    ax.set_ylabel(**_wrapped("ylabel", y, SIZE, height, 3), color=INK)
    ax.set_title(**_wrapped("label", note, SMALL, width, 4), color=MUTED, loc="left")


def _wrapped(keyword: str, text: str, size: float, room: float, n_lines: int) -> dict[str, Any]:
    lines = "\n".join(FONTS.wrap(text, size, 0.95 * room, n_lines))
    return {keyword: lines, "fontsize": size, **plain(lines)}


def name_ticks(
    axis: Axis, places: Sequence[float], names: Sequence[str], n_lines: int = 2, room: float = _NAME_ROOM
) -> None:
    """Names stand on end if they would meet, and are thinned out if they still would."""
    width, height = _size_in_points(axis.axes)
    is_across, (low, high) = axis.axis_name == "x", axis.get_view_interval()  # type: ignore[attr-defined]
    steps = [abs(b - a) for a, b in pairwise(places)]
    pitch = (width if is_across else height) * min(steps, default=abs(high - low)) / abs(high - low)
    wrapped = FONTS.wrap_each(names, SMALL, room, max(1, min(n_lines, int(pitch / SMALL / LINE_HEIGHT))))
    is_turned = is_across and any(FONTS.width(line, SMALL) > pitch - 6 for own in wrapped for line in own)
    stride = 1 if is_across and not is_turned else math.ceil(1.1 * SMALL / pitch)
    texts = ["\n".join(lines) for lines in wrapped[::stride]]
    axis.set_ticks(places[::stride], texts, rotation=90 * is_turned, **plain("".join(texts)))
    axis.grid(False)


def as_percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 9) + 0:g}%")


def as_counts(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")


def add_legend(ax: Axes, entries: Iterable[Entry]) -> None:
    """To the right of the axes, where it hides nothing, in as many columns as their height calls for."""
    entries = list(entries)
    if not entries:
        return
    handles, names = zip(*entries[:_MOST_IN_LEGEND], strict=True)
    wrapped = FONTS.wrap_each(names, SMALL, _NAME_ROOM)
    title = f"The first {len(names)} of {len(entries):,}" if len(names) < len(entries) else None
    tallest, room = (
        max(map(len, wrapped)) * SMALL * LINE_HEIGHT + 4,
        _size_in_points(ax)[1] - 15 * bool(title),
    )
    legend = ax.legend(
        handles,
        ["-"] * len(handles),  # The names come afterwards, as matplotlib hides those that begin with "_".
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        borderaxespad=0,
        borderpad=0,
        labelspacing=0.4,
        frameon=False,
        fontsize=SMALL,
        title=title,
        title_fontsize=SMALL,
        ncols=math.ceil(len(handles) / max(1, room // tallest)),
    )
    for label, text in zip(legend.get_texts(), map("\n".join, wrapped), strict=True):
        label.set(text=text, color=INK, **plain(text))


def add_scale(ax: Axes, colored: ScalarMappable, name: str) -> Colorbar:
    """A colour bar that belongs to the axes, and so moves with them."""
    scale = ax.figure.colorbar(colored, cax=ax.inset_axes((1.03, 0, 0.03, 1)))
    scale.set_label(name, fontsize=SIZE, color=INK)
    scale.ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=SMALL)
    scale.ax.spines[:].set_visible(False)
    return scale


def _size_in_points(ax: Axes) -> tuple[float, float]:
    per_pixel = POINTS_PER_INCH / ax.figure.dpi
    return ax.bbox.width * per_pixel, ax.bbox.height * per_pixel


def height_for(n_rows: int, row: float = 0.34) -> float:
    """In inches, for a list of named rows."""
    return max(1.0, row * n_rows)


def require(name: str, value: Any, rule: Rule) -> None:
    if not rule.accepts(value):
        raise InputError(f"{name} must be {rule.description}, not {value!r}.")


def kind_of(thing: Any) -> str:
    return f"this {type(thing).__name__}"


def unsuitable(thing: Any, wanted: str) -> InputError:
    return InputError(f"This plot needs {wanted}, not {kind_of(thing)}.")
