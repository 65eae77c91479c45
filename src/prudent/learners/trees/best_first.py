"""The best-first grower, for boosting: of all the leaves, always split the one that gains most."""

import math
from typing import NamedTuple

from prudent.core import team
from prudent.core.arrays import Array, Ints
from prudent.core.kernels import inline, kernel, subroutine
from prudent.core.numerics import random_below, scale_to_fit, scramble
from prudent.learners.trees.criteria import (
    AMOUNT,
    AMOUNT_BITS,
    MASS,
    WEIGHT_BITS,
    count_in,
    shrunk,
    weight_in,
)
from prudent.learners.trees.gradients import GRADIENT_SIZE, GRADIENT_SQUARE, HESSIAN
from prudent.learners.trees.histograms import best_levels
from prudent.learners.trees.nodes import LEAF, LISTS, NODES, VALUES, Record, Store, set_node
from prudent.learners.trees.splits import set_levels, set_threshold
from prudent.learners.trees.steps import (
    DIVIDE,
    MEASURE,
    NO_LEAF,
    PLANT,
    SEARCH,
    UPDATE,
    Job,
    limits_of,
    parent_of,
    work_on,
)
from prudent.tables.bins import BLANK

LEADER = 0


class Rules(NamedTuple):
    """How to grow, in the loss's own units. `max_step` caps a leaf's value before it is shrunk."""

    learning_rate: float
    max_depth: int
    min_samples_leaf: int
    min_hessian: float
    min_split_gain: float
    l1: float
    l2: float
    max_step: float
    subsample: float
    max_features: int
    seed: int


@kernel
def take_part(job: Job, rules: Rules, store: Store, first_tree: int, n_trees: int, member: int) -> None:
    """As the leader, grow `n_trees` into the store. As any other member, help until disbanded."""
    if member != LEADER:
        step = team.wait_for_step(job.board, 0)
        while step != team.DISBANDED:
            work_on(job, step, member)
            step = team.wait_for_step(job.board, step)
        return
    plan, n_outputs = job.plan[0], len(job.descent.scores)
    for tree in range(n_trees):
        plan["output"] = (first_tree + tree) % n_outputs
        plan["seed"] = scramble(rules.seed, first_tree + tree)
        _grow_tree(job, rules, store, tree)


@inline
def _grow_tree(job: Job, rules: Rules, store: Store, tree: int) -> None:
    plan, leaves, starts = job.plan[0], job.leaves, store.starts[tree]
    nodes, lists = store.nodes[starts[NODES] :], store.lists[starts[LISTS] :]
    _together(job, MEASURE)
    min_gain = _choose_units(job, rules)
    plan["smaller"], plan["larger"], plan["will_search"] = 0, NO_LEAF, True
    _together(job, PLANT)
    mass = amount = 0
    for task in range(len(job.spans)):
        mass += job.spans[task, -1, MASS]
        amount += job.spans[task, -1, AMOUNT]
    _set_leaf(leaves[0], 0, 0, mass, amount, rules)

    n_leaves, n_listed = 1, 0
    while n_leaves < len(leaves):
        if plan["will_search"]:
            _sample_features(job.is_sampled, rules.max_features, scramble(plan["seed"], -1 - n_leaves))
            _together(job, SEARCH)
        leaf, task = _leaf_that_gains_most(job, n_leaves, min_gain)
        if leaf == NO_LEAF:
            break
        n_listed = _split(job, rules, leaf, job.splits[task, leaf], n_leaves, nodes, lists, n_listed)
        n_leaves += 1
        can_go_on = leaves[leaf]["can_split"] or leaves[n_leaves - 1]["can_split"]
        plan["will_search"] = can_go_on and n_leaves < len(leaves)
        _together(job, DIVIDE)

    for leaf in range(n_leaves):
        state = leaves[leaf]
        state["value"] = store.values[starts[VALUES] + leaf, 0] = _newton_step(state, plan, rules)
        set_node(nodes[state["node"]], LEAF, 0, count_in(state["mass"]), leaf)
    plan["n_leaves"] = n_leaves
    _together(job, UPDATE)
    for column, size in enumerate((2 * n_leaves - 1, n_listed, n_leaves)):
        store.starts[tree + 1, column] = starts[column] + size


@inline
def _together(job: Job, kind: int) -> None:
    job.plan[0]["step"] = kind
    step = team.announce(job.board)
    work_on(job, step, LEADER)
    team.wait_for_tasks(job.board, step, len(job.splits))


@inline
def _choose_units(job: Job, rules: Rules) -> float:
    """Scale the derivatives to fill their integers, and the rules with them. Returns the least gain."""
    sizes = squares = hessians = 0.0
    for block in range(len(job.descent.block_sums)):
        sizes += job.descent.block_sums[block, GRADIENT_SIZE]
        squares += job.descent.block_sums[block, GRADIENT_SQUARE]
        hessians += job.descent.block_sums[block, HESSIAN]
    hessians = max(hessians, rules.min_hessian)
    per_gradient, per_hessian = scale_to_fit(sizes, AMOUNT_BITS), scale_to_fit(hessians, WEIGHT_BITS)
    plan = job.plan[0]
    plan["gradient_scale"], plan["hessian_scale"] = per_gradient, per_hessian
    plan["l1"], plan["l2"] = rules.l1 * per_gradient, rules.l2 * per_hessian
    plan["min_count"], plan["min_weight"] = rules.min_samples_leaf, int(rules.min_hessian * per_hessian)
    plan["noise"] = squares * per_gradient * per_gradient / (hessians * per_hessian)
    plan["subsample"] = rules.subsample
    return rules.min_split_gain * per_gradient * per_gradient / per_hessian


