"""Can the intervals be trusted? Simulated problems with known truth, and the real regression tables.

Each problem is learned on one thread, in as many processes as there are threads. A smaller run is
`python -m benchmarks.estimates --problems 48 --splits 1`.
"""

import argparse
import functools
import itertools
import multiprocessing
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

import prudent
from benchmarks import tables
from benchmarks.comparison import Section
from prudent.auto.warm_up import warm_up
from prudent.core.threads import usable_cores

BUDGET = 2.0
PROBLEMS, SPLITS = 216, 10
# Fresh rows measure the truth, with under half the standard error of an estimate. That noise can only lower
# the coverage seen.
FEWEST_FRESH, FRESH_PER_ROW = 2_000, 4
ROW_COUNTS = (60, 250, 1_000, 60, 250, 2_000)
MOST_TESTED = 3_000
COVERAGE = 0.9


def _signal(X: np.ndarray) -> np.ndarray:
    return X[:, 0] + 0.7 * X[:, 1] * X[:, 2] + 0.5 * np.sin(2 * X[:, 3])


TARGETS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "random classes": lambda X, rng: rng.random(len(X)) < 0.5,
    "noisy classes": lambda X, rng: rng.random(len(X)) < expit(1.5 * _signal(X)),
    "a rare class": lambda X, rng: rng.random(len(X)) < expit(1.5 * _signal(X) - 3),
    "clean classes": lambda X, rng: X[:, 0] + X[:, 1] > 0,
    "three classes": lambda X, rng: np.digitize(rng.normal(_signal(X), 0.7), [0, 1.2]),
    "random numbers": lambda X, rng: rng.normal(size=len(X)),
    "noisy numbers": lambda X, rng: rng.normal(_signal(X), 0.7),
    "uneven noise": lambda X, rng: rng.normal(_signal(X), np.exp(X[:, 4] / 3)),
}


def _learn(X: pd.DataFrame, y: np.ndarray) -> Any:
    """The budget is in processor time, so that a busy machine gives the same figures."""
    task = "regression" if y.dtype == float else "classification"
    return prudent.learn(X.assign(y=y), "y", BUDGET, task=task, n_jobs=1, clock=time.process_time)


