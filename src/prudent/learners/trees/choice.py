"""Choosing a node's split for the depth-first grower: which features to try, and which of them wins."""

from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.kernels import inline, signed, unsigned
from prudent.core.numerics import random_below
from prudent.core.sorting import PADDING
from prudent.learners.trees.criteria import GAIN_RATIO, LEVELS_LIKE_A_NUMBER, MASS, weight_in
from prudent.learners.trees.glance import glance, start_glancing
from prudent.learners.trees.nodes import Record
from prudent.learners.trees.search import (
    NO_SPLIT,
    Node,
    Tally,
    add_up,
    best_binary_split,
    clear,
    multiway_merit,
)
from prudent.learners.trees.splits import set_levels, set_threshold
from prudent.tables.bins import BLANK, Bins

_NEARLY_ALL = 1 - 1e-12


class Chooser(NamedTuple):
    max_features: int
    shuffle_features: bool
    multiway: bool
    features: Array
    constant_until: Ints  # A feature is constant in every node whose rows start before this.
    best_order: Ints


class Split(NamedTuple):
    """The first `cut` of the `n_met` codes in `best_order` go one way. If `cut` is 0, each goes its own.

    A split that has only been glanced at has a merit and a feature, and `n_met` is 0.
    """

    merit: float
    feature: int
    n_met: int
    cut: int
    left_is_heavier: bool


UNSPLIT = Split(NO_SPLIT, -1, 0, 0, False)


def new_chooser(n_features: int, n_codes: int, max_features: int, shuffle: bool, multiway: bool) -> Chooser:
    features, constant_until = np.empty(n_features, np.uint32), np.empty(n_features, np.int64)
    return Chooser(
        max_features, shuffle, multiway, features, constant_until, np.empty(n_codes + PADDING, np.int64)
    )


@inline
def reset_chooser(chooser: Chooser) -> None:
    for feature in range(len(chooser.features)):
        chooser.features[feature], chooser.constant_until[feature] = feature, 0


@inline
def best_split(bins: Bins, chooser: Chooser, seed: int, node: Node, start: int, tally: Tally) -> Split:
    """The best split on `max_features` features that vary in the node, or on more if none can split it.

    A split that gains nothing is still taken: parity shows no gain until its last bit.
    """
    best, features, n_varying = UNSPLIT, chooser.features, 0
    unbeatable = np.inf if node.criterion == GAIN_RATIO else node.impurity * _NEARLY_ALL
    is_small = start_glancing(tally, node)
    for tried in range(len(features)):
        if best.merit >= unbeatable or (n_varying >= chooser.max_features and best.feature >= 0):
            break
        if chooser.shuffle_features:
            drawn = unsigned(tried + random_below(seed, tried, len(features) - tried))
            features[tried], features[drawn] = features[drawn], features[tried]
        feature = signed(features[tried])
        if start < chooser.constant_until[feature]:
            continue
        is_category, n_codes = bins.is_category[feature], bins.starts[feature + 1] - bins.starts[feature]
        needs_count = is_category and (
            chooser.multiway or min(n_codes - 1, len(node.rows)) > LEVELS_LIKE_A_NUMBER
        )
        if is_small and not needs_count:
            merit, varies = glance(tally, node, bins.codes[feature], is_category)
            best = Split(merit, feature, 0, 0, False) if merit > best.merit else best
        else:
            best, varies = _search(bins, chooser, feature, node, best, tally)
        n_varying += varies
        if not varies:
            chooser.constant_until[feature] = start + len(node.rows)
    if best.feature >= 0 and not best.n_met:
        best, _ = _search(bins, chooser, best.feature, node, UNSPLIT, tally)
    return best


@inline
def _search(
    bins: Bins, chooser: Chooser, feature: int, node: Node, best: Split, tally: Tally
) -> tuple[Split, bool]:
    """The better of `best` and this feature's best split, and whether the feature varies in the node."""
    is_category, n_codes = bins.is_category[feature], bins.starts[feature + 1] - bins.starts[feature]
    n_met = add_up(tally, node, bins.codes[feature], n_codes)
    if n_met > 1 and is_category and chooser.multiway:
        merit = multiway_merit(tally, node, n_met)
        best = Split(merit, feature, n_met, 0, False) if merit > best.merit else best
    elif n_met > 1:
        merit, cut, left = best_binary_split(tally, node, n_met, is_category, best.merit, chooser.best_order)
        if cut:
            best = Split(merit, feature, n_met, cut, 2 * weight_in(left) >= weight_in(tally.totals[MASS]))
    clear(tally, node.width, n_met)
    return best, n_met > 1


@inline
def set_split(
    node: Record,
    bins: Bins,
    split: Split,
    best_order: Ints,
    child: int,
    lists: Array,
    n_listed: int,
    tally: Tally,
    branches: Array,
) -> int:
    """Write the node, and each code's branch. What the node never met goes with the heavier side."""
    feature, order, cut = split.feature, best_order[: split.n_met], split.cut
    flipped = not split.left_is_heavier if bins.is_category[feature] else cut == 1 and order[0] == BLANK
    for i in range(len(order)):
        branches[unsigned(order[i])] = (i >= cut) ^ flipped
    if bins.is_category[feature]:
        lighter = order[:cut] if flipped else order[cut:]
        n_codes = bins.starts[feature + 1] - bins.starts[feature]
        return set_levels(node, feature, n_codes, lighter, child, lists, n_listed, tally.keys)
    blanks_high = order[-1] == BLANK or (order[0] != BLANK and not split.left_is_heavier)
    set_threshold(
        node, bins, feature, order[cut - 1], BLANK if flipped else order[cut], blanks_high or flipped, child
    )
    return n_listed
