import csv
import gzip
import io
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from scipy import sparse

import prudent
from prudent.associations import pieces

NAMES = [
    "whole milk",
    "Café crème",
    "cheese, blue",
    '5" nail',
    "tea",
    "jam",
    "rye bread",
    "NA",
    "eggs",
    "oats",
]
WORDS = ["milk", "café", "cheese", "nail", "tea", "jam", "bread", "salt", "eggs", "oats"]


def shop(names, n_baskets=80):
    rng = np.random.default_rng(0)
    return [[names[code] for code in rng.permutation(10)[: rng.integers(1, 6)]] for _ in range(n_baskets)]


def same(found, expected):
    return Counter(map(frozenset, found)) == Counter(map(frozenset, expected))


def as_text(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def padded(baskets):
    return [basket + [""] * (5 - len(basket)) for basket in baskets]


def long_rows(baskets):
    return [[1000 + number, item] for number, basket in enumerate(baskets) for item in basket]


def till(baskets):
    rows = [
        [f"{1 + number // 5 % 28:02}/03/2024 10:{number % 60:02}", number, item, 2, "$1,200.50"]
        for number, item in long_rows(baskets)
    ]
    return [["Date", "Receipt No.", "Product Name", "Qty", "Price"], *rows]


def one_hot(baskets, names, yes=1, no=0):
    return [names, *([yes if name in basket else no for name in names] for basket in baskets)]


@pytest.fixture
def read(tmp_path):
    def read(contents, **options):
        path = tmp_path / "baskets.csv"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return prudent.read_baskets(path, **options)

    return read


LAYOUTS = {
    "lines": ("lines", lambda baskets, _: baskets),
    "padded lines": ("lines", lambda baskets, _: padded(baskets)),
    "lines under a header": (
        "lines",
        lambda baskets, _: [[f"Item {n}" for n in range(1, 6)], *padded(baskets)],
    ),
    "lines after a count": (
        "lines",
        lambda baskets, _: [
            ["Item(s)", *(f"Item {n}" for n in range(1, 6))],
            *([len(basket), *row] for basket, row in zip(baskets, padded(baskets), strict=True)),
        ],
    ),
    "labelled lines": ("lines", lambda baskets, _: [[f"T{n}", *basket] for n, basket in enumerate(baskets)]),
    "dated lines": (
        "lines",
        lambda baskets, _: [[f"2024-03-{1 + n // 9:02}", *one] for n, one in enumerate(baskets)],
    ),
    "long": ("long", lambda baskets, _: [["order", "item"], *long_rows(baskets)]),
    "long, no header": ("long", lambda baskets, _: long_rows(baskets)),
    "long, odd names": ("long", lambda baskets, _: [["who", "what"], *long_rows(baskets)]),
    "long, by item": (
        "long",
        lambda baskets, _: [["OrderID", "SKU"], *sorted(long_rows(baskets), key=lambda row: row[1])],
    ),
    "long, with line numbers": (
        "long",
        lambda baskets, _: [
            ["Order", "Item", "Material"],
            *([n, 10 * line, item] for n, one in enumerate(baskets) for line, item in enumerate(one, 1)),
        ],
    ),
    "till": ("long", lambda baskets, _: till(baskets)),
    "one-hot": ("one-hot", one_hot),
    "true and false": ("one-hot", lambda baskets, names: one_hot(baskets, names, "TRUE", "FALSE")),
    "crosses": ("one-hot", lambda baskets, names: one_hot(baskets, names, "x", "")),
    "quantities": ("one-hot", lambda baskets, names: one_hot(baskets, names, 3, 0)),
    "one-hot with IDs": (
        "one-hot",
        lambda baskets, names: [[n or "id", *row] for n, row in enumerate(one_hot(baskets, names))],
    ),
}
SAVED = {
    "clean": as_text,
    "semicolons": lambda rows: as_text(rows, ";"),
    "tabs": lambda rows: as_text(rows, "\t"),
    "Excel's hint": lambda rows: "sep=|\n" + as_text(rows, "|"),
    "byte-order mark": lambda rows: as_text(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: as_text(rows).encode("utf-16"),
    "Windows": lambda rows: as_text(rows).replace("\n", "\r\n").encode("cp1252"),
    "gzip": lambda rows: gzip.compress(as_text(rows).encode()),
    "title": lambda rows: as_text([["Corner shop"], [], *rows]),
    "empty rows": lambda rows: as_text([[], *rows[:9], [], *rows[9:], [], []]),
    "empty column": lambda rows: as_text([["", *row] for row in rows]),
    "padded cells": lambda rows: as_text([[f" {cell} " for cell in row] for row in rows]),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", LAYOUTS)
def test_every_layout_as_people_save_it(read, form, saved):
    layout, rows_of = LAYOUTS[form]
    baskets = read(SAVED[saved](rows_of(shop(NAMES), NAMES)))
    assert same(baskets, shop(NAMES))
    assert baskets.layout == layout
    assert baskets.findings[0].message.startswith(f"Layout {layout!r}")


@pytest.mark.parametrize("form", LAYOUTS)
def test_every_layout_in_a_workbook(tmp_path, form):
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        sheet = book.add_worksheet()
        for position, row in enumerate(LAYOUTS[form][1](shop(NAMES), NAMES)):
            sheet.write_row(position, 0, row)
    assert same(prudent.read_baskets(tmp_path / "shop.xlsx"), shop(NAMES))


@pytest.mark.parametrize("form", ["lines", "labelled lines", "long", "long, no header", "one-hot"])
def test_spaces_as_separators(read, form):
    assert same(read(as_text(LAYOUTS[form][1](shop(WORDS), WORDS), " ").replace("\n", " \n")), shop(WORDS))


@pytest.mark.parametrize(
    "write",
    [
        lambda baskets: [[",".join(basket)] for basket in baskets],
        lambda baskets: [["TID", "Items"], *([n, " ".join(basket)] for n, basket in enumerate(baskets))],
        lambda baskets: [["Products"], *([",".join(basket)] for basket in baskets)],
        lambda baskets: [["order", "items"], *([n, ", ".join(basket)] for n, basket in enumerate(baskets))],
        lambda baskets: [
            ["id", "city", "Product"],
            *([n, "Rome", str(basket)] for n, basket in enumerate(baskets)),
        ],
    ],
)
def test_a_whole_basket_in_one_cell(read, write):
    assert same(read(as_text(write(shop(WORDS)))), shop(WORDS))


def test_lines_as_python_prints_them(read):
    assert same(read("\n".join(map(str, shop(NAMES)))), shop(NAMES))


@pytest.mark.parametrize("saved", ["clean", "Windows", "gzip", "title", "UTF-16"])
@pytest.mark.parametrize("form", ["lines", "long, no header", "till", "one-hot"])
def test_a_large_file_is_read_in_pieces(read, monkeypatch, form, saved):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 4000)
    monkeypatch.setattr(pieces, "_TOP_CHARACTERS", 1000)
    baskets = shop(NAMES, 400)
    assert same(read(SAVED[saved](LAYOUTS[form][1](baskets, NAMES))), baskets)


@pytest.mark.parametrize(("form", "fault"), [("lines", 'tea,"jam\ntea,jam\n'), ("long", "1,tea,jam\n")])
def test_a_fault_in_a_later_piece_is_found_by_its_line(read, monkeypatch, form, fault):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    monkeypatch.setattr(pieces, "_TOP_CHARACTERS", 500)
    rows = LAYOUTS[form][1](shop(WORDS, 400), WORDS)
    with pytest.raises(prudent.InputError, match=f"(line|row) {len(rows) + 1} "):
        read(as_text(rows) + fault)


def test_records_and_dictionaries_of_columns():
    records = [{"order": order, "item": item} for order, item in long_rows(shop(NAMES))]
    assert same(prudent.read_baskets(records), shop(NAMES))
    assert same(prudent.read_baskets(pl.DataFrame(records).to_dict(as_series=False)), shop(NAMES))


def test_totals_and_comments_around_lines(read):
    baskets = read("# made by the till\n" + as_text(shop(WORDS)) + "Total,80\n")
    assert same(baskets, shop(WORDS))
    assert [finding.kind for finding in baskets.findings] == ["layout", "title", "totals"]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\na,c\n",
        "milk,bread\n",
        "901,17,350\n42,77,508\n613,88,29\n",
        "milk\nbread\nmilk\n",
        "1,2,3\n1,2\n2,3\n1\n",
        "caviar,truffle\nmilk,bread,tea\nmilk\nbread,tea,jam,milk\n",
        "02139,9007199254740993\n2139,9007199254740992,02139\n",
        "beer,chips,salsa\nbeer,chips,nuts\nmilk,chips,nuts\n",
    ],
)
def test_a_few_lines_are_kept_whole(read, text):
    assert list(read(text)) == [line.split(",") for line in text.split()]


