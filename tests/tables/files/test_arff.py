from datetime import date, datetime

import polars as pl
import pytest
from scipy.io import arff

from prudent import InputError, read_table

HEADER = """% A comment
@RELATION test
@attribute 'the size' NUMERIC % another
@attribute grade {3, 1,'a, b'}
@attribute note string
@data
"""


def test_dense_rows(saved):
    rows = ["1.5, 1, 'it\\'s 5%\\nnow' % a comment", "", "?,'a, b','?'", '2\t3\t"x"', "0,?,?"]
    frame = read_table(saved(HEADER + "\n".join(rows)))
    assert frame.schema == {"the size": pl.Float64, "grade": pl.Enum(["3", "1", "a, b"]), "note": pl.String}
    assert frame.rows() == [(1.5, "1", "it's 5%\nnow"), (None, "a, b", "?"), (2, "3", "x"), (0, None, None)]


def test_sparse_rows_omit_zeros_and_first_declared_values(cells_of):
    frame = cells_of(HEADER + "{0 2, 2 'x y'}\n{}\n{1 1,0 ?}\n4,1,z\n").frame
    assert frame.rows() == [(2, "3", "x y"), (0, "3", None), (None, "1", None), (4, "1", "z")]
    assert cells_of(HEADER + "{}\n").frame.rows() == [(0, "3", None)]


def test_weights_are_reported(cells_of):
    cells = cells_of(HEADER + "1,1,x,{5}\n{0 2}, {0.5}\n")
    assert cells.frame["the size"].to_list() == [1, 2]
    assert [finding.kind for finding in cells.findings] == ["weights"]


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("", "2024-01-02T03:04:05", datetime(2024, 1, 2, 3, 4, 5)),
        ("dd/MM/yyyy", "01/02/2024", date(2024, 2, 1)),
        ("yyyy-MM", "2024-02", date(2024, 2, 1)),
        ("yyyy", "2024", date(2024, 1, 1)),
        ('"yyyy-MM-dd HH:mm"', '"2024-01-02 03:04"', datetime(2024, 1, 2, 3, 4)),
        ('"yyyy-MM-dd HH"', '"2024-01-02 03"', datetime(2024, 1, 2, 3)),
    ],
)
def test_dates(cells_of, pattern, cell, expected):
    assert cells_of(f"@relation r\n@attribute d date {pattern}\n@data\n{cell}\n").frame.item() == expected


@pytest.mark.parametrize("row", ["1,1", "1,1,x,y", "1,2,x", "big,1,x", "1,1,'x", "{3 1}", "{0}", "{0 1"])
def test_a_bad_row_is_named(cells_of, row):
    with pytest.raises(InputError, match="line 8"):
        cells_of(f"{HEADER}1,1,x\n{row}\n")


def test_relational_attributes_are_refused(cells_of):
    with pytest.raises(InputError, match="line 2 is not a numeric"):
        cells_of("@relation r\n@attribute bag relational\n@end bag\n@data\n1\n")


def test_real_files(reference_data):
    for path in (reference_data / "arff").glob("*.arff"):
        data = path.read_text().lower().split("@data")[1].splitlines()
        assert read_table(path).height == sum(line.strip()[:1] not in ("", "%") for line in data)


def test_agrees_with_scipy(reference_data):
    path = reference_data / "arff" / "weather.numeric.arff"
    rows = arff.loadarff(path)[0].tolist()
    expected = [tuple(cell.decode() if isinstance(cell, bytes) else cell for cell in row) for row in rows]
    assert read_table(path).rows() == expected
