"""A scene on matplotlib's axes."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.patches import FancyBboxPatch
from matplotlib.path import Path
from matplotlib.text import Text

from prudent.plot.canvas import POINTS_PER_INCH, canvas
from prudent.plot.fonts import plain
from prudent.present.scenes.shapes import Box, Label, Polygon, Scene

_LONGEST_SIDE = 100  # Inches. A larger scene is scaled down, or its pixels would fill the memory.
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


class _ScaledText(Text):
    """Letters that grow and shrink with the scene, so that they fit their boxes in axes of any size."""

    def __init__(self, label: Label) -> None:
        style: dict[str, Any] = {"ha": _ALIGNMENTS[label.anchor], "va": "baseline", **plain(label.text)}
        weight = "bold" if label.is_bold else "normal"
        super().__init__(
            label.x, label.y, label.text, color=label.color, size=label.size, weight=weight, **style
        )
        self._size_in_scene = label.size
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        (start, _), (end, _) = self.get_transform().transform([(0, 0), (self._size_in_scene, 0)])
        self.set_fontsize(abs(end - start) / renderer.points_to_pixels(1.0))
        super().draw(renderer)


def paint(scene: Scene, ax: Axes | None) -> Axes:
    """New axes get the scene at its own size. In the user's, it is as large as fits."""
    inch = max(POINTS_PER_INCH, max(scene.width, scene.height) / _LONGEST_SIDE)
    with canvas(ax, scene.width / inch, scene.height / inch) as ax:
        ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
        ax.set_axis_off()
        curves = [
            Path(curve.points, [Path.MOVETO, *[Path.CURVE4] * (len(curve.points) - 1)])
            for curve in scene.curves
        ]
        _add(ax, curves, ["none"], [curve.color for curve in scene.curves], scene.curves)
        edges = [area.edge or "none" for area in scene.areas]
        _add(ax, list(map(_outline, scene.areas)), [area.fill for area in scene.areas], edges, scene.areas)
        for label in scene.labels:
            ax.add_artist(_ScaledText(label)).set_clip_on(True)
    return ax


def _add(ax: Axes, paths: list[Path], fills: list[str], edges: list[str], shapes: list[Any]) -> None:
    if paths:
        dashes = ["--" if getattr(shape, "is_dashed", False) else "-" for shape in shapes]
        style: dict[str, Any] = {
            "facecolors": fills,
            "edgecolors": edges,
            "linestyles": dashes,
            "linewidths": 0.9,
        }
        drawn = PathCollection(paths, transform=ax.transData, **style)
        ax.add_collection(drawn, autolim=False)


def _outline(area: Box | Polygon) -> Path:
    if isinstance(area, Polygon):
        return Path([*area.corners, area.corners[0]], closed=True)
    box = (area.left, area.top), area.width, area.height
    return FancyBboxPatch(*box, boxstyle=f"round, pad=0, rounding_size={area.radius}").get_path()
