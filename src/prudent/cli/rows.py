"""Rows on standard output. Commands that use no learner import this, so it must stay light."""

import io
import sys
from collections.abc import Iterable

import polars as pl

from prudent.cli.text import printable
from prudent.tables.files import to_json, write_csv


def print_table(frame: pl.DataFrame, as_json: bool) -> None:
    print_batches([frame], as_json)


def print_batches(frames: Iterable[pl.DataFrame], as_json: bool) -> None:
    """CSV or JSON, in UTF-8. Only on a terminal are control characters in cells spelled out."""
    for number, frame in enumerate(frames):
        if as_json:
            sys.stdout.buffer.write(f"{',' if number else '['}{to_json(frame)[1:-1]}".encode())
        elif sys.stdout.isatty():
            text = io.StringIO()
            write_csv(frame, text, with_header=not number)
            print(*map(printable, text.getvalue().split("\n")), sep="\n", end="")
        else:
            write_csv(frame, sys.stdout.buffer, with_header=not number)
    if as_json:
        sys.stdout.buffer.write(b"]\n")
    sys.stdout.flush()  # So that a closed pipe shows now, where Typer handles it, and not at exit.
