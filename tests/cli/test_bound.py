import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import prudent
from prudent.cli import main


@pytest.fixture
def bound(capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(["bound", *line.split()])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("--hypotheses 10 --epsilon 0.1 --delta 0.2", "rows", 40),
        ("--hypotheses 1e1 --epsilon 10% --delta 20% --agnostic", "rows", 196),
        ("--vc-dimension 3 --epsilon 0.1 --delta 0.05", "rows", 1899),
        ("--rectangle 2 --epsilon 0.1 --delta 0.05", "rows", 176),
        ("--hypotheses 2^2^4 --rows 1,000 --delta 0.5", "epsilon", 17 * 0.693147 / 1000),
        ("--hypotheses 10 --rows 40 --epsilon 0.1", "delta", 0.183156),
        ("--hypotheses 3**20000 --rows 40 --epsilon 0.1", "is_vacuous", True),
        ("--errors 0 --rows 100", "epsilon", 1 - 0.05**0.01),
        ("--errors 0 --epsilon 0.01", "rows", 299),
        ("--width 0.1", "rows", 402),
        ("--width 0.1 --error-rate 5%", "rows", 94),
    ],
)
def test_it_solves_for_what_is_left_out(bound, line, name, value):
    status, out, err = bound(f"{line} --json")
    answer = json.loads(out)
    assert (status, err, answer[name]) == (0, "", pytest.approx(value, rel=1e-5))
    text = bound(line)[1]
    assert all(part in text for part in (answer["statement"], *answer["working"], *answer["assumptions"]))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give one of --hypotheses"),
        ("--hypotheses 10 --rows 5", "exactly two"),
        ("--hypotheses 10 --vc-dimension 2 --rows 5 --delta 0.1", "--vc-dimension does not go with"),
        ("--hypotheses 10 --epsilon 5 --delta 0.1", "epsilon must be a number between 0 and 1"),
        ("--hypotheses 10 --epsilon 0.1 --delta nan", "delta must be a number between 0 and 1"),
        ("--hypotheses 10 --epsilon small --delta 0.1", "--epsilon must be a number"),
        ("--hypotheses 2.5 --rows 5 --delta 0.1", "--hypotheses must be a whole number"),
        ("--hypotheses 10 --rows 1.000 --delta 0.1", "--rows must be a whole number"),
        ("--hypotheses 9^9^9^9 --rows 5 --delta 0.1", "at most 2^"),
        ("--errors 6 --rows 5", "6 errors on 5 rows"),
        ("--errors 1 --rows 5 --agnostic", "--agnostic does not go with --errors"),
    ],
)
def test_bad_input(bound, line, message):
    status, out, err = bound(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_it_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "prudent", "bound", "--errors", "1", "--rows", "9"]
    environment = os.environ | {"PYTHONPATH": str(Path(prudent.__file__).parents[1])}
    imported = subprocess.run(line, env=environment, capture_output=True, text=True, check=True).stderr
    assert not {"sklearn", "numba", "polars", "scipy.optimize"} & set(imported.split())
