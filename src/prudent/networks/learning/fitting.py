"""From a user's table and options to a net's variables and numbers."""

import math
import numbers
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.networks import graphs
from prudent.networks.cases import Cases, read_cases
from prudent.networks.checks import Variables, listed, whole_number
from prudent.networks.junction import Scope
from prudent.networks.learning.columns import Columns
from prudent.networks.learning.completion import learn_structure
from prudent.networks.learning.parameters import MOST_ROUNDS, fit_parameters, uniform_net
from prudent.networks.learning.structure import Limits
from prudent.networks.numbered import Numbered
from prudent.networks.passes import UNOBSERVED

Arcs: TypeAlias = Iterable[tuple[str, str]]

MOST_SEARCHED = 2500  # Variables. Every pair is counted.


class Learned(NamedTuple):
    variables: Variables
    net: Numbered
    findings: list[Finding]


class Options(NamedTuple):
    prior_rows: float
    seed: int | None
    n_threads: int


def learn_with_arcs(data: Any, arcs: Arcs, states: Any, options: Options) -> Learned:
    pairs = checked_arcs("arcs", arcs)
    columns = _columns(data, states, pairs, options.n_threads)
    net = uniform_net(list(map(len, columns.variables.values())), scopes_of(pairs, columns.variables))
    return _fitted(Learned(columns.variables, net, columns.findings), columns.cases, options)


def learn_arcs_too(
    data: Any, required: Arcs, forbidden: Arcs, max_parents: int | None, states: Any, options: Options
) -> Learned:
    required, forbidden = checked_arcs("required", required), checked_arcs("forbidden", forbidden)
    columns = _columns(data, states, required + forbidden, options.n_threads)
    n_states = list(map(len, columns.variables.values()))
    if len(n_states) > MOST_SEARCHED:
        raise InputError(
            f"Arcs are learned among at most {MOST_SEARCHED:,} columns. Use fewer, or give arcs."
        )
    limits = _limits(columns.variables, required, forbidden, max_parents)
    uniform_net(n_states, [(*own, child) for child, own in enumerate(limits.required)])  # Prices them.
    scopes = learn_structure(columns.cases, n_states, limits, options.seed or 0, options.n_threads)
    net = uniform_net(n_states, scopes)
    return _fitted(Learned(columns.variables, net, columns.findings), columns.cases, options)


def relearn(data: Any, variables: Variables, net: Numbered, options: Options) -> Learned:
    cases = read_cases(data, variables)
    if not cases.observed():
        raise InputError("The table has no observed cells. Give it some rows.")
    blank = np.full(cases.n_rows, UNOBSERVED, np.int32)
    findings = [
        Finding("hidden_variable", name, f"{name!r} has no column, so it is hidden.")
        for variable, name in enumerate(variables)
        if variable not in cases.columns
    ]
    columns = {variable: cases.columns.get(variable, blank) for variable in range(len(variables))}
    return _fitted(Learned(variables, net, findings), Cases(columns, cases.n_rows), options)


def checked_arcs(name: str, arcs: Any) -> list[tuple[str, str]]:
    """Distinct pairs of text."""
    pairs = list(map(listed, arcs)) if isinstance(arcs, Iterable) and not isinstance(arcs, Mapping) else [()]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"{name} must be a list of (parent, child) pairs, such as [('Rain', 'Wet')].")
    return list(dict.fromkeys((pair[0], pair[1]) for pair in pairs))


def scopes_of(arcs: Arcs, names: Iterable[str]) -> list[Scope]:
    """For each name, the numbers of its parents and then its own. A cycle is an error."""
    parents: dict[str, list[str]] = {name: [] for name in names}
    for parent, child in arcs:
        parents[child].append(parent)
    graphs.topological_order(parents)
    number = {name: variable for variable, name in enumerate(parents)}
    return [tuple(number[one] for one in (*own, name)) for name, own in parents.items()]


def _columns(data: Any, states: Any, arcs: Arcs, n_threads: int) -> Columns:
    if not isinstance(states, Mapping | None):
        raise InputError("states must be a dictionary from variables to lists of their states.")
    return Columns(data, states or {}, dict.fromkeys(name for arc in arcs for name in arc), n_threads)


def _limits(variables: Variables, required: Arcs, forbidden: Arcs, max_parents: int | None) -> Limits:
    parents = [frozenset(scope[:-1]) for scope in scopes_of(required, variables)]
    number, closed = {name: v for v, name in enumerate(variables)}, [frozenset[int]()] * len(variables)
    for parent, child in forbidden:
        if number[parent] in parents[number[child]]:
            raise InputError(f"The arc {parent!r} -> {child!r} is both required and forbidden. Choose one.")
        closed[number[child]] |= {number[parent]}
    least = max(map(len, parents))
    return Limits(
        parents, closed, math.inf if max_parents is None else whole_number("max_parents", max_parents, least)
    )


def _fitted(learned: Learned, cases: Cases, options: Options) -> Learned:
    prior_rows = options.prior_rows
    if not (isinstance(prior_rows, numbers.Real) and 0 <= prior_rows < 1e100):
        raise InputError(f"prior_rows must be a number (at least 0), not {prior_rows!r}.")
    fit, findings = fit_parameters(learned.net, cases, *options), list(learned.findings)
    if n_blank := sum(np.count_nonzero(column < 0) for column in cases.columns.values()):
        findings.append(Finding("blank_cells", None, f"{n_blank:,} cells are blank; EM used every row."))
    if not fit.converged:
        message = f"EM had not settled after {MOST_ROUNDS} rounds. Call refit to go on from here."
        findings.append(Finding("not_converged", None, message))
        warnings.warn(message, stacklevel=4)
    return Learned(learned.variables, fit.net, findings)