def test_spellings_are_merged_in_files_but_not_in_lists(read):
    baskets = read("Tea,milk\ntea ,Tea,jam\nTea\n")
    assert list(baskets) == [["Tea", "milk"], ["Tea", "jam"], ["Tea"]]
    assert "merged_spellings" in [finding.kind for finding in baskets.findings]
    assert prudent.read_baskets([["Tea", "tea "]]).items == ("Tea", "tea ")


def test_voids_returns_and_totals_in_a_tills_export(read):
    extra = [
        ["01/04/2024", 2000, "tea", 1, "$2"],
        ["01/04/2024", 2000, "jam", 1, "$2"],
        ["01/04/2024", 2000, "tea", "(1)", "$2"],
    ]
    extra += [["01/04/2024", 2001, "tea", -1, "$2"], ["01/04/2024", 2002, "", 1, "$2"]]
    baskets = read(as_text(till(shop(NAMES)) + extra + [["Total", "", "", "", ""]]))
    assert same(baskets, [*shop(NAMES), ["jam"]])
    assert "Left out 3 rows where the quantity" in repr(baskets)


def test_receipt_numbers_that_start_again_each_day(read):
    rows = [
        [f"2024-03-{1 + number // 10 % 28:02}", number % 10, item] for number, item in long_rows(shop(WORDS))
    ]
    text = as_text([["day", "receipt", "item"], *rows])
    with pytest.raises(prudent.InputError, match="--basket 'day' --basket 'receipt'"):
        read(text)
    assert same(read(text, basket=["Day", "receipt"]), shop(WORDS))
    assert len(read(text, basket="receipt")) == 10


