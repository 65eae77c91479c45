import json
import subprocess
import sys
from pathlib import Path

import pytest

import prudent
from prudent.cli import main

RAIN = "<b>Rain"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wet = {"yes": {"yes": 0.9, "no": 0.1}, "no": {"yes": 0.2, "no": 0.8}}
    net, diagram = (
        start.add(RAIN, {"yes": 0.4, "no": 0.6}).add("Wet", parents=[RAIN], table=wet)
        for start in (prudent.BayesNet(), prudent.InfluenceDiagram())
    )
    comfort = {"yes": {"take": 70, "leave": 0}, "no": {"take": 20, "leave": 100}}
    diagram = diagram.add_decision("Umbrella", ["take", "leave"], parents=["Wet"])
    prudent.write_network(net, "net.bifxml")
    prudent.write_network(diagram.add_utility("Joy", comfort, parents=[RAIN, "Umbrella"]), "diagram.bifxml")
    Path("baskets.csv").write_text("<img src=x>,milk\n" * 30 + "coffee,milk\ncoffee,jam\nbread,jam\n" * 20)


@pytest.fixture
def run(capsys):
    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def page(run, read):
    def page(command):
        plain, reported = run(command), run(f"{command} --report page.html")
        assert reported[:2] == (0, plain[1])
        written = read(Path("page.html"))
        assert not written.tags & {"script", "img"}
        return written

    return page


def test_infer_says_what_the_evidence_changed(page):
    written = page("infer net.bifxml --given Wet=yes")
    assert not written.lacks(f"{RAIN} = yes: from 40% to 75%", "a probability of 0.48", "are exact")
    assert "svg" in written.tags


def test_infer_owns_up_to_sampling(page, run):
    command = "infer net.bifxml --given Wet=yes --method rejection --samples 2000 --json"
    error = json.loads(run(command)[1])["standard_errors"][RAIN]["yes"]
    assert not page(command).lacks("Approximate, by rejection", f"± {100 * error:.2g}")


def test_infer_ranks_the_next_tests(page):
    assert not page(f"infer net.bifxml --next-test {RAIN}").lacks(f"next, about {RAIN}? Wet", "Bits")


def test_decide_gives_the_policy_and_the_value_of_information(page):
    # 0.36 * 70 + 0.12 * 20 + 0.48 * 100 = 75.6; knowing the rain gives 0.4 * 70 + 0.6 * 100 = 88.
    written = page("decide diagram.bifxml")
    assert not written.lacks("worth? 75.6", "Wet is yestake48%", f"finding out? {RAIN}", "12.4")
    assert not page("decide diagram.bifxml --given Wet=yes").lacks("first? Umbrella: take", "57.5")
    assert not page("decide diagram.bifxml --given Wet=no --given Umbrella=take").lacks("No decision is left")


def test_rules_are_given_as_the_command_prints_them(page, run):
    written = page("rules baskets.csv")
    assert not written.lacks("<img src=x> → milk", "90 baskets", *run("rules baskets.csv")[1].splitlines())
    assert not page("rules baskets.csv --min-support 0.1").lacks("Not tested")
    assert not page("rules baskets.csv --min-support 0.9 --significant").lacks("None was found.")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("infer net.bifxml --report net.bifxml", "it is an input. Choose another --report"),
        ("decide diagram.bifxml --report diagram.bifxml", "it is an input"),
        ("rules baskets.csv --report ./baskets.csv", "it is an input"),
        ("rules baskets.csv --out rules.csv --report rules.csv", "the same file"),
        ("rules baskets.csv --report nowhere/page.html", "its folder does not exist"),
        ("decide diagram.bifxml --report .", "it is a folder"),
        ("infer net.bifxml --cases baskets.csv --report page.html", "--cases can't go with --report"),
    ],
)
def test_a_bad_place_is_refused_before_the_work(run, command, message):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert message in err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_these_reports_need_neither_scikit_learn_nor_matplotlib():
    code = (
        "import sys, prudent.present.net_pages, prudent.present.rules_page\n"
        "print({'sklearn', 'matplotlib', 'prudent.present.notebook'} & sys.modules.keys())"
    )
    root = Path(prudent.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "set()\n"
