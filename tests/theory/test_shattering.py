import copy
import itertools
import math

import numpy as np
import pytest

from prudent import InputError, theory
from tests.theory.gates import CORNERS, GATES

KNOWN = [
    (theory.Thresholds(), 1),
    (theory.Intervals(), 2),
    *((theory.Rectangles(d), 2 * d) for d in (2, 3)),
    *((theory.HalfSpaces(d), d + 1) for d in (1, 2, 3)),
    *((theory.Conjunctions(n), max(n, 2)) for n in (1, 2, 3)),
    (theory.BooleanFunctions(2), 4),
]


@pytest.mark.parametrize(("hypotheses", "known"), KNOWN, ids=[each.name for each, _ in KNOWN])
def test_the_search_finds_the_known_dimension(hypotheses, known):
    found = theory.vc_dimension(hypotheses)
    assert (found.value, found.is_proved, hypotheses.is_pac_learnable) == (known, True, True)
    assert len(found.witness.witness) == 2**known
    for labelling, hypothesis in found.witness.witness.items():
        assert tuple(map(hypothesis, found.witness.points)) == labelling

    untold = copy.copy(hypotheses)
    untold.known_vc_dimension = None
    if not isinstance(untold, theory.HalfSpaces) or known < 4:
        found = theory.vc_dimension(untold)
        assert (found.value, found.is_proved) == (known, untold.size < 2 ** (known + 1))


def test_polygons_shatter_as_many_points_as_are_tried():
    found = theory.vc_dimension(theory.ConvexPolygons(), at_most=7)
    assert (found.value, found.is_proved) == (7, False)
    assert "lower bound" in repr(found)
    assert "infinite" in found.reason
    assert (theory.ConvexPolygons().size, theory.ConvexPolygons().is_pac_learnable) == (math.inf, False)


@pytest.mark.parametrize("seed", range(20))
def test_a_finite_class_equals_brute_force(seed):
    table = np.random.default_rng(seed).random((3 * seed + 1, 7)) < 0.35
    subsets = (list(s) for size in range(8) for s in itertools.combinations(range(7), size))
    expected = max(len(s) for s in subsets if len({tuple(row) for row in table[:, s]}) == 2 ** len(s))
    found = theory.vc_dimension(theory.FiniteClass.from_table(np.where(table, "+", "-")))
    assert (found.value, found.is_proved, bool(found.witness)) == (expected, True, True)
    assert found.value <= math.log2(len(table))


def test_some_of_the_points_give_only_a_lower_bound():
    assert (theory.vc_dimension(GATES).value, theory.vc_dimension(GATES).is_proved) == (3, True)
    assert not theory.vc_dimension(GATES, CORNERS[:2]).is_proved
    in_line = theory.vc_dimension(theory.HalfSpaces(2), [(0, 0), (1, 1), (2, 2), (3, 3)])
    assert (in_line.value, in_line.is_proved) == (2, False)


def test_the_failing_labelling():
    assert theory.shatters(theory.HalfSpaces(2), CORNERS).failing == (False, True, True, False)
    assert not theory.shatters(theory.Intervals(), range(100))
    assert not theory.shatters(GATES, [(0, 0), (0, 0)])


def test_the_growth_function():
    assert theory.Intervals().on(range(10)).size == 1 + math.comb(11, 2)
    grid = list(itertools.product(range(4), repeat=3))
    assert theory.Rectangles(3).on(grid).size == 1 + math.comb(5, 2) ** 3
    assert theory.Thresholds().on([3, 1, 2, 1]).size == 4
    assert theory.HalfSpaces(2).on(CORNERS).size == 14


def test_an_astronomical_search_is_refused_with_its_size():
    functions = theory.BooleanFunctions(6)
    points = functions.trial_points(64, None)
    with pytest.raises(InputError, match=r"1\.84e19 labellings"):
        theory.shatters(functions, points)
    with pytest.raises(InputError, match=r"1\.84e19 labellings"):
        theory.vc_dimension(functions, at_most=64)
    with pytest.raises(InputError, match=r"1\.84e19 hypotheses"):
        theory.posterior(functions)


def test_a_search_that_would_take_too_long_gives_a_lower_bound_and_its_size():
    table = np.random.default_rng(0).random((20_000, 60)) < 0.5
    found = theory.vc_dimension(theory.FiniteClass.from_table(table))
    assert found.value >= 11
    assert not found.is_proved
    assert f"{math.comb(60, found.value + 1):,} sets" in found.reason


def test_many_points_are_searched_without_listing_their_labellings():
    points = np.random.default_rng(0).random((100, 2))
    for hypotheses in (theory.Rectangles(2), theory.HalfSpaces(2)):
        assert theory.vc_dimension(hypotheses, points).is_proved
    with pytest.raises(InputError, match="166,751 labellings"):
        theory.HalfSpaces(2).on(points)
