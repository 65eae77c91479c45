"""Lists are read in compiled code, so no list may crash the interpreter or upset its reference counts."""

import sys
import threading

import numpy as np
import pytest

import prudent
from prudent.associations import objects


class Lying(list):
    def __len__(self):
        return 10**6


class Colliding(str):
    def __hash__(self):
        return 1


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ([["a"], [Colliding("b"), Colliding("c")]], [["a"], ["b", "c"]]),
        ([["a"], [1, 2**64]], [["a"], ["1", str(2**64)]]),
        ([[-1, -2, 0, -(2**63), 2**61 - 1]], [[-1, -2, 0, -(2**63), 2**61 - 1]]),
        ([(), [], ("a", "a")], [[], [], ["a"]]),
        ([["a"], Lying(["b"])], [["a"], ["b"]]),
    ],
)
def test_odd_lists_and_items(lists, expected):
    assert list(prudent.read_baskets(lists)) == expected


def test_an_items_own_error_comes_through():
    class Broken:
        def __hash__(self):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        prudent.read_baskets([["a"], [Broken()]])


def test_an_item_that_empties_the_lists():
    class Emptying(str):
        def __hash__(self):
            for basket in lists:
                basket.clear()
            return 1

    lists = [["a", Emptying("b")], ["c"] * 1000]
    assert list(prudent.read_baskets(lists)) == [["a", "b"], ["c"]]


def test_reference_counts_are_kept_as_the_table_grows():
    names = [f"item {number}" for number in range(5000)]
    lists = [[name, names[0]] for name in names]
    before = list(map(sys.getrefcount, names))
    assert prudent.read_baskets(lists, "lines").items == tuple(names)
    assert len(prudent.read_baskets([*lists, [None]], "lines")) == 5001
    assert list(map(sys.getrefcount, names)) == before


@pytest.mark.parametrize(
    "change", [list.clear, lambda lists: lists[1].extend("xyz"), lambda lists: lists.__setitem__(1, 7)]
)
def test_a_change_between_the_kernels_is_noticed(monkeypatch, change):
    lists, tables = [["a"], ["b"]], objects.growing_tables
    monkeypatch.setattr(objects, "growing_tables", lambda: change(lists) or tables())
    assert objects.from_plain_lists(lists) is None


def test_without_a_gil_no_object_is_touched(monkeypatch):
    monkeypatch.setattr(objects, "_HAS_GIL", False)
    monkeypatch.setattr(objects, "_measure", None)
    assert list(prudent.read_baskets([["a", "b", ""], ["b"]])) == [["a", "b"], ["b"]]
    assert list(prudent.read_baskets([[3, 2], [2]])) == [[3, 2], [2]]


@pytest.mark.parametrize("last", ["z", None])
def test_another_thread_changes_the_lists(last):
    lists, done = [["a"] for _ in range(300)] + [[last]], threading.Event()

    def change():
        while not done.is_set():
            for size in 40, 0:
                for basket in lists[:-1]:
                    basket[1:] = [f"item {number}" for number in range(size)]

    interval, changer = sys.getswitchinterval(), threading.Thread(target=change)
    sys.setswitchinterval(1e-5)
    changer.start()
    try:
        results = [prudent.read_baskets(lists, "lines") for _ in range(60)]
    finally:
        done.set()
        changer.join()
        sys.setswitchinterval(interval)
    for baskets in results:
        assert set(np.diff(baskets.starts)[:-1].tolist()) <= {1, 41}
        assert baskets.counts[baskets.items.index("a")] == 300
