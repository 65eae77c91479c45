import copy
import dataclasses
import datetime as dt
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from prudent import InputError
from prudent.tables.columns import CategoryColumn
from prudent.tables.schema import Schema

nan = np.nan
LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on Arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "Arrow": pa.table,
    "dictionary": dict,
    "records": lambda columns: pl.DataFrame(columns).to_dicts(),
}
MIXED = {
    "size": [1.5, None, 3.0, 4.0],
    "count": [1, 2, None, 4],
    "colour": ["red", "blue", "blue", None],
    "paid": [True, None, False, True],
    "price": [Decimal("1.25"), Decimal("2.50"), None, Decimal("3.00")],
    "day": [dt.date(2024, 1, 1), dt.date(2025, 2, 1), None, dt.date(2024, 1, 1)],
    "opens": [dt.time(9), None, dt.time(10, 30), dt.time(9)],
    "wait": [dt.timedelta(days=2), dt.timedelta(seconds=5), None, dt.timedelta(0)],
    "nothing": [None] * 4,
}
ENCODED = [
    [1.5, 1, 1, 0, 1.25, 1704067200, 1, 1, 32400, 172800, nan],
    [nan, 2, 0, nan, 2.5, 1738368000, 2, 6, nan, 5, nan],
    [3, nan, 0, 1, nan, nan, nan, nan, 37800, nan, nan],
    [4, 4, nan, 0, 3, 1704067200, 1, 1, 32400, 0, nan],
]


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return LIBRARIES[request.param]


@pytest.fixture(params=[1, 100], ids=["short", "long"])
def copies(request):
    """Short tables are read cell by cell, and long ones column by column."""
    return request.param


def repeated(columns, copies):
    return {name: cells * copies for name, cells in columns.items()}


def kinds_of_findings(schema):
    return [(finding.kind, finding.column) for finding in schema.findings]


def test_every_library_gives_the_same_matrix(frame, copies):
    schema, values = Schema.learn(frame(repeated(MIXED, copies)))
    assert_array_equal(values, np.tile(ENCODED, (copies, 1)))
    assert schema.n_levels.tolist() == [0, 0, 2, 2] + [0] * 7
    assert [feature.levels for feature in schema.features[2:4]] == [("blue", "red"), ("true", "false")]
    assert kinds_of_findings(schema) == [("empty_column", "nothing")]


def test_a_schema_reads_every_library(frame, copies):
    schema, values = Schema.learn(pl.DataFrame(MIXED))
    assert_array_equal(schema.encode(frame(repeated(MIXED, copies))), np.tile(values, (copies, 1)))
    for row in range(4):
        one_row = {name: cells[row : row + 1] for name, cells in MIXED.items()}
        assert_array_equal(schema.encode(frame(one_row)), values[row : row + 1])


def test_a_file_is_the_same_as_its_frame(tmp_path):
    columns = {name: cells for name, cells in MIXED.items() if name != "nothing"}
    pd.DataFrame(columns).to_csv(tmp_path / "mixed.csv", index=False)
    schema, values = Schema.learn(columns)
    assert_array_equal(Schema.learn(tmp_path / "mixed.csv")[1], values)
    assert_array_equal(schema.encode(str(tmp_path / "mixed.csv")), values)


def test_text_is_read_by_the_stored_format(frame):
    schema, _ = Schema.learn(frame({"day": ["31/01/2024", "01/03/2024"], "sum": ["1.234,5", "2,5"]}))
    values = schema.encode(frame({"day": ["01/02/2024"], "sum": ["1.200"]}))
    assert schema.features[0].show(values[0, 0]) == "2024-02-01"
    assert values[0, -1] == 1200
    assert kinds_of_findings(schema) == [("format", "day"), ("format", "sum")]


def test_a_number_among_text_is_not_read_as_text():
    schema, values = Schema.learn(np.array([["2,5"], [1.234], ["?"]], dtype=object))
    assert_array_equal(values[:, 0], [2.5, 1.234, nan])
    assert schema.encode([[1.234], ["1,5"]]).tolist() == [[1.234], [1.5]]


@pytest.mark.parametrize("order", "CF")
def test_a_float_array_is_neither_copied_nor_written(order):
    X = np.array([[1.0, nan, nan], [1e300, 4, nan]], order=order)
    X.setflags(write=False)
    schema, values = Schema.learn(X)
    assert values is X
    assert schema.encode(X) is X
    assert schema.columns == ("x0", "x1", "x2")


