"""Whether a plane separates two classes, decided exactly.

Write each row as a point: its cells and a 1, negated for the first class. Then exactly one of these is so
(Gordan's theorem): some weights have a positive sum with every point, or some mixture of points is zero.
A linear program in floating point guesses which. The guess stands only if it is clear of all rounding
error, and otherwise whole-number arithmetic decides.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.optimize import linprog

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.learners.perceptrons.inputs import read_numbers
from prudent.tables.raw import EXACT_INTEGERS

_TINY = 1e-300


@dataclass(frozen=True)
class Separability:
    """True or false, with its proof.

    Attributes:
        weights, threshold: If separable, exact fractions: the weighted sum is above the threshold on
            every row of the greater label, and below it on the others.
        conflict: If not, the positions of at most columns + 2 rows that no plane separates.
    """

    separable: bool
    weights: tuple[Fraction, ...] | None = None
    threshold: Fraction | None = None
    conflict: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return self.separable


def linear_separability(X: Any, y: Any) -> Separability:
    """Whether one threshold unit can give these labels. A float stands for the decimal that it prints as.

    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> bool(linear_separability(corners, [0, 0, 0, 1])), linear_separability(corners, [0, 1, 1, 0]).conflict
    (True, (0, 1, 2, 3))
    """
    values = read_numbers(X)
    signs = _signs(y, len(values))
    if np.abs(values).max(initial=0) >= EXACT_INTEGERS:
        raise InputError("X has numbers of 2**53 or more, which may have been rounded. Shift or scale them.")
    points = np.column_stack([values, np.ones(len(values))]) * signs[:, None]
    weights, rows = _guess(values, signs)
    if _surely_surround_zero(points[rows]):
        return Separability(False, conflict=tuple(rows.tolist()))
    # Each set of weights is exact for some of the rows. Those that it fails on join them.
    while len(failed := _failures(points, weights)):
        rows = np.union1d(rows, failed)
        weights, mixture = _solve_exactly(points[rows])
        if mixture:
            return Separability(False, conflict=tuple(sorted(rows[mixture].tolist())))
    return Separability(True, tuple(weights[:-1]), -weights[-1])


def _signs(y: Any, n_rows: int) -> Floats:
    """+1 for the greater of two labels. A label that is alone counts as the lesser only if it is 0 or -1."""
    labels = np.asarray(y)
    if labels.shape != (n_rows,) or not n_rows:
        raise InputError(f"y must have one label for each of X's {n_rows:,} rows, and there must be some.")
    distinct = set(labels.tolist())
    if len(distinct) > 2 or any(label is None or label != label for label in distinct):
        raise InputError("A plane separates two classes: y must have at most two labels, and no blanks.")
    greater = 1 if distinct <= {0} or distinct <= {-1} else max(distinct)
    return np.where(labels == greater, 1.0, -1.0)


def _guess(values: Floats, signs: Floats) -> tuple[list[Fraction], Ints]:
    """The weights in [-1, 1] whose least sum is greatest, on standardised columns; and the rows that bind."""
    centres, spans = values.mean(axis=0), np.ptp(values, axis=0)
    spans[spans < 1e-150] = 1
    points = np.column_stack([(values - centres) / spans, np.ones(len(values))]) * signs[:, None]
    n_rows, width = points.shape
    solution = linprog(
        c=np.r_[np.zeros(width), -1],
        A_ub=np.column_stack([-points, np.ones(n_rows)]),
        b_ub=np.zeros(n_rows),
        bounds=[(-1, 1)] * width + [(None, None)],
    )
    if not solution.success:
        return [Fraction(0)] * width, np.empty(0, np.int64)
    weights = solution.x[: width - 1] / spans
    bias = solution.x[width - 1] - weights @ centres
    return _as_fractions(np.r_[weights, bias]), np.flatnonzero(solution.ineqlin.marginals)


def _surely_surround_zero(points: Floats) -> bool:
    """Whether these are the corners of a simplex with zero inside, by more than rounding could explain."""
    if len(points) != points.shape[1] + 1:
        return False
    equations = np.vstack([points.T, np.ones(len(points))])
    inverse = np.linalg.pinv(equations)
    residual = np.abs(np.eye(len(points)) - inverse @ equations)
    error = (residual + _rounding(inverse, equations)).sum(axis=1).max()
    mixture = inverse[:, -1]  # The true one differs by at most error / (1 - error) of the greatest share.
    return bool(error < 0.25 and mixture.min() > 2 * error * mixture.max())


def _rounding(left: Floats, right: Floats) -> Floats:
    """A bound on the error of `left @ right`, counting that of the factors' last digits, and underflow."""
    sizes = (np.abs(left) + _TINY) @ (np.abs(right) + _TINY)
    return np.asarray(2 * (len(right) + 2) * np.finfo(float).eps * sizes + _TINY)


