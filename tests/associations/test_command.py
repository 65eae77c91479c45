import json
import re
import subprocess
import sys

import polars as pl
import pytest

from prudent.cli import main

ODD = "=HYPERLINK(1) & \x1b[31m"
LINES = f"tea,{ODD}\n" * 30 + f"coffee,{ODD}\ncoffee,jam\nbread,jam\nbread\n" * 20


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.csv").write_text(LINES)
    return tmp_path / "shop.csv"


@pytest.fixture
def rules(capsys, shop):
    def rules(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["rules", str(shop), *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return rules


def test_sentences_go_to_standard_output_and_notes_to_standard_error(rules):
    status, out, err = rules("--top", 1)
    assert status == 0
    assert out.startswith(
        'Of 30 baskets with "tea", 30 also have "=HYPERLINK(1) & \\x1b[31m": 100%, against 45% of all'
    )
    assert out.count("\n") == 1
    assert "Read 110 baskets of 5 items.\nLayout 'lines'" in err


def test_json_printed_or_written(rules, tmp_path):
    options = "--min-support", 0.2, "--min-confidence", 0.9
    printed = json.loads(rules(*options, "--json")[1])
    assert [(rule["antecedent"], rule["consequent"], rule["count"]) for rule in printed] == [
        (["tea"], [ODD], 30)
    ]
    assert rules(*options, "--out", tmp_path / "rules.json")[:2] == (0, "")
    assert json.loads((tmp_path / "rules.json").read_text()) == printed


def test_csv_holds_no_formula(rules, shop, tmp_path):
    shop.write_text("=1+1,a & b,tea\ntea,a & b\ntea\n")
    rules("--min-support", 0.3, "--then", "TEA", "--out", tmp_path / "rules.csv")
    written = pl.read_csv(tmp_path / "rules.csv")["antecedent"]
    assert sorted(written) == ['"a & b"', "'=1+1", '\'=1+1 & "a & b"']


def test_no_rules_is_said_and_is_no_error(rules, shop, tmp_path):
    shop.write_text("a,b\nb,c,a\nc\n")
    assert rules("--json")[:2] == (0, "[]\n")
    assert "No rule stands out" in rules("--out", tmp_path / "none.csv")[2]


@pytest.mark.parametrize(
    "options", [("--then", "te"), ("--min-support", 5), ("--out", "rules.pdf"), ("--layout", "x")]
)
def test_bad_input_gives_status_2_and_one_line(rules, options):
    status, out, err = rules(*options)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("Error: ")


def test_the_input_is_never_overwritten(rules, shop):
    assert rules("--out", shop)[0] == 2
    assert shop.read_text() == LINES


def test_nothing_slow_is_imported(shop):
    line = [sys.executable, "-X", "importtime", "-m", "prudent", "rules", shop]
    imported = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"\| +(sklearn|pandas|prudent\.learners|scipy\.stats)\b", imported)
