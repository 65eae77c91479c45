"""How often do learn's 95% intervals hold the truth? Simulated problems, scored on fresh rows."""

import itertools

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn import metrics

import prudent

ROW_COUNTS, REPEATS, FRESH_ROWS = (60, 250, 1_000), 15, 10_000


def signal(X):
    return X[:, 0] + 0.7 * X[:, 1] * X[:, 2] + 0.5 * np.sin(2 * X[:, 3])


TARGETS = {
    "random classes": lambda X, rng: rng.random(len(X)) < 0.5,
    "noisy classes": lambda X, rng: rng.random(len(X)) < expit(1.5 * signal(X)),
    "a rare class": lambda X, rng: rng.random(len(X)) < expit(1.5 * signal(X) - 3),
    "clean classes": lambda X, rng: X[:, 0] > 0,
    "random numbers": lambda X, rng: rng.normal(size=len(X)),
    "noisy numbers": lambda X, rng: rng.normal(signal(X), 0.7),
}


def true_scores(model, X, y):
    if isinstance(model, prudent.AutoRegressor):
        misses = model.predict(X) - y
        return {"rmse": np.sqrt(np.mean(misses**2)), "mae": np.mean(np.abs(misses))}
    chances = model.predict_proba(X)[:, 1]
    return {
        "error": np.mean(model.predict(X) != y),
        "log_loss": metrics.log_loss(y, chances),
        "auc": metrics.roc_auc_score(y, chances),
    }


rng, results = np.random.default_rng(0), []
for target, n_rows, _ in itertools.product(TARGETS.values(), ROW_COUNTS, range(REPEATS)):
    X = rng.normal(size=(n_rows + FRESH_ROWS, 6))
    y = target(X, rng)
    model = prudent.AutoClassifier() if y.dtype == bool else prudent.AutoRegressor()
    model.fit(X[:n_rows], y[:n_rows])
    for metric, truth in true_scores(model, X[n_rows:], y[n_rows:]).items():
        estimate = model.estimates_[metric]
        results.append({"metric": metric, "covered": bool(estimate.low <= truth <= estimate.high)})

print(pl.DataFrame(results).group_by("metric", maintain_order=True).agg(pl.len(), pl.mean("covered")))
