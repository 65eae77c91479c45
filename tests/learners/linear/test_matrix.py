import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from prudent.core.deadline import Deadline
from prudent.learners.linear.matrix import Matrix
from prudent.learners.linear.model import LinearModel
from prudent.tables.design import Design


def twin(design, values, degree):
    """The matrix, written out with NumPy."""
    numbers, indicators = np.hsplit(design.transform(values), [design.n_numbers])
    terms = [
        numbers[:, list(term)].prod(axis=1)
        for power in (*range(1, degree + 1), 0)
        for term in itertools.combinations_with_replacement(range(design.n_numbers), power)
    ]
    return np.column_stack([*terms, indicators])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("levels", "degree"),
    [([0], 1), ([0] * 8, 1), ([3, 70], 1), ([0, 4, 0, 0, 2], 3), ([5] + [0] * 22, 1), ([0] * 170 + [3], 1)],
)
def test_every_product_is_numpy_s(levels, degree, order):
    rng, n_levels = np.random.default_rng(0), np.array(levels)
    values = np.where(n_levels, rng.integers(0, n_levels + (n_levels == 0), (300, len(levels))), 0.0)
    values += rng.normal(size=values.shape) * (n_levels == 0)
    values[:, ::2][rng.random(values[:, ::2].shape) < 0.1] = np.nan
    values = np.asarray(values, order=order)
    design = Design.learn(values[:100], n_levels, max_levels=None)
    matrix, plain = Matrix.of(design, values, degree), twin(design, values, degree)
    vectors, weights = rng.normal(size=(3, matrix.width)), rng.random((3, 300))
    rows, chosen = np.arange(1, 300, 2), np.arange(0, matrix.width, 2)
    for found, expected in [
        (matrix.written_out(), plain),
        (matrix.columns(chosen).written_out(), plain[:, chosen]),
        (Matrix.of(design, values, degree, part=slice(7, 90)).written_out(), plain[7:90]),
        (matrix.times(vectors), vectors @ plain.T),
        (matrix.sums(weights), weights @ plain),
        (matrix.squares(weights), weights @ plain**2),
        (matrix.gram(weights[0], Deadline(), rows), plain[rows].T * weights[0, rows] @ plain[rows]),
        (LinearModel(design, vectors, degree).scores(values), plain @ vectors.T),
    ]:
        assert_allclose(found, expected, atol=1e-9)
