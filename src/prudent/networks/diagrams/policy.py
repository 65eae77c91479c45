"""The best policy, as short rules over the situations that can occur when it is followed."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.display import Displayed
from prudent.networks.bayes import BayesNet
from prudent.networks.checks import Variables
from prudent.networks.diagrams.problem import Problem
from prudent.networks.diagrams.solving import maximize
from prudent.networks.factors import Factor

TIE = 1e-12  # Options this near, as a share of their worth, differ by rounding. The first listed wins.
MOST_SHOWN = 40


@dataclass(frozen=True)
class Rule:
    """In `situation`, which arises with `probability` if the policy is followed, choose `option`."""

    decision: str
    situation: dict[str, str]
    option: str
    probability: float

    def __str__(self) -> str:
        condition = " and ".join(f"{name} is {state}" for name, state in self.situation.items())
        return f"{f'If {condition}, choose' if condition else 'Choose'} {self.decision} = {self.option}."


class Policy(Displayed, Mapping[str, tuple[Rule, ...]]):
    """The rules of each open decision, in order. Exactly one of them fits each situation that can occur.

    There can be very many, so they are worked out when asked for.
    """

    def __init__(self, problem: Problem, worth: Mapping[str, Factor]) -> None:
        self._problem, self._variables = problem, problem.net.variables
        in_time = [name for decision, seen in problem.known_at.items() for name in (*seen, decision)]
        self._choices = {decision: _best(factor, in_time) for decision, factor in worth.items()}

    def __getitem__(self, decision: str) -> tuple[Rule, ...]:
        return tuple(self.rules_for(decision))

    def __iter__(self) -> Iterator[str]:
        return iter(self._choices)

    def __len__(self) -> int:
        return len(self._choices)

    def sentences(self) -> Iterator[str]:
        return (str(rule) for decision in self for rule in self.rules_for(decision))

    def marginals(self) -> dict[str, dict[str, float]]:
        """The probability of each state and option, if the policy is followed."""
        return self._followed.marginals(self._problem.given)

    def rules_for(self, decision: str) -> Iterator[Rule]:
        """One at a time, for a decision that has too many to list."""
        choice = self._choices[decision]
        chances = self._followed.joint_factor(choice.variables[:-1], self._problem.given).values
        return _rules(self._variables, choice.variables, choice.values.argmax(axis=-1), chances, {})

    @cached_property
    def _followed(self) -> BayesNet:
        """The net of what happens when each open decision follows the policy."""
        tables = dict(zip(self._variables, self._problem.net.factors, strict=True)) | self._choices
        parents = {name: table.variables[:-1] for name, table in tables.items()}
        return BayesNet.from_arrays(self._variables, parents, {name: tables[name].values for name in tables})

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def __repr__(self) -> str:
        lines = list(itertools.islice(self.sentences(), MOST_SHOWN + 1))
        if len(lines) > MOST_SHOWN:
            lines[-1] = "... print the policy for the rest."
        return "\n".join(lines)


@dataclass(frozen=True)
class Solution(Displayed):
    """`options` has the expected utility of each option of the first decision, if it can be made now."""

    expected_utility: float
    policy: Policy
    options: dict[str, float]

    def __repr__(self) -> str:
        return f"Expected utility: {self.expected_utility:.10g}\n{self.policy!r}".rstrip()


def solution_of(problem: Problem) -> Solution:
    expected_utility, worth = maximize(problem)
    options = {}
    for decision, factor in itertools.islice(worth.items(), 1):
        if factor.variables == (decision,):
            totals = factor.values - factor.values.max() + expected_utility
            options = dict(zip(problem.net.variables[decision], totals.tolist(), strict=True))
    return Solution(expected_utility, Policy(problem, worth), options)


def _best(worth: Factor, in_time: Sequence[str]) -> Factor:
    """A decision's table: certain to take the best option, given what its worth depends on."""
    family = tuple(name for name in in_time if name in worth.variables)
    values = worth.along(family)
    best = values.max(axis=-1, keepdims=True)
    first = (values >= best - TIE * np.abs(best)).argmax(axis=-1, keepdims=True)
    return Factor(family, (first == np.arange(values.shape[-1])).astype(float))


def _rules(
    variables: Variables, family: Sequence[str], options: Array, chances: Floats, situation: dict[str, str]
) -> Iterator[Rule]:
    """Drop what the choice does not depend on, then take each state of the earliest variable that is left."""
    *seen, decision = family
    for name in list(seen):
        axis, can_occur = seen.index(name), chances > 0
        lowest = np.min(options, axis, where=can_occur, initial=len(variables[decision]))
        highest = np.max(options, axis, where=can_occur, initial=0)
        if (lowest >= highest).all():
            options, chances = highest, chances.sum(axis)
            seen.remove(name)
    if not seen:
        yield Rule(decision, situation, variables[decision][int(options)], float(chances))
        return
    for state, its_options, its_chances in zip(variables[seen[0]], options, chances, strict=True):
        if its_chances.any():
            narrower = {**situation, seen[0]: state}
            yield from _rules(variables, (*seen[1:], decision), its_options, its_chances, narrower)
