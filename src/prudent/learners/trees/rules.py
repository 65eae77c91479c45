"""A tree as if/then rules, in the user's own units and category names."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prudent.core.arrays import Floats
from prudent.learners.trees.nodes import (
    BLANKS_HIGH,
    KIND,
    KIND_BITS,
    LEAF,
    LIST_HEADER,
    MASK,
    MASK_CODES,
    MULTIWAY,
    Record,
    Trees,
)
from prudent.tables.bins import BLANK
from prudent.tables.features import Feature

_MOST_ON_BRANCH = 8  # Categories.


@dataclass(frozen=True)
class Range:
    """Numbers in (above, up_to], and perhaps blanks."""

    above: float = -math.inf
    up_to: float = math.inf
    blanks: bool = True

    def describe(self, feature: Feature, had_blanks: bool) -> str:
        if self.above >= self.up_to:
            return f"{feature.name} is blank"
        if self.above == -math.inf and self.up_to == math.inf:
            return f"{feature.name} is not blank"
        if self.up_to == math.inf:
            text = f"{feature.name} > {feature.show(self.above)}"
        else:
            lower = "" if self.above == -math.inf else f"{feature.show(self.above)} < "
            text = f"{lower}{feature.name} <= {feature.show(self.up_to)}"
        return f"({text} or blank)" if self.blanks and had_blanks else text

    def answer(self, feature: Feature, had_blanks: bool) -> str:
        """Without the feature's name, as on a branch in a picture."""
        if self.above >= self.up_to:
            return "blank"
        bounds = ((">", self.above), ("≤", self.up_to))
        text = " and ".join(f"{sign} {feature.show(bound)}" for sign, bound in bounds if math.isfinite(bound))
        return text + " or blank" * (self.blanks and had_blanks) if text else "not blank"


@dataclass(frozen=True)
class Levels:
    """These codes, or if `excluded`, all but these."""

    codes: frozenset[int] = frozenset()
    excluded: bool = True

    def only(self, codes: frozenset[int]) -> "Levels":
        return Levels(codes - self.codes if self.excluded else codes & self.codes, False)

    def without(self, codes: frozenset[int]) -> "Levels":
        return replace(self, codes=self.codes | codes if self.excluded else self.codes - codes)

    def describe(self, feature: Feature, had_blanks: bool) -> str:
        codes, names, excluded = self._shorter_list(feature, had_blanks)
        if codes == {BLANK}:
            return f"{feature.name} is {'not ' * excluded}blank"
        if len(names) == 1:
            return f"{feature.name} {'!=' if excluded else '='} {names[0]}"
        return f"{feature.name} {'not in' if excluded else 'in'} {{{', '.join(names)}}}"

    def answer(self, feature: Feature, had_blanks: bool) -> str:
        _, names, excluded = self._shorter_list(feature, had_blanks)
        if len(names) > _MOST_ON_BRANCH:
            names[_MOST_ON_BRANCH - 2 :] = [f"and {len(names) - _MOST_ON_BRANCH + 2:,} more"]
        return "all but " * excluded + ", ".join(names)

    def _shorter_list(self, feature: Feature, had_blanks: bool) -> tuple[frozenset[int], list[str], bool]:
        """These codes or all the others, their names, and whether they are the excluded ones."""
        levels = feature.levels or ()
        codes, excluded = self.codes, self.excluded
        if excluded and len(levels) + had_blanks <= 2 * len(codes):
            codes, excluded = frozenset(range(not had_blanks, len(levels) + 1)) - codes, False
        return codes, [levels[code - 1] if code != BLANK else "(blank)" for code in sorted(codes)], excluded


def rules_of(
    tree: Trees, features: Sequence[Feature], had_blanks: Sequence[bool], outcome: Callable[[Floats], str]
) -> list[str]:
    """One rule for each leaf. All that a path asks of one feature is said in one condition."""
    rules = []
    nodes = tree.nodes
    pending: list[tuple[int, dict[int, Range | Levels]]] = [(0, {})]
    while pending:
        index, path = pending.pop()
        node = nodes[index]
        if node["test"] & KIND == LEAF:
            conditions = " and ".join(
                part.describe(features[at], had_blanks[at]) for at, part in path.items()
            )
            support = f"{node['detail']:,} row{'s' * int(node['detail'] != 1)}"
            result = f"{outcome(tree.values[node['child']])} ({support})"
            rules.append(f"if {conditions} then {result}" if path else f"always {result}")
            continue
        feature = int(node["test"] >> KIND_BITS)
        branches = list(enumerate(narrowed(tree, node, path.get(feature)), start=int(node["child"])))
        pending.extend((child, path | {feature: part}) for child, part in reversed(branches))
    return rules


def narrowed(tree: Trees, node: Record, known: Range | Levels | None) -> Iterator[Range | Levels]:
    """What is known of the node's feature down each branch."""
    kind, detail = int(node["test"]) & KIND, int(node["detail"])
    if kind < MASK:
        span, threshold = (
            known if isinstance(known, Range) else Range(),
            float(np.int64(detail).view(np.float64)),
        )
        yield Range(span.above, min(span.up_to, threshold), span.blanks and kind != BLANKS_HIGH)
        yield Range(max(span.above, threshold), span.up_to, span.blanks and kind == BLANKS_HIGH)
        return
    levels = known if isinstance(known, Levels) else Levels()
    if kind == MASK:
        codes = [code for code in range(MASK_CODES) if detail >> code & 1]
    else:
        codes = tree.lists[detail + LIST_HEADER :][: tree.lists[detail]].tolist()
    if kind == MULTIWAY:
        yield from (levels.only(frozenset([code])) for code in codes)
    else:
        yield from (levels.without(frozenset(codes)), levels.only(frozenset(codes)))
