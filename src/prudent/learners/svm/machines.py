"""Fitted machines: weighted sums of the kernel over support vectors that they share."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, spans
from prudent.learners.svm import gaussian
from prudent.learners.svm.grams import BLOCK_CELLS, task_size
from prudent.learners.svm.similarity import LARGEST, MOST_DEGREE, NAMES, Similarity
from prudent.tables.design import Design


@dataclass(frozen=True, eq=False)
class Machines:
    """Machine m answers `intercepts[m] + sum(weight * kernel(support vector, row))` over its terms.

    Attributes:
        support: For each support vector, its place among the rows that the user gave.
        values: The support vectors as encoded rows; without columns if the kernel is precomputed.
        starts: Where each machine's terms start, and the last one's end.
        members: For each term, its support vector. They ascend within a machine.
        weights: For each term, its dual coefficient.
        squared_norms: For each machine, ‖w‖² in the kernel's space.
    """

    design: Design
    similarity: Similarity
    support: Ints
    values: Floats
    starts: Ints
    members: Ints
    weights: Floats
    intercepts: Floats
    squared_norms: Floats

    def answers(self, values: Floats, finish: Callable[[Floats], Floats], n_threads: int) -> Floats:
        """`finish` of the decision values (rows by machines), taken a batch of rows at a time."""

        def answer(span: tuple[int, int]) -> Floats:
            return finish(np.add(self._sums(values[slice(*span)]), self.intercepts, order="C"))

        if len(values) <= 1:
            return answer((0, 1))
        if self.similarity.is_single:
            work = gaussian.PANEL * (gaussian.work_of(self._points) + 16 * len(self.intercepts))
            size = gaussian.PANEL * task_size(-(-len(values) // gaussian.PANEL), work, n_threads)
        else:  # NumPy has its own threads, and the user's function may not be safe in ours.
            size, n_threads = (
                BLOCK_CELLS // (1 if self.similarity.form == "linear" else len(self.support) + 1),
                1,
            )
        size = max(gaussian.PANEL, min(size, BLOCK_CELLS // max(1, len(self.intercepts), self.design.width)))
        return np.concatenate(map_in_threads(answer, spans(len(values), size), n_threads))

    @cached_property
    def coefficients(self) -> Any:
        """A sparse array of machines by support vectors."""
        return csr_array((self.weights, self.members, self.starts), (len(self.intercepts), len(self.support)))

    @cached_property
    def normals(self) -> Floats:
        """For the linear kernel, each machine's w on the design matrix."""
        return np.asarray(self.coefficients @ self._points)

    @cached_property
    def _points(self) -> Array:
        return self.similarity.points(self.design.transform(self.values))

    @cached_property
    def _panels(self) -> Array:
        return gaussian.as_panels(self._points)

    def _sums(self, values: Floats) -> Floats:
        if not len(self.support) or not len(values):
            return np.zeros((len(values), len(self.intercepts)))
        if self.similarity.form == "precomputed":
            return self._weigh(values[:, self.support])
        points = self.similarity.points(self.design.transform(values))
        if self.similarity.form == "linear":
            return self.similarity(points, self.normals)
        if not self.similarity.is_single:
            return self._weigh(self.similarity(points, self._points))
        metric = self.similarity.metric
        if len(points) <= gaussian.TILE:  # Too few to fill a panel, so the support vectors do.
            return self._weigh(gaussian.values(points, self._panels, metric)[:, : len(self.support)])
        terms = gaussian.Terms(self.starts, self.members, self.weights)
        return gaussian.sums(self._points, terms, gaussian.as_panels(points), metric)[: len(points)]

    def _weigh(self, kernel_values: Array) -> Floats:
        return np.ascontiguousarray((self.coefficients @ kernel_values.T).T)

    def __reduce__(self) -> tuple[type["Machines"], tuple[Any, ...]]:
        """Pickle the fields, and not what is cached."""
        return Machines, tuple(getattr(self, field.name) for field in fields(self))


def check_machines(machines: Any, n_levels: Ints, n_machines: int) -> None:
    """Raise InputError unless there are so many machines, and they are safe on such features."""
    require(isinstance(machines, Machines), "machines")
    machines.design.check_fit(n_levels)
    _check_similarity(machines.similarity, machines.design.n_numbers)
    support, starts, members = machines.support, machines.starts, machines.members
    is_precomputed = machines.similarity.form == "precomputed"
    require(support.ndim == 1 and (support >= 0).all(), "support vectors")
    require(not is_precomputed or (support < len(n_levels)).all(), "support vectors")
    require(
        machines.values.shape == (len(support), 0 if is_precomputed else len(n_levels)), "support vectors"
    )
    if not is_precomputed:
        codes, counts = machines.values[:, n_levels > 0], n_levels[n_levels > 0]
        require(not ((codes < 0) | (codes >= counts)).any(), "support vectors")
        require(np.isfinite(machines._points[:, : machines.design.n_numbers]).all(), "support vectors")
    require(starts.shape == (n_machines + 1,) and members.ndim == 1, "terms")
    require(starts[0] == 0 and starts[-1] == len(members) and (starts[:-1] <= starts[1:]).all(), "terms")
    require(((members >= 0) & (members < len(support))).all(), "terms")
    require(np.isin(np.flatnonzero(members[1:] <= members[:-1]) + 1, starts).all(), "terms")
    require(is_moderate(machines.weights, members.shape), "terms")
    require(all(array.flags.c_contiguous for array in (starts, members, machines.weights)), "terms")
    require(is_moderate(machines.intercepts, (n_machines,)), "intercepts")
    require(machines.squared_norms.shape == (n_machines,), "margins")


def _check_similarity(similarity: Similarity, n_numbers: int) -> None:
    form = similarity.form
    require(callable(form) or (isinstance(form, str) and form in NAMES), "kernel")
    require(form == "rbf" or not similarity.is_single, "kernel")
    require(0 < similarity.gamma < np.inf and 1 <= similarity.degree <= MOST_DEGREE, "kernel")
    require(abs(similarity.coef0) < np.inf and similarity.origin.shape == (n_numbers,), "kernel")
    require(np.isfinite(similarity.origin).all(), "kernel")


def is_moderate(numbers: Floats, shape: tuple[int, ...]) -> bool:
    return numbers.shape == shape and bool((np.abs(numbers) < LARGEST).all())


def require(condition: Any, part: str) -> None:
    if not condition:
        raise InputError(f"The SVM is damaged: something is wrong with its {part}.")
