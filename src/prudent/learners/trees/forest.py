"""Random forests: the mean of deep trees, each grown on a bootstrap sample with random features."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, spans, thread_count
from prudent.learners.base import seed_from
from prudent.learners.ensembles.out_of_bag import Bagged, BaggedClassifier, BaggedRegressor, sample_size
from prudent.learners.parameters import BOOLEAN, Rule, one_of, whole
from prudent.learners.training import Training
from prudent.learners.trees.base import CLASS_CRITERIA, COUNT_OR_SHARE, NUMBER_CRITERIA, DepthFirstLearner
from prudent.learners.trees.depth_first import Rules, grow, seedlings
from prudent.learners.trees.nodes import Trees
from prudent.learners.trees.predict import sum_of_leaves
from prudent.learners.trees.sample import Sample, sample_of
from prudent.tables.bins import Bins

_ROWS_PER_BATCH = 50_000


@dataclass(eq=False, repr=False)
class _Forest(DepthFirstLearner, Bagged):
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

    restriction_bias = "Means of trees: step functions, flat beyond the training range."
    preference_bias = "What many trees agree on, when each sees other rows and columns."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        n_rows, n_threads = len(training.target), thread_count(self.n_jobs)
        rules = self._rules(training, n_draws=self._n_draws(n_rows))
        seeds = seed_from(self.random_state) ^ np.arange(self.n_estimators)
        self.trees_ = grow_forest(
            self._bins(training), sample_of(training), rules, seeds, n_threads, deadline
        )
        if self.oob_score:
            self._score_out_of_bag(training, seeds, rules.n_draws, deadline)
        return self

    def _n_draws(self, n_rows: int) -> int:
        if not self.bootstrap:
            if self.oob_score or self.max_samples is not None:
                raise InputError("oob_score and max_samples need bootstrap=True.")
            return 0
        return sample_size(self.max_samples, n_rows)

    def _predict_by_member(self, index: int, values: Floats) -> Floats:
        tree = self.trees_.part(index, index + 1)
        return sum_of_leaves(tree, values, tree.values.shape[1], thread_count(self.n_jobs))


def grow_forest(
    bins: Bins, sample: Sample, rules: Rules, seeds: Ints, n_threads: int, deadline: Deadline
) -> Trees:
    """One tree for each seed, in batches that threads share out."""
    n_rows = len(sample.rows)

    def grow_batch(span: tuple[int, int]) -> Trees:
        return grow(bins, sample, rules, seedlings(seeds[slice(*span)], 0, n_rows), deadline)

    batch_size = max(1, min(_ROWS_PER_BATCH // n_rows, -(-len(seeds) // (2 * n_threads))))
    return Trees.joined(map_in_threads(grow_batch, spans(len(seeds), batch_size), n_threads))


@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(BaggedClassifier, _Forest):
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


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(BaggedRegressor, _Forest):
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
