import numpy as np
import pandas as pd
import polars as pl
import pytest

from prudent import BayesNet, InfluenceDiagram, InputError, MarkovNet

YES_NO = ["yes", "no"]
RAIN = BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
WET = [[0.9, 0.1], [0.2, 0.8]]


@pytest.mark.parametrize(
    "table",
    [
        {"no": {"no": 0.8, "yes": 0.2}, "yes": {"yes": 0.9, "no": 0.1}},
        {("yes", "yes"): 0.9, ("yes", "no"): 0.1, ("no", "yes"): 0.2, ("no", "no"): 0.8},
        {"yes": [0.9, 0.1], "no": [0.2, 0.8]},
        WET,
        np.ravel(WET),
    ],
)
def test_a_table_may_be_written_in_many_ways(table):
    assert RAIN.add("Wet", table, parents="Rain", states=YES_NO).table("Wet").tolist() == WET


def test_nothing_changes_a_net():
    table = np.array(WET)
    net = RAIN.add("Wet", table, parents=["Rain"], states=YES_NO)
    table[:] = 0
    net.variables.clear()
    assert RAIN.variables == {"Rain": ("yes", "no")}
    assert net.table("Wet").tolist() == WET
    assert not net.table("Wet").flags.writeable


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "no table"),
        ([0.5, 0.5], "has 2 numbers"),
        ([[0.5, 0.5], [1]], "rows of one length"),
        ([[0.9, 0.1], [0.2, 0.7]], "given Rain='no' sum to 0.9"),
        ([[0.9, 0.1], [0, 0]], "given Rain='no' sum to 0"),
        ([[1.1, -0.1], [0.2, 0.8]], "holds -0.1"),
        ([[np.nan, 1], [0.2, 0.8]], "holds nan"),
        ({"yes": [0.9, 0.1]}, "no entry for Rain='no'"),
        ({"yes": [0.9, 0.1], "maybe": [0.2, 0.8]}, "no state 'maybe'"),
    ],
)
def test_a_bad_table_is_an_error_that_names_the_variable(table, message):
    with pytest.raises(InputError, match=f"'Wet'.*{message}"):
        RAIN.add("Wet", table, parents=["Rain"], states=YES_NO)


def test_arrays_come_in_any_order_but_not_in_a_cycle():
    states = {"Wet": YES_NO, "Rain": YES_NO}
    net = BayesNet.from_arrays(states, {"Wet": ["Rain"]}, {"Rain": [0.4, 0.6], "Wet": WET})
    assert net.topological_order() == ["Rain", "Wet"]
    with pytest.raises(InputError, match="cycle: 'Wet' -> 'Rain' -> 'Wet'"):
        BayesNet.from_arrays(states, {"Wet": ["Rain"], "Rain": ["Wet"]}, {"Rain": WET, "Wet": WET})
    with pytest.raises(InputError, match="'Rain' has no table"):
        BayesNet.from_arrays(states, {"Wet": ["Rain"]}, {"Wet": WET})


def test_rounded_rows_and_weights_are_renormalised():
    assert BayesNet().add("A", dict.fromkeys("abc", 0.333)).table("A") == pytest.approx([1 / 3] * 3)
    net = BayesNet.from_arrays({"A": YES_NO}, {}, {"A": [3, 1]}, normalize=True)
    assert net.table("A").tolist() == [0.75, 0.25]


def test_a_row_of_zeros_is_allowed_where_its_parents_states_cannot_occur_together():
    net = RAIN.add("Copy", np.eye(2), parents="Rain", states=YES_NO)
    net = net.add("Both", [[1, 0], [0, 0], [0, 0], [0, 1]], parents=["Rain", "Copy"], states=YES_NO)
    assert net.table("Both").sum(axis=-1).tolist() == [[1, 1], [1, 1]]


def test_parameters_are_counted():
    def binary(parents):
        tables = {name: np.full(2 ** (len(own) + 1), 0.5) for name, own in parents.items()}
        return BayesNet.from_arrays(dict.fromkeys(parents, YES_NO), parents, tables).n_parameters

    assert binary({"a": [], "b": [], "c": ["a", "b"], "d": ["b", "c"], "e": ["c", "d"]}) == 14
    assert binary({name: list("abcde"[:place]) for place, name in enumerate("abcde")}) == 31
    assert binary({name: [] for name in "abcde"}) == 5


def test_a_markov_net_takes_any_weights_but_negative_ones():
    net = MarkovNet().add(["A", "B"], {"on": {"on": 3, "off": 1}, "off": {"on": 0, "off": 7}})
    assert net.add("A", [1, 2]).variables == {"A": ("on", "off"), "B": ("on", "off")}
    with pytest.raises(InputError, match="'A' holds -1"):
        net.add("A", [-1, 2])


def test_pandas_tables_go_by_their_labels():
    rain = pd.Series({"no": 0.6, "yes": 0.4})
    wet = pd.DataFrame({"no": [0.8, 0.1], "yes": [0.2, 0.9]}, index=["no", "yes"])
    nets = [
        BayesNet().add("Rain", rain, states=YES_NO).add("Wet", wet, parents="Rain", states=YES_NO),
        BayesNet.from_arrays({"Rain": YES_NO, "Wet": YES_NO}, {"Wet": ["Rain"]}, {"Rain": rain, "Wet": wet}),
        RAIN.add("Wet", pd.DataFrame(WET), parents="Rain", states=YES_NO),
    ]
    for net in nets:
        assert (net.table("Rain").tolist(), net.table("Wet").tolist()) == ([0.4, 0.6], WET)
    assert RAIN.add("Wet", wet, parents="Rain").probability({"Wet": "yes"}) == pytest.approx(0.48)
    bet = InfluenceDiagram().add_decision("Go", YES_NO).add_utility("Gain", rain, parents="Go")
    assert bet.solve().options == {"yes": 0.4, "no": 0.6}


@pytest.mark.parametrize(
    "build",
    [
        lambda: BayesNet().add("Rain", [0.4, 0.6], states={"yes", "no"}),
        lambda: RAIN.add("Wet", WET, parents={"Rain"}, states=YES_NO),
        lambda: BayesNet.from_arrays({"Rain": {"yes", "no"}}, {}, {"Rain": [0.4, 0.6]}),
        lambda: MarkovNet.from_arrays({"A": YES_NO, "B": YES_NO}, [({"A", "B"}, WET)]),
        lambda: InfluenceDiagram().add_decision("Go", YES_NO).add_utility("Gain", [1, 0], parents={"Go"}),
    ],
)
def test_a_set_cannot_say_which_number_is_which(build):
    with pytest.raises(InputError, match="A set has no order"):
        build()


def test_from_arrays_needs_dictionaries():
    with pytest.raises(InputError, match="variables must be a dictionary"):
        BayesNet.from_arrays(["Rain"], {}, {})


def test_rows_of_weights_are_divided_by_their_sums():
    rng = np.random.default_rng(0)
    tables = {"A": rng.random(3), "B": rng.random((3, 4)), "C": rng.random((3, 4, 2))}
    states = {name: range(table.shape[-1]) for name, table in tables.items()}
    net = BayesNet.from_arrays(states, {"B": ["A"], "C": ["A", "B"]}, tables, normalize=True)
    for name, table in tables.items():
        assert net.table(name) == pytest.approx(table / table.sum(axis=-1, keepdims=True))


def test_a_polars_table_goes_by_its_column_names():
    wet = pl.DataFrame({"no": [0.1, 0.8], "yes": [0.9, 0.2]})
    assert RAIN.add("Wet", wet, parents="Rain", states=YES_NO).table("Wet").tolist() == WET
