from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from prudent import InputError, read_table
from prudent.tables.files import read_cells


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("margin", [0, 2])
def test_native_types_survive_a_title_and_totals(workbook, margin):
    header = ["zip", "n", "x", "day", "at", "paid"]
    rows = [
        ("02139", 1, 1.25e-12, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), True),
        ("94110", 5, None, date(2024, 2, 3), datetime(2024, 1, 3), False),
    ]
    sheet = [*[[]] * margin, ["Report"], [], header, rows[0], [], rows[1], ["Total", 6]]
    cells = read_cells(workbook(data=[[None] * margin + list(row) for row in sheet]))
    assert cells.frame.columns == header
    assert cells.frame.rows() == rows
    assert cells.frame.dtypes == [pl.String, pl.Int64, pl.Float64, pl.Date, pl.Datetime("us"), pl.Boolean]


def test_numbers_among_text_keep_all_their_digits(workbook):
    path = workbook(data=[["x", "code"], [1.23456789012e-7, "None"], ["n/a", "NA"], ["1,200.5", "None"]])
    assert read_table(path).rows() == [(1.23456789012e-7, "None"), (None, "NA"), (1200.5, "None")]


def test_a_late_word_among_numbers_is_not_lost(workbook):
    path = workbook(data=[["x"], *([n] for n in range(1500)), ["late"]])
    assert read_cells(path).frame["x"][-1] == "late"


def test_choosing_a_sheet(workbook):
    path = workbook(Empty=[], Notes=[["Read me"], ["first"]], Loans=[["a", "b"], [1, 2]], Old=[["c"], [3]])
    cells = read_cells(path)
    assert cells.frame.columns == ["a", "b"]
    assert "Read sheet 'Loans'" in cells.findings[0].message
    assert read_table(path, sheet="old").item() == read_table(path, sheet=4).item() == 3
    with pytest.raises(InputError, match="Did you mean 'Loans'"):
        read_cells(path, sheet="Lons")
    with pytest.raises(InputError, match="empty"):
        read_cells(path, sheet="Empty")
