"""Probability on a full joint table: the rules that a Bayes net applies to a part at a time."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.networks.checks import TOLERANCE, listed, spelled, unknown_state
from prudent.networks.factors import Factor
from prudent.networks.likelihoods import log_likelihoods
from prudent.networks.outcomes import Event, Outcomes, Quantity, tabulated

Names: TypeAlias = str | Sequence[str]

MOST_SHOWN = 32


class Distribution:
    """A joint distribution of a few variables, as a table. Methods leave it as it is.

    An event is a dictionary from variables to a state, a set of states or a test of the state. It can also
    be a function of an outcome, which is a dictionary from every variable to its state.

    >>> weather = Distribution(["storm", "lightning"],
    ...     {(True, True): 0.25, (True, False): 0.40, (False, True): 0.05, (False, False): 0.30})
    >>> weather.marginal("storm")
    storm  probability
    True   0.65
    False  0.35
    >>> round(weather.probability({"lightning": True}, given={"storm": True}), 4)
    0.3846
    >>> dice = Distribution.uniform("a", range(1, 7)) * Distribution.uniform("b", range(1, 7))
    >>> round(dice.probability(lambda roll: roll["a"] + roll["b"] == 7), 4)
    0.1667
    """

    def __init__(self, variables: Names, table: Mapping[Any, Any]) -> None:
        if not isinstance(table, Mapping):
            raise InputError("The table must be a dictionary from outcomes to their probabilities.")
        self._outcomes, values = tabulated(listed(variables), table)
        if abs(values.sum() - 1) > TOLERANCE:
            raise InputError(
                f"The probabilities of {', '.join(map(repr, self.variables))} sum to {values.sum():.6g}. "
                "Make them sum to 1, or use from_counts."
            )
        self._joint = Factor(tuple(self.variables), values).normalized()

    @classmethod
    def from_counts(
        cls, variables: Names, counts: Mapping[Any, Any] | Iterable[Any], pseudocount: float = 0
    ) -> Self:
        """An estimate from a count for each outcome, or from the outcomes seen.

        `pseudocount` is added to every count first; 1 is Laplace's rule.

        >>> Distribution.from_counts("coin", {"heads": 3, "tails": 0}, pseudocount=1).table
        {'heads': 0.8, 'tails': 0.2}
        """
        if not (isinstance(pseudocount, Real) and 0 <= pseudocount < math.inf):
            raise InputError(f"pseudocount must be a number that is at least 0, not {pseudocount!r}.")
        outcomes, values = tabulated(listed(variables), counts)
        if not (values + pseudocount).any():
            raise InputError("Every count is 0. Give some data, or a pseudocount.")
        return cls._of(outcomes, Factor(tuple(outcomes.states), values + pseudocount))

    @classmethod
    def uniform(cls, variable: str, states: Iterable[Any]) -> Self:
        """One variable, whose states are equally likely.

        >>> Distribution.uniform("coin", ["heads", "tails"]).table
        {'heads': 0.5, 'tails': 0.5}
        """
        return cls.from_counts(variable, states)

    @classmethod
    def _of(cls, outcomes: Outcomes, weights: Factor) -> Self:
        distribution = cls.__new__(cls)
        distribution._outcomes, distribution._joint = outcomes.of(weights.variables), weights.normalized()
        return distribution

    @property
    def variables(self) -> dict[str, tuple[Any, ...]]:
        """Each variable's states."""
        return dict(self._outcomes.states)

    @property
    def table(self) -> dict[Any, float]:
        """Each outcome's probability. Keys are tuples of states, or plain states if there is one variable."""
        return dict(zip(self._outcomes.labels(), self._joint.values.ravel().tolist(), strict=True))

    def probability(self, event: Event, given: Event | None = None) -> float:
        """P(event | given).

        >>> Distribution.uniform("die", [1, 2, 3, 4]).probability({"die": 4}, given={"die": {3, 4}})
        0.5
        """
        joint = self._joint if given is None else self.given(given)._joint
        return min(1.0, float((joint * self._outcomes.indicator(event)).values.sum()))

    def marginal(self, variables: Names) -> Self:
        """The distribution of some of the variables, with the others summed out.

        >>> coins = Distribution.uniform("a", [0, 1]) * Distribution.uniform("b", [0, 1])
        >>> coins.marginal("a").table
        {0: 0.5, 1: 0.5}
        """
        return self._of(self._outcomes, self._joint.marginal(self._outcomes.known(variables)))

    def given(self, event: Event) -> Self:
        """The distribution once an event is known to hold.

        >>> Distribution.uniform("die", [1, 2, 3, 4]).given({"die": {3, 4}}).expectation("die")
        3.5
        """
        weights = self._joint * self._outcomes.indicator(event)
        if not weights.values.any():
            named = f"evidence {spelled(event)}" if isinstance(event, Mapping) else "event"
            raise InputError(f"The {named} has probability zero, so nothing can be concluded from it.")
        return self._of(self._outcomes, weights)

    def conditional(self, variables: Names, given: Names) -> dict[Any, dict[Any, float]]:
        """The table of `variables` for each outcome of the `given` variables that can occur.

        >>> coins = Distribution.uniform("a", [0, 1]) * Distribution.uniform("b", [0, 1])
        >>> coins.conditional("a", given="b")
        {0: {0: 0.5, 1: 0.5}, 1: {0: 0.5, 1: 0.5}}
        """
        causes, effects = self._outcomes.known(given), self._outcomes.known(variables)
        joint = self._joint.marginal(self._outcomes.known([*causes, *effects]))
        labels = list(self._outcomes.of(effects).labels())
        rows = (joint / joint.marginal(causes)).values.reshape(-1, len(labels)).tolist()
        return {
            cause: dict(zip(labels, row, strict=True))
            for cause, row in zip(self._outcomes.of(causes).labels(), rows, strict=True)
            if any(row)
        }

    def cumulative(self, variables: Names | None = None) -> dict[Any, float]:
        """P(each variable is at most its state). Numbers go by size, and other states in the order given.

        >>> Distribution.uniform("die", [1, 2, 3, 4]).cumulative("die")
        {1: 0.25, 2: 0.5, 3: 0.75, 4: 1.0}
        """
        outcomes = self._outcomes.of(self._names(variables))
        values, states = self._joint.marginal(list(outcomes.states)).values, {}
        for axis, (name, own) in enumerate(outcomes.states.items()):
            order = np.argsort(own) if all(isinstance(state, Real) for state in own) else np.arange(len(own))
            values, states[name] = values.take(order, axis).cumsum(axis), tuple(own[place] for place in order)
        return dict(zip(Outcomes(states).labels(), values.clip(max=1).ravel().tolist(), strict=True))

    def chain(self, order: Names | None = None) -> dict[str, dict[Any, dict[Any, float]]]:
        """The chain rule: each variable's table given those before it. Their product is the joint.

        >>> coins = Distribution.uniform("a", [0, 1]) * Distribution.uniform("b", [0, 1])
        >>> coins.chain(["a", "b"])
        {'a': {(): {0: 0.5, 1: 0.5}}, 'b': {0: {0: 0.5, 1: 0.5}, 1: {0: 0.5, 1: 0.5}}}
        """
        names = self._names(order)
        return {name: self.conditional(name, given=names[:place]) for place, name in enumerate(names)}

    def add(self, name: str, table: Mapping[Any, Any], *, parents: Names = ()) -> Self:
        """With one more variable, by the chain rule. `table` is P(name | parents), as for `BayesNet.add`.

        >>> rain = Distribution("rain", {True: 0.5, False: 0.5})
        >>> wet = {True: {"wet": 1, "dry": 0}, False: {"wet": 0.5, "dry": 0.5}}
        >>> rain.add("road", wet, parents="rain").probability({"road": "wet"})
        0.75
        """
        prior = self._joint.marginal(self._outcomes.known(parents))
        outcomes, factor = self._outcomes.with_conditional(name, table, prior)
        return self._of(outcomes, self._joint * factor)

    def derive(self, name: str, function: Callable[[dict[str, Any]], Any]) -> Self:
        """With one more variable, which is a function of the outcome.

        >>> coins = Distribution.uniform("a", [0, 1]) * Distribution.uniform("b", [0, 1])
        >>> coins.derive("heads", lambda toss: toss["a"] + toss["b"]).probability({"heads": 1})
        0.5
        """
        results = [function(outcome) for outcome in self._outcomes]
        keys = zip(itertools.product(*self.variables.values()), results, strict=True)
        weights = dict(zip(((*key, result) for key, result in keys), self._joint.values.flat, strict=True))
        return self.from_counts([*self.variables, name], weights)

    def __mul__(self, other: "Distribution") -> Self:
        """The joint distribution of two that are independent."""
        if not isinstance(other, Distribution):
            return NotImplemented
        return self._of(self._outcomes.joined(other._outcomes.states), self._joint * other._joint)

    def update(self, variable: str, likelihoods: Mapping[Any, Any], observed: Any = None) -> Self:
        """Bayes' rule. `likelihoods` has, for each state of `variable`, the probability of what was seen.

        Or it has a SciPy distribution for each, and `observed` is a value, or several independent ones.

        >>> health = Distribution("health", {"ill": 0.008, "well": 0.992})
        >>> round(health.update("health", {"ill": 0.98, "well": 0.03}).table["ill"], 4)
        0.2085
        """
        (name,) = self._outcomes.known([variable])
        states = self._outcomes.states[name]
        if not isinstance(likelihoods, Mapping):
            raise InputError(f"likelihoods must map each state of {name!r} to a number or a distribution.")
        for state in (*likelihoods, *states):
            if state not in states:
                raise unknown_state(name, state, states)
            if state not in likelihoods:
                raise InputError(f"The state {state!r} of {name!r} has no likelihood. Add it.")
        logs = log_likelihoods({state: likelihoods[state] for state in states}, observed)
        logs[self._joint.marginal([name]).values == 0] = -np.inf
        if logs.max() == -np.inf:
            raise InputError(f"What was observed has probability zero, whatever the state of {name!r}.")
        return self._of(self._outcomes, self._joint * Factor((name,), np.exp(logs - logs.max())))

    def independent(self, first: Names, second: Names, given: Names = (), tolerance: float = 1e-9) -> bool:
        """Whether P(first, second | given) is P(first | given) P(second | given), to a relative tolerance.

        >>> coins = Distribution.uniform("a", [0, 1]) * Distribution.uniform("b", [0, 1])
        >>> coins.independent("a", "b")
        True
        """
        one, other, known = map(self._outcomes.known, (first, second, given))
        joint = self._joint.marginal(self._outcomes.known([*one, *other, *known]))
        if_so = joint.sum_out(*other) / joint.marginal(known) * joint.sum_out(*one)
        return np.allclose(joint.values, if_so.along(joint.variables), rtol=tolerance, atol=0)

    def expectation(self, quantity: Quantity) -> float:
        """The mean of a variable whose states are numbers, or of a function of the outcome.

        >>> Distribution.uniform("die", [1, 2, 3, 4]).expectation("die")
        2.5
        """
        return self._mean(self._values(quantity))

    def variance(self, quantity: Quantity) -> float:
        """The mean squared distance from the expectation.

        >>> Distribution.uniform("die", [1, 2, 3, 4]).variance("die")
        1.25
        """
        return self.covariance(quantity, quantity)

    def covariance(self, first: Quantity, second: Quantity) -> float:
        """The mean product of two quantities' distances from their expectations.

        >>> coins = Distribution.uniform("a", [0, 1]) * Distribution.uniform("b", [0, 1])
        >>> coins.covariance("a", lambda toss: toss["a"] + toss["b"])
        0.25
        """
        one, other = self._values(first), self._values(second)
        return self._mean((one - self._mean(one)) * (other - self._mean(other)))

    def _values(self, quantity: Quantity) -> Floats:
        return self._outcomes.values(quantity, self._joint.values > 0)

    def _mean(self, values: Floats) -> float:
        return float((self._joint.values * values).sum())

    def _names(self, variables: Names | None) -> tuple[str, ...]:
        return self._joint.variables if variables is None else self._outcomes.known(variables)

    def __repr__(self) -> str:
        cells = zip(itertools.islice(self._outcomes, MOST_SHOWN), self._joint.values.flat, strict=False)
        rows = [[*self.variables, "probability"]]
        rows += [[*map(str, outcome.values()), f"{chance:.6g}"] for outcome, chance in cells]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if (rest := self._joint.values.size - MOST_SHOWN) > 0:
            lines.append(f"... and {rest:,} more")
        return "\n".join(lines)
