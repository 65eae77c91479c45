"""Files with a basket on each line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from prudent.associations.baskets import LEFT_OUT, Baskets, collect, starts_of
from prudent.associations.headings import are_numbered, role_of
from prudent.associations.shape import SAMPLE_ROWS
from prudent.associations.tokens import split_text
from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import counted, one_line
from prudent.tables.files.footer import is_footer_label
from prudent.tables.files.rows import Row, kind_of, left_out

# In a tie the earlier wins: names often hold commas, and seldom tabs.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_SAMPLE_CHARACTERS = 2**17
_MOST_TITLES = 5
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_TITLE = re.compile(
    r"(?i)^(#( |$|#)|//)|\b(report|export(ed)?|generated|baskets|transactions|sales|orders)\b"
)


def find_separator(text: str) -> str:
    """The mark that most lines have outside quotes, and spaces if there is none."""
    lines = [
        line for line in re.sub(r'(?<![^\n\t;|, ])"[^"]*"', "x", _start_of(text)).split("\n") if line.strip()
    ]
    body = lines[_MOST_TITLES:-_MOST_TITLES] if len(lines) > 4 * _MOST_TITLES else lines
    n_lines = {mark: sum(mark in line.strip(" ") for line in body) for mark in "\t;|,"}
    return next((mark for mark, n in n_lines.items() if n and 2 * n >= max(n_lines.values())), " ")


def separated_by(separator: str) -> str:
    return f"with items separated by {_SEPARATORS.get(separator, repr(separator))}"


def unwrapped(text: str) -> str:
    """A spreadsheet saves a column of whole baskets as lines in quotes, `"tea,milk"`."""
    if find_separator(text) != " " or not re.search(r'(?m)^"[^"\n]*[,;|][^"\n]*"$', _start_of(text)):
        return text
    rows = islice(_rows(text, " "), SAMPLE_ROWS)
    if any(len(row) > 1 and any("," in cell for cell in row) for row in rows):
        return text
    return "\n".join(map("".join, _rows(text, "\t")))


def with_tabs(text: str) -> str:
    """A table whose cells are separated by spaces, as the table reader takes it."""
    tabbed = io.StringIO()
    csv.writer(tabbed, delimiter="\t", lineterminator="\n").writerows(
        filter(None, row) for row in _rows(text, " ")
    )
    return tabbed.getvalue()


def first_rows(text: str, separator: str) -> list[Row]:
    rows = islice(_rows(_start_of(text), separator, is_whole=False), SAMPLE_ROWS)
    return [[cell.strip() or None for cell in row if cell or separator != " "] for row in rows]


def from_text(text: str, separator: str) -> Baskets:
    how = f"a basket on each line, {separated_by(separator)}"
    if re.match(r"\s*\[\s*\[", text):
        raise InputError("It holds JSON. Load it with json.load, and pass the lists.")
    if all(map(_is_bracketed, _start_of(text).strip().split("\n"))):
        return from_rows((items_in(line.strip(), separator) for line in io.StringIO(text)), how)
    if '"' in text:
        return from_rows(_rows(text, separator), how)
    return _tidied(split_text(text.removesuffix("\n"), separator, "\n")).read_as("lines", how)


def from_rows(rows: Iterable[Iterable[str]], how: str) -> Baskets:
    return _tidied(split_text("\x1e".join(map("\x1f".join, rows)), "\x1f", "\x1e")).read_as("lines", how)


def items_in(text: str, separator: str) -> list[str]:
    """The items of `tea, milk`, `{tea,milk}` or `['tea', 'milk']`."""
    if _is_bracketed(text):
        return [single or double for single, double in _QUOTED.findall(text)] or items_in(
            text[1:-1], separator
        )
    return [name for part in text.split(separator) if (name := part.strip())]


def _is_bracketed(text: str) -> bool:
    return re.fullmatch(r"\[[^][]*\]|\{[^{}]*\}", text.strip()) is not None


def _start_of(text: str) -> str:
    return text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]


def _rows(text: str, separator: str, is_whole: bool = True) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            # A name may run over two lines. More than that is a quote that swallows baskets.
            if (
                is_whole
                and reader.line_num > line
                and any(cell.count("\n") > 1 and separator in cell for cell in row)
            ):
                raise InputError(f"Line {line} opens a quote that is not closed.")
            line = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"Line {line} opens a quote that is not closed, or is too long ({one_line(error)})."
        ) from error


def _tidied(written: Baskets) -> Baskets:
    """Without titles, totals, empty lines and a first column of labels."""
    lines = _without_padding(written).with_spellings_merged()
    start, stop = _count_titles(lines), len(lines) - _count_footers(lines)
    findings = [
        left_out("title", "a title or header", line, _words(lines, line))
        for line in range(start)
        if lines[line]
    ]
    findings += [
        left_out("totals", "totals or a note", line, _words(lines, line))
        for line in range(stop, len(lines))
        if lines[line]
    ]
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
    for line in range(min(_MOST_TITLES, len(lines))):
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
        elif words and has_word and (lines[line + 1 : line + 2] == [[]] or _is_heading(words)):
            n_titles = line + 1
    return n_titles


def _is_heading(words: list[str]) -> bool:
    is_header = (
        all(map(role_of, words)) or are_numbered(words) or (len(words) > 2 and are_numbered(words[1:]))
    )
    return is_header or words[0].endswith(":") or bool(_TITLE.search(" ".join(words)))


def _count_footers(lines: Baskets) -> int:
    n_footers = 0
    for line in range(len(lines) - 1, max(len(lines) - _MOST_TITLES, 1), -1):
        words = _words(lines, line)
        if words and not (_are_unique(lines, line)[0] and is_footer_label(" ".join(words))):
            break
        n_footers += 1
    return n_footers


def _are_labels(lines: Baskets, firsts: Array, header: list[str]) -> bool:
    """Whether the lines start with what a header sets apart, or with T1, T2, T3."""
    if len(header) > 2 and are_numbered(header[1:]) and not are_numbered(header):
        return True
    if len(header) > 1 and role_of(header[0]) in ("basket", "customer"):
        return True
    if len(firsts) < 3 or (lines.counts[firsts] > 1).any():
        return False
    shapes = {re.sub(r"\d+", "0", str(lines.items[code])) for code in firsts[:SAMPLE_ROWS]}
    return len(shapes) == 1 and "0" in shapes.pop() and bool((lines.counts > 1).any())
