import math
from collections import defaultdict
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

import prudent
from prudent.associations import plain, strongest, tails


def lists(held):
    return [np.flatnonzero(row).tolist() for row in held]


def by_sides(frame):
    return {(tuple(antecedent), tuple(consequent)): rest for antecedent, consequent, *rest in frame.rows()}


def parts(items, sizes):
    return [part for size in sizes for part in combinations(items, size)]


def exact_tail(strata, left, right):
    """The chance of as many rows with both, if `left` were shuffled within each stratum."""
    chances, excess = np.ones(1), 0
    for rows in (strata == stratum for stratum in np.unique(strata)):
        total, drawn, marked = rows.sum(), left[rows].sum(), right[rows].sum()
        chances = np.convolve(chances, hypergeom.pmf(np.arange(drawn + 1), total, marked, drawn))
        excess += (left & right)[rows].sum() - drawn * marked / total
    return chances[(left & right).sum() :].sum() if excess > 1e-9 else 1.0


def plain_p_value(held, antecedent, consequent):
    """The definition in the manual, with a Boolean for each basket."""
    sizes, length = held.sum(axis=1), len(antecedent) + len(consequent)
    left, right = held[:, antecedent].all(axis=1), held[:, consequent].all(axis=1)
    p_values = []
    for part in parts(antecedent, range(len(antecedent))):
        rows = held[:, part].all(axis=1)
        p_values.append(exact_tail(np.zeros(rows.sum()), left[rows], right[rows]))
        if len(part) == len(antecedent) - 1:
            both_ways = (
                exact_tail(strata[rows], left[rows], right[rows]) for strata in (sizes, sizes - left)
            )
            p_values.append(2 * min(both_ways))
    n_rules = math.comb(held.shape[1], length) * math.comb(length, len(consequent))
    return min(1, max(p_values) * n_rules * 2**length)


def small_shop(seed, n_baskets=300):
    rng = np.random.default_rng(seed)
    held = rng.random((n_baskets, 9)) < [0.5, 0.5, 0.05, 0.3, 0.1, 0.1, 0.4, 0.4, 0.4]
    held[:, 2] |= held[:, 0] & held[:, 1]
    held[:, 4:6] |= held[:, [3]] & (rng.random((n_baskets, 2)) < 0.9)
    return held


@pytest.mark.parametrize(
    ("min_confidence", "then", "max_length"), [(0, None, None), (0.6, None, 3), (0.5, 2, None)]
)
def test_plain_list_matches_brute_force(min_confidence, then, max_length):
    held = small_shop(0, 60)[:, :7]
    count = {items: held[:, items].all(axis=1).sum() for items in parts(range(7), range(1, 8))}
    expected = {}
    for items in (items for items in count if count[items] >= 3 and len(items) <= (max_length or 7)):
        for consequent in parts(items, range(1, len(items))):
            antecedent = tuple(item for item in items if item not in consequent)
            confidence = count[items] / count[antecedent]
            if confidence >= min_confidence and (then is None or consequent == (then,)):
                expected[antecedent, consequent] = [
                    count[items] / 60,
                    confidence,
                    confidence * 60 / count[consequent],
                ]
    rules = prudent.association_rules(lists(held), 0.05, min_confidence, then=then, max_length=max_length)
    assert rules.columns == ["antecedent", "consequent", "support", "confidence", "lift", "p_value"]
    assert len(rules) == len(expected)
    assert rules["confidence"].is_sorted(descending=True)
    for sides, measures in by_sides(rules).items():
        assert measures[:3] == pytest.approx(expected[sides])


