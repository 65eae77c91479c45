import json
import os
import subprocess
import sys

import polars as pl
import pytest

import prudent

ODD = "[bold]\x9b31m=x"


@pytest.fixture
def files(tmp_path, monkeypatch):
    def weather(start):
        wet = [[0.9, 0.1], [0.2, 0.8]]
        return start.add("Rain", {"yes": 0.4, "no": 0.6}).add("Wet", wet, parents="Rain", states=[">=1", "0"])

    monkeypatch.chdir(tmp_path)
    prudent.write_network(weather(prudent.BayesNet()).add(ODD, {ODD: 1}), "net.bif")
    diagram = weather(prudent.InfluenceDiagram()).add_decision("Coat", ["take", ODD], parents="Wet")
    prudent.write_network(diagram.add_utility("Dry", [[1, 0], [0, 1]], parents=["Rain", "Coat"]), "coat.xdsl")
    (tmp_path / "cases.csv").write_text("id;Wet\n007;>=1\n008;\n")
    (tmp_path / "costs.csv").write_text("action,yes,no\ntake,0,1\nleave,1,0\n")
    (tmp_path / "prices.csv").write_text("variable,price\nWet,0.1\nRain,1\n")
    return tmp_path


def test_infer_draws_prior_and_posterior(run, files):
    status, out, _ = run("infer", "net.bif", "--given", "Wet=>=1", "--given", f"{ODD}={ODD}")
    assert status == 0
    assert out.splitlines()[1].split() == ["Rain", "yes", "0.4000", "██████▍", "0.7500", "█" * 12]
    assert "Probability of the evidence: 0.48" in out
    assert "[bold]\\x9b" in out


def test_infer_as_json(run, files):
    answer = json.loads(run("infer", "net.bif", "--given", "Wet=>=1", "--query", "Rain", "--json")[1])
    assert answer["prior"] == {"Rain": pytest.approx({"yes": 0.4, "no": 0.6})}
    assert answer["posterior"] == {"Rain": pytest.approx({"yes": 0.75, "no": 0.25})}


def test_an_approximation_says_so(run, files):
    out = run("infer", "net.bif", "--given", "Wet=0", "--method", "likelihood_weighting")[1]
    assert "Standard error" in out
    assert "Approximate, by likelihood_weighting: converged" in out


def test_a_file_of_cases(run, files):
    assert run("infer", "net.bif", "--cases", "cases.csv", "--query", "Rain", "--out", "out.csv")[0] == 0
    answers = pl.read_csv("out.csv", schema_overrides={"id": pl.String})
    assert answers.columns == ["id", "Wet", "Rain=yes", "Rain=no"]
    assert answers["id"].to_list() == ["007", "008"]
    assert answers["Rain=yes"].to_list() == pytest.approx([0.75, 0.4])
    assert "prudent_Rain=yes" in run("infer", "net.bif", "--cases", "out.csv", "--query", "Rain")[1]


def test_the_next_test(run, files):
    flags = "--next-test", "Rain", "--costs", "costs.csv", "--prices", "prices.csv"
    best = json.loads(run("infer", "net.bif", *flags, "--json")[1])[0]
    assert (best["variable"], best["net_value"]) == ("Wet", pytest.approx(0.14))
    assert run("infer", "net.bif", *flags)[1].splitlines()[1].startswith("Wet")


def test_uai_evidence_and_a_remark(run, files):
    (files / "net.uai").write_text("BAYES 2 2 2 2 1 0 2 0 1 2 1 1 4 .9 .1 .3 .7")
    (files / "net.evid").write_text("1 1 0")
    _, out, errors = run("infer", "net.uai", "--evidence", "net.evid", "--json")
    assert json.loads(out)["posterior"]["0"]["0"] == pytest.approx(0.75)
    assert "read as a MarkovNet" in errors


def test_decide(run, files):
    out = run("decide", "coat.xdsl")[1]
    assert out.startswith("Expected utility: 0.84\n\nIf Wet is >=1, choose Coat = take.")
    assert "\x9b" not in out
    answer = json.loads(
        run("decide", "coat.xdsl", "--given", "Wet=>=1", "--prices", "prices.csv", "--json")[1]
    )
    assert answer["options"] == pytest.approx({"take": 0.75, ODD: 0.25})
    assert answer["policy"]["Coat"][0]["option"] == "take"
    assert answer["value_of_information"][0]["net_value"] == pytest.approx(-0.75)


def test_a_ranking_that_is_too_large_leaves_the_policy(run, files, monkeypatch):
    def too_large(*_):
        raise prudent.InputError("Too large.")

    monkeypatch.setattr(prudent.InfluenceDiagram, "rank_information", too_large)
    status, out, errors = run("decide", "coat.xdsl")
    assert (status, "choose Coat" in out, "Only the policy" in errors) == (0, True, True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("infer coat.xdsl", "Use prudent decide"),
        ("decide net.bif", "Use prudent infer"),
        ("infer nett.bif", "Did you mean 'net.bif'"),
        ("infer net.bif --given Rain", "VARIABLE=STATE"),
        ("infer net.bif --given Rain=yes --given Rain=no", "both 'yes' and 'no'"),
        ("infer net.bif --given Rain=maybe", "no state 'maybe'"),
        ("infer net.bif --costs costs.csv", "goes with --next-test"),
        ("infer net.bif --cases cases.csv --given Rain=yes", "can't go with --given"),
        ("infer net.bif --cases cases.csv --out cases.csv", "it is an input"),
        ("decide coat.xdsl --before Hat", "no decision 'Hat'"),
    ],
)
def test_bad_input_has_status_2(run, files, command, message):
    status, out, errors = run(*command.split())
    assert (status, out) == (2, "")
    assert message in errors


def test_no_learner_is_imported(files):
    code = (
        "import sys, prudent.cli; prudent.cli.app(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", code, "infer", "net.bif", "--cases", "cases.csv"]
    assert "sklearn" not in subprocess.check_output(command, env=environment, text=True)


def test_cases_take_the_decimal_mark_and_name_unused_columns(run, files):
    prudent.write_network(prudent.BayesNet().add("Dose", {"< 2": 0.5, ">= 2": 0.5}), "dose.bif")
    (files / "doses.csv").write_text("Ward;Dose\nA;1,500\nB;2,500\n")
    for mark, low in (",", [1, 0]), (".", [0, 0]):
        _, out, remarks = run("infer", "dose.bif", "--cases", "doses.csv", "--decimal", mark, "--json")
        assert [row["Dose=< 2"] for row in json.loads(out)] == low
        assert "no variable has such a name: 'Ward'" in remarks
