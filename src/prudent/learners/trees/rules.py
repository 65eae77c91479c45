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


@dataclass(frozen=True)
class _Range:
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


@dataclass(frozen=True)
class _Levels:
    """These codes, or if `excluded`, all but these."""

    codes: frozenset[int] = frozenset()
    excluded: bool = True

    def only(self, codes: frozenset[int]) -> "_Levels":
        return _Levels(codes - self.codes if self.excluded else codes & self.codes, False)

    def without(self, codes: frozenset[int]) -> "_Levels":
        return replace(self, codes=self.codes | codes if self.excluded else self.codes - codes)

    def describe(self, feature: Feature, had_blanks: bool) -> str:
        levels = feature.levels or ()
        codes, excluded = self.codes, self.excluded
        if excluded and len(levels) + had_blanks <= 2 * len(codes):  # The others are the shorter list.
            codes, excluded = frozenset(range(not had_blanks, len(levels) + 1)) - codes, False
        if codes == {BLANK}:
            return f"{feature.name} is {'not ' * excluded}blank"
        names = [levels[code - 1] if code != BLANK else "(blank)" for code in sorted(codes)]
        if len(names) == 1:
            return f"{feature.name} {'!=' if excluded else '='} {names[0]}"
        return f"{feature.name} {'not in' if excluded else 'in'} {{{', '.join(names)}}}"


def rules_of(
    tree: Trees, features: Sequence[Feature], had_blanks: Sequence[bool], outcome: Callable[[Floats], str]
) -> list[str]:
    """One rule for each leaf. All that a path asks of one feature is said in one condition."""
    rules = []
    nodes = tree.nodes
    pending: list[tuple[int, dict[int, _Range | _Levels]]] = [(0, {})]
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
        branches = list(enumerate(_narrowed(tree, node, path.get(feature)), start=int(node["child"])))
        pending.extend((child, path | {feature: part}) for child, part in reversed(branches))
    return rules


def _narrowed(tree: Trees, node: Record, known: _Range | _Levels | None) -> Iterator[_Range | _Levels]:
    """What is known of the node's feature down each branch."""
    kind, detail = node["test"] & KIND, int(node["detail"])
    if kind < MASK:
        span, threshold = (
            known if isinstance(known, _Range) else _Range(),
            float(np.int64(detail).view(np.float64)),
        )
        yield _Range(span.above, min(span.up_to, threshold), span.blanks and kind != BLANKS_HIGH)
        yield _Range(max(span.above, threshold), span.up_to, span.blanks and kind == BLANKS_HIGH)
        return
    levels = known if isinstance(known, _Levels) else _Levels()
    if kind == MASK:
        codes = [code for code in range(MASK_CODES) if detail >> code & 1]
    else:
        codes = tree.lists[detail + LIST_HEADER :][: tree.lists[detail]].tolist()
    if kind == MULTIWAY:
        yield from (levels.only(frozenset([code])) for code in codes)
    else:
        yield from (levels.without(frozenset(codes)), levels.only(frozenset(codes)))
