import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import prudent
from prudent.tables.schema import Schema


@pytest.mark.parametrize("step", ["97min", "1001h"])
@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
def test_parts_agree_with_pandas(zone, step):
    moments = pd.date_range("1969-10-01", periods=1500, freq=step, tz=zone and ZoneInfo(zone))
    X = pd.DataFrame({"t": moments})
    schema, values = Schema.learn(X)
    clock = 3600 * moments.hour + 60 * moments.minute
    assert_array_equal(values[:, 1:].T, [moments.month, moments.day_of_week + 1, moments.day, clock])
    assert [feature.name for feature in schema.features][:2] == ["t", "t (month)"]
    elsewhere = pd.DataFrame({"t": moments.tz_convert("Asia/Tokyo")}) if zone else X
    for same in (pl.from_pandas(X), pa.table(X), X.astype(object), X.astype(str), elsewhere):
        assert_array_equal(schema.encode(same), values)


def test_constant_parts_are_skipped():
    schema, _ = Schema.learn(
        {"t": [dt.date(2024, 1, 1), dt.date(2024, 2, 5)], "u": [dt.date(2024, 1, 1)] * 2}
    )
    assert [feature.name for feature in schema.features] == ["t", "t (day)"]
    assert [(finding.kind, finding.column) for finding in schema.findings] == [("constant", "u")]


def test_training_within_one_year_still_predicts_the_next():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=500), "when": pd.date_range("2021-01-01", periods=500)})
    y = X["a"] + rng.normal(size=500) / 2
    model = prudent.LinearRegressor().fit(X[:300], y[:300])
    assert model.terms_ == ["a", "when", "when (weekday)", "when (day)"]
    assert model.score(X[365:], y[365:]) > 0.7


def test_a_date_that_is_given_or_blank_keeps_that_difference():
    _, values = Schema.learn({"closed": [dt.date(1970, 1, 2), None]})
    assert_array_equal(values, [[86_400], [np.nan]])


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 2)], "2024-01-01 12:00:00"),
        (np.array(["1500-01-01", "1500-01-03"], "datetime64[D]"), "1500-01-02"),
        (pd.period_range("2024-04", periods=2, freq="M"), "2024-04-16"),
        (["12:30 am", "1:30 PM"], "07:00:00"),
        (["1:00", "49:00"], "1 day, 1:00:00"),
        ([0.1, 0.2], "0.15000000000000002"),
    ],
)
def test_thresholds_are_shown_in_the_users_units(cells, shown):
    schema, values = Schema.learn({"t": cells})
    assert schema.features[0].show(values[:, 0].mean()) == shown