@pytest.mark.parametrize(
    ("name", "sold", "returned"),
    [
        ("Qty (pcs)", 1, -1),
        ("Count", 2, -2),
        ("Qty", "2 pcs", "-2 pcs"),
        ("Price", "$3", "-$3"),
        ("Amount", -3, 3),
    ],
)
def test_returns_however_they_are_written(read, name, sold, returned):
    rows = [[*row, sold] for row in long_rows(shop(WORDS))]
    rows += [[7, "tea", sold], [7, "jam", sold], [7, "tea", returned], [8, "oats", returned]]
    assert same(read(as_text([["order", "item", name], *rows])), [*shop(WORDS), ["jam"]])


def test_a_quantity_in_words_hides_no_return(read):
    rows = [[*row, 1] for row in long_rows(shop(WORDS))] + [
        [7, "jam", "two"],
        [7, "oats", "2-pack"],
        [8, "tea", -1],
    ]
    assert same(read(as_text([["order", "item", "qty"], *rows])), [*shop(WORDS), ["jam", "oats"]])


def test_a_return_and_a_total_in_a_one_hot_table(read):
    names, *rows = one_hot(shop(WORDS), WORDS)
    rows[0][rows[0].index(0)] = -1
    assert same(read(as_text([[*names, "Total"], *([*row, 9 + sum(row)] for row in rows)])), shop(WORDS))


@pytest.mark.parametrize("unit", ["pcs", "-"])
@pytest.mark.parametrize("form", ["quantities", "one-hot"])
def test_a_row_of_units_is_no_basket(read, form, unit):
    names, *rows = LAYOUTS[form][1](shop(WORDS), WORDS)
    assert same(read(as_text([names, [unit] * len(names), *rows])), shop(WORDS))


@pytest.mark.parametrize("form", LAYOUTS)
def test_a_title_with_no_gap_below_it(read, form):
    text = as_text([["Corner Shop in March"], *LAYOUTS[form][1](shop(NAMES), NAMES)])
    if form == "long, no header":  # To a table's reader, the title is a header that is one name short.
        with pytest.raises(prudent.InputError, match="row 2 of the file has 2 cells"):
            read(text)
    else:
        assert same(read(text), shop(NAMES))


def test_a_first_basket_of_rare_things_is_no_title(read):
    baskets = [["Beluga caviar", "Truffle"], *([item.title() for item in one] for one in shop(WORDS))]
    assert same(read(as_text(baskets)), baskets)


