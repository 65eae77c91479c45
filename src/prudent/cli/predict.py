"""prudent predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import prudent
from prudent.cli import options, outputs
from prudent.cli.text import say, sentence
from prudent.core.errors import InputError


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file, as written by learn.")],
    data: options.Data,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv, .tsv, .parquet or .xlsx file. Printed if not given."),
    ] = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Predict for each row of a table.

    Writes the input's columns, then prediction, p_<class> for each class, and warnings.
    """
    from prudent.auto.scoring import score_file
    from prudent.cli.rows import print_table
    from prudent.core.kernels import when_compiling
    from prudent.tables.files import check_writable_format, write_table

    if out is not None:
        if as_json:
            raise InputError("--json prints the rows, so it can't go with --out. Redirect it to a file.")
        check_writable_format(out)
        outputs.refuse_overwriting(out.expanduser(), model, data)

    with when_compiling(lambda: say("Compiling for this machine. It happens once.")):
        frame, findings = score_file(
            prudent.load(model), data, sheet=sheet, day_first=day_first, decimal=decimal, encoding=encoding
        )
    if out is None:
        print_table(frame, as_json)
    else:
        write_table(frame, out)
        say(f"Wrote {out}")
    for finding in findings:
        say(sentence(finding))
