"""A decision tree as a scene: downwards while that is narrow enough, and otherwise from left to right."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from prudent.learners.trees.outline import Step
from prudent.present.palette import BLUE, GREY, INK, MUTED, PAPER, color_of, tint
from prudent.present.scenes.lettering import Lettering, amount, percent
from prudent.present.scenes.shapes import LINE_HEIGHT, MARGIN, Box, Curve, Label, Scene, baseline, through
from prudent.present.scenes.tidy import tidy_places

_SIZE, _SMALL = 9.5, 8.5
_ROOM, _PAD, _GAP, _LINK = 135.0, 5.0, 8.0, 22.0
_WIDEST = 900.0


class _Line(NamedTuple):
    text: str
    size: float = _SMALL
    color: str = MUTED
    is_bold: bool = False


@dataclass(frozen=True)
class _Block:
    """Centred lines of text."""

    lines: list[_Line]
    width: float
    height: float

    @classmethod
    def of(cls, lines: list[_Line], lettering: Lettering, pad: float) -> "_Block":
        width = max((lettering.width(line.text, line.size, line.is_bold) for line in lines), default=0.0)
        height = sum(line.size * LINE_HEIGHT for line in lines)
        return cls(lines, width + 3 * pad, height + 2 * pad) if lines else cls([], 0.0, 0.0)

    def labels(self, left: float, top: float) -> list[Label]:
        heights = [line.size * LINE_HEIGHT for line in self.lines]
        tops = accumulate(heights, initial=top + (self.height - sum(heights)) / 2)
        return [
            Label(left + self.width / 2, baseline(y, size), text, size, "middle", color, is_bold)
            for (text, size, color, is_bold), y in zip(self.lines, tops, strict=False)
        ]


def tree_scene(
    steps: Sequence[Step], classes: Sequence[str], lettering: Lettering | None = None, widest: float = _WIDEST
) -> Scene:
    """`classes` name the steps' labels, and are empty for regression."""
    lettering = lettering or Lettering()
    asked = lettering.wrap_each([step.question or "" for step in steps], _SIZE, _ROOM, 3, is_bold=True)
    named = lettering.wrap_each(classes, _SIZE, _ROOM, 2, is_bold=True)
    answered = lettering.wrap_each([step.answer for step in steps], _SMALL, _ROOM, 4)
    answers = [
        _Block.of([_Line(line, color=INK) for line in lines if line], lettering, 2) for lines in answered
    ]
    boxes = [
        _Block.of(_contents(step, question, named), lettering, _PAD)
        for step, question in zip(steps, asked, strict=True)
    ]
    scene = _arranged(steps, answers, boxes, is_downwards=True)
    return scene if scene.width <= widest else _arranged(steps, answers, boxes, is_downwards=False)


def _contents(step: Step, question: list[str], classes: list[list[str]]) -> list[_Line]:
    rows = f"{step.n_rows:,} row{'s' * (step.n_rows != 1)}"
    if step.question is not None:
        heading, details = question, [rows]
    elif step.n_leaves > 1:
        details = [f"{step.n_leaves:,} leaves, {rows}"]
        span = [f"{amount(step.low)} to {amount(step.high)}"]
        heading = span if step.label is None else ["most often", *classes[step.label]]
    elif step.label is None:
        heading, details = [amount(step.low)], [rows]
    else:
        heading, details = classes[step.label], [f"{percent(step.low)}, {rows}"]
    return [*(_Line(line, _SIZE, INK, True) for line in heading), *map(_Line, details)]


def _fills(steps: Sequence[Step]) -> list[str]:
    """A leaf has its class's colour, stronger if it is surer; or for a quantity, stronger if it is higher."""
    values = [step.low for step in steps if step.is_leaf] or [0.0]
    least, spread = min(values), max(values) - min(values) or 1

    def fill(step: Step) -> str:
        if step.label is None:
            return tint(BLUE, 0.06 + 0.34 * (step.low - least) / spread)
        return tint(color_of(step.label), 0.08 + 0.3 * step.low**2)

    return [fill(step) if step.is_leaf else PAPER for step in steps]


def _arranged(steps: Sequence[Step], answers: list[_Block], boxes: list[_Block], is_downwards: bool) -> Scene:
    """Worked out across and along the tree. At each depth come the links, the answers, then the boxes."""

    def turned(first: float, second: float) -> tuple[float, float]:
        """From (across, along) to (x, y), and back."""
        return (first, second) if is_downwards else (second, first)

    answer_sizes, box_sizes = ([turned(one.width, one.height) for one in part] for part in (answers, boxes))
    breadths = [max(answer[0], box[0]) for answer, box in zip(answer_sizes, box_sizes, strict=True)]
    places = [MARGIN + at for at in tidy_places([step.parent for step in steps], breadths, _GAP)]
    forks, starts, end = [], [], MARGIN - _LINK
    for depth in range(1 + max(step.depth for step in steps)):
        level = [at for at, step in enumerate(steps) if step.depth == depth]
        forks.append(end + _LINK / 2)
        starts.append(end + _LINK + max(answer_sizes[at][1] for at in level) + 5 * (depth > 0))
        end = starts[-1] + max(box_sizes[at][1] for at in level)
    far_side = max(place + breadth / 2 for place, breadth in zip(places, breadths, strict=True))
    scene = Scene(*turned(far_side + MARGIN, end + MARGIN))

    def add(block: _Block, place: float, start: float, **style: object) -> None:
        left, top = turned(place - turned(block.width, block.height)[0] / 2, start)
        scene.areas.append(Box(left, top, block.width, block.height, **style))  # type: ignore[arg-type]
        scene.labels += block.labels(left, top)

    for at, (step, fill) in enumerate(zip(steps, _fills(steps), strict=True)):
        place, start, is_split = places[at], starts[step.depth], step.question is not None
        is_cut = not (is_split or step.is_leaf)
        add(boxes[at], place, start, fill=fill, edge=MUTED, radius=0 if is_split else 7, is_dashed=is_cut)
        if at:
            origin, fork = places[step.parent], forks[step.depth]
            corners = (origin, starts[step.depth - 1]), (origin, fork), (place, fork), (place, start)
            scene.curves.append(Curve(through(*(turned(*corner) for corner in corners)), GREY))
            add(answers[at], place, start - 5 - answer_sizes[at][1])
    return scene
