import itertools

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prudent import RectangleClassifier, theory
from prudent.learners.rectangles.runs import best_run


def test_a_case_in_no_rectangle_or_in_several_is_rejected():
    X, y = [[0, 2], [6, 4], [2, 0], [4, 6]], ["wide", "wide", "tall", "tall"]
    model, cases = RectangleClassifier().fit(X, y), [[1, 3], [3, 5], [3, 3], [0, 0], [1, None]]
    assert model.contains(cases).tolist() == [[0, 1], [1, 0], [1, 1], [0, 0], [0, 0]]
    assert model.predict_or_reject(cases).tolist() == ["wide", "tall", None, None, None]
    assert model.predict_or_reject(cases, "?")[2] == "?"


@pytest.mark.parametrize("shrink", [True, False])
def test_a_concept_against_its_surroundings_is_learned_as_s(shrink):
    X = np.random.default_rng(0).random((3000, 2))
    y = (np.abs(X - 0.5) < 0.3).all(axis=1)
    specific = theory.find_s(theory.Rectangles(2), X[:176], y[:176])
    model = RectangleClassifier(shrink=shrink).fit(X[:176], y[:176])
    assert_array_equal(model.contains(X)[:, 1], specific.contains(X))
    assert_array_equal(model.predict(X), specific.contains(X))


def test_with_noise_the_rectangle_is_nearly_the_least_wrong():
    excess = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.random((100, 2))
        y = (np.abs(X - 0.5) < 0.3).all(axis=1) != (random.random(100) < 0.1)
        least = theory.training_error(theory.version_space(theory.Rectangles(2), X, y).least_wrong, X, y)
        excess.append(np.mean(RectangleClassifier().fit(X, y).contains(X)[:, 1] != y) - least)
        assert RectangleClassifier(shrink=False).fit(X, y).contains(X)[y, 1].all()
    assert min(excess) == 0
    assert np.mean(excess) < 0.01


def test_rules_are_in_the_user_s_words():
    frame = pl.DataFrame({"price": [10, 20, None, 70, 70], "fuel": ["gas", "oil", "gas", "volts", "volts"]})
    assert RectangleClassifier().fit(frame, ["old"] * 3 + ["new"] * 2).rules() == [
        "if price = 70 and fuel = volts then new",
        "if (10 <= price <= 20 or blank) and fuel in {gas, oil} then old",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_depths_match_their_plain_twin(seed):
    random = np.random.default_rng(seed)
    X, y, new = random.normal(size=(60, 3)), random.integers(3, size=60), random.normal(size=(200, 3))
    model = RectangleClassifier().fit(X + y[:, None], y)
    boxes, (least, greatest) = model.boxes_, model.boxes_.ranges
    above, below = (
        (sign * (new[:, None] - side)) / (greatest - least)
        for sign, side in [(1, boxes.low), (-1, boxes.high)]
    )
    outside = np.minimum(above, below).clip(max=0).sum(axis=2)
    inside = np.minimum(np.where(boxes.low > least, above, 1), np.where(boxes.high < greatest, below, 1))
    assert_allclose(boxes.depths(new), np.where(outside < 0, outside, inside.min(axis=2)))
    decided = model.contains(new).sum(axis=1) == 1
    assert model.predict(new)[decided].tolist() == model.predict_or_reject(new)[decided].tolist()


@pytest.mark.parametrize("seed", range(10))
def test_the_best_run_equals_brute_force(seed):
    gains = np.random.default_rng(seed).integers(-3, 3, size=9).astype(float)
    gain, first, last = best_run(gains)
    assert gain == gains[first : last + 1].sum()
    assert gain == max(gains[a:b].sum() for a, b in itertools.combinations(range(10), 2))
