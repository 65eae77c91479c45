import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

from prudent import InputError, theory
from tests.theory.gates import CORNERS, GATES, bits

SEEDS = range(25)


def test_the_gates_that_two_examples_leave():
    space = theory.version_space(GATES, [(0, 0), (1, 0)], [0, 1])
    assert space.names == ["x1", "OR", "XOR"]
    distribution = dict(zip(CORNERS, [0.1, 0.5, 0.4, 0], strict=True))
    assert space.true_errors(GATES["XOR"], distribution) == {"x1": 0.5, "OR": 0, "XOR": 0}
    assert space.worst_error(GATES["XOR"], distribution) == 0.5
    assert space.is_exhausted(0.5, GATES["XOR"], distribution)
    assert not space.is_exhausted(0.49, GATES["XOR"], distribution)
    assert theory.training_error(GATES["x1"], [(0, 0), (1, 0)], [0, 1]) == 0
    assert theory.true_error(GATES["x1"], GATES["XOR"], distribution) == 0.5
    assert space.predict(CORNERS) == [0, None, 1, None]
    assert (str(space.specific), str(space.general)) == ("[x1, XOR]", "[OR]")
    assert space.after([(1, 1)], [0]).names == ["XOR"]
    assert repr(space) == "Version space after 2 examples: 3 hypotheses\n  x1, OR, XOR"


@pytest.mark.parametrize(("d", "n"), [(1, 0), (2, 3), (3, 5), (4, 16), (10, 100)])
def test_each_distinct_example_halves_the_boolean_functions(d, n):
    functions, points = theory.BooleanFunctions(d), bits(d)[:n] * 2
    space = theory.version_space(functions, points, [sum(point) % 2 for point in points])
    assert (functions.size, space.size) == (2**2**d, 2 ** (2**d - n))
    assert space.predict(bits(d)[n : n + 3]) == [None] * min(3, 2**d - n)
    assert d > 4 or len(space.members) == space.size


@pytest.mark.parametrize("seed", SEEDS)
def test_a_table_s_version_space_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    table = np.array(
        random.random((300, 40)) < 0.03, order="CF"[seed % 2], dtype=[bool, int, float][seed % 3]
    )
    points = random.integers(40, size=random.integers(30))
    labels = table[0, points] if seed % 4 else random.integers(2, size=len(points))
    space = theory.version_space(theory.FiniteClass.from_table(table), points, labels)
    mistakes = [sum(row[x] != y for x, y in zip(points, labels, strict=True)) for row in table]
    assert space.members.tolist() == [row for row, count in enumerate(mistakes) if not count]
    assert repr(space.least_wrong) == f"h{np.argmin(mistakes)}"


def test_a_million_hypotheses():
    table = np.unpackbits(np.random.default_rng(0).integers(256, size=(10**6, 13), dtype=np.uint8), axis=1)
    space = theory.version_space(theory.FiniteClass.from_table(table), range(100), table[765_432, :100])
    assert space.names == ["h765432"]


def test_enjoy_sport():
    weather = {
        "sky": ["sunny", "cloudy", "rainy"],
        "air": ["warm", "cold"],
        "humidity": ["normal", "high"],
        "wind": ["strong", "weak"],
        "water": ["warm", "cool"],
        "forecast": ["same", "change"],
    }
    days = [
        "sunny warm normal strong warm same",
        "sunny warm high strong warm same",
        "rainy cold high strong warm change",
        "sunny warm high strong cool change",
    ]
    frame = pd.DataFrame([day.split() for day in days], columns=list(weather))
    conjunctions, labels = theory.Conjunctions(weather), ["Yes", "Yes", "No", "Yes"]
    *_, third, last = theory.candidate_elimination(conjunctions, frame.iloc[:, ::-1], labels)
    assert (conjunctions.size, last.size, len(third.general)) == (973, 6, 3)
    assert str(last.general) == "[sky = sunny, air = warm]"
    assert last.specific == [theory.find_s(conjunctions, frame, labels)]
    assert last.specific[0].conditions == {"sky": "sunny", "air": "warm", "wind": "strong"}
    assert theory.training_error(last.specific[0], frame.iloc[:, ::-1], labels) == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_conjunctions_equal_brute_force(seed):
    random, values = np.random.default_rng(seed), {"a": [0, 1, 2], "b": [0, 1], "c": [0, 1]}
    everything = list(itertools.product(*values.values()))
    regions = [frozenset()] + [
        frozenset(x for x in everything if all(w in (None, v) for w, v in zip(wanted, x, strict=True)))
        for wanted in itertools.product(*([None, *each] for each in values.values()))
    ]
    points = [everything[place] for place in random.integers(12, size=random.integers(6))]
    labels = [(x in regions[seed]) != (random.random() < 0.15) for x in points]
    mistakes = [sum((x in region) != y for x, y in zip(points, labels, strict=True)) for region in regions]
    left = {region for region, count in zip(regions, mistakes, strict=True) if not count}
    space = theory.version_space(theory.Conjunctions(values), points, labels)

    def regions_of(hypotheses):
        return Counter(frozenset(filter(h, everything)) for h in hypotheses)

    assert space.size == len(left)
    assert regions_of(space.listed_class[member] for member in space.members) == Counter(left)
    assert regions_of(space.specific) == Counter(r for r in left if not any(other < r for other in left))
    assert regions_of(space.general) == Counter(r for r in left if not any(other > r for other in left))
    assert sum(space.least_wrong(x) != y for x, y in zip(points, labels, strict=True)) == min(mistakes)


