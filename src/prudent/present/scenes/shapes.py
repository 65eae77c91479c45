"""What a scene is made of. Units are points, and y runs downwards, as in SVG."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from prudent.present.palette import INK, MUTED, PAPER

Point: TypeAlias = tuple[float, float]

MARGIN = 6.0
LINE_HEIGHT = 1.25  # Times the size of the letters.


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float
    fill: str = PAPER
    edge: str | None = None
    radius: float = 0.0
    is_dashed: bool = False


@dataclass(frozen=True)
class Polygon:
    corners: tuple[Point, ...]
    fill: str
    edge: str | None = None


@dataclass(frozen=True)
class Curve:
    """A start, and then three points for each cubic Bézier segment."""

    points: tuple[Point, ...]
    color: str = MUTED
    is_dashed: bool = False


@dataclass(frozen=True)
class Label:
    """One line of plain text. `y` is its baseline."""

    x: float
    y: float
    text: str
    size: float
    anchor: Literal["start", "middle", "end"] = "middle"
    color: str = INK
    is_bold: bool = False


@dataclass
class Scene:
    """Draw the curves, then the areas in their order, then the labels."""

    width: float
    height: float
    curves: list[Curve] = field(default_factory=list)
    areas: list[Box | Polygon] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


def baseline(top: float, size: float) -> float:
    """Of a line of text that begins at `top`."""
    return top + 0.95 * size


def through(*corners: Point) -> tuple[Point, ...]:
    """A curve's points for straight lines between the corners."""
    return corners[0], *(point for corner in corners[1:] for point in (corner,) * 3)
