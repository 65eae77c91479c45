import bz2
import csv
import gzip
import io
import lzma
import random
import zipfile
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from prudent import InputError, read_table
from prudent.tables.files import contents, read_cells

CLEAN = "name,zip,opened,amount\nJosé,02139,2024-03-25,1200.5\nNA,94110,2024-04-02,\n"
TABLE = pl.DataFrame(
    {
        "name": ["José", "NA"],
        "zip": ["02139", "94110"],
        "opened": [date(2024, 3, 25), date(2024, 4, 2)],
        "amount": [1200.5, None],
    }
)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";").replace("1200.5", "1.200,5"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " , ").replace("José", '"José"').replace("1200.5", '"$1,200.50"'),
    "title": "Loans, by month\n\n" + CLEAN,
    "comments": "# a, b, c, d, e, f\n# Exported today\n" + CLEAN,
    "margins": "\n,,,,,\n" + "".join(f",{line},\n\n" for line in CLEAN.splitlines()),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"data/t.csv": CLEAN, "__MACOSX/._t.csv": "x"}),
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_the_same_table_however_it_is_saved(saved, variant):
    assert_frame_equal(read_table(saved(SAME_TABLE[variant])), TABLE)


def test_an_assumed_encoding_is_reported_and_can_be_named(saved):
    with pytest.warns(UserWarning, match="Windows-1252"):
        assert_frame_equal(read_table(saved(CLEAN.encode("cp1252"))), TABLE)
    assert read_table(saved("a,n\nЩи,1\n".encode("cp1251")), encoding="cp1251")["a"][0] == "Щи"
    with pytest.raises(InputError, match="klingon"):
        read_table(saved(CLEAN), encoding="klingon")


@pytest.mark.parametrize("text", ["é,è\nÉÉ,ÀÇ\n", "a,b\n°±§¶©,😀\n", "名,b\n日本語,1\n"])
def test_utf8_is_never_taken_for_another_encoding(cells_of, text):
    assert cells_of(text).frame.write_csv() == text


def test_options_settle_what_the_file_leaves_open(saved):
    path = saved("when;amount\n01/02/2024;1.234\n")
    with pytest.raises(InputError, match="--day-first"):
        read_table(path)
    with pytest.raises(InputError, match="--decimal"):
        read_table(path, day_first=True)
    assert read_table(path, day_first=True, decimal=",").row(0) == (date(2024, 2, 1), 1234)


def test_stray_words_are_not_dropped_in_silence(saved):
    with pytest.warns(UserWarning, match="'oops' taken as missing"):
        frame = read_table(saved("x\n" + "".join(f"{n}.5\n" for n in range(20)) + "oops\n"))
    assert frame["x"].to_list()[-2:] == [19.5, None]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b" \n,,\n", "it is empty"),
        (b"a,b\n", "no rows"),
        (random.Random(0).randbytes(2000), "not a CSV"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (b'[{"a": 1}]', "JSON"),
        (gzip.compress(CLEAN.encode())[:-12], "can't be unpacked"),
        (zipped(a=CLEAN, b=CLEAN), "2 files"),
        (zipped(**{"[Content_Types].xml": "x"}), "not a readable workbook"),
        (b"PAR1\x15\0\0\0 cut short", "not a readable Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_give_one_line(saved, data, message):
    with pytest.raises(InputError, match=rf"\ACan't read .*table.csv: .*{message}.*\Z"):
        read_cells(saved(data))


def test_a_missing_file_and_a_folder(saved):
    folder = saved(CLEAN).parent
    with pytest.raises(InputError, match=r"no such file. Did you mean 'table.csv'"):
        read_cells(folder / "tabel.csv")
    with pytest.raises(InputError, match="folder"):
        read_cells(folder)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(t=data)])
def test_unpacking_stops_at_the_limit(cells_of, monkeypatch, pack):
    monkeypatch.setattr(contents, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        cells_of(pack(b"a,b\n" * 1000))


def test_real_tables_are_read_whole(reference_data):
    folder = reference_data / "tables"
    for table in csv.DictReader((folder / "index.csv").read_text().splitlines()):
        frame = read_table(folder / table["file"])
        assert frame.shape == (int(table["rows"]), int(table["columns"]))
        assert table["task"] != "regression" or frame[table["target"]].dtype.is_numeric()
