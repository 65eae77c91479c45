"""Cutting a grown tree back.

Both ways are one pass from the leaves up, in which a node becomes a leaf if it costs no more than
the best that can be made of its subtree. Reduced-error pruning counts errors on held-out rows.
Cost-complexity pruning counts impurity on the training rows, plus a price for each leaf.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import xlogy

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel
from prudent.core.threads import map_in_threads
from prudent.learners.training import Training
from prudent.learners.trees.criteria import SQUARES
from prudent.learners.trees.nodes import LEAF, Trees
from prudent.learners.trees.shape import cut_back, leaves_reached, parents_of

N_FOLDS = 5
_PRICES = np.geomspace(1, 1e-7, 57)  # As shares of the root's impurity; the simplest tree comes first.


class Pruner:
    """A tree, with the sums of its training `rows` at every node."""

    def __init__(self, tree: Trees, training: Training, rows: Ints, criterion: int) -> None:
        self._tree, self._training, self._parents = tree, training, parents_of(tree)
        self._leaves = leaves_reached(tree, training.values, 1)
        self._row_weights = training.relative_weights()
        # Sums of squares lose precision far from zero.
        self._centre = 0.0 if training.n_classes else float(np.median(training.target[rows]))
        self._counts, weights, totals = self._sums(rows)
        self._means = totals / weights[:, None]
        # Each node's impurity, but for a term that is the same however the tree is pruned.
        scores = self._means * totals if criterion == SQUARES else xlogy(totals, self._means) / np.log(2)
        self._impurities = -scores.sum(axis=1) / weights[0]

    def full_gain(self) -> float:
        """The impurity that the whole tree removes."""
        return max(0.0, float(self._impurities[0] - self._impurities[self._tree.kinds == LEAF].sum()))

    def by_price(self, price_of_leaf: float) -> Trees:
        return self._cut(self._ends(self._impurities + price_of_leaf)[0])

    def by_errors(self, held_out: Ints) -> Trees:
        if not self._training.n_classes:
            return self._cut(self._ends(self.squared_errors(held_out))[0])
        _, weights, totals = self._sums(held_out)
        return self._cut(self._ends(weights - totals[np.arange(len(totals)), self._means.argmax(axis=1)])[0])

    def losses_by_price(self, prices: Floats, held_out: Ints) -> Floats:
        errors = self.squared_errors(held_out)
        return np.array([self._ends(self._impurities + price, errors)[1] for price in prices])

    def squared_errors(self, rows: Ints) -> Floats:
        """Each node's squared error on `rows` (for classes, the Brier score), but for a constant term."""
        _, weights, totals = self._sums(rows)
        errors: Floats = (self._means * (self._means * weights[:, None] - 2 * totals)).sum(axis=1)
        return errors

    def _ends(self, costs: Floats, losses: Floats | None = None) -> tuple[Array, float]:
        """The nodes where the cheapest tree ends, and the sum of `losses` over its leaves."""
        ends_here, below = self._tree.kinds == LEAF, np.zeros((len(costs), 2))
        loss = _choose_ends(self._parents, costs, costs if losses is None else losses, ends_here, below)
        return ends_here, loss

    def _cut(self, ends_here: Array) -> Trees:
        return cut_back(self._tree, ends_here, self._means + self._centre, self._counts.astype(np.int64))

    def _sums(self, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """At each node, the count of these rows, their weight, and their weighted targets or classes."""
        leaves, weights, target = self._leaves[rows], self._row_weights[rows], self._training.target[rows]
        n_nodes, n_classes = len(self._parents), self._training.n_classes
        if n_classes:
            totals = np.bincount(leaves * n_classes + target, weights, n_nodes * n_classes).reshape(
                n_nodes, -1
            )
        else:
            totals = np.bincount(leaves, weights * (target - self._centre), n_nodes)
        sums = np.column_stack(
            [np.bincount(leaves, None, n_nodes), np.bincount(leaves, weights, n_nodes), totals]
        )
        sums = sums.astype(np.float64)
        _add_to_ancestors(self._parents, sums)
        return sums[:, 0], sums[:, 1], sums[:, 2:]


def best_price(whole: Pruner, pruner_for: Callable[[Ints], Pruner], shuffled: Ints, n_threads: int) -> float:
    """The price of a leaf with the least cross-validated squared error."""
    prices, n_folds = _PRICES * whole.full_gain(), min(N_FOLDS, len(shuffled))
    if n_folds < 2:
        return 0.0

    def losses(fold: int) -> Floats:
        held_out = shuffled[fold::n_folds]
        return pruner_for(np.setdiff1d(shuffled, held_out)).losses_by_price(prices, held_out)

    return float(prices[np.sum(map_in_threads(losses, range(n_folds), n_threads), axis=0).argmin()])


@kernel
def _add_to_ancestors(parents: Ints, sums: Floats) -> None:
    for node in range(len(parents) - 1, 0, -1):
        for column in range(sums.shape[1]):
            sums[parents[node], column] += sums[node, column]


@kernel
def _choose_ends(parents: Ints, costs: Floats, losses: Floats, ends_here: Array, below: Floats) -> float:
    loss = 0.0
    for node in range(len(parents) - 1, -1, -1):
        cost, loss = below[node, 0], below[node, 1]
        if ends_here[node] or costs[node] <= cost + 1e-12 * abs(cost):
            ends_here[node], cost, loss = True, costs[node], losses[node]
        below[parents[node], 0] += cost
        below[parents[node], 1] += loss
    return loss
