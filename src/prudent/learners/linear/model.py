"""A fitted linear model: how it predicts, and its coefficients in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.arrays import Floats, Ints, strided
from prudent.core.errors import InputError
from prudent.core.kernels import inline, kernel, subroutine, unsigned
from prudent.core.numerics import dot, exp
from prudent.core.threads import spans
from prudent.learners.linear.matrix import FARTHEST, Matrix
from prudent.learners.linear.terms import count_terms, multiplied_out, name_of, terms_of
from prudent.tables.design import NO_COLUMN, Design, indicator_of, standardised
from prudent.tables.features import Feature

MOST_TERMS = 2000
LARGEST = 1e70  # Of any fitted number that multiplies a standardised cell.
_CELLS_PER_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Each row of `coefficients` gives a score, and has an entry for each column of the `Matrix`."""

    design: Design
    coefficients: Floats
    degree: int = 1

    def scores(self, values: Floats) -> Floats:
        """Rows by scores."""
        if self.degree == 1:
            return self._first_degree(values, as_chances=False)
        scores = np.empty((len(values), len(self.coefficients)))
        for start, stop in spans(len(values), 1 + _CELLS_PER_BLOCK // self._n_terms):
            matrix = Matrix.of(self.design, values[start:stop], self.degree)
            scores[start:stop] = matrix.times(self.coefficients).T
        return scores

    def probabilities(self, values: Floats) -> Floats:
        """The softmax of the scores, of a model of the first degree."""
        return self._first_degree(values, as_chances=True)

    def in_user_units(self, features: Sequence[Feature]) -> tuple[Floats, Floats]:
        """Scores by terms, and each score's intercept."""
        design, n_terms = self.design, self._n_terms
        offsets = np.array([features[source].offset for source in design.sources[: design.n_numbers]], float)
        _, centres, factors = design.numbers
        plain = multiplied_out(self.coefficients[:, :n_terms], self.degree, centres + offsets, factors)
        return np.hstack([plain[:, :-1], self.coefficients[:, n_terms:]]), plain[:, -1]

    def names(self, features: Sequence[Feature]) -> list[str]:
        names, n_numbers = self.design.names(features), self.design.n_numbers
        return [name_of(term, names) for term in terms_of(n_numbers, self.degree) if term] + names[n_numbers:]

    @property
    def _n_terms(self) -> int:
        return count_terms(self.design.n_numbers, self.degree)

    def _first_degree(self, values: Floats, as_chances: bool) -> Floats:
        design, scores = self.design, np.empty((len(values), len(self.coefficients)))
        given = (*strided(values), design.sources, design.numbers, design.indicated, design.indicators)
        _predict(*given, self.coefficients, np.empty(design.n_numbers), as_chances, scores)
        return scores


def check_model(model: Any, n_levels: Ints, n_classes: int) -> None:
    """Raise InputError unless `model` is safe on such features, and has a score for each class, or one."""
    if not isinstance(model, LinearModel):
        raise InputError("The linear model is of the wrong type.")
    design = model.design
    design.check_fit(n_levels)
    if not (
        1 <= model.degree <= (1 if n_classes else MOST_TERMS)
        and model.coefficients.shape == (n_classes or 1, model._n_terms + design.width - design.n_numbers)
        and is_moderate(model.coefficients)
    ):
        raise InputError("The linear model's coefficients do not fit its features.")


def is_moderate(array: Floats) -> bool:
    return array.flags.c_contiguous and bool((np.abs(array) <= LARGEST).all())


@kernel
def _predict(
    cells: Floats,
    row_step: int,
    column_step: int,
    sources: Ints,
    numbers: Floats,
    indicated: Ints,
    indicators: Ints,
    coefficients: Floats,
    terms: Floats,
    as_chances: bool,
    scores: Floats,
) -> None:
    for row in range(len(scores)):
        given, found = cells[row * row_step :], scores[row]
        for term in range(len(terms)):
            terms[term] = held(standardised(given[unsigned(sources[term] * column_step)], numbers, term))
        for index in range(len(found)):
            found[index] = dot(terms, coefficients[index]) + coefficients[index, len(terms)]
        for slot in range(len(indicated)):
            cell = given[unsigned(indicated[slot, 0] * column_step)]
            column = indicator_of(cell, indicated[slot, 1], indicated[slot, 2], indicators)
            for index in range(0 if column == NO_COLUMN else len(found)):
                found[index] += coefficients[index, unsigned(column + 1)]
    if as_chances:
        softmax(scores)


@inline
def held(cell: float) -> float:
    return max(-FARTHEST, min(FARTHEST, cell))


@subroutine
def softmax(scores: Floats) -> None:
    """Turn each row of log chances, known up to a constant, into chances."""
    for row in range(len(scores)):
        top = scores[row, 0]
        for index in range(scores.shape[1]):
            top = max(top, scores[row, index])
        for index in range(scores.shape[1]):
            scores[row, index] -= top
    flat = scores.flat  # One long loop is vectorised, however few the classes.
    for cell in range(scores.size):
        flat[cell] = exp(flat[cell]) * (flat[cell] > -700)
    for row in range(len(scores)):
        total = 0.0
        for index in range(scores.shape[1]):
            total += scores[row, index]
        for index in range(scores.shape[1]):
            scores[row, index] /= total
