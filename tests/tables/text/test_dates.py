import itertools
from datetime import UTC, date, datetime

import polars as pl
import pytest

from prudent import InputError
from prudent.tables.text import DateFormat, infer_format, labelled


def column(*cells):
    return labelled(pl.Series(cells, dtype=pl.String), "when")


def read(*cells, **options):
    return infer_format(column(*cells), **options).parse(column(*cells)).to_list()


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-25", "2024/3/25", "2024.03.25", "25/03/2024", "3/25/2024", "3/25/24", "25.03.24"),
        *("25-Mar-24", "25 March 2024", "March 25th, 2024", "Mar. 25, 2024", "25MAR2024", "25. 3. 2024"),
        *("Monday, March 25, 2024", "25th of March 2024", "2024年3月25日", " 2024-Mar-25 "),
    ],
)
def test_dates_in_usual_spellings(spelling):
    assert read(spelling, "n/a", None) == [date(2024, 3, 25), None, None]


@pytest.mark.parametrize("spelling", ["2024-03", "03/2024", "Mar 2024", "March-2024"])
def test_a_month_is_its_first_day(spelling):
    assert read(spelling) == [date(2024, 3, 1)]


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("2024-03-25 14:05", datetime(2024, 3, 25, 14, 5)),
        ("2024-03-25T14:05:06.25", datetime(2024, 3, 25, 14, 5, 6, 250000)),
        ("3/25/2024 2:05:06 PM", datetime(2024, 3, 25, 14, 5, 6)),
        ("March 25, 2024 at 12 a.m.", datetime(2024, 3, 25)),
        ("Mon Mar 25 14:05:06 2024", datetime(2024, 3, 25, 14, 5, 6)),
        ("20240325T140506Z", datetime(2024, 3, 25, 14, 5, 6, tzinfo=UTC)),
        ("2024-03-25T14:05:00-03:30", datetime(2024, 3, 25, 17, 35, tzinfo=UTC)),
        ("Mon, 25 Mar 2024 14:05:00 +0100", datetime(2024, 3, 25, 13, 5, tzinfo=UTC)),
    ],
)
def test_timestamps(spelling, expected):
    assert read(spelling) == [expected]


def test_one_cell_shows_the_order_of_all():
    assert read("01/02/2024", "13/02/2024")[0] == date(2024, 2, 1)
    assert read("01/02/2024", "02/13/2024")[0] == date(2024, 1, 2)


def test_an_ambiguous_order_needs_the_option():
    with pytest.raises(InputError, match=r"'when', row 2: '01/02/2024'.*--day-first or --month-first"):
        read("01/01/2024", "01/02/2024")
    assert read("01/02/2024", day_first=True) == [date(2024, 2, 1)]
    assert read("01/02/2024", day_first=False) == [date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024", "01/13/2024"], "one order"),
        (["24-01-15", "24-01-16"], "year or the day first"),
        (["2024-01-01 10:00+02:00", "2024-01-01 11:00"], "no time zone"),
    ],
)
def test_doubtful_columns_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(*cells)


@pytest.mark.parametrize("cells", [["may", "june"], ["2011-12", "2012-13"], ["10-20-30", "40-50-60"]])
def test_lookalikes_stay_text(cells):
    assert infer_format(column(*cells)) is None


def test_an_impossible_date_is_reported():
    format_ = infer_format(column(*(f"2023-02-{day}" for day in range(10, 30))))
    assert format_.strays == ("2023-02-29",)


def test_a_stored_format_reads_another_file():
    format_ = infer_format(column("25/03/2024"))
    assert format_.describe() == "dates, day first"
    for cell in ("01/02/2024", "2024-02-01", "20240201", "Feb 1, 2024"):
        assert format_.parse(column(cell)).to_list() == [date(2024, 2, 1)]
    assert format_.parse(column("02/01/2024"), day_first=False).to_list() == [date(2024, 2, 1)]
    assert format_.parse(column(None)).dtype == pl.Date
    assert DateFormat(has_time=True, zoned=True).parse(column(None)).to_list() == [None]


@pytest.mark.parametrize("cell", ["01/02/2024", "45321", "soon", "2024-01-01 25:00"])
def test_a_stored_format_refuses_what_it_might_misread(cell):
    with pytest.raises(InputError, match=f"'when', row 1: '{cell}'"):
        DateFormat().parse(column(cell))


@pytest.mark.parametrize("day_first", [True, False, None])
@pytest.mark.parametrize(
    "cell",
    [
        *("2024-02-03", "2024-02-30", "2024-02-03T04:05:06", "2024-02-03 04:05:06Z", "2024-02-03 24:00:00"),
        *("2/3/2024", "13/3/2024", "3/13/2024", "02/03/24", "2/3/49", "2/3/50", "2/3/69", "0/3/2024"),
    ],
)
def test_the_shortcut_for_usual_spellings_changes_no_result(cell, day_first):
    def outcome(format_, text):
        try:
            parsed = format_.parse(pl.Series("when", [text, None]))
        except InputError:
            return None
        return parsed.dtype, parsed.to_list()

    for has_time, zoned, short_years in itertools.product([False, True], repeat=3):
        format_ = DateFormat(day_first, has_time, zoned, short_years=short_years)
        assert outcome(format_, cell) == outcome(format_, f" {cell}")  # Padding takes the long way.
