import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import prudent
from prudent import plot
from tests.plot.looking import AWKWARD, LONG, assert_legible, legend

RNG = np.random.default_rng(0)
Y = np.arange(45) % 3
X = np.array([[0, 0], [5, 1], [1, 5]])[Y] + RNG.normal(size=(45, 2))


def pixels(ax, n=3_000):
    """Where some pixels are, and their colours."""
    [image] = ax.images
    colors, (left, right, bottom, top) = np.asarray(image.get_array()), image.get_extent()
    places = np.random.default_rng(1).integers(len(colors), size=(n, 2))
    points = (left, bottom) + (places + 0.5) / len(colors) * (right - left, top - bottom)
    return points, [tuple(colors[down, across]) for across, down in places]


def assert_same_parts(colors, labels):
    labels = list(labels)
    assert len(set(zip(colors, labels, strict=True))) == len(set(colors)) == len(set(labels)) > 1


@pytest.mark.parametrize(
    "model", [prudent.TreeClassifier(), prudent.SVMClassifier(), RFE(LogisticRegression())]
)
def test_each_pixel_is_what_the_model_predicts(model):
    points, colors = pixels(plot.regions(model.fit(X, Y), X, Y))
    assert_same_parts(colors, model.predict(points))


def test_regions_follow_the_models_own_costs():
    costs = {"go": {0: 0, 1: 3, 2: 3}, "stop": {0: 1, 1: 0, 2: 0}}
    model = prudent.MinRiskClassifier(costs=costs, reject_cost=0.3).fit(X, Y)
    ax = plot.regions(model, X, Y)
    points, colors = pixels(ax, 90)
    assert_same_parts(colors, model.decide(points)["action"])
    assert legend(ax) == ["0", "1", "2", "go", "stop", "refer"]


def test_rectangles_reject_what_is_in_none():
    model = prudent.RectangleClassifier().fit(X, Y)
    points, colors = pixels(plot.regions(model, X))
    assert_same_parts(colors, model.predict_or_reject(points))


def test_other_columns_are_held_and_a_pipeline_gets_its_kind_of_frame(tmp_path):
    frame = pd.DataFrame({"city": ["Oslo", "Rome", "Rome", "Rome", "Bern"] * 9, "a": X[:, 0], "b": X[:, 1]})
    encoder = make_column_transformer((OneHotEncoder(), ["city"]), remainder="passthrough")
    frame.assign(y=Y).to_csv(path := tmp_path / "rows.csv", index=False)
    for model in (make_pipeline(encoder, LogisticRegression()), prudent.LogisticClassifier()):
        for rows in (frame.assign(y=Y), pl.read_csv(path), path):
            ax = plot.regions(model.fit(frame, Y), rows, "y", columns=["b", "a"])
            points, colors = pixels(ax)
            assert_same_parts(
                colors, model.predict(pd.DataFrame({"city": "Rome", "a": points[:, 1], "b": points[:, 0]}))
            )
            assert ax.get_title("left").strip() == "With city = Rome."


@pytest.mark.parametrize("model", [prudent.SVMClassifier(kernel="linear", scale=False), SVC(kernel="linear")])
def test_gutters_pass_through_the_support_vectors(model):
    rows, labels = [[-2, 0], [2, 0], [-3, 1], [3, -1]], [0, 1, 0, 1]
    *_, first, second, rings, _, _ = plot.regions(
        model.fit(rows, labels), rows[::-1], labels[::-1]
    ).collections
    sides = sorted(float(gutter.get_paths()[0].vertices[:, 0].mean()) for gutter in (first, second))
    assert sides == pytest.approx([-2, 2], abs=0.01)
    assert sorted(rings.get_offsets().tolist()) == rows[:2]


def test_the_gutters_of_three_classes_agree_with_scikit_learn():
    ours, theirs = (
        prudent.SVMClassifier(kernel="linear"),
        make_pipeline(StandardScaler(), SVC(kernel="linear")),
    )
    found = [plot.regions(model.fit(X, Y), X).collections for model in (ours, theirs)]
    middles = [
        sorted(gutter.get_paths()[0].vertices.mean(axis=0).tolist() for gutter in own[:3]) for own in found
    ]
    np.testing.assert_allclose(*middles, atol=0.1)
    assert len(found[1][3].get_offsets()) == len(theirs[-1].support_)


@pytest.mark.parametrize("model", [prudent.NeighborsClassifier(1, scale=False), KNeighborsClassifier(1)])
def test_a_cells_border_is_as_near_to_one_row_as_to_another(model):
    border = plot.regions(model.fit(X, Y), X).lines[0].get_xydata()[::3]
    nearest = np.sort(np.linalg.norm(border[:, None] - X, axis=2))
    assert len(border) > 2_000
    assert (nearest[:, 1] - nearest[:, 0]).max() < 0.05


def test_26_classes_and_80_columns_with_awkward_names_are_legible():
    labels = np.array([*AWKWARD[:3], *map(LONG.format, range(23))])[np.arange(520) % 26]
    table = {
        AWKWARD[0]: [AWKWARD[n % 26 % 5] for n in range(520)],
        AWKWARD[3]: np.arange(520) % 26 + RNG.random(520),
    }
    table |= {f"noise {n}": RNG.random(520) for n in range(78)}
    ax = plot.regions(prudent.TreeClassifier().fit(table, labels), table, labels)
    assert len(set(legend(ax))) == 26
    assert any("_hidden" in name for name in legend(ax))
    assert_legible(ax)


def test_curves_are_the_predictions_and_a_wild_one_does_not_hide_the_rows():
    x = X[:14, 0]
    line, wild = (prudent.LinearRegressor(degree=degree).fit(x[:, None], X[:14, 1]) for degree in (1, 13))
    ax = plot.fitted_curves({"_line": line, "wild": wild, "$sin$": np.sin}, x, X[:14, 1])
    places, heights = ax.lines[0].get_data()
    np.testing.assert_allclose(heights, line.predict(places[:, None]))
    np.testing.assert_allclose(ax.lines[2].get_ydata(), np.sin(places))
    assert legend(ax) == ["_line", "wild", "$sin$"]
    assert np.ptp(ax.get_ylim()) <= 2.001 * np.ptp(X[:14, 1])


def test_a_curve_along_dates_is_marked_with_dates():
    table = {"day": np.datetime64("2020-01-01") + np.arange(0, 1_200, 12)}
    ax = plot.fitted_curves(
        prudent.TreeClassifier().fit(table, np.arange(100) > 40), table, np.arange(100) > 40
    )
    assert "2021-01-01" in [label.get_text() for label in ax.get_xticklabels()]
    assert ax.lines[0].get_ydata()[[0, -1]].tolist() == [0, 1]
    assert_legible(ax)
