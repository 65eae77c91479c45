"""One decision tree, with exact splits."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.threads import map_in_threads, thread_count
from prudent.learners.base import Classifier, Regressor, seed_from
from prudent.learners.parameters import BOOLEAN, Rule, one_of, real
from prudent.learners.training import Training
from prudent.learners.trees.base import CLASS_CRITERIA, NUMBER_CRITERIA, DepthFirstLearner
from prudent.learners.trees.depth_first import Rules, grow, seedlings
from prudent.learners.trees.nodes import LEAF, Trees
from prudent.learners.trees.pruning import Pruner, best_price
from prudent.learners.trees.rules import rules_of
from prudent.learners.trees.sample import Sample, sample_of
from prudent.learners.trees.shape import depths_of, grafted, leaves_reached
from prudent.tables.bins import Bins

_CELLS_TO_SHARE_OUT = 120_000
_N_SUBTREES = 8
_SHALLOW = 6


@dataclass(kw_only=True, eq=False, repr=False)
class _Tree(DepthFirstLearner):
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    max_features: float | str | None = None
    multiway: bool = False
    prune: str | None = None
    ccp_alpha: float = 0.0
    validation_fraction: float = 0.3
    max_bins: int | None = None
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = DepthFirstLearner._parameter_rules | {
        "multiway": BOOLEAN,
        "prune": one_of(None, "cost_complexity", "reduced_error"),
        "ccp_alpha": real(at_least=0),
        "validation_fraction": real(above=0, below=1),
    }

    restriction_bias = "Boxes cut along one column at a time, with one answer in each."
    preference_bias = "Short trees, with the most informative splits near the root."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        bins, sample, seed = self._bins(training), sample_of(training), seed_from(self.random_state)
        rules, n_threads = self._rules(training, multiway=self.multiway), thread_count(self.n_jobs)

        def grown_on(rows: Ints) -> Trees:
            part = sample._replace(rows=rows.astype(np.uint32))
            return _grow_in_parts(training.values, bins, part, rules, seed, n_threads, deadline)

        def pruner_for(rows: Ints) -> Pruner:
            return Pruner(grown_on(rows), training, rows, rules.criterion)

        rows, self.ccp_alpha_ = np.arange(len(sample.rows)), float(self.ccp_alpha)
        if self.prune == "reduced_error":
            rows, held_out = training.hold_out(self.validation_fraction, seed)
            self.trees_ = pruner_for(rows).by_errors(held_out) if len(held_out) else grown_on(rows)
        elif self.prune or self.ccp_alpha:
            pruner = pruner_for(rows)
            if self.prune:
                self.ccp_alpha_ = best_price(pruner, pruner_for, training.shuffled_by_class(seed), n_threads)
            self.trees_ = pruner.by_price(self.ccp_alpha_)
        else:
            self.trees_ = grown_on(rows)
        return self

    def rules(self) -> list[str]:
        """The tree as one if/then sentence for each leaf.

        >>> TreeClassifier().fit({"wind": [5, 45]}, ["walk", "bus"]).rules()
        ['if wind <= 25 then walk (1 row)', 'if wind > 25 then bus (1 row)']
        """
        schema = self._fitted_schema()
        return rules_of(self.trees_, schema.features, schema.has_blanks.tolist(), self._outcome)

    def get_n_leaves(self) -> int:
        """The number of leaves, and so of rules.

        >>> TreeClassifier().fit([[1], [2], [3]], ["a", "b", "a"]).get_n_leaves()
        3
        """
        self._fitted_schema()
        return int(np.count_nonzero(self.trees_.kinds == LEAF))

    def get_depth(self) -> int:
        """The most tests on any path from the root.

        >>> TreeClassifier().fit([[1], [2], [3]], ["a", "b", "a"]).get_depth()
        2
        """
        self._fitted_schema()
        return int(depths_of(self.trees_).max())

    @abstractmethod
    def _outcome(self, value: Floats) -> str:
        """What a leaf predicts, in words."""


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(Classifier, _Tree):
    """A decision tree for classes. The parameters are described in docs/trees.md.

    >>> tree = TreeClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> tree.rules()
    ['if x0 <= 5 then low (2 rows)', 'if x0 > 5 then high (2 rows)']
    """

    criterion: str = "gini"

    _parameter_rules: ClassVar[dict[str, Rule]] = _Tree._parameter_rules | {
        "criterion": one_of(*CLASS_CRITERIA)
    }

    def _outcome(self, value: Floats) -> str:
        label, share = self.classes_[self.class_order_][value.argmax()], value.max()
        return str(label) if share == 1 else f"{label} with probability {share:.3g}"


@dataclass(kw_only=True, eq=False, repr=False)
class TreeRegressor(Regressor, _Tree):
    """A decision tree for quantities. The parameters are described in docs/trees.md.

    >>> tree = TreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 12, 50, 60])
    >>> tree.predict([[0], [7]])
    array([11., 55.])
    """

    criterion: str = "squared_error"

    _parameter_rules: ClassVar[dict[str, Rule]] = _Tree._parameter_rules | {
        "criterion": one_of(*NUMBER_CRITERIA)
    }

    def _outcome(self, value: Floats) -> str:
        return f"{value[0]:.10g}"


def _grow_in_parts(
    values: Floats, bins: Bins, sample: Sample, rules: Rules, seed: int, n_threads: int, deadline: Deadline
) -> Trees:
    """Grow the top of a large tree, then its subtrees side by side: the same parts for any threads."""
    n_rows = len(sample.rows)
    root = seedlings(np.array([seed]), 0, n_rows)
    part_size = n_rows // _N_SUBTREES
    is_deep = part_size > rules.min_samples_split and rules.max_depth > _SHALLOW
    if not is_deep or len(bins.codes) * n_rows < _CELLS_TO_SHARE_OUT:
        return grow(bins, sample, rules, root, deadline)
    top = grow(bins, sample, rules._replace(min_samples_split=part_size), root, deadline)
    reached = leaves_reached(top, values, n_threads)[sample.rows]
    by_leaf = reached.astype(np.min_scalar_type(len(top.nodes))).argsort(kind="stable")
    sample, leaves = sample._replace(rows=sample.rows[by_leaf]), np.flatnonzero(top.kinds == LEAF)
    sizes = top.nodes["detail"][leaves]
    stops = sizes.cumsum()
    subtrees = seedlings(seed ^ leaves, stops - sizes, stops, depths_of(top)[leaves])

    def grow_batch(batch: Ints) -> Trees:
        return grow(bins, sample, rules, batch, deadline)

    batches = np.split(subtrees, np.flatnonzero(np.diff(stops // part_size)) + 1)
    return grafted(top, leaves, Trees.joined(map_in_threads(grow_batch, batches, n_threads)))
