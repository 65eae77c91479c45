"""Compiling every kernel before the clock starts."""

import functools
import warnings
from collections.abc import Iterator

import numpy as np

from prudent.auto.search.portfolio import portfolio
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from prudent.learners.trees.single import TreeClassifier
from prudent.tables.distinct import number_keys, text_keys
from prudent.tables.outliers import FEWEST_ROWS
from prudent.tables.profile import Profile
from prudent.tables.schema import Schema
from prudent.tables.watch import Watch


@functools.cache
def warm_up() -> None:
    """Fit each learner to tiny tables of every kind, so that no later table has to wait for the compiler."""
    number_keys(text_keys(np.arange(2), np.zeros(1, np.uint8)))
    TreeClassifier().fit(np.eye(2), [0, 1]).predict(np.eye(2))
    schema, values = Schema.learn(np.arange(2.0 * FEWEST_ROWS).reshape(-1, 2))
    Watch(schema, Profile.learn(schema, values)).warnings(values, {})
    with warnings.catch_warnings(action="ignore"):  # Nothing converges in two steps.
        for training in _tiny_tables():
            for candidate in {one.learner: one for each in portfolio(training) for one in each}.values():
                learner = candidate.make(random_state=0, n_jobs=1, n_estimators=2, max_iter=2)
                learner.fit_rows(training, Deadline())
                learner.predict_rows(training.values)
                learner.predict_rows(training.values[:1])
                learner.predict_rows(training.values[:2] * np.nan)  # Blanks where a fold had none.


def _tiny_tables() -> Iterator[Training]:
    """Learners choose their kernels by the task and by the table's shape."""
    rng = np.random.default_rng(0)
    for n_classes in (0, 2, 3):
        for n_rows, n_features in ((900, 1), (60, 2), (60, 130)):
            values, n_levels = rng.random((n_rows, n_features)), np.zeros(n_features, np.int64)
            target = (values[:, 0] * n_classes).astype(np.int64) if n_classes else values[:, 0].copy()
            if n_features > 2:
                values[:, 0], n_levels[0], values[::7, :2] = rng.integers(3, size=n_rows), 3, np.nan
            yield Training(
                values, n_levels, target, n_classes, 1 + rng.random(n_rows) if n_levels.any() else None
            )
