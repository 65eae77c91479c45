"""prudent evaluate"""

from typing import Annotated

from typer import Argument, Option

import prudent
from prudent.cli import costs, options
from prudent.cli.text import say


def evaluate(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file, as written by learn.")],
    data: options.Data,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The outcomes, if not named as before.")
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The weights, if not named as before.")
    ] = None,
    costs_file: costs.File = None,
    reject_cost: costs.RejectCost = None,
    utilities: costs.Utilities = False,
    per: costs.Per = None,
    base_rate: costs.BaseRate = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled rows that it did not learn from.

    Gives exact bounds, cost, calibration and drift.
    """
    from prudent.auto.evidence import evaluation
    from prudent.cli.display import print_evaluation, print_json
    from prudent.core.kernels import when_compiling
    from prudent.tables.sources import as_table_read_with

    with when_compiling(lambda: say("Compiling for this machine. It happens once.")):
        learner, table = prudent.load(model), as_table_read_with(data, sheet, day_first, decimal, encoding)
        stakes = costs.from_options(costs_file, utilities, per, base_rate, decimal)
        result = evaluation.evaluate(learner, table, target, weight, stakes, reject_cost)
    if as_json:
        print_json(result)
    else:
        print_evaluation(result)
