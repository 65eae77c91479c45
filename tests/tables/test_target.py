import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from prudent import InputError
from prudent.tables.target import guess_task, read_target

COLUMNS = [list, np.array, pd.Series, pd.Categorical, pd.array, pd.DataFrame, pl.Series, pa.array]


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize(
    "pair", [("no", "yes"), ("0", "1"), (False, True), (3, 7), (-1, 2**60 + 1), (1.0, 2.0)]
)
def test_labels_keep_their_type(column, pair):
    low, high = pair
    target = read_target(column([low, high, high]), "classification")
    assert [(type(label), label) for label in target.classes.tolist()] == [
        (type(low), low),
        (type(low), high),
    ]
    assert target.values.tolist() == [1, 0, 0]
    assert target.class_order.tolist() == [1, 0]


def test_classes_are_numbered_by_weight_and_then_by_appearance():
    assert read_target(list("cabb"), "classification").values.tolist() == [1, 2, 0, 0]
    assert read_target(list("cabb"), "classification", [1, 9, 1, 1]).values.tolist() == [2, 0, 1, 1]


def test_spellings_of_a_label_merge():
    target = read_target(["Yes", "yes ", "Yes", " no"], "classification")
    assert target.classes.tolist() == [" no", "Yes"]
    assert [finding.kind for finding in target.findings] == ["merged_spellings"]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["1", "0", "NA"], [0, 1]),
        (["TRUE", "false", None], [False, True]),
        (["yes", "no", "NA"], ["no", "yes"]),
        (["+", "-", "?"], ["+", "-"]),
        (["EU", "NA"], ["EU", "NA"]),
        (["01", "02"], ["01", "02"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["$1", "$2"], ["$1", "$2"]),
    ],
)
def test_labels_from_a_file(cells, classes):
    target = read_target(pl.Series(cells), "classification", from_text=True)
    assert repr(target.classes.tolist()) == repr(classes)
    assert ("NA" in classes) == any(finding.kind == "doubtful_class" for finding in target.findings)


@pytest.mark.parametrize(
    ("y", "task"), [(["a", None, "b", "c"], "classification"), (["$1,200", "?", "35", "9"], "regression")]
)
def test_rows_without_target_or_weight_are_left_out(y, task):
    target = read_target(pd.Series(y, name="goal"), task, [1, 1, 2, 0])
    assert (target.rows.tolist(), target.weights.tolist()) == ([0, 2], [1, 2])
    assert target.values.tolist() == ([1200, 35] if task == "regression" else [1, 0])
    assert target.findings[-1].message == "Left out 1 of 4 rows, which have no target."


@pytest.mark.parametrize(
    ("y", "task", "weights", "message"),
    [
        (["a", "a", None], "classification", None, "only one class, 'a'"),
        ([0, 1], "classification", [1, 0], "only one class"),
        ([None, " "], "classification", None, "is empty"),
        ([], "classification", None, "is empty"),
        (pl.Series([None], dtype=pl.String), "regression", None, "is empty"),
        ([1, 2.5], "classification", None, "row 2: 2.5 is continuous"),
        ([1, np.inf], "regression", None, "row 2: the target can't be infinity"),
        (["low", "high"], "regression", None, "row 1: 'low' is not a number"),
        ([dt.date.min, dt.date.max], "regression", None, "dates"),
        ([[1, 2]], "regression", None, "one column"),
        ([1, 2], "regression", [1, -1], "'sample_weight', row 2"),
        ([1, 2], "regression", pd.Series([np.nan, 1], name="w"), "'w', row 1"),
        ([1, 2], "regression", [1], "1 rows, but y has 2"),
        ([1, 2], "regression", [0, 0], "zero"),
    ],
)
def test_errors(y, task, weights, message):
    with pytest.raises(InputError, match=message):
        read_target(y, task, weights)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["good", "bad"], "classification"),
        (pl.Series(["0", "1", "NA"]), "classification"),
        ([1, 2, 3] * 5, "classification"),
        (pd.Categorical(range(30)), "classification"),
        ([120, 250, 310], "regression"),
        ([0.5, 1.5] * 5, "regression"),
        (list(range(11)) * 5, "regression"),
        (pl.Series(["$1,200", "$3.50", "7"] * 5), "regression"),
    ],
)
def test_guessing_the_task(y, task):
    assert guess_task(y).task == task


def test_a_constant_target_has_no_task():
    with pytest.raises(InputError, match=r"only one value, 5\.5"):
        guess_task([5.5] * 3)


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_targets_and_weights_whose_squares_would_be_lost_are_refused(size):
    with pytest.raises(InputError, match="other units"):
        read_target([size, 2 * size], "regression")
    with pytest.raises(InputError, match="other units"):
        read_target([1, 2], "regression", [size, size])
