from dataclasses import replace

import numpy as np
import pytest

from prudent import InputError
from prudent.tables.design import Design
from prudent.tables.features import Feature

NAN = np.nan
MIXED = np.array([[0, 1.0, 5], [1, NAN, 5], [1, 3.0, 5], [NAN, 2.0, 5], [3, 2.0, 5]])
LEVELS = np.array([4, 0, 0])
FEATURES = [Feature("city", "city", ("a", "b", "c", "d")), Feature("age", "age"), Feature("same", "same")]


def numbers(n):
    return np.zeros(n, np.int64)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_numbers_are_standardised_as_numpy_would(order, dtype):
    rng = np.random.default_rng(0)
    values, weights = np.asarray(rng.normal(3, 5, (9000, 11)), order=order), rng.random(9000)
    means = np.average(values, 0, weights)
    deviations = np.sqrt(np.average((values - means) ** 2, 0, weights))
    design = Design.learn(values, numbers(11), weights)
    matrix = design.transform(values, dtype)
    assert (matrix.dtype, matrix.flags.c_contiguous) == (dtype, True)
    np.testing.assert_allclose(matrix, (values - means) / deviations, atol=1e-6)
    np.testing.assert_allclose([design.centres, design.scales], [means, deviations], rtol=1e-12)


def test_unscaled_numbers_are_unchanged():
    values = np.random.default_rng(0).normal(size=(20, 3))
    assert np.array_equal(Design.learn(values, numbers(3), scale=False).transform(values), values)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("factor", "shift"), [(1, 1e9), (1, 1e15), (2.0**-900, 0), (2.0**1000, 0)])
def test_units_do_not_matter(factor, shift, order):
    values = np.asarray(np.random.default_rng(0).integers(0, 50, (3000, 2)), float, order=order)
    moved = values * factor + shift
    expected, found = (Design.learn(each, numbers(2)).transform(each) for each in (values, moved))
    np.testing.assert_allclose(found, expected, atol=1e-12 + shift * 1e-17)


@pytest.mark.parametrize("order", "CF")
def test_constant_and_empty_columns_are_zero_for_any_row(order):
    values = np.asarray(np.tile([0.1, 1e9 + 0.3, 0, NAN], (777, 1)), order=order)
    design = Design.learn(values, numbers(4), np.random.default_rng(0).random(777))
    assert design.transform(np.full((1, 4), 7.0)).tolist() == [[0, 0, 0, 0]]


def test_blanks_and_levels_get_indicators():
    design = Design.learn(MIXED, LEVELS, scale=False)
    names = ["age", "same", "city = a", "city = b", "city = d", "city is blank", "age is blank"]
    assert design.names(FEATURES) == names
    assert design.sources.tolist() == [1, 2, 0, 0, 0, 0, 1]
    never_seen = np.array([[2, 4.0, 5]])
    assert design.transform(np.vstack([MIXED[:2], never_seen])).tolist() == [
        [1, 5, 1, 0, 0, 0, 0],
        [2, 5, 0, 1, 0, 0, 1],
        [4, 5, 0, 0, 0, 1, 0],
    ]


def test_rare_levels_are_pooled():
    design = Design.learn(MIXED, LEVELS, max_levels=1)
    assert design.names(FEATURES)[2:5] == ["city = b", "city is another", "city is blank"]
    assert design.transform(MIXED)[:, 3].tolist() == [1, 0, 0, 0, 1]


def test_weights_equal_repeats():
    repeats = np.array([5, 1, 2, 1, 3])
    weighted = Design.learn(MIXED, LEVELS, repeats.astype(float), max_levels=2)
    repeated = Design.learn(MIXED.repeat(repeats, axis=0), LEVELS, max_levels=2)
    np.testing.assert_allclose(weighted.transform(MIXED), repeated.transform(MIXED), atol=1e-14)


def test_a_damaged_design_is_refused():
    design = Design.learn(MIXED, LEVELS)
    design.check_fit(LEVELS)
    for change in (
        {"indicators": design.indicators * 9},
        {"indicators": design.indicators[1:]},
        {"numbers": design.numbers[:2]},
        {"n_levels": LEVELS + 1},
    ):
        with pytest.raises(InputError, match="design matrix"):
            replace(design, **change).check_fit(LEVELS)