def _failures(points: Floats, weights: list[Fraction]) -> Ints:
    """A few of the worst points whose sum is not positive. Only sums near zero are worked out exactly."""
    rounded = np.array(weights, dtype=np.float64)
    sums, doubt = points @ rounded, _rounding(points, rounded)
    suspects = np.flatnonzero(sums <= doubt)
    failed = []
    for row in suspects[sums[suspects].argsort(kind="stable")].tolist():
        if sums[row] < -doubt[row] or sum(map(Fraction.__mul__, _as_fractions(points[row]), weights)) <= 0:
            failed.append(row)
            if len(failed) == len(weights):
                break
    return np.array(failed, np.int64)


def _solve_exactly(points: Floats) -> tuple[list[Fraction], list[int]]:
    """Weights that suit these points, or else the points of a mixture that is zero.

    This is the first phase of the simplex method on: mixture ≥ 0, mixture @ points = 0, sum(mixture) = 1.
    If it can't get rid of its artificial variables, the prices of the equations are the weights.
    """
    n_points, width = points.shape
    columns = [_as_fractions(column) for column in points.T]
    scales = [math.lcm(*(cell.denominator for cell in column)) for column in columns]
    tableau = np.zeros((width + 2, n_points + width + 2), dtype=object)
    for equation, (column, scale) in enumerate(zip(columns, scales, strict=True)):
        tableau[equation, :n_points] = [int(cell * scale) for cell in column]
    tableau[width, :n_points] = tableau[width, -1] = 1
    tableau[-1] = -tableau.sum(axis=0)
    tableau[range(width + 1), range(n_points, n_points + width + 1)] = 1
    basis, divisor = _minimise(tableau, n_points)
    if tableau[-1, -1] == 0:
        return [], [
            point for equation, point in enumerate(basis) if point < n_points and tableau[equation, -1]
        ]
    weights = [(tableau[-1, n_points + equation] - divisor) * scale for equation, scale in enumerate(scales)]
    return [Fraction(weight, max(map(abs, weights))) for weight in weights], []


def _minimise(tableau: Array, n_points: int) -> tuple[list[int], int]:
    """Pivot until no point lowers the cost in the last row. Returns the basis, and every cell's divisor.

    Edmonds's pivots keep the cells whole, and the lexicographic choice of row rules out cycles.
    """
    basis, divisor = list(range(n_points, tableau.shape[1] - 1)), 1
    while tableau[-1, column := int(tableau[-1, :n_points].argmin())] < 0:
        rows = np.flatnonzero(tableau[:-1, column] > 0).tolist()
        for compared in (-1, *range(n_points, tableau.shape[1] - 1)):
            if len(rows) > 1:
                ratios = [Fraction(tableau[row, compared], tableau[row, column]) for row in rows]
                least = min(ratios)
                rows = [row for row, ratio in zip(rows, ratios, strict=True) if ratio == least]
        kept = tableau[rows[0]].copy()
        tableau[:] = (tableau * kept[column] - np.outer(tableau[:, column], kept)) // divisor
        tableau[rows[0]], basis[rows[0]], divisor = kept, column, kept[column]
    return basis, divisor


def _as_fractions(cells: Floats) -> list[Fraction]:
    return [Fraction(repr(cell)) for cell in cells.tolist()]
