"""Fitting users' text into a width."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from prudent.core.text import printable

_LONGEST = 400  # Characters. No label has room for more, so more are not measured.
_BREAKS = " _-/,"


class Lettering:
    """Generous guesses at widths, for any sans-serif font. Whoever knows the font overrides them."""

    def character_width(self, character: str, is_bold: bool) -> float:
        """As a share of the font's size."""
        if unicodedata.east_asian_width(character) in "WF":
            return 1.25
        usual = 0.36 if character in " iIjlft.,:;'|!()" else 0.76 if character.isupper() else 0.64
        return (1.0 if character in "mwMW@%…" else usual) * (1.12 if is_bold else 1)

    def shown(self, text: str) -> str:
        """The text on one line, in characters that can be drawn."""
        return printable(" ".join(text.split()))

    def width(self, text: str, size: float, is_bold: bool = False) -> float:
        return size * sum(self.character_width(character, is_bold) for character in text)

    def wrap(self, text: str, size: float, room: float, n_lines: int = 3, is_bold: bool = False) -> list[str]:
        """At most `n_lines`. What is left out is taken from before the end, where names tend to differ."""
        rest = self.shown(text if len(text) <= 2 * _LONGEST else text[:_LONGEST] + text[-_LONGEST:])
        lines: list[str] = []
        while (fitting := self._fitting(rest, room / size, is_bold)) < len(rest):
            if len(lines) == n_lines - 1:
                head, tail = (
                    self._fitting(part, room / size / 2 - 0.5, is_bold) for part in (rest, rest[::-1])
                )
                return [*lines, f"{rest[:head].rstrip()}…{rest[-tail:].lstrip()}"]
            last_break = max(rest.rfind(mark, 0, fitting + (mark == " ")) for mark in _BREAKS) + 1
            end = last_break if last_break > fitting // 3 else fitting
            lines.append(rest[:end].rstrip())
            rest = rest[end:].lstrip()
        return [*lines, rest]

    def wrap_each(
        self, names: Iterable[str], size: float, room: float, n_lines: int = 2, is_bold: bool = False
    ) -> list[list[str]]:
        """Names that would look the same once shortened are numbered."""
        wrapped = [(name, tuple(self.wrap(name, size, room, n_lines, is_bold))) for name in names]
        seen: Counter[tuple[str, ...]] = Counter()
        numbers = {}
        for name, lines in dict.fromkeys(wrapped):
            seen[lines] += 1
            numbers[name] = seen[lines]
        return [
            [*lines[:-1], lines[-1] + f" ({numbers[name]})" * (seen[lines] > 1)] for name, lines in wrapped
        ]

    def _fitting(self, text: str, room: float, is_bold: bool) -> int:
        """How many of the first characters fit, and at least one."""
        ends = accumulate(self.character_width(character, is_bold) for character in text)
        return max(1, sum(end <= room for end in ends))


def percent(share: float) -> str:
    """Only what is impossible shows as 0%, and only what is certain as 100%."""
    if 1e-12 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-12:
        return ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def amount(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"
