"""Bars and curves placed in percent, so that a page can stretch them while their text keeps its size."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]

_MOST_STEPS = 4
_LETTERS_ACROSS = 30


@dataclass(frozen=True)
class Bar:
    """`span` is an interval to draw across it. `start` and `width` are set by `scaled`."""

    label: str
    value: float
    text: str
    span: Point | None = None
    is_faint: bool = False
    start: float = 0.0
    width: float = 0.0


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] = ()

    def place(self, value: float) -> float:
        """In percent of its length. What is unbounded goes to an end."""
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(1.0, max(0.0, share)), 2)

    def spaced_ticks(self) -> tuple[tuple[float, str], ...]:
        """As many as fit side by side on a phone, and at least two."""
        room = max(2, _LETTERS_ACROSS // (2 + max(len(text) for _, text in self.ticks)))
        return self.ticks[:: 1 + (len(self.ticks) - 1) // room]


@dataclass(frozen=True)
class Chart:
    """In the data's units. `spans` are upright intervals (x, low, high), and `ideal` is a dashed line."""

    x: Axis
    y: Axis
    lines: dict[str, list[Point]]
    spans: list[tuple[float, float, float]] = field(default_factory=list)
    ideal: tuple[Point, Point] | None = None


def scaled(bars: Iterable[Bar], reaching: float = 0.0) -> list[Bar]:
    """On one scale, which includes 0 and `reaching`."""
    bars = list(bars)
    ends = _finite([0.0, reaching, *(end for bar in bars for end in (bar.value, *(bar.span or ())))])
    place = Axis("", min(ends), max(ends)).place
    return [
        replace(
            bar,
            start=min(place(0), place(bar.value)),
            width=round(abs(place(bar.value) - place(0)), 2),
            span=bar.span and (place(bar.span[0]), place(bar.span[1])),
        )
        for bar in bars
    ]


def axis_over(title: str, values: Iterable[float], show: Callable[[float], str] | None = None) -> Axis:
    """With ticks at round numbers.

    >>> [text for _, text in axis_over("price", [1_200, 4_700]).ticks]
    ['1000', '2000', '3000', '4000', '5000']
    """
    finite = _finite(values) or [0.0]
    low, high = min(finite), max(finite)
    rough = (high - low) / _MOST_STEPS or abs(high) / _MOST_STEPS or 1.0
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * size for size in (1, 2, 2.5, 5, 10, 20) if unit * size >= rough)
    first = math.floor(low / step)
    ticks = [step * n for n in range(first, max(first + 1, math.ceil(high / step)) + 1)]
    return Axis(title, ticks[0], ticks[-1], tuple((tick, (show or _plain)(tick)) for tick in ticks))


def share_tick(share: float) -> str:
    return f"{100 * share:.6g}%"


def _plain(number: float) -> str:
    """A year gets no comma."""
    return f"{number:,.12g}" if abs(number) >= 1e4 else f"{number:.10g}"


def _finite(values: Iterable[float]) -> list[float]:
    return [value for value in values if math.isfinite(value)]
