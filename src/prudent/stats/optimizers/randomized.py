"""Searches that need no gradient, and work on numbers, bits, or any points that have neighbours.

All three try the same number of points in an iteration, so their progress can be compared.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prudent.stats.optimizers.steps import Objective, Step

TRIALS = 50
_FIRST_STRIDE, _LEAST_STRIDE, _GREATEST_STRIDE = 0.3, 1e-9, 1e6
_COOLING = 1e-6  # The last temperature, over the first.
_STALLS_BEFORE_RESTART = 10
_ELITE, _TOURNAMENT = 2, 3
_LEAP, _LEAP_EVERY = 1.0, 10  # A few long mutations keep a population from settling in the first valley.
_SETTLED = 1e-3


class _Candidate(NamedTuple):
    point: Any
    value: float


@dataclass
class Space:
    """Where to search. Without `own_neighbor`, a point is an array of floats or of Booleans."""

    objective: Objective
    random: np.random.Generator
    own_neighbor: Callable[[Any, np.random.Generator], Any] | None = None
    own_crossover: Callable[[Any, Any, np.random.Generator], Any] | None = None
    stride: float = _FIRST_STRIDE

    def tried(self, point: Any) -> _Candidate:
        value = float(self.objective(point))
        return _Candidate(point, math.inf if math.isnan(value) else value)

    def neighbor(self, point: Any, leap: bool = False) -> Any:
        if self.own_neighbor:
            return self.own_neighbor(point, self.random)
        if point.dtype == bool:
            flips = self.random.random(len(point)) < 0.5 / len(point)
            flips[self.random.integers(len(point))] = True
            return point ^ flips
        stride = max(self.stride, _LEAP) if leap else self.stride
        return point + stride * self.random.standard_normal(len(point))

    def crossover(self, mother: Any, father: Any) -> Any:
        if self.own_crossover:
            return self.own_crossover(mother, father, self.random)
        if self.own_neighbor:
            return mother  # A mixture of two such points, say two tours, might not be a point at all.
        if mother.dtype == bool:
            return np.where(self.random.random(len(mother)) < 0.5, mother, father)
        return mother + self.random.uniform(-0.5, 1.0) * (father - mother)

    def adapt(self, succeeded: bool) -> None:
        """Rechenberg's rule: keep the stride at which one move in five succeeds."""
        stride = self.stride * 1.1 ** (1 if succeeded else -1 / 4)
        self.stride = min(max(stride, _LEAST_STRIDE), _GREATEST_STRIDE)


def hill_climbing(space: Space, start: Any, _: int) -> Iterator[_Candidate]:
    """Move to a random neighbour unless it is worse. When stuck, restart a random walk from the start."""
    here, stalls = space.tried(start), 0
    while True:
        before = here.value
        for _ in range(TRIALS):
            there = space.tried(space.neighbor(here.point))
            space.adapt(there.value < here.value)
            if there.value <= here.value:
                here = there
        yield here
        stalls = stalls + 1 if math.isclose(here.value, before, rel_tol=1e-6) else 0
        if stalls == _STALLS_BEFORE_RESTART:
            point, space.stride, stalls = start, _FIRST_STRIDE, 0
            for _ in range(TRIALS):
                point = space.neighbor(point)
            here = space.tried(point)


def annealing(space: Space, start: Any, n_iter: int) -> Iterator[_Candidate]:
    """Also take a move that is worse by d, with probability exp(-d / temperature), and cool steadily."""
    here = best = space.tried(start)
    temperature = _first_temperature(space, here)
    while True:
        for _ in range(TRIALS):
            there = space.tried(space.neighbor(here.point))
            is_taken = there.value <= here.value + temperature * space.random.exponential()
            # On a plateau every move is taken, and an ever longer stride would never find the way back.
            space.adapt(is_taken and (there.value < here.value or space.stride < _FIRST_STRIDE))
            if is_taken:
                here = there
                best = min(best, here, key=_value)
        yield best
        temperature *= _COOLING ** (1 / n_iter)


def _first_temperature(space: Space, start: _Candidate) -> float:
    """One at which a typical move uphill is taken about half of the time."""
    changes = np.abs([space.tried(space.neighbor(start.point)).value - start.value for _ in range(TRIALS)])
    changes = changes[np.isfinite(changes) & (changes > 0)]
    return float(np.median(changes)) / math.log(2) if len(changes) else 0.0


def genetic(space: Space, start: Any, _: int) -> Iterator[_Candidate]:
    """Breed each generation from the winners of small tournaments. The very best live on unchanged."""
    population = [space.tried(start), *(space.tried(space.neighbor(start)) for _ in range(TRIALS))]
    population.sort(key=_value)
    while True:
        # The population is in order, so the winner of a tournament is the least of its places.
        couples = space.random.integers(len(population), size=(TRIALS, 2, _TOURNAMENT)).min(axis=2)
        children: list[_Candidate] = []
        for first, second in np.sort(couples).tolist():
            mother, father = population[first], population[second]
            child = space.crossover(mother.point, father.point)
            children.append(space.tried(space.neighbor(child, leap=len(children) % _LEAP_EVERY == 0)))
            space.adapt(children[-1].value < mother.value)
        population = sorted(children + population[:_ELITE], key=_value)
        yield population[0]


SEARCHES = {"hill_climbing": hill_climbing, "annealing": annealing, "genetic": genetic}


def search(method: str, space: Space, start: Any, n_iter: int) -> Iterator[Step]:
    """The best point after each of `n_iter` iterations.

    Nothing can show that a random search is finished, so it uses them all. It counts as converged if the
    last fifth of them brought under a thousandth of the whole gain.
    """
    best, candidates = space.tried(start), SEARCHES[method](space, start, n_iter)
    values = [best.value]
    for iteration in range(1, n_iter + 1):
        best = min(best, next(candidates), key=_value)
        values.append(best.value)
        late_gain = values[4 * iteration // 5] - best.value
        yield Step(*best, iteration == n_iter and late_gain <= _SETTLED * (values[0] - best.value))


def _value(candidate: _Candidate) -> float:
    return candidate.value
