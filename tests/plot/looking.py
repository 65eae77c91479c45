"""What a reader would see in a picture."""

import itertools
import warnings

from matplotlib.text import Text

LONG = (
    "A very long name, which goes on well past anything that a label has room for, and is number {} of them"
)
AWKWARD = [
    "$x$ and $\\frac{$",
    "<script>alert(1)</script>",
    "_hidden 🚀😀 東京",
    LONG.format(1),
    LONG.format(2),
]


def legend(ax):
    return [label.get_text() for label in ax.get_legend().get_texts()]


def texts(ax):
    return [label.get_text() for label in ax.texts]


def assert_legible(ax):
    """Of the text that is really drawn, none is cut off, overlaps another, or lacks a glyph."""
    drawn, draw = {}, Text.draw

    def noting(label, renderer):
        draw(label, renderer)
        if label.get_visible() and label.get_text().strip():
            drawn[id(label)] = label.get_text(), label.get_window_extent(renderer).padded(-1.5)

    Text.draw = noting
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Glyph|constrained_layout")
            ax.figure.canvas.draw()
    finally:
        Text.draw = draw
    assert drawn
    for text, box in drawn.values():
        assert all(ax.figure.bbox.contains(*corner) for corner in box.corners()), text
    for (text, box), (other, other_box) in itertools.combinations(drawn.values(), 2):
        assert not box.overlaps(other_box), (text, other)
