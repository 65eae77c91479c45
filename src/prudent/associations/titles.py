"""What a file of baskets has that is not a basket or an item: titles, totals, gaps and labels."""

import re
from dataclasses import replace

import numpy as np

from prudent.associations.baskets import LEFT_OUT, Baskets, collect, starts_of
from prudent.associations.headings import are_numbered, role_of
from prudent.associations.shape import SAMPLE_ROWS
from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import counted
from prudent.tables.files.footer import is_footer_label
from prudent.tables.files.rows import kind_of, left_out

MOST_TITLES = 5
_RARE = 0.05
_TITLE = re.compile(
    r"(?i)^(#( |$|#)|//|```)|\b(report|export(ed)?|generated|baskets|transactions|sales|orders)\b"
)


def tidied(written: Baskets) -> Baskets:
    """Without titles, totals, empty lines and a first column of labels."""
    lines = _without_padding(written).with_spellings_merged()
    start, stop = _count_titles(lines), len(lines) - _count_footers(lines)
    findings = _left_out(lines, range(start), "title", "a title or header")
    findings += _left_out(lines, range(stop, len(lines)), "totals", "totals or a note")
    sizes = np.diff(lines.starts[start : stop + 1])
    filled = np.flatnonzero(sizes)
    if not len(filled):
        raise InputError("It has no baskets.")
    if n_empty := int(filled[-1] - filled[0] + 1 - len(filled)):
        findings.append(Finding("empty_rows", None, f"Left out {counted(n_empty, 'empty line')}."))
    starts, codes = starts_of(sizes[filled]), lines.codes[lines.starts[start] : lines.starts[stop]]
    header = _words(lines, start - 1) if start else []
    if _are_labels(lines, codes[starts[:-1]], header) and sizes.max() > 1:
        findings.append(Finding("labels", None, "Took the first cell of each line for a label, not an item."))
        codes[starts[:-1]] = LEFT_OUT
    return collect(starts, codes, lines.items).noting([*lines.findings, *findings])


def _left_out(lines: Baskets, which: range, kind: str, what: str) -> list[Finding]:
    return [left_out(kind, what, line, _words(lines, line)) for line in which if lines[line]]


def _without_padding(lines: Baskets) -> Baskets:
    """A space after each comma is not worth a finding about spellings."""
    return replace(lines, items=tuple(str(item).strip() for item in lines.items))


def _words(lines: Baskets, line: int) -> list[str]:
    return [str(item) for item in lines[line]]


def _are_unique(lines: Baskets, line: int) -> list[bool]:
    """For each item of a line, whether no other line has it."""
    return list(lines.counts[lines.codes[lines.starts[line] : lines.starts[line + 1]]] == 1)


def _count_titles(lines: Baskets) -> int:
    """A line is a title only if its words are met nowhere else, and something more sets it apart."""
    n_titles = 0
    among_numbers = all(kind_of(str(lines.items[code])) == "number" for code in lines.counts.argsort()[-20:])
    for line in range(min(MOST_TITLES, len(lines))):
        words, unique = _words(lines, line), _are_unique(lines, line)
        has_word = any(
            is_unique and kind_of(word) == "word" for word, is_unique in zip(words, unique, strict=True)
        )
        if words and has_word and (among_numbers or words[0] in ("#", "//")):
            n_titles = line + 1
        elif not all(unique):
            if not (has_word and are_numbered(words[1:])):
                break
            n_titles = line + 1
        elif has_word and (
            lines[line + 1 : line + 2] == [[]] or _is_heading(words) or _is_lone_phrase(lines, words)
        ):
            n_titles = line + 1
    return n_titles


def _is_lone_phrase(lines: Baskets, words: list[str]) -> bool:
    """Whether a line starts as a sentence does, in a file where hardly any has only items of its own."""
    commonest = str(lines.items[lines.counts.argmax()])
    is_phrase = words[0][0].isupper() and (
        commonest.islower() or len(" ".join(words).split()) > len(words) + 1
    )
    if not is_phrase:
        return False
    n_shared = np.diff(starts_of((lines.counts > 1)[lines.codes])[lines.starts])
    return bool(np.mean((n_shared == 0) & (np.diff(lines.starts) > 0)) <= _RARE)


def _is_heading(words: list[str]) -> bool:
    n_roles = sum(role_of(word) is not None for word in words)
    is_header = n_roles >= min(2, len(words)) or are_numbered(words) or are_numbered(words[1:])
    return is_header or words[0].endswith(":") or bool(_TITLE.search(" ".join(words)))


def _count_footers(lines: Baskets) -> int:
    n_footers = 0
    for line in range(len(lines) - 1, max(len(lines) - MOST_TITLES, 1), -1):
        words = _words(lines, line)
        if words and not (_are_unique(lines, line)[0] and is_footer_label(" ".join(words))):
            break
        n_footers += 1
    return n_footers


def _are_labels(lines: Baskets, firsts: Array, header: list[str]) -> bool:
    """Whether the lines start with what a header sets apart, with dates, or with T1, T2, T3."""
    if len(header) > 2 and are_numbered(header[1:]) and not are_numbered(header):
        return True
    if len(header) > 1 and role_of(header[0]) in ("basket", "customer"):
        return True
    if all(kind_of(str(lines.items[code])) == "date" for code in firsts[:SAMPLE_ROWS]):
        return True
    if len(firsts) < 3 or (lines.counts[firsts] > 1).any():
        return False
    shapes = {re.sub(r"\d+", "0", str(lines.items[code])) for code in firsts[:SAMPLE_ROWS]}
    return len(shapes) == 1 and "0" in shapes.pop() and bool((lines.counts > 1).any())
