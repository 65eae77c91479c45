import datetime as dt
import re

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import prudent
from prudent import plot
from tests.plot.looking import AWKWARD, assert_legible, texts


def test_a_tree_is_in_the_users_terms():
    days = [dt.date(2020, 1, day) for day in (1, 3, 1, 3)] * 2
    X, y = {"city": ["Oslo"] * 4 + ["Rome"] * 4, "day": days}, ["b", "c", "b", "c"] + ["a"] * 4
    shown = texts(plot.tree(prudent.TreeClassifier().fit(X, y)))
    assert {"city", "Oslo", "Rome", "day", "≤ 2020-01-02", "> 2020-01-02", "8 rows"} <= set(shown)
    assert shown[shown.index("Rome") - 2 :][:2] == ["a", "100%, 4 rows"]


@pytest.mark.parametrize(
    ("cells", "shown"),
    [([0.1, 0.2], "≤ 0.15"), ([1 / 3, 1], "≤ 0.66667"), ([1e6 + 0.01, 1e6 + 0.02], "≤ 1000000.015")],
)
def test_a_threshold_keeps_the_digits_that_matter(cells, shown):
    assert shown in texts(plot.tree(prudent.TreeClassifier().fit({"x": cells}, ["a", "b"])))


def test_blanks_are_shown_on_their_branch():
    model = prudent.TreeRegressor().fit({"age": [1, 2, 8, 9, None, None] * 5}, [0, 0, 7, 7, 7, 7] * 5)
    assert texts(plot.tree(model))[2:] == ["0", "10 rows", "≤ 5", "7", "20 rows", "> 5 or blank"]


@pytest.mark.parametrize("limit", [{}, {"max_leaves": 5}, {"max_depth": 2}])
@pytest.mark.parametrize("multiway", [False, True])
def test_a_large_tree_is_cut_and_still_counts_every_row_and_leaf(limit, multiway):
    rng = np.random.default_rng(0)
    X = {
        AWKWARD[0]: rng.integers(40, size=600).astype(str).astype(object) + " town",
        AWKWARD[3]: rng.random(600),
    }
    model = prudent.TreeClassifier(multiway=multiway).fit(
        X, rng.choice([*AWKWARD, *"abcdefghijklmnopqrstu"], 600)
    )
    ax = plot.tree(model, **limit)
    ends = [
        found for text in texts(ax) if (found := re.fullmatch(r"(?:(\d+) leaves|.*%), (\d+) rows?", text))
    ]
    assert len(ends) <= limit.get("max_leaves", 24)
    assert sum(int(end[2]) for end in ends) == 600
    assert sum(int(end[1] or 1) for end in ends) == model.get_n_leaves()
    assert_legible(ax)


def sprinkler(rain="Rain"):
    net = prudent.BayesNet().add(rain, {"yes": 0.4, "no": 0.6}).add("Sprinkler", {"yes": 0.2, "no": 0.8})
    table = [[[0.95, 0.05], [0.9, 0.1]], [[0.9, 0.1], [0.1, 0.9]]]
    return net.add("Wet", table, parents=[rain, "Sprinkler"], states=["yes", "no"])


def test_bars_are_posteriors_from_the_whole_net():
    shown = texts(plot.network(sprinkler(), {"Wet": "yes"}, variables=["Sprinkler"]))
    assert shown == ["Sprinkler", "yes", "35.4%", "no", "64.6%", "Given, in orange: Wet = yes"]
    assert texts(plot.network(sprinkler(), bars=False)) == ["Rain", "Sprinkler", "Wet"]


@pytest.mark.parametrize("name", AWKWARD[:4])
def test_names_in_a_net_stay_text(name):
    assert_legible(plot.network(sprinkler(name), {name: "yes"}))


def test_a_markov_net_has_a_line_for_each_pair_that_shares_a_table():
    net = prudent.MarkovNet.from_arrays(
        dict.fromkeys("ABCD", ("0", "1")), [(["A", "B", "C"], np.ones((2, 2, 2)))]
    )
    assert len(plot.network(net).collections[0].get_paths()) == 3


def test_a_diagram_shows_the_best_policy(reference_data):
    shown = texts(plot.network(prudent.read_network(reference_data / "diagrams" / "oil_wildcatter.bifxml")))
    assert shown[shown.index("Testing") :][:3] == ["Testing", "Yes", "100%"]
    assert shown[-1].endswith("Expected utility: 22.5")


def test_alarm_is_legible_in_its_own_axes_and_in_the_users(reference_data):
    net = prudent.read_network(next((reference_data / "networks" / "bif").glob("alarm.*")))
    ax = plot.network(net, {"HR": "HIGH"})
    assert_legible(ax)
    assert min(label.get_fontsize() for label in ax.texts) > 7.9
    figure = Figure(figsize=(9, 9), dpi=150)
    FigureCanvasAgg(figure)
    assert_legible(plot.network(net, ax=figure.add_subplot()))
