"""Fitting one machine: to a soft or a hard margin, and again without some rows, to try it on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import Result, Task
from prudent.learners.svm.cache import cached, reused
from prudent.learners.svm.dual import Dual
from prudent.learners.svm.grams import Gram
from prudent.learners.svm.solver import Solver
from prudent.learners.tasks import fit_in_threads

_HELD_OUT_TOLERANCE = 0.05  # Of a margin of 1: far finer than a sigmoid needs.
_STEPS_BETWEEN_CHECKS = 20_000
_NARROWEST_MARGIN = 1e-5  # Relative to the spread of the rows.


class Solution(NamedTuple):
    """A fitted machine. Its `rows` are the training rows whose coefficients are not zero."""

    rows: Ints
    coefficients: Floats
    intercept: float
    squared_norm: float
    n_steps: int
    has_converged: bool


@dataclass(frozen=True)
class Fitter:
    """Fits machines under one learner's settings."""

    tolerance: float
    most_steps: float
    cache_bytes: float
    n_threads: int
    deadline: Deadline

    def cached(self, gram: Gram, n_fits: int) -> Gram:
        return (reused if n_fits > 1 else cached)(gram, self.cache_bytes, self.n_threads, self.deadline)

    def fit(self, dual: Dual, gram: Gram, rows: Ints) -> Solution:
        """Solve a fresh dual, in place. `rows` are its rows' places in the training set."""
        target, solver = dual.residuals.copy(), self._solver()
        typical = np.partition(np.abs(target), len(target) // 2)[len(target) // 2]
        tolerance = max(self.tolerance, 1e-13 * float(typical))  # Rounding hides a smaller gap.
        if np.isinf(dual.upper).any():
            has_converged = _separate(solver, dual, gram, tolerance)
        else:
            has_converged = solver.solve(dual, gram, tolerance)
        kept = dual.coefficients.nonzero()[0]
        ending = _squared_norm(dual, target), solver.n_steps, has_converged
        return Solution(rows[kept], dual.coefficients[kept], dual.intercept(), *ending)

    def held_out_values(self, solved: Dual, gram: Gram, signs: Floats, held: Ints) -> tuple[Floats, bool]:
        """The decision values of the `held` rows, had they taken no part, and whether that fit converged.

        Their coefficients are pinned to zero, and the solver goes on from the solution that it had.
        """
        solver, dual = self._solver(), solved.take(np.arange(len(signs)))
        dual.lower[held] = dual.upper[held] = 0
        solver.move(
            dual, gram, np.arange(len(signs)), _balanced(dual.coefficients.clip(dual.lower, dual.upper))
        )
        has_converged = solver.solve(dual, gram, max(self.tolerance, _HELD_OUT_TOLERANCE))
        return dual.decision_values(signs)[held], has_converged

    def map(
        self, function: Callable[["Fitter", Task], Result], tasks: list[Task], in_threads: bool
    ) -> list[Result]:
        """`function` of each task. In threads, each gets a fitter with its share of them."""
        if len(tasks) <= 1 or not in_threads:
            return [function(self, task) for task in tasks]
        fitter = replace(self, n_threads=-(-self.n_threads // len(tasks)))
        return fit_in_threads(partial(function, fitter), tasks, self.n_threads, self.deadline)

    def _solver(self) -> Solver:
        return Solver(self.most_steps, self.cache_bytes, self.n_threads, self.deadline)


def _separate(solver: Solver, dual: Dual, gram: Gram, tolerance: float) -> bool:
    """Solve for a hard margin. If there is none the alphas grow without end, so watch for that.

    2 w / sum(alpha) joins a point of each class's convex hull, so no margin is wider than its length.
    """
    signs, most_steps = dual.residuals.copy(), solver.steps_left
    rows = np.arange(0, len(signs), 1 + len(signs) // 256)
    sample = gram.square(rows)[:, : len(rows)]
    spread = math.sqrt(max(0, sample.diagonal().mean() - sample.mean()))
    while solver.n_steps < most_steps:
        solver.steps_left = min(most_steps - solver.n_steps, max(_STEPS_BETWEEN_CHECKS, solver.n_steps // 2))
        if solver.solve(dual, gram, tolerance):
            return True
        widest = 2 * math.sqrt(_squared_norm(dual, signs)) / np.abs(dual.coefficients).sum()
        if widest <= _NARROWEST_MARGIN * spread:
            break
    else:
        if (signs * dual.decision_values(signs) > 0).all():
            return False
    raise InputError(
        f"Found no hard margin in {solver.n_steps:,} steps: this kernel does not separate the classes, or "
        "only just. Give a finite C."
    )


def _squared_norm(dual: Dual, target: Floats) -> float:
    return max(0.0, float((dual.coefficients * (target - dual.residuals)).sum()))


def _balanced(coefficients: Floats) -> Floats:
    """Bring the sum back to zero, by emptying the first coefficients that have its sign."""
    excess = coefficients.sum()
    sizes = np.maximum(np.sign(excess) * coefficients, 0)
    taken = (abs(excess) - (sizes.cumsum() - sizes)).clip(0, sizes)
    return np.asarray(coefficients - np.sign(excess) * taken)
