"""Random forests: the mean of deep trees, each grown on a bootstrap sample with random features."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.metrics import r2_score

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, spans, thread_count
from prudent.learners.base import Classifier, Regressor, seed_from
from prudent.learners.parameters import BOOLEAN, Rule, one_of, whole
from prudent.learners.training import Training
from prudent.learners.trees.base import (
    CLASS_CRITERIA,
    COUNT_OR_SHARE,
    NUMBER_CRITERIA,
    DepthFirstLearner,
    is_count,
)
from prudent.learners.trees.depth_first import grow, seedlings
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import sum_of_leaves
from prudent.learners.trees.sample import bootstrap, sample_of

_ROWS_PER_BATCH = 50_000


@dataclass(eq=False, repr=False)
class _Forest(DepthFirstLearner):
    n_estimators: int = 100
    _: KW_ONLY
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool = False
    max_bins: int | None = 255
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = DepthFirstLearner._parameter_rules | {
        "n_estimators": whole(at_least=1),
        "bootstrap": BOOLEAN,
        "max_samples": one_of(None) | COUNT_OR_SHARE,
        "oob_score": BOOLEAN,
    }

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        n_rows, n_threads = len(training.target), thread_count(self.n_jobs)
        rules = self._rules(training, n_draws=self._n_draws(n_rows))
        bins, sample = self._bins(training), sample_of(training)
        seeds = seed_from(self.random_state) ^ np.arange(self.n_estimators)

        def grow_batch(span: tuple[int, int]) -> Trees:
            deadline.check()
            return grow(bins, sample, rules, seedlings(seeds[slice(*span)], 0, n_rows))

        batch_size = max(1, min(_ROWS_PER_BATCH // n_rows, -(-len(seeds) // (2 * n_threads))))
        self.trees_ = Trees.joined(map_in_threads(grow_batch, spans(len(seeds), batch_size), n_threads))
        if self.oob_score:
            self._score_out_of_bag(training, seeds, rules.n_draws, deadline)
        return self

    def _n_draws(self, n_rows: int) -> int:
        if not self.bootstrap:
            if self.oob_score or self.max_samples is not None:
                raise InputError("oob_score and max_samples need bootstrap=True.")
            return 0
        wanted = 1.0 if self.max_samples is None else self.max_samples
        return max(1, int(wanted if is_count(wanted) else wanted * n_rows))

    def _score_out_of_bag(self, training: Training, seeds: Ints, n_draws: int, deadline: Deadline) -> None:
        """Predict each row by the trees that never drew it. A row that all of them drew gets NaN."""
        n_rows, width = len(training.target), self.trees_.values.shape[1]
        sums, n_trees, times_drawn = (
            np.zeros((n_rows, width)),
            np.zeros((n_rows, 1)),
            np.empty(n_rows, np.uint32),
        )
        for index, seed in enumerate(seeds.tolist()):
            deadline.check()
            bootstrap(seed, n_draws, times_drawn)
            rows, tree = np.flatnonzero(times_drawn == 0), self.trees_.part(index, index + 1)
            sums[rows] += sum_of_leaves(tree, training.values[rows], width, thread_count(self.n_jobs))
            n_trees[rows] += 1
        predicted = sums / np.where(n_trees > 0, n_trees, np.nan)
        scored = np.flatnonzero(n_trees)
        truth, weights = training.target[scored], training.relative_weights()[scored]
        if len(scored) < 2:
            self.oob_score_ = np.nan
        elif training.n_classes:
            self.oob_score_ = float(np.average(predicted[scored].argmax(axis=1) == truth, weights=weights))
        else:
            self.oob_score_ = float(r2_score(truth, predicted[scored], sample_weight=weights))
        self.out_of_bag_ = training.by_given_row(predicted)


@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(Classifier, _Forest):
    """A random forest for classes. The parameters are described in docs/trees.md.

    >>> forest = ForestClassifier(random_state=0).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> forest.predict([[0], [10]]).tolist()
    ['low', 'high']
    """

    criterion: str = "gini"
    max_features: float | str | None = "sqrt"

    _parameter_rules: ClassVar[dict[str, Rule]] = _Forest._parameter_rules | {
        "criterion": one_of(*CLASS_CRITERIA)
    }

    @property
    def oob_decision_function_(self) -> Floats:
        """With `oob_score`, each training row's out-of-bag probabilities, or NaN."""
        return self._public_probabilities(self.out_of_bag_)


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(Regressor, _Forest):
    """A random forest for quantities. The parameters are described in docs/trees.md.

    >>> forest = ForestRegressor(random_state=0).fit([[x] for x in range(50)], [2 * x for x in range(50)])
    >>> round(forest.predict([[20.5]])[0] / 10)
    4
    """

    criterion: str = "squared_error"
    max_features: float | str | None = 1.0

    _parameter_rules: ClassVar[dict[str, Rule]] = _Forest._parameter_rules | {
        "criterion": one_of(*NUMBER_CRITERIA)
    }

    @property
    def oob_prediction_(self) -> Floats:
        """With `oob_score`, each training row's out-of-bag prediction, or NaN."""
        return self.out_of_bag_[:, 0]