@pytest.mark.parametrize(
    "X",
    [
        [[1, 2.0], [3, None]],
        (("1", "2"), ("3", "NA")),
        np.array([["1", "2"], ["3", ""]]),
        np.array([[1, 2], [3, pd.NA]], dtype=object),
        np.array([[1, 0, 2], [3, 0, nan]], dtype=">f4")[:, ::2],
        np.ma.masked_equal([[1, 2], [3, 9]], 9),
        np.ma.masked_equal([["1", "2"], ["3", "x"]], "x"),
        np.array([(1, 2.0), (3, nan)], dtype=[("a", int), ("b", float)]),
        sparse.dok_array(np.array([[1, 2], [3, nan]])),
        pd.DataFrame([[1, 2], [3, nan]]).astype(pd.SparseDtype(float)),
    ],
)
def test_arrays_of_every_sort(X):
    schema, values = Schema.learn(X)
    assert_array_equal(values, [[1, 2], [3, nan]])
    assert_array_equal(schema.encode(X), values)
    assert values.dtype == np.float64
    assert values.flags.forc


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros(3), "Reshape your data"),
        (np.zeros((0, 3)), "no rows"),
        (np.zeros((3, 0)), "no columns"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": 1}, "one length"),
        (np.array([[1j]]), "Complex"),
        (sparse.csr_array((10**5, 10**4)), "250,000,000"),
    ],
)
def test_what_is_not_a_table(X, message):
    with pytest.raises(InputError, match=message):
        Schema.learn(X)


def test_infinity_is_named_by_column_and_row(frame):
    bad = frame({"a": [1.5, 2.5, 3.5], "b": [1.5, 2.5, -np.inf]})
    with pytest.raises(InputError, match="'b', row 3: infinity"):
        Schema.learn(bad)
    with pytest.raises(InputError, match="'b', row 3: infinity"):
        Schema.learn({"a": [1], "b": [2]})[0].encode(bad)


def test_columns_are_matched_by_name(frame, copies):
    schema, values = Schema.learn({"age": [1.5, 2.5], "<b>\N{DOG} $x$": ["a", "b"]})
    shuffled = {"<B>\N{DOG} $x$": ["a", "b"], "extra": [7, 8], " AGE": [1.5, 2.5]}
    assert_array_equal(schema.encode(frame(repeated(shuffled, copies)))[:2], values)
    with pytest.raises(InputError, match=r"'age' is missing.*'ages'"):
        schema.encode(frame({"ages": [1], "<b>\N{DOG} $x$": ["a"]}))


def test_reordered_numbers_are_matched_by_name(frame, copies):
    schema, _ = Schema.learn({"a": [1.5], "A": [2.5]})
    assert schema.encode(frame(repeated({"A": [2.5], "a": [1.5]}, copies)))[0].tolist() == [1.5, 2.5]
    with pytest.raises(InputError, match="'a' is missing"):
        schema.encode(frame({"A": [2.5]}))


def test_odd_and_repeated_names():
    X = pd.DataFrame([[1, "u", 3, 4, 5]], columns=["a", "a", "a_2", 7, ("b", 1)])
    schema, values = Schema.learn(X)
    assert schema.columns == ("a", "a_3", "a_2", "7", "('b', 1)")
    assert_array_equal(schema.encode(X.iloc[:, [4, 3, 2, 0, 1]]), values)


@pytest.mark.parametrize(
    "cells", [[1, 0], [1.0, 0.0], ["1", "0"], ["1.0", " 0.0"], [True, False], ["TRUE", "false"]]
)
@pytest.mark.parametrize(
    "trained", [[1, 0], ["1", "0"], [True, False], ["true", "false"], ["yes", "no"], pd.Categorical([1, 0])]
)
def test_a_column_may_arrive_in_another_type(trained, cells, copies):
    schema, values = Schema.learn({"a": trained})
    for library in (pd.DataFrame, pl.DataFrame):
        assert_array_equal(schema.encode(library({"a": cells * copies}))[:2], values)


@pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Float64, pl.Int64, pl.Boolean, pl.Date])
def test_any_column_may_arrive_all_blank(dtype, copies):
    schema, _ = Schema.learn(MIXED)
    blank = pl.DataFrame({name: pl.Series([None] * copies, dtype=dtype) for name in MIXED})
    assert np.isnan(schema.encode(blank)).all()
    assert schema.encode(blank.clear()).shape == (0, len(schema.features))


@pytest.mark.parametrize(
    ("trained", "cell"), [(1.5, "tall"), (1.5, dt.date.min), (MIXED["day"][0], 5), (dt.time(9), "noon")]
)
def test_a_cell_of_the_wrong_kind_is_an_error(trained, cell):
    schema, _ = Schema.learn({"a": [trained, None]})
    with pytest.raises(InputError, match="Column 'a'"):
        schema.encode({"a": [cell]})


def test_levels_do_not_depend_on_the_order_of_rows(frame):
    cells = [f"shop {number % 3000}" for number in range(7000)]
    schema, values = Schema.learn(frame({"shop": cells}))
    levels = schema.features[0].levels
    assert levels == Schema.learn({"shop": cells[::-1]})[0].features[0].levels
    assert [levels[int(value)] for value in values[:, 0]] == cells
    assert (np.diff(np.bincount(values[:, 0].astype(int))) <= 0).all()


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.Categorical([10, 2, 2, None], categories=[99, 10, 2])}),
        pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(pa.array([10, 2, 2, None]).dictionary_encode())}),
        pl.DataFrame({"a": ["10", "2", "2", None]}, {"a": pl.Categorical}),
        pl.DataFrame({"a": ["10", "2", "2", None]}, {"a": pl.Enum(["99", "10", "2"])}),
        pa.table({"a": pa.array([10, 2, 2, None]).dictionary_encode()}),
    ],
)
def test_declared_categories_stay_categories(X):
    schema, values = Schema.learn(X)
    assert schema.features[0].levels == ("2", "10")
    assert_array_equal(values[:, 0], [1, 0, 0, nan])
    assert_array_equal(schema.encode({"a": [10.0, 99.0]})[:, 0], [1, nan])


