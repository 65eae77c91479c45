import io
import json
from datetime import UTC, date, datetime

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from prudent import InputError, read_table
from prudent.tables.files import to_json, write_csv, write_table

TABLE = pl.DataFrame(
    {
        "=note": ["=1+1", '-it\'s, "so"', None],
        "x": [-1.23456789012345e-9, None, 3.0],
        "id": [2**60 + 1, 2, 3],
        "day": [date(2024, 1, 2), None, date(2024, 3, 4)],
        "at": [datetime(2024, 1, 2, 3, 4, tzinfo=UTC)] * 3,
        "paid": [True, False, None],
    }
)


@pytest.mark.parametrize("name", ["t.csv", "t.TSV", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_what_is_written_reads_back(tmp_path, name):
    write_table(TABLE, tmp_path / name)
    assert read_table(tmp_path / name).to_dict(as_series=False) == TABLE.to_dict(as_series=False)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_csv_text_is_never_a_formula(dtype):
    cells = ["=A1", "+x", "-", "@a", "-1+2", " =A1", "-5", "+1.5e3", "-12%", "a=b"]
    stream = io.StringIO()
    write_csv(pl.DataFrame({"@h": cells}, schema={"@h": dtype}), stream)
    expected = ["'@h", "'=A1", "'+x", "'-", "'@a", "'-1+2", "' =A1", "-5", "+1.5e3", "-12%", "a=b"]
    assert stream.getvalue().splitlines() == expected


def test_workbook_text_is_never_a_formula(tmp_path):
    write_table(pl.DataFrame({"=h": ["=A1", "{=A1}", "007"]}), tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (v, "s") for v in ("=h", "=A1", "{=A1}", "007")
    ]


def test_lists_are_written_as_text():
    stream = io.BytesIO()
    write_csv(pl.DataFrame({"tags": [["a"], None], "n": [1, 2]}), stream)
    assert stream.getvalue() == b"tags,n\n['a'],1\n,2\n"


def test_what_cannot_be_written_leaves_the_old_file(tmp_path):
    write_table(TABLE.select("day"), tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="too big"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"end its name in \.csv"):
        write_table(TABLE, tmp_path / "t.json")
    assert_frame_equal(read_table(tmp_path / "t.xlsx"), TABLE.select("day"))
    assert len(list(tmp_path.iterdir())) == 1


def test_json_holds_bytes_as_text():
    frame = pl.DataFrame({"key": [b"a"], "keys": [[b"a"]], "tags": [["a"]]})
    assert json.loads(to_json(frame)) == [{"key": "b'a'", "keys": "[b'a']", "tags": ["a"]}]