def boxes_of_grid(size, dimensions):
    """Every rectangle of a grid, as the set of its points."""
    runs = [range(low, high) for low, high in itertools.combinations(range(size + 1), 2)]
    return [
        frozenset(),
        *(frozenset(itertools.product(*box)) for box in itertools.product(runs, repeat=dimensions)),
    ]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("size", "dimensions"), [(9, 1), (6, 2), (3, 3)])
def test_s_and_g_enclose_exactly_the_consistent_rectangles(size, dimensions, seed):
    random, boxes = np.random.default_rng(seed), boxes_of_grid(size, dimensions)
    grid, target = list(itertools.product(range(size), repeat=dimensions)), boxes[random.integers(len(boxes))]
    points = [grid[place] for place in random.integers(len(grid), size=random.integers(12))]
    space = theory.version_space(theory.Rectangles(dimensions), points, [x in target for x in points])
    [specific], general = (
        [frozenset(itertools.compress(grid, h.contains(grid))) for h in hs]
        for hs in (space.specific, space.general)
    )
    consistent = [box for box in boxes if all((x in box) == (x in target) for x in points)]
    assert consistent == [box for box in boxes if specific <= box and any(box <= g for g in general)]
    assert not any(a.covers(b) for a, b in itertools.permutations(space.general, 2))
    in_doubt = frozenset().union(*general) - specific
    assert space.predict(grid) == [None if x in in_doubt else x in specific for x in grid]


@pytest.mark.parametrize("seed", range(10))
def test_the_least_wrong_hypothesis_of_noisy_data(seed):
    random = np.random.default_rng(seed)
    points = random.integers(5, size=(12, 2))
    labels = (points.min(axis=1) > 1) != (random.random(12) < 0.25)
    line = points[:, 0]

    def fewest(regions, points):
        return min(np.mean([tuple(x) in region for x in points.tolist()] != labels) for region in regions)

    def error(hypotheses, points):
        return theory.training_error(
            theory.version_space(hypotheses, points, labels).least_wrong, points, labels
        )

    class OnlyConsistent(theory.HypothesisClass):
        consistent = theory.Rectangles(2).consistent

    assert error(theory.Rectangles(2), points) == fewest(boxes_of_grid(5, 2), points)
    assert error(OnlyConsistent(), points) == fewest(boxes_of_grid(5, 2), points)
    assert error(theory.Intervals(), line) == fewest(boxes_of_grid(5, 1), line[:, None])
    assert error(theory.Thresholds(), line) == min(np.mean((line >= cut) != labels) for cut in range(6))


def test_xor_is_one_mistake_from_a_half_space():
    space = theory.version_space(theory.HalfSpaces(2), CORNERS, [0, 1, 1, 0])
    assert (space.is_empty, space.size) == (True, 0)
    assert theory.training_error(space.least_wrong, CORNERS, [0, 1, 1, 0]) == 0.25
    with pytest.raises(InputError, match="least_wrong"):
        space.predict(CORNERS)


def test_a_polygon_holds_its_sides_exactly():
    polygons, line = theory.ConvexPolygons(), [(0.1, 0.1), (0.2, 0.4), (0.3, 0.7)]
    assert polygons.consistent(line, [True, False, True]) is None
    assert polygons.consistent([*line, (1, 0)], [True, False, True, True]) is None
    assert polygons.consistent(line, [True, True, False]) is not None


