import numpy as np
import polars as pl
import pytest

from prudent import BayesNet, Costs, InfluenceDiagram, InputError, MarkovNet

COSTS = {"treat": {"ill": 10, "well": 10}, "wait": {"ill": 100, "well": 0}}
SIGNS = ["positive", "negative"]


def clinic(start):
    return (
        start.add("Health", {"ill": 0.2, "well": 0.8})
        .add("Weather", {"fine": 0.3, "foul": 0.7})
        .add("Swab", [[0.8, 0.2], [0.1, 0.9]], parents="Health", states=SIGNS)
        .add("Scan", [[0.99, 0.01], [0.02, 0.98]], parents="Health", states=SIGNS)
        .add("Copy", np.eye(2), parents="Swab", states=SIGNS)
    )


NET = clinic(BayesNet())


def column(ranking, name):
    return dict(zip(ranking["variable"], ranking[name], strict=True))


def entropy(net, given):
    chances = np.array([*net.marginals(given)["Health"].values()])
    return -(chances * np.log2(chances)).sum()


@pytest.mark.parametrize("given", [{}, {"Swab": "positive"}, {"Health": {"ill": 3, "well": 1}}])
def test_bits_are_the_expected_fall_in_entropy(given):
    ranking = NET.next_test("Health", given)
    assert set(ranking["variable"]) == set(NET.variables) - {"Health", *given}
    assert ranking["bits"].is_sorted(descending=True)
    for name, bits in column(ranking, "bits").items():
        results = NET.marginals(given)[name].items()
        left = sum(chance * entropy(NET, {**given, name: state}) for state, chance in results if chance)
        assert bits == pytest.approx(entropy(NET, given) - left, abs=1e-12)


@pytest.mark.parametrize("given", [{}, {"Swab": "negative"}])
def test_values_are_those_of_the_same_influence_diagram(given):
    diagram = clinic(InfluenceDiagram()).add_decision("Act", list(COSTS))
    diagram = diagram.add_utility("Gain", [[-10, -10], [-100, 0]], parents=["Act", "Health"])
    for name, value in column(NET.next_test("Health", given, COSTS), "value").items():
        assert value == pytest.approx(diagram.value_of_information(name, given=given))


def test_prices_change_the_order(tmp_path):
    (tmp_path / "costs.csv").write_text("action,well,ill\ntreat,10,10\nwait,0,100\n")
    (tmp_path / "prices.csv").write_text("variable;price\nSwab;1\nScan;7,5\n")
    assert NET.next_test("Health", costs=COSTS)["variable"][0] == "Scan"
    for costs, prices in [
        (Costs(COSTS), {"Swab": 1, "Scan": 7.5}),
        (tmp_path / "costs.csv", tmp_path / "prices.csv"),
        (
            pl.read_csv(tmp_path / "costs.csv"),
            pl.DataFrame({"column": ["swab", "scan"], "price": [1.0, 7.5]}),
        ),
    ]:
        ranking = NET.next_test("Health", costs=costs, prices=prices, among=["Scan", "Swab"])
        assert ranking["variable"].to_list() == ["Swab", "Scan"]
        assert ranking["net_value"].to_list() == pytest.approx([2.6, 0.16])


def test_referring_and_base_rates():
    assert NET.next_test("Health", costs=Costs(COSTS, reject_cost=0))["value"].max() == 0
    rare = NET.next_test("Health", costs=Costs(COSTS, base_rates={"ill": 0.01}))
    assert column(rare, "value")["Scan"] == pytest.approx(0.0099 * 90 - 0.0198 * 10)


def test_a_markov_net_and_a_target_that_is_certain():
    net = MarkovNet().add(["A", "B"], {("x", "x"): 1, ("x", "y"): 0, ("y", "x"): 0, ("y", "y"): 1})
    assert net.next_test("A").row(0) == ("B", 1)
    assert net.next_test("A", {"B": "x"}).is_empty()
    assert NET.next_test("Copy", {"Swab": "positive"})["bits"].max() == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"given": {"Health": "ill"}}, "'Health' is given"),
        ({"given": {"Swab": "positive", "Copy": "negative"}}, "probability 0"),
        ({"prices": {"Scam": 1}}, "Did you mean 'Scan'"),
        ({"prices": {"Scan": -1}}, "negative"),
        ({"costs": {"treat": {"ill": 1, "dead": 2}}}, "'dead'"),
        ({"costs": Costs(COSTS, per="size")}, "no column 'size'"),
    ],
)
def test_errors_name_their_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        NET.next_test("Health", **arguments)
