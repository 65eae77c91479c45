import math

import pytest

from prudent import InputError, theory


def test_rows_for_equal_coverage():
    assert [theory.rows_to_cover(dimensions) for dimensions in (1, 2, 3)] == [10, 100, 1_000]
    assert theory.rows_to_cover(100, per_axis=2) == 2**100


def test_a_small_share_of_the_rows_spans_most_of_each_column():
    assert theory.neighborhood_side(2, 0.01) == pytest.approx(0.1)
    assert theory.neighborhood_side(100, 0.01) > 0.95


@pytest.mark.parametrize(("metric", "mean"), [("euclidean", math.sqrt(250 / 6)), ("manhattan", 250 / 3)])
def test_distances_concentrate(metric, mean):
    found = [theory.distance_concentration(dimensions, metric=metric) for dimensions in (2, 10, 250)]
    assert found[0].contrast > found[1].contrast > 1 > found[2].contrast > 0
    assert found[2].nearest < found[2].mean == pytest.approx(mean, rel=0.01)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: theory.rows_to_cover(0), "dimensions"),
        (lambda: theory.neighborhood_side(2, 1.5), "share"),
        (lambda: theory.distance_concentration(2, metric="cosine"), "metric"),
    ],
)
def test_wrong_arguments_are_named(call, name):
    with pytest.raises(InputError, match=f"{name} must be"):
        call()
