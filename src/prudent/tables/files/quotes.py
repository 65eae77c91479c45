"""Quotes as people type them, rewritten as RFC 4180 has them.

The parser takes every quote to open or close a cell, so the one in `5" nail` would join rows.
"""

import re

import polars as pl

from prudent.core.errors import InputError

_QUOTED = r'"[^"]*(?:""[^"]*)*"'


def standardise_quotes(text: str, separator: str) -> str:
    """`text`, with no padding around quoted cells, and quotes inside other cells escaped."""
    bare = rf'[^"\n{separator}]*'
    if '"' not in text or pl.Series([text]).str.contains(rf"^(?:(?:{_QUOTED}|{bare})[\n{separator}])*$")[0]:
        return text

    def standard(cell: re.Match[str]) -> str:
        if cell["quoted"]:
            return cell["quoted"]
        if cell[0].lstrip().startswith('"') and cell[0].count('"') % 2:
            line = text.count("\n", 0, cell.start()) + 1
            raise InputError(f"Line {line} opens a quote that is not closed: {cell[0][:40]!r}.")
        return '"' + cell[0].replace('"', '""') + '"'

    inside = rf"[^\n{separator}]"
    return re.sub(rf'(?<!{inside})(?: *(?P<quoted>{_QUOTED}) *|{bare}"{inside}*)(?!{inside})', standard, text)
