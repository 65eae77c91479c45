"""prudent infer"""

import dataclasses
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import prudent
from prudent.cli import networks, options, outputs
from prudent.cli.networks import parse_given, print_columns, print_ranking, remarks
from prudent.cli.text import say, sentence
from prudent.core.errors import InputError
from prudent.core.text import chance_of

if TYPE_CHECKING:
    from prudent.networks.network import Network

BAR_WIDTH = 16


def infer(
    path: Annotated[str, Argument(metavar="NETWORK", help="A BIF, XMLBIF, Hugin, XDSL or UAI file.")],
    given: networks.Given = None,
    evidence: Annotated[
        str | None, Option(metavar="FILE", help="What is known, as a UAI .evid file.")
    ] = None,
    query: Annotated[
        list[str] | None, Option(metavar="VARIABLE", help="Show only this. Can be repeated.")
    ] = None,
    cases: Annotated[
        str | None, Option(metavar="FILE", help="A table with a row of evidence for each case.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where the cases' answers go. Printed if not given.")
    ] = None,
    next_test: Annotated[
        str | None, Option(metavar="VARIABLE", help="Rank the others by what they would tell about this.")
    ] = None,
    costs: Annotated[
        str | None, Option(metavar="FILE", help="For --next-test: each action's cost in each state.")
    ] = None,
    prices: networks.Prices = None,
    method: Annotated[
        str,
        Option(
            metavar="NAME",
            help="exact, belief_propagation, forward, rejection, likelihood_weighting or gibbs.",
        ),
    ] = "exact",
    samples: Annotated[int, Option(metavar="N", help="How many a sampling method draws.")] = 100_000,
    seed: Annotated[int, Option(metavar="N", help="The seed of a sampling method.")] = 0,
    n_jobs: options.Threads = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Find the probabilities of a network's variables, given what is known."""
    from prudent.networks.formats.files import read_evidence

    flags = {"--given": given, "--evidence": evidence, "--cases": cases, "--out": out, "--json": as_json}
    flags |= {"--next-test": next_test, "--costs": costs, "--prices": prices, "--method": method != "exact"}
    flags |= {"--sheet": sheet, "--report": report}
    _check_flags({flag for flag, value in flags.items() if value})
    outputs.check_report(report, out, path, evidence, costs, prices)
    with remarks():
        net = prudent.read_network(path, None if cases else encoding)
        if isinstance(net, prudent.InfluenceDiagram):
            raise InputError(f"{path} is an influence diagram. Use prudent decide.")
        in_file = [f"{name}={state}" for name, state in read_evidence(evidence).items()] if evidence else []
        known = parse_given([*in_file, *(given or ())], net.variables)
        if cases:
            if out is not None:
                outputs.refuse_overwriting(out.expanduser(), path, cases)
            _answer_cases(net, cases, query, out, as_json, n_jobs, decimal, sheet=sheet, encoding=encoding)
        elif next_test:
            losses = prudent.Costs(costs, decimal=decimal) if costs else None
            ranking = net.next_test(
                next_test, known, losses, networks.read_prices(prices, decimal), among=query
            )
            print(json.dumps(ranking.to_dicts())) if as_json else print_ranking(ranking)
            if report is not None:
                shown = query and list(dict.fromkeys([next_test, *query]))
                _report(report, path, net, _answer(net, known, shown, method="exact"), next_test, ranking)
        else:
            answer = _answer(
                net, known, query, method=method, n_samples=samples, random_state=seed, n_jobs=n_jobs
            )
            print(json.dumps(answer)) if as_json else _print_bars(answer)
            if report is not None:
                _report(report, path, net, answer)


def _report(page: Path, *contents: Any) -> None:
    from prudent.present.net_pages import report_inference

    report_inference(page, *contents)
    say(f"Wrote {page}")


def _check_flags(used: set[str]) -> None:
    needs = {"--out": "--cases", "--sheet": "--cases", "--costs": "--next-test", "--prices": "--next-test"}
    for flag, needed in needs.items():
        if flag in used and needed not in used:
            raise InputError(f"{flag} goes with {needed}. Add that, or leave it out.")
    clashes = [("--cases", flag) for flag in ("--given", "--evidence", "--next-test", "--method", "--report")]
    for one, other in [*clashes, ("--next-test", "--method"), ("--out", "--json")]:
        if one in used and other in used:
            raise InputError(f"{one} can't go with {other}. Leave one out.")


def _answer_cases(
    net: "Network",
    path: str,
    query: list[str] | None,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    decimal: str | None,
    **reading: str | None,
) -> None:
    from prudent.cli.rows import print_table
    from prudent.networks.checks import some_of
    from prudent.networks.headings import positions_of
    from prudent.tables.files import check_writable_format, read_cells, write_table
    from prudent.tables.names import free_prefix

    if out is not None:
        check_writable_format(out)
    cells = read_cells(path, **reading)
    answers = net.infer(dataclasses.replace(cells, decimal=decimal or cells.decimal), query, n_jobs=n_jobs)
    used = set(positions_of(net.variables, cells.frame.columns).values())
    if spare := [name for position, name in enumerate(cells.frame.columns) if position not in used]:
        say(f"Not used as evidence, since no variable has such a name: {some_of(spare)}.")
    if prefix := free_prefix(answers.columns, cells.frame.columns):
        say(f"The new columns' names start with {prefix!r}, since the input has one of them already.")
    frame = cells.frame.hstack(answers.rename(lambda name: prefix + name))
    if out is None:
        print_table(frame, as_json)
    else:
        write_table(frame, out)
        say(f"Wrote {out}")
    for finding in cells.findings:
        if finding.kind != "doubtful_header":  # The variables were found by name, so the header was one.
            say(sentence(finding))


def _answer(
    net: "Network", given: dict[str, str], query: list[str] | None, **settings: Any
) -> dict[str, Any]:
    from prudent.networks.estimates import Approximation

    posterior = net.marginals(given, query, **settings)
    answer = {"given": given, "method": settings["method"], "posterior": posterior, "prior": None}
    if isinstance(posterior, Approximation):
        answer |= {"standard_errors": posterior.standard_errors, "converged": posterior.converged}
    try:
        answer["prior"] = net.marginals(None, query, **settings) if given else posterior
        if settings["method"] == "exact":
            answer["log_probability_of_evidence"] = net.log_probability(given)
    except InputError as error:  # Evidence can make a net small enough that was not so without it.
        say(f"Only the posterior could be found. {error}")
    return answer


def _print_bars(answer: dict[str, Any]) -> None:
    given, errors = answer["given"], answer.get("standard_errors")
    columns = {"Prior": answer["prior"], "Posterior": answer["posterior"] if given else None}
    shown = {title: marginals for title, marginals in columns.items() if marginals}
    rows = [["Variable", "State", *shown, *(["Standard error"] if errors else [])]]
    for name, states in answer["posterior"].items():
        for place, state in enumerate(states):
            label = "" if place else f"{name} (given)" if name in given else name
            bars = [_bar(marginals[name][state]) for marginals in shown.values()]
            rows.append([label, state, *bars, *([f"{errors[name][state]:.2g}"] if errors else [])])
    print_columns(rows)
    if given and (log := answer.get("log_probability_of_evidence")) is not None:
        print(f"\nProbability of the evidence: {chance_of(log)}")
    if "converged" in answer:
        print(f"\nApproximate, by {answer['method']}: {'' if answer['converged'] else 'NOT '}converged.")


def _bar(probability: float) -> str:
    figure = f"{probability:.1e}" if 0 < probability < 1e-4 else f"{probability:.4f}"
    if "utf" not in (sys.stdout.encoding or "").lower():
        return f"{figure:7} {'#' * round(probability * BAR_WIDTH)}"
    whole, eighths = divmod(round(probability * BAR_WIDTH * 8), 8)
    return f"{figure:7} {'█' * whole}{' ▏▎▍▌▋▊▉'[eighths]}".rstrip()
