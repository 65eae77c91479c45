import pandas as pd
import polars as pl
import pytest

from prudent import Costs, InputError
from prudent.tables.files import write_table

LOANS = {"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}}
FRAME = pl.DataFrame({"action": ["approve", "decline"], "good": [0, 1], "bad": [5, 0]})


def test_the_risks_are_6_and_8():
    risks = Costs({0: {0: 0, 1: 10}, 1: {0: 20, 1: 0}}).risks({0: 0.4, 1: 0.6})
    assert risks == pytest.approx({0: 6, 1: 8})


def test_utilities_are_negative_costs_and_referring_is_one_more_action():
    costs = Costs({"bet": {"a": 10, "b": -5}, "pass": {"a": 0, "b": 0}}, utilities=True, reject_cost=1)
    assert costs.risks({"B": 0.5, "a": 0.5}) == {"bet": -2.5, "pass": 0, "refer": 1}


def test_frames(tmp_path):
    indexed = pd.DataFrame.from_dict(LOANS, orient="index")
    write_table(FRAME, tmp_path / "costs.xlsx")
    for table in (
        FRAME,
        FRAME[:, ::-1],
        FRAME.to_pandas(),
        indexed,
        FRAME.to_arrow(),
        tmp_path / "costs.xlsx",
    ):
        assert Costs(table) == Costs(LOANS)
    assert eval(repr(Costs(LOANS, per="amount"))) == Costs(LOANS, per="amount")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("action,good,bad,note\napprove,0,1200.5,checked\ndecline,-35,0,", "utf-8"),
        ("Action;GOOD;Bad\r\napprove;0;1.200,5\r\ndecline;-35,0;0\r\n", "utf-16"),
        ('Our costs\n\n,good,bad,\n approve , 0,"$1,200.50",\n\ndecline,(35),$0,\n', "utf-8-sig"),
        ("action\tbad\tgood\napprove\t€1200.5\t0\ndecline\t0\t-35\n", "cp1252"),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    (path := tmp_path / "costs.csv").write_bytes(text.encode(encoding))
    assert Costs(path).risks({"good": 0.5, "bad": 0.5}) == {"approve": 600.25, "decline": -17.5}


def test_classes_that_are_numbers_still_make_a_header(tmp_path):
    (path := tmp_path / "costs.csv").write_text("action,0,1\nwait,0,10\nact,20,0\n")
    assert Costs(path).risks({0: 0.4, 1.0: 0.6}) == pytest.approx({"wait": 6, "act": 8})


@pytest.mark.parametrize("corner", ["actual", "True class", "Actual \\ Predicted", "outcome"])
def test_a_first_column_headed_as_the_truth_holds_the_classes(tmp_path, corner):
    (path := tmp_path / "costs.csv").write_text(f"{corner},good,bad,notes\ngood,0,1,\nbad,5,0,dear\n")
    indexed = pd.DataFrame({"good": [0, 5], "bad": [1, 0]}, pd.Index(["good", "bad"], name=corner))
    assert Costs(path) == Costs(indexed) == Costs({"good": LOANS["approve"], "bad": LOANS["decline"]})


def test_a_table_that_seems_turned_round_is_told_so():
    with pytest.raises(InputError, match=r"classes are 'good', 'bad'\. Swap rows and columns"):
        Costs(pd.DataFrame(LOANS)).risks({"good": 0.5, "bad": 0.5})


def test_a_file_that_lacks_one_of_two_classes_gets_both_sets(tmp_path):
    (path := tmp_path / "costs.csv").write_text("action,good\napprove,0\ndecline,1\n")
    with pytest.raises(InputError, match="for 'good', but the classes are 'good', 'bad'"):
        Costs(path).risks({"good": 0.5, "bad": 0.5})


def test_an_accountants_zero_and_remarks_with_digits(tmp_path):
    text = "action,good,bad,why\napprove, $ -   ,$5,as agreed in 2024\ndecline,$1, $-  ,\n"
    (path := tmp_path / "costs.csv").write_text(text)
    assert Costs(path) == Costs(LOANS)


@pytest.mark.parametrize("text", ["Too high,too_low\n1,4\n", "error,cost\nToo low,4\nToo high,1\n"])
def test_a_file_for_a_quantity(tmp_path, text):
    (path := tmp_path / "costs.csv").write_text(text)
    assert Costs(path) == Costs({"too_high": 1, "too_low": 4}) == Costs(too_high=1, too_low=4)


@pytest.mark.parametrize("classes", [["good", "bad", "ugly"], ["good", "poor"], ["good"]])
def test_other_classes_get_both_sets(classes):
    with pytest.raises(InputError, match="for 'good', 'bad', but the classes are " + str(classes)[1:-1]):
        Costs(LOANS).risks(dict.fromkeys(classes, 1 / len(classes)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action,good,bad\napprove,0,\ndecline,1,0\n", "'approve' for 'bad' must be a finite number"),
        ("action,good,bad\napprove,0,lots\ndecline,1,0\n", "'lots' is not a number"),
        ("action,good,bad\napprove,0,5\napprove,1,0\n", "'approve' twice"),
        ("action,good,bad\napprove,0,5\n,1,0\n", "names no action"),
        ("action;good;bad\napprove;0;1,200\ndecline;1;1,300\n", "decimal"),
        ("action\napprove\n", "too few"),
        ("action,good,bad\napprove,$0,€5\ndecline,$1,€0\n", r"both \$ and €"),
        ("too_high,too_low\n$1,£4\n", r"both \$ and £"),
        ("actual,approve,decline\ngood,0,little\nbad,5,nothing\n", "'little' is not a number"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (path := tmp_path / "costs.csv").write_text(text.replace("1,200", "1,234").replace("1,300", "1,345"))
    with pytest.raises(InputError, match=message):
        Costs(path)


@pytest.mark.parametrize(
    "arguments",
    [
        {"table": [[0, 1], [1, 0]]},
        {"table": {"good": 1, "bad": 5}},
        {"table": {}},
        {"table": {"a": {"x": float("inf")}}},
        {"reject_cost": -1},
        {"reject_cost": "1"},
        {"too_high": 1},
        {"too_high": 1, "too_low": 0},
        {"too_high": 1, "too_low": 2, "table": LOANS},
        {"base_rates": {"good": 90, "bad": 10}},
        {"utilities": True},
        {"table": {"too_high": 1, "too_low": 4}, "too_low": 9},
    ],
)
def test_bad_arguments(arguments):
    with pytest.raises(InputError):
        Costs(**arguments)
