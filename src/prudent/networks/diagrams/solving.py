"""The greatest expected utility, by eliminating variables from the last known back to the first.

Probabilities multiply and utilities add, so the two are kept as separate lists of factors. A chance variable
is averaged out, and a decision is maximised out.
"""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from prudent.networks import graphs
from prudent.networks.diagrams.problem import Problem
from prudent.networks.evidence import impossible
from prudent.networks.factors import Factor
from prudent.networks.ordering import check_price, plan_elimination

TOO_LARGE = "Give the states that are known already, or let the decisions see fewer variables."
_NOTHING = Factor.constant(0)


class Optimum(NamedTuple):
    """`worth` has a factor for each decision: what its options are worth, but for what they can't change."""

    expected_utility: float
    worth: dict[str, Factor]


def maximize(problem: Problem) -> Optimum:
    in_time = [stage for decision, seen in problem.known_at.items() for stage in (seen, [decision])]
    known = {name for stage in in_time for name in stage}
    utilities = [utility.given(problem.positions) for utility in problem.utilities]
    chances, sizes = _bearing_on(known.union(*(utility.variables for utility in utilities)), problem)
    never_known = [name for name in sizes if name not in known]

    worth = {}
    for name in _priced_order(chances + utilities, sizes, [never_known, *reversed(in_time)]):
        chance, utility = _scaled_product(_take(chances, name)), _total(_take(utilities, name))
        if name in problem.known_at:
            # All that the decision affects is gone, so the probabilities are the same for each option.
            chances.append(chance.max_out(name))
            worth[name] = utility if name in utility.variables else Factor((name,), np.zeros(sizes[name]))
            utilities.append(worth[name].max_out(name))
        else:
            chances.append(chance.sum_out(name))
            if name in utility.variables:
                utilities.append((chance * utility).sum_out(name) / chances[-1])
    if not all(chance.values > 0 for chance in chances):
        raise impossible(problem.given)
    return Optimum(float(_total(utilities).values), dict(reversed(worth.items())))


def _bearing_on(names: Iterable[str], problem: Problem) -> tuple[list[Factor], dict[str, int]]:
    """The tables above `names` and the evidence, with given states filled in, and the sizes of the rest."""
    needed = graphs.ancestors(problem.net.parents, [*names, *problem.given])
    tables = {table.variables[-1]: table for table in problem.net.factors if table.variables[-1] in needed}
    sizes = {name: table.values.shape[-1] for name, table in tables.items() if name not in problem.given}
    return [table.given(problem.positions) for table in tables.values()], sizes


def _priced_order(factors: list[Factor], sizes: dict[str, int], stages: list[list[str]]) -> list[str]:
    plan = plan_elimination([factor.variables for factor in factors], sizes, stages)
    check_price(sum(plan.cells) + 3 * max(plan.cells, default=0), TOO_LARGE)  # A step holds four tables.
    return plan.order


def _take(factors: list[Factor], name: str) -> list[Factor]:
    """Remove the factors that have a variable, and return them."""
    taken = [factor for factor in factors if name in factor.variables]
    factors[:] = [factor for factor in factors if name not in factor.variables]
    return taken


def _scaled_product(chances: Sequence[Factor]) -> Factor:
    """An average needs only the ratios of probabilities, so a product that would underflow is scaled up."""
    if len(chances) == 1:
        return chances[0]
    try:
        with np.errstate(under="raise", over="raise"):
            return functools.reduce(operator.mul, chances)
    except FloatingPointError:
        with np.errstate(divide="ignore"):
            logs = _total([Factor(chance.variables, np.log(chance.values)) for chance in chances])
        return Factor(logs.variables, np.asarray(np.exp(logs.values - np.nan_to_num(logs.values.max()))))


def _total(terms: Sequence[Factor]) -> Factor:
    return functools.reduce(operator.add, terms) if terms else _NOTHING
