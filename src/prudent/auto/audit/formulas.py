"""Finding a sum of columns that equals the target. In logarithms, that finds products and ratios too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline

_TOLERANCE = 0.01  # Of the target's spread. It allows for rounding.
_SLIPS = 0.1  # The share of rows that may break the formula.
_ROWS_PER_TERM = 5
_FEWEST_ROWS = 15
_CELLS_OF_WORK = 4_000_000
_FEWEST_STEPS, _MOST_STEPS = 6, 64
_MOST_TERMS_SHOWN = 8
_LEAST_SIZE = 1e-200  # Of a column. Its weight could overflow if it were smaller.


class Formula(NamedTuple):
    """The target is a constant plus the weighted sum of these columns, or times the product of powers."""

    columns: list[int]
    weights: list[float]
    is_product: bool
    has_constant: bool

    def show(self, names: Sequence[str]) -> str:
        """Such as "casual + registered" or "mass / height^2"."""
        terms = sorted(zip(self.columns, self.weights, strict=True), key=lambda term: term[1] < 0)
        (up, down), power = (("*", "/"), "{1}^{0}") if self.is_product else (("+", "-"), "{0} * {1}")
        text = ""
        for column, weight in terms[:_MOST_TERMS_SHOWN]:
            size = f"{abs(weight):.3g}"
            term = names[column] if size == "1" else power.format(size, names[column])
            text += f" {up if weight > 0 else down} {term}"
        text += f" {up} ..." * (len(terms) > _MOST_TERMS_SHOWN) + f" {up} a constant" * self.has_constant
        return text[3:] if terms[0][1] > 0 else f"{int(self.is_product)}{text}"


def find_formula(numbers: Floats, target: Floats, deadline: Deadline) -> Formula | None:
    """A formula of two or more of the columns of `numbers` that holds in nearly every row."""
    for rows, columns, is_product in _readings(numbers, target):
        if rows.sum() < _FEWEST_ROWS or len(columns) < 2:
            continue
        cells, goal = np.nan_to_num(numbers[rows][:, columns]), target[rows]
        if is_product:
            cells, goal = np.log(cells), np.log(goal)
        if found := _find_sum(cells, goal, deadline):
            terms, weights, has_constant = found
            return Formula(columns[terms].tolist(), weights.tolist(), is_product, has_constant)
    return None


def _readings(numbers: Floats, target: Floats) -> Iterator[tuple[Array, Ints, bool]]:
    """The rows and columns to try: blanks as zeros, then rows without blanks, then logarithms."""
    is_blank = np.isnan(numbers)
    yield np.ones(len(target), np.bool_), np.arange(numbers.shape[1]), False
    usual = np.flatnonzero(is_blank.mean(axis=0) < 0.5)
    if (has_blank := np.asarray(is_blank[:, usual].any(axis=1))).any():
        yield ~has_blank, usual, False
    if (rows := target > 0).mean() > 0.5:
        positive = np.flatnonzero((numbers[rows] > 0).mean(axis=0) > 1 - _SLIPS)
        yield rows & (numbers[:, positive] > 0).all(axis=1), positive, True


def _find_sum(cells: Floats, goal: Floats, deadline: Deadline) -> tuple[Ints, Floats, bool] | None:
    """The terms, their weights, and whether a constant is needed."""
    terms = _choose_terms(_standardized(cells), _standardized(goal), deadline)
    rows = np.arange(len(goal))
    for _ in range(3):  # Least squares chases slips, so fit again without the rows that fit worst.
        weights, constant = _fit(cells[rows][:, terms], goal[rows])
        misses = np.abs(cells[:, terms] @ weights + constant - goal)
        rows = np.argsort(misses)[: round((1 - _SLIPS) * len(goal))]
    cells, goal = cells[rows], goal[rows]
    tolerance = _TOLERANCE * np.abs(goal - np.median(goal)).mean()
    if not misses[rows].max() < tolerance or len(np.unique(goal)) < _FEWEST_ROWS // 2:
        return None
    terms = np.sort(terms[_needed(_standardized(cells[:, terms]), goal - goal.mean(), tolerance)])
    if len(terms) < 2:
        return None
    weights, constant = _fit(cells[:, terms], goal)
    return terms, weights, bool(abs(constant) > tolerance)


def _choose_terms(columns: Floats, residual: Floats, deadline: Deadline) -> Ints:
    """Forward selection: take the column that explains most, and take it out of the goal and the others."""
    affordable = np.clip(_CELLS_OF_WORK // columns.size, _FEWEST_STEPS, _MOST_STEPS)
    basis = np.empty((0, len(residual)))
    unexplained, chosen = np.einsum("rc,rc->c", columns, columns), []
    for _ in range(min(affordable, len(residual) // _ROWS_PER_TERM)):
        deadline.check()
        gains = (unexplained > 1e-12) * (residual @ columns) ** 2 / np.maximum(unexplained, 1e-12)
        if gains[best := int(gains.argmax())] < 1e-16:
            break
        direction = columns[:, best] - basis @ columns[:, best] @ basis
        direction /= np.linalg.norm(direction)
        residual = residual - direction @ residual * direction
        unexplained -= (direction @ columns) ** 2
        basis = np.vstack([basis, direction])
        chosen.append(best)
    return np.array(chosen, np.int64)


def _needed(columns: Floats, goal: Floats, tolerance: float) -> list[int]:
    """Backward elimination: drop columns for as long as that costs less than the tolerance."""
    kept = list(range(columns.shape[1]))
    gram, moments = columns.T @ columns, goal @ columns
    while kept:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)] + 1e-13 * np.eye(len(kept)))
        costs = (inverse @ moments[kept]) ** 2 / np.abs(inverse.diagonal())
        if costs.min() > len(goal) * (tolerance / 3) ** 2:
            break
        del kept[costs.argmin()]
    return kept


def _fit(cells: Floats, goal: Floats) -> tuple[Floats, float]:
    centres = cells.mean(axis=0)
    spreads = np.abs(cells - centres).max(axis=0, initial=_LEAST_SIZE)
    weights = np.linalg.lstsq((cells - centres) / spreads, goal - goal.mean())[0] / spreads
    return weights, float(goal.mean() - centres @ weights)


def _standardized(cells: Floats) -> Floats:
    """Columns of mean 0 and length 1, or all zeros."""
    centred = cells - cells[0]
    centred /= np.abs(centred).max(axis=0, initial=1e-300)  # So that squares can't overflow.
    centred -= centred.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300))
