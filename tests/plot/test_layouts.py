import itertools

import numpy as np
import pytest

import prudent
from prudent.present.scenes.layers import Layered
from prudent.present.scenes.lettering import Lettering, percent
from prudent.present.scenes.nets import net_scene
from prudent.present.scenes.placing import place_graph
from prudent.present.scenes.tidy import tidy_places
from tests.plot.looking import LONG


def crossings(graph):
    place = {node: at for layer in graph.layers for at, node in enumerate(layer)}
    links = [link for route in graph.routes.values() for link in itertools.pairwise(route)]
    return sum(
        graph.ranks[a] == graph.ranks[c] and (place[a] - place[c]) * (place[b] - place[d]) < 0
        for (a, b), (c, d) in itertools.combinations(links, 2)
    )


def along(points):
    t = np.linspace(0, 1, 20)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([basis @ points[at : at + 4] for at in range(0, len(points) - 1, 3)])


@pytest.mark.parametrize("seed", range(10))
def test_a_trees_nodes_keep_apart_and_parents_are_centred(seed):
    rng = np.random.default_rng(seed)
    parents, breadths, depths = [0, *(rng.integers(n) for n in range(1, 60))], rng.uniform(5, 90, 60), [0]
    for parent in parents[1:]:
        depths.append(depths[parent] + 1)
    places = tidy_places(parents, breadths, gap=4)
    for a, b in itertools.combinations(range(60), 2):
        assert depths[a] != depths[b] or abs(places[a] - places[b]) > (breadths[a] + breadths[b]) / 2 + 3.99
    for node in set(parents):
        own = [places[child] for child in range(1, 60) if parents[child] == node]
        assert places[node] == pytest.approx((own[0] + own[-1]) / 2)


@pytest.mark.parametrize("seed", range(8))
def test_nodes_keep_apart_and_no_arc_passes_through_one(seed):
    rng = np.random.default_rng(seed)
    parents = [rng.choice(n, min(n, rng.integers(4)), replace=False).tolist() for n in range(30)]
    sizes = rng.uniform(25, 120, (30, 2))
    placed = place_graph(parents, sizes.tolist())
    low, high = np.array(placed.corners) + 0.01, placed.corners + sizes - 0.01
    assert ((low[:, None] < high) & (low < high[:, None])).all(axis=2).sum() == 30
    assert (low > 0).all()
    assert (high < (placed.width, placed.height)).all()
    assert len(placed.arcs) == sum(map(len, parents))
    for (parent, child), points in placed.arcs.items():
        path = along(points)
        assert not ((low < path[:, None]) & (path[:, None] < high)).all(axis=2).any()
        assert path[[0, -1], 1] == pytest.approx([high[parent, 1], low[child, 1]], abs=0.02)
        assert low[child, 0] < path[-1, 0] < high[child, 0]


def test_a_shuffled_tree_has_no_crossings():
    numbers = np.random.default_rng(0).permutation(15).tolist()
    parents = {numbers[n]: [numbers[(n - 1) // 2]] if n else [] for n in range(15)}
    assert crossings(Layered([parents[node] for node in range(15)])) == 0


def test_alarm_has_few_crossings(reference_data):
    net = prudent.read_network(next((reference_data / "networks" / "bif").glob("alarm.*")))
    names = list(net.variables)
    assert crossings(Layered([[*map(names.index, net.parents[name])] for name in names])) <= 8


def test_eighty_children_do_not_share_one_row():
    net = prudent.BayesNet().add("class", {"a": 0.5, "b": 0.5})
    for n in range(80):
        net = net.add(f"column {n}", [[0.5, 0.5]] * 2, parents="class", states=["no", "yes"])
    assert net_scene(net, bars=False).width < 2_000


def test_long_names_fit_and_stay_distinct():
    lettering, names = Lettering(), [LONG.format(n) + " again" * 9 for n in (1, 2, 1)]
    assert all(lettering.width(line, 10) <= 100 for line in lettering.wrap(names[0], 10, 100))
    first, second, third = lettering.wrap_each(names, 10, 100)
    assert first == third != second
    assert lettering.wrap("a\x1b[0m\nb", 10, 500) == ["a\\x1b[0m b"]


def test_only_certainty_is_shown_as_certain():
    assert [*map(percent, (0, 1e-5, 0.25, 0.99999, 1))] == ["0%", "<0.1%", "25%", ">99.9%", "100%"]
