import numpy as np
import pandas as pd
import polars as pl
import pytest

from prudent import BayesNet, InfluenceDiagram, InputError
from prudent.networks import batches, exact
from tests.networks import twins

NET = (
    BayesNet()
    .add("Weather", {"None": 0.4, "Rain": 0.6, "Frogs": 0})
    .add("Wet", [[0.2, 0.8], [0.9, 0.1], [0.5, 0.5]], parents="Weather", states=["yes", "no"])
)


@pytest.mark.parametrize("route", ["whole", "pruned", "case by case"])
@pytest.mark.parametrize("make", [twins.random_bayes_net, twins.random_markov_net])
def test_each_row_gets_what_brute_force_gives_it(make, route, monkeypatch):
    if route != "whole":
        monkeypatch.setattr(exact, "_PLANNING", 0)
        monkeypatch.setattr(exact, "_WORTH_SPLITTING", 0)
    if route == "case by case":
        monkeypatch.setattr(batches, "CELLS_PER_CALL", 1)
    rng = np.random.default_rng(0)
    for seed in range(5):
        net = make(rng, 7, zeros=0.2)
        rows = net.sample(12, seed)[:, :4].to_dicts()
        cases = [{name: s for name, s in row.items() if name == "v0" or rng.random() < 0.5} for row in rows]
        expected = np.array([twins.marginals(net, case) for case in cases])
        found = net.infer(cases)
        assert found.to_numpy() == pytest.approx(expected)
        some = net.infer(cases, ["v6", "v0"])
        assert some.to_numpy() == pytest.approx(found.select(some.columns).to_numpy())
        chances = [twins.weights_of(net, case).sum() / twins.weights_of(net).sum() for case in cases]
        assert np.exp(net.log_likelihoods(cases)) == pytest.approx(chances)


def test_cases_are_read_as_people_write_them(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("id;WET ;weather\n1;Yes;\n2; no;?\n3;;None\n4;n/a;*\n")
    expected = [0.54 / 0.62, 0.06 / 0.38, 0, 0.6]
    assert NET.infer(path)["Weather=Rain"].to_list() == pytest.approx(expected)
    frame = pd.DataFrame({"Wet": [True, False, None, None], "Weather": [None, np.nan, "None", ""]})
    assert NET.infer(frame)["Weather=Rain"].to_list() == pytest.approx(expected)
    assert NET.infer(pl.DataFrame({"Wet": []}, {"Wet": pl.String})).shape == (0, 5)


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ({"Wet": ["yes", "damp"]}, "row 2: Variable 'Wet' has no state 'damp'"),
        ({"Weather": ["Rain", "Rain", "Frogs"]}, "in row 3 has probability 0 in this net: Weather='Frogs'"),
        ({"Wet": ["yes"], "Wether": ["Rain"]}, "'Wether' is like the variable 'Weather'"),
        ({"id": [1]}, "No column is named after a variable"),
        ([["yes"]], "column names"),
    ],
)
def test_bad_cases_are_named(cases, message):
    with pytest.raises(InputError, match=message):
        NET.infer(cases)


@pytest.mark.parametrize(
    "text",
    [
        "Weather,Wett\nRain,yes\nRain,yse\n",
        "Weather,Grass is wet\nRain,yes\n",
        "Weather,Wet (y/n)\nRain,no\n",
        "Wet,Wet\nyes,no\n",
        "Wet,WET\nyes,no\n",
    ],
)
def test_a_column_that_seems_meant_as_evidence_is_never_ignored(text, tmp_path):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(InputError, match="is like the variable 'Wet'"):
        NET.infer(tmp_path / "cases.csv", "Weather")


def test_a_misspelt_column_of_numbers_is_not_ignored_where_states_are_ranges():
    net = NET.add("Height", {"< 2": 0.5, ">= 2": 0.5})
    with pytest.raises(InputError, match="is like the variable 'Height'"):
        net.infer({"Wet": ["yes"], "Height (m)": [1.5]})


def test_notes_true_states_and_earlier_answers_may_stand_beside_the_evidence():
    cases = pl.DataFrame({"Wet": ["yes"], "Actual weather": ["Rain"], "Wet since": ["noon"]})
    assert NET.infer(cases, "Weather").equals(NET.infer({"Wet": ["yes"]}, "Weather"))
    assert NET.infer({"Weather": ["Rain"], "Wet=yes": [1.0]})["Wet=yes"][0] == pytest.approx(0.9)


def test_a_heading_may_have_spaces_where_the_name_has_none():
    net = NET.add("Wet_feet", [[1, 0], [0, 1]], parents="Wet", states=["yes", "no"])
    assert net.infer({"wet feet": ["no"]}, "Wet").row(0) == (0, 1)


def test_a_pandas_index_is_evidence():
    frame = pd.DataFrame({"Weather": ["None", "Rain"], "Wet": [None, None]})
    assert NET.infer(frame.set_index("Weather")).equals(NET.infer(frame))


def test_a_row_that_is_left_out_of_a_file_is_reported(tmp_path):
    (tmp_path / "cases.csv").write_text("Wet,Weather\nyes,Rain\n,\nno,Rain\n")
    with pytest.warns(UserWarning, match="1 empty row"):
        assert len(NET.infer(tmp_path / "cases.csv")) == 2


@pytest.mark.parametrize("blank", [None, "", pd.NA, np.float32("nan")])
def test_a_blank_in_one_row_of_a_frame_is_not_observed(blank):
    assert NET.marginals({"Wet": blank}) == NET.marginals()


def test_a_number_finds_its_range_beside_a_state_for_blanks():
    net = BayesNet().add("Age", {"< 40": 0.4, ">= 40": 0.4, "blank": 0.2})
    assert net.marginals({"Age": 43})["Age"][">= 40"] == 1
    assert net.infer({"Age": [43, 20, None]})["Age=>= 40"].to_list() == pytest.approx([1, 0, 0.4])
    assert net.infer({"Age": ["43", "20", "blank"] * 20})["Age=blank"].to_list() == [0, 0, 1] * 20


def test_a_diagram_takes_a_row_of_a_frame_with_its_blanks():
    diagram = InfluenceDiagram().add("A", {"x": 0.5, "y": 0.5}).add("B", {"x": 0.5, "y": 0.5})
    diagram = diagram.add_utility("Gain", [[1, 3], [0, 0]], parents=["A", "B"])
    assert diagram.solve(pd.Series({"A": "x", "B": np.nan})).expected_utility == 2
