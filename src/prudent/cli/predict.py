"""prudent predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import prudent
from prudent.cli import costs, options, outputs
from prudent.cli.text import say, sentence
from prudent.core.errors import InputError


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file, as written by learn.")],
    data: options.Data,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv, .tsv, .parquet or .xlsx file. Printed if not given."),
    ] = None,
    costs_file: costs.File = None,
    reject_cost: costs.RejectCost = None,
    utilities: costs.Utilities = False,
    per: costs.Per = None,
    base_rate: costs.BaseRate = None,
    prices: Annotated[
        str | None, Option(metavar="FILE", help="What a blank costs to find out, as rows of column,price.")
    ] = None,
    reasons: Annotated[
        bool, Option("--reasons", help="Add the cells that most moved each decision.")
    ] = False,
    coverage: Annotated[
        float | None, Option(metavar="SHARE", help="Add low and high: a prediction interval, such as 0.9.")
    ] = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Predict and decide for each row of a table.

    Writes the input's columns, then prediction, p_<class> for each class, action, risk, risk_<action> for
    each action, ask_for, ask_value and warnings. Costs that are not given are those of the model.
    """
    from prudent.auto.scoring import Scoring
    from prudent.cli.rows import print_batches
    from prudent.core.kernels import when_compiling
    from prudent.decisions.decider import Decider
    from prudent.tables.files import check_writable_format, write_batches
    from prudent.tables.files.streaming import read_batches

    if out is not None:
        if as_json:
            raise InputError("--json prints the rows, so it can't go with --out. Redirect it to a file.")
        check_writable_format(out)
        outputs.refuse_overwriting(out.expanduser(), model, data, *filter(None, [costs_file, prices]))

    with when_compiling(lambda: say("Compiling for this machine. It happens once.")):
        new_costs = costs.from_options(costs_file, utilities, per, base_rate, decimal)
        decider = Decider(prudent.load(model), new_costs, reject_cost, prices, reasons, decimal)
        with read_batches(data, sheet=sheet, encoding=encoding) as batches:
            scoring = Scoring(decider, batches, day_first, decimal, coverage)
            if out is None:
                print_batches(scoring.frames(), as_json)
            else:
                write_batches(scoring.frames(), out)
                say(f"Wrote {out}")
    for finding in scoring.findings():
        say(sentence(finding))
