"""Compiling every kernel before the clock starts."""

import functools
import warnings
from collections.abc import Iterator

import numpy as np

from prudent.auto.portfolio import portfolio
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from prudent.learners.trees.single import TreeClassifier
from prudent.tables.distinct import number_keys, text_keys


@functools.cache
def warm_up() -> None:
    """Fit each learner to tiny tables of every kind, so that no later table has to wait for the compiler."""
    number_keys(text_keys(np.arange(2), np.zeros(1, np.uint8)))
    TreeClassifier().fit(np.eye(2), [0, 1]).predict(np.eye(2))
    with warnings.catch_warnings(action="ignore"):  # Nothing converges in two steps.
        for training in _tiny_tables():
            for candidate in {one.learner: one for one in portfolio(training)}.values():
                learner = candidate.make(random_state=0, n_jobs=1, n_estimators=2, max_iter=2)
                learner.fit_rows(training, Deadline())
                learner.predict_rows(training.values)
                learner.predict_rows(training.values[:1])


def _tiny_tables() -> Iterator[Training]:
    """For each task, a few numbers; and then many, with a category, blanks and weights."""
    rng, n_rows = np.random.default_rng(0), 200
    for n_classes in (0, 2, 3):
        narrow, wide = rng.random((n_rows, 2)), rng.random((n_rows, 40))
        wide[:, 0], wide[::7, :2] = rng.integers(3, size=n_rows), np.nan
        target = (narrow[:, 0] * n_classes).astype(np.int64) if n_classes else narrow[:, 0].copy()
        yield Training(narrow, np.zeros(2, np.int64), target, n_classes)
        yield Training(wide, np.array([3] + [0] * 39), target, n_classes, 1 + rng.random(n_rows))
