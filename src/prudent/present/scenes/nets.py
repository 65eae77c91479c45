"""A Bayes net, Markov net or influence diagram as a scene, with a bar for each state's probability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

from prudent.core.errors import InputError
from prudent.networks.bayes import BayesNet
from prudent.networks.checks import listed, unknown_variable
from prudent.networks.diagrams.diagram import InfluenceDiagram
from prudent.networks.markov import MarkovNet
from prudent.present.palette import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, tint
from prudent.present.scenes.lettering import Lettering, amount, percent
from prudent.present.scenes.placing import place_graph
from prudent.present.scenes.shapes import LINE_HEIGHT, MARGIN, Box, Curve, Label, Polygon, Scene, baseline

Net = BayesNet | MarkovNet | InfluenceDiagram

MOST_NODES, MOST_ARCS = 500, 1_500
_MOST_STATES = 8
_NAME_SIZE, _STATE_SIZE = 9.5, 8.5
_NAME_ROOM, _STATE_ROOM, _NOTE_ROOM = 130.0, 130.0, 320.0
_PAD, _BAR, _FIGURES, _ROW, _POINT, _TIP = 6.0, 30.0, 35.0, 11.5, 9.0, 6.0


@dataclass(frozen=True)
class _Card:
    """A node's name, and its states with their probabilities, already fitted to their room."""

    kind: Literal["chance", "decision", "utility"]
    is_given: bool
    name: list[str]
    states: list[tuple[str, float]]
    width: float

    @property
    def height(self) -> float:
        return 2 * _PAD + len(self.name) * _NAME_SIZE * LINE_HEIGHT + len(self.states) * _ROW


def net_scene(
    net: Net, given: Any = None, bars: bool = True, variables: Any = None, lettering: Lettering | None = None
) -> Scene:
    """The bars are posteriors; in a diagram, under the best policy. `variables` draws only those nodes."""
    lettering, parents = lettering or Lettering(), _among(_parents(net), variables)
    beliefs, notes = _beliefs(net, given, list(parents)) if bars or given else ({}, [])
    known = {str(name): state for name, state in (given or {}).items() if state is not None}
    if known:
        notes.insert(0, "Given, in orange: " + ", ".join(_evidence(*pair) for pair in known.items()))
    names = lettering.wrap_each(parents, _NAME_SIZE, _NAME_ROOM, 3, is_bold=True)
    cards = [
        _card(_kind(net, name), name in known, lines, beliefs.get(name, {}) if bars else {}, lettering)
        for name, lines in zip(parents, names, strict=True)
    ]
    numbers, tip = {name: at for at, name in enumerate(parents)}, 0 if isinstance(net, MarkovNet) else _TIP
    arcs = [[numbers[parent] for parent in own] for own in parents.values()]
    placed = place_graph(arcs, [(card.width, card.height) for card in cards], tip)
    scene = Scene(placed.width, placed.height)
    for (_, child), points in placed.arcs.items():
        scene.curves.append(Curve(points, is_dashed=cards[child].kind == "decision"))
        if tip:
            x, y = points[-1]
            scene.areas.append(Polygon(((x - tip / 2.2, y), (x + tip / 2.2, y), (x, y + tip)), MUTED))
    for card, corner in zip(cards, placed.corners, strict=True):
        _add_card(scene, card, *corner)
    _add_notes(scene, notes, lettering)
    return scene


def _parents(net: Net) -> Mapping[str, Sequence[str]]:
    """In a Markov net, a variable's neighbours that a breadth-first search reaches before it."""
    if not isinstance(net, MarkovNet):
        return net.parents
    neighbors: dict[str, dict[str, None]] = {name: {} for name in net.variables}
    for factor in net.factors:
        for one, other in combinations(factor.variables, 2):
            neighbors[one][other] = neighbors[other][one] = None
    parents: dict[str, list[str]] = {}
    for start in neighbors:
        waiting = [start]
        for name in waiting:
            if name not in parents:
                parents[name] = [other for other in neighbors[name] if other in parents]
                waiting += neighbors[name]
    return parents


def _among(parents: Mapping[str, Sequence[str]], variables: Any) -> dict[str, list[str]]:
    wanted = dict.fromkeys(parents if variables is None else listed(variables))
    for name in wanted:
        if name not in parents:
            raise unknown_variable(name, parents)
    kept = {name: [parent for parent in parents[name] if parent in wanted] for name in wanted}
    n_arcs = sum(map(len, kept.values()))
    if not kept:
        raise InputError("There are no variables to draw. `add` returns a new net, so keep what it returns.")
    if len(kept) > MOST_NODES or n_arcs > MOST_ARCS:
        raise InputError(
            f"{len(kept):,} nodes and {n_arcs:,} arcs are too many to read; the limits are {MOST_NODES} "
            f"and {MOST_ARCS:,}. Choose some with variables=, such as a markov_blanket."
        )
    return kept