def simulate(seed: int) -> list[dict[str, Any]]:
    """One problem: for each metric, whether its interval holds the model's score on fresh rows."""
    kind, n_rows = list(TARGETS)[seed % len(TARGETS)], ROW_COUNTS[seed // len(TARGETS) % len(ROW_COUNTS)]
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows + max(FEWEST_FRESH, FRESH_PER_ROW * n_rows), 6))
    y = TARGETS[kind](X, rng)
    model = _learn(pd.DataFrame(X[:n_rows]).add_prefix("x"), y[:n_rows])
    scores, test_width = _true_scores(model, X[n_rows:], y[n_rows:], n_rows // 4)
    found = model.estimates_
    return [
        {
            "kind": kind,
            "rows": n_rows,
            "metric": name,
            "under": true < found[name].low,
            "over": true > found[name].high,
            "width": (found[name].high - found[name].low) / test_width
            if name in ("error", "rmse")
            else np.nan,
            "learned": model.evidence_.assessment.beats_guessing,
        }
        for name, true in scores.items()
    ]


def _true_scores(model: Any, X: np.ndarray, y: np.ndarray, n_tested: int) -> tuple[dict[str, float], float]:
    """The scores, and the width of the usual normal interval for the first, from `n_tested` rows."""
    if y.dtype == float:
        misses = model.predict(X) - y
        rmse = np.sqrt(np.mean(misses**2))
        spread, scores = np.std(misses**2) / (2 * rmse), {"rmse": rmse, "mae": np.mean(np.abs(misses))}
    else:
        chances, is_class = model.predict_proba(X), y[:, None] == model.classes_
        is_right = is_class[np.arange(len(y)), chances.argmax(axis=1)]
        sought = [model.diagnostics_.sought] if len(model.classes_) == 2 else slice(None)
        spread, scores = (
            np.std(is_right),
            {
                "error": 1 - is_right.mean(),
                "log_loss": -np.log(chances[is_class]).mean(),
                "auc": metrics.roc_auc_score(is_class[:, sought], chances[:, sought]),
                "average_precision": metrics.average_precision_score(is_class[:, sought], chances[:, sought]),
                **{f"recall_{str(c).lower()}": is_right[y == c].mean() for c in model.classes_},
            },
        )
    return scores, 2 * 1.96 * spread / np.sqrt(n_tested)


_load = functools.lru_cache(maxsize=1)(tables.load)


def split_and_cover(task: tuple[str, int]) -> list[float]:
    """The share of test targets inside their intervals: overall, then by fifth of the prediction."""
    name, seed = task
    table = _load(name)
    X, y = pd.concat([table.X, table.X_test]), np.concatenate([table.y, table.y_test])
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [3 * len(y) // 4])
    model = _learn(X.iloc[train], y[train])
    low, high = model.predict_interval(X.iloc[test[:MOST_TESTED]], COVERAGE).T
    inside = (low <= y[test[:MOST_TESTED]]) & (y[test[:MOST_TESTED]] <= high)
    fifths = np.array_split(inside[np.argsort(low + high)], 5)
    return [inside.mean(), *(fifth.mean() for fifth in fifths)]


def _in_processes(function: Callable[[Any], Any], tasks: Iterable[Any], n_processes: int) -> Iterator[Any]:
    warm_up()  # Here first, so that the processes find the kernels compiled.
    with ProcessPoolExecutor(n_processes, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(function, tasks)


def error_intervals(n_problems: int, n_processes: int) -> Section:
    results = pd.DataFrame(itertools.chain(*_in_processes(simulate, range(n_problems), n_processes)))
    results["metric"] = results["metric"].str.replace("recall_.*", "recall", regex=True)
    is_main = results["metric"].isin(["error", "rmse"])
    main = results[is_main]
    groups = [
        ("**All problems** (target: 92%, width 1.00)", main),
        *main.groupby("kind", sort=False),
        *((f"{n_rows:,} rows", part) for n_rows, part in main.groupby("rows")),
        *((f"`{name}`", part) for name, part in results[~is_main].groupby("metric", sort=False)),
    ]
    header = [
        "Intervals",
        "Count",
        "Covered",
        "Truth below",
        "Truth above",
        "Width / 25% test set's",
        "Learned",
    ]
    title = "95% intervals for the error rate or RMSE, then for the other metrics; widths from 1,000 rows up"
    return Section(title, header, ([label, *_figures(part)] for label, part in groups))


def _figures(part: pd.DataFrame) -> list[str]:
    width = part["width"][part["rows"] >= 1_000].mean()
    return [
        str(len(part)),
        f"{1 - (part['under'] | part['over']).mean():.1%}",
        str(part["under"].sum()),
        str(part["over"].sum()),
        "" if np.isnan(width) else f"{width:.2f}",
        f"{part['learned'].mean():.0%}",
    ]


def prediction_intervals(names: list[str] | None, n_splits: int, n_processes: int) -> Section:
    index = (
        pd.read_csv(tables.DATA / "index.csv")
        if tables.DATA.is_dir()
        else pd.DataFrame(columns=["name", "task"])
    )
    chosen = [name for name in index["name"][index["task"] == "regression"] if not names or name in names]

    def rows() -> Iterator[list[str]]:
        shares = _in_processes(split_and_cover, itertools.product(chosen, range(n_splits)), n_processes)
        for name in chosen:
            yield [
                name,
                *(f"{share:.1%}" for share in np.mean([*itertools.islice(shares, n_splits)], axis=0)),
            ]

    title = f"90% prediction intervals, over {n_splits} splits (target: 88% to 93%, and 80% in each fifth)"
    return Section(title, ["Table", "Covered", "Lowest fifth", "2nd", "3rd", "4th", "Highest fifth"], rows())


JOBS = {
    "error_intervals": lambda options: [error_intervals(PROBLEMS, options.threads)],
    "prediction_intervals": lambda options: [prediction_intervals(options.tables, SPLITS, options.threads)],
}

if __name__ == "__main__":
    from benchmarks.__main__ import show

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=PROBLEMS)
    parser.add_argument("--splits", type=int, default=SPLITS)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--threads", type=int, default=usable_cores())
    asked = parser.parse_args()
    if asked.problems:
        show(error_intervals(asked.problems, asked.threads))
    if asked.splits:
        show(prediction_intervals(asked.tables, asked.splits, asked.threads))
