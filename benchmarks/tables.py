"""The tables that are timed, split into training and test rows."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("PRUDENT_DATA", Path(__file__).parents[2] / "shared" / "data")) / "tables"

# Rows, numeric columns, levels of each category, and classes (0 for regression).
GENERATED = {
    "long": (200_000, 32, (), 2),
    "wide": (3_000, 1_000, (), 2),
    "many_classes": (12_000, 20, (), 50),
    "many_levels": (60_000, 5, (5, 50, 500, 5_000), 0),
}


@dataclass(frozen=True)
class Table:
    name: str
    X: pd.DataFrame | np.ndarray
    y: np.ndarray
    X_test: pd.DataFrame | np.ndarray
    y_test: np.ndarray
    has_classes: bool

    def as_arrays(self) -> "Table":
        """The same rows as one float matrix, with categories numbered and blanks filled for everyone."""
        whole = pd.concat([self.X, self.X_test])
        for name in whole.select_dtypes(exclude="number"):
            whole[name] = pd.factorize(whole[name], sort=True)[0]
        values = np.ascontiguousarray(whole.fillna(whole.min() - 1).fillna(0), dtype=np.float64)
        return replace(self, X=values[: len(self.y)], X_test=values[len(self.y) :])

    def loss(self, predicted: np.ndarray) -> float:
        """RMSE, or log loss plus 0.01 so that a solved table doesn't decide a ratio."""
        if not self.has_classes:
            return float(np.sqrt(np.mean((predicted - self.y_test) ** 2)))
        if predicted.ndim == 1:
            predicted = np.column_stack([1 - predicted, predicted])
        return float(0.01 - np.log(predicted[np.arange(len(predicted)), self.y_test].clip(1e-6)).mean())


def real_names() -> list[str]:
    if not DATA.is_dir():
        return []
    index = pd.read_csv(DATA / "index.csv").sort_values("rows")
    return index[index["rows"] >= 1000]["name"].tolist()


def read(name: str) -> tuple[pd.DataFrame, str, bool]:
    """A real table without its leaks, the name of its target, and whether that holds classes."""
    entry = pd.read_csv(DATA / "index.csv", index_col="name", keep_default_na=False).loc[name]
    frame = pd.read_csv(DATA / entry["file"], na_values=["", " "], keep_default_na=False, low_memory=False)
    frame = frame.drop(columns=entry["drop"].split()).dropna(subset=entry["target"])
    return frame, entry["target"], entry["task"] != "regression"


def split_rows(n_rows: int, seed: int = 0) -> list[np.ndarray]:
    """Three quarters to learn from, and the rest to test on."""
    return np.split(np.random.default_rng(seed).permutation(n_rows), [3 * n_rows // 4])


def load(name: str) -> Table:
    if name in GENERATED:
        return _generated(name)
    frame, target_name, has_classes = read(name)
    target = frame.pop(target_name).to_numpy()
    # prudent would leave identifiers out by itself, and the peers would be slowed by them.
    ids = [
        column for column in frame.select_dtypes(exclude="number") if frame[column].nunique() > len(frame) / 2
    ]
    return _split(name, frame.drop(columns=ids), target, has_classes)


def _generated(name: str) -> Table:
    n_rows, n_numbers, categories, n_classes = GENERATED[name]
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(n_rows, n_numbers))
    frame = pd.DataFrame(numbers)
    signal = np.sin(2 * numbers[:, 0]) + numbers[:, 1] * numbers[:, 2] + numbers[:, 3:10].sum(axis=1) / 2
    for n_levels in categories:
        levels = (rng.random(n_rows) ** 3 * n_levels).astype(int)
        frame[f"of {n_levels}"] = [f"level {level}" for level in levels]
        signal += rng.normal(size=n_levels)[levels] / 2
    signal += rng.normal(size=n_rows) / 2
    target = signal.argsort().argsort() * n_classes // n_rows if n_classes else signal
    return _split(name, frame, target, n_classes > 0)


def _split(name: str, frame: pd.DataFrame, target: np.ndarray, has_classes: bool) -> Table:
    frame = frame.set_axis(
        [f"c{index}" for index in range(frame.shape[1])], axis=1
    )  # Peers refuse some names.
    train, test = split_rows(len(frame))
    if has_classes:
        classes = np.unique(target[train])
        test = test[np.isin(target[test], classes)]
        target = classes.searchsorted(target)
    else:
        target = target.astype(np.float64)
    return Table(name, frame.iloc[train], target[train], frame.iloc[test], target[test], has_classes)
