"""Influence diagrams, as people write them and ask about them."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from prudent.core.arrays import Floats, read_only
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.networks import graphs
from prudent.networks.bayes import BayesNet
from prudent.networks.checks import (
    SomeNames,
    Variables,
    check_dictionaries,
    checked_parents,
    checked_states,
    counted,
    listed,
    some_of,
    unknown_variable,
)
from prudent.networks.diagrams.policy import Solution, solution_of
from prudent.networks.diagrams.problem import Problem
from prudent.networks.diagrams.solving import maximize
from prudent.networks.factors import Factor
from prudent.networks.ranking import ranked
from prudent.networks.written import as_array


class InfluenceDiagram(Displayed):
    """Chance variables, decisions, and utilities that add up. Each `add...` returns a new diagram.

    >>> forecast = {"rain": {"wet": 0.8, "dry": 0.2}, "sun": {"wet": 0.2, "dry": 0.8}}
    >>> comfort = {"rain": {"take": 70, "leave": 0}, "sun": {"take": 20, "leave": 100}}
    >>> diagram = (InfluenceDiagram()
    ...     .add("Weather", {"rain": 0.4, "sun": 0.6})
    ...     .add("Forecast", parents=["Weather"], table=forecast)
    ...     .add_decision("Umbrella", ["take", "leave"], parents=["Forecast"])
    ...     .add_utility("Comfort", parents=["Weather", "Umbrella"], table=comfort))
    >>> diagram.solve()
    Expected utility: 72.8
    If Forecast is wet, choose Umbrella = take.
    If Forecast is dry, choose Umbrella = leave.
    >>> round(diagram.value_of_information("Weather", before="Umbrella"), 1)
    15.2
    """

    def __init__(self) -> None:
        self._net = BayesNet()  # In it, a decision has no parents and takes each option alike.
        self._seen_by: dict[str, tuple[str, ...]] = {}
        self._utilities: dict[str, Factor] = {}
        self.findings: tuple[Finding, ...] = ()

    def add(
        self, name: str, table: Any = None, *, parents: SomeNames = (), states: Sequence[str] | None = None
    ) -> Self:
        """With one more chance variable, written as for `BayesNet.add`. Its parents may be decisions.

        >>> InfluenceDiagram().add("Coin", {"heads": 0.5, "tails": 0.5})
        InfluenceDiagram(1 chance variable, 0 decisions, 0 utility nodes)
        """
        diagram = self._before_adding(str(name), parents)
        diagram._net = self._net.add(name, table, parents=parents, states=states)
        return diagram

    def add_decision(self, name: str, options: Sequence[str], *, parents: SomeNames = ()) -> Self:
        """With one more decision. It knows its parents, and all that earlier decisions knew and chose.

        >>> toss = InfluenceDiagram().add("Coin", {"heads": 0.5, "tails": 0.5})
        >>> toss.add_decision("Call", ["heads", "tails"])
        InfluenceDiagram(1 chance variable, 1 decision, 0 utility nodes)
        """
        name = str(name)
        diagram, options = self._before_adding(name, parents), checked_states(name, options)
        diagram._net = self._net.add(name, _alike(options), states=options)
        diagram._seen_by = {**self._seen_by, name: tuple(dict.fromkeys(listed(parents)))}
        return diagram

    def add_utility(self, name: str, table: Any = None, *, parents: SomeNames = ()) -> Self:
        """With one more utility: a number for each combination of its parents' states. More is better.

        >>> trip = InfluenceDiagram().add_decision("Go", ["walk", "bus"])
        >>> trip.add_utility("Fare", {"walk": 0, "bus": -2}, parents="Go").table("Fare").tolist()
        [0.0, -2.0]
        """
        name = str(name)
        diagram = self._before_adding(name, parents)
        diagram._utilities = {**self._utilities, name: _utility(name, table, parents, self.variables)}
        return diagram

    def _before_adding(self, name: str, parents: SomeNames) -> Self:
        if name in self.variables or name in self._utilities:
            raise InputError(f"The diagram has a node {name!r} already. Give the new one another name.")
        _check_parents(name, parents, self.variables, self._utilities)
        return copy.copy(self)

    @classmethod
    def from_arrays(
        cls,
        variables: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[str]],
        tables: Mapping[str, Any],
        *,
        decisions: Sequence[str],
        utilities: Mapping[str, Any],
        normalize: bool = False,
    ) -> Self:
        """As `BayesNet.from_arrays`, in any order. `variables` has the options of the decisions too.

        >>> InfluenceDiagram.from_arrays(
        ...     {"Go": ["yes", "no"]}, {"Gain": ["Go"]}, {}, decisions=["Go"], utilities={"Gain": [5, 0]})
        InfluenceDiagram(0 chance variables, 1 decision, 1 utility node)
        """
        check_dictionaries(variables=variables, parents=parents, tables=tables, utilities=utilities)
        decisions = listed(decisions)
        for name in (*decisions, *parents):
            if name not in variables and (name in decisions or name not in utilities):
                raise unknown_variable(name, variables)
            _check_parents(name, parents.get(name, ()), variables, utilities)
        for name in (utilities.keys() & variables.keys()) | (tables.keys() & decisions):
            raise InputError(f"{name!r} is given as two kinds of node. Keep one.")
        diagram = cls()
        diagram._net = BayesNet.from_arrays(
            variables,
            {name: parents[name] for name in parents if name in variables and name not in decisions},
            {**tables, **{name: _alike(checked_states(name, variables[name])) for name in decisions}},
            normalize=normalize,
        )
        diagram._seen_by = {name: tuple(dict.fromkeys(listed(parents.get(name)))) for name in decisions}
        states = diagram.variables
        for name, table in utilities.items():
            diagram._utilities[name] = _utility(name, table, parents.get(name, ()), states)
        graphs.topological_order(diagram.parents)
        return diagram

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """The states of each chance variable, and the options of each decision."""
        return self._net.variables

    @property
    def decisions(self) -> tuple[str, ...]:
        """The decisions, earlier before later."""
        return tuple(name for name in graphs.topological_order(self.parents) if name in self._seen_by)

    @property
    def utilities(self) -> tuple[str, ...]:
        return tuple(self._utilities)

    @property
    def parents(self) -> dict[str, tuple[str, ...]]:
        """Each node's parents, for all three kinds."""
        utilities = {name: utility.variables for name, utility in self._utilities.items()}
        return {**self._net.parents, **self._seen_by, **utilities}

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Every (parent, child)."""
        return [(parent, name) for name, parents in self.parents.items() for parent in parents]

    def table(self, name: str) -> Floats:
        """The read-only table of a chance variable or a utility, with an axis for each parent first.

        >>> InfluenceDiagram().add("Coin", {"heads": 0.5, "tails": 0.5}).table("Coin").tolist()
        [0.5, 0.5]
        """
        if name in self._seen_by:
            raise InputError(f"{name!r} is a decision, so it has no table. solve() finds its policy.")
        return self._utilities[name].values if name in self._utilities else self._net.table(name)

    def solve(self, given: Mapping[str, Any] | None = None) -> Solution:
        """The policy of greatest expected utility. `given` has known states, and choices made.

        >>> bet = InfluenceDiagram().add("Coin", {"heads": 0.75, "tails": 0.25})
        >>> bet = bet.add_decision("Call", ["heads", "tails"])
        >>> bet = bet.add_utility("Prize", [[8, 0], [0, 8]], parents=["Coin", "Call"])
        >>> bet.solve().options
        {'heads': 6.0, 'tails': 2.0}
        """
        return solution_of(self._problem(given))

    def value_of_information(
        self, variable: str | Sequence[str], before: str | None = None, given: Mapping[str, Any] | None = None
    ) -> float:
        """How much the expected utility rises if a variable, or several, is known before a decision.

        By default that is the first decision that it does not depend on.

        >>> bet = InfluenceDiagram().add("Coin", {"heads": 0.75, "tails": 0.25})
        >>> bet = bet.add_decision("Call", ["heads", "tails"])
        >>> bet = bet.add_utility("Prize", [[8, 0], [0, 8]], parents=["Coin", "Call"])
        >>> bet.value_of_information("Coin", before="Call")
        2.0
        """
        problem, names = self._problem(given), listed(variable)
        informed = problem.knowing(names, problem.first_to_know(names) if before is None else before)
        return _gain(informed, maximize(problem).expected_utility)

    def rank_information(
        self, before: str | None = None, given: Mapping[str, Any] | None = None, prices: Any = None
    ) -> pl.DataFrame:
        """The value of each chance variable that could be known sooner than it is, best first.

        The columns are `variable`, `before` and `value`, and with prices `price` and `net_value`.

        >>> bet = InfluenceDiagram().add("Coin", {"heads": 0.75, "tails": 0.25})
        >>> bet = bet.add_decision("Call", ["heads", "tails"])
        >>> bet = bet.add_utility("Prize", [[8, 0], [0, 8]], parents=["Coin", "Call"])
        >>> bet.rank_information(prices={"Coin": 1}).select("variable", "value", "net_value").rows()
        [('Coin', 2.0, 1.0)]
        """
        problem = self._problem(given)
        baseline, befores = maximize(problem).expected_utility, problem.could_know(before)
        values = [_gain(problem.knowing([name], befores[name]), baseline) for name in befores]
        columns: dict[str, list[Any]] = {"variable": list(befores), "before": list(befores.values())}
        return ranked({**columns, "value": values}, prices, self.variables)

    def _problem(self, given: Mapping[str, Any] | None) -> Problem:
        if not self._utilities:
            decisions = f" to judge {some_of(self._seen_by)} by" if self._seen_by else ""
            raise InputError(f"The diagram has no utility{decisions}. Add one with add_utility.")
        return Problem.posed(self._net, self._seen_by, tuple(self._utilities.values()), given)

    def __repr__(self) -> str:
        counts = {
            "chance variable": len(self.variables) - len(self._seen_by),
            "decision": len(self._seen_by),
            "utility node": len(self._utilities),
        }
        return f"InfluenceDiagram({', '.join(counted(number, noun) for noun, number in counts.items())})"


def _gain(informed: Problem, baseline: float) -> float:
    """Information never hurts, so a loss, or a gain as small, is rounding."""
    gain = maximize(informed).expected_utility - baseline
    return gain if gain > 1e-13 * abs(baseline) else 0.0


def _alike(options: Sequence[str]) -> Floats:
    return np.full(len(options), 1 / len(options))


def _check_parents(
    name: str, parents: SomeNames, variables: Mapping[str, Any], utilities: Mapping[str, Any]
) -> None:
    for parent in checked_parents(name, parents):
        if parent in utilities:
            raise InputError(f"The utility {parent!r} can't be a parent of {name!r}. Remove that arc.")
        if parent not in variables:
            raise InputError(f"A parent of {name!r} is missing. {unknown_variable(parent, variables)}")


def _utility(name: str, table: Any, parents: SomeNames, variables: Variables) -> Factor:
    if table is None:
        raise InputError(f"The utility {name!r} has no table. Give its values.")
    values = as_array(repr(name), table, listed(parents), variables)
    if not (np.abs(values) <= 1e300).all():  # Sums of such numbers stay finite.
        raise InputError(
            f"The utilities of {name!r} must be finite. Use a large number for a forbidden case."
        )
    return Factor(listed(parents), read_only(values.copy()).reshape(values.shape))
