"""Compiling every kernel before the clock starts."""

import functools

import numpy as np

from prudent.auto.portfolio import portfolio
from prudent.learners.training import Training


@functools.cache
def warm_up() -> None:
    """Fit the portfolio to a tiny table of each task, so that no later table has to wait for the compiler."""
    values = np.random.default_rng(0).random((200, 2))
    for n_classes in (0, 2, 3):
        target = (values[:, 0] * n_classes).astype(np.int64) if n_classes else values[:, 0]
        for candidate in portfolio(Training(values, np.zeros(2, np.int64), target, n_classes)):
            learner = candidate.learner(**candidate.settings, random_state=0, n_jobs=1)
            if "n_estimators" in candidate.settings:
                learner.set_params(n_estimators=2)
            learner.fit(values, target).predict(values)