@pytest.mark.parametrize("labels", [[0, 1, 1], [0, 0, 0], [1, 1, 1], []], ids=str)
@pytest.mark.parametrize(
    ("hypotheses", "points"),
    [
        (theory.Thresholds(), [1, 5, 6]),
        (theory.Intervals(), [1, 5, 6]),
        (theory.Rectangles(2), [(0, 0), (2, 1), (3, 4)]),
        (theory.HalfSpaces(2), [(0, 0), (2, 1), (3, 4)]),
        (theory.ConvexPolygons(), [(0, 0), (2, 1), (3, 4)]),
        (theory.Conjunctions(4), [(0, 0, 0, 1), (1, 1, 0, 1), (1, 1, 1, 1)]),
        (theory.BooleanFunctions(3), bits(3)[:3]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_drawn_hypotheses_fit_and_differ(hypotheses, points, labels):
    points = points[: len(labels)]
    space = theory.version_space(hypotheses, points, labels)
    drawn = [space.draw(seed) for seed in range(3)]
    assert all([h(x) for x in points] == labels for h in drawn)
    assert len(set(drawn)) > 1 or space.size <= 4
    assert space.draw(0) == drawn[0]


def test_members_of_a_finite_space_are_drawn_evenly():
    space = theory.version_space(GATES, [(0, 0), (1, 0)], [0, 1])
    counts = Counter(repr(space.draw(seed)) for seed in range(600))
    assert counts.keys() == {"x1", "OR", "XOR"}
    assert min(counts.values()) > 160


def test_conjunctions_too_many_to_list():
    points = np.random.default_rng(0).integers(2, size=(8, 60))
    space = theory.version_space(theory.Conjunctions(60), points, points[:, 0])
    assert theory.training_error(space.draw(0), points, points[:, 0]) == 0
    assert theory.version_space(theory.Conjunctions(60), points[:1], [1]).size == 2**60
    with pytest.raises(InputError, match=r"4\.24e28 hypotheses"):
        _ = space.names


def test_an_infinite_class_is_exhausted_too():
    space = theory.version_space(theory.Thresholds(), [2, 7], [0, 1])
    assert space.size == math.inf
    assert space.worst_error(lambda x: x >= 4, range(10)) == pytest.approx(0.3)


def test_a_frame_s_columns_are_found_by_name():
    frame = pl.DataFrame({"price": [1, 2, 9], "power": [50, 60, 55]})
    space = theory.version_space(theory.Rectangles(2), frame, pl.Series([True, True, False]))
    for new in (frame.select("power", "price"), frame.to_pandas()[["power", "price"]], frame.to_arrow()):
        assert space.predict(new) == [True, True, False]


@pytest.mark.parametrize(
    ("hypotheses", "points", "labels", "message"),
    [
        (GATES, CORNERS, [0, 1], "one label"),
        (GATES, CORNERS, [0, 1, None, 1], "Example 3"),
        (GATES, CORNERS, list("-++-"), "but the hypotheses say"),
        (GATES, CORNERS, [-1, 1, 1, -1], "but the hypotheses say"),
        (theory.Intervals(), [1, 2], ["cat", "dog"], "True or False"),
        (theory.Intervals(), [1, math.nan], [0, 1], "has a blank"),
        (theory.Intervals, [1], [1], "instance"),
        (theory.Rectangles(3), CORNERS, [0, 1, 1, 0], "3 numbers"),
        (theory.Conjunctions(2), [(0, 2)], [1], "x1 can't be 2"),
        (theory.FiniteClass.from_table([[0, 1]]), [2], [1], "no point 2"),
        ([[0, 1]], [0], [1], "from_table"),
    ],
)
def test_bad_input_is_refused(hypotheses, points, labels, message):
    with pytest.raises(InputError, match=message):
        theory.version_space(hypotheses, points, labels)


def test_hypotheses_and_labels_in_other_shapes():
    hypotheses = {"OR": lambda x1, x2: x1 | x2, "AND": lambda x1, x2: x1 & x2}
    for labels in (pd.DataFrame({"y": [0, 1, 1, 1]}), np.array([[0], [1], [1], [1]])):
        assert theory.version_space(hypotheses, CORNERS, labels).least_wrong((0, 1)) == 1
    table = theory.FiniteClass.from_table(pl.DataFrame({"cat": [0, 1], "dog": [1, 1]}))
    assert theory.version_space(table, ["cat"], [1]).names == ["h1"]


def test_labels_written_in_two_ways_are_never_counted_as_errors():
    assert theory.training_error(lambda x: x > 1, [1, 2], ["-", "+"]) == 0
    for labels in ([-1, 1], ["no", "yes"]):
        with pytest.raises(InputError, match="Write them alike"):
            theory.training_error(lambda x: int(x > 1), [1, 2], labels)
