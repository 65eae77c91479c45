"""Which spellings mean the same category, when learning and when predicting."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from prudent.core.findings import Finding

BLANK = -1
UNSEEN = -2

_COMMON = 0.1  # A spelling is common if it has this share of the rows of its commonest variant.
_SHORT_WORDS = {"no", "ok"}
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?")
_TRUTHS = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)
_MOST_EXAMPLES = 3


class Levels(NamedTuple):
    """The categories of a column, commonest first, and the category of each text (or BLANK)."""

    names: tuple[str, ...]
    of_text: list[int]
    findings: list[Finding]


def tidy(text: str) -> str:
    """Without the differences that can't be seen: padding, runs of spaces, composed accents."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def learn_levels(texts: Sequence[str], counts: Iterable[int], column: str | None) -> Levels:
    """Merge the spellings of each category. The result does not depend on the order of `texts`."""
    spellings = list(map(tidy, texts))
    rows: dict[str, int] = {}
    for spelling, count in zip(spellings, counts, strict=True):
        if spelling and count:
            rows[spelling] = rows.get(spelling, 0) + count
    merged_into, apart = _settle_case(rows)
    for spelling, name in merged_into.items():
        rows[name] += rows.pop(spelling)
    names = _commonest_first(rows, rows)
    position = {name: index for index, name in enumerate(names)}
    of_text = [position.get(merged_into.get(spelling, spelling), BLANK) for spelling in spellings]
    findings = _describe(_variants(texts, of_text, len(names)), apart, column)
    return Levels(tuple(names), of_text, findings)


def _commonest_first(spellings: Iterable[str], rows: dict[str, int]) -> list[str]:
    alphabetical = sorted(sorted(spellings), key=str.casefold)
    return sorted(alphabetical, key=rows.__getitem__, reverse=True)


def _settle_case(rows: dict[str, int]) -> tuple[dict[str, str], list[list[str]]]:
    """The spellings that give way to one in another case, and the groups that stay apart."""
    merged_into: dict[str, str] = {}
    apart = []
    folded = Counter(map(str.casefold, rows))
    groups = defaultdict(list)
    for spelling in rows if len(folded) < len(rows) else ():
        if folded[spelling.casefold()] > 1:
            groups[spelling.casefold()].append(spelling)
    for group in sorted(_commonest_first(group, rows) for group in groups.values()):
        if _case_matters([spelling for spelling in group if rows[spelling] >= _COMMON * rows[group[0]]]):
            apart.append(group)
        else:
            merged_into.update(dict.fromkeys(group[1:], group[0]))
    return merged_into, apart


def _case_matters(common: list[str]) -> bool:
    """Whether common spellings are codes (AA, Aa; AaBb, aaBB), and not one word typed several ways."""
    folded = common[0].casefold()
    if len(common) < 2 or folded in _SHORT_WORDS:
        return False
    as_words_are = {folded.lower(), folded.upper(), folded.title(), folded.capitalize()}
    oddly_cased = [
        spelling
        for spelling in common
        if spelling.casefold() == spelling.lower() and spelling not in as_words_are
    ]
    letters = [letter for letter in folded if letter.isalpha()]
    return len(letters) <= 2 or len(set(letters)) == 1 or (len(oddly_cased) > 0 and " " not in folded)


def _variants(texts: Sequence[str], of_text: list[int], n_levels: int) -> list[list[str]]:
    """The texts of each category that has several."""
    if len(of_text) - of_text.count(BLANK) == n_levels:
        return []
    groups = defaultdict(set)
    for text, level in zip(texts, of_text, strict=True):
        groups[level].add(text)
    return [sorted(group) for level, group in sorted(groups.items()) if level != BLANK and len(group) > 1]


def _describe(merged: list[list[str]], apart: list[list[str]], column: str | None) -> list[Finding]:
    findings = []
    if merged:
        message = f"Spellings taken as one category: {_examples(merged)}."
        findings.append(Finding("merged_spellings", column, message))
    if apart:
        message = f"Codes that differ only by case, kept apart as each is common: {_examples(apart)}."
        findings.append(Finding("case_matters", column, message))
    return findings


def _examples(groups: list[list[str]]) -> str:
    shown = "; ".join(", ".join(map(repr, group)) for group in groups[:_MOST_EXAMPLES])
    return shown + (f"; and {len(groups) - _MOST_EXAMPLES} more" if len(groups) > _MOST_EXAMPLES else "")


class LevelFinder:
    """Finds a text's category: as it is spelt, else in another case, else by its value (1, 1.0, true)."""

    def __init__(self, names: Sequence[str]) -> None:
        self._is_boolean = all(name.casefold() in _TRUTHS for name in names)
        self._exact = {name: level for level, name in enumerate(names)} | {"": BLANK}
        self._loose: dict[object, int] = {}
        for level, name in enumerate(names):
            key = self._meaning(name)
            self._loose[key] = UNSEEN if key in self._loose else level  # Never guess between two.

    def __call__(self, text: str) -> int:
        """The level of `text`, or BLANK, or UNSEEN."""
        level = self._exact.get(text)
        if level is None:
            level = self._exact.get(text := tidy(text))
        return self._loose.get(self._meaning(text), UNSEEN) if level is None else level

    def _meaning(self, text: str) -> object:
        folded = text.casefold()
        if _PLAIN_NUMBER.fullmatch(folded):
            return Decimal(folded)
        return _TRUTHS.get(folded, folded) if self._is_boolean else folded
