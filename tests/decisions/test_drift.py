import numpy as np
import polars as pl
import pytest

import prudent
from prudent.tables.histograms import BLANK_BIN, bin_cells, edges_for


def people(n_rows, seed):
    rng = np.random.default_rng(seed)
    height = rng.normal(170, 9, n_rows)
    return pl.DataFrame(
        {
            "height": height,
            "weight": height - 100 + rng.normal(0, 3, n_rows),
            "gain": np.where(rng.random(n_rows) < 0.08, rng.lognormal(7, 1, n_rows), 0),
            "town": rng.choice(["Leeds", "York", "Hull"], n_rows, p=[0.6, 0.3, 0.1]),
        }
    )


@pytest.fixture(scope="module", params=["NaiveBayesClassifier", "MinRiskClassifier"])
def model(request):
    table = people(2000, 0)
    return getattr(prudent, request.param)().fit(table, table["height"] > 170)


def test_ordinary_rows_have_not_drifted(model):
    sizes = [1, 3, 20, 300, 5000] * 10
    assert sum(bool(prudent.drift(model, people(size, 1 + seed))) for seed, size in enumerate(sizes)) <= 1


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("height", pl.col("height") * 1000, "100% of its values are outside"),
        ("gain", pl.col("gain") * 1000, "units"),
        ("weight", pl.col("weight") + 7, "above"),
        ("town", pl.col("town").replace("Leeds", "York"), "against"),
        ("town", pl.col("town").replace("Leeds", None), "'Leeds'"),
        ("height", pl.when(pl.int_range(pl.len()) % 2 == 0).then("height"), "50% of its values are blank"),
    ],
)
def test_the_column_is_named_once(model, column, change, words):
    [finding] = prudent.drift(model, people(1000, 1).with_columns(change))
    assert (finding.kind, finding.column) == ("drift", column)
    assert words in finding.message


@pytest.mark.parametrize("order", "CF")
def test_bins_match_numpy(order):
    rng = np.random.default_rng(0)
    values = np.array(np.where(rng.random((700, 3)) < 0.1, np.nan, rng.normal(size=(700, 3))), order=order)
    values[:, 2] = values[:, 2].round()
    features = np.array([2, 0])
    edges = np.array([edges_for(values[:, at], 0) for at in features])
    bins, counts, outside = bin_cells(values, features, edges, -np.ones(2), np.ones(2))
    for at, cells in enumerate(values.T[features]):
        expected = np.where(np.isnan(cells), BLANK_BIN, edges[at].searchsorted(cells))
        assert bins[at].tolist() == expected.tolist()
        assert counts[at].tolist() == np.bincount(expected).tolist()
        assert outside[at] == (np.abs(cells) > 1).sum()