def test_receipt_numbers_that_start_again_are_never_joined_unasked(read):
    rows = [[number // 10 % 28 + 1, number % 10, item] for number, item in long_rows(shop(WORDS))]
    with pytest.raises(prudent.InputError, match="'receipt' comes back in separate runs"):
        read(as_text([["day", "receipt", "item"], *rows]))
    by_number = sorted(([f"2024-03-{day:02}", *rest] for day, *rest in rows), key=lambda row: row[1])
    with pytest.raises(prudent.InputError, match="--basket 'day' --basket 'receipt'"):
        read(as_text([["day", "receipt", "item"], *by_number]))


def test_several_rows_to_a_basket_and_several_items_to_a_row(read):
    rows = [[n, ", ".join(part)] for n, one in enumerate(shop(WORDS)) for part in (one[:3], one[3:]) if part]
    text = as_text([["order", "items"], *rows])
    with pytest.raises(prudent.InputError, match=r"may be one item or a list.*--separator"):
        read(text)
    assert same(read(text, item="items", separator=","), shop(WORDS))


def test_rows_from_a_database_are_not_baskets_of_two():
    rows = list(map(tuple, long_rows(shop(WORDS))))
    assert prudent.frequent_itemsets(rows).equals(prudent.frequent_itemsets(shop(WORDS)))
    numbers = np.array(long_rows(shop(range(1, 11))))
    with pytest.raises(prudent.InputError, match="layout is unclear"):
        prudent.frequent_itemsets(numbers)
    assert same(prudent.read_baskets(numbers, "long"), shop(range(1, 11)))
    assert len(prudent.read_baskets([[n, n + 50] for n in range(1, 21) for _ in range(9)])) == 180


def test_only_positive_quantities_in_a_dictionary_are_held():
    assert list(prudent.read_baskets([{"tea": 2, "jam": -1, "oats": float("nan"), "eggs": 0}])) == [["tea"]]


def test_a_number_only_on_each_baskets_first_row(read):
    rows = [
        ["" if place else number, item]
        for number, basket in enumerate(shop(WORDS))
        for place, item in enumerate(basket)
    ]
    assert same(read(as_text([["order", "item"], *rows])), shop(WORDS))


@pytest.mark.parametrize(
    ("rows", "option", "settled"),
    [
        (
            [["member", "date", "item"], *([n, "2024-01-01", item] for n, item in long_rows(shop(WORDS)))],
            "--basket",
            {"basket": "member"},
        ),
        (
            [["order", "aisle", "what"], *([n, item[0], item] for n, item in long_rows(shop(WORDS)))],
            "--item",
            {"item": "what"},
        ),
        (
            sorted(long_rows(shop(range(10))), key=lambda row: hash((row[0], row[1]))),
            "--layout long",
            {"layout": "long"},
        ),
    ],
)
def test_an_unclear_layout_names_the_option(read, rows, option, settled):
    with pytest.raises(prudent.InputError, match=f"layout is unclear.*{option}"):
        read(as_text(rows))
    assert len(read(as_text(rows), **settled)) == 80


def test_categories(read):
    rows = [
        [f"c{n}", ["red", "Red ", "blue", ""][n % 4], ["yes", "no"][n % 2], f"{n * 1.5}", "2024-01-02"]
        for n in range(40)
    ]
    baskets = read(as_text([["name", "colour", "member", "spend", "since"], *rows]))
    assert baskets.layout == "categories"
    assert baskets[2:4] == [["colour=blue", "member=yes", "spend=0..13.5"], ["member=no", "spend=0..13.5"]]
    assert sorted(baskets.counts) == [10] * 5 + [20] * 3
    assert "Left out as dates, labels or totals: 'name', 'since'" in repr(baskets)


def test_sparse_arff_omits_the_first_declared_value(read):
    header = (
        "@relation shop\n@attribute tea {0,1}\n@attribute jam {0,1}\n@attribute size {small,big}\n@data\n"
    )
    assert list(read(header + "{0 1}\n{1 1,2 big}\n{0 1,1 1}\n")) == [
        ["tea", "size=small"],
        ["jam", "size=big"],
        ["tea", "jam", "size=small"],
    ]


@pytest.mark.parametrize(
    ("name", "layout", "n_baskets", "item"),
    [
        ("baskets/groceries.csv", "lines", 9835, "cream cheese"),
        ("baskets/bakery_long.csv", "long", 9531, "Coffee"),
        ("arff/supermarket.arff", "one-hot", 4627, "bread and cake"),
        ("arff/weather.nominal.arff", "categories", 14, "windy=FALSE"),
    ],
)
def test_real_files(reference_data, name, layout, n_baskets, item):
    baskets = prudent.read_baskets(reference_data / name)
    assert (baskets.layout, len(baskets), item in baskets.items) == (layout, n_baskets, True)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
@pytest.mark.parametrize("form", ["long", "till", "one-hot", "quantities"])
def test_frames(library, form):
    names, *rows = LAYOUTS[form][1](shop(NAMES), NAMES)
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    assert same(prudent.read_baskets(library(columns)), shop(NAMES))


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        pd.Series,
        pl.Series,
        pa.array,
        lambda baskets: [set(basket) for basket in baskets],
        lambda baskets: [np.array(basket) for basket in baskets],
        lambda baskets: [Counter(basket) for basket in baskets],
        lambda baskets: [[*basket, None, float("nan"), ""] for basket in baskets],
        lambda baskets: dict(enumerate(baskets)),
        lambda baskets: np.array(padded(baskets)),
        lambda baskets: pd.DataFrame(padded(baskets)).replace("", None),
        lambda baskets: pd.DataFrame({"order": range(80), "bought": baskets}),
        lambda baskets: pl.DataFrame({"order": range(80), "bought": baskets}),
        lambda baskets: pd.DataFrame(one_hot(baskets, NAMES)[1:], columns=NAMES).astype(
            pd.SparseDtype(bool, False)
        ),
    ],
)
def test_collections(convert):
    assert same(prudent.read_baskets(convert(shop(NAMES))), shop(NAMES))