def test_words_for_missing_are_categories_among_words(frame):
    columns = {
        "country": ["NA", "DE", "None"],
        "number": ["NA", "1", "?"],
        "zip": ["02139", "10001", "10001"],
    }
    schema, values = Schema.learn(frame(columns))
    assert [feature.levels for feature in schema.features] == [("DE", "NA", "None"), None, ("10001", "02139")]
    assert_array_equal(values[:, 1], [nan, 1, nan])


def test_text_that_never_repeats_gives_no_feature(frame):
    ids = [f"id{number}" for number in range(60)]
    schema, values = Schema.learn(frame({"id": ids, "x": [1.5] * 60}))
    assert (values.shape, kinds_of_findings(schema)) == ((60, 1), [("all_different", "id")])
    assert schema.encode({"x": [2]}).tolist() == schema.encode([["new", 2]]).tolist() == [[2]]
    assert b"id17" not in pickle.dumps(schema)
    assert Schema.learn(frame({"id": ids}))[1].shape == (60, 0)
    assert Schema.learn(frame({"id": ids[:10]}))[1].shape == (10, 1)


def test_large_integers_stay_apart(frame):
    columns = {"a": [2**62 + 1, 2**62 + 2, 2**62 + 4]}
    schema, values = Schema.learn(frame(columns))
    assert values[:, 0].tolist() == schema.encode(frame(columns))[:, 0].tolist() == [0, 1, 3]
    assert schema.encode({"a": [str(2**62 + 2)]}).tolist() == [[1]]
    assert schema.features[0].show(0.5) == f"{2**62 + 1}.5"


@pytest.mark.parametrize(
    "X", [np.array([[0], [2**63 + 1], [2**63 + 2]], np.uint64), [[0], [10**30], [10**30 + 1]]]
)
def test_large_integers_far_apart_become_codes(X):
    schema, values = Schema.learn(X)
    assert len(np.unique(values)) == 3
    assert_array_equal(schema.encode(X), values)
    assert kinds_of_findings(schema) == [("large_integers", "x0")]


def test_warnings(frame):
    schema, _ = Schema.learn({"colour": ["red", "blue"], "income": [20_000, 900_000]})
    new = frame({"colour": ["RED ", "green", None, "red", "red"], "income": [9.1e5, 1e5, None, 5e7, 50]})
    assert np.isnan(schema.encode(new)[:, 0]).tolist() == [False, True, True, False, False]
    assert schema.warnings(new) == [
        None,
        "colour: 'green' was not seen in training, and is taken as blank",
        None,
        "income: 50000000 is far outside the training range, 20000 to 900000",
        "income: 50 is far outside the training range, 20000 to 900000",
    ]


def test_copies_and_threads_agree():
    X = pd.DataFrame(repeated(MIXED, 100))
    schema, values = Schema.learn(X)
    for twin in (schema, copy.deepcopy(schema), pickle.loads(pickle.dumps(schema))):
        twin.validate()
        with ThreadPoolExecutor(8) as pool:
            assert_array_equal(list(pool.map(twin.encode, [X] * 8)), [values] * 8)


@pytest.mark.parametrize(
    "damage",
    [
        {"names": ("a", "b")},
        {"low": np.zeros(2)},
        {"has_blanks": np.zeros(1)},
        {"kinds": ("number",)},
        {"kinds": (CategoryColumn(("u", "u")),)},
    ],
)
def test_damage_is_found(damage):
    with pytest.raises(InputError):
        dataclasses.replace(Schema.learn({"a": [1.5]})[0], **damage).validate()


def run(program):
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_arrays_need_neither_pandas_nor_pyarrow():
    run("""
import sys
sys.modules["pandas"] = sys.modules["pyarrow"] = None
from prudent.tables.schema import Schema
assert Schema.learn([[1, "a"], [2, "b"]])[1].tolist() == [[1, 0], [2, 1]]
""")


def test_pandas_needs_neither_pyarrow_nor_polars():
    run("""
import sys
sys.modules["pyarrow"] = None
import pandas as pd, polars as pl
from prudent.tables.schema import Schema
pl.Series.__init__ = None
X = pd.DataFrame({"a": ["A11", None], "b": ["18-24", "<18"], "c": [True, False], "d": pd.array([1, None]),
                  "e": pd.date_range("2024", periods=2, tz="Europe/Paris")})
X = pd.concat([X] * 200)
schema, values = Schema.learn(X)
assert schema.encode(X).tobytes() == values.tobytes()
""")


def test_only_columns_that_use_a_decimal_comma_report_it(tmp_path):
    (path := tmp_path / "t.csv").write_text("price;count\n1,5;3\n2,25;4\n")
    assert [finding.column for finding in Schema.learn(path)[0].findings if finding.kind == "format"] == [
        "price"
    ]
