from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.associations import database, mining

KINDS = ["all", "closed", "maximal"]


def brute_force(baskets, min_count, kind="all", max_length=None):
    counts = Counter(
        subset
        for basket in baskets
        for length in range(1, len(set(basket)) + 1)
        for subset in combinations(sorted(set(basket)), length)
    )
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    beaten = {
        smaller
        for items, count in frequent.items()
        for smaller in combinations(items, len(items) - 1)
        if kind == "maximal" or (kind == "closed" and frequent.get(smaller) == count)
    }
    return {
        items: n for items, n in frequent.items() if items not in beaten and len(items) <= (max_length or 99)
    }


def as_dict(frame):
    found = {tuple(items): count for items, count, _ in frame.rows()}
    assert len(found) == len(frame)
    return found


def generated(seed):
    """Few items, some of them copies of others or in every basket, so that many are implied."""
    rng = np.random.default_rng(seed)
    n_baskets = int(rng.choice([1, 3, 12, 64, 70, 600]))
    held = rng.random((n_baskets, 6)) < rng.choice([0.1, 0.3, 0.6, 0.9, 1], 6)
    held = np.column_stack([held, held[:, 0], held[:, 1] | held[:, 2]])
    return [np.flatnonzero(row).tolist() for row in held], int(rng.integers(1, n_baskets // 3 + 2))


@pytest.fixture(params=["dense", "sparse"])
def either_layout(request, monkeypatch):
    monkeypatch.setattr(database, "_suits_long_bit_sets", lambda *_: request.param == "dense")


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("kind", KINDS)
def test_small_cases_match_brute_force(kind):
    for seed in range(60):
        baskets, min_count = generated(seed)
        max_length = [None, 1, 2, 3, None][seed % 5]
        found = prudent.frequent_itemsets(baskets, min_count / len(baskets), kind=kind, max_length=max_length)
        assert as_dict(found) == brute_force(baskets, min_count, kind, max_length), seed


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("kind", KINDS)
def test_threads_and_pauses_change_nothing(kind, monkeypatch):
    rng = np.random.default_rng(0)
    baskets = [np.flatnonzero(row).tolist() for row in rng.random((300, 25)) < 0.3]
    at_once = prudent.frequent_itemsets(baskets, 0.02, kind=kind, n_jobs=1)
    monkeypatch.setattr(mining, "_WORK_ALONE", 1)
    monkeypatch.setattr(mining, "_ROOM_PER_TURN", 40)
    assert prudent.frequent_itemsets(baskets, 0.02, kind=kind, n_jobs=3).equals(at_once)


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_top_gives_the_commonest_and_then_the_shortest(kind):
    for seed in range(30):
        baskets, _ = generated(seed)
        top, everything = [1, 5, 40, 1000][seed % 4], brute_force(baskets, 1, kind)
        found = as_dict(prudent.frequent_itemsets(baskets, kind=kind, top=top))
        assert found.items() <= everything.items()
        ranks = [[(-count, len(items)) for items, count in sets.items()] for sets in (found, everything)]
        assert ranks[0] == sorted(ranks[1])[:top]


@pytest.mark.parametrize(
    ("name", "support", "expected"),
    [("chess", 0.5, 1_272_932), ("mushroom", 0.1, 574_431), ("retail", 0.0005, 19_242)],
)
def test_published_counts(reference_data, name, support, expected):
    baskets = prudent.read_baskets(reference_data / "baskets" / f"{name}.dat.gz")
    assert len(prudent.frequent_itemsets(baskets, min_support=support)) == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("name", "min_count"), [("chess.dat.gz", 2400), ("groceries.csv", 10)])
def test_matches_pyfim(reference_data, name, min_count, kind):
    fim = pytest.importorskip("fim")
    baskets = list(prudent.read_baskets(reference_data / "baskets" / name))
    theirs = {tuple(sorted(items)): n for items, n in fim.eclat(baskets, target=kind[0], supp=-min_count)}
    assert as_dict(prudent.frequent_itemsets(baskets, min_count / len(baskets), kind=kind)) == theirs


def test_support_on_the_threshold_is_frequent():
    assert prudent.frequent_itemsets([["a"]] * 7 + [[]] * 18, 0.28).rows() == [(["a"], 7, 0.28)]
    for count in range(1, 30):
        baskets = [["a", "b"]] * (count - 1) + [["a"]] + [[]] * (29 - count)
        assert as_dict(prudent.frequent_itemsets(baskets, count / 29)) == {("a",): count}


def test_an_item_in_every_basket_is_reported_and_a_repeat_counts_once():
    baskets = [["bag", "tea", "tea"], ["bag"]]
    assert as_dict(prudent.frequent_itemsets(baskets, 0.5)) == {("bag",): 2, ("tea",): 1, ("bag", "tea"): 1}
    assert "In every basket, so in no significant rule: 'bag'" in repr(prudent.read_baskets(baskets))


def test_sixty_items_in_every_basket():
    baskets = [[*range(60), 60 + basket % 2] for basket in range(100)]
    for kind, lengths in [("closed", [60, 61, 61]), ("maximal", [61, 61])]:
        assert prudent.frequent_itemsets(baskets, 0.1, kind=kind)["items"].list.len().to_list() == lengths
    top = prudent.frequent_itemsets(baskets, top=100)
    assert top["count"].to_list() == [100] * 100
    assert top["items"].list.len().to_list() == [1] * 60 + [2] * 40
    assert prudent.association_rules(baskets).is_empty()
    assert prudent.association_rules(baskets, min_support=0.1, top=5)["support"].to_list() == [1] * 5
    with pytest.raises(prudent.InputError, match=r"limit is 10,000,000.*kind='closed'.*top="):
        prudent.frequent_itemsets(baskets, 0.1)
    with pytest.raises(prudent.InputError, match=r"too many rules.*--max-length"):
        prudent.association_rules(baskets, min_support=0.1)


def test_a_sample_refuses_only_what_the_whole_would(monkeypatch):
    held = np.random.default_rng(0).random((60_000, 12)) < 0.7
    baskets, sizes, lay_out = prudent.read_baskets(held), [], mining.lay_out
    n_itemsets = len(prudent.frequent_itemsets(baskets, 0.1))
    monkeypatch.setattr(
        mining, "lay_out", lambda some, *rest: sizes.append(len(some)) or lay_out(some, *rest)
    )
    monkeypatch.setattr(mining, "MOST_CELLS", 6 * n_itemsets)
    assert len(prudent.frequent_itemsets(baskets, 0.1)) == n_itemsets
    with pytest.raises(prudent.InputError, match="too many itemsets"):
        prudent.frequent_itemsets(baskets, 0.02)
    assert [size == 60_000 for size in sizes] == [False, True, False]


def test_no_itemsets_is_an_empty_frame_of_the_same_types():
    schema = {"items": pl.List(pl.String), "count": pl.Int64, "support": pl.Float64}
    assert prudent.frequent_itemsets([["a"], ["b"]], 0.5).schema == schema
    for baskets in [["a"], ["b"]], [[], []]:
        found = prudent.frequent_itemsets(baskets, 1)
        assert (found.height, found.schema) == (0, schema)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 5}, "0.05 for 5%"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": float("nan")}, "min_support"),
        ({"min_support": "0.1"}, "min_support"),
        ({"kind": "free"}, "'closed'"),
        ({"top": 0}, "at least 1"),
        ({"max_length": 1.5}, "whole number"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(prudent.InputError, match=message):
        prudent.frequent_itemsets([["a"]], **options)
