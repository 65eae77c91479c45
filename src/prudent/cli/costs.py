"""The options that say what things cost."""

from typing import Annotated, Any

from typer import Option

import prudent
from prudent.core.errors import InputError

File = Annotated[
    str | None,
    Option(
        "--costs",
        metavar="FILE",
        help="A row for each action and a column for each class; or the columns too_high and too_low.",
    ),
]
RejectCost = Annotated[
    float | None, Option(metavar="COST", help="The cost of the action refer; inf for no such action.")
]
Utilities = Annotated[bool, Option("--utilities", help="The --costs file holds gains.")]
Per = Annotated[str | None, Option(metavar="COLUMN", help="Multiply each row's --costs by this column.")]
BaseRate = Annotated[
    list[str] | None,
    Option(metavar="CLASS=SHARE", help="A class's true share, if training oversampled. Repeatable."),
]


def from_options(
    file: str | None, utilities: bool, per: str | None, base_rates: list[str] | None, decimal: str | None
) -> Any:
    """The `costs` argument that these options stand for."""
    if file is None and (utilities or per or base_rates):
        raise InputError("--utilities, --per and --base-rate describe a table of costs. Give --costs too.")
    if file is None or not (utilities or per or base_rates or decimal):
        return file
    rates = dict(map(_class_and_share, base_rates)) if base_rates else None
    return prudent.Costs(file, utilities=utilities, per=per, base_rates=rates, decimal=decimal)


def _class_and_share(text: str) -> tuple[str, float]:
    label, _, share = text.rpartition("=")
    try:
        return label, float(share[:-1]) / 100 if share.endswith("%") else float(share)
    except ValueError:
        raise InputError(f"Write --base-rate as CLASS=SHARE, such as fraud=0.01, not {text!r}.") from None