@pytest.mark.parametrize("top", [1, 6])
def test_the_top_of_a_plain_list_that_is_too_long(monkeypatch, top):
    baskets = lists(small_shop(0))
    every = prudent.association_rules(baskets, 0.003)
    monkeypatch.setattr(plain, "MOST_ROWS", len(every) // 3)
    assert prudent.association_rules(baskets, 0.003, top=top).equals(every.head(top))
    with pytest.raises(prudent.InputError, match="too many rules"):
        prudent.association_rules(baskets, 0.003)


def test_plain_list_matches_mlxtend(reference_data):
    patterns, pd = pytest.importorskip("mlxtend.frequent_patterns"), pytest.importorskip("pandas")
    baskets = prudent.read_baskets(reference_data / "baskets" / "groceries.csv")
    table = pd.DataFrame([dict.fromkeys(basket, True) for basket in baskets]).notna()
    theirs = patterns.association_rules(
        patterns.fpgrowth(table, 0.005, use_colnames=True), min_threshold=0.11
    )
    ours = by_sides(prudent.association_rules(baskets, min_support=0.005, min_confidence=0.11))
    assert len(ours) == len(theirs) > 1000
    for rule in theirs.itertuples():
        measures = ours[tuple(sorted(rule.antecedents)), tuple(sorted(rule.consequents))]
        assert measures[:3] == pytest.approx([rule.support, rule.confidence, rule.lift])


def test_p_values_follow_their_definition():
    held = small_shop(1)
    rules = prudent.association_rules(lists(held), min_support=0.15, max_length=3)
    assert rules.filter(pl.col("p_value") < 0.05)["antecedent"].list.len().max() == 2
    for (antecedent, consequent), (*_, p_value) in by_sides(rules).items():
        assert p_value == pytest.approx(plain_p_value(held, antecedent, consequent), rel=1e-6, abs=0)


def test_large_counts_get_a_bound_on_the_exact_p_value():
    held = small_shop(2, 5 * tails.MOST_EXACT_OUTCOMES)
    held[:, 7] |= held[:, 6] & held[:, 8] & held[:, 0]
    p_value = by_sides(prudent.association_rules(lists(held), 0.1, max_length=2))[(6,), (7,)][-1]
    exact = plain_p_value(held, (6,), (7,))
    assert exact <= p_value * (1 + 1e-6) < exact**0.5 < 0.1


@pytest.mark.parametrize("then", [None, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_what_testing_every_rule_finds(seed, then):
    baskets = lists(small_shop(seed))
    every = prudent.association_rules(baskets, 1 / 300, then=then, max_length=4)
    real = by_sides(every.filter(pl.col("p_value") <= 0.05, pl.col("consequent").list.len() == 1))
    found = prudent.association_rules(baskets, then=then, top=1000)
    assert by_sides(found) == real != {}
    for top in 1, 3:
        assert prudent.association_rules(baskets, then=then, top=top, n_jobs=1).equals(found.head(top))


def test_each_itemset_speaks_once_before_any_is_turned_round():
    rules = prudent.association_rules(lists(small_shop(0)), top=1000)
    confidences = defaultdict(list)
    for antecedent, consequent, _, confidence, *_ in rules.rows():
        confidences[frozenset(antecedent + consequent)].append(confidence)
    leading = rules.head(len(confidences))
    assert leading["confidence"].to_list() == [max(of_itemset) for of_itemset in confidences.values()]
    assert leading["p_value"].is_sorted()


def test_planted_rules_are_found_and_nothing_else():
    n_clean = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        chances = rng.uniform(0.01, 0.1, 60)
        chances[:7] = 0.1, 0.05, 0.2, 0.2, 0.05, 0.004, 0.004
        held = rng.random((5000, 60)) < chances
        for antecedent, consequent in ([0], 1), ([2, 3], 4), ([5], 6):
            held[:, consequent] |= held[:, antecedent].all(axis=1) & (rng.random(5000) < 0.8)
        rules = by_sides(prudent.association_rules(lists(held)))
        assert {((0,), (1,)), ((2, 3), (4,)), ((5,), (6,))} <= rules.keys()
        n_clean += all(
            any({*left, *right} <= group for group in ({0, 1}, {2, 3, 4}, {5, 6})) for left, right in rules
        )
    assert n_clean >= 9


def shuffled(rng):
    return rng.random((800, 20)) < np.linspace(0.01, 0.5, 20)


def dealt(rng):
    """Sizes vary so much that, to a test that ignores them, everything goes with everything."""
    sizes = np.minimum(rng.geometric(0.25, 800), 18)
    held = np.zeros((800, 20), bool)
    popularity = 1 / np.arange(2, 22)
    held[np.repeat(np.arange(800), sizes), rng.choice(20, sizes.sum(), p=popularity / popularity.sum())] = (
        True
    )
    return held


@pytest.mark.parametrize("chance", [shuffled, dealt])
def test_chance_seldom_gives_a_rule(chance):
    runs = (prudent.association_rules(lists(chance(np.random.default_rng(seed)))) for seed in range(200))
    assert sum(not rules.is_empty() for rules in runs) <= 15


def test_baskets_of_one_size_still_show_their_rules():
    rng = np.random.default_rng(0)
    sky, coin = rng.choice(["rain", "sun"], 200), rng.choice(["heads", "tails"], 200)
    table = pl.DataFrame({"sky": sky, "coin": coin, "street": np.where(sky == "rain", "wet", "dry")})
    assert list(by_sides(prudent.association_rules(table, then="Street=wet"))) == [
        (("sky=rain",), ("street=wet",))
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("groceries.csv", [("flour", "sugar"), ("berries", "whipped/sour cream"), ("ham", "white bread")]),
        ("bakery_long.csv", [("Toast", "Coffee"), ("Cake", "Tea"), ("Coke", "Sandwich")]),
    ],
)
def test_real_shops_get_a_short_list(reference_data, name, expected):
    rules = by_sides(prudent.association_rules(reference_data / "baskets" / name))
    assert len(rules) <= 30
    assert {((left,), (right,)) for left, right in expected} <= rules.keys()


def test_thresholds_can_narrow_the_significant_list():
    baskets = lists(small_shop(0))
    every = prudent.association_rules(baskets, top=1000)
    expected = every.filter(pl.col("support") >= 0.25, pl.col("confidence") >= 0.8, pl.col("p_value") <= 1e-9)
    found = prudent.association_rules(baskets, 0.25, 0.8, plain=False, alpha=1e-9)
    assert by_sides(found) == by_sides(expected) != {}


def test_a_search_that_stops_early_says_so(monkeypatch):
    monkeypatch.setattr(strongest, "MOST_UNASKED", 100)
    with pytest.warns(UserWarning, match=r"Rules of \d items that hold in fewer than \d+ baskets"):
        assert ((0, 1), (2,)) in by_sides(prudent.association_rules(lists(small_shop(0))))


@pytest.mark.parametrize("baskets", [[["a"]], [[], []], [["a", "b"]], [["a"], ["b"]]])
def test_too_little_data_gives_no_rules(baskets):
    assert prudent.association_rules(baskets).shape == (0, 6)
    assert (prudent.association_rules(baskets, min_support=0.5)["p_value"] == 1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"then": "mlk"}, "Did you mean 'milk'"),
        ({"plain": True}, "needs min_support"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"max_length": 1}, "at least 2"),
        ({"alpha": 0}, "alpha"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(prudent.InputError, match=message):
        prudent.association_rules([["tea", "milk"]], **options)
