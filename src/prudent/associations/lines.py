"""Files with a basket on each line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from prudent.associations.baskets import Baskets, concatenated
from prudent.associations.pieces import shifted
from prudent.associations.shape import SAMPLE_ROWS
from prudent.associations.titles import MOST_TITLES, tidied
from prudent.associations.tokens import split_text
from prudent.core.errors import InputError
from prudent.tables.files.cells import one_line
from prudent.tables.files.rows import Row, filled_cells

# In a tie the earlier wins: names often hold commas, and seldom tabs.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_SAMPLE_CHARACTERS = 2**17
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def find_separator(text: str) -> str:
    """The mark that most lines have outside quotes, and spaces if there is none."""
    lines = [
        line for line in re.sub(r'(?<![^\n\t;|, ])"[^"]*"', "x", _start_of(text)).split("\n") if line.strip()
    ]
    body = lines[MOST_TITLES:-MOST_TITLES] if len(lines) > 4 * MOST_TITLES else lines
    n_lines = {mark: sum(mark in line.strip(" ") for line in body) for mark in "\t;|,"}
    return next((mark for mark, n in n_lines.items() if n and 2 * n >= max(n_lines.values())), " ")


def separated_by(separator: str) -> str:
    return f"with items separated by {_SEPARATORS.get(separator, repr(separator))}"


def is_wrapped(text: str) -> bool:
    """A spreadsheet saves a column of whole baskets as lines in quotes, `"tea,milk"`."""
    if find_separator(text) != " " or not re.search(r'(?m)^"[^"\n]*[,;|][^"\n]*"$', _start_of(text)):
        return False
    return not any(len(row) > 1 and "," in "".join(filled_cells(row)) for row in first_rows(text, " "))


def unwrapped(text: str) -> str:
    return "".join("".join(row) + "\n" for row in _rows(text, "\t"))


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


def from_texts(pieces: Iterable[str], separator: str) -> Baskets:
    """The baskets in the pieces of a file, each of which has whole lines."""
    parts: list[Baskets] = []
    for text in pieces:
        try:
            parts.append(_split(text, separator))
        except InputError as error:
            raise InputError(shifted(str(error), sum(map(len, parts)))) from error
    return tidied(concatenated(parts)).read_as("lines", f"a basket on each line, {separated_by(separator)}")


def from_rows(rows: Iterable[Iterable[str]]) -> Baskets:
    return tidied(_split_rows(rows)).read_as("lines", "a basket in each row, an item in each cell")


def _split(text: str, separator: str) -> Baskets:
    if re.match(r"\s*\[\s*\[", text):
        raise InputError("It holds JSON. Load it with json.load, and pass the lists.")
    if all(map(_is_bracketed, _start_of(text).strip().split("\n"))):
        return _split_rows(items_in(line.strip(), separator) for line in io.StringIO(text))
    if '"' in text:
        return _split_rows(_rows(text, separator))
    return split_text(text.removesuffix("\n"), separator, "\n")


def _split_rows(rows: Iterable[Iterable[str]]) -> Baskets:
    return split_text("\x1e".join(map("\x1f".join, rows)), "\x1f", "\x1e")


def items_in(text: str, separator: str) -> list[str]:
    """The items of `tea, milk`, `{tea,milk}` or `['tea', 'milk']`."""
    if not _is_bracketed(text):
        return [name for part in text.split(separator) if (name := part.strip())]
    return [single or double for single, double in _QUOTED.findall(text)] or items_in(text[1:-1], separator)


def _is_bracketed(text: str) -> bool:
    return re.fullmatch(r"\[[^][]*\]|\{[^{}]*\}", text.strip()) is not None


def _start_of(text: str) -> str:
    return text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]


def _rows(text: str, separator: str, is_whole: bool = True) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            may_swallow = is_whole and (reader.line_num > line or (row and row[-1].endswith("\n")))
            if may_swallow and any(_swallows_baskets(cell, separator) for cell in row):
                raise InputError(f"Line {line} opens a quote that is not closed.")
            line = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(f"Line {line} opens a quote that is not closed ({one_line(error)}).") from error


def _swallows_baskets(cell: str, separator: str) -> bool:
    """A name may run over two lines, but then it is not a list of names."""
    return cell.count("\n") > (separator not in cell or separator == " ")