def _beliefs(net: Net, given: Any, names: list[str]) -> tuple[Mapping[str, Mapping[str, float]], list[str]]:
    """The marginals, and what must be said about them."""
    if not isinstance(net, InfluenceDiagram):
        return net.marginals(given, names), []
    solution = net.solve(given)
    note = f"If the best policy is followed. Expected utility: {amount(solution.expected_utility)}"
    return solution.policy.marginals(), [note]


def _evidence(name: Any, state: Any) -> str:
    if isinstance(state, Mapping):
        return f"likelihoods for {name}"
    is_several = isinstance(state, set | frozenset | list | tuple)
    return f"{name} = {' or '.join(sorted(map(str, state))) if is_several else state}"


def _kind(net: Net, name: str) -> Literal["chance", "decision", "utility"]:
    if isinstance(net, InfluenceDiagram) and name in (*net.decisions, *net.utilities):
        return "utility" if name in net.utilities else "decision"
    return "chance"


def _card(
    kind: Literal["chance", "decision", "utility"],
    is_given: bool,
    name: list[str],
    belief: Mapping[str, float],
    lettering: Lettering,
) -> _Card:
    states = list(belief.items())
    if len(states) > _MOST_STATES:
        likeliest = sorted(belief, key=belief.__getitem__, reverse=True)[: _MOST_STATES - 1]
        rest = [chance for state, chance in states if state not in likeliest]
        states = [*(pair for pair in states if pair[0] in likeliest), (f"{len(rest)} others", sum(rest))]
    fitted = lettering.wrap_each([state for state, _ in states], _STATE_SIZE, _STATE_ROOM, 1)
    states = [(line, chance) for [line], (_, chance) in zip(fitted, states, strict=True)]
    widths = [lettering.width(line, _NAME_SIZE, is_bold=True) + _PAD for line in name]
    widths += [lettering.width(state, _STATE_SIZE) + 4 + _BAR + _FIGURES for state, _ in states]
    return _Card(kind, is_given, name, states, max(widths) + 2 * _PAD + _POINT * (kind == "utility"))


def _add_card(scene: Scene, card: _Card, left: float, top: float) -> None:
    """As is usual, chance is round, a decision square and a utility pointed."""
    right, bottom = left + card.width, top + card.height
    color = ORANGE if card.is_given else BLUE
    if card.kind == "utility":
        upper = (left, (top + bottom) / 2), (left + _POINT, top), (right - _POINT, top)
        lower = [(left + right - x, top + bottom - y) for x, y in upper]
        scene.areas.append(Polygon((*upper, *lower), tint(GREEN, 0.2), GREEN))
    elif card.kind == "decision":
        scene.areas.append(Box(left, top, card.width, card.height, tint(color, 0.22), INK))
    else:
        fill = tint(color, 0.2 if card.is_given else 0.05)
        scene.areas.append(Box(left, top, card.width, card.height, fill, color, radius=11.0))
    y, bar = top + _PAD, right - _PAD - _FIGURES - _BAR
    for line in card.name:
        scene.labels.append(
            Label((left + right) / 2, baseline(y, _NAME_SIZE), line, _NAME_SIZE, is_bold=True)
        )
        y += _NAME_SIZE * LINE_HEIGHT
    for state, chance in card.states:
        line_at = baseline(y + 1, _STATE_SIZE)
        scene.labels.append(Label(left + _PAD, line_at, state, _STATE_SIZE, "start"))
        scene.labels.append(Label(right - _PAD, line_at, percent(chance), _STATE_SIZE - 0.5, "end"))
        scene.areas += [Box(bar, y + 2, _BAR, 8, FAINT), Box(bar, y + 2, _BAR * chance, 8, color)]
        y += _ROW


def _add_notes(scene: Scene, notes: list[str], lettering: Lettering) -> None:
    room = max(_NOTE_ROOM, scene.width - 4 * MARGIN)
    for line in (line for note in notes for line in lettering.wrap(note, _NAME_SIZE, room, 4)):
        scene.labels.append(
            Label(MARGIN, baseline(scene.height, _NAME_SIZE), line, _NAME_SIZE, "start", MUTED)
        )
        scene.width = max(scene.width, lettering.width(line, _NAME_SIZE) + 3 * MARGIN)
        scene.height += _NAME_SIZE * LINE_HEIGHT + 2
