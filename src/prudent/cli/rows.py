"""Rows on standard output. Commands that use no learner import this, so it must stay light."""

import io
import sys

import polars as pl

from prudent.cli.text import printable
from prudent.tables.files import to_json, write_csv


def print_table(frame: pl.DataFrame, as_json: bool) -> None:
    """CSV or JSON, in UTF-8. Only on a terminal are control characters in cells spelled out."""
    if as_json:
        sys.stdout.buffer.write(f"{to_json(frame)}\n".encode())
    elif sys.stdout.isatty():
        text = io.StringIO()
        write_csv(frame, text)
        print(*map(printable, text.getvalue().split("\n")), sep="\n", end="")
    else:
        write_csv(frame, sys.stdout.buffer)
    sys.stdout.flush()  # So that a closed pipe shows now, where Typer handles it, and not at exit.
