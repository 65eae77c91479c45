import os
import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import chebyshev
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale

import prudent
from prudent import InputError, NeighborsClassifier, NeighborsRegressor
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training
from tests.learners.common.roster import loans, numbers, target_for

METRICS = ["euclidean", "manhattan", "gower"]


def fading(distances):
    return np.exp(-distances)


@pytest.mark.parametrize("metric", METRICS)
def test_with_one_neighbour_a_training_row_gets_its_own_label(metric):
    frame, signal = loans()
    labels = target_for(NeighborsClassifier(), signal)
    assert_array_equal(NeighborsClassifier(1, metric=metric).fit(frame, labels).predict(frame), labels)
    assert_array_equal(NeighborsRegressor(1, metric=metric).fit(frame, signal).predict(frame), signal)


@pytest.mark.parametrize("k", [200, 10**6])
def test_with_every_row_the_prediction_is_the_mean(k):
    X, y = numbers(200)
    assert_allclose(NeighborsRegressor(k).fit(X, y).predict(X[:5] + 1), y.mean())


@pytest.mark.parametrize("weights", ["uniform", "distance", fading])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", chebyshev])
def test_agreement_with_scikit_learn(weights, metric):
    (X, y), new = numbers(80), numbers(30, seed=1)[0]
    new[:3] = X[:3]
    settings, labels = {"weights": weights, "metric": metric}, np.digitize(y, [-1, 1])
    expected = KNeighborsRegressor(4, **settings).fit(X, y).predict(new)
    assert_allclose(NeighborsRegressor(4, scale=False, **settings).fit(X, y).predict(new), expected)
    expected = KNeighborsClassifier(4, **settings).fit(X, labels).predict_proba(new)
    found = NeighborsClassifier(4, scale=False, **settings).fit(X, labels).predict_proba(new)
    assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize("metric", ["euclidean", chebyshev])
def test_columns_are_standardised(metric):
    X, y = numbers(50)
    X = X * [1, 1e3, 1e-3, 1] + 7
    expected = NeighborsRegressor(metric=metric, scale=False).fit(scale(X), y).kneighbors()
    assert_allclose(NeighborsRegressor(metric=metric).fit(X, y).kneighbors(), expected)


@pytest.mark.parametrize("labels", ["ab", "ba"])
@pytest.mark.parametrize(("query", "nearer"), [(1.1, 0), (2.9, 1)])
def test_the_nearer_point_wins_a_tied_vote(labels, query, nearer):
    model = NeighborsClassifier(2).fit([[1], [3]], [*labels])
    assert model.predict([[query]]) == [labels[nearer]]
    assert_allclose(model.predict_proba([[query]]), 0.5, atol=2e-12)


def test_a_tied_vote_is_not_settled_by_a_class_outside_it():
    model = NeighborsClassifier(5).fit([[1], [2], [3], [4], [5]], [*"abccb"])
    assert model.predict([[0], [3.4]]).tolist() == ["b", "c"]


@pytest.mark.parametrize("metric", METRICS)
def test_rows_at_one_distance_are_taken_evenly_from_a_sorted_table(metric):
    X, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (250, 1)), ["first"] * 300 + ["then"] * 700
    chances = NeighborsClassifier(20, metric=metric).fit(X, y).predict_proba(X[:4])
    assert_allclose(chances[:, 0], 0.3, atol=0.11)


def test_gower_on_a_worked_example():
    frame = pl.DataFrame({"age": [20, 30, 60, None], "town": ["Oslo", "Rome", "Oslo", "Rome"]})
    model = NeighborsRegressor(4, metric="gower").fit(frame, [1, 2, 3, 4])
    distances, rows = model.kneighbors(pl.DataFrame({"age": [30], "town": ["Oslo"]}))
    assert_allclose(distances, [[0.25 / 2, 0.75 / 2, 1 / 2, 1]])
    assert rows.tolist() == [[0, 2, 1, 3]]


def test_column_weights_stretch_the_columns():
    (X, y), weights = numbers(), [3, 1, 0, 0.5]
    expected = NeighborsRegressor(scale=False).fit(X * weights, y).kneighbors()
    for given in (weights, np.array(weights), {"x0": 3, "x2": 0, "x3": 0.5}):
        assert_allclose(
            NeighborsRegressor(scale=False, column_weights=given).fit(X, y).kneighbors(), expected
        )


