"""The command: arguments in, text out.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

import io
import sys
from typing import Annotated

import typer

from prudent.cli.bound import bound
from prudent.cli.decide import decide
from prudent.cli.evaluate import evaluate
from prudent.cli.infer import infer
from prudent.cli.learn import learn
from prudent.cli.predict import predict
from prudent.cli.rules import rules
from prudent.cli.text import say
from prudent.core.errors import InputError
from prudent.present.version import VERSION

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
app.command()(learn)
app.command()(predict)
app.command()(evaluate)
app.command()(infer)
app.command()(decide)
app.command()(rules)
app.command()(bound)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"prudent {VERSION}")
        raise typer.Exit


@app.callback()
def _prudent(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """From a table to a decision you can defend."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every name.
    try:
        app(arguments, prog_name="prudent")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
