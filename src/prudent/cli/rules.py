"""prudent rules"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import prudent
from prudent.cli import options, outputs
from prudent.cli.text import printable, say, sentence
from prudent.core.errors import InputError


def rules(
    baskets: Annotated[
        str,
        Argument(metavar="BASKETS", help="A basket on each line, or a CSV, Parquet, Excel or ARFF table."),
    ],
    min_support: Annotated[
        float | None, Option(metavar="X", help="List every rule that this share of the baskets bears out.")
    ] = None,
    min_confidence: Annotated[
        float, Option(metavar="X", help="How often a rule must hold, from 0 to 1.")
    ] = 0.0,
    then: Annotated[str | None, Option(metavar="ITEM", help="Only rules that lead to this item.")] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="At most this many rules. 30, or all of a plain list.")
    ] = None,
    max_length: Annotated[
        int | None, Option(metavar="N", help="The most items in a rule. 4, or any in a plain list.")
    ] = None,
    plain: Annotated[
        bool | None,
        Option(
            "--plain/--significant",
            help="Every rule, or only real ones. Plain with --min-support.",
            show_default=False,
        ),
    ] = None,
    alpha: Annotated[float, Option(metavar="P", help="The largest adjusted p-value of a real rule.")] = 0.05,
    layout: Annotated[
        str | None,
        Option(metavar="NAME", help="lines, long, one-hot or categories. Recognised if not given."),
    ] = None,
    basket: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The column that names a row's basket. May be repeated."),
    ] = None,
    item: Annotated[str | None, Option(metavar="COLUMN", help="The column that names a row's item.")] = None,
    separator: Annotated[
        str | None, Option(metavar="MARK", help="What separates the items of a line.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="NAME", help="A column or an item to leave out. May be repeated.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .csv, .tsv, .json, .parquet or .xlsx file.")
    ] = None,
    n_jobs: options.Threads = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Find what goes with what in baskets.

    Prints the strongest rules that chance, basket size and simpler rules don't explain.
    """
    from prudent.associations.rules import find_rules
    from prudent.associations.writing import check_format, sentences, summary, write_rules
    from prudent.core.kernels import when_compiling
    from prudent.tables.files import to_json

    outputs.check_report(report, out, baskets)
    if out is not None:
        if as_json:
            raise InputError(
                "--json prints the rules, so it can't go with --out. End the file's name in .json."
            )
        check_format(out)
        outputs.refuse_overwriting(out.expanduser(), baskets)

    how: dict[str, Any] = {
        "layout": layout,
        "basket": basket,
        "item": item,
        "separator": separator,
        "ignore": ignore,
    }
    with when_compiling(lambda: say("Compiling for this machine. It happens once.")):
        data = prudent.read_baskets(baskets, **how, sheet=sheet, decimal=decimal, encoding=encoding)
        say(f"Read {data.described_size}.")
        for finding in data.findings:
            say(sentence(finding))
        found = find_rules(data, min_support, min_confidence, then, top, max_length, plain, alpha, n_jobs)
    if out is not None:
        write_rules(found.frame, out)
        say(f"Wrote {out}")
    else:
        for line in [to_json(found.frame)] if as_json else map(printable, sentences(found)):
            print(line)
    for finding in found.findings:
        say(sentence(finding))
    say(summary(found))
    if report is not None:
        from prudent.present.rules_page import report_rules

        report_rules(report, baskets, data, found)
        say(f"Wrote {report}")
