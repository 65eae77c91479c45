import dataclasses
import json
import math

import polars as pl
import pytest

from prudent import InputError
from prudent.tables.text import NumberFormat, infer_format, labelled


def column(*cells):
    return labelled(pl.Series(cells, dtype=pl.String), "price")


def read(*cells, **options):
    return infer_format(column(*cells), **options).parse(column(*cells)).to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-2", None, "+3"], [1, -2, None, 3]),
        (["1.5", "2e3", ".5", "inf", "NaN"], [1.5, 2000, 0.5, math.inf, None]),
        (["1,200", "$1,200.50", "12%", "(35)", "7"], [1200, 1200.5, 0.12, -35, 7]),
        (["1,200", "35"], [1200, 35]),
        (["$1,234", "$2,345"], [1234, 2345]),
        (["1.200,5", "1.200", "3,25 €"], [1200.5, 1200, 3.25]),
        (["\u22125", "1 200", "1\u202f200", "1'200.5", "35-"], [-5, 1200, 1200, 1200.5, -35]),
        (["-$5", "$-5", "($5)", "$(5)", "5 USD"], [-5, -5, -5, -5, 5]),
        (["12,34,567", "1"], [1234567, 1]),
        (["\uff11\uff12\uff0e\uff15", "1"], [12.5, 1]),
        (["12.5 kg", "7kg", "n/a"], [12.5, 7, None]),
        (["12.3%", "1.1 %"], [0.123, 0.011]),
        (["NA", "n/a", "?", "-", "#N/A", "null", "", " ", "#DIV/0!", " 4 "], [None] * 9 + [4]),
        (["9007199254740993", "NA", "NaN"], [9007199254740993, None, None]),
        (["9,007,199,254,740,993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert read(*cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["DE", "NA", "FR"],
        ["None", "NA"],
        [None, None],
        [],
        ["02139", "94110"],
        ["02139", " 94110", "n/a"],
        ["123456789012345678901234567890", "1"],
        ["2", "3", "4", "5more"],
        [*map(str, range(1, 23)), "X", "Y"],
        [*map(str, range(5000, 6000)), *(f"C{n}" for n in range(50))],
        ["1.2.3", "1.10.2", "2.0.11"],
        ["10-19", "20-29"],
        ["36 months", "60 months"],
        ["1.5 kg", "2.5 lb"],
        ["yes", "no"],
    ],
)
def test_codes_and_categories_stay_text(cells):
    assert infer_format(column(*cells)) is None


@pytest.mark.parametrize(("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_an_ambiguous_mark_needs_the_option(cell, point, comma):
    with pytest.raises(InputError, match=rf"'price', row 2: '{cell}'.*--decimal"):
        read(None, cell)
    assert read(cell, decimal=".") == [point]
    assert read(cell, decimal=",") == [comma]


def test_the_option_does_not_override_what_cells_show():
    assert read("1.5", "1.234", decimal=",") == [1.5, 1.234]


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["1.5", "2,5"], r"row 2: '2,5'.*row 1: '1.5'"), (["$5", "€5"], r"row 2: '€5' is not in \$")],
)
def test_two_conventions_in_a_column_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(*cells)


def test_a_few_stray_words_are_missing_and_reported():
    cells = column(*(f"{n}.5" for n in range(40)), "refused", "<0.1")
    format_ = infer_format(cells)
    assert format_.parse(cells).to_list()[-3:] == [39.5, None, None]
    assert "'refused', '<0.1' taken as missing" in format_.describe()
    assert NumberFormat(**json.loads(json.dumps(dataclasses.asdict(format_)))) == format_


def test_many_stray_words_among_measurements_are_refused():
    with pytest.raises(InputError, match="row 501: 'see note 0'"):
        read(*(f"{n}.5" for n in range(500)), *(f"see note {n}" for n in range(30)))


@pytest.mark.parametrize(
    ("stored", "file_shows", "cell", "expected"),
    [
        (".", None, "1,200", 1200),
        (",", None, "1,200", 1.2),
        (",", None, "1.200", 1200),
        (".", None, "1,5", 1.5),
        (",", None, "1.5", 1.5),
        (".", ",", "1,200", 1.2),
        (",", ".", "1.200", 1.2),
        (None, None, "007", 7),
        (".", None, None, None),
        (",", None, "n/a", None),
    ],
)
def test_a_stored_format_reads_one_cell_of_another_file(stored, file_shows, cell, expected):
    values = NumberFormat(stored).parse(column(cell), decimal=file_shows)
    assert values.to_list() == [expected]
    assert values.name == column(cell).name
    assert values.dtype.is_numeric()


@pytest.mark.parametrize(
    ("format_", "file_shows", "cell"),
    [
        (NumberFormat("."), None, "lots"),
        (NumberFormat(), None, "1,234"),
        (NumberFormat(".", unit="kg"), None, "5 lb"),
        (NumberFormat(","), ".", "1,234"),
        (NumberFormat(".", currency="$"), None, "€5"),
    ],
)
def test_a_stored_format_refuses_what_it_might_misread(format_, file_shows, cell):
    with pytest.raises(InputError, match=f"'price', row 2: '{cell}'"):
        format_.parse(column(None, cell), decimal=file_shows)
