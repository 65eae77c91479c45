"""The audit's trials with quick models. They change no model, and only tell what may flatter it."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from prudent.auto.audit.dependence import Columns, check_groups, check_time
from prudent.auto.audit.leaks import find_leaks
from prudent.auto.audit.naming import names_a_time, names_someone
from prudent.auto.audit.quick import Bench
from prudent.auto.evidence.caveats import Caveat
from prudent.auto.reading import Selection
from prudent.core.deadline import OutOfTime
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.schema import Schema
from prudent.tables.sources import Table

_SHARE_OF_BUDGET = 0.05  # The work is sized for less, so that a busy machine gets the same findings.
_LEAST_SECONDS = 0.1


class Checked(NamedTuple):
    findings: list[Finding]
    caveats: tuple[Caveat, ...]


def seconds_for_checks(budget: float) -> float:
    return max(_LEAST_SECONDS, _SHARE_OF_BUDGET * budget)


def run_checks(bench: Bench, *, folds_are_random: bool, ignored: Table | None = None) -> Checked:
    """Look for leaks and, if `folds_are_random`, for groups and times, even in `ignored` columns."""
    caveats, skipped = [], []
    leaks: list[Finding] = []

    @contextmanager
    def if_time_allows(what: str) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            skipped.append(what)

    places = [Columns(bench.features, bench.training.values)] if folds_are_random else []
    by_group = bench
    with if_time_allows("rows that share a customer or the like"):
        if places and ignored is not None:
            places += _telling(ignored, bench)
        if found := next(filter(None, (check_groups(bench, columns) for columns in places)), None):
            caveats.append(found[0])
            # Under random folds, any column that tells customers apart would look like a leak.
            by_group = dataclasses.replace(bench, groups=found[1])
    with if_time_allows("columns that predict the target almost perfectly"):
        leaks += find_leaks(by_group)
    with if_time_allows("change over time"):
        if caveat := next(filter(None, (check_time(bench, columns) for columns in places)), None):
            caveats.append(caveat)
    findings = [*leaks, *(caveat.finding() for caveat in caveats)]
    if skipped:
        message = f"For lack of time, the audit skipped its check for: {'; '.join(skipped)}."
        findings.append(Finding("unaudited", None, f"{message} A larger budget would allow it."))
    return Checked(findings, tuple(caveats))


def _telling(ignored: Table, bench: Bench) -> Iterator[Columns]:
    """People ignore a customer's ID or a date because no model should use it. It ties rows all the same."""
    taking_part = bench.training.taking_part
    for name in [name for name in ignored.names or () if names_someone(name) or names_a_time(name)]:
        bench.deadline.check()
        column = Selection(ignored, [name])
        with suppress(InputError):  # It may have been ignored because it can't be read.
            schema, values = Schema.learn(
                column if taking_part is None else column.take(np.flatnonzero(taking_part))
            )
            yield Columns(schema.features[:1], values[:, :1])
