import csv
import io
import random

import pytest

from prudent import InputError


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_whatever_the_csv_module_writes_is_read_back(cells_of, separator, quoting):
    rng = random.Random(0)
    for _ in range(20):
        rows = [
            (str(row), *("".join(rng.choices('ab,;\t"\n é', k=rng.randrange(6))) for _ in range(2)))
            for row in range(rng.randrange(1, 12))
        ]
        text = io.StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerows([("id", "x", "y"), *rows])
        expected = [tuple(cell.strip() or None for cell in row) for row in rows]
        assert cells_of(text.getvalue()).frame.rows() == expected


def test_quotes_inside_cells_do_not_join_rows(cells_of):
    frame = cells_of('n,item\n1,5" nail\n2,"a, b"\n3,6" nail\n4,say "hi"\n5,"Big" Jim\n').frame
    assert frame["item"].to_list() == ['5" nail', "a, b", '6" nail', 'say "hi"', '"Big" Jim']


@pytest.mark.parametrize("rest", ["2,y\n", '2,"y"\n3,z\n', '2,"y\n3,z\n'])
def test_an_unclosed_quote_is_refused(cells_of, rest):
    with pytest.raises(InputError, match="line 2 opens a quote"):
        cells_of('n,item\n1,"x\n' + rest)


@pytest.mark.parametrize("n_good", [1, 500])
def test_a_row_with_too_many_cells_is_refused(cells_of, n_good):
    with pytest.raises(InputError, match=f"row {n_good + 2} of the file has 3 cells, where 2"):
        cells_of("name,n\n" + "Bo,1\n" * n_good + "Lee, Ann,2\n")


def test_a_row_with_too_few_cells_is_kept_and_reported(cells_of):
    cells = cells_of("a,b,c\n1,2,\n3,4\n5,6,7,,\n")
    assert cells.frame.rows() == [("1", "2", None), ("3", "4", None), ("5", "6", "7")]
    [finding] = cells.findings
    assert "1 row, first in row 3" in finding.message


@pytest.mark.parametrize(
    "cells",
    [["1", None, "3"], [None, "2"], ["1,5", "2,5", "3"], ["Lee, Ann", "Ray, Bo"], ["a b", "c;d", "e"]],
)
def test_one_column(cells_of, cells):
    text = "x\n" + "".join(f"{cell or ''}\n" for cell in cells) + "\n"
    assert cells_of(text).frame.to_dict(as_series=False) == {"x": cells}


@pytest.mark.parametrize(
    ("text", "decimal"),
    [
        ("a;b\n1,5;1.234\n", ","),
        ("a;b\n1.5;1,234\n", "."),
        ("a;b\n1;1,234\n", None),
        ('a,b\n1,"1,234"\n', "."),
        ('a,b\n"1,5","1,234"\n', None),
    ],
)
def test_the_decimal_mark_that_a_file_shows(cells_of, text, decimal):
    assert cells_of(text).decimal == decimal
