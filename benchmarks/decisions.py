"""Deciding: its cost beside tuned thresholds, what it adds to predicting, and how the command scales."""

import gzip
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import prudent
from benchmarks.command import _timed
from benchmarks.comparison import Section
from benchmarks.tables import DATA

LOANS = {"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}}
N_SPLITS, BUDGET = 10, 3


def cost(y: Any, declined: Any) -> float:
    return float(np.where(np.asarray(y) == "bad", 5.0 * ~declined, declined).mean())


def ours(past: pd.DataFrame, new: pd.DataFrame) -> Any:
    return prudent.learn(past, "class", BUDGET, LOANS).decide(new)["action"].to_numpy() == "decline"


def ours_logistic(past: pd.DataFrame, new: pd.DataFrame) -> Any:
    model = prudent.MinRiskClassifier(costs=LOANS).fit(past.drop(columns="class"), past["class"])
    return model.decide(new)["action"].to_numpy() == "decline"


def tuned(estimator: Any) -> Callable[[pd.DataFrame, pd.DataFrame], Any]:
    def declines(past: pd.DataFrame, new: pd.DataFrame) -> Any:
        encoder = make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        )
        scorer = make_scorer(lambda y, predicted: -cost(y, np.asarray(predicted) == "bad"))
        model = TunedThresholdClassifierCV(make_pipeline(encoder, estimator), scoring=scorer, random_state=0)
        return model.fit(past.drop(columns="class"), past["class"]).predict(new) == "bad"

    return declines


CONTENDERS = {
    f"`learn`, budget {BUDGET}": ours,
    "`MinRiskClassifier`": ours_logistic,
    "Tuned threshold, logistic regression": tuned(LogisticRegression(max_iter=1000)),
    "Tuned threshold, boosted trees": tuned(HistGradientBoostingClassifier(random_state=0)),
}


def german_credit() -> Iterator[list[str]]:
    table = pd.read_csv(DATA / "german_credit.csv")
    splits = [train_test_split(table, stratify=table["class"], random_state=seed) for seed in range(N_SPLITS)]
    for name, declines in CONTENDERS.items():
        start = time.perf_counter()
        costs = [cost(new["class"], declines(past, new.drop(columns="class"))) for past, new in splits]
        seconds = (time.perf_counter() - start) / N_SPLITS
        yield [name, f"{np.mean(costs):.4f}", f"{np.std(costs, ddof=1):.3f}", f"{seconds:.2f}"]


def least_seconds(*calls: Callable[[], Any]) -> list[float]:
    seconds = np.empty((3, len(calls)))
    for turn, place in np.ndindex(seconds.shape):
        start = time.perf_counter()
        calls[place]()
        seconds[turn, place] = time.perf_counter() - start
    return seconds.min(axis=0).tolist()


def overhead(name: str, target: str) -> list[str]:
    table = prudent.read_table(DATA / f"{name}.csv.gz")
    model = prudent.learn(table, target, BUDGET)
    predict = getattr(model, "predict_proba", model.predict)
    with warnings.catch_warnings(action="ignore"):
        predicting, deciding = least_seconds(lambda: predict(table), lambda: model.decide(table))
    return [name, f"{len(table):,}", f"{predicting:.3f}", f"{deciding / predicting - 1:+.0%}"]


def streaming() -> Iterator[list[str]]:
    header, rows = gzip.decompress((DATA / "adult.csv.gz").read_bytes()).split(b"\n", 1)
    with tempfile.TemporaryDirectory() as name:
        model, data, out = (Path(name, file) for file in ("model.prudent", "in.csv", "out.csv"))
        prudent.save(prudent.learn(DATA / "adult.csv.gz", "income", BUDGET), model)
        for copies in (3, 30):
            data.write_bytes(header + b"\n" + rows * copies)
            n_rows = copies * rows.count(b"\n")
            yield _timed(os.environ, f"{n_rows:,}", "predict", model, data, "--out", out)


def sections(_: object) -> Iterator[Section]:
    if not DATA.is_dir():
        return
    header = ["Method", "Cost per loan", "Deviation between splits", "Seconds"]
    yield Section(f"Costs on german_credit, over {N_SPLITS} splits", header, german_credit())
    tables = [("adult", "income"), ("diamonds", "price"), ("magic", "Class")]
    header = ["Table", "Rows", "Seconds to predict", "`decide` adds"]
    yield Section("Deciding beside predicting", header, (overhead(*table) for table in tables))
    yield Section("`prudent predict` on copies of adult", ["Rows", "Seconds", "Peak MB"], streaming())


JOBS = {"decisions": sections}
