import polars as pl
import pytest

from prudent.tables.objects import from_objects
from prudent.tables.parsing import Origin, interpret
from prudent.tables.raw import Strings
from prudent.tables.text import infer_format


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "NA", "n/a", "?", "-"],
        ["USD 12", "US$3"],
        ["kr 12", "(35)"],
        ["\u221212", "12 %"],
        ["Jan 2, 2024", "Tue, 2 Jan 2024"],
        ["2024-01", "2024-02"],
        ["TRUE", "false", "NA"],
        ["1.5 kg", "2 kg"],
        [f"{number}days" for number in range(40)],
        [letter * 3 for letter in "abcdefghijklmnopqrst"] + [str(number) for number in range(500)],
        [None] * 100 + ["1"],
        ["2", "3", "5more"],
        ["18-24", "<18"],
    ],
)
def test_the_cheap_test_never_changes_the_format(cells):
    expected = infer_format(pl.Series(cells))
    for raw in (from_objects(cells), Strings(pl.Series(cells))):
        assert interpret(raw, Origin("a"))[1] == expected