@inline
def _set_leaf(leaf: Record, node: int, depth: int, mass: int, amount: int, rules: Rules) -> None:
    leaf["node"], leaf["depth"], leaf["mass"], leaf["amount"] = node, depth, mass, amount
    leaf["can_split"] = depth < rules.max_depth and count_in(mass) >= 2 * rules.min_samples_leaf


@inline
def _sample_features(is_sampled: Array, n_wanted: int, seed: int) -> None:
    n_features = is_sampled.shape[1]
    if n_wanted >= n_features:
        return
    for side in range(2):
        n_left = n_wanted
        for feature in range(n_features):
            is_sampled[side, feature] = random_below(seed, 2 * feature + side, n_features - feature) < n_left
            n_left -= is_sampled[side, feature]


@inline
def _leaf_that_gains_most(job: Job, n_leaves: int, min_gain: float) -> tuple[int, int]:
    best_leaf, best_task, best_gain = NO_LEAF, 0, min_gain
    for leaf in range(n_leaves):
        if job.leaves[leaf]["can_split"]:
            for task in range(len(job.splits)):
                if job.splits[task, leaf]["gain"] > best_gain:
                    best_leaf, best_task, best_gain = leaf, task, job.splits[task, leaf]["gain"]
    return best_leaf, best_task


@inline
def _split(
    job: Job, rules: Rules, leaf: int, split: Record, new_leaf: int, nodes: Array, lists: Array, n_listed: int
) -> int:
    """Turn the leaf into a node, and plan the division of its rows. Returns the new length of `lists`."""
    plan, state, feature, child = job.plan[0], job.leaves[leaf], split["feature"], 2 * new_leaf - 1
    bins = job.histograms[leaf, job.bins.starts[feature] : job.bins.starts[feature + 1]]
    node, branches = nodes[state["node"]], job.branches[: len(bins)]
    if job.bins.is_category[feature]:
        order, keys = job.orders[LEADER, 0], job.orders[LEADER, 1]
        _, cut, n_met = best_levels(bins, parent_of(state, plan), -math.inf, order, keys)
        lighter, mass, amount = _lighter_levels(bins, order[:n_met], cut, state, branches)
        n_listed = set_levels(node, feature, len(bins), lighter, child, lists, n_listed, keys)
    else:
        below, blanks_high, mass, amount = _higher_bins(bins, split, state, branches)
        set_threshold(node, job.bins, feature, below, (below + 1) % len(bins), blanks_high, child)

    # `mass` and `amount` are those of branch 1.
    branch = int(2 * count_in(mass) <= count_in(state["mass"]))
    if not branch:
        mass, amount = state["mass"] - mass, state["amount"] - amount
    depth = state["depth"] + 1
    _set_leaf(job.leaves[new_leaf], child + branch, depth, mass, amount, rules)
    _set_leaf(state, child + 1 - branch, depth, state["mass"] - mass, state["amount"] - amount, rules)
    plan["feature"], plan["smaller"], plan["larger"], plan["smaller_branch"] = feature, new_leaf, leaf, branch
    return n_listed


@subroutine
def _lighter_levels(
    bins: Ints, order: Ints, cut: int, leaf: Record, branches: Array
) -> tuple[Ints, int, int]:
    """The side of the cut with fewer rows, and its sums. Levels that the leaf never met go the other way."""
    mass = amount = 0
    for code in order[:cut]:
        mass += bins[code, MASS]
        amount += bins[code, AMOUNT]
    lighter = order[:cut]
    if 2 * count_in(mass) > count_in(leaf["mass"]):
        lighter, mass, amount = order[cut:], leaf["mass"] - mass, leaf["amount"] - amount
    branches[:] = 0
    for code in lighter:
        branches[code] = 1
    return lighter, mass, amount


@subroutine
def _higher_bins(bins: Ints, split: Record, leaf: Record, branches: Array) -> tuple[int, bool, int, int]:
    """The last code below the threshold, whether blanks go above it, and the sums above it."""
    code = last_empty = split["code"]
    while last_empty + 1 < len(bins) and bins[last_empty + 1, MASS] == bins[code, MASS]:
        last_empty += 1
    below = last_empty if last_empty + 1 == len(bins) else (code + last_empty) // 2
    mass, amount = leaf["mass"] - bins[code, MASS], leaf["amount"] - bins[code, AMOUNT]
    blanks_high = (
        not split["blanks_low"] if bins[BLANK, MASS] else 2 * count_in(mass) > count_in(leaf["mass"])
    )
    if not blanks_high:
        mass, amount = mass - bins[BLANK, MASS], amount - bins[BLANK, AMOUNT]
    for other in range(len(branches)):
        branches[other] = other > below
    branches[BLANK] = blanks_high
    return below, blanks_high, mass, amount


@inline
def _newton_step(leaf: Record, plan: Record, rules: Rules) -> float:
    step = shrunk(leaf["amount"], limits_of(plan)) / max(1.0, weight_in(leaf["mass"]) + plan["l2"])
    step *= plan["hessian_scale"] / plan["gradient_scale"]
    return float(-min(max(step, -rules.max_step), rules.max_step) * rules.learning_rate)
