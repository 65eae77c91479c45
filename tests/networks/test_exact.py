import itertools
import math
import pickle

import numpy as np
import pytest

import prudent
from prudent import BayesNet, InputError, MarkovNet
from prudent.networks import exact, plans
from tests.networks import twins

TF = ["T", "F"]
SENSOR = [[0.9, 0.1], [0.1, 0.9]]


@pytest.fixture(params=["whole", "pruned", "split"])
def _strategy(request, monkeypatch):
    """Make small nets take the routes that large ones do."""
    if request.param != "whole":
        monkeypatch.setattr(exact, "_PLANNING", 0)
    if request.param == "split":
        monkeypatch.setattr(exact, "_WORTH_SPLITTING", 0)
        monkeypatch.setattr(plans, "CELLS_PER_CALL", 50)


@pytest.mark.usefixtures("_strategy")
@pytest.mark.parametrize("make", [twins.random_bayes_net, twins.random_markov_net])
def test_every_query_agrees_with_brute_force(make):
    rng = np.random.default_rng(0)
    for trial in range(40):
        net = make(rng, zeros=0.4 * (trial % 2))
        given, event = twins.random_evidence(rng, net), twins.random_evidence(rng, net)
        some = rng.permutation(list(net.variables))[:3].tolist()
        weights = twins.weights_of(net, given)
        assert net.probability(given) == pytest.approx(weights.sum() / twins.weights_of(net).sum())
        if not weights.any():
            for ask in (net.marginals, net.most_likely, lambda given: net.marginals(given, some[0])):  # noqa: B023
                with pytest.raises(InputError, match="probability 0"):
                    ask(given)
            continue
        assert twins.flat(net.marginals(given)) == pytest.approx(twins.marginals(net, given), abs=1e-12)
        joint = twins.posterior(net, some, weights=weights)
        assert twins.flat(net.marginals(given, some[0])) == pytest.approx(joint.sum(axis=(1, 2)), abs=1e-12)
        assert net.joint_factor(some, given).values == pytest.approx(joint, abs=1e-12)
        assert net.probability(net.most_likely(given, some), given) == pytest.approx(joint.max())
        assert net.probability(net.most_likely(given), given) == pytest.approx(weights.max() / weights.sum())
        both = weights * twins.weights_of(MarkovNet.from_arrays(net.variables, []), event)
        assert net.probability(event, given) == pytest.approx(both.sum() / weights.sum())


def test_cliques_of_many_blocks_agree_with_brute_force():
    rng = np.random.default_rng(1)
    for _ in range(5):
        net = twins.random_bayes_net(rng, 12, most_parents=7)
        given = twins.random_evidence(rng, net)
        assert twins.flat(net.marginals(given)) == pytest.approx(twins.marginals(net, given), abs=1e-12)


def test_rain_explains_the_sprinkler_away():
    wet = {("T", "T"): [0.95, 0.05], ("T", "F"): [0.9, 0.1], ("F", "T"): [0.9, 0.1], ("F", "F"): [0.1, 0.9]}
    net = BayesNet().add("R", {"T": 0.4, "F": 0.6}).add("S", {"T": 0.2, "F": 0.8})
    net = net.add("W", wet, parents=["R", "S"], states=TF)
    assert net.probability({"W": "T"}) == pytest.approx(0.52)
    assert net.probability({"W": "T"}, {"S": "T"}) == pytest.approx(0.92)
    assert round(net.marginals({"W": "T"})["R"]["T"], 2) == 0.70
    assert round(net.marginals({"W": "T"})["S"]["T"], 4) == 0.3538
    assert round(net.marginals({"W": "T", "R": "T"})["S"]["T"], 4) == 0.2088
    assert net.independent("R", "S")
    assert not net.independent("R", "S", given="W")
    assert net.markov_blanket("R") == ["S", "W"]


def test_a_positive_test_for_a_rare_disease():
    net = BayesNet().add("ill", {True: 0.008, False: 0.992})
    net = net.add("test", {True: {"+": 0.98, "-": 0.02}, False: {"+": 0.03, "-": 0.97}}, parents="ill")
    assert round(net.probability({"ill": True}, {"test": "+"}), 4) == 0.2085


def test_storm_lightning_and_thunder():
    net = MarkovNet().add(["storm", "lightning"], {"T": {"T": 0.25, "F": 0.4}, "F": {"T": 0.05, "F": 0.3}})
    net = net.add(["lightning", "thunder"], {"T": {"T": 0.8, "F": 0.2}, "F": {"T": 0.1, "F": 0.9}})
    assert net.probability({"storm": "F"}) == pytest.approx(0.35)
    assert net.probability({"lightning": "T"}, {"storm": "T"}) == pytest.approx(5 / 13)
    assert net.probability({"thunder": "T"}) == pytest.approx(0.31)
    assert round(net.probability({"storm": "T"}, {"thunder": "T"}), 3) == 0.774
    assert net.independent("thunder", "storm", given=["lightning"])
    assert not net.independent("thunder", "storm")


def _sensors(count):
    names = [f"s{index}" for index in range(count)]
    tables = {"truth": [0.5, 0.5]} | dict.fromkeys(names, SENSOR)
    return BayesNet.from_arrays(dict.fromkeys(tables, TF), dict.fromkeys(names, ("truth",)), tables), names


