"""The reports of prudent infer and prudent decide."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from prudent.core.text import chance_of
from prudent.networks.diagrams.policy import Solution
from prudent.present.net_parts import beliefs_of, option_bars, picture_of, ranking_of, rules_of
from prudent.present.rendering import write_page
from prudent.present.scenes.nets import Net


def report_inference(
    path: Path,
    source: str,
    net: Net,
    answer: Mapping[str, Any],
    target: str | None = None,
    ranking: pl.DataFrame | None = None,
) -> None:
    """`answer` is what the command prints as JSON. `ranking` is of the next tests for `target`."""
    given, log_probability = answer["given"], answer.get("log_probability_of_evidence")
    write_page(
        "inference.html",
        path,
        source=Path(source).name,
        n_variables=len(net.variables),
        given=given,
        chance=chance_of(log_probability) if given and log_probability is not None else None,
        beliefs=beliefs_of(answer["posterior"], answer["prior"], given),
        picture=picture_of(net, given, bars=answer["method"] == "exact"),
        target=target,
        ranking=None if ranking is None else ranking_of(ranking),
    )


def report_decision(
    path: Path,
    source: str,
    diagram: Net,
    given: dict[str, str],
    solution: Solution,
    ranking: pl.DataFrame | None,
) -> None:
    write_page(
        "decision.html",
        path,
        source=Path(source).name,
        given=given,
        solution=solution,
        options=option_bars(solution.options),
        policy=rules_of(solution.policy),
        picture=picture_of(diagram, given),
        ranking=None if ranking is None else ranking_of(ranking),
    )
