import itertools
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from prudent import InputError
from prudent.theory import linear_separability, separability


def is_proved(found, X, y):
    """Checks the weights exactly, or that the conflict's rows are enough by themselves."""
    X, y = np.asarray(X), np.asarray(y)
    if not found:
        rows = list(found.conflict)
        return len(rows) <= X.shape[1] + 2 and not linear_separability(X[rows], y[rows])
    sums = np.array([[Fraction(repr(cell)) for cell in row] for row in X.tolist()]) @ found.weights
    return np.where(y, sums > found.threshold, sums < found.threshold).all()


@pytest.fixture(params=["guessing first", "by whole numbers alone"])
def both_ways(request, monkeypatch):
    if request.param != "guessing first":
        monkeypatch.setattr(
            separability,
            "_guess",
            lambda values, _: ([Fraction(0)] * (values.shape[1] + 1), np.zeros(0, int)),
        )


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize(("n_inputs", "expected"), [(1, 4), (2, 14), (3, 104)])
def test_the_boolean_functions_that_one_unit_represents(n_inputs, expected):
    corners = list(itertools.product([0, 1], repeat=n_inputs))
    results = {y: linear_separability(corners, y) for y in itertools.product([0, 1], repeat=len(corners))}
    assert sum(map(bool, results.values())) == expected
    assert all(is_proved(found, corners, y) for y, found in results.items())


@pytest.mark.usefixtures("both_ways")
def test_half_of_all_labellings_are_separable_at_cover_s_capacity():
    X = np.random.default_rng(0).normal(size=(6, 2))
    assert sum(bool(linear_separability(X, y)) for y in itertools.product([0, 1], repeat=6)) == 32


@pytest.mark.parametrize(("nudge", "separable"), [(0, False), (1e-15, True), (-1e-15, True)])
def test_a_gap_far_below_a_solver_s_tolerance_decides(nudge, separable):
    X, y = [[0.1, 0.2], [0.2, 0.3 + nudge], [0.3, 0.4]], [0, 1, 0]
    found = linear_separability(X, y)
    assert found.separable == separable
    assert is_proved(found, X, y)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e6])
def test_many_rows_in_any_units(scale):
    X = np.random.default_rng(0).normal(size=(1_000, 8))
    y = X.sum(axis=1) > 0
    X[:, 0], X[:, 1] = X[:, 0] * scale, X[:, 1] + 1e9
    found = linear_separability(X, y)
    assert found
    assert is_proved(found, X, y)
    y[:20] = ~y[:20]
    found = linear_separability(X, y)
    assert not found
    assert is_proved(found, X, y)


def test_a_frame_with_text_labels():
    frame = pl.DataFrame({"on": [True, False, True], "size": [1, 2, 1]})
    assert linear_separability(frame, ["a", "b", "a"])
    assert linear_separability(frame, ["a", "b", "b"]).conflict == (0, 2)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [2], [3]], [0, 1, 2], "at most two"),
        ([[1], [2]], [0, None], "no blanks"),
        ([[1], [2]], [0], "one label for each"),
        ([[1], [None]], [0, 1], "'x0', row 2"),
        ([[2**60], [2**60 + 1]], [0, 1], "rounded"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(InputError, match=message):
        linear_separability(X, y)
