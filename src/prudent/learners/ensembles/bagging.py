"""Bagging: the mean of one learner's fits to many bootstrap samples."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.threads import thread_count
from prudent.learners.base import Learner, seed_from
from prudent.learners.ensembles.base import Ensemble, bins_and_rules, is_plain_tree
from prudent.learners.ensembles.out_of_bag import (
    Bagged,
    BaggedClassifier,
    BaggedRegressor,
    sample_size,
    times_drawn,
)
from prudent.learners.members import CLASSIFIER, REGRESSOR, Member, fit_member
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule, one_of, whole
from prudent.learners.tasks import fit_in_threads
from prudent.learners.training import Training
from prudent.learners.trees.base import COUNT_OR_SHARE
from prudent.learners.trees.forest import grow_forest
from prudent.learners.trees.sample import sample_of
from prudent.learners.trees.single import TreeClassifier, TreeRegressor


@dataclass(eq=False, repr=False)
class _Bagging(Ensemble, Bagged):
    estimator: Any = None
    n_estimators: int = 10
    _: KW_ONLY
    max_samples: float | None = None
    oob_score: bool = False
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "n_estimators": whole(at_least=1),
        "max_samples": one_of(None) | COUNT_OR_SHARE,
        "oob_score": BOOLEAN,
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    restriction_bias = "Means of the hypotheses that its estimator can represent."
    preference_bias = "What its estimator finds again and again in resampled rows."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        estimator, n_threads = self.estimator, thread_count(self.n_jobs)
        if estimator is None:
            estimator = (TreeClassifier if training.n_classes else TreeRegressor)(max_bins=255)
        n_draws = sample_size(self.max_samples, len(training.target))
        seeds = seed_from(self.random_state) ^ np.arange(self.n_estimators)
        self.trees_, self.members_ = None, ()
        if is_plain_tree(estimator):
            bins, rules = bins_and_rules(estimator, training, n_threads, n_draws)
            self.trees_ = grow_forest(bins, sample_of(training), rules, seeds, n_threads, deadline)
        else:
            self.members_ = _fit_members(estimator, training, seeds, n_draws, n_threads, deadline)
        if self.oob_score:
            self._score_out_of_bag(training, seeds, n_draws, deadline)
        return self

    def predict_rows(self, values: Floats) -> Floats:
        return self._sum_of_members(values) / self._n_members()


def _fit_members(
    estimator: Any, training: Training, seeds: Ints, n_draws: int, n_threads: int, deadline: Deadline
) -> tuple[Member, ...]:
    def fit(seed: int) -> Member:
        return fit_member(estimator, _bootstrap_sample(training, seed, n_draws), seed, deadline)

    # Some of scikit-learn's solvers share one random generator, so side by side they would not be repeatable.
    return tuple(fit_in_threads(fit, seeds.tolist(), n_threads if _is_all_ours(estimator) else 1, deadline))


def _is_all_ours(estimator: Any) -> bool:
    inner = getattr(estimator, "estimator", None)
    return isinstance(estimator, Learner) and (inner is None or _is_all_ours(inner))


def _bootstrap_sample(training: Training, seed: int, n_draws: int) -> Training:
    """A row drawn twice is one row of twice the weight, so a member can't validate on a copy of its rows."""
    counts = times_drawn(seed, n_draws, len(training.target))
    rows = np.flatnonzero(counts)
    drawn = training.take(rows)
    return replace(drawn, weights=counts[rows] * drawn.row_weights())


class BaggingClassifier(BaggedClassifier, _Bagging):
    """The mean probabilities of any classifier, by default a full tree. See docs/ensembles.md.

    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> bag = BaggingClassifier(n_estimators=30, oob_score=True, random_state=0).fit(X, y)
    >>> bag.predict([[3], [35]]).tolist(), bag.oob_error_ < 0.1
    (['low', 'high'], True)
    """

    _parameter_rules: ClassVar[dict[str, Rule]] = _Bagging._parameter_rules | {
        "estimator": one_of(None) | CLASSIFIER
    }


class BaggingRegressor(BaggedRegressor, _Bagging):
    """The mean prediction of any regressor, by default a full tree. See docs/ensembles.md.

    >>> from sklearn.linear_model import LinearRegression
    >>> bag = BaggingRegressor(LinearRegression()).fit([[x] for x in range(50)], [2 * x for x in range(50)])
    >>> bag.predict([[100]]).round(6).tolist()
    [200.0]
    """

    _parameter_rules: ClassVar[dict[str, Rule]] = _Bagging._parameter_rules | {
        "estimator": one_of(None) | REGRESSOR
    }
