"""prudent decide"""

import dataclasses
import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import prudent
from prudent.cli import networks, options, outputs
from prudent.cli.networks import amount, parse_given, print_columns, print_ranking, remarks
from prudent.cli.text import printable, say
from prudent.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from prudent.networks.diagrams.policy import Solution


def decide(
    path: Annotated[str, Argument(metavar="DIAGRAM", help="An XMLBIF, Hugin or XDSL file.")],
    given: networks.Given = None,
    before: Annotated[
        str | None, Option(metavar="DECISION", help="Value information as if it came just before this.")
    ] = None,
    prices: networks.Prices = None,
    information: Annotated[bool, Option(help="Rank the variables by their value of information.")] = True,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Find the best policy of an influence diagram, and what is worth finding out first."""
    if not information and (before or prices):
        raise InputError("--before and --prices are for the ranking, so they can't go with --no-information.")
    outputs.check_report(report, None, path, prices)
    with remarks():
        diagram = prudent.read_network(path, encoding)
        if not isinstance(diagram, prudent.InfluenceDiagram):
            raise InputError(f"{path} has no decisions or utilities. Use prudent infer.")
        known = parse_given(given or (), diagram.variables)
        solution = diagram.solve(known)
        price_of = networks.read_prices(prices, decimal)
        try:
            ranking = diagram.rank_information(before, known, price_of) if information else None
        except InputError as error:
            if before or prices:
                raise
            say(f"Only the policy could be found, not the value of information. {error}")
            ranking = None
        if as_json:
            print(json.dumps(_as_data(solution, ranking)))
        else:
            _print_solution(solution, ranking)
        if report is not None:
            from prudent.present.net_pages import report_decision

            report_decision(report, path, diagram, known, solution, ranking)
            say(f"Wrote {report}")


def _as_data(solution: "Solution", ranking: "pl.DataFrame | None") -> dict[str, Any]:
    return {
        "expected_utility": solution.expected_utility,
        "options": solution.options,
        "policy": {name: list(map(dataclasses.asdict, rules)) for name, rules in solution.policy.items()},
        "value_of_information": None if ranking is None else ranking.to_dicts(),
    }


def _print_solution(solution: "Solution", ranking: "pl.DataFrame | None") -> None:
    print(f"Expected utility: {amount(solution.expected_utility)}")
    if solution.policy:
        print()
    for sentence in solution.policy.sentences():
        print(printable(sentence))
    if solution.options:
        print()
        rows = [[option, amount(utility)] for option, utility in solution.options.items()]
        print_columns([[next(iter(solution.policy)), "Expected utility"], *rows])
    if ranking is not None and len(ranking):
        print("\nValue of information")
        print_ranking(ranking)
