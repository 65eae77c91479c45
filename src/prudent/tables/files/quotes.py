"""Quotes as people type them, rewritten as RFC 4180 has them.

The parser takes every quote to open or close a cell, so the one in `5" nail` would join rows.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import polars as pl

from prudent.core.errors import InputError

_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_LONGEST_ROW = 2**24


def in_whole_rows(blocks: Iterable[str], separator: str) -> Iterator[str]:
    """Text that was cut anywhere, cut again between rows, with its quotes standardised."""
    text, lines_above = "", 0
    for block, following in pairwise(chain(blocks, [None])):
        text += block or ""
        if following is None:
            yield standardise_quotes(text if text.endswith("\n") else text + "\n", separator, lines_above)
            return
        end = _likely_row_end(text)
        try:
            if not end:
                raise InputError(f"Line {lines_above + 1} has over {_LONGEST_ROW:,} characters.")
            rows = standardise_quotes(text[:end], separator, lines_above)
        except InputError:  # The cut may lie inside a cell, which more text will close.
            if len(text) > _LONGEST_ROW:
                raise
        else:
            yield rows
            text, lines_above = text[end:], lines_above + text.count("\n", 0, end)


def _likely_row_end(text: str) -> int:
    """The end of the last line that has an even number of quotes before it, if one is near."""
    end = last = text.rfind("\n") + 1
    n_quotes = text.count('"', 0, end)
    while n_quotes % 2 and last - end < 2**16:
        start = text.rfind("\n", 0, end - 1) + 1
        n_quotes, end = n_quotes - text.count('"', start, end), start
    return last if n_quotes % 2 or not end else end


def standardise_quotes(text: str, separator: str, lines_above: int = 0) -> str:
    """`text`, with no padding around quoted cells, and quotes inside other cells escaped."""
    bare = rf'[^"\n{separator}]*'
    if '"' not in text or pl.Series([text]).str.contains(rf"^(?:(?:{_QUOTED}|{bare})[\n{separator}])*$")[0]:
        return text

    def standard(cell: re.Match[str]) -> str:
        if cell["quoted"]:
            return cell["quoted"]
        if cell[0].lstrip().startswith('"') and cell[0].count('"') % 2:
            line = lines_above + text.count("\n", 0, cell.start()) + 1
            raise InputError(f"Line {line} opens a quote that is not closed: {cell[0][:40]!r}.")
        return '"' + cell[0].replace('"', '""') + '"'

    inside = rf"[^\n{separator}]"
    return re.sub(rf'(?<!{inside})(?: *(?P<quoted>{_QUOTED}) *|{bare}"{inside}*)(?!{inside})', standard, text)
