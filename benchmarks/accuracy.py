"""`learn` against the recorded losses of AutoGluon, FLAML and CatBoost, and against its own budget."""

import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

import prudent
from benchmarks import tables
from benchmarks.comparison import Section
from prudent.auto.warm_up import warm_up

PEERS = {"autogluon": "AutoGluon", "flaml": "FLAML", "catboost": "CatBoost"}
_HEADER = ["Table", "Rows", "Loss", *(f"Loss / {peer}'s" for peer in PEERS.values())]
_HEADER += ["Seconds", "Model MB", "One row, ms"]
_SOLVED = 0.01  # Added to each log loss, so that a solved table doesn't decide the score.


def rows(budget: float, options: Namespace) -> Iterator[list[str]]:
    index = pd.read_csv(tables.DATA / "index.csv", index_col="name").sort_values("rows")
    recorded = pd.read_csv(tables.DATA / "peer_scores.csv").pivot(index="name", columns="peer", values="loss")
    ratios: dict[str, list[float]] = {peer: [] for peer in PEERS}
    warm_up()
    for name in options.tables or index.index:
        frame, target, has_classes = tables.read(name)
        train, test = (frame.iloc[part] for part in tables.split_rows(len(frame)))
        task, start = "classification" if has_classes else "regression", time.perf_counter()
        model = prudent.learn(train, target, budget, task=task, n_jobs=options.threads)
        seconds, loss = time.perf_counter() - start, _loss(model, test.drop(columns=target), test[target])
        shown = []
        for peer, found in ratios.items():
            ratio = (loss + _SOLVED * has_classes) / (recorded.loc[name, peer] + _SOLVED * has_classes)
            found += [] if np.isnan(ratio) else [ratio]
            shown.append("" if np.isnan(ratio) else f"{ratio:.3f}")
        sizes = f"{_megabytes(model):.0f}", f"{_one_row_ms(model, test.drop(columns=target)):.1f}"
        yield [name, f"{len(frame):,}", f"{loss:.5g}", *shown, f"{seconds:.1f}", *sizes]
    yield [
        "**Score**",
        "",
        "",
        *(f"**{geometric_mean(found):.3f}**" for found in ratios.values()),
        "",
        "",
        "",
    ]


def _loss(model: prudent.AutoClassifier | prudent.AutoRegressor, X: pd.DataFrame, y: pd.Series) -> float:
    """A class that training never had gets the least probability, as it does for the peers."""
    if not hasattr(model, "classes_"):
        return float(np.sqrt(np.mean((model.predict(X) - y.to_numpy()) ** 2)))
    given = (model.predict_proba(X) * (y.to_numpy()[:, None] == model.classes_)).sum(axis=1)
    return float(-np.log(given.clip(1e-6)).mean())


def _megabytes(model: prudent.AutoClassifier | prudent.AutoRegressor) -> float:
    with tempfile.TemporaryDirectory() as folder:
        prudent.save(model, path := Path(folder) / "model.prudent")
        return path.stat().st_size / 1e6


def _one_row_ms(model: prudent.AutoClassifier | prudent.AutoRegressor, X: pd.DataFrame) -> float:
    times = []
    for row in [X[row : row + 1] for row in range(15)]:
        start = time.perf_counter()
        model.predict(row)
        times.append(time.perf_counter() - start)
    return 1e3 * median(times)


def _job(budget: float):
    title = f"`learn` with a budget of {budget} s"
    return lambda options: [Section(title, _HEADER, rows(budget, options))] if tables.DATA.is_dir() else []


JOBS = {f"learn-{budget}": _job(budget) for budget in (2, 10, 60)}