@pytest.mark.parametrize(
    "convert", [list, np.array, sparse.csr_array, sparse.coo_matrix, lambda rows: np.array(rows) > 0]
)
def test_matrices(convert):
    assert same(prudent.read_baskets(convert(one_hot(shop(range(10)), range(10))[1:])), shop(range(10)))


def test_any_name_survives():
    rng = np.random.default_rng(0)
    names = [
        "".join("ab é🙂\n,\0"[code] for code in rng.integers(0, 8, rng.integers(1, 30))) for _ in range(3000)
    ]
    baskets = [[names[code] for code in rng.integers(0, 3000, rng.integers(0, 9))] for _ in range(2000)]
    for more in [], [["ab", "\u6261"]], [["a", np.str_("b")]]:
        assert list(prudent.read_baskets(baskets + more)) == [
            list(dict.fromkeys(one)) for one in baskets + more
        ]


def test_any_name_survives_a_file(read):
    rng = np.random.default_rng(0)
    names = [f"{'é' * (number % 19)}{number}" for number in range(3000)]
    baskets = [[names[code] for code in rng.permutation(3000)[: rng.integers(1, 30)]] for _ in range(1000)]
    assert list(read(as_text(baskets))) == baskets


def test_numbers_stay_numbers():
    assert list(prudent.read_baskets([[2**60 + 1, -5], [2**60]])) == [[2**60 + 1, -5], [2**60]]
    assert list(prudent.read_baskets([(-1, -2), (2**63,)])) == [["-1", "-2"], [str(2**63)]]
    assert list(prudent.read_baskets([[1.0, float("nan")], [2, None]])) == [[1], [2]]
    assert list(prudent.read_baskets([[1, "1", "a"], [2**70]])) == [["1", "a"], [str(2**70)]]


def test_ignoring_items_and_columns(read):
    text = "colour,size,shape\n" + "red,big,round\nblue,small,round\nred,small,flat\n" * 3
    assert read(text, ignore=["Shape", "size=big"])[:2] == [["colour=red"], ["colour=blue", "size=small"]]
    with pytest.raises(prudent.InputError, match=r"no column or item 'sise=big'.*'size=big'"):
        read(text, ignore="sise=big")


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (b"", {}, "empty"),
        ("\n \n", {}, "no baskets"),
        (bytes(range(256)), {}, "Can't read"),
        ('[{"a": 1}]', {}, "JSON"),
        ('[["a", "b"], ["a"]]', {}, "JSON"),
        ('tea,"milk\ntea,jam\njam\nmilk,tea\n', {}, "line 1 opens a quote"),
        ("order,item\n1,tea\n", {"item": "itme"}, "Did you mean 'item'"),
        ("order,item\n1,tea\n", {"item": "order", "basket": "order"}, "can't be both"),
        ("date,order,item\n", {}, "no baskets"),
        ("a,b\n", {"layout": "wide"}, "must be one of"),
        ("a,b\n", {"separator": "::"}, "one character"),
    ],
)
def test_bad_files(read, contents, options, message):
    with pytest.raises(prudent.InputError, match=message):
        read(contents, **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no baskets"),
        (["tea", "milk"], "not a list of items"),
        ([1, 2], "not a list of items"),
        ([("first", ["tea", "jam"])], "holds a list"),
        ([["\ud800"]], "not valid text"),
        (None, "must be a path"),
        (pl.DataFrame(), "no baskets"),
        (sparse.csr_array([[1, -1]]), "negative"),
    ],
)
def test_bad_objects(source, message):
    with pytest.raises(prudent.InputError, match=message):
        prudent.frequent_itemsets(source)
