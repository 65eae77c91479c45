"""What prudent infer and prudent decide share."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from prudent.cli.text import printable, say
from prudent.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

Given = Annotated[list[str] | None, Option(metavar="VARIABLE=STATE", help="What is known. Can be repeated.")]
Prices = Annotated[
    str | None, Option(metavar="FILE", help="The price of finding out each variable: column,price.")
]


@contextmanager
def remarks() -> Iterator[None]:
    """Warnings, and the wait for the compiler, as plain lines on standard error."""
    from prudent.core.kernels import when_compiling

    with (
        warnings.catch_warnings(),
        when_compiling(lambda: say("Compiling for this machine. It happens once.")),
    ):
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: say(str(message))
        yield


def read_prices(path: str | None, decimal: str | None) -> dict[str, float] | None:
    from prudent.stats import cost_files

    return None if path is None else cost_files.read_prices(path, decimal)


def parse_given(pairs: Sequence[str], variables: Collection[str]) -> dict[str, str]:
    """Names and states can hold "=" too, as in CO2Report=>=7.5, so the variables decide where to cut."""
    given: dict[str, str] = {}
    for pair in pairs:
        cuts = [(pair[:at].strip(), pair[at + 1 :].strip()) for at, mark in enumerate(pair) if mark == "="]
        if not cuts:
            raise InputError(f"--given takes VARIABLE=STATE, not {pair!r}.")
        name, state = next((cut for cut in cuts if cut[0] in variables), cuts[0])
        if given.setdefault(name, state) != state:
            raise InputError(f"{name!r} is given as both {given[name]!r} and {state!r}. Keep one.")
    return given


def print_ranking(ranking: "pl.DataFrame") -> None:
    rows = [[cell if isinstance(cell, str) else amount(cell) for cell in row] for row in ranking.iter_rows()]
    print_columns([[name.replace("_", " ").capitalize() for name in ranking.columns], *rows])


def amount(number: float) -> str:
    return f"{number:,.2f}" if 1e4 <= abs(number) < 1e15 else f"{number:.6g}"


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """Rich's own tables take seconds over the thousands of rows that a large net has."""
    from rich.cells import cell_len

    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())