def test_two_sensors_that_agree():
    assert _sensors(2)[0].marginals({"s0": "T", "s1": "T"})["truth"]["T"] == pytest.approx(81 / 82)


@pytest.mark.usefixtures("_strategy")
def test_thousands_of_sensors_may_first_point_one_way_and_then_the_other():
    net, names = _sensors(2001)
    given = dict.fromkeys(names[:1000], "F") | dict.fromkeys(names[1000:], "T")
    assert net.marginals(given, "truth")["truth"]["T"] == pytest.approx(0.9)
    assert net.log_probability(given) == pytest.approx(1000 * math.log(0.09) + math.log(0.5))
    assert net.most_likely(given)["truth"] == "T"
    assert net.infer([given], "truth").row(0) == pytest.approx((0.9, 0.1))


def test_weights_at_the_ends_of_the_range_of_floats():
    rng = np.random.default_rng(0)
    net = twins.random_markov_net(rng, zeros=0.2)
    tables = [(factor.variables, factor.values * 10.0 ** rng.choice([-300, 300])) for factor in net.factors]
    scaled = MarkovNet.from_arrays(net.variables, tables)
    assert twins.flat(scaled.marginals()) == pytest.approx(twins.marginals(net), abs=1e-10)


def _pairs_with_children(n_roots):
    pairs = {f"{a}&{b}": (str(a), str(b)) for a, b in itertools.combinations(range(n_roots), 2)}
    tables = dict.fromkeys(map(str, range(n_roots)), (0.5, 0.5)) | dict.fromkeys(
        pairs, (*SENSOR, *SENSOR[::-1])
    )
    return BayesNet.from_arrays(dict.fromkeys(tables, TF), pairs, tables), pairs


def test_what_is_too_large_is_priced_and_refused():
    net, children = _pairs_with_children(40)
    with pytest.raises(InputError, match=r"1\.1e\+12 cells.*belief_propagation.*gibbs"):
        net.marginals(dict.fromkeys(children, "T"))
    with pytest.raises(InputError, match=r"e\+\d\d cells.*GB.*belief_propagation"):
        twins.grid(40).marginals()


def test_what_cannot_matter_is_pruned():
    net, children = _pairs_with_children(40)
    assert net.marginals({"0": "T", "0&1": "T"})["1"]["T"] == pytest.approx(0.9)
    roots = dict.fromkeys(map(str, range(1, 40)), "T")
    assert net.probability({"0": "T"}, dict.fromkeys(children, "T") | roots) == pytest.approx(1)
    corner = twins.grid(40).marginals({"0,1": "1", "1,0": "1"}, "0,0")
    assert corner["0,0"]["1"] == pytest.approx(0.8)


def test_d_separation_is_independence_in_a_net_with_random_numbers():
    rng = np.random.default_rng(0)
    for _ in range(100):
        net = twins.random_bayes_net(rng, 6, most_parents=2)
        if min(map(len, net.variables.values())) > 1:
            first, second, *given = rng.permutation(list(net.variables))[: rng.integers(2, 5)].tolist()
            joint = twins.posterior(net, [first, second, *given])
            gap = joint * joint.sum(axis=(0, 1)) - joint.sum(axis=0) * joint.sum(axis=1, keepdims=True)
            assert net.independent(first, second, given) == (np.abs(gap).max() < 1e-14)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"trth": "T"}, "no variable 'trth'. Did you mean 'truth'"),
        ({"truth": "maybe"}, "'truth' has no state 'maybe'"),
        ({"truth": [0.2, 0.8]}, "'truth' is unclear"),
        ({"truth": {"T": 0.2}}, "one likelihood for each"),
        ({"truth": {"T": -1, "F": 1}}, "at least 0"),
        ({"truth": {"T": 0, "F": 0}}, "not all 0"),
        (["truth"], "dictionary"),
    ],
)
def test_bad_evidence_is_named(given, message):
    with pytest.raises(InputError, match=message):
        _sensors(1)[0].marginals(given)


def test_impossible_evidence_is_named():
    net = BayesNet().add("A", {"T": 1, "F": 0}).add("B", {"T": 0.5, "F": 0.5})
    with pytest.raises(InputError, match="probability 0 in this net: A='F'"):
        net.probability({"B": "T"}, {"A": "F"})


def test_a_net_that_has_answered_still_pickles():
    net = twins.grid(12)
    answer = net.marginals({"0,0": "1"}, "1,1")
    assert pickle.loads(pickle.dumps(net)).marginals({"0,0": "1"}, "1,1") == answer


@pytest.mark.parametrize("name", ["CSP_12", "Pedigree_11", "Promedus_24", "Promedus_26"])
def test_reference_marginals_are_matched(reference_data, name):
    path = reference_data / "networks" / "uai" / f"{name}.uai"
    pairs = path.with_suffix(".uai.evid").read_text().split()[1:]
    found = prudent.read_network(path).marginals(dict(zip(pairs[::2], pairs[1::2], strict=True)))
    numbers = [number for chances in found.values() for number in (len(chances), *chances.values())]
    expected = path.with_suffix(".uai.MAR").read_text().split()[2:]
    assert numbers == pytest.approx(list(map(float, expected)), abs=1e-5)
