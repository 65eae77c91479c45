"""Every public learner, and a table with every kind of column to try them on."""

import datetime as dt

import numpy as np
import polars as pl
from sklearn.base import is_classifier

import prudent
from prudent.learners.base import Learner

LEARNERS = [
    found
    for found in (getattr(prudent, name) for name in prudent.__all__)
    if isinstance(found, type) and issubclass(found, Learner)
]
CLASSIFIERS = [learner for learner in LEARNERS if is_classifier(learner())]

# Each applies to every learner that has the parameter. The budget leaves time for the first
# candidate alone, so that the clock decides nothing.
_QUICK = {"random_state": 0, "n_estimators": 20, "budget": 1e-9}
_QUICK["hidden_layer_sizes"] = (16,)


def make(learner, **settings):
    """A quick, repeatable learner, with those of the settings that it has."""
    known = learner().get_params()
    return learner(**{name: value for name, value in (_QUICK | settings).items() if name in known})


def target_for(model, signal):
    """The signal itself for a regressor, and three classes for a classifier."""
    thirds = np.digitize(signal, np.quantile(signal, [0.3, 0.65]))
    return np.array(["low", "middle", "high"], dtype=object)[thirds] if is_classifier(model) else signal


def outputs(model, X):
    """All that a model says of each row: its probabilities, or one column of numbers."""
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)[:, None]


def loans(n_rows=300, seed=0):
    """A frame, and a quantity that depends on it. RandomState's stream is the same in every NumPy."""
    random = np.random.RandomState(seed)
    income, debt, job, day = *random.randn(2, n_rows), random.randint(4, size=n_rows), random.rand(n_rows)
    owner = random.rand(n_rows) < 0.4
    frame = pl.DataFrame(
        {
            "income": income,
            "debt": pl.Series(np.where(random.rand(n_rows) < 0.1, np.nan, debt), nan_to_null=True),
            "children": random.randint(5, size=n_rows),
            "job": [["clerk", "farmer", "nurse", None][index] for index in job],
            "town": [f"town {index}" for index in random.randint(6, size=n_rows)],
            "owner": owner,
            "opened": [dt.date(2020, 1, 1) + dt.timedelta(int(900 * share)) for share in day],
        }
    )
    return frame, 2 * income - debt + 2 * (job == 1) + owner + day + 0.3 * random.randn(n_rows)


def numbers(n_rows=200, n_columns=4, seed=0):
    """A matrix, and a quantity that depends on its first two columns."""
    random = np.random.RandomState(seed)
    X = random.randn(n_rows, n_columns)
    return X, 2 * X[:, 0] - X[:, 1] + 0.3 * random.randn(n_rows)


def trained(learner, X, signal, sample_weight=None, **settings):
    model = make(learner, **settings)
    return model.fit(X, target_for(model, signal), sample_weight)