@pytest.mark.parametrize("metric", METRICS)
def test_a_column_of_no_weight_might_as_well_be_absent(metric):
    (frame, y), unwanted = loans(), ["opened", "job"]
    model = NeighborsRegressor(metric=metric, column_weights=dict.fromkeys(unwanted, 0)).fit(frame, y)
    without = NeighborsRegressor(metric=metric).fit(frame.drop(unwanted), y)
    assert_allclose(model.predict(frame), without.predict(frame))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2], "each of the 4"),
        ({"age": 1}, "'age', which is not"),
        ({"x1": -1}, "'x1' must be"),
        ([1, 1, np.nan, 1], "'x2' must be"),
        ([0, 0, 0, 0], "no column"),
    ],
)
def test_wrong_column_weights(weights, message):
    with pytest.raises(InputError, match=message):
        NeighborsRegressor(column_weights=weights).fit(*numbers())


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_counts_stand_for_copies(weights):
    (X, y), counts, new = numbers(), 1 + np.arange(200) % 4, numbers(seed=1)[0]
    expected = (
        NeighborsRegressor(weights=weights).fit(X.repeat(counts, axis=0), y.repeat(counts)).predict(new)
    )
    assert_allclose(NeighborsRegressor(weights=weights).fit(X, y, counts).predict(new), expected)


@pytest.mark.parametrize("unit", [1e-40, 0.01, 1000, 1e40])
def test_other_weights_share_out_the_vote_of_k_rows(unit):
    model = NeighborsRegressor(2).fit([[0], [1], [9]], [0, 4, 100], unit * np.array([3, 1, 1]))
    assert_allclose(model.predict([[0]]), 1)


@pytest.mark.parametrize("metric", METRICS)
def test_the_neighbours_shown_add_up_to_the_answer(metric):
    (frame, y), new = loans(), loans(20, seed=1)[0]
    new = new.with_columns(new["income"].scatter([2, 5], None))
    model = NeighborsRegressor(weights="distance", metric=metric).fit(frame, y, np.arange(300) % 3)
    shown = model.neighbors(new)
    assert_allclose(np.bincount(shown["case"], shown["share"] * shown["target"]), model.predict(new))
    assert_array_equal(shown["target"], y[shown["row"]])
    for name in ("income", "debt", "job"):
        assert shown[name].to_list() == frame[name][shown["row"]].to_list()
    assert shown["opened"].to_list() == [str(day) for day in frame["opened"][shown["row"]]]


def test_neighbours_are_shown_with_their_labels_and_every_column():
    frame = pl.DataFrame({"distance": [1.0, 2.0, 9.0]})
    shown = NeighborsClassifier(2, scale=False).fit(frame, ["z", "a", "a"]).neighbors(frame[:1])
    assert shown.columns == ["case", "row", "distance", "share", "target", "its distance"]
    assert shown.rows() == [(0, 0, 0.0, 0.5, "z", 1.0), (0, 1, 1.0, 0.5, "a", 2.0)]


def test_a_function_of_the_user_s_pickles_but_is_not_saved(tmp_path):
    X, y = numbers(30)
    model = NeighborsRegressor(metric=chebyshev).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    with pytest.raises(InputError, match=r"model\.metric"):
        prudent.save(model, tmp_path / "model")


@pytest.mark.parametrize(
    "settings",
    [
        {"metric": lambda a, b: np.nan},
        {"metric": lambda a, b: -1},
        {"weights": np.zeros_like},
        {"weights": lambda distances: distances[0]},
    ],
)
def test_a_function_that_gives_nonsense_is_named(settings):
    X, y = numbers(10)
    with pytest.raises(InputError, match=f"{next(iter(settings))} must give"):
        NeighborsRegressor(**settings).fit(X, y).predict(X)


@pytest.mark.skipif(os.name != "posix", reason="Needs POSIX permissions.")
def test_the_file_is_private(tmp_path):
    prudent.save(NeighborsRegressor().fit(*numbers()), tmp_path / "model")
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o600


def test_the_deadline_is_checked():
    X, y = numbers()
    with pytest.raises(OutOfTime):
        NeighborsRegressor().fit_rows(Training(X, np.zeros(4, np.int64), y, 0), Deadline(0))


def test_wrong_column_weights_come_with_a_hint():
    with pytest.raises(InputError, match=r"not a column.*'income'"):
        NeighborsRegressor(column_weights={"incom": 2}).fit(*loans())
    with pytest.raises(InputError, match="each part of a date"):
        prudent.BaggingRegressor(NeighborsRegressor(column_weights=[1] * 7)).fit(*loans())
