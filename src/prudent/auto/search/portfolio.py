"""The candidates that `learn` tries: varied settings that are seldom bad, in rounds of rising cost."""

import dataclasses
import math
from typing import Any

import numpy as np

from prudent.auto.search.adapted import Form
from prudent.auto.search.candidates import Candidate
from prudent.auto.search.derived import measurements
from prudent.auto.search.sizing import Sizer
from prudent.core.arrays import Floats
from prudent.learners import kernel_ridge
from prudent.learners.training import Training

_QUICK_CELLS = 500_000  # The first candidate ignores the clock, so on a big table it sees this many cells.
_DENSE_CELLS = 10_000_000  # Each fold keeps its scaled, one-hot matrix.
_DERIVED_CELLS = 30_000_000
_SMALL_TABLE = 5_000  # Above this, the simplest learners hardly ever help.
_ROWS_TO_COMPARE = 25_000  # Some learners compare each row with every other.
_KERNEL_WIDTH = 400
_LONG_TAIL = 0.7  # Of skewness.


def portfolio(training: Training, budget: float = 60, store_rows: bool = True) -> list[list[Candidate]]:
    """Each is listed with whether it suits the table, or with the candidate that must first show promise."""
    size = Sizer(training, budget)
    n_rows, n_classes, width = size.n_rows, size.n_classes, size.width
    make, boosted, net = size.candidate, size.boosted, size.net
    quick_rows = max(1_000, _QUICK_CELLS // size.n_features)
    is_dense = n_rows * width <= _DENSE_CELLS and width <= 2_000
    is_small = is_dense and n_rows <= _SMALL_TABLE
    few_classes = 0 < n_classes <= 30
    compares_rows = is_dense and store_rows and n_rows <= _ROWS_TO_COMPARE
    solves_kernels = compares_rows and n_rows <= kernel_ridge.MOST_ROWS and width <= _KERNEL_WIDTH
    can_derive = training.values.size <= _DERIVED_CELLS
    has_pairs = can_derive and len(measurements(training)) > 1
    has_tail = not n_classes and _has_long_tail(training.target)
    has_trend = can_derive and not n_classes and width <= 2_000
    eased: tuple[Form, ...] = ("root",) if has_tail else ()
    one_pass = 3e-9 * n_rows * width * max(1, n_classes // 2)
    pairwise = n_rows**2 * (1e-9 + 2e-11 * width)
    solving = n_rows**2 * (2e-8 + 6e-12 * n_rows + 1e-10 * width) + 1e-9 * width**3
    neighbours: dict[str, Any] = {"n_neighbors": min(10, 1 + math.isqrt(n_rows) // 3), "weights": "distance"}

    first_look = [
        (n_rows > 2 * quick_rows, size.tree(f"Tree on {quick_rows:,} rows", quick_rows)),
        (n_rows <= 2 * quick_rows, size.tree("Tree")),
        (True, boosted("Quick boosted trees", 0.08, rate=0.2, leaves=16, columns=1.0, rows=1.0)),
        (is_dense and few_classes, make("Logistic regression", "Logistic", 10 * one_pass)),
        (is_dense and not n_classes, make("Ridge regression", "Linear", 3 * one_pass, alpha=3.0)),
    ]
    families = [
        (has_trend, boosted("Boosted trees on a trend", 0.15, 0.08, 31, 0.4, forms=("trend",))),
        (n_rows >= 50, net("Neural network", 0.2, (128, 128, 128), forms=eased)),
        (compares_rows and n_classes <= 30, make("SVM", "SVM", 2 * pairwise, C=10.0)),
        (True, boosted("Boosted trees", 0.12, 0.06, 31, 0.5, rows=0.6, min_leaf=3, penalty=0.2, forms=eased)),
        (has_pairs, boosted("Boosted trees on contrasts", 0.12, 0.08, 31, 0.25, forms=(*eased, "contrasts"))),
        (True, boosted("Shallow boosted trees", 0.08, 0.1, 5, 0.4, min_leaf=5, forms=None)),
        (compares_rows, make("Nearest neighbours", "Neighbors", pairwise / 2, **neighbours)),
        (True, size.forest()),
        (is_small and n_classes > 0, make("Naive Bayes", "NaiveBayes", one_pass, forms=None)),
        (is_small and n_classes > 0, make("Linear discriminant", "Gaussian", one_pass, covariance="shared")),
        (solves_kernels, make("Kernel ridge", "KernelRidge", solving, forms=eased)),
    ]
    variations = [
        (
            n_rows >= 50,
            net("Small neural network", 0.1, (64, 64), 1.5, eased, weight_decay=0.05, dropout=0.0),
        ),
        (has_tail, boosted("Boosted trees on the logarithm", 0.1, 0.06, 31, 0.4, forms=("log",))),
        (
            50 <= n_rows <= _SMALL_TABLE,
            net("Cautious neural network", 0.1, (128, 128), 0.4, dropout=0.25, weight_decay=1.0),
        ),
        (is_small and compares_rows and n_classes <= 30, make("Smooth SVM", "SVM", pairwise, C=1.0)),
        (is_small and few_classes and width <= 200, make("Bayes net", "BayesNet", 30 * one_pass, None)),
        (is_small and few_classes, make("Perceptron", "Perceptron", 10 * one_pass, max_iter=20)),
        (is_small and n_classes > 0, make("AdaBoost", "AdaBoost", 50 * one_pass, n_estimators=50)),
        (is_small, make("Bagged trees", "Bagging", 100 * one_pass, n_estimators=15)),
        (
            is_small and compares_rows and width * max(1, n_classes) <= 30,
            make("Local linear", "Local", 1_000 * one_pass),
        ),
    ]
    sequels = [
        ("Kernel ridge", make("Tight kernel ridge", "KernelRidge", solving, eased, alpha=0.01, rotate=False)),
        ("Boosted trees", boosted("Slow boosted trees", 0.15, 0.03, *_slow_shape(n_rows), forms=eased)),
        (
            "Boosted trees on a trend",
            boosted("Slow boosted trees on a trend", 0.2, 0.03, *_slow_shape(n_rows), forms=("trend",)),
        ),
        ("Neural network", net("Wide neural network", 0.3, (256, 256, 256), forms=eased, dropout=0.15)),
    ]
    rounds = [[each for suits, each in entries if suits] for entries in (first_look, families, variations)]
    tried = {candidate.name for candidate in rounds[1]}
    rounds[2][:0] = [dataclasses.replace(each, after=name) for name, each in sequels if name in tried]
    return rounds


def _slow_shape(n_rows: int) -> tuple[int, float, float]:
    """Leaves, and the shares of columns and rows. Many rows support deep trees; few need variety."""
    return (
        (12, 0.2, 0.6) if n_rows <= _SMALL_TABLE else (63, 0.6, 0.7) if n_rows <= 100_000 else (255, 0.5, 0.8)
    )


def _has_long_tail(target: Floats) -> bool:
    if target.min() < 0 or (spread := target.std()) == 0:
        return False
    return bool(np.mean(((target - target.mean()) / spread) ** 3) > _LONG_TAIL)
