"""Numbers that are awkward, or wrong."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from prudent import InputError
from tests.learners.common.roster import loans, make, numbers, outputs, target_for, trained


@pytest.mark.parametrize("values", [(0, 1e-7), (1_700_000_000, 1_700_000_001), (2**60, 2**60 + 1)], ids=str)
def test_close_values_are_told_apart(classifier, values):
    X, y = np.tile(values, 100)[:, None], np.tile(["a", "b"], 100)
    assert make(classifier).fit(X, y).predict(X[:2]).tolist() == ["a", "b"]


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (2.0**27, 0), (2.0**-27, 0)])
def test_a_column_s_units_change_nothing(learner, scale, shift):
    X, signal = numbers(400)
    X = np.round(10 * X)
    moved = X * [scale, 1, 1, 1] + [shift, 0, 0, 0]
    expected = outputs(trained(learner, X[:300], signal[:300]), X[300:])
    assert_allclose(outputs(trained(learner, moved[:300], signal[:300]), moved[300:]), expected, atol=1e-6)


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(lambda X: np.c_[X, np.full(len(X), 1e5)], id="a constant column"),
        pytest.param(lambda X: np.c_[X, X], id="duplicated"),
        pytest.param(lambda X: np.c_[X, X @ [1, 2, 3, 4]], id="collinear"),
        pytest.param(lambda X: np.c_[X, np.full(len(X), np.nan)], id="an empty column"),
        pytest.param(np.zeros_like, id="all constant"),
        pytest.param(lambda X: numbers(len(X), 2_000)[0], id="thousands of columns"),
    ],
)
def test_degenerate_columns_give_finite_results(learner, table):
    X, signal = numbers(60)
    X = table(X)
    model = trained(learner, X, signal)
    X[:2, 0] = np.nan
    assert np.isfinite(outputs(model, X)).all()


def test_weights_of_any_size_give_finite_results(learner):
    X, signal = numbers()
    model = trained(learner, X, signal, sample_weight=np.logspace(-6, 6, len(X)))
    assert np.isfinite(outputs(model, X)).all()


def test_rows_of_no_weight_take_no_part(learner):
    X, signal = numbers()
    y, weights = target_for(learner(), signal), np.arange(len(X)) % 3
    kept = weights > 0
    expected = outputs(make(learner).fit(X[kept], y[kept], weights[kept]), X)
    assert_allclose(outputs(make(learner).fit(X, y, weights), X), expected)


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_infinity_is_refused_by_column_and_row(fitted, infinity):
    frame, signal = loans()
    frame = frame.with_columns(debt=pl.when(pl.int_range(pl.len()) == 6).then(infinity).otherwise("debt"))
    for use in (lambda: trained(type(fitted), frame, signal), lambda: fitted.predict(frame)):
        with pytest.raises(InputError, match="'debt', row 7: infinity"):
            use()


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused_by_row(learner, weight):
    X, signal = numbers()
    with pytest.raises(InputError, match="'sample_weight', row 7"):
        trained(learner, X, signal, sample_weight=np.where(np.arange(len(X)) == 6, weight, 1))
